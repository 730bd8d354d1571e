/* The tables that a model or a rank runs on.
 *
 * A plan refers to weights for their names and shapes. A back end gets their rows here, so what
 * the store holds in a weight's place is what every kernel reads. */
#pragma once

#include "runtime/tables/rw-weight-private.h"

typedef struct
{
  GPtrArray *weights; /* borrowed; a model's are in file order: vectors, id maps, tables */
} RwTableStore;

static inline void
rw_table_store_init (RwTableStore *self)
{
  self->weights = g_ptr_array_new ();
}

static inline void
rw_table_store_clear (RwTableStore *self)
{
  g_ptr_array_unref (self->weights);
}

/* A weight belongs to one store at most. */
static inline void
rw_table_store_add (RwTableStore *self, RwWeight *weight)
{
  weight->place = self->weights->len;
  g_ptr_array_add (self->weights, weight);
}

/* Returns: (nullable): what now holds the rows of @planned, which is nullable too. */
static inline const RwWeight *
rw_table_store_get (const RwTableStore *self, const RwWeight *planned)
{
  return planned != NULL ? self->weights->pdata[planned->place] : NULL;
}
