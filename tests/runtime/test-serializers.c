/* RwSerializerInterface: round trips, the device argument, initial weights and the registry. */
#include "tests/runtime/models.h"

#include <cJSON.h>
#include <math.h>

#define FULL_TABLE(rest)                                                             \
  "{'num_embeddings': 10, 'embedding_dim': 4, 'name': 't', 'data_type': 'FP16', "    \
  "'feature_names': ['a', 'b'], 'weight_init_max': 1e-05, 'weight_init_min': null, " \
  "'need_pos': true, 'pooling': 'MEAN'" rest "}"
#define EBC_ON(device) EBC ("'tables': [" TABLE ("t", 10, 4, "") "], 'device': " device)

static const struct
{
  const RwSerializerInterface *json, *thrift;
  const char *text;
} kinds[] = {
  { &rw_ebc_json_serializer, &rw_ebc_thrift_serializer,
    MODULE ("torchrec.modules.embedding_modules.EmbeddingBagCollection",
            "'tables': [" FULL_TABLE ("") "], 'is_weighted': true, 'device': 'cuda:1'") },
  { &rw_pw_json_serializer, &rw_pw_thrift_serializer,
    MODULE ("torchrec.modules.feature_processor_.PositionWeightedModule",
            "'max_feature_length': 5") },
  { &rw_pwc_json_serializer, &rw_pwc_thrift_serializer,
    MODULE ("torchrec.modules.feature_processor_.PositionWeightedModuleCollection",
            "'max_feature_lengths': [['b', 2], ['a', 3]]") },
  { &rw_fp_ebc_json_serializer, &rw_fp_ebc_thrift_serializer,
    MODULE ("torchrec.modules.fp_embedding_modules.FeatureProcessedEmbeddingBagCollection",
            "'is_fp_collection': false, 'features': ['a']") },
  { &rw_regroup_json_serializer, &rw_regroup_thrift_serializer,
    MODULE ("torchrec.modules.regroup.KTRegroupAsDict",
            "'groups': [['a', 'b'], ['a']], 'keys': ['x', 'y'], 'emb_dtype': 'BF16'") },
  { &rw_pw_pea_json_serializer, &rw_pw_pea_thrift_serializer,
    MODULE ("recwire.PositionWeightedModulePEA", "'max_feature_lengths': [['a', 20]]") },
  { &rw_pea_json_serializer, &rw_pea_thrift_serializer,
    MODULE ("recwire.PooledEmbeddingArch",
            "'tables': [" FULL_TABLE (
                ", 'is_weighted': true") "], "
                                         "'embedding_groups': [{'name': 'user', 'features': ['a', "
                                         "'b']}], "
                                         "'feature_processor': {'max_feature_lengths': [['a', "
                                         "20]]}, 'device': 'meta'") },
};

static RwModule *
try_deserialize (const char *json, const RwDevice *device, GError **error)
{
  g_autoptr (GBytes) bytes = json_bytes (json);
  return rw_deserialize (bytes, device, error);
}

static RwModule *
deserialize (const char *json, const RwDevice *device)
{
  GError *error = NULL;
  RwModule *module = try_deserialize (json, device, &error);
  REQUIRE_OK (module, error);
  return module;
}

static gboolean
has_values (const RwWeight *weight)
{
  g_autofree float *row = g_new (float, rw_weight_get_dim (weight));
  return rw_weight_read_rows (weight, 0, 1, row, NULL);
}

static void
check_round_trip (gsize kind, RwProtocol protocol, const RwDevice *device)
{
  const RwSerializerInterface *json = kinds[kind].json, *thrift = kinds[kind].thrift;
  GError *error = NULL;
  g_autoptr (GBytes) text = json_bytes (kinds[kind].text);
  g_autoptr (RwModule) first = json->deserialize (json, text, &rw_device_meta, &error);
  REQUIRE_OK (first, error);

  g_autoptr (GBytes) bytes = protocol == RW_PROTOCOL_COMPACT
                                 ? thrift->serialize (thrift, first, &error)
                                 : rw_serialize (first, protocol, &error);
  REQUIRE_OK (bytes, error);
  g_autoptr (RwModule) second = thrift->deserialize (thrift, bytes, device, &error);
  REQUIRE_OK (second, error);
  g_autoptr (GBytes) again = json->serialize (json, second, &error);
  REQUIRE_OK (again, error);

  CHECK_MSG (g_bytes_equal (text, again), "%s changed", json->type_name);
  CHECK_INT (rw_module_get_device (second)->type, device->type);
  for (gsize i = 0; i < rw_module_get_n_weights (second); i++)
    CHECK_INT (has_values (rw_module_get_weight (second, i)), device == &rw_device_cpu);
}

static void
every_kind_round_trips_on_cpu_and_meta (void)
{
  for (gsize kind = 0; kind < G_N_ELEMENTS (kinds); kind++)
    for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_COMPACT; protocol++)
      {
        check_round_trip (kind, protocol, &rw_device_cpu);
        check_round_trip (kind, protocol, &rw_device_meta);
      }
}

static void
device_follows_the_argument_then_the_record (void)
{
  const struct
  {
    const char *json;
    const RwDevice *given;
    RwDeviceType chosen;
    const char *warning;
  } cases[] = {
    { EBC_ON ("null"), NULL, RW_DEVICE_TYPE_CPU, NULL },
    { EBC_ON ("''"), NULL, RW_DEVICE_TYPE_CPU, NULL },
    { EBC_ON ("'cpu'"), NULL, RW_DEVICE_TYPE_CPU, NULL },
    { EBC_ON ("'meta'"), NULL, RW_DEVICE_TYPE_META, NULL },
    { EBC_ON ("null"), &rw_device_meta, RW_DEVICE_TYPE_META, NULL },
    { EBC_ON ("'cpu:0'"), &rw_device_cpu, RW_DEVICE_TYPE_CPU, NULL },
    { EBC_ON ("'meta'"), &rw_device_cpu, RW_DEVICE_TYPE_CPU,
      "using the device cpu, though meta was recorded" },
    { EBC_ON ("'cuda:1'"), &rw_device_meta, RW_DEVICE_TYPE_META,
      "using the device meta, though cuda:1 was recorded" },
    { EBC_ON ("'mps'"), &rw_device_cpu, RW_DEVICE_TYPE_CPU,
      "using the device cpu, though mps was recorded" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RwModule) module = deserialize (cases[i].json, cases[i].given);
      CHECK_INT (rw_module_get_device (module)->type, cases[i].chosen);
      CHECK_STR (rw_module_get_warning (module), cases[i].warning);
    }

  GError *error = NULL;
  CHECK (try_deserialize (EBC_ON ("'mps'"), NULL, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "'mps'");
}

static void
device_strings_parse_or_are_refused (void)
{
  const char *good[] = { "cpu", "meta", "cuda", "cuda:0", "cuda:2147483647" };
  const char *bad[]
      = { "", "gpu", "1", "cuda:", "cuda:-1", "cuda:1x", "cuda: 1", "cuda:2147483648" };
  RwDevice device;
  GError *error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (good); i++)
    {
      REQUIRE_OK (rw_device_parse (good[i], &device, &error), error);
      g_autofree char *text = rw_device_to_string (&device);
      CHECK_STR (text, good[i]);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (bad); i++)
    {
      CHECK (!rw_device_parse (bad[i], &device, &error));
      CHECK_ERROR (error, RW_ERROR_DEVICE, bad[i], "cuda:N");
    }
}

/* Each tenth of the range must hold a tenth of the values, to within five standard deviations. */
static void
check_uniform (const RwWeight *weight, double low, double high)
{
  gsize n_rows = rw_weight_get_n_rows (weight), n_values = n_rows * rw_weight_get_dim (weight);
  g_autofree float *values = g_new (float, n_values);
  GError *error = NULL;
  REQUIRE_OK (rw_weight_read_rows (weight, 0, n_rows, values, &error), error);

  double counts[11] = { 0 };
  for (gsize i = 0; i < n_values; i++)
    {
      REQUIRE (values[i] >= (float) low && values[i] <= (float) high);
      counts[(int) (10 * (values[i] - low) / (high - low))]++;
    }
  for (gsize tenth = 0; tenth < 10; tenth++)
    CHECK_NEAR (counts[tenth], (double) n_values / 10, 5 * sqrt (0.09 * (double) n_values));
}

static void
initial_weights_are_torchrecs (void)
{
  g_autoptr (RwModule) module = deserialize (
      EBC ("'tables': [" TABLE ("plain", 2500, 40, "") ", " TABLE (
          "high", 2500, 40, ", 'weight_init_max': 3") ", " TABLE ("both", 2500, 40,
                                                                  ", 'weight_init_min': 1, "
                                                                  "'weight_init_max': 2") "]"),
      &rw_device_cpu);
  check_uniform (rw_module_find_weight (module, "embedding_bags.plain.weight"), -0.02, 0.02);
  check_uniform (rw_module_find_weight (module, "embedding_bags.high.weight"), -0.02, 3);
  check_uniform (rw_module_find_weight (module, "embedding_bags.both.weight"), 1, 2);

  g_autoptr (RwModule) positions
      = deserialize (MODULE ("PositionWeightedModule", "'max_feature_length': 2"), NULL);
  float values[2];
  GError *error = NULL;
  const RwWeight *weight = rw_module_find_weight (positions, "position_weight");
  REQUIRE_OK (rw_weight_read_rows (weight, 0, 1, values, &error), error);
  CHECK (values[0] == 1 && values[1] == 1);
  CHECK (!rw_weight_read_rows (weight, 1, 1, values, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "position_weight", "has 1 rows");
}

static void
meta_allocates_no_weights (void)
{
  const char *half_a_pebibyte = EBC ("'tables': [" TABLE ("t", 1099511627776, 128, "") "]");
  g_autoptr (RwModule) module = deserialize (half_a_pebibyte, &rw_device_meta);
  CHECK_INT (rw_weight_get_n_rows (rw_module_get_weight (module, 0)), 1099511627776);
}

static void
bad_configs_name_their_fault (void)
{
  const struct
  {
    const char *json;
    RwError code;
    const char *place, *cause;
  } cases[] = {
    { EBC ("'tables': []"), RW_ERROR_INVALID, "tables", "empty" },
    { EBC ("'tables': [" TABLE ("", 1, 1, "") "]"), RW_ERROR_INVALID, "tables[0]",
      "name is empty" },
    { EBC ("'tables': [" TABLE ("a.b", 1, 1, "") "]"), RW_ERROR_INVALID, "'a.b'", "dot" },
    { EBC ("'tables': [" TABLE ("t", 0, 1, "") "]"), RW_ERROR_INVALID, "'t'",
      "num_embeddings is 0" },
    { EBC ("'tables': [" TABLE ("t", 1, -4, "") "]"), RW_ERROR_INVALID, "'t'",
      "embedding_dim is -4" },
    { EBC ("'tables': [" TABLE ("t", 1, 1048577, "") "]"), RW_ERROR_LIMIT, "'t'", "1048576" },
    { EBC ("'tables': [" TABLE ("t", '9223372036854775807', 8, "") "]"), RW_ERROR_LIMIT, "'t'",
      "1 PiB" },
    { EBC ("'tables': [" TABLE ("t", 1, 1, "") ", " TABLE ("t", 2, 2, "") "]"), RW_ERROR_INVALID,
      "tables[1]", "same name" },
    { EBC ("'tables': [" TABLE ("t", 1, 1, ", 'pooling': 'NONE'") "]"), RW_ERROR_UNSUPPORTED, "'t'",
      "NONE" },
    { EBC ("'tables': [" TABLE ("t", 1, 1, ", 'data_type': 99") "]"), RW_ERROR_UNSUPPORTED, "'t'",
      "99" },
    { EBC ("'tables': [" TABLE ("t\\u0000x", 1, 1, "") "]"), RW_ERROR_INVALID, "name", "NUL" },
    { EBC ("'tables': [" TABLE ("t", 4, 1, ", 'weight_init_min': 1") "]"), RW_ERROR_INVALID,
      "embedding_bags.t", "weight_init_max 0.5" },
    { MODULE ("PositionWeightedModule", "'max_feature_length': 0"), RW_ERROR_INVALID,
      "max_feature_length", "is 0" },
    { MODULE ("KTRegroupAsDict", "'groups': [['a']], 'keys': []"), RW_ERROR_INVALID, "1 groups",
      "0 keys" },
    { MODULE ("KTRegroupAsDict", "'groups': [['a'], ['a']], 'keys': ['x', 'x']"), RW_ERROR_INVALID,
      "'x'", "two groups" },
    { MODULE ("EmbeddingTower", ""), RW_ERROR_UNSUPPORTED, "unknown typename", "'EmbeddingTower'" },
    { MODULE ("", ""), RW_ERROR_INVALID, "typename", "empty" },
    { "{'modules': {}}", RW_ERROR_INVALID, "set of modules", "not one" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      GError *error = NULL;
      CHECK (try_deserialize (cases[i].json, &rw_device_cpu, &error) == NULL);
      CHECK_ERROR (error, cases[i].code, cases[i].place, cases[i].cause);
    }
}

static void
a_serializer_takes_only_its_own_kind_and_format (void)
{
  const RwSerializerInterface *pea = &rw_pea_json_serializer, *thrift = &rw_ebc_thrift_serializer;
  g_autoptr (GBytes) json = json_bytes (EBC_ON ("null"));
  g_autoptr (RwModule) ebc = deserialize (EBC_ON ("null"), NULL);
  GError *error = NULL;

  CHECK (pea->deserialize (pea, json, NULL, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "PooledEmbeddingArch", "EmbeddingBagCollection");
  CHECK (pea->serialize (pea, ebc, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "PooledEmbeddingArch", "EmbeddingBagCollection");
  CHECK (thrift->deserialize (thrift, json, NULL, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "Thrift");
  CHECK (rw_module_get_config (ebc, &rw_pea_config_descriptor) == NULL);
}

static void
the_registry_finds_ours_and_takes_others (void)
{
  GError *error = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      const char *name = kinds[i].json->type_name;
      CHECK (rw_serializer_find (name, RW_SERIALIZER_FORMAT_JSON, NULL) == kinds[i].json);
      CHECK (rw_serializer_find (strrchr (name, '.') + 1, RW_SERIALIZER_FORMAT_THRIFT, NULL)
             == kinds[i].thrift);
    }

  static RwSerializerInterface impostor, cousin;
  impostor = cousin = rw_ebc_json_serializer;
  cousin.type_name = "acme.EmbeddingBagCollection";
  CHECK (!rw_serializer_register (&impostor, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "already");
  CHECK (rw_serializer_register (&cousin, NULL) && rw_serializer_register (&cousin, NULL));
  CHECK (rw_serializer_find (cousin.type_name, RW_SERIALIZER_FORMAT_JSON, NULL) == &cousin);
  CHECK (rw_serializer_find ("EmbeddingBagCollection", RW_SERIALIZER_FORMAT_JSON, NULL)
         == &rw_ebc_json_serializer);

  CHECK (rw_serializer_find ("KTRegroupAsDic", RW_SERIALIZER_FORMAT_JSON, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "did you mean 'KTRegroupAsDict'");
}

static guint n_json_allocations;

static void *
count_json_allocation (size_t size)
{
  n_json_allocations++;
  return malloc (size);
}

static void
a_config_is_parsed_once (void)
{
  g_autoptr (GBytes) json
      = json_bytes ("{'modules': {'a': " EBC_ON ("'cpu'") ", 'b': " EBC_ON ("'cpu'") "}}");
  cJSON_InitHooks (&(cJSON_Hooks){ count_json_allocation, free });
  cJSON_Delete (cJSON_ParseWithLength (g_bytes_get_data (json, NULL), g_bytes_get_size (json)));
  guint n_in_one_parse = n_json_allocations;

  n_json_allocations = 0;
  g_autoptr (GError) error = NULL;
  g_autoptr (RwModelConfig) config = rw_model_config_parse (json, &error);
  cJSON_InitHooks (NULL);
  REQUIRE_OK (config, error);
  CHECK (n_in_one_parse > 0);
  CHECK_INT (n_json_allocations, n_in_one_parse);
}

static guint n_wrapped_calls;

static RwModule *
deserialize_wrapped (const RwSerializerInterface *self, GBytes *bytes, const RwDevice *device,
                     GError **error)
{
  n_wrapped_calls++;
  return rw_serializer_default_deserialize (self, bytes, device, error);
}

static void
a_serializer_of_ones_own_gets_its_modules_bytes (void)
{
  static RwSerializerInterface wrapped;
  wrapped = rw_pw_json_serializer;
  wrapped.type_name = "test.Wrapped";
  wrapped.deserialize = deserialize_wrapped;
  g_autoptr (GError) error = NULL;
  REQUIRE_OK (rw_serializer_register (&wrapped, &error), error);

  g_autoptr (GBytes) json
      = json_bytes ("{'modules': {'a': " MODULE ("test.Wrapped", "'max_feature_length': 5") "}}");
  g_autoptr (RwModelConfig) config = rw_model_config_parse (json, &error);
  REQUIRE_OK (config, error);
  CHECK_INT (n_wrapped_calls, 1);
  CHECK_INT (rw_weight_get_dim (rw_module_get_weight (rw_model_config_get_module (config, 0), 0)),
             5);
}

static void
is_weighted_needs_no_flag_to_be_true (void)
{
  RwString feature = rw_string ("a");
  RwTableConfig table = { .num_embeddings = 2,
                          .embedding_dim = 4,
                          .name = rw_string ("t"),
                          .feature_names = { &feature, 1 } };
  RwEbcConfig config = { .tables = { &table, 1 }, .is_weighted = true };

  g_autoptr (GError) error = NULL;
  g_autoptr (RwModule) module = rw_module_new (&rw_ebc_json_serializer, &config, NULL, &error);
  REQUIRE_OK (module, error);
  const RwEbcConfig *kept = rw_module_get_config (module, &rw_ebc_config_descriptor);
  CHECK (kept->is_weighted && kept->has.is_weighted);

  for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_JSON; protocol++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      g_autoptr (GBytes) bytes = rw_ebc_config_encode (&config, protocol, &error);
      REQUIRE_OK (bytes, error);
      const RwEbcConfig *saved
          = rw_decode (&rw_ebc_config_descriptor, g_bytes_get_data (bytes, NULL),
                       g_bytes_get_size (bytes), protocol, NULL, arena, &error);
      REQUIRE_OK (saved, error);
      CHECK (saved->is_weighted);
    }
}

RW_TEST_MAIN (RW_TEST (is_weighted_needs_no_flag_to_be_true),
              RW_TEST (every_kind_round_trips_on_cpu_and_meta),
              RW_TEST (device_follows_the_argument_then_the_record),
              RW_TEST (device_strings_parse_or_are_refused),
              RW_TEST (initial_weights_are_torchrecs), RW_TEST (meta_allocates_no_weights),
              RW_TEST (bad_configs_name_their_fault), RW_TEST (a_config_is_parsed_once),
              RW_TEST (a_serializer_of_ones_own_gets_its_modules_bytes),
              RW_TEST (a_serializer_takes_only_its_own_kind_and_format),
              RW_TEST (the_registry_finds_ours_and_takes_others))
