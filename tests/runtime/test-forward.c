/* Contexts: policies, bounds, and the caller's buffers. */
#include "tests/runtime/models.h"

#define SUM_AND_MEAN \
  EBC ("'tables': [" TABLE ("a", 4, 1, "") ", " TABLE ("b", 4, 2, ", 'pooling': 'MEAN'") "]")
#define POSITIONS                                                                               \
  MODULE ("PooledEmbeddingArch",                                                                \
          "'tables': [" TABLE (                                                                 \
              "a", 4, 1,                                                                        \
              ", 'pooling': 'MEAN'") "], "                                                      \
                                     "'embedding_groups': [{'name': 'g', 'features': ['a']}], " \
                                     "'feature_processor': {'max_feature_lengths': [['a', 2]]}")

#define GOOD_BATCH \
  "{'keys': ['b', 'extra', 'a'], 'lengths': [2, 0, 1, 0, 1, 2], 'values': [0, 3, 99, 1, 2, 3]}"
#define GOOD_OUTPUT "2 2.5 2.5; 7 0 0"
#define BAD_BATCH "{'keys': ['a', 'b'], 'lengths': [1, 2, 2, 0], 'values': [1, 2, 4, -1, 3]}"

#define CHECK_REFUSED(context, batch, ...)                \
  do                                                      \
    {                                                     \
      GError *refusal = NULL;                             \
      CHECK (try_run (context, batch, &refusal) == NULL); \
      CHECK_ERROR (refusal, __VA_ARGS__);                 \
    }                                                     \
  while (0)

static void
bad_ids_follow_the_policy (void)
{
  g_autoptr (RwModel) model = open_counting_model (SUM_AND_MEAN, NULL);
  g_autoptr (RwContext) strict = new_context (model, (RwContextOptions){ 0 });
  CHECK_REFUSED (strict, BAD_BATCH, RW_ERROR_BAD_ID, "feature 'a', sample 1", "id 4", "4 rows");
  CHECK_RUN (strict, GOOD_BATCH, GOOD_OUTPUT);

  g_autoptr (RwContext) skip
      = new_context (model, (RwContextOptions){ .bad_ids = RW_BAD_IDS_SKIP });
  CHECK_RUN (skip, BAD_BATCH, "2 2 2; 3 0 0");
  CHECK_INT (rw_context_get_n_bad_ids (skip), 2);

  g_autoptr (RwContext) row0
      = new_context (model, (RwContextOptions){ .bad_ids = RW_BAD_IDS_ROW0 });
  CHECK_RUN (row0, BAD_BATCH, "2 2.5 2.5; 4 0 0");
  CHECK_RUN (row0, BAD_BATCH, "2 2.5 2.5; 4 0 0");
  CHECK_INT (rw_context_get_n_bad_ids (row0), 4);
}

#define WEIGHTED_BATCH "{'keys': ['a'], 'lengths': [2], 'values': [0, 1], 'weights': [10, 100]}"
#define ONE_TABLE(rest) "'tables': [" TABLE ("a", 4, 1, rest) "]"
#define ONE_GROUP(rest)          \
  MODULE ("PooledEmbeddingArch", \
          ONE_TABLE (rest) ", 'embedding_groups': [{'name': 'g', 'features': ['a']}]")

static void
weights_are_dropped_only_if_the_config_says_so (void)
{
  static const struct
  {
    const char *config, *output;
  } cases[] = {
    { EBC (ONE_TABLE ("")), NULL },
    { EBC (ONE_TABLE ("") ", 'is_weighted': false"), "3" },
    { EBC (ONE_TABLE ("") ", 'is_weighted': true"), "210" },
    { ONE_GROUP (""), NULL },
    { ONE_GROUP (", 'is_weighted': false"), "3" },
    { POSITIONS, "10.5" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RwModel) model = open_counting_model (cases[i].config, NULL);
      g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
      if (cases[i].output != NULL)
        CHECK_RUN (context, WEIGHTED_BATCH, cases[i].output);
      else
        CHECK_REFUSED (context, WEIGHTED_BATCH, RW_ERROR_INVALID, "feature 'a'", "is_weighted");
    }
}

static void
a_key_that_is_read_may_not_repeat (void)
{
  g_autoptr (RwModel) model = open_counting_model (EBC (ONE_TABLE ("")), NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, "{'keys': ['x', 'a', 'x'], 'lengths': [1, 1, 1], 'values': [0, 1, 2]}", "2");
  CHECK_REFUSED (context, "{'keys': ['a', 'x', 'a'], 'lengths': [1, 1, 1], 'values': [0, 1, 2]}",
                 RW_ERROR_INVALID, "keys[2] repeats the key 'a'");
  CHECK_REFUSED (context,
                 "{'keys': ['a'], 'lengths': [1], 'values': [0], "
                 "'inverse_indices': [['a', 'a'], [[0], [0]]]}",
                 RW_ERROR_INVALID, "inverse keys[1] repeats the key 'a'");
}

static void
a_long_bag_is_refused_or_truncated (void)
{
  const char *batch = "{'keys': ['a'], 'lengths': [0, 3], 'values': [0, 3, 1]}";
  g_autoptr (RwModel) model = open_counting_model (POSITIONS, NULL);
  g_autoptr (RwContext) strict = new_context (model, (RwContextOptions){ 0 });
  CHECK_REFUSED (strict, batch, RW_ERROR_BAD_ID, "feature 'a', sample 1", "3 ids", "2 position");

  g_autoptr (RwContext) cutting = new_context (model, (RwContextOptions){ .truncate = TRUE });
  CHECK_RUN (cutting, batch, "0; 20.5");
  CHECK_INT (rw_context_get_n_truncated_bags (cutting), 1);
}

static void
inverse_indices_share_pooled_bags (void)
{
#define SHARED(keys)                                                       \
  "{'keys': ['a', 'b'], 'lengths': [1, 2, 2], 'values': [0, 1, 2, 0, 3], " \
  "'stride_per_key_per_rank': [[2], [1]], 'inverse_indices': [" keys ", [[0, 0, 0], [0, 1, 0]]]}"

  g_autoptr (RwModel) model = open_counting_model (SUM_AND_MEAN, NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, SHARED ("['b', 'a']"), "1 2.5 2.5; 5 2.5 2.5; 1 2.5 2.5");
  CHECK_RUN (context, GOOD_BATCH, GOOD_OUTPUT);
}

static void
a_batch_must_hold_what_the_model_reads (void)
{
  g_autoptr (RwModel) model = open_counting_model (
      EBC ("'tables': [" TABLE ("clicks", 4, 1, "") "], 'is_weighted': true"), NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });

  CHECK_REFUSED (context, "{'keys': ['click'], 'lengths': [0], 'values': []}", RW_ERROR_NOT_FOUND,
                 "'clicks'", "'click' misspelt");
  CHECK_REFUSED (context, "{'keys': ['clicks'], 'lengths': [1], 'values': [0]}", RW_ERROR_NOT_FOUND,
                 "'clicks'", "no weights");
  CHECK_RUN (context, "{'keys': ['clicks'], 'lengths': [], 'values': [], 'weights': []}", "");
}

static void
stored_bounds_refuse_with_both_numbers (void)
{
  RwBounds bounds = {
    .max_batch = 2,
    .max_ids = 1,
    .has.max_ids = true,
    .max_ids_by_feature = { (RwString[]){ rw_string ("a") }, (gint64[]){ 2 }, 1 },
  };
  g_autoptr (RwModel) model
      = open_counting_model (SUM_AND_MEAN, &(RwExportOptions){ .bounds = &bounds });
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  const char *three_samples = "{'keys': ['a', 'b'], 'lengths': [0, 0, 0, 0, 0, 0], 'values': []}";

  CHECK_RUN (context, GOOD_BATCH, GOOD_OUTPUT);
  CHECK_REFUSED (context, three_samples, RW_ERROR_LIMIT, "3 samples", "max_batch of 2");
  CHECK_REFUSED (context,
                 "{'keys': ['a', 'b'], 'lengths': [4, 3], 'values': [0, 0, 0, 0, 0, 0, 0]}",
                 RW_ERROR_LIMIT, "'b' has 3 ids", "bound of 2");

  g_autoptr (RwContext) roomier
      = new_context (model, (RwContextOptions){ .bounds = &(RwBounds){ .max_batch = 3 } });
  CHECK_RUN (roomier, three_samples, "0 0 0; 0 0 0; 0 0 0");
}

static void
forward_writes_only_its_own_columns (void)
{
  g_autoptr (RwModel) model = open_counting_model (SUM_AND_MEAN, NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (GOOD_BATCH);
  float wide[] = { -1, -1, -1, -1, -1, -1, -1, -1, -1, -1 };
  const float expected[] = { -1, 2, 2.5F, 2.5F, -1, -1, 7, 0, 0, -1 };

  DLTensor middle = *RW_TENSOR (wide, 2, 3);
  middle.byte_offset = sizeof (float);
  middle.strides = (int64_t[]){ 5, 1 };
  GError *error = NULL;
  REQUIRE_OK (rw_context_forward (context, batch, &middle, 1, &error), error);
  for (gsize i = 0; i < G_N_ELEMENTS (wide); i++)
    CHECK_NEAR (wide[i], expected[i], 0);

  CHECK (!rw_context_forward (context, batch, RW_TENSOR (wide, 3, 3), 1, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "'pooled'", "[3, 3]", "[2, 3]");
  CHECK (!rw_context_forward (context, batch, RW_TENSOR_OF (RW_DTYPE_FP16, wide, 2, 3), 1, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "is fp16", "be fp32");
  CHECK (!rw_context_forward (context, batch, &middle, 0, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "1 outputs", "0 buffers");
}

static void
bad_options_and_meta_are_refused (void)
{
  g_autoptr (RwModel) on_meta = new_model (SUM_AND_MEAN, &rw_device_meta);
  g_autoptr (RwModel) model = new_model (SUM_AND_MEAN, NULL);
  gsize size = sizeof (RwContextOptions);
  GError *error = NULL;

  CHECK (rw_context_new (on_meta, NULL, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "meta");
  CHECK (rw_context_new (model, &(RwContextOptions){ .size = size, .n_threads = 257 }, &error)
         == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "257", "256");
  CHECK (rw_context_new (model, &(RwContextOptions){ .size = size, .bounds = &(RwBounds){ 0 } },
                         &error)
         == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "max_batch is 0");
}

RW_TEST_MAIN (RW_TEST (bad_ids_follow_the_policy), RW_TEST (a_long_bag_is_refused_or_truncated),
              RW_TEST (weights_are_dropped_only_if_the_config_says_so),
              RW_TEST (a_key_that_is_read_may_not_repeat),
              RW_TEST (inverse_indices_share_pooled_bags),
              RW_TEST (a_batch_must_hold_what_the_model_reads),
              RW_TEST (stored_bounds_refuse_with_both_numbers),
              RW_TEST (forward_writes_only_its_own_columns),
              RW_TEST (bad_options_and_meta_are_refused))
