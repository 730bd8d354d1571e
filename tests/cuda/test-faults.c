/* What only the GPU can check, and addresses past 32 bits. Nothing here may fault the context. */
#include "kernels/cuda/rw-cuda.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "tests/cuda/gpu-test.h"

extern const char rw_cuda_fatbin[];

#define VALUES "'keys': ['a', 'b'], 'values': [0, 1, 2, 3]"

typedef const DLTensor *(*GetArray) (const RwKeyedJaggedTensor *batch, GError **error);

static const DLTensor *
get_picks (const RwKeyedJaggedTensor *batch, G_GNUC_UNUSED GError **error)
{
  return rw_kjt_get_inverse_indices (batch);
}

/* Sets one element of a sound batch, once that is on the GPU. Returns what forward then says. */
static GError *
run_with_damage (const char *json, GetArray get_array, gsize place, gint64 value)
{
  ENTER (scope, 0);
  g_autoptr (RwModel) model = open_small_model (GPU (0));
  g_autoptr (RwContext) context
      = new_context (model, (RwContextOptions){ .bad_ids = RW_BAD_IDS_SKIP });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (json, GPU (0));

  DLTensor element = *get_array (batch, NULL);
  element.data = (char *) element.data + place * element.dtype.bits / 8;
  overwrite (&element, &value, element.dtype.bits / 8);

  GError *error = NULL;
  CHECK (rw_context_run (context, batch, &error) == NULL);
  CHECK_RUN (context, "{" VALUES ", 'lengths': [1, 1, 1, 1]}", "1 3; 2 4");
  return error;
}

static void
broken_lengths_and_offsets_are_reported (void)
{
  const char *by_lengths = "{" VALUES ", 'lengths': [1, 1, 1, 1]}";
  const char *by_offsets = "{" VALUES ", 'offsets': [0, 1, 2, 3, 4]}";

  GError *error = run_with_damage (by_lengths, rw_kjt_get_lengths, 3, 1000000000);
  CHECK_ERROR (error, RW_ERROR_INVALID, "end at 1000000003");
  error = run_with_damage (by_lengths, rw_kjt_get_lengths, 2, -5);
  CHECK_ERROR (error, RW_ERROR_INVALID, "end at -2");
  error = run_with_damage (by_offsets, rw_kjt_get_offsets, 0, 1);
  CHECK_ERROR (error, RW_ERROR_INVALID, "do not run from 0");
  error = run_with_damage (by_offsets, rw_kjt_get_offsets, 3, 1);
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', bag 0", "length of -1");
  error = run_with_damage (by_offsets, rw_kjt_get_offsets, 2, G_MAXINT32);
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'a', bag 1", "leaves the values");
}

static void
broken_inverse_indices_are_reported (void)
{
  const char *json = "{" VALUES ", 'lengths': [1, 1, 2], 'stride_per_key_per_rank': [[2], [1]], "
                     "'inverse_indices': [['b', 'a'], [[0, 0, 0], [0, 1, 0]]]}";
  GError *error = run_with_damage (json, get_picks, 2, 1);
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', sample 2", "inverse index 1");
  error = run_with_damage (json, get_picks, 4, -1);
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'a', sample 1", "inverse index -1");
}

static void
bound_on_ids_is_kept (void)
{
  g_autoptr (RwModel) model = open_small_model (GPU (0));
  RwBounds bounds = { .max_batch = 2, .max_ids = 1, .has.max_ids = true };
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ .bounds = &bounds });
  g_autoptr (RwKeyedJaggedTensor) batch
      = new_batch_on ("{" VALUES ", 'lengths': [0, 1, 2, 1]}", GPU (0));

  GError *error = NULL;
  CHECK (rw_context_run (context, batch, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "'b' has 3 ids", "bound of 2");
  CHECK_RUN (context, "{" VALUES ", 'lengths': [2, 0, 0, 2]}", "3 0; 0 43");
}

#define FAR ((gsize) 9 << 29) /* 4.5 GiB */

/* The kernel's view of two lookups of one fp32 column, and the arrays of a batch of two samples. */
typedef struct
{
  RwCudaReport report;
  RwCudaPart parts[2];
  RwCudaDestination destinations[2];
  gint32 ids[8], offsets[5];
} Tiny;

/* Launches only the first block of the grid, which has no early parts if @long_bag is 0. */
static void
launch_first_block (Tiny tiny, RwCudaTable table, RwCudaOutput output, guint32 long_bag)
{
  CUdeviceptr address;
  CU (cuMemAlloc (&address, sizeof tiny));
  Tiny *on_gpu = (Tiny *) address;
  for (guint32 i = 0; i < 2; i++)
    {
      tiny.destinations[i] = (RwCudaDestination){ i * sizeof (float), .slot = 2 };
      tiny.parts[i] = (RwCudaPart){ table,         tiny.destinations[i], &on_gpu->destinations[i],
                                    .max_ids = 8,  .n_destinations = 1,  .slot = i,
                                    .n_pieces = 1, .lanes_log2 = 2 };
    }
  overwrite (&(DLTensor){ .data = on_gpu }, &tiny, sizeof tiny);

  RwCudaPool job = {
    .parts = on_gpu->parts,
    .report = &on_gpu->report,
    .pooled = { .n_parts = 2, .blocks_per_part = 1, .tile_size = 1, .prefetch_bytes = 4096 },
    .early = { .n_parts = long_bag > 0 ? 2 : 0, .blocks_per_part = 1, .tile_size = 1 },
    .long_bag = long_bag,
    .ids = { on_gpu->ids, false },
    .offsets = { on_gpu->offsets, false },
    .n_ids = tiny.offsets[4],
    .n_bags = 4,
    .batch_size = 2,
    .slots = { { .feature = { 0, 2, .first_inverse_index = RW_CUDA_NO_INDICES } },
               { .feature = { 2, 2, .first_inverse_index = RW_CUDA_NO_INDICES } },
               { .output = output } },
  };
  CUmodule module;
  CUfunction pool;
  CU (cuModuleLoadData (&module, rw_cuda_fatbin));
  CU (cuModuleGetFunction (&pool, module, "rw_cuda_pool"));
  CU (cuLaunchKernel (pool, 1, 1, 1, RW_CUDA_BLOCK, 1, 1, 0, NULL, (void *[]){ &job }, NULL));
  CU (cuStreamSynchronize (NULL));
  CU (cuModuleUnload (module));
  CU (cuMemFree (address));
}

static RwKeyedTensor *
view_output (RwCudaOutput output, gsize n_columns)
{
  DLTensor *values = RW_TENSOR_OF (RW_DTYPE_FP32, output.data, 2, n_columns);
  values->device.device_type = kDLCUDA;
  values->strides = (int64_t[]){ (int64_t) (output.stride / sizeof (float)), 1 };
  return rw_keyed_tensor_new ((const char *[]){ "a" }, &n_columns, 1, values, NULL, NULL, NULL);
}

/* A model this large would take long to upload, so the kernel is launched on memory of which only
 * three rows were ever written. The output's second row is as far away. */
static void
rows_past_four_gigabytes_are_reached (void)
{
  ENTER (scope, 0);
  CUdeviceptr big;
  CU (cuMemAlloc (&big, FAR + 64));
  guint8 *rows = (guint8 *) big;
  overwrite (&(DLTensor){ .data = rows }, (float[4]){ 1 }, 16);
  overwrite (&(DLTensor){ .data = rows + FAR }, (float[8]){ 2 }, 32);

  RwCudaOutput output = { rows + 32, FAR };
  launch_first_block ((Tiny){ .ids = { FAR / 16, 0 }, .offsets = { 0, 1, 2, 2, 2 } },
                      (RwCudaTable){ rows, FAR / 16 + 1, .dim = 1, .stride = 16 }, output, 0);
  g_autoptr (RwKeyedTensor) result = view_output (output, 1);
  CHECK_MATRIX (result, "2; 1");
  CU (cuMemFree (big));
}

static void
first_block_takes_the_feature_with_long_bags (void)
{
  ENTER (scope, 0);
  CUdeviceptr memory;
  CU (cuMemAlloc (&memory, 48));
  guint8 *rows = (guint8 *) memory;
  RwCudaOutput output = { rows + 32, 8 };
  g_autoptr (RwKeyedTensor) result = view_output (output, 2);

  const char *expected[] = { "1 0; 1 0", "0 2; 0 4", "0 2; 0 4", "0 0; 0 0" };
  for (guint32 long_bag = 0; long_bag < G_N_ELEMENTS (expected); long_bag++)
    {
      overwrite (&(DLTensor){ .data = rows }, (float[12]){ 1 }, 48);
      launch_first_block ((Tiny){ .offsets = { 0, 1, 2, 4, 8 } },
                          (RwCudaTable){ rows, 1, .dim = 1, .stride = 16 }, output, long_bag);
      CHECK_MATRIX (result, expected[long_bag]);
    }
  CU (cuMemFree (memory));
}

/* Returns: whether the batch was refused, with one of its offsets or lengths changed at random. */
static gboolean
run_with_random_damage (RwContext *context, BatchSpec spec)
{
  g_autoptr (RwKeyedJaggedTensor) on_host = new_random_batch (spec);
  g_autoptr (RwKeyedJaggedTensor) batch = move_batch (on_host, GPU (0));
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, NULL);
  REQUIRE (outputs != NULL);
  DLTensor buffers[8];
  for (guint i = 0; i < outputs->len; i++)
    buffers[i] = *rw_keyed_tensor_get_values (outputs->pdata[i]);

  gboolean are_offsets;
  DLTensor element = *rw_kjt_get_boundaries (batch, &are_offsets);
  gint64 value = PICK (-1, 0, 1, 7, 40, G_MAXINT32, G_MININT32) * (one_in (8) ? 1LL << 32 : 1);
  element.data
      = (char *) element.data + random_int (0, (int) element.shape[0] - 1) * element.dtype.bits / 8;
  overwrite (&element, &value, element.dtype.bits / 8);

  g_autoptr (GError) made_error = NULL, given_error = NULL;
  g_autoptr (GPtrArray) made = rw_context_run (context, batch, &made_error);
  rw_context_forward (context, batch, buffers, outputs->len, &given_error);
  CHECK (made != NULL || made_error->code == RW_ERROR_INVALID);
  CHECK (given_error == NULL || given_error->code == RW_ERROR_INVALID
         || given_error->code == RW_ERROR_SHAPE);
  return made == NULL;
}

/* Some damage leaves a sound batch. */
static void
random_damage_to_offsets_never_faults_the_gpu (void)
{
  ENTER (scope, 0);
  int n_refused = 0;
  for (int i = 0; i < 30; i++)
    {
      g_autoptr (RwModel) model = open_on (export_random_model (4, PICK (3, 8)), GPU (0));
      g_autoptr (RwContext) context
          = new_context (model, (RwContextOptions){ .bad_ids = RW_BAD_IDS_SKIP, .truncate = TRUE });
      for (int j = 0; j < 3; j++)
        n_refused += run_with_random_damage (context, (BatchSpec){ 4, 3, 5, 0 });
    }
  CHECK (n_refused > 45);
}

/* Both features claim the ids 1 and 2, so what remapping made of those would be a matter of luck.
 */
static void
fall_between_remapped_features_is_reported (void)
{
  ENTER (scope, 0);
  g_autoptr (RwModel) model = open_on (export_counting_model (SEQUENCE_AND_RAW_IDS, NULL), GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (
      "{'keys': ['user', 'unread', 'word'], 'offsets': [0, 3, 3, 4], 'values': [0, 2, 2, 1]}",
      GPU (0));
  overwrite (rw_kjt_get_offsets (batch, NULL), (gint64[]){ 0, 3, 1 }, 3 * sizeof (gint64));

  GError *error = NULL;
  CHECK (rw_context_run (context, batch, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "bag 1, counting through all the keys", "length of -2");
}

/* The key a would pool an id of b. */
static void
fall_in_a_key_that_nothing_reads_is_reported (void)
{
  GError *error = run_with_damage (
      "{'keys': ['a', 'unread', 'b'], 'values': [0, 1, 2, 3], 'offsets': [0, 1, 2, 2, 2, 3, 4]}",
      rw_kjt_get_offsets, 2, 3);
  CHECK_ERROR (error, RW_ERROR_INVALID, "bag 2, counting through all the keys", "length of -1");
}

/* The sequence still has a row for each id, but its lengths would be wrong. */
static void
fall_within_a_sequence_is_reported (void)
{
  ENTER (scope, 0);
  g_autoptr (RwModel) model = open_on (export_counting_model (SEQUENCE_AND_RAW_IDS, NULL), GPU (0));
  g_autoptr (RwContext) context
      = new_context (model, (RwContextOptions){ .outputs = (const char *[]){ "word", NULL } });
  g_autoptr (RwKeyedJaggedTensor) batch
      = new_batch_on ("{'keys': ['word'], 'offsets': [0, 1, 2, 3], 'values': [0, 2, 1]}", GPU (0));
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, NULL);
  REQUIRE (outputs != NULL);
  overwrite (rw_kjt_get_offsets (batch, NULL), (gint64[]){ 0, 3, 1 }, 3 * sizeof (gint64));

  GError *error = NULL;
  CHECK (!rw_context_forward (context, batch, rw_keyed_tensor_get_values (outputs->pdata[0]), 1,
                              &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "bag 1", "length of -2");
}

RW_TEST_MAIN (RW_TEST (broken_lengths_and_offsets_are_reported),
              RW_TEST (broken_inverse_indices_are_reported), RW_TEST (bound_on_ids_is_kept),
              RW_TEST (rows_past_four_gigabytes_are_reached),
              RW_TEST (first_block_takes_the_feature_with_long_bags),
              RW_TEST (random_damage_to_offsets_never_faults_the_gpu),
              RW_TEST (fall_between_remapped_features_is_reported),
              RW_TEST (fall_in_a_key_that_nothing_reads_is_reported),
              RW_TEST (fall_within_a_sequence_is_reported))
