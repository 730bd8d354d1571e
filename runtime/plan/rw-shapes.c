/* Bound shape inference. */
#include "runtime/plan/rw-bounds.h"

#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

/* Lengths, values and weights. */
#define MAX_INPUTS_PER_FEATURE 3

typedef struct
{
  gint64 size;
  RwDimType type;
} Dim;

typedef struct
{
  const RwPlan *plan;
  const RwPlanBounds *bounds;
  Dim batch;
  RwArena *arena;
  RwShapeList *shapes;
} Inference;

static Dim
constant (guint64 size)
{
  return (Dim){ (gint64) size, RW_DIM_TYPE_CONSTANT };
}

static gboolean
add_shape (Inference *self, RwString name, RwShapeRole role, const char *dtype, const Dim *dims,
           gsize n_dims, GError **error)
{
  RwShape *shape = &self->shapes->items[self->shapes->length++];
  *shape = (RwShape){ .name = name, .role = role, .dtype = rw_string (dtype) };
  if (!RW_LIST_ALLOCATE (&shape->dims, n_dims, self->arena, error)
      || !RW_LIST_ALLOCATE (&shape->dim_types, n_dims, self->arena, error))
    return FALSE;

  for (gsize i = 0; i < n_dims; i++)
    {
      shape->dims.items[i] = dims[i].size;
      shape->dim_types.items[i] = dims[i].type;
    }
  return TRUE;
}

static gboolean
add_input (Inference *self, const RwPlanFeature *feature, const char *part, const char *dtype,
           Dim length, GError **error)
{
  RwString name;
  return rw_arena_format (self->arena, &name, error, "%s.%s", feature->name, part)
         && add_shape (self, name, RW_SHAPE_ROLE_INPUT, dtype, &length, 1, error);
}

static Dim
count_ids (const Inference *self, gsize feature)
{
  return (Dim){ self->bounds->features[feature].max_ids, self->bounds->features[feature].dim_type };
}

static gboolean
add_feature (Inference *self, gsize index, GError **error)
{
  const RwPlanFeature *feature = &self->plan->features[index];
  Dim ids = count_ids (self, index);

  return add_input (self, feature, "lengths", "int32", self->batch, error)
         && add_input (self, feature, "values", "int64", ids, error)
         && (!feature->weighted || add_input (self, feature, "weights", "float32", ids, error));
}

/* A quantised table is a matrix of bytes; like any table, it never grows with the batch. */
static gboolean
add_weight (Inference *self, const RwBlob *blob, GError **error)
{
  RwRowFormat format = (RwRowFormat) blob->layout;
  gsize width
      = rw_row_format_is_quantised (format) ? rw_row_bytes (format, blob->dim) : (gsize) blob->dim;
  Dim dims[] = { constant (blob->rows), constant (width) };
  gboolean is_vector = blob->kind == RW_WEIGHT_KIND_PRELOAD;

  return add_shape (self, blob->name, RW_SHAPE_ROLE_WEIGHT, rw_row_format_get_dtype_name (format),
                    is_vector ? dims + 1 : dims, is_vector ? 1 : 2, error);
}

static gboolean
add_pooled_block (Inference *self, const RwPlanLookup *lookup, GError **error)
{
  Dim dims[] = { self->batch, constant (lookup->table->rows.dim) };
  RwString name;
  return rw_arena_format (self->arena, &name, error, "%s@%s",
                          self->plan->features[lookup->feature].name, lookup->table->name)
         && add_shape (self, name, RW_SHAPE_ROLE_INTERMEDIATE, "float32", dims, 2, error);
}

static gboolean
add_output (Inference *self, const RwPlanOutput *output, GError **error)
{
  const RwPlanInput *sequence = rw_plan_find_sequence (self->plan, output);
  Dim dims[] = { sequence != NULL ? count_ids (self, sequence->feature) : self->batch,
                 constant (output->width) };
  return add_shape (self, rw_string (output->name), RW_SHAPE_ROLE_OUTPUT,
                    rw_row_format_get_dtype_name (output->format), dims, 2, error);
}

gboolean
rw_plan_infer_shapes (const RwPlan *plan, const RwPlanBounds *bounds, const RwBlobList *blobs,
                      RwArena *arena, RwShapeList *shapes, GError **error)
{
  gsize room = MAX_INPUTS_PER_FEATURE * plan->n_features + blobs->length + plan->n_lookups
               + plan->n_outputs;
  gboolean ok = RW_LIST_ALLOCATE (shapes, room, arena, error);
  shapes->length = 0;

  Inference self = { plan, bounds, { bounds->max_batch, RW_DIM_TYPE_BATCH }, arena, shapes };
  for (gsize i = 0; ok && i < plan->n_features; i++)
    ok = add_feature (&self, i, error);
  for (gsize i = 0; ok && i < blobs->length; i++)
    ok = add_weight (&self, &blobs->items[i], error);
  for (gsize i = 0; ok && !plan->gives_blocks && i < plan->n_lookups; i++)
    ok = plan->inputs[plan->lookups[i].input].is_sequence
         || add_pooled_block (&self, &plan->lookups[i], error);
  for (gsize i = 0; ok && i < plan->n_outputs; i++)
    ok = add_output (&self, &plan->outputs[i], error);
  return ok;
}
