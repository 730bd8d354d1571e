/* Makes a KeyedJaggedTensor that owns its arrays, out of keys of other ones. */
#pragma once

#include "runtime/tensor/rw-kjt-private.h"

typedef enum
{
  RW_KJT_VALUES,
  RW_KJT_WEIGHTS,
  RW_KJT_LENGTHS,
  RW_KJT_OFFSETS,
  RW_KJT_INVERSE_INDICES,
  RW_KJT_N_ARRAYS
} RwKjtArray;

/* A key of the result, and where it comes from. */
typedef struct
{
  const RwKeyedJaggedTensor *source;
  gsize key;
  RwKjtStart first, end;
} RwKjtSourceKey;

/* It starts zeroed. The caller adds the keys, gives a type and a shape to each array that the
 * result is to have, allocates them, fills them, and finishes. */
typedef struct
{
  const RwKeyedJaggedTensor *like;
  gboolean has_weights, has_variable_stride; /* at first, as @like has */
  RwKjtSourceKey *keys;
  const char **names;
  gsize *strides;
  gsize n_keys;
  RwKeys inverse_keys;
  RwHeldTensor arrays[RW_KJT_N_ARRAYS];
  RwGpuBuffer *buffer; /* all of the arrays share it */
} RwKjtBuilder;

/* Makes room for @n_keys calls of rw_kjt_builder_add_key(). */
gboolean rw_kjt_builder_init (RwKjtBuilder *self, const RwKeyedJaggedTensor *like, gsize n_keys,
                              GError **error);
void rw_kjt_builder_clear (RwKjtBuilder *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RwKjtBuilder, rw_kjt_builder_clear)

void rw_kjt_builder_add_key (RwKjtBuilder *self, const RwKeyedJaggedTensor *source, gsize key);

/* Points each array that has a shape at new memory on @gpu. */
gboolean rw_kjt_builder_allocate (RwKjtBuilder *self, int gpu, GError **error);

/* Shapes the offsets, the values and any weights, allocates, and lays the keys' bags end to end.
 * A key that has no weights gets 1s. On a GPU every key must come from @like, whose values must be
 * of @values_dtype. */
gboolean rw_kjt_builder_copy_bags (RwKjtBuilder *self, DLDataType values_dtype, GError **error);

RwKeyedJaggedTensor *rw_kjt_builder_finish (RwKjtBuilder *self, GError **error);
