/* Forward on a GPU gives what it gives on the CPU: values, errors and counts. */
#include "kernels/cuda/rw-cuda.h"
#include "tests/cuda/gpu-test.h"

#include <math.h>

typedef struct
{
  RwContext *cpu, *gpu;
} Pair;

#define NAME_VARIANT(name, ...) #name,
static const char *const variants[] = { RW_CUDA_VARIANTS (NAME_VARIANT) };

static RwContext *
new_context_in_variant (RwModel *model, const char *variant, RwContextOptions options)
{
  g_setenv (RW_CUDA_VARIANT_VARIABLE, variant, TRUE);
  RwContext *context = new_context (model, options);
  g_unsetenv (RW_CUDA_VARIANT_VARIABLE);
  return context;
}

/* The variants take turns. */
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
  return (
      Pair){ new_context (on_cpu, options),
             new_context_in_variant (on_gpu, variants[turn % G_N_ELEMENTS (variants)], options) };
}

static void
pair_clear (Pair *self)
{
  rw_context_unref (self->cpu);
  rw_context_unref (self->gpu);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

static gboolean
bags_agree (const RwKeyedTensor *actual, const RwKeyedTensor *expected)
{
  const DLTensor *a = rw_keyed_tensor_get_bag_lengths (actual);
  const DLTensor *b = rw_keyed_tensor_get_bag_lengths (expected);
  if (a == NULL || b == NULL)
    return a == b;
  return a->shape[0] == b->shape[0]
         && (a->shape[0] == 0 || memcmp (a->data, b->data, a->shape[0] * sizeof (gint64)) == 0);
}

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
      CHECK (bags_agree (actual->pdata[i], expected->pdata[i]));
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

static void
compare_in_variants (const char *path, RwKeyedJaggedTensor *batch, RwContextOptions options)
{
  g_autoptr (RwModel) on_cpu = open_on (path, &rw_device_cpu);
  g_autoptr (RwModel) on_gpu = open_on (path, GPU (0));
  for (gsize i = 0; i < G_N_ELEMENTS (variants); i++)
    {
      g_auto (Pair) pair = { new_context (on_cpu, options),
                             new_context_in_variant (on_gpu, variants[i], options) };
      CHECK (compare (pair, batch));
    }
}

/* One module for each mode, of which the last is a sequence. */
static char *
describe_every_mode (const char *type, int dim)
{
  static const char *const modes[] = { "'sum', 'is_weighted': false", "'sum', 'is_weighted': true",
                                       "'mean', 'padding_idx': 3", "'max'", NULL };
  GString *json = g_string_new ("{'modules': {");
  for (gsize i = 0; i < G_N_ELEMENTS (modes); i++)
    g_string_append_printf (
        json,
        "'f%zu': {'typename': 'Embedding%s', 'metadata_dict': {'num_embeddings': "
        "%d, 'embedding_dim': %d, 'data_type': '%s'%s%s}}%s",
        i, modes[i] ? "Bag" : "", RANDOM_ROWS, dim, type, modes[i] ? ", 'mode': " : "",
        modes[i] ? modes[i] : "", modes[i] ? ", " : "}}");
  return g_string_free (json, FALSE);
}

/* The dims fill part of a piece, part of a group, a whole group, and more than a warp. */
static void
every_format_mode_and_variant_equals_the_cpu (void)
{
  static const char *const types[] = { "FP32", "FP16", "BF16", "INT8", "INT4", "INT2" };
  static const int longest[] = { 1, 1, 3, 70 };
  for (gsize type = 0; type < G_N_ELEMENTS (types); type++)
    for (gsize i = 0; i < G_N_ELEMENTS (longest); i++)
      {
        int dim = i == 0 ? PICK (20, 128, 532) : PICK (3, 12, 37, 64, 128, 515);
        g_autofree char *json = describe_every_mode (types[type], dim);
        g_autoptr (RwKeyedJaggedTensor) batch
            = new_random_batch ((BatchSpec){ 5, longest[i] > 3 ? 9 : 37, longest[i], 20 });
        RwContextOptions options = { .bad_ids = PICK (RW_BAD_IDS_SKIP, RW_BAD_IDS_ROW0) };
        compare_in_variants (export_with_random_weights (json), batch, options);
      }
}

/* One feature in @is_long_one_in has bags of about 20 ids, and the rest of 0 to 2. */
static RwKeyedJaggedTensor *
new_uneven_batch (int n_features, int batch_size, int is_long_one_in)
{
  g_autoptr (GString) keys = g_string_new (NULL), lengths = g_string_new (NULL);
  g_autoptr (GString) values = g_string_new (NULL), weights = g_string_new (NULL);
  for (int feature = 0; feature < n_features; feature++)
    {
      int least = feature % is_long_one_in == is_long_one_in - 1 ? 19 : 0;
      g_string_append_printf (keys, ", 'f%d'", feature);
      for (int sample = 0; sample < batch_size; sample++)
        {
          int length = least + random_int (0, 2);
          g_string_append_printf (lengths, ", %d", length);
          for (int i = 0; i < length; i++)
            {
              g_string_append_printf (values, ", %d", random_int (0, RANDOM_ROWS - 1));
              g_string_append_printf (weights, ", %d.3", random_int (-2, 2));
            }
        }
    }
  g_autofree char *json
      = g_strdup_printf ("{'keys': [%s], 'lengths': [%s], 'values': [%s], 'weights': [%s]}",
                         keys->str + 1, lengths->str + 1, values->str + 1, weights->str + 1);
  return new_batch (json);
}

/* The first has more parts with long bags than can start early. The second has warps enough for
 * every variant to leave the shape of a small grid. */
static void
uneven_features_equal_the_cpu_in_every_variant (void)
{
  g_autoptr (RwKeyedJaggedTensor) many = new_uneven_batch (70, 9, 5);
  compare_in_variants (export_random_pooled_model (70, 0), many, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) large = new_uneven_batch (12, 48, 12);
  compare_in_variants (export_random_pooled_model (12, 516), large, (RwContextOptions){ 0 });
}

static void
unknown_variant_is_refused (void)
{
  g_autoptr (RwModel) model = open_small_model (GPU (0));
  GError *error = NULL;
  g_setenv (RW_CUDA_VARIANT_VARIABLE, "fastest", TRUE);
  CHECK (rw_context_new (model, NULL, &error) == NULL);
  g_unsetenv (RW_CUDA_VARIANT_VARIABLE);
  CHECK_ERROR (error, RW_ERROR_INVALID, "is 'fastest'", "(standard, plain");
}

/* Its table has 24 rows, and reads the feature f0. */
static void
append_managed (GString *json, const char *path, gboolean is_pooled, gboolean hashes)
{
  const char *kind = is_pooled ? "EmbeddingBagCollection" : "EmbeddingCollection";
  int n_segments = PICK (1, 2, 3);
  g_string_append_printf (
      json,
      "'%s': {'typename': 'ManagedCollision%s', 'metadata_dict': {'managed_collision_modules': "
      "['t']}}, '%s._embedding_module': {'typename': '%s', 'metadata_dict': {'tables': [{'name': "
      "'t', 'num_embeddings': 24, 'embedding_dim': 2, 'feature_names': ['f0']}]%s}}, "
      "'%s._managed_collision_collection._managed_collision_modules.t': {'typename': "
      "'%sManagedCollisionModule', 'metadata_dict': {'zch_size': 24, 'input_hash_size': %d, "
      "'output_segments': [%s]",
      path, kind, path, kind, is_pooled ? ", 'is_weighted': true" : "", path,
      hashes ? "HashZch" : "MCH", PICK (0, 18, 48),
      (const char *[]){ "0, 24", "0, 7, 24", "0, 9, 13, 24" }[n_segments - 1]);
  if (hashes)
    g_string_append_printf (json,
                            ", 'total_num_buckets': %d, 'max_probe': %d, "
                            "'reserved_slots_per_bucket': %d, "
                            "'inference_dispatch_div_train_world_size': %s",
                            n_segments, PICK (1, 3, 128), PICK (0, 2),
                            one_in (2) ? "true" : "false");
  g_string_append (json, "}}, ");
}

/* One feature is read through two maps, and also as it comes but for its padding. */
static void
id_maps_of_every_layout_equal_the_cpu (void)
{
  for (int i = 0; i < 24; i++)
    {
      g_autoptr (GString) json = g_string_new ("{'modules': {");
      append_managed (json, "one", i % 2, TRUE);
      append_managed (json, "two", i % 3, FALSE);
      g_string_append (json, "'f0': {'typename': 'EmbeddingBag', 'metadata_dict': {'mode': 'sum', "
                             "'num_embeddings': 23, 'embedding_dim': 2, 'is_weighted': true, "
                             "'padding_idx': 4}}}}");
      g_auto (Pair) pair
          = pair_open (export_with_random_weights (json->str),
                       (RwContextOptions){ .bad_ids = i % 4 ? RW_BAD_IDS_SKIP : RW_BAD_IDS_ERROR });
      CHECK (compare_random (pair, (BatchSpec){ 1, 30, 12, 5 }) || i % 4 == 0);
    }
}

RW_TEST_MAIN (RW_TEST (every_format_mode_and_variant_equals_the_cpu),
              RW_TEST (uneven_features_equal_the_cpu_in_every_variant),
              RW_TEST (unknown_variant_is_refused), RW_TEST (id_maps_of_every_layout_equal_the_cpu),
              RW_TEST (random_models_equal_the_cpu), RW_TEST (bags_of_thousands_equal_the_cpu),
              RW_TEST (policies_apply_and_count_as_on_the_cpu),
              RW_TEST (first_fault_is_the_cpus_and_the_context_goes_on),
              RW_TEST (batch_full_of_faults_gives_the_first_or_counts_them_all),
              RW_TEST (more_features_than_a_launch_carries_equal_the_cpu),
              RW_TEST (views_equal_the_cpu), RW_TEST (infinite_weight_stays_in_its_own_sum),
              RW_TEST (outputs_with_gaps_keep_their_neighbours),
              RW_TEST (table_of_many_chunks_arrives_whole))
