/* Serializers that release 1.0 generated must keep building and running against librecwire. */
#include "frozen-module.rw.h"
#include "tests/support/rw-test.h"

#include <recwire/recwire.h>

static const char table_json[] = "{\"typename\": \"frozen.Table\", \"metadata_dict\": "
                                 "{\"rows\": 3, \"dim\": 2, \"device\": \"cpu\"}}";

/* The envelope's two fields, with the config's three inside the second. */
static const char table_compact[] = "\x18\x0c"
                                    "frozen.Table"
                                    "\x18\x0a"
                                    "\x16\x06"
                                    "\x15\x04"
                                    "\x18\x03"
                                    "cpu"
                                    "\x00"
                                    "\x00";

static gboolean
declare (RwModule *module, GError **error)
{
  const FrozenTableConfig *config = rw_module_get_config (module, &frozen_table_config_descriptor);
  RwTableSpec table = {
    .size = sizeof table,
    .name = "weight",
    .n_rows = config->rows,
    .dim = config->dim,
    .layout = RW_ROW_LAYOUT_FP32,
    .init_min = 0.5,
    .init_max = 0.5,
  };
  return rw_module_add_table (module, &table, error);
}

const RwModuleClass frozen_table_class = { .size = sizeof (RwModuleClass), .declare = declare };

static void
check_converts (const RwSerializerInterface *from, GBytes *input, const RwSerializerInterface *to,
                GBytes *expected)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwModule) module = from->deserialize (from, input, NULL, &error);
  REQUIRE_OK (module, error);
  g_autoptr (GBytes) output = to->serialize (to, module, &error);
  REQUIRE_OK (output, error);
  CHECK (g_bytes_equal (output, expected));
}

static void
its_serializers_read_and_write_the_same_bytes (void)
{
  g_autoptr (GBytes) json = g_bytes_new_static (table_json, sizeof table_json - 1);
  g_autoptr (GBytes) compact = g_bytes_new_static (table_compact, sizeof table_compact - 1);

  check_converts (&frozen_table_json_serializer, json, &frozen_table_thrift_serializer, compact);
  check_converts (&frozen_table_thrift_serializer, compact, &frozen_table_json_serializer, json);
}

static void
the_registry_takes_its_serializers (void)
{
  g_autoptr (GError) error = NULL;
  for (const RwSerializerInterface *const *each = frozen_frozen_module_serializers; *each != NULL;
       each++)
    REQUIRE_OK (rw_serializer_register (*each, &error), error);

  g_autoptr (GBytes) compact = g_bytes_new_static (table_compact, sizeof table_compact - 1);
  g_autoptr (RwModule) module = rw_deserialize (compact, NULL, &error);
  REQUIRE_OK (module, error);

  float row[2];
  REQUIRE_OK (rw_weight_read_rows (rw_module_find_weight (module, "weight"), 2, 1, row, &error),
              error);
  CHECK (row[0] == 0.5F && row[1] == 0.5F);
}

RW_TEST_MAIN (RW_TEST (its_serializers_read_and_write_the_same_bytes),
              RW_TEST (the_registry_takes_its_serializers))
