/* What only the GPU can check, and addresses past 32 bits. Nothing here may fault the context. */
#include "kernels/cuda/rw-cuda.h"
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

/* The kernel's view of one lookup, and the arrays of a batch of two ids. */
typedef struct
{
  RwCudaReport report;
  RwCudaPart part;
  RwCudaDestination destination;
  gint32 ids[2], offsets[3];
} Tiny;

/* A model this large would take long to upload, so the kernel is launched on memory of which only
 * three rows were ever written. The output's second row is as far away. */
static void
rows_past_four_gigabytes_are_reached (void)
{
  ENTER (scope, 0);
  CUdeviceptr big, small;
  CU (cuMemAlloc (&big, FAR + 64));
  CU (cuMemAlloc (&small, sizeof (Tiny)));

  guint8 *rows = (guint8 *) big;
  Tiny *on_gpu = (Tiny *) small;
  Tiny tiny = {
    .part = { .table = { rows, FAR / 16 + 1, .dim = 1, .stride = 16, .format = RW_ROW_FP32 },
              .destinations = &on_gpu->destination,
              .n_destinations = 1,
              .max_ids = 2,
              .lanes = 4 },
    .destination = { .slot = 1 },
    .ids = { FAR / 16, 0 },
    .offsets = { 0, 1, 2 },
  };
  overwrite (&(DLTensor){ .data = on_gpu }, &tiny, sizeof tiny);
  overwrite (&(DLTensor){ .data = rows }, (float[4]){ 1 }, 16);
  overwrite (&(DLTensor){ .data = rows + FAR }, (float[8]){ 2 }, 32);

  RwCudaPool job = {
    .parts = &on_gpu->part,
    .report = &on_gpu->report,
    .ids = { on_gpu->ids, false },
    .offsets = { on_gpu->offsets, false },
    .n_ids = 2,
    .n_bags = 2,
    .batch_size = 2,
    .n_tiles = 1,
    .slots = { { .feature = { .n_bags = 2, .first_inverse_index = RW_CUDA_NO_INDICES } },
               { .output = { rows + 32, FAR } } },
  };
  CUmodule module;
  CUfunction pool;
  CU (cuModuleLoadData (&module, rw_cuda_fatbin));
  CU (cuModuleGetFunction (&pool, module, "rw_cuda_pool"));
  CU (cuLaunchKernel (pool, 1, 1, 1, RW_CUDA_BLOCK, 1, 1, 0, NULL, (void *[]){ &job }, NULL));

  DLTensor *values = RW_TENSOR_OF (RW_DTYPE_FP32, rows + 32, 2, 1);
  values->device.device_type = kDLCUDA;
  values->strides = (int64_t[]){ FAR / sizeof (float), 1 };
  g_autoptr (RwKeyedTensor) output
      = rw_keyed_tensor_new ((const char *[]){ "a" }, (gsize[]){ 1 }, 1, values, NULL, NULL, NULL);
  CHECK_MATRIX (output, "2; 1");

  CU (cuModuleUnload (module));
  CU (cuMemFree (big));
  CU (cuMemFree (small));
}

RW_TEST_MAIN (RW_TEST (broken_lengths_and_offsets_are_reported),
              RW_TEST (broken_inverse_indices_are_reported), RW_TEST (bound_on_ids_is_kept),
              RW_TEST (rows_past_four_gigabytes_are_reached))
