/* What the commands that run a model share: their options, batches, results and timing. */
#pragma once

#include "arguments.h"
#include "results.rw.h"

typedef struct
{
  char *device, *gpu_memory, *load, *threads, *bad_ids;
  gboolean truncate;
  char **outputs;
} RunningOptions;

/* clang-format off */
#define RUNNING_OPTIONS(given)                                                                 \
  TEXT_OPTION ("device", 0, &(given).device, "D", \
               "Where to run: cpu, cuda or cuda:N; default: the recorded device"), \
  GPU_MEMORY_OPTION ((given).gpu_memory),                                                      \
  TEXT_OPTION ("load", 0, &(given).load, "HOW",                                                \
               "How tables come into memory: auto (default), map, on-demand, prefault or huge-pages"), \
  TEXT_OPTION ("threads", 0, &(given).threads, "N", "How many threads to use; default: 1"),    \
  TEXT_OPTION ("bad-ids", 0, &(given).bad_ids, "POLICY",                                       \
               "For an id outside its table: error (default), skip or row0"),                  \
  FLAG_OPTION ("truncate", &(given).truncate, "Cut a bag that is longer than its position weights")

#define OUTPUTS_OPTION(given)                              \
  LIST_OPTION ("outputs", 0, &(given).outputs, "NAME,...", \
               "Give only these outputs or modules, and read only their features")
/* clang-format on */

/* What they say. It points into itself, so it cannot be copied. */
typedef struct
{
  RwOpenOptions open;
  RwContextOptions context;
  RwDevice device;
} Running;

/* @running borrows the outputs of @given, which this splits at their commas. */
gboolean parse_running (RunningOptions *given, Running *running, GError **error);

/* Says so if @model is not on the device that was recorded. */
void print_device_warning (const RwModel *model);

/* A context of any kind, and its counterparts of rw_context_run() and rw_context_get_output_name().
 */
typedef struct
{
  gpointer context;
  GPtrArray *(*run) (gpointer context, RwKeyedJaggedTensor *batch, GError **error);
  const char *(*get_output_name) (gpointer context, gsize index);
} Runner;

gboolean run_batch_file (const Runner *runner, const char *path, GError **error);

/* Warns of the bad ids and truncated bags that a context has counted. */
void print_counts (RwBadIds bad_ids, guint64 n_bad_ids, guint64 n_truncated);

/* Adds the JSON of a RunResult to @pending, and prints that whenever it grows large. So a short run
 * that fails has printed nothing, and a long one takes little memory. */
gboolean append_result (const Runner *runner, const GPtrArray *outputs, GString *pending,
                        GError **error);

/* Prints any generated value as one line. */
gboolean print_json (const RwDescriptor *type, gconstpointer value, GError **error);

/* Many batches of the features that @context reads, so that a call seldom finds its rows in a
 * cache. A bag has @bag_length uniform ids, or as many as its feature takes. Raw ids are among
 * those that their map knows. The batches borrow from @arena. Returns: (nullable) (element-type
 * RwKeyedJaggedTensor) */
GPtrArray *make_random_batches (const RwModel *model, const RwContext *context, gsize batch_size,
                                gsize bag_length, RwArena *arena, GError **error);

/* Runs each of @batches once, and then times them in turn for about @seconds. Each is timed at
 * least once, or the percentiles would miss the end of a long list. */
gboolean measure_forward (RwContext *context, const GPtrArray *batches, double seconds,
                          RwMeasurement *measurement, GError **error);
