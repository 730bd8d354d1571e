#include "runtime/serve/rw-served-model.h"

#include "runtime/serve/rw-packed-batch.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-archive.h>

/* Clients choose among outputs in any number of ways, so only this many such pipelines are kept. */
#define MAX_IDLE_SELECTIONS 32

/* A pipeline, and the outputs that it was made for. */
typedef struct
{
  RwForward *forward;
  char **outputs; /* nullable */
} Pipeline;

static void
free_pipeline (gpointer data)
{
  g_autofree Pipeline *self = data;
  rw_forward_free (self->forward);
  g_strfreev (self->outputs);
}

static gboolean
is_for (const Pipeline *self, const RwPlan *plan, const char *const *outputs)
{
  if (self->forward->setup.whole_plan != plan)
    return FALSE;
  if (self->outputs == NULL || outputs == NULL)
    return self->outputs == NULL && outputs == NULL;
  return g_strv_equal ((const char *const *) self->outputs, outputs);
}

/* The one that was used last comes first, as its workspace may still be in a cache. */
static Pipeline *
take_pipeline (RwServedModel *self, const RwPlan *plan, const char *const *outputs, GError **error)
{
  Pipeline *idle = NULL;
  pthread_mutex_lock (&self->lock);
  for (guint i = self->idle->len; idle == NULL && i-- > 0;)
    if (is_for (self->idle->pdata[i], plan, outputs))
      idle = g_ptr_array_steal_index (self->idle, i);
  pthread_mutex_unlock (&self->lock);
  if (idle != NULL)
    return idle;

  RwContextOptions options = self->options;
  options.outputs = outputs;
  RwForward *forward = rw_forward_new_for_model (self->model, plan, &options, error);
  Pipeline made = { forward, forward != NULL ? g_strdupv ((char **) outputs) : NULL };
  return forward != NULL ? g_memdup2 (&made, sizeof made) : NULL;
}

/* There are as many for the whole model as have been needed at once, and a few for other choices.
 */
static void
return_pipeline (RwServedModel *self, Pipeline *pipeline)
{
  Pipeline *oldest = NULL;
  pthread_mutex_lock (&self->lock);
  g_ptr_array_add (self->idle, pipeline);
  guint n_selected = 0;
  for (guint i = self->idle->len; pipeline->outputs != NULL && oldest == NULL && i-- > 0;)
    if (((Pipeline *) self->idle->pdata[i])->outputs != NULL && ++n_selected > MAX_IDLE_SELECTIONS)
      oldest = g_ptr_array_steal_index (self->idle, i);
  pthread_mutex_unlock (&self->lock);
  g_clear_pointer (&oldest, free_pipeline);
}

RwServedModel *
rw_served_model_new (RwModel *model, const RwContextOptions *options, GError **error)
{
  g_autoptr (RwServedModel) self = g_new (RwServedModel, 1);
  *self = (RwServedModel){
    .references = 1,
    .model = rw_model_ref (model),
    .blocks = model->plan->gives_blocks
                  ? NULL
                  : rw_plan_select (model->plan, &(RwSelection){ .as_blocks = TRUE }),
    .arena = rw_arena_new (),
    .options = *options,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .idle = g_ptr_array_new_with_free_func (free_pipeline),
  };
  if (options->outputs != NULL)
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "a server has every output, and each request chooses");

  self->description = rw_model_describe (model, options->bounds, self->arena, error);
  if (self->description == NULL)
    return NULL;
  self->options.bounds = self->description->bounds; /* a copy that lasts */

  Pipeline *first = take_pipeline (self, model->plan, NULL, error);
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
  g_clear_pointer (&self->blocks, rw_plan_free);
  pthread_mutex_destroy (&self->lock);
  rw_arena_free (self->arena);
  rw_model_unref (self->model);
  g_free (self);
}

typedef struct
{
  RwLookupResponse *response;
  const RwValuesMemory *values;
  RwArena *arena;
  gsize max_bytes;
} ResponseRoom;

/* Bags that no sample reads are pooled too, so they count against the limit. */
static gboolean
check_size (const RwForward *forward, const RwMatrix *outputs, gsize max_bytes, GError **error)
{
  const RwPlan *plan = forward->setup.plan;
  gsize n_rows = MAX (forward->binding.bags.batch_size, forward->binding.bags.most_bags),
        row_bytes = 0;
  double sequence_bytes = 0;
  for (gsize i = 0; i < plan->n_outputs; i++)
    if (rw_plan_find_sequence (plan, &plan->outputs[i]) != NULL)
      sequence_bytes += (double) outputs[i].n_rows * (double) outputs[i].stride;
    else
      row_bytes += outputs[i].stride;

  if ((double) n_rows * (double) row_bytes + sequence_bytes <= (double) max_bytes)
    return TRUE;
  g_autofree char *sequences
      = sequence_bytes > 0 ? g_strdup_printf (" and %.0f bytes of sequences", sequence_bytes)
                           : NULL;
  return rw_fail (error, RW_ERROR_LIMIT,
                  "%zu rows of %zu bytes%s are past the server's limit of %zu bytes in a response",
                  n_rows, row_bytes, sequences != NULL ? sequences : "", max_bytes);
}

static gsize
measure_room (const RwMatrix *output)
{
  return rw_round_up (output->n_rows * output->stride, RW_BUFFER_ALIGNMENT);
}

/* The names are copied, since the pipeline may be freed before the response is sent. */
static gboolean
describe_matrix (const RwForward *forward, gsize index, RwPackedMatrix *matrix, RwArena *arena,
                 GError **error)
{
  const RwPlanOutput *planned = &forward->setup.plan->outputs[index];
  const RwPlanInput *sequence = rw_plan_find_sequence (forward->setup.plan, planned);
  const RwMatrix *output = &forward->outputs[index];
  *matrix = (RwPackedMatrix){
    .layout = (RwRowLayout) output->format,
    .rows = (gint64) output->n_rows,
    .columns = (gint64) output->n_columns,
    .data = { output->data, output->n_rows * output->stride },
  };
  RwString name = rw_string (planned->name);
  const RwString *copy = rw_copy (&rw_string_descriptor, &name, arena, error);
  if (copy == NULL)
    return FALSE;
  matrix->name = *copy;
  return sequence == NULL
         || (matrix->lengths = rw_pack_lengths (&forward->binding.bags.features[sequence->feature],
                                                1, arena, error))
                != NULL;
}

/* Points the outputs, and the response's matrices, at the same bytes. */
static gboolean
use_response (const RwForward *forward, RwMatrix *outputs, gpointer room, GError **error)
{
  ResponseRoom *self = room;
  RwPackedMatrixList *matrices = &self->response->outputs;
  if (!check_size (forward, outputs, self->max_bytes, error)
      || !RW_LIST_ALLOCATE (matrices, forward->setup.plan->n_outputs, self->arena, error))
    return FALSE;

  gsize size = 0;
  for (gsize i = 0; i < matrices->length; i++)
    size += measure_room (&outputs[i]);
  guint8 *next = self->values->reserve (self->values->user_data, size, error);
  if (next == NULL)
    return rw_fail_in (error, "the response: ");

  for (gsize i = 0; i < matrices->length; next += measure_room (&outputs[i++]))
    {
      outputs[i].data = next;
      if (!describe_matrix (forward, i, &matrices->items[i], self->arena, error))
        return FALSE;
    }
  return TRUE;
}

static Pipeline *
choose_pipeline (RwServedModel *self, const RwLookupRequest *request, RwArena *arena,
                 GError **error)
{
  const RwPlan *plan
      = request->as_blocks && self->blocks != NULL ? self->blocks : self->model->plan;
  if (!request->has.outputs)
    return take_pipeline (self, plan, NULL, error);

  const char *const *names = rw_unpack_names (request->outputs, "output", arena, error);
  return names != NULL ? take_pipeline (self, plan, names, error) : NULL;
}

/* The pipeline knows nothing of refusals. */
static gboolean
forward_at_revision (RwForward *forward, const RwForwardCall *call, ResponseRoom *room,
                     RwCounts *counts, GError **error)
{
  const RwRevision *held = &forward->snapshot.revision;
  if (rw_forward (forward, call, counts, error))
    {
      room->response->revision_number = held->number;
      return rw_arena_format (room->arena, &room->response->revision, error, "%s", held->id);
    }
  if (error != NULL && call->revision != NULL && !g_str_equal (call->revision, held->id))
    (*error)->code = RW_REFUSAL_KIND_WRONG_REVISION;
  return FALSE;
}

static gboolean
run (RwServedModel *self, const RwLookupRequest *request, const RwKeyedJaggedTensor *batch,
     ResponseRoom *room, GError **error)
{
  RwForwardCall call = { batch, use_response, .user_data = room,
                         .revision = request->has.revision ? request->revision.data : NULL };
  RwBadIds bad_ids = request->has.bad_ids ? (RwBadIds) request->bad_ids : self->options.bad_ids;
  gboolean truncate = request->has.truncate ? request->truncate : self->options.truncate;
  Pipeline *pipeline = rw_policy_init (&call.policy, bad_ids, truncate, error)
                           ? choose_pipeline (self, request, room->arena, error)
                           : NULL;
  if (pipeline == NULL)
    return FALSE;

  RwCounts counts = { 0 };
  gboolean ok = forward_at_revision (pipeline->forward, &call, room, &counts, error);
  return_pipeline (self, pipeline);
  room->response->bad_ids = (gint64) counts.n_bad_ids;
  room->response->truncated_bags = (gint64) counts.n_truncated_bags;
  return ok;
}

/* A shard's blocks can have the shapes of the whole tables', so no client may get them unawares. */
static gboolean
check_shard (const RwFleetShard *own, const RwLookupRequest *request, GError **error)
{
  const char *asked = request->has.shard_id ? request->shard_id.data : NULL;
  const char *held = own != NULL ? own->id.data : NULL;
  return g_strcmp0 (asked, held) == 0
         || rw_fail (error, RW_REFUSAL_KIND_WRONG_MODEL,
                     "the request is for %s%s, but the server has %s%s",
                     asked != NULL ? "the shard " : "all the tables", asked != NULL ? asked : "",
                     held != NULL ? "the shard " : "all the tables", held != NULL ? held : "");
}

RwLookupResponse *
rw_served_model_look_up (RwServedModel *self, const RwLookupRequest *request, gsize max_bytes,
                         const RwValuesMemory *values, RwArena *arena, GError **error)
{
  const RwFleetShard *shard = self->description->shard;
  if (!check_shard (shard, request, error))
    return NULL;

  g_autoptr (RwKeyedJaggedTensor) batch = rw_packed_batch_to_kjt (request->batch, arena, error);
  RwLookupResponse *response = batch ? rw_arena_alloc (arena, 1, sizeof *response, error) : NULL;
  if (response == NULL
      || !run (self, request, batch, &(ResponseRoom){ response, values, arena, max_bytes }, error))
    return NULL;

  response->model_id = self->description->model_id;
  response->part = request->as_blocks ? RW_MODEL_PART_REMOTE : self->description->part;
  response->has.shard_id = shard != NULL;
  response->shard_id = request->shard_id;
  return response;
}
