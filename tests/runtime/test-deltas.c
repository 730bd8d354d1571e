/* Deltas that are written from changed ids, and applied in process. */
#include "tests/runtime/models.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#define N_ROWS 4096
#define N_DELTAS 30
#define N_THREADS 2
#define MODEL EBC ("'tables': [" TABLE ("a", 4096, 1, "") ", " TABLE ("b", 4096, 1, "") "]")

/* Counting rows, in which @step has been added to each even one. */
typedef struct
{
  RwWeightSource parent;
  float step;
} Training;

static gboolean
describe_table (G_GNUC_UNUSED RwWeightSource *source, const char *name, RwTensorInfo *info,
                GError **error)
{
  *info = (RwTensorInfo){ { kDLFloat, 32, 1 }, 2, { N_ROWS, 1 } };
  if (!g_str_has_suffix (name, ".weight"))
    g_set_error (error, RW_ERROR, RW_ERROR_NOT_FOUND, "no such tensor");
  return g_str_has_suffix (name, ".weight");
}

static gboolean
read_table (RwWeightSource *source, G_GNUC_UNUSED const char *name, guint64 offset, gsize size,
            gpointer values, G_GNUC_UNUSED GError **error)
{
  for (gsize i = 0, row = offset / sizeof (float); i < size / sizeof (float); i++, row++)
    ((float *) values)[i] = (float) row + 1 + (row % 2 == 0 ? ((Training *) source)->step : 0);
  return TRUE;
}

static gboolean
write_step (RwDeltaWriter *writer, const char *path, float step, GError **error)
{
  Training training
      = { { .label = "training", .describe = describe_table, .read = read_table }, step };
  return rw_delta_writer_write (writer, path, &(RwExportOptions){ .source = &training.parent },
                                error);
}

static RwModel *
open_to_update (const char *path)
{
  GError *error = NULL;
  RwModel *model
      = rw_model_open_with_options (path, &(RwOpenOptions){ .takes_deltas = TRUE }, &error);
  REQUIRE_OK (model, error);
  return model;
}

typedef struct
{
  RwContext *context;
  const RwKeyedJaggedTensor *batch;
  atomic_int last_seen, n_wrong;
} Reader;

/* Each bag holds every row, so any row of another revision shows in its sum. */
static gpointer
keep_reading (gpointer data)
{
  Reader *self = data;
  while (self->last_seen < N_DELTAS)
    {
      float sums[2] = { 0 };
      gboolean ok
          = rw_context_forward (self->context, self->batch, RW_TENSOR (sums, 1, 2), 1, NULL);
      gint64 number = rw_context_get_revision (self->context).number;
      gint64 expected = (N_ROWS + 1 + number) * N_ROWS / 2;
      self->n_wrong
          += !ok || sums[0] != (float) expected || sums[1] != sums[0] || number < self->last_seen;
      self->last_seen = (int) number;
    }
  return NULL;
}

static RwKeyedJaggedTensor *
new_batch_of_every_row (void)
{
  g_autoptr (GString) json
      = g_string_new ("{'keys': ['a', 'b'], 'lengths': [4096, 4096], 'values': [0");
  for (int i = 1; i < 2 * N_ROWS; i++)
    g_string_append_printf (json, ", %d", i % N_ROWS);
  return new_batch (g_string_append (json, "]}")->str);
}

static void
a_pass_sees_one_revision (void)
{
  const char *path = export_counting_model (MODEL, NULL), *delta = rw_test_scratch_path ("d.rwm");
  GError *error = NULL;
  g_autoptr (RwModel) model = open_to_update (path);
  g_autoptr (RwDeltaWriter) writer = rw_delta_writer_new (path, &error);
  REQUIRE_OK (writer, error);
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_of_every_row ();
  Reader readers[N_THREADS];
  pthread_t threads[N_THREADS];
  for (int i = 0; i < N_THREADS; i++)
    {
      readers[i]
          = (Reader){ new_context (model, (RwContextOptions){ .n_threads = 2 }), .batch = batch };
      REQUIRE (pthread_create (&threads[i], NULL, keep_reading, &readers[i]) == 0);
    }

  gint64 even[N_ROWS / 2];
  for (gsize i = 0; i < G_N_ELEMENTS (even); i++)
    even[i] = 2 * (gint64) i;
  for (int step = 1; step <= N_DELTAS; step++)
    REQUIRE_OK (rw_delta_writer_note_ids (writer, "a", even, G_N_ELEMENTS (even), &error)
                    && rw_delta_writer_note_ids (writer, "embedding_bags.b", even,
                                                 G_N_ELEMENTS (even), &error)
                    && write_step (writer, delta, (float) step, &error)
                    && rw_model_apply_delta (model, delta, &error),
                error);

  for (int i = 0; i < N_THREADS; i++)
    {
      pthread_join (threads[i], NULL);
      CHECK_INT (readers[i].n_wrong, 0);
      rw_context_unref (readers[i].context);
    }
}

static void
a_failure_changes_nothing (void)
{
  const char *path = export_counting_model (MODEL, NULL), *delta = rw_test_scratch_path ("d.rwm");
  GError *error = NULL;
  g_autoptr (RwModel) model = open_to_update (path);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwDeltaWriter) writer = rw_delta_writer_new (path, &error);
  REQUIRE_OK (writer && rw_delta_writer_note_ids (writer, "b", (gint64[]){ 6 }, 1, &error), error);

  CHECK (!rw_delta_writer_note_ids (writer, "c", (gint64[]){ 0 }, 1, &error));
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "'c'");
  CHECK (!rw_delta_writer_note_ids (writer, "a", (gint64[]){ N_ROWS }, 1, &error));
  CHECK_ERROR (error, RW_ERROR_BAD_ID, "feature 'a'", "4096");
  CHECK (!write_step (writer, delta, NAN, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "row 6 ", "NaN");

  REQUIRE_OK (write_step (writer, delta, 10, &error) && rw_model_apply_delta (model, delta, &error),
              error);
  CHECK (!rw_model_apply_delta (model, delta, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, delta, "repeat");
  CHECK_RUN (context, "{'keys': ['a', 'b'], 'lengths': [1, 1], 'values': [6, 6]}", "7 17");

  g_autoptr (RwModel) fixed = rw_model_open (path, NULL, NULL);
  CHECK (!rw_model_apply_delta (fixed, delta, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "not opened to take deltas");
  CHECK (rw_model_new (rw_model_get_config (model), NULL, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "takes deltas");
}

RW_TEST_MAIN (RW_TEST (a_pass_sees_one_revision), RW_TEST (a_failure_changes_nothing))
