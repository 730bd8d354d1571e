#include "arguments.h"
#include "files.h"
#include "running.h"
#include "table.h"

static struct
{
  RunningOptions running;
  char **batch_sizes;
  char *bag_length, *input, *seconds;
  gboolean json;
} given;

typedef struct
{
  RwModel *model;
  RwContext *context;
  double seconds;
  GArray *measurements; /* RwMeasurement */
} Bench;

static gboolean
measure (Bench *bench, const GPtrArray *batches, GError **error)
{
  RwMeasurement measurement;
  if (!measure_forward (bench->context, batches, bench->seconds, &measurement, error))
    return FALSE;
  g_array_append_val (bench->measurements, measurement);
  return TRUE;
}

static gboolean
measure_input (Bench *bench, GError **error)
{
  g_autoptr (GBytes) json = read_small_file (given.input, error);
  if (json == NULL)
    return FALSE;

  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (json, NULL, error);
  if (batches != NULL && batches->len == 0)
    g_set_error (error, RW_ERROR, RW_ERROR_INVALID, "the list has no batch to run");
  else if (batches != NULL && measure (bench, batches, error))
    return TRUE;
  return fail_in_file (error, given.input);
}

static gboolean
parse_batch_sizes (GArray *sizes, GError **error)
{
  for (char **text = given.batch_sizes; text != NULL && *text != NULL; text++)
    {
      guint64 size = 0;
      if (!parse_number ("--batch", *text, 1, G_MAXINT32, &size, error))
        return FALSE;
      g_array_append_val (sizes, size);
    }
  return TRUE;
}

static void
add_default_batch_sizes (GArray *sizes, const RwBounds *bounds)
{
  static const guint64 defaults[] = { 16, 256, 2048 };
  guint64 most = bounds != NULL ? (guint64) bounds->max_batch : G_MAXUINT64, size = 0;
  for (gsize i = 0; i < G_N_ELEMENTS (defaults) && size < most; i++)
    {
      size = MIN (defaults[i], most);
      g_array_append_val (sizes, size);
    }
}

static gboolean
measure_random (Bench *bench, GArray *sizes, gsize bag_length, GError **error)
{
  if (sizes->len == 0)
    add_default_batch_sizes (sizes, rw_model_get_bounds (bench->model));

  for (guint i = 0; i < sizes->len; i++)
    {
      g_autoptr (RwArena) arrays = rw_arena_new ();
      g_autoptr (GPtrArray) batches
          = make_random_batches (bench->model, bench->context, g_array_index (sizes, guint64, i),
                                 bag_length, arrays, error);
      if (batches == NULL || !measure (bench, batches, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
print_result (const RwBenchResult *result, GError **error)
{
  if (given.json)
    return print_json (&rw_bench_result_descriptor, result, error);

  g_autoptr (Table) table = table_new (">BATCH >IDS >CALLS >SAMPLES/S >P50_MS >P99_MS");
  for (gsize i = 0; i < result->measurements.length; i++)
    {
      const RwMeasurement *measurement = &result->measurements.items[i];
      table_add (table, "%.0f", measurement->samples);
      table_add (table, "%.0f", measurement->ids);
      table_add (table, "%" G_GINT64_FORMAT, measurement->calls);
      table_add (table, "%.0f", measurement->samples_per_second);
      table_add (table, "%.4f", measurement->p50_seconds * 1e3);
      table_add (table, "%.4f", measurement->p99_seconds * 1e3);
    }
  print_line ("kernels  %s", result->kernels.data);
  print_line ("threads  %d", result->threads);
  print_line ("%s", "");
  table_print (table);
  return TRUE;
}

static gboolean
bench_model (char **operands, GError **error)
{
  if (given.input != NULL && (given.batch_sizes != NULL || given.bag_length != NULL))
    return usage_error (error, "--input has its own batches, so leave out --batch and --ids");

  Running running;
  guint64 bag_length = 10;
  guint milliseconds = 1000;
  g_autoptr (GArray) sizes = g_array_new (FALSE, FALSE, sizeof (guint64));
  if (!parse_running (&given.running, &running, error)
      || !parse_number ("--ids", given.bag_length, 1, G_MAXINT32, &bag_length, error)
      || !parse_seconds ("--seconds", given.seconds, &milliseconds, error)
      || !parse_batch_sizes (sizes, error))
    return FALSE;

  g_autoptr (RwModel) model = rw_model_open_with_options (operands[0], &running.open, error);
  if (model == NULL)
    return FALSE;
  print_device_warning (model);
  g_autoptr (RwContext) context = rw_context_new (model, &running.context, error);
  if (context == NULL)
    return fail_in_file (error, operands[0]);

  g_autoptr (GArray) measurements = g_array_new (FALSE, FALSE, sizeof (RwMeasurement));
  Bench bench = { model, context, milliseconds / 1000.0, measurements };
  if (!(given.input != NULL ? measure_input (&bench, error)
                            : measure_random (&bench, sizes, bag_length, error)))
    return FALSE;

  RwBenchResult result = {
    .kernels = rw_string (rw_context_get_kernel_name (context)),
    .threads = (gint32) running.context.n_threads,
    .measurements = { (RwMeasurement *) measurements->data, measurements->len },
  };
  return print_result (&result, error);
}

const Command bench_command = {
  .name = "bench",
  .operands = "M.rwm",
  .summary = "Measure a model's throughput and latency, on random batches or your own",
  .example = "recwire bench model.rwm --batch 1 --batch 256 --ids 20 --seconds 0.2",
  .options = (const GOptionEntry[]){
    LIST_OPTION ("batch", 0, &given.batch_sizes, "B", "Samples in a batch, in place of 16, 256 and 2048"),
    TEXT_OPTION ("ids", 0, &given.bag_length, "S", "Ids in a bag, where it takes so many; default: 10"),
    TEXT_OPTION ("input", 0, &given.input, "BATCH", "Run this JSON batch, or list of them, instead"),
    TEXT_OPTION ("seconds", 0, &given.seconds, "SECONDS", "How long to run each size; default: 1"),
    FLAG_OPTION ("json", &given.json, "Print JSON"),
    OUTPUTS_OPTION (given.running),
    RUNNING_OPTIONS (given.running),
    G_OPTION_ENTRY_NULL,
  },
  .run = bench_model,
};
