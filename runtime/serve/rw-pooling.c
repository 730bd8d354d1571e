#include "runtime/serve/rw-pooling.h"

#include "runtime/base/rw-memory.h"
#include "runtime/serve/rw-packed-batch.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwServedModel *model;
  gsize max_bytes;
  RwArena *arena;
  RwLookupResponse *response;

  const RwKeyedJaggedTensor *batch;
  gsize n_rows;       /* of each of @outputs */
  gsize most_bags;    /* of any key */
  gboolean is_uneven; /* each block has as many rows as its feature has bags */
  DLTensor *outputs;
} Job;

void
rw_pooling_buffer_clear (RwPoolingBuffer *self)
{
  free (self->data);
  *self = (RwPoolingBuffer){ 0 };
}

/* librecwire does not export rw_try_allocate(), and g_aligned_alloc() would abort. */
static gboolean
reserve (RwPoolingBuffer *self, gsize size, GError **error)
{
  if (self->data != NULL && size <= self->capacity)
    return TRUE;

  rw_pooling_buffer_clear (self);
  self->data = aligned_alloc (RW_BUFFER_ALIGNMENT, MAX (size, RW_BUFFER_ALIGNMENT));
  if (self->data == NULL)
    return rw_fail (error, RW_ERROR_NO_MEMORY, "no memory for a response of %zu bytes", size);
  self->capacity = size;
  return TRUE;
}

/* Bags that no sample picks are pooled too, so they count against the limit. */
static gboolean
measure (Job *self, GError **error)
{
  gsize fewest_bags = G_MAXSIZE;
  for (gsize key = 0; key < rw_kjt_get_n_keys (self->batch); key++)
    {
      self->most_bags = MAX (self->most_bags, rw_kjt_get_stride (self->batch, key));
      fewest_bags = MIN (fewest_bags, rw_kjt_get_stride (self->batch, key));
    }

  self->n_rows = self->most_bags;
  self->is_uneven = self->model->description->part == RW_MODEL_PART_REMOTE
                    && rw_kjt_get_inverse_indices (self->batch) == NULL
                    && fewest_bags < self->most_bags;
  if (!self->is_uneven && !rw_kjt_get_batch_size (self->batch, &self->n_rows, error))
    return FALSE;

  gsize n_rows = MAX (self->n_rows, self->most_bags), row_bytes = self->model->row_bytes;
  if (n_rows > self->max_bytes / row_bytes)
    return rw_fail (error, RW_ERROR_LIMIT,
                    "%zu rows of %zu bytes are past the server's limit of %zu bytes in a response",
                    n_rows, row_bytes, self->max_bytes);
  return TRUE;
}

/* Returns: (nullable): the offsets of the batch's bags, with empty ones after each key's own. */
static gint64 *
pad_offsets (const Job *self, GError **error)
{
  gsize n_keys = rw_kjt_get_n_keys (self->batch);
  if (n_keys > self->max_bytes / sizeof (gint32) / self->n_rows)
    return rw_fail_null (error, RW_ERROR_LIMIT,
                         "%zu keys of up to %zu bags are past the server's limit on a response",
                         n_keys, self->n_rows);

  const DLTensor *given = rw_kjt_get_offsets (self->batch, error);
  if (given == NULL)
    return NULL;
  gint64 *padded = rw_arena_alloc (self->arena, n_keys * self->n_rows + 1, sizeof *padded, error);
  for (gsize key = 0, first_bag = 0; padded != NULL && key < n_keys; key++)
    {
      gsize stride = rw_kjt_get_stride (self->batch, key);
      for (gsize row = 0; row <= self->n_rows; row++)
        {
          gsize bag = first_bag + MIN (row, stride);
          padded[key * self->n_rows + row] = given->dtype.bits == 64
                                                 ? ((const gint64 *) given->data)[bag]
                                                 : ((const gint32 *) given->data)[bag];
        }
      first_bag += stride;
    }
  return padded;
}

/* A compute part keeps its inverse indices, so its keys have unequal strides. Every back end wants
 * equal ones; the rows of the empty bags that make them so are never sent. */
static RwKeyedJaggedTensor *
pad_batch (const Job *self, GError **error)
{
  gsize n_keys = rw_kjt_get_n_keys (self->batch);
  const gint64 *offsets = pad_offsets (self, error);
  const char **keys = offsets ? rw_arena_alloc (self->arena, n_keys, sizeof *keys, error) : NULL;
  gsize *strides = keys ? rw_arena_alloc (self->arena, n_keys, sizeof *strides, error) : NULL;
  if (strides == NULL)
    return NULL;

  for (gsize key = 0; key < n_keys; key++)
    {
      keys[key] = rw_kjt_get_key (self->batch, key);
      strides[key] = self->n_rows;
    }
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = n_keys,
    .values = rw_kjt_get_values (self->batch),
    .offsets = RW_TENSOR (offsets, n_keys * self->n_rows + 1),
    .weights = rw_kjt_get_weights (self->batch),
    .stride_per_key = strides,
  };
  return rw_kjt_new (&parts, error);
}

/* A tree, because a client could choose keys that all collide in a hash table. */
static void
trim_blocks (Job *self)
{
  g_autoptr (GTree) strides = g_tree_new ((GCompareFunc) strcmp);
  for (gsize key = 0; key < rw_kjt_get_n_keys (self->batch); key++)
    g_tree_insert (strides, (gpointer) rw_kjt_get_key (self->batch, key),
                   GSIZE_TO_POINTER (rw_kjt_get_stride (self->batch, key)));

  for (gsize i = 0; i < self->response->outputs.length; i++)
    {
      const char *feature = self->model->description->outputs.items[i].keys.items[0].data;
      gsize n_bags = GPOINTER_TO_SIZE (g_tree_lookup (strides, feature));
      self->response->outputs.items[i].rows = (gint64) n_bags;
      self->response->outputs.items[i].data.length = n_bags * self->model->outputs[i].row_bytes;
    }
}

static gsize
measure_room (const Job *self, gsize output)
{
  return rw_round_up (self->n_rows * self->model->outputs[output].row_bytes, RW_BUFFER_ALIGNMENT);
}

/* Points the tensors that forward fills, and the response's matrices, at the same bytes. */
static gboolean
place_outputs (Job *self, RwPoolingBuffer *buffer, GError **error)
{
  const RwOutputDescriptionList *described = &self->model->description->outputs;
  gsize size = 0;
  for (gsize i = 0; i < described->length; i++)
    size += measure_room (self, i);

  int64_t (*shapes)[2] = rw_arena_alloc (self->arena, described->length, sizeof *shapes, error);
  if (shapes == NULL || !reserve (buffer, size, error)
      || !RW_LIST_ALLOCATE (&self->response->outputs, described->length, self->arena, error))
    return FALSE;
  self->outputs = rw_arena_alloc (self->arena, described->length, sizeof (DLTensor), error);

  guint8 *next = buffer->data;
  for (gsize i = 0; self->outputs != NULL && i < described->length; i++)
    {
      const RwServedOutput *output = &self->model->outputs[i];
      shapes[i][0] = (int64_t) self->n_rows;
      shapes[i][1] = (int64_t) output->width;
      self->outputs[i] = (DLTensor){ next, { kDLCPU, 0 }, 2, output->dtype, shapes[i], NULL, 0 };
      self->response->outputs.items[i] = (RwPackedMatrix){
        .name = described->items[i].name,
        .layout = output->layout,
        .rows = shapes[i][0],
        .columns = shapes[i][1],
        .data = { next, self->n_rows * output->row_bytes },
      };
      next += measure_room (self, i);
    }
  return self->outputs != NULL;
}

static gboolean
forward (Job *self, const RwLookupRequest *request, const RwKeyedJaggedTensor *batch,
         GError **error)
{
  const RwContextOptions *defaults = &self->model->options;
  RwLoan loan = {
    .bad_ids = request->has.bad_ids ? (RwBadIds) request->bad_ids : defaults->bad_ids,
    .truncate = request->has.truncate ? request->truncate : defaults->truncate,
  };
  if (!rw_served_model_borrow (self->model, &loan, error))
    return FALSE;

  guint64 n_bad_ids = rw_context_get_n_bad_ids (loan.context);
  guint64 n_truncated = rw_context_get_n_truncated_bags (loan.context);
  RwLookupResponse *response = self->response;
  gboolean ok
      = rw_context_forward (loan.context, batch, self->outputs, response->outputs.length, error);
  response->bad_ids = (gint64) (rw_context_get_n_bad_ids (loan.context) - n_bad_ids);
  response->truncated_bags
      = (gint64) (rw_context_get_n_truncated_bags (loan.context) - n_truncated);
  rw_served_model_give_back (self->model, loan);
  return ok;
}

RwLookupResponse *
rw_pool_request (const RwLookupRequest *request, RwServedModel *model, gsize max_bytes,
                 RwPoolingBuffer *buffer, RwArena *arena, GError **error)
{
  g_autoptr (RwKeyedJaggedTensor) batch = rw_packed_batch_to_kjt (request->batch, arena, error);
  RwLookupResponse *response = batch ? rw_arena_alloc (arena, 1, sizeof *response, error) : NULL;
  Job job = { model, max_bytes, arena, response, .batch = batch };
  if (response == NULL || !measure (&job, error) || !place_outputs (&job, buffer, error))
    return NULL;

  g_autoptr (RwKeyedJaggedTensor) even
      = job.is_uneven ? pad_batch (&job, error) : rw_kjt_ref (batch);
  if (even == NULL || !forward (&job, request, even, error))
    return NULL;

  if (job.is_uneven)
    trim_blocks (&job);
  response->model_id = model->description->model_id;
  response->part = model->description->part;
  return response;
}
