/* Forward on a GPU gives what it gives on the CPU: values, errors and counts. */
#include "tests/cuda/gpu-test.h"

#include <math.h>

typedef struct
{
  RwContext *cpu, *gpu;
} Pair;

static Pair
pair_open (const char *path, RwContextOptions options)
{
  g_autoptr (RwModel) on_cpu = open_on (path, &rw_device_cpu);

  /* In turn, every table is on the GPU, or some are, or none is. */
  static const guint64 limits[] = { 0, 4096, 0, 1 };
  static gsize turn;
  GError *error = NULL;
  RwOpenOptions opening
      = { .device = GPU (0), .gpu_memory = limits[turn++ % G_N_ELEMENTS (limits)] };
  g_autoptr (RwModel) on_gpu = rw_model_open_with_options (path, &opening, &error);
  REQUIRE_OK (on_gpu, error);
  return (Pair){ new_context (on_cpu, options), new_context (on_gpu, options) };
}

static void
pair_clear (Pair *self)
{
  rw_context_unref (self->cpu);
  rw_context_unref (self->gpu);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

/* Returns: whether the batch was accepted. */
static gboolean
compare (Pair pair, RwKeyedJaggedTensor *batch)
{
  const RwDevice *place = one_in (2) ? GPU (0) : &rw_device_cpu;
  g_autoptr (RwKeyedJaggedTensor) placed = move_batch (batch, place);
  g_autoptr (GError) cpu_error = NULL, gpu_error = NULL;
  g_autoptr (GPtrArray) expected = rw_context_run (pair.cpu, batch, &cpu_error);
  g_autoptr (GPtrArray) actual = rw_context_run (pair.gpu, placed, &gpu_error);

  CHECK_STR (gpu_error != NULL ? gpu_error->message : NULL,
             cpu_error != NULL ? cpu_error->message : NULL);
  CHECK_INT (rw_context_get_n_bad_ids (pair.gpu), rw_context_get_n_bad_ids (pair.cpu));
  CHECK_INT (rw_context_get_n_truncated_bags (pair.gpu),
             rw_context_get_n_truncated_bags (pair.cpu));
  if (expected == NULL || actual == NULL)
    return FALSE;

  /* Both add in the same order, so they differ only where the CPU has no fused multiply-add. */
  double tolerance = g_str_equal (rw_context_get_kernel_name (pair.cpu), "portable") ? 1e-3 : 0;
  for (guint i = 0; i < expected->len; i++)
    {
      CHECK_INT (rw_keyed_tensor_get_values (actual->pdata[i])->device.device_type,
                 place->type == RW_DEVICE_TYPE_CUDA ? kDLCUDA : kDLCPU);
      CHECK (matrices_agree (actual->pdata[i], expected->pdata[i], tolerance));
    }
  return TRUE;
}

static gboolean
compare_random (Pair pair, BatchSpec spec)
{
  g_autoptr (RwKeyedJaggedTensor) batch = new_random_batch (spec);
  return compare (pair, batch);
}

static void
random_models_equal_the_cpu (void)
{
  for (int i = 0; i < 40; i++)
    {
      int n_features = random_int (1, 5);
      g_auto (Pair) pair = pair_open (export_random_model (n_features, 0), (RwContextOptions){ 0 });
      CHECK_STR (rw_context_get_kernel_name (pair.gpu), "cuda");
      for (int j = 0; j < 2; j++)
        CHECK (compare_random (pair,
                               (BatchSpec){ n_features, PICK (0, 1, 3, 31, 32, 33, 70),
                                            PICK (0, 1, RANDOM_POSITIONS, RANDOM_POSITIONS), 0 }));
    }
}

static void
bags_of_thousands_equal_the_cpu (void)
{
  for (int i = 0; i < 4; i++)
    {
      g_auto (Pair) pair = pair_open (export_random_model (3, PICK (5, 128)),
                                      (RwContextOptions){ .truncate = TRUE });
      CHECK (compare_random (pair, (BatchSpec){ 3, 12, 4000, 0 }));
    }
}

static void
policies_apply_and_count_as_on_the_cpu (void)
{
  guint64 n_bad_ids = 0, n_truncated_bags = 0;
  for (int i = 0; i < 16; i++)
    {
      RwContextOptions options
          = { .bad_ids = i % 2 ? RW_BAD_IDS_SKIP : RW_BAD_IDS_ROW0, .truncate = TRUE };
      g_auto (Pair) pair = pair_open (export_random_model (3, 0), options);
      for (int j = 0; j < 2; j++)
        CHECK (compare_random (pair, (BatchSpec){ 3, 20, 2 * RANDOM_POSITIONS, PICK (2, 30) }));
      n_bad_ids += rw_context_get_n_bad_ids (pair.gpu);
      n_truncated_bags += rw_context_get_n_truncated_bags (pair.gpu);
    }
  CHECK (n_bad_ids > 0 && n_truncated_bags > 0);
}

static void
first_fault_is_the_cpus_and_the_context_goes_on (void)
{
  int n_refused = 0;
  for (int i = 0; i < 16; i++)
    {
      g_auto (Pair) pair = pair_open (export_random_model (3, 20), (RwContextOptions){ 0 });
      n_refused
          += !compare_random (pair, (BatchSpec){ 3, 40, 2 * RANDOM_POSITIONS, PICK (0, 2, 300) });
      CHECK (compare_random (pair, (BatchSpec){ 3, 5, 9, 0 }));
    }
  CHECK (n_refused > 4);
}

/* On hardware, hundreds of warps contend for the report at once. */
static void
batch_full_of_faults_gives_the_first_or_counts_them_all (void)
{
  const char *path = export_random_pooled_model (3, 4);
  for (RwBadIds policy = RW_BAD_IDS_ERROR; policy <= RW_BAD_IDS_SKIP; policy++)
    {
      g_auto (Pair) pair = pair_open (path, (RwContextOptions){ .bad_ids = policy });
      CHECK (compare_random (pair, (BatchSpec){ 3, 2000, 3, 2 }) == (policy == RW_BAD_IDS_SKIP));
    }
}

static void
more_features_than_a_launch_carries_equal_the_cpu (void)
{
  g_auto (Pair) pair = pair_open (export_random_pooled_model (500, 3), (RwContextOptions){ 0 });
  CHECK (compare_random (pair, (BatchSpec){ 500, 3, 3, 0 }));
  CHECK (compare_random (pair, (BatchSpec){ 500, 2, 3, 0 }));
}

static void
views_equal_the_cpu (void)
{
  g_auto (Pair) pair
      = pair_open (export_counting_model (SMALL_MODEL, NULL), (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) whole = new_batch (
      "{'keys': ['x', 'b', 'a'], 'offsets': [0, 2, 3, 6], 'values': [9, 9, 1, 0, 2, 3]}");
  g_autoptr (GPtrArray) parts = rw_kjt_split (whole, (gsize[]){ 1, 2 }, 2, NULL);
  for (int i = 0; i < 12; i++)
    CHECK (compare (pair, parts->pdata[1]));
}

static void
infinite_weight_stays_in_its_own_sum (void)
{
  g_autoptr (RwModel) model
      = open_on (export_counting_model (
                     EBC ("'is_weighted': true, 'tables': [" TABLE ("a", 4, 1, "") "]"), NULL),
                 GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  gint32 ids[] = { 0, 1, 2 }, lengths[] = { 2, 1, 0 };
  float weights[] = { INFINITY, 1, 2 };
  RwKjtParts parts
      = { sizeof parts,       (const char *[]){ "a" }, 1,
          RW_TENSOR (ids, 3), RW_TENSOR (lengths, 3),  .weights = RW_TENSOR (weights, 3) };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, NULL);

  GError *error = NULL;
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, &error);
  REQUIRE_OK (outputs, error);
  CHECK_MATRIX (outputs->pdata[0], "inf; 6; 0");
}

/* The output is the middle of a wider matrix, so it is strided and not aligned to a vector. */
static void
outputs_with_gaps_keep_their_neighbours (void)
{
  g_autoptr (RwModel) model = open_on (
      export_counting_model (EBC ("'tables': [" TABLE ("a", 4, 5, "") "]"), NULL), GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch
      = new_batch ("{'keys': ['a'], 'lengths': [1, 2], 'values': [0, 1, 2]}");

  const RwDevice *places[] = { &rw_device_cpu, GPU (0) };
  for (gsize i = 0; i < G_N_ELEMENTS (places); i++)
    {
      float zeros[2 * 7] = { 0 };
      g_autoptr (RwKeyedTensor) blank
          = rw_keyed_tensor_new ((const char *[]){ "left", "a", "right" }, (gsize[]){ 1, 5, 1 }, 3,
                                 RW_TENSOR (zeros, 2, 7), NULL, NULL, NULL);
      g_autoptr (RwKeyedTensor) wide = move_matrix (blank, places[i]);
      g_autoptr (RwKeyedTensor) middle = rw_keyed_tensor_view_key (wide, "a", NULL);

      GError *error = NULL;
      REQUIRE_OK (
          rw_context_forward (context, batch, rw_keyed_tensor_get_values (middle), 1, &error),
          error);
      CHECK_MATRIX (wide, "0 1 1 1 1 1 0; 0 5 5 5 5 5 0");
      CHECK_MATRIX (middle, "1 1 1 1 1; 5 5 5 5 5");
    }
}

/* Every 997th row, so the ids fall in each chunk of the upload. */
static void
table_of_many_chunks_arrives_whole (void)
{
  g_auto (Pair) pair = pair_open (
      export_counting_model (EBC ("'tables': [" TABLE ("a", 200000, 33, "") "]"), NULL),
      (RwContextOptions){ 0 });
  gint32 ids[201], lengths[201];
  for (int i = 0; i < 201; i++)
    {
      ids[i] = 199999 - i * 997;
      lengths[i] = 1;
    }
  RwKjtParts parts = { sizeof parts, (const char *[]){ "a" }, 1, RW_TENSOR (ids, 201),
                       .lengths = RW_TENSOR (lengths, 201) };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, NULL);
  CHECK (compare (pair, batch));
}

RW_TEST_MAIN (RW_TEST (random_models_equal_the_cpu), RW_TEST (bags_of_thousands_equal_the_cpu),
              RW_TEST (policies_apply_and_count_as_on_the_cpu),
              RW_TEST (first_fault_is_the_cpus_and_the_context_goes_on),
              RW_TEST (batch_full_of_faults_gives_the_first_or_counts_them_all),
              RW_TEST (more_features_than_a_launch_carries_equal_the_cpu),
              RW_TEST (views_equal_the_cpu), RW_TEST (infinite_weight_stays_in_its_own_sum),
              RW_TEST (outputs_with_gaps_keep_their_neighbours),
              RW_TEST (table_of_many_chunks_arrives_whole))
