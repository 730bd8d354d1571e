#include "running.h"
#include "timing.h"

/* Every call's time is kept. */
#define MAX_CALLS 10000000

/* Buffers with room for the outputs of any of the batches. */
typedef struct
{
  GPtrArray *storage; /* RwKeyedTensor */
  DLTensor *views;
  gint64 (*shapes)[2]; /* by batch, and then by output */
} Outputs;

static gboolean
fail_in_batch (GError **error, const GPtrArray *batches, guint index)
{
  if (batches->len > 1)
    g_prefix_error (error, "batch %u: ", index);
  return FALSE;
}

/* The rows of a pooled output, or failing that the bags of a sequence. */
static gint64
count_samples (const GPtrArray *outputs)
{
  for (guint i = 0; i < outputs->len; i++)
    if (rw_keyed_tensor_get_bag_lengths (outputs->pdata[i]) == NULL)
      return rw_keyed_tensor_get_values (outputs->pdata[i])->shape[0];
  return rw_keyed_tensor_get_bag_lengths (outputs->pdata[0])->shape[0];
}

/* Notes the shapes that batch @index gave, and keeps each tensor that is the largest so far. */
static void
keep_largest (Outputs *outputs, guint index, const GPtrArray *made)
{
  for (guint i = 0; i < made->len; i++)
    {
      const DLTensor *values = rw_keyed_tensor_get_values (made->pdata[i]);
      memcpy (outputs->shapes[(gsize) index * made->len + i], values->shape,
              sizeof *outputs->shapes);
      if (index == 0)
        g_ptr_array_add (outputs->storage, rw_keyed_tensor_ref (made->pdata[i]));
      else if (values->shape[0] > outputs->views[i].shape[0])
        {
          rw_keyed_tensor_unref (outputs->storage->pdata[i]);
          outputs->storage->pdata[i] = rw_keyed_tensor_ref (made->pdata[i]);
        }
      outputs->views[i] = *rw_keyed_tensor_get_values (outputs->storage->pdata[i]);
    }
}

/* Runs each batch once, which tells its size and the room that it needs. */
static gboolean
warm_up (RwContext *context, const GPtrArray *batches, Outputs *outputs, gint64 *sizes,
         RwArena *arena, GError **error)
{
  gsize n_outputs = rw_context_get_n_outputs (context);
  if (!ALLOCATE (outputs->views, n_outputs)
      || !ALLOCATE (outputs->shapes, batches->len * n_outputs))
    return FALSE;
  for (guint i = 0; i < batches->len; i++)
    {
      g_autoptr (GPtrArray) made = rw_context_run (context, batches->pdata[i], error);
      if (made == NULL)
        return fail_in_batch (error, batches, i);
      sizes[i] = count_samples (made);
      keep_largest (outputs, i, made);
    }
  return TRUE;
}

static gboolean
time_call (RwContext *context, const GPtrArray *batches, guint index, const Outputs *outputs,
           double *seconds, GError **error)
{
  gsize n_outputs = outputs->storage->len;
  for (gsize i = 0; i < n_outputs; i++)
    outputs->views[i].shape = outputs->shapes[index * n_outputs + i];

  double start = read_seconds (CLOCK_MONOTONIC);
  gboolean ok
      = rw_context_forward (context, batches->pdata[index], outputs->views, n_outputs, error);
  *seconds = read_seconds (CLOCK_MONOTONIC) - start;
  return ok || fail_in_batch (error, batches, index);
}

/* Turns the sums in @measurement into means. */
static void
summarise (GArray *times, double total_seconds, RwMeasurement *measurement)
{
  g_array_sort (times, compare_doubles);
  measurement->calls = times->len;
  measurement->samples_per_second = measurement->samples / total_seconds;
  measurement->samples /= times->len;
  measurement->ids /= times->len;
  measurement->p50_seconds = get_percentile ((const double *) times->data, times->len, 50);
  measurement->p99_seconds = get_percentile ((const double *) times->data, times->len, 99);
}

gboolean
measure_forward (RwContext *context, const GPtrArray *batches, double seconds,
                 RwMeasurement *measurement, GError **error)
{
  g_autofree gint64 *sizes = g_new (gint64, batches->len);
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GPtrArray) storage
      = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_keyed_tensor_unref);
  Outputs outputs = { .storage = storage };
  if (!warm_up (context, batches, &outputs, sizes, arena, error))
    return FALSE;

  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));
  double total = 0, elapsed;
  *measurement = (RwMeasurement){ 0 };
  while (times->len < batches->len || (total < seconds && times->len < MAX_CALLS))
    {
      guint i = times->len % batches->len;
      if (!time_call (context, batches, i, &outputs, &elapsed, error))
        return FALSE;

      g_array_append_val (times, elapsed);
      total += elapsed;
      measurement->samples += (double) sizes[i];
      measurement->ids += (double) rw_kjt_get_values (batches->pdata[i])->shape[0];
    }
  summarise (times, total, measurement);
  return TRUE;
}
