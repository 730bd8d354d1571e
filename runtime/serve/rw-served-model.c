#include "runtime/serve/rw-served-model.h"

#include "runtime/serve/rw-packed-batch.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-archive.h>

/* The one that was used last comes first, as its workspace may still be in a cache. */
static RwForward *
take_pipeline (RwServedModel *self, GError **error)
{
  pthread_mutex_lock (&self->lock);
  RwForward *idle
      = self->idle->len > 0 ? g_ptr_array_steal_index (self->idle, self->idle->len - 1) : NULL;
  pthread_mutex_unlock (&self->lock);
  return idle != NULL
             ? idle
             : rw_forward_new_for_model (self->model, self->model->plan, &self->options, error);
}

static void
return_pipeline (RwServedModel *self, RwForward *forward)
{
  pthread_mutex_lock (&self->lock);
  g_ptr_array_add (self->idle, forward);
  pthread_mutex_unlock (&self->lock);
}

RwServedModel *
rw_served_model_new (RwModel *model, const RwContextOptions *options, GError **error)
{
  g_autoptr (RwServedModel) self = g_new (RwServedModel, 1);
  *self = (RwServedModel){
    .references = 1,
    .model = rw_model_ref (model),
    .arena = rw_arena_new (),
    .options = *options,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .idle = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_forward_free),
  };
  for (gsize i = 0; i < model->plan->n_outputs; i++)
    self->row_bytes += rw_row_bytes (model->plan->outputs[i].format, model->plan->outputs[i].width);

  self->description = rw_model_describe (model, options->bounds, self->arena, error);
  if (self->description == NULL)
    return NULL;
  self->options.bounds = self->description->bounds; /* a copy that lasts */

  RwForward *first = take_pipeline (self, error);
  if (first == NULL)
    return NULL;
  return_pipeline (self, first);
  return g_steal_pointer (&self);
}

RwServedModel *
rw_served_model_ref (RwServedModel *self)
{
  atomic_fetch_add (&self->references, 1);
  return self;
}

void
rw_served_model_unref (RwServedModel *self)
{
  if (atomic_fetch_sub (&self->references, 1) != 1)
    return;

  g_ptr_array_unref (self->idle);
  pthread_mutex_destroy (&self->lock);
  rw_arena_free (self->arena);
  rw_model_unref (self->model);
  g_free (self);
}

/* Bags that no sample reads are pooled too, so they count against the limit. */
static gboolean
check_size (const RwServedModel *self, const RwKeyedJaggedTensor *batch, gsize max_bytes,
            GError **error)
{
  const DLTensor *inverse_indices = rw_kjt_get_inverse_indices (batch);
  gsize n_rows = inverse_indices != NULL ? inverse_indices->shape[1] : 0;
  for (gsize key = 0; key < rw_kjt_get_n_keys (batch); key++)
    n_rows = MAX (n_rows, rw_kjt_get_stride (batch, key));

  return n_rows <= max_bytes / self->row_bytes
         || rw_fail (error, RW_ERROR_LIMIT,
                     "%zu rows of %zu bytes are past the server's limit of %zu bytes in a response",
                     n_rows, self->row_bytes, max_bytes);
}

typedef struct
{
  RwPackedMatrix *matrices;
  RwScratch *values;
} ResponseRoom;

static gsize
measure_room (const RwMatrix *output)
{
  return rw_round_up (output->n_rows * output->stride, RW_BUFFER_ALIGNMENT);
}

/* Points the outputs, and the response's matrices, at the same bytes. */
static gboolean
use_response (const RwBackendSetup *setup, RwMatrix *outputs, gpointer room, GError **error)
{
  ResponseRoom *self = room;
  gsize size = 0;
  for (gsize i = 0; i < setup->plan->n_outputs; i++)
    size += measure_room (&outputs[i]);
  if (!rw_scratch_reserve (self->values, size, 1, error))
    return rw_fail_in (error, "the response: ");

  guint8 *next = self->values->data;
  for (gsize i = 0; i < setup->plan->n_outputs; next += measure_room (&outputs[i++]))
    {
      outputs[i].data = next;
      self->matrices[i] = (RwPackedMatrix){
        .name = rw_string (setup->plan->outputs[i].name),
        .layout = (RwRowLayout) outputs[i].format,
        .rows = (gint64) outputs[i].n_rows,
        .columns = (gint64) outputs[i].n_columns,
        .data = { next, outputs[i].n_rows * outputs[i].stride },
      };
    }
  return TRUE;
}

static gboolean
run (RwServedModel *self, const RwForwardCall *call, RwLookupResponse *response, GError **error)
{
  RwForward *forward = take_pipeline (self, error);
  if (forward == NULL)
    return FALSE;

  RwCounts counts = { 0 };
  gboolean ok = rw_forward (forward, call, &counts, error);
  return_pipeline (self, forward);
  response->bad_ids = (gint64) counts.n_bad_ids;
  response->truncated_bags = (gint64) counts.n_truncated_bags;
  response->model_id = self->description->model_id;
  response->part = self->description->part;
  return ok;
}

RwLookupResponse *
rw_served_model_look_up (RwServedModel *self, const RwLookupRequest *request, gsize max_bytes,
                         RwScratch *values, RwArena *arena, GError **error)
{
  g_autoptr (RwKeyedJaggedTensor) batch = rw_packed_batch_to_kjt (request->batch, arena, error);
  RwLookupResponse *response = batch ? rw_arena_alloc (arena, 1, sizeof *response, error) : NULL;
  if (response == NULL || !check_size (self, batch, max_bytes, error)
      || !RW_LIST_ALLOCATE (&response->outputs, self->model->plan->n_outputs, arena, error))
    return NULL;

  ResponseRoom room = { response->outputs.items, values };
  RwForwardCall call = { batch, use_response, .user_data = &room };
  RwBadIds bad_ids = request->has.bad_ids ? (RwBadIds) request->bad_ids : self->options.bad_ids;
  gboolean truncate = request->has.truncate ? request->truncate : self->options.truncate;
  return rw_policy_init (&call.policy, bad_ids, truncate, error)
                 && run (self, &call, response, error)
             ? response
             : NULL;
}
