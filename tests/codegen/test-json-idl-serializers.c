/* Serializers generated from idl/modules.thrift's JSON IDL, against those in librecwire. */
#include "modules.rw.h"
#include "tests/support/rw-test.h"

static gboolean
declare_nothing (G_GNUC_UNUSED RwModule *module, G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

/* The library keeps its classes to itself, and a module's bytes do not depend on its class. */
#define DEFINE_CLASS(name) \
  const RwModuleClass name = { .size = sizeof (RwModuleClass), .declare = declare_nothing }

DEFINE_CLASS (rw_ebc_class);
DEFINE_CLASS (rw_ec_class);
DEFINE_CLASS (rw_embedding_bag_class);
DEFINE_CLASS (rw_embedding_class);
DEFINE_CLASS (rw_fp_ebc_class);
DEFINE_CLASS (rw_fused_ebc_class);
DEFINE_CLASS (rw_hash_zch_class);
DEFINE_CLASS (rw_mc_ebc_class);
DEFINE_CLASS (rw_mc_ec_class);
DEFINE_CLASS (rw_mch_class);
DEFINE_CLASS (rw_pea_class);
DEFINE_CLASS (rw_pw_class);
DEFINE_CLASS (rw_pw_pea_class);
DEFINE_CLASS (rw_pw_processor_class);
DEFINE_CLASS (rw_pwc_class);
DEFINE_CLASS (rw_regroup_class);

static GBytes *
convert (const RwSerializerInterface *reader, const RwSerializerInterface *writer, GBytes *bytes)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwModule) module = reader->deserialize (reader, bytes, &rw_device_meta, &error);
  REQUIRE_OK (module, error);
  GBytes *result = writer->serialize (writer, module, &error);
  REQUIRE_OK (result, error);
  return result;
}

static const RwSerializerInterface *
find_in_library (const RwSerializerInterface *ours)
{
  g_autoptr (GError) error = NULL;
  const RwSerializerInterface *theirs = rw_serializer_find (ours->type_name, ours->format, &error);
  REQUIRE_OK (theirs, error);
  REQUIRE (theirs != ours && theirs->config_type != ours->config_type);
  return theirs;
}

static void
check_same_bytes (const RwSerializerInterface *json, const RwSerializerInterface *thrift,
                  const char *path)
{
  g_autoptr (GBytes) config = rw_test_read_source_file (path);
  g_autoptr (GBytes) expected_thrift
      = convert (find_in_library (json), find_in_library (thrift), config);
  g_autoptr (GBytes) expected_json
      = convert (find_in_library (thrift), find_in_library (json), expected_thrift);

  g_autoptr (GBytes) actual_thrift = convert (json, thrift, config);
  g_autoptr (GBytes) actual_json = convert (thrift, json, expected_thrift);
  CHECK (g_bytes_equal (actual_thrift, expected_thrift));
  CHECK (g_bytes_equal (actual_json, expected_json));
}

static void
ebc_gives_the_same_bytes (void)
{
  check_same_bytes (&rw_ebc_json_serializer, &rw_ebc_thrift_serializer,
                    "tests/fixtures/models/ebc-init-bounds/config.json");
}

static void
pea_gives_the_same_bytes (void)
{
  check_same_bytes (&rw_pea_json_serializer, &rw_pea_thrift_serializer,
                    "tests/fixtures/models/pea-position-weights/config.json");
}

RW_TEST_MAIN (RW_TEST (ebc_gives_the_same_bytes), RW_TEST (pea_gives_the_same_bytes))
