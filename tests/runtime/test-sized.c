/* Structs that start with their size: those of other releases, and sizes that were never set. */
#include "tests/runtime/models.h"

#define MODEL EBC ("'tables': [" TABLE ("t", 4, 1, "") "]")

/* Unset, a pointer's, and one that ends inside a member. */
static const gsize wrong_sizes[] = { 0, sizeof (gpointer), 2 * sizeof (gsize) + 1 };

#define CHECK_SIZE_REFUSED(Type, call)                           \
  G_STMT_START                                                   \
  {                                                              \
    CHECK (!(call));                                             \
    CHECK_ERROR (error, RW_ERROR_INVALID, "sizeof (" #Type ")"); \
  }                                                              \
  G_STMT_END

static void
options_and_limits_need_their_size (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const char *path = rw_test_scratch_path ("model.rwm");
  GError *error = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (wrong_sizes); i++)
    {
      RwExportOptions options = { wrong_sizes[i], .no_weights = TRUE };
      CHECK_SIZE_REFUSED (RwExportOptions, rw_model_export (model, path, &options, &error));

      RwReplayReport report = { .size = wrong_sizes[i] };
      CHECK_SIZE_REFUSED (RwReplayReport, rw_model_replay_sample (model, &report, &error));

      RwLimits limits = { wrong_sizes[i], .max_depth = 1 };
      CHECK_SIZE_REFUSED (RwLimits, rw_decode (&rw_i32_descriptor, "1", 1, RW_PROTOCOL_JSON,
                                               &limits, arena, &error));
    }
}

/* A later release could not otherwise tell whether they have the functions that it adds. */
static void
tables_of_functions_need_their_size (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, &rw_device_meta);
  g_autoptr (RwWeightSource) source = new_counting_source (model);
  const RwExportOptions options = { sizeof options, .source = source };
  const char *path = rw_test_scratch_path ("model.rwm");

  RwSerializerInterface serializer = rw_pw_json_serializer;
  RwModuleClass module_class = *serializer.module_class;
  serializer.module_class = &module_class;
  const RwPwConfig config = { .max_feature_length = 1 };

  GError *error = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (wrong_sizes); i++)
    {
      source->size = module_class.size = wrong_sizes[i];
      CHECK_SIZE_REFUSED (RwWeightSource, rw_model_export (model, path, &options, &error));
      CHECK_SIZE_REFUSED (RwModuleClass, rw_module_new (&serializer, &config, NULL, &error));
    }
}

static void
a_shorter_struct_lacks_later_options (void)
{
  g_autoptr (RwModel) model = open_counting_model (MODEL, NULL);
  const RwContextOptions options = {
    .size = offsetof (RwContextOptions, truncate),
    .bad_ids = RW_BAD_IDS_SKIP,
    .bounds = &(RwBounds){ .max_batch = 1 },
  };
  GError *error = NULL;
  g_autoptr (RwContext) context = rw_context_new (model, &options, &error);
  REQUIRE_OK (context, error);
  CHECK_RUN (context, "{'keys': ['t'], 'lengths': [1, 1], 'values': [2, 4]}", "3; 0");
}

RW_TEST_MAIN (RW_TEST (options_and_limits_need_their_size),
              RW_TEST (tables_of_functions_need_their_size),
              RW_TEST (a_shorter_struct_lacks_later_options))
