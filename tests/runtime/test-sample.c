/* Stored samples, through the C API. Row i of each table is filled with i + 1. */
#include "tests/runtime/models.h"

#include <math.h>

#define MODEL EBC ("'tables': [" TABLE ("a", 5, 2, "") ", " TABLE ("b", 3000, 1, "") "]")
#define BATCH "{'keys': ['a', 'b'], 'lengths': [2, 0, 1, 1], 'values': [0, 3, 2, 2048]}"
#define OUTPUT 5, 5, 3, 0, 0, 2049

/* Exports MODEL with the sample, and with @options otherwise. */
static RwModel *
open_with_sample (const char *batch_json, const DLTensor *output, RwExportOptions options)
{
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batch_json);
  options.size = sizeof options;
  options.sample = &(RwSample){ sizeof (RwSample), batch, output, 1 };
  return open_counting_model (MODEL, &options);
}

static RwReplayReport
replay (RwModel *model)
{
  g_autoptr (GError) error = NULL;
  RwReplayReport report = { .size = sizeof report };
  REQUIRE_OK (rw_model_replay_sample (model, &report, &error), error);
  return report;
}

static RwModel *
export_again (const RwModel *model, RwExportOptions options)
{
  g_autoptr (GError) error = NULL;
  const char *path = rw_test_scratch_path ("again.rwm");
  options.size = sizeof options;
  REQUIRE_OK (rw_model_export (model, path, &options, &error), error);
  return rw_model_open (path, NULL, NULL);
}

static void
replays_exactly_whatever_the_bounds (void)
{
  float output[] = { OUTPUT };
  g_autoptr (RwModel) model
      = open_with_sample (BATCH, RW_TENSOR (output, 2, 3),
                          (RwExportOptions){ .bounds = &(RwBounds){ .max_batch = 1 } });
  RwReplayReport report = replay (model);
  CHECK_INT (report.batch_size, 2);
  CHECK (report.largest_error == 0 && report.largest_share == 0);
}

static void
follows_inverse_indices (void)
{
  /* Only the bag of two ids has room for the error in the last row. */
  float output[] = { 0, 0, 3, 0, 0, 3, 5.00002F, 5, 3 };
  g_autoptr (RwModel) model = open_with_sample (
      "{'keys': ['a', 'b'], 'lengths': [2, 0, 1], 'values': [0, 3, 2], 'stride_per_key_per_rank': "
      "[[2], [1]], 'inverse_indices': [['b', 'a'], [[0, 0, 0], [1, 1, 0]]]}",
      RW_TENSOR (output, 3, 3), (RwExportOptions){ 0 });
  CHECK_NEAR (replay (model).largest_share, 2e-5 / (5 * (2 + 8) * 0x1p-21), 0.02);
}

static void
a_wrong_value_is_named (void)
{
  const struct
  {
    gsize place;
    float value;
    const char *where;
  } faults[] = {
    { 1, 5.00003F, "row 0, column 1" },
    { 3, 1e-30F, "row 1, column 0" },
    { 5, 2048, "row 1, column 2" },
    { 2, NAN, "row 0, column 2" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (faults); i++)
    {
      float output[] = { OUTPUT };
      output[faults[i].place] = faults[i].value;
      g_autoptr (RwModel) model
          = open_with_sample (BATCH, RW_TENSOR (output, 2, 3), (RwExportOptions){ 0 });

      g_autoptr (GError) error = NULL;
      CHECK (!rw_model_replay_sample (model, &(RwReplayReport){ .size = sizeof (RwReplayReport) },
                                      &error));
      CHECK_ERROR (error, RW_ERROR_INVALID, "output 'pooled'", faults[i].where, "tolerance");
    }
}

static void
a_file_whose_sample_does_not_replay_replaces_nothing (void)
{
  float output[] = { OUTPUT };
  g_autoptr (RwModel) model = open_counting_model (MODEL, NULL);
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (BATCH);
  RwReplayReport report = { 0 };
  RwExportOptions options = {
    .sample = &(RwSample){ .batch = batch, .outputs = RW_TENSOR (output, 2, 3), .n_outputs = 1 },
    .replay = &report,
  };
  g_autoptr (GError) error = NULL;
  const char *path = rw_test_scratch_path ("replayed.rwm");
  REQUIRE_OK (rw_model_export (model, path, &options, &error), error);
  CHECK_INT (report.batch_size, 2);

  output[0]++;
  CHECK (!rw_model_export (model, path, &options, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "replayed.rwm was not written", "row 0, column 0");
  g_autoptr (RwModel) kept = rw_model_open (path, NULL, &error);
  REQUIRE_OK (kept, error);
  CHECK (replay (kept).largest_error == 0);
}

static void
allows_for_each_conversion_and_goes_with_the_weights (void)
{
  float output[] = { OUTPUT };
  g_autoptr (RwModel) half
      = open_with_sample (BATCH, RW_TENSOR (output, 2, 3),
                          (RwExportOptions){ .layout = &(RwRowLayout){ RW_ROW_LAYOUT_FP16 } });
  CHECK (replay (half).largest_error == 1); /* fp16 has no 2049 */

  g_autoptr (RwModel) widened
      = export_again (half, (RwExportOptions){ .layout = &(RwRowLayout){ RW_ROW_LAYOUT_FP32 } });
  CHECK (replay (widened).largest_error == 1);
  CHECK_NEAR (replay (widened).largest_share, 1, 0.01);

  g_autoptr (GError) error = NULL;
  g_autoptr (RwModel) fresh
      = export_again (half, (RwExportOptions){ .init_seed = &(guint64){ 1 } });
  CHECK (rw_model_has_sample (half) && !rw_model_has_sample (fresh));
  CHECK (!rw_model_replay_sample (fresh, &(RwReplayReport){ .size = sizeof (RwReplayReport) },
                                  &error));
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "no sample");
}

static void
a_sample_that_does_not_fit_is_refused (void)
{
  g_autoptr (RwModel) model = open_counting_model (MODEL, NULL);
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (BATCH);
  g_autoptr (RwKeyedJaggedTensor) empty
      = new_batch ("{'keys': ['a', 'b'], 'lengths': [], 'values': []}");
  gsize too_many = RW_MAX_SAMPLE_BYTES / (3 * sizeof (float));
  g_autofree float *zeros = g_new0 (float, 3 * too_many);
  const struct
  {
    RwSample sample;
    RwError code;
    const char *phrase;
  } faults[] = {
    { { sizeof (RwSample), batch, RW_TENSOR (zeros, 2, 3), 2 }, RW_ERROR_SHAPE, "2 outputs" },
    { { sizeof (RwSample), batch, RW_TENSOR (zeros, 2, 4), 1 }, RW_ERROR_SHAPE, "4 columns" },
    { { sizeof (RwSample), batch, RW_TENSOR (zeros, 3, 3), 1 }, RW_ERROR_SHAPE, "not 2 rows" },
    { { sizeof (RwSample), batch, RW_TENSOR (zeros, too_many, 3), 1 }, RW_ERROR_LIMIT, "16 MiB" },
    { { sizeof (RwSample), empty, RW_TENSOR (zeros, 0, 3), 1 }, RW_ERROR_INVALID, "empty" },
    { { sizeof (RwSample), NULL, RW_TENSOR (zeros, 2, 3), 1 }, RW_ERROR_INVALID, "needs a batch" },
  };

  const char *path = rw_test_scratch_path ("refused.rwm");
  for (gsize i = 0; i < G_N_ELEMENTS (faults); i++)
    {
      g_autoptr (GError) error = NULL;
      RwExportOptions options = { .size = sizeof options, .sample = &faults[i].sample };
      CHECK (!rw_model_export (model, path, &options, &error));
      CHECK_ERROR (error, faults[i].code, "the sample", faults[i].phrase);
    }
  CHECK (!g_file_test (path, G_FILE_TEST_EXISTS));
}

RW_TEST_MAIN (RW_TEST (replays_exactly_whatever_the_bounds), RW_TEST (follows_inverse_indices),
              RW_TEST (a_wrong_value_is_named),
              RW_TEST (a_file_whose_sample_does_not_replay_replaces_nothing),
              RW_TEST (allows_for_each_conversion_and_goes_with_the_weights),
              RW_TEST (a_sample_that_does_not_fit_is_refused))
