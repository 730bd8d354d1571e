/* The sample in a model file: a batch, and the original model's outputs for it. */
#include "runtime/file/rw-format.h"
#include "runtime/model/rw-model-private.h"

#include "runtime/base/rw-memory.h"
#include "runtime/tables/rw-row-stream.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <math.h>

/* What is left of RW_MAX_SAMPLE_BYTES, which also keeps every count within an i32. */
typedef struct
{
  RwArena *arena;
  gsize room;
} Store;

static gboolean
reserve (Store *self, gsize count, gsize size, GError **error)
{
  if (count > self->room / size)
    return rw_fail (error, RW_ERROR_LIMIT, "it is past the limit of %d MiB; use a smaller batch",
                    RW_MAX_SAMPLE_BYTES >> 20);
  self->room -= count * size;
  return TRUE;
}

#define STORE_ALLOCATE(store, list, count, error)       \
  (reserve (store, count, sizeof *(list)->items, error) \
   && RW_LIST_ALLOCATE (list, count, (store)->arena, error))

static gboolean
store_i32s (Store *self, RwIntegers integers, RwI32List *list, GError **error)
{
  if (!STORE_ALLOCATE (self, list, integers.length, error))
    return FALSE;
  for (gsize i = 0; i < integers.length; i++)
    list->items[i] = (gint32) rw_integers_get (integers, i);
  return TRUE;
}

static gboolean
store_bags (Store *self, const RwKeyedJaggedTensor *batch, RwBatch *stored, GError **error)
{
  RwIntegers ids = rw_integers_from_tensor (rw_kjt_get_values (batch));
  const DLTensor *lengths = rw_kjt_get_lengths (batch, error);
  const DLTensor *weights = rw_kjt_get_weights (batch);
  if (lengths == NULL || !STORE_ALLOCATE (self, &stored->values, ids.length, error)
      || !STORE_ALLOCATE (self, &stored->weights, weights != NULL ? ids.length : 0, error))
    return FALSE;

  rw_integers_widen (ids, 0, stored->values.items);
  for (gsize i = 0; weights != NULL && i < ids.length; i++)
    stored->weights.items[i] = ((const float *) rw_tensor_get_data (weights))[i];
  stored->has.lengths = true;
  stored->has.weights = weights != NULL;
  return store_i32s (self, rw_integers_from_tensor (lengths), &stored->lengths, error);
}

static gboolean
store_keys (Store *self, const RwKeyedJaggedTensor *batch, RwBatch *stored, GError **error)
{
  gsize n_keys = rw_kjt_get_n_keys (batch);
  RwI32ListList *strides = &stored->stride_per_key_per_rank;
  if (!STORE_ALLOCATE (self, &stored->keys, n_keys, error)
      || !STORE_ALLOCATE (self, strides, n_keys, error))
    return FALSE;

  stored->has.stride_per_key_per_rank = rw_kjt_has_variable_stride (batch);
  for (gsize i = 0; i < n_keys; i++)
    {
      gint64 stride = (gint64) rw_kjt_get_stride (batch, i);
      stored->keys.items[i] = rw_string (rw_kjt_get_key (batch, i));
      if (!store_i32s (self, (RwIntegers){ &stride, 1, TRUE }, &strides->items[i], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
store_inverse_indices (Store *self, const RwKeyedJaggedTensor *batch, RwBatch *stored,
                       GError **error)
{
  const DLTensor *matrix = rw_kjt_get_inverse_indices (batch);
  if (matrix == NULL)
    return TRUE;

  gsize n_keys = rw_kjt_get_n_inverse_keys (batch), width = matrix->shape[1];
  RwInverseIndices *inverse = rw_arena_alloc (self->arena, 1, sizeof *inverse, error);
  if (inverse == NULL || !STORE_ALLOCATE (self, &inverse->keys, n_keys, error)
      || !STORE_ALLOCATE (self, &inverse->rows, n_keys, error))
    return FALSE;

  stored->inverse_indices = inverse;
  for (gsize i = 0; i < n_keys; i++)
    {
      RwIntegers row = rw_integers_slice (rw_integers_from_tensor (matrix), i * width, width);
      inverse->keys.items[i] = rw_string (rw_kjt_get_inverse_key (batch, i));
      if (!store_i32s (self, row, &inverse->rows.items[i], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
store_output (Store *self, const DLTensor *tensor, gsize width, RwSampleOutput *stored,
              GError **error)
{
  RwMatrix matrix;
  if (!rw_matrix_from_tensor (RW_HOST, tensor, "its values", &matrix, error))
    return FALSE;
  if (matrix.n_columns != width)
    return rw_fail (error, RW_ERROR_SHAPE, "it has %zu columns, but the model gives %zu",
                    matrix.n_columns, width);

  gsize row_bytes = rw_row_bytes (matrix.format, width);
  if (!reserve (self, matrix.n_rows, row_bytes, error))
    return FALSE;
  guint8 *rows = rw_arena_alloc (self->arena, matrix.n_rows, row_bytes, error);
  if (rows == NULL)
    return FALSE;

  for (gsize i = 0; i < matrix.n_rows; i++)
    memcpy (rows + i * row_bytes, matrix.data + i * matrix.stride, row_bytes);
  stored->layout = (RwRowLayout) matrix.format;
  stored->values = (RwBinary){ rows, matrix.n_rows * row_bytes };
  return TRUE;
}

static gboolean
store_outputs (Store *self, const RwPlan *plan, const RwSample *given, RwStoredSample *stored,
               GError **error)
{
  if (given->n_outputs != plan->n_outputs)
    return rw_fail (error, RW_ERROR_SHAPE, "it has %zu outputs, but the model has %zu",
                    given->n_outputs, plan->n_outputs);
  if (!STORE_ALLOCATE (self, &stored->outputs, plan->n_outputs, error))
    return FALSE;

  for (gsize i = 0; i < plan->n_outputs; i++)
    if (!store_output (self, &given->outputs[i], plan->outputs[i].width, &stored->outputs.items[i],
                       error))
      return rw_fail_in (error, "output '%s': ", plan->outputs[i].name);
  return TRUE;
}

static RwStoredSample *
store_sample (const RwModel *model, const RwSample *sample, const GPtrArray *readers,
              RwArena *arena, GError **error)
{
  if (sample->batch == NULL || sample->outputs == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID, "it needs a batch and outputs");

  Store store = { arena, RW_MAX_SAMPLE_BYTES };
  RwStoredSample *stored = rw_arena_alloc (arena, 1, sizeof *stored, error);
  RwBatch *input = stored != NULL ? rw_arena_alloc (arena, 1, sizeof *input, error) : NULL;
  if (input == NULL || !store_bags (&store, sample->batch, input, error)
      || !store_keys (&store, sample->batch, input, error)
      || !store_inverse_indices (&store, sample->batch, input, error)
      || !store_outputs (&store, model->whole_plan, sample, stored, error)
      || !RW_LIST_ALLOCATE (&stored->blobs, readers->len, arena, error))
    return NULL;

  stored->input = input;
  for (guint i = 0; i < readers->len; i++)
    stored->blobs.items[i].original_layout
        = (RwRowLayout) ((const RwRowReader *) readers->pdata[i])->format;
  return stored;
}

gboolean
rw_sample_plan (const RwModel *model, const RwExportOptions *options, const GPtrArray *readers,
                RwArena *arena, RwStoredSample **sample, GError **error)
{
  gboolean keeps_weights = !options->source && !options->init_seed && !options->no_weights;
  if (options->sample != NULL && options->no_weights)
    return rw_fail (error, RW_ERROR_INVALID, "a file with no weights cannot hold a sample");

  if (options->sample != NULL)
    *sample = store_sample (model, options->sample, readers, arena, error);
  else if (keeps_weights && rw_model_has_sample (model))
    *sample = rw_copy (&rw_stored_sample_descriptor, model->manifest->sample, arena, error);
  else
    return TRUE;

  /* Nothing is stored that could not be loaded again. */
  g_autoptr (RwKeyedJaggedTensor) batch
      = *sample != NULL ? rw_sample_load (*sample, model, error) : NULL;
  return batch != NULL || rw_fail_in (error, "the sample: ");
}

/* A stored batch passes through the reader of batch files, and so through all of its checks. */
static RwKeyedJaggedTensor *
load_batch (const RwBatch *stored, GError **error)
{
  g_autoptr (GBytes) json = rw_batch_encode (stored, RW_PROTOCOL_JSON, error);
  g_autoptr (GPtrArray) batches = json != NULL ? rw_kjt_parse_batches (json, NULL, error) : NULL;
  return batches != NULL ? rw_kjt_ref (batches->pdata[0]) : NULL;
}

static gboolean
check_output (const RwSampleOutput *stored, const RwPlanOutput *output, gsize n_rows,
              GError **error)
{
  RwRowFormat format;
  if (!rw_row_format_from_layout (stored->layout, &format, error))
    return FALSE;

  gsize n_bytes;
  if (rw_row_format_is_quantised (format)
      || !g_size_checked_mul (&n_bytes, n_rows, rw_row_bytes (format, output->width))
      || n_bytes != stored->values.length)
    return rw_fail (error, RW_ERROR_SHAPE, "output '%s' is not %zu rows of %zu floats",
                    output->name, n_rows, output->width);
  return TRUE;
}

/* A feature that the batch lacks is refused when the batch runs. */
static gboolean
count_rows (const RwPlan *plan, const RwPlanOutput *output, const RwKeyedJaggedTensor *batch,
            gsize *n_rows, GError **error)
{
  const RwPlanInput *sequence = rw_plan_find_sequence (plan, output);
  gsize key;
  if (sequence == NULL || !rw_kjt_find_key (batch, plan->features[sequence->feature].name, &key))
    return rw_kjt_get_batch_size (batch, n_rows, error);

  *n_rows = rw_kjt_get_start (batch, key + 1).value - rw_kjt_get_start (batch, key).value;
  return TRUE;
}

RwKeyedJaggedTensor *
rw_sample_load (const RwStoredSample *self, const RwModel *model, GError **error)
{
  const RwPlan *plan = model->whole_plan;
  if (self->outputs.length != plan->n_outputs || self->blobs.length != model->tables.weights->len)
    return rw_fail_null (error, RW_ERROR_CORRUPT, "its outputs or weights are not the model's");
  for (gsize i = 0; i < self->blobs.length; i++)
    if (!isfinite (self->blobs.items[i].largest_error) || self->blobs.items[i].largest_error < 0)
      return rw_fail_null (error, RW_ERROR_CORRUPT, "the error of weight %zu makes no sense", i);

  gsize batch_size;
  g_autoptr (RwKeyedJaggedTensor) batch = load_batch (self->input, error);
  if (batch == NULL || !rw_kjt_get_batch_size (batch, &batch_size, error))
    return NULL;
  if (batch_size == 0)
    return rw_fail_null (error, RW_ERROR_INVALID, "its batch is empty, and so would test nothing");

  for (gsize i = 0, n_rows; i < plan->n_outputs; i++)
    if (!count_rows (plan, &plan->outputs[i], batch, &n_rows, error)
        || !check_output (&self->outputs.items[i], &plan->outputs[i], n_rows, error))
      return NULL;
  return g_steal_pointer (&batch);
}

gboolean
rw_model_has_sample (const RwModel *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  /* Its outputs are those of the file's rows, and not of a delta's. */
  return self->manifest != NULL && self->manifest->sample != NULL
         && g_str_equal (rw_model_get_revision (self).id, self->tables.revision.id);
}
