#include "running.h"
#include "timing.h"

/* Every call's time is kept. */
#define MAX_CALLS 10000000

/* Buffers with room for the largest batch. The shape of a view can be changed. */
typedef struct
{
  GPtrArray *storage; /* RwKeyedTensor */
  DLTensor *views;
} Outputs;

static gboolean
allocate_outputs (Outputs *outputs, const RwModel *model, gsize batch_size, RwArena *arena,
                  GError **error)
{
  gsize n_outputs = rw_model_get_n_outputs (model);
  gint64 (*shapes)[2];
  if (!ALLOCATE (outputs->views, n_outputs) || !ALLOCATE (shapes, n_outputs))
    return FALSE;
  for (gsize i = 0; i < n_outputs; i++)
    {
      RwKeyedTensor *output = rw_model_new_output (model, i, batch_size, &rw_device_cpu, error);
      if (output == NULL)
        return FALSE;
      g_ptr_array_add (outputs->storage, output);
      outputs->views[i] = *rw_keyed_tensor_get_values (output);
      outputs->views[i].shape = memcpy (shapes[i], outputs->views[i].shape, sizeof *shapes);
    }
  return TRUE;
}

static gboolean
fail_in_batch (GError **error, const GPtrArray *batches, guint index)
{
  if (batches->len > 1)
    g_prefix_error (error, "batch %u: ", index);
  return FALSE;
}

static gboolean
find_sizes (const GPtrArray *batches, gsize *sizes, gsize *largest, GError **error)
{
  for (guint i = 0; i < batches->len; i++)
    {
      if (!rw_kjt_get_batch_size (batches->pdata[i], &sizes[i], error))
        return fail_in_batch (error, batches, i);
      *largest = MAX (*largest, sizes[i]);
    }
  return TRUE;
}

static gboolean
time_call (RwContext *context, const RwKeyedJaggedTensor *batch, gsize batch_size,
           const Outputs *outputs, double *seconds, GError **error)
{
  for (guint i = 0; i < outputs->storage->len; i++)
    outputs->views[i].shape[0] = (gint64) batch_size;

  double start = read_seconds (CLOCK_MONOTONIC);
  gboolean ok = rw_context_forward (context, batch, outputs->views, outputs->storage->len, error);
  *seconds = read_seconds (CLOCK_MONOTONIC) - start;
  return ok;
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
measure_forward (const RwModel *model, RwContext *context, const GPtrArray *batches, double seconds,
                 RwMeasurement *measurement, GError **error)
{
  g_autofree gsize *sizes = g_new (gsize, batches->len);
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GPtrArray) storage
      = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_keyed_tensor_unref);
  Outputs outputs = { .storage = storage };
  gsize largest = 0;
  if (!find_sizes (batches, sizes, &largest, error)
      || !allocate_outputs (&outputs, model, largest, arena, error))
    return FALSE;

  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));
  double total = 0, elapsed;
  *measurement = (RwMeasurement){ 0 };
  for (guint call = 0; times->len < batches->len || (total < seconds && times->len < MAX_CALLS);
       call++)
    {
      guint i = call % batches->len;
      if (!time_call (context, batches->pdata[i], sizes[i], &outputs, &elapsed, error))
        return fail_in_batch (error, batches, i);
      if (call < batches->len) /* the pass that warms up */
        continue;

      g_array_append_val (times, elapsed);
      total += elapsed;
      measurement->samples += (double) sizes[i];
      measurement->ids += (double) rw_kjt_get_values (batches->pdata[i])->shape[0];
    }
  summarise (times, total, measurement);
  return TRUE;
}
