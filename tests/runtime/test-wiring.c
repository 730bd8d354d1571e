/* Several modules as one model: children, regroups, and the one device that they share. */
#include "tests/runtime/models.h"

#define MODULES(entries) "{'modules': {" entries "}}"
#define READS(features) ", 'feature_names': [" features "]"
#define EBC_A EBC ("'tables': [" TABLE ("t", 9, 1, READS ("'a'")) "], 'is_weighted': false")
#define EBC_AB EBC ("'tables': [" TABLE ("t", 9, 2, READS ("'a', 'b'")) "], 'is_weighted': false")
#define WEIGHTED_AB(device)            \
  EBC ("'tables': [" TABLE ("t", 9, 1, \
                            READS ("'a', 'b'")) "], 'is_weighted': true, 'device': " device)
#define REGROUP(groups, keys) MODULE ("KTRegroupAsDict", "'groups': " groups ", 'keys': " keys)
#define FP_EBC(fields) MODULE ("FeatureProcessedEmbeddingBagCollection", fields)
#define PW MODULE ("PositionWeightedModule", "'max_feature_length': 2")
#define PWC MODULE ("PositionWeightedModuleCollection", "'max_feature_lengths': [['a', 2]]")
#define FP_WITH(ebc) \
  "'fp': " FP_EBC ("'is_fp_collection': true") ", 'fp._embedding_bag_collection': " ebc
#define PEA(rest)                                                          \
  MODULE ("PooledEmbeddingArch",                                           \
          "'tables': [" TABLE ("t", 9, 1, READS ("'a', 'b'")) ", " TABLE ( \
              "u", 9, 1, READS ("'b'") ", 'is_weighted': false") "], " rest)
#define GROUP(features) "'embedding_groups': [{'name': 'g', 'features': [" features "]}]"

#define BATCH_AB \
  "{'keys': ['a', 'b'], 'lengths': [2, 2], 'values': [0, 3, 1, 2], 'weights': [7, 7, 7, 7]}"

static void
check_model (const char *json, const char *batch, const char *expected)
{
  g_autoptr (RwModel) model = open_counting_model (json, NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, batch, expected);
}

static void
position_weights_replace_the_batchs_weights (void)
{
  check_model (MODULES (FP_WITH (WEIGHTED_AB ("null")) ", 'fp._feature_processors': " PWC),
               BATCH_AB, "41 5");
  check_model (
      PEA (GROUP ("'a', 'b@u'") ", 'feature_processor': {'max_feature_lengths': [['b', 2]]}"),
      BATCH_AB, "5 32");
}

static void
a_regroup_hides_only_the_modules_that_it_reads (void)
{
  const char *json
      = MODULES ("'r': " REGROUP ("[['b', 'b'], ['b']]", "['x', 'y']") ", 'read': " EBC (
          "'tables': [" TABLE ("b", 9, 1, "") ", " TABLE (
              "unused", 9, 1, "") "], 'is_weighted': false") ", 'left': " EBC_A);
  check_model (json, BATCH_AB, "5 | 5 5 | 5");

  g_autoptr (RwModel) model = new_model (json, &rw_device_meta);
  REQUIRE (rw_model_get_n_outputs (model) == 3);
  CHECK_STR (rw_model_get_output_name (model, 0), "left");
  CHECK_STR (rw_model_get_output_name (model, 2), "y");
}

static void
inputs_settle_an_ambiguous_key (void)
{
  check_model ("{'modules': {'one': " EBC_A ", 'two': " EBC_AB
               ", 'r': " REGROUP ("[['a']]", "['x']") "}, 'inputs': {'r': ['two']}}",
               BATCH_AB, "5 | 5 5");
}

/* Had each use been a lookup of its own, each would have counted the bad id. */
static void
a_feature_used_three_times_is_pooled_once (void)
{
  g_autoptr (RwModel) model
      = open_counting_model (PEA ("'embedding_groups': [{'name': 'g', 'features': ['a', 'a']}, "
                                  "{'name': 'h', 'features': ['a']}]"),
                             NULL);
  g_autoptr (RwContext) context
      = new_context (model, (RwContextOptions){ .bad_ids = RW_BAD_IDS_SKIP });
  CHECK_RUN (context, "{'keys': ['a'], 'lengths': [2], 'values': [4, 9]}", "5 5 | 5");
  CHECK_INT (rw_context_get_n_bad_ids (context), 1);
}

static void
children_follow_their_tables_device (void)
{
  const char *json
      = MODULES ("'fp._feature_processors': " PWC ", " FP_WITH (WEIGHTED_AB ("'meta'")));
  const RwDevice *devices[] = { NULL, &rw_device_cpu };

  for (gsize i = 0; i < G_N_ELEMENTS (devices); i++)
    {
      g_autoptr (RwModel) model = new_model (json, devices[i]);
      const RwModule *positions = rw_model_config_get_module (rw_model_get_config (model), 0);
      const RwWeight *weight = rw_module_get_weight (positions, 0);
      float values[2];

      CHECK_STR (rw_weight_get_name (weight), "fp._feature_processors.position_weights.a");
      CHECK_INT (rw_module_get_device (positions)->type,
                 devices[i] ? RW_DEVICE_TYPE_CPU : RW_DEVICE_TYPE_META);
      CHECK_INT (rw_weight_read_rows (weight, 0, 1, values, NULL), devices[i] != NULL);
      CHECK_INT (rw_model_get_warning (model) != NULL, devices[i] != NULL);
    }
}

static void
a_new_model_shares_the_weights_of_its_modules (void)
{
  RwModel *opened = open_counting_model (EBC_A, NULL);
  GError *error = NULL;
  g_autoptr (RwModelConfig) config = rw_model_config_new ();
  RwModule *module = rw_model_config_get_module (rw_model_get_config (opened), 0);
  REQUIRE_OK (rw_model_config_add_module (config, "x", module, &error), error);
  REQUIRE_OK (rw_model_config_add_module (config, "y", module, &error), error);
  CHECK (!rw_model_config_add_module (config, "y", module, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "'y'");
  rw_model_unref (opened);

  g_autoptr (RwModel) model = rw_model_new (config, NULL, &error);
  REQUIRE_OK (model, error);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, BATCH_AB, "5 | 5");
}

static const struct
{
  const char *json;
  RwError code;
  const char *place, *cause;
} bad_models[] = {
  { MODULES (""), RW_ERROR_INVALID, "no modules", "" },
  { MODULES (FP_WITH (WEIGHTED_AB ("null"))), RW_ERROR_NOT_FOUND, "module 'fp'",
    "'fp._feature_processors'" },
  { MODULES (FP_WITH (WEIGHTED_AB ("null")) ", 'fp._feature_processors': " PW), RW_ERROR_INVALID,
    "module 'fp'", "PositionWeightedModule" },
  { MODULES (FP_WITH (EBC_AB) ", 'fp._feature_processors': " PWC), RW_ERROR_INVALID, "module 'fp'",
    "is_weighted" },
  { MODULES ("'': " FP_EBC (
        "'is_fp_collection': false, 'features': ['a']") ", "
                                                        "'_embedding_bag_collection':"
                                                        " " WEIGHTED_AB ("null") ", "
                                                                                 "'_feature_"
                                                                                 "processors.a':"
                                                                                 " " PW),
    RW_ERROR_NOT_FOUND, "lacks", "'b'" },
  { MODULES ("'e': " EBC_A ", 'stray': " PWC), RW_ERROR_INVALID, "module 'stray'", "does nothing" },
  { MODULES ("'e': " EBC_A ", 'r': " REGROUP ("[['c']]", "['x']")), RW_ERROR_NOT_FOUND, "group 'x'",
    "'c'" },
  { MODULES ("'e': " EBC_A ", 'r': " REGROUP ("[['a'], []]", "['x', 'y']")), RW_ERROR_INVALID,
    "'y'", "no features" },
  { MODULES ("'e': " EBC_A ", 'f': " EBC_AB ", 'r': " REGROUP ("[['a']]", "['x']")),
    RW_ERROR_INVALID, "'a' is ambiguous", "'e' and 'f'" },
  { MODULES ("'x': " EBC_A ", 'f': " EBC (
        "'tables': [" TABLE ("b", 1, 1, "") "]") ", 'r': " REGROUP ("[['b']]", "['x']")),
    RW_ERROR_INVALID, "'x' and 'r'", "output named 'x'" },
  { MODULES ("'e': " EBC_A ", 'r': " REGROUP ("[['a']]", "['x'], 'emb_dtype': 'INT8'")),
    RW_ERROR_UNSUPPORTED, "emb_dtype", "INT8" },
  { "{'modules': {'e': " EBC_A "}, 'inputs': {'e': []}}", RW_ERROR_INVALID, "'e'", "no regroup" },
  { "{'modules': {'r': " REGROUP ("[['a']]", "['x']") "}, 'inputs': {'r': ['e']}}",
    RW_ERROR_NOT_FOUND, "inputs", "'e'" },
  { "{'modules': {'r': " REGROUP ("[['a']]", "['x']") "}, 'inputs': {'r': ['r']}}",
    RW_ERROR_INVALID, "input 'r'", "no pooled output" },
  { MODULE ("PooledEmbeddingArch",
            "'tables': [" TABLE ("t", 9, 1, READS ("'a', 'a', 'a@t'")) "], " GROUP ("'a@t'")),
    RW_ERROR_INVALID, "'a' and 'a@t'", "both" },
  { "{'modules': {'e': " EBC_A ", 'f': " EBC_A ", 'g': " EBC_A
    ", 'r': " REGROUP ("[['a']]", "['x']") "}, 'inputs': {'r': ['e', 'g']}}",
    RW_ERROR_INVALID, "'g'", "ambiguous" },
  { MODULES ("'e': " EBC_A ", 'r\\n': " REGROUP ("[['\\u001b[2J']]", "['x']")), RW_ERROR_NOT_FOUND,
    "module 'r\\u000a'", "'\\u001b[2J'" },
  { "{'modules': {'r': " REGROUP ("[['a']]", "['x']") "}, 'inputs': [['r', []], ['r', []]]}",
    RW_ERROR_INVALID, "inputs: 'r'", "twice" },
  { PEA (GROUP ("'c'")), RW_ERROR_NOT_FOUND, "group 'g'", "'c'" },
  { PEA (GROUP ("'b'")), RW_ERROR_INVALID, "group 'g'", "'b@TABLE'" },
  { PEA (GROUP ("'a'") ", 'feature_processor': {'max_feature_lengths': [['z', 2]]}"),
    RW_ERROR_NOT_FOUND, "feature_processor", "'z'" },
};

static void
bad_wiring_names_its_fault (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (bad_models); i++)
    {
      GError *error = NULL;
      CHECK (try_model (bad_models[i].json, &rw_device_meta, &error) == NULL);
      CHECK_ERROR (error, bad_models[i].code, bad_models[i].place, bad_models[i].cause);
    }
}

RW_TEST_MAIN (RW_TEST (position_weights_replace_the_batchs_weights),
              RW_TEST (a_regroup_hides_only_the_modules_that_it_reads),
              RW_TEST (inputs_settle_an_ambiguous_key),
              RW_TEST (a_feature_used_three_times_is_pooled_once),
              RW_TEST (children_follow_their_tables_device),
              RW_TEST (a_new_model_shares_the_weights_of_its_modules),
              RW_TEST (bad_wiring_names_its_fault))
