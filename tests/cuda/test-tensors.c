/* Permutation, offsets and KeyedJaggedTensors on a GPU, against the same calls on the CPU. */
#include "kernels/rw-half.h"
#include "tests/cuda/gpu-test.h"

#define MAX_BLOCKS 150

/* Its keys are k0, k1, ... */
static RwKeyedTensor *
new_random_matrix (const gsize *widths, gsize n_blocks, gsize n_rows, DLDataType dtype)
{
  g_auto (GStrv) keys = g_new0 (char *, n_blocks + 1);
  for (gsize i = 0; i < n_blocks; i++)
    keys[i] = g_strdup_printf ("k%zu", i);
  RwKeyedTensor *matrix = rw_keyed_tensor_new_empty ((const char *const *) keys, widths, n_blocks,
                                                     n_rows, dtype, &rw_device_cpu, NULL);

  const DLTensor *values = rw_keyed_tensor_get_values (matrix);
  for (gint64 i = 0; i < values->shape[0] * values->shape[1]; i++)
    {
      float value = (float) g_rand_double_range (rw_test_rand (), -100, 100);
      if (dtype.bits == 32)
        ((float *) values->data)[i] = value;
      else
        ((guint16 *) values->data)[i]
            = rw_fp16_from_float (value) & 0xbfff; /* finite as bf16 too */
    }
  return matrix;
}

static void
random_permutations_equal_the_cpu (void)
{
  ENTER (scope, 0);
  const DLDataType types[] = { RW_DTYPE_FP32, RW_DTYPE_FP16, RW_DTYPE_BF16 };
  for (int round = 0; round < 60; round++)
    {
      gsize n_blocks = random_int (1, 8), n_taken = PICK (1, 5, 20, MAX_BLOCKS);
      gsize n_rows = PICK (0, 1, 4, 7), unit = PICK (1, 2, 8), widths[8], taken_width = 0;
      gint64 offsets[9] = { 0 }, order[MAX_BLOCKS];
      for (gsize i = 0; i < n_blocks; i++)
        offsets[i + 1] = offsets[i] + (gint64) (widths[i] = unit * random_int (0, 20));
      for (gsize i = 0; i < n_taken; i++)
        taken_width += widths[order[i] = random_int (0, (int) n_blocks - 1)];

      DLDataType to = types[random_int (0, 2)], from = one_in (2) ? to : RW_DTYPE_FP32;
      g_autoptr (RwKeyedTensor) input = new_random_matrix (widths, n_blocks, n_rows, from);
      g_autoptr (RwKeyedTensor) expected = new_random_matrix (&taken_width, 1, n_rows, to);
      g_autoptr (RwKeyedTensor) gpu_input = move_matrix (input, GPU (0));
      g_autoptr (RwKeyedTensor) actual = move_matrix (expected, GPU (0));

      const DLTensor *edges = RW_TENSOR (offsets, n_blocks + 1),
                     *permute = RW_TENSOR (order, n_taken);
      GError *error = NULL;
      REQUIRE_OK (rw_permute_duplicate_pooled_embs (rw_keyed_tensor_get_values (input), edges,
                                                    permute, rw_keyed_tensor_get_values (expected),
                                                    &error),
                  error);
      REQUIRE_OK (rw_permute_duplicate_pooled_embs_on_stream (
                      rw_keyed_tensor_get_values (gpu_input), edges, permute,
                      rw_keyed_tensor_get_values (actual), scope.stream, &error),
                  error);
      CU (cuStreamSynchronize (scope.stream));
      CHECK (matrices_agree (actual, expected, 0));
    }
}

static RwKeyedTensor *
new_row_on_gpu (const char *const *keys, const gsize *widths, const float *row)
{
  g_autoptr (RwKeyedTensor) on_host = rw_keyed_tensor_new (
      keys, widths, 2, RW_TENSOR_OF (RW_DTYPE_FP32, row, 1, widths[0] + widths[1]), NULL, NULL,
      NULL);
  return move_matrix (on_host, GPU (0));
}

static void
regroup_and_multi_embedding_move_many_to_many (void)
{
  ENTER (scope, 0);
  const char *const names[] = { "a", "b", "c", "d" };
  g_autoptr (RwKeyedTensor) first = new_row_on_gpu (names, (gsize[]){ 2, 1 }, (float[]){ 1, 2, 3 });
  g_autoptr (RwKeyedTensor) second
      = new_row_on_gpu (names + 2, (gsize[]){ 1, 1 }, (float[]){ 4, 5 });
  g_autoptr (RwKeyedTensor) x = new_row_on_gpu (names, (gsize[]){ 2, 2 }, (float[4]){ 0 });
  g_autoptr (RwKeyedTensor) y = new_row_on_gpu (names, (gsize[]){ 1, 1 }, (float[2]){ 0 });
  const RwKeyedTensor *keyed[] = { first, second };
  const DLTensor *inputs[]
      = { rw_keyed_tensor_get_values (first), rw_keyed_tensor_get_values (second) };
  const DLTensor *outputs[] = { rw_keyed_tensor_get_values (x), rw_keyed_tensor_get_values (y) };
  const char *const *groups[]
      = { (const char *[]){ "d", "a", "d", NULL }, (const char *[]){ "c", "b", NULL } };

  CHECK (rw_regroup (keyed, 2, groups, 2, outputs, NULL));
  CHECK_MATRIX (x, "5 1 2 5");
  CHECK_MATRIX (y, "4 3");

  gint32 permutes[] = { 1, 0, 0, 1, 2, 0, 1, 0, 1, 1 };
  CHECK (rw_permute_multi_embedding_on_stream (inputs, 2, RW_TENSOR (permutes, 2, 5), outputs, 2,
                                               scope.stream, NULL));
  CHECK (rw_regroup_on_stream (keyed, 2, &groups[1], 1, &outputs[1], scope.stream, NULL));
  CU (cuStreamSynchronize (scope.stream));
  CHECK_MATRIX (x, "5 4 5 5");
  CHECK_MATRIX (y, "4 3");

  GError *error = NULL;
  outputs[1] = RW_TENSOR ((float[2]){ 0 }, 1, 2);
  CHECK (!rw_regroup (keyed, 2, groups, 2, outputs, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "output 1", "on cuda:0, not in CPU memory");
}

static gboolean
arrays_equal (const DLTensor *a, const DLTensor *b)
{
  if (a == NULL || b == NULL)
    return a == b;
  return a->shape[0] == b->shape[0] && a->dtype.bits == b->dtype.bits
         && memcmp (a->data, b->data, a->shape[0] * a->dtype.bits / 8) == 0;
}

/* The largest takes more than one step in each of the scan's blocks. */
static void
offsets_are_the_running_sum (void)
{
  ENTER (scope, 0);
  const gsize sizes[] = { 0, 1, 1023, 1024, 1025, 140000, 1024 * 1024 + 1 };
  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_autofree gint32 *lengths = g_new (gint32, sizes[i] + 1);
      g_autofree gint64 *expected = g_new0 (gint64, sizes[i] + 1);
      g_autofree gint64 *actual = g_new (gint64, sizes[i] + 1);
      for (gsize j = 0; j < sizes[i]; j++)
        expected[j + 1] = expected[j] + (lengths[j] = random_int (0, 1 << 24));

      /* No id is read, so there need be none behind the values. */
      CUdeviceptr on_gpu;
      CU (cuMemAlloc (&on_gpu, sizes[i] * sizeof *lengths + 1));
      DLTensor *bags = RW_TENSOR ((gint32 *) on_gpu, sizes[i]);
      DLTensor *ids = RW_TENSOR ((gint32 *) on_gpu, expected[sizes[i]]);
      bags->device.device_type = ids->device.device_type = kDLCUDA;
      overwrite (bags, lengths, sizes[i] * sizeof *lengths + 1);
      RwKjtParts parts = { sizeof parts, (const char *[]){ "a" }, 1, ids, .lengths = bags };
      g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, NULL);

      GError *error = NULL;
      const DLTensor *offsets = rw_kjt_get_offsets (batch, &error);
      REQUIRE_OK (offsets, error);
      REQUIRE (offsets->device.device_type == kDLCUDA
               && offsets->shape[0] == (gint64) sizes[i] + 1);
      CU (cuMemcpyDtoHAsync (actual, (guintptr) offsets->data, (sizes[i] + 1) * sizeof *actual,
                             NULL));
      CU (cuStreamSynchronize (NULL));
      CHECK (memcmp (actual, expected, (sizes[i] + 1) * sizeof *actual) == 0);
      CU (cuMemFree (on_gpu));
    }
}

static void
permuted_batches_equal_the_cpu (void)
{
  for (int round = 0; round < 20; round++)
    {
      g_autoptr (RwKeyedJaggedTensor) batch
          = new_random_batch ((BatchSpec){ random_int (1, 5), PICK (0, 1, 9, 200), 50, 20 });
      gsize indices[70], n_indices = PICK (0, 1, 6, 70);
      for (gsize i = 0; i < n_indices; i++)
        indices[i] = random_int (0, (int) rw_kjt_get_n_keys (batch) - 1);

      GError *error = NULL;
      g_autoptr (RwKeyedJaggedTensor) expected = rw_kjt_permute (batch, indices, n_indices, NULL);
      g_autoptr (RwKeyedJaggedTensor) on_gpu = move_batch (batch, GPU (0));
      g_autoptr (RwKeyedJaggedTensor) permuted
          = rw_kjt_permute (on_gpu, indices, n_indices, &error);
      REQUIRE_OK (permuted, error);
      CHECK_INT (rw_kjt_get_values (permuted)->device.device_type, kDLCUDA);

      g_autoptr (RwKeyedJaggedTensor) actual = move_batch (permuted, &rw_device_cpu);
      CHECK (arrays_equal (rw_kjt_get_values (actual), rw_kjt_get_values (expected)));
      CHECK (arrays_equal (rw_kjt_get_weights (actual), rw_kjt_get_weights (expected)));
      CHECK (arrays_equal (rw_kjt_get_offsets (actual, NULL), rw_kjt_get_offsets (expected, NULL)));
      CHECK (rw_kjt_get_inverse_indices (actual) == NULL);
      for (gsize i = 0; i < n_indices; i++)
        {
          CHECK_STR (rw_kjt_get_key (actual, i), rw_kjt_get_key (expected, i));
          CHECK_INT (rw_kjt_get_stride (actual, i), rw_kjt_get_stride (expected, i));
        }
    }
}

static void
what_a_gpu_cannot_do_is_refused (void)
{
  ENTER (scope, 0);
  g_autoptr (RwKeyedJaggedTensor) batch
      = new_batch_on ("{'keys': ['a', 'b'], 'offsets': [0, 1, 2], 'values': [5, 6]}", GPU (0));
  const RwKeyedJaggedTensor *both[] = { batch, batch };

  GError *error = NULL;
  CHECK (rw_kjt_view_key (batch, "a", &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "a view", "cuda:0", "rw_kjt_to_device");
  CHECK (rw_kjt_split (batch, (gsize[]){ 1, 1 }, 2, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "a view");
  CHECK (rw_kjt_concat (both, 2, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "concatenating");
  CHECK (rw_kjt_get_lengths (batch, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "lengths");
  CHECK (rw_kjt_to_device (batch, &rw_device_meta, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "meta");

  const DLTensor *offsets = rw_kjt_get_offsets (batch, NULL);
  overwrite (offsets, (guint8[16]){ 0, 0, 0, 0, 0, 0, 0, 0, 99 }, offsets->dtype.bits / 8 + 8);
  CHECK (rw_kjt_permute (batch, (gsize[]){ 1, 0 }, 2, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "do not rise from 0 to the 2 values");
}

RW_TEST_MAIN (RW_TEST (random_permutations_equal_the_cpu),
              RW_TEST (regroup_and_multi_embedding_move_many_to_many),
              RW_TEST (offsets_are_the_running_sum), RW_TEST (permuted_batches_equal_the_cpu),
              RW_TEST (what_a_gpu_cannot_do_is_refused))
