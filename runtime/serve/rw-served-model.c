#include "runtime/serve/rw-served-model.h"

static RwServedOutput
measure_output (const RwOutputDescription *description)
{
  RwServedOutput output = { .dtype = RW_DTYPE_FP32, .layout = RW_ROW_LAYOUT_FP32 };
  if (g_str_equal (description->dtype.data, "float16"))
    output = (RwServedOutput){ .dtype = RW_DTYPE_FP16, .layout = RW_ROW_LAYOUT_FP16 };
  if (g_str_equal (description->dtype.data, "bfloat16"))
    output = (RwServedOutput){ .dtype = RW_DTYPE_BF16, .layout = RW_ROW_LAYOUT_BF16 };

  for (gsize i = 0; i < description->length_per_key.length; i++)
    output.width += description->length_per_key.items[i];
  output.row_bytes = output.width * (output.dtype.bits / 8);
  return output;
}

static gboolean
describe (RwServedModel *self, GError **error)
{
  self->description = rw_model_describe (self->model, self->options.bounds, self->arena, error);
  if (self->description == NULL)
    return FALSE;
  self->options.bounds = self->description->bounds; /* a copy that lasts */

  const RwOutputDescriptionList *outputs = &self->description->outputs;
  self->outputs = g_new (RwServedOutput, outputs->length);
  for (gsize i = 0; i < outputs->length; i++)
    {
      self->outputs[i] = measure_output (&outputs->items[i]);
      self->row_bytes += self->outputs[i].row_bytes;
    }
  return TRUE;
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
    .idle = g_array_new (FALSE, FALSE, sizeof (RwLoan)),
  };
  self->options.size = sizeof self->options;
  self->options.truncate = !!options->truncate;

  RwLoan first = { .bad_ids = self->options.bad_ids, .truncate = self->options.truncate };
  if (!describe (self, error) || !rw_served_model_borrow (self, &first, error))
    return NULL;
  rw_served_model_give_back (self, first);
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

  for (guint i = 0; i < self->idle->len; i++)
    rw_context_unref (g_array_index (self->idle, RwLoan, i).context);
  g_array_unref (self->idle);
  pthread_mutex_destroy (&self->lock);
  g_free (self->outputs);
  rw_arena_free (self->arena);
  rw_model_unref (self->model);
  g_free (self);
}

/* The one that was used last comes first, as its workspace may still be in a cache. */
static RwContext *
take_idle (RwServedModel *self, const RwLoan *wanted)
{
  RwContext *context = NULL;
  pthread_mutex_lock (&self->lock);
  for (guint i = self->idle->len; context == NULL && i-- > 0;)
    {
      const RwLoan *idle = &g_array_index (self->idle, RwLoan, i);
      if (idle->bad_ids == wanted->bad_ids && idle->truncate == wanted->truncate)
        {
          context = idle->context;
          g_array_remove_index (self->idle, i);
        }
    }
  pthread_mutex_unlock (&self->lock);
  return context;
}

gboolean
rw_served_model_borrow (RwServedModel *self, RwLoan *loan, GError **error)
{
  loan->context = take_idle (self, loan);
  if (loan->context != NULL)
    return TRUE;

  RwContextOptions options = self->options;
  options.bad_ids = loan->bad_ids;
  options.truncate = loan->truncate;
  loan->context = rw_context_new (self->model, &options, error);
  return loan->context != NULL;
}

void
rw_served_model_give_back (RwServedModel *self, RwLoan loan)
{
  pthread_mutex_lock (&self->lock);
  g_array_append_val (self->idle, loan);
  pthread_mutex_unlock (&self->lock);
}
