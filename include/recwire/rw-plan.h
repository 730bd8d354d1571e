/* Lowering: how a module says what it computes. Only the authors of modules need this. */
#pragma once

#include "rw-weight.h"

G_BEGIN_DECLS

/* Collects the lookups and outputs of all the modules of a model. It is lent to a module's `lower`,
 * for that call and that thread, and copies the names that it is given. */
typedef struct _RwPlanBuilder RwPlanBuilder;

/* The result of one lookup: a row for each sample, as wide as its table. The builder owns it, and
 * it stays on the builder's thread. */
typedef struct _RwBlock RwBlock;

/* Turns raw ids into rows. Only recwire's own modules have one, and any threads may read it. */
typedef struct _RwIdMap RwIdMap;

typedef struct
{
  gsize size; /* ignored */
  const char *feature;
  const RwWeight *table;
  gboolean mean;                    /* divide each sum by its bag's id count */
  gboolean weighted;                /* scale each row by the batch's weight for its id */
  const RwWeight *position_weights; /* nullable: a vector that replaces the batch's weights */
  gboolean refuses_weights;         /* the config does not say whether it is weighted */
  gboolean max;                     /* take each column's largest value, in place of the sum */
  gboolean is_sequence;             /* give a row for each id, in an output of its own */
  gboolean has_padding;             /* leave @padding_id out of its bags */
  gint64 padding_id;
  const RwIdMap *id_map; /* nullable: the feature has raw ids */
} RwLookup;

/* Returns: the path of the module that is being lowered. */
RW_AVAILABLE_IN_1_1
const char *rw_plan_builder_get_path (const RwPlanBuilder *self);

/* Returns: (nullable): the block of @lookup. Equal lookups share one, which is pooled once. */
RW_AVAILABLE_IN_1_0
RwBlock *rw_plan_builder_add_lookup (RwPlanBuilder *self, const RwLookup *lookup, GError **error);

/**
 * rw_plan_builder_find_block:
 *
 * For a module whose class has `reads_outputs`: finds @key in the outputs of the module's inputs.
 * The module that made the block then gives no outputs of its own.
 *
 * Returns: (nullable): the block, or %NULL with @error set if the key is missing or ambiguous
 */
RW_AVAILABLE_IN_1_0
RwBlock *rw_plan_builder_find_block (RwPlanBuilder *self, const char *key, GError **error);

/**
 * rw_plan_builder_begin_output:
 * @name: (nullable): %NULL for the module's path, or "pooled" if that is empty
 * @type: FP32, FP16 or BF16; a quantised one is %RW_ERROR_UNSUPPORTED
 *
 * Starts a matrix of the model's outputs, for rw_plan_builder_append_block() to fill.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_plan_builder_begin_output (RwPlanBuilder *self, const char *name, RwRowLayout type,
                                       GError **error);

/* Puts @block, under the name @key, in the next columns of the output that was last begun. */
RW_AVAILABLE_IN_1_0
void rw_plan_builder_append_block (RwPlanBuilder *self, const char *key, RwBlock *block);

G_END_DECLS
