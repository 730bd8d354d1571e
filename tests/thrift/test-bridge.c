/* Good values through the bridge, on our protocols and on Apache's. */
#include "everything.rw.h"
#include "modules.rw.h"
#include "tests/interop/recwire-cases.h"
#include "tests/thrift/bridge-checks.h"
#include "tests/wire/random-schema.h"

#include <thrift/c_glib/protocol/thrift_multiplexed_protocol.h>

static void
check_both_ways (const RwDescriptor *type, gconstpointer value)
{
  for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
    {
      g_autoptr (GBytes) encoded = must_encode (type, value, flavour->protocol);
      g_autoptr (ThriftProtocol) protocol = open_flavour (flavour, encoded);
      GError *error = NULL;
      REQUIRE_OK (rw_thrift_write (type, value, protocol, &error), error);
      g_autoptr (GBytes) written = take_output (protocol);
      REQUIRE (g_bytes_equal (written, encoded));

      check_read (type, value, protocol);
      REQUIRE (get_position (protocol) == g_bytes_get_size (encoded));
    }
}

/* Random types are trees. */
static gboolean
holds_uuid (const RwDescriptor *type)
{
  for (guint32 i = 0; i < type->n_fields; i++)
    if (holds_uuid (type->fields[i].type))
      return TRUE;
  return type->kind == RW_KIND_UUID || (type->kind == RW_KIND_MAP && holds_uuid (type->key))
         || (type->element != NULL && holds_uuid (type->element));
}

static void
check_uuid_refused (const RwDescriptor *type, gconstpointer value, const char *message)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GBytes) encoded = must_encode (type, value, COMPACT);
  g_autoptr (ThriftProtocol) protocol = open_bounded (COMPACT, encoded);
  GError *error = NULL;
  CHECK (!rw_thrift_write (type, value, protocol, &error));
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, message);
  CHECK (rw_thrift_read (type, protocol, NULL, arena, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, message);

  g_autoptr (GBytes) written = take_output (protocol);
  CHECK (g_bytes_get_size (written) == 0 && get_position (protocol) == 0);
}

static void
any_type_without_a_uuid_moves_as_the_codecs_move_it (void)
{
  int n_moved = 0;
  for (int i = 0; i < 1500; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_type (arena, 3);
      gpointer value = random_value (arena, type);
      if (holds_uuid (type))
        check_uuid_refused (type, value, "no uuid type");
      else
        check_both_ways (type, value);
      n_moved += !holds_uuid (type);
    }
  CHECK (n_moved > 500 && n_moved < 1500);
}

static void
a_uuid_is_refused_by_its_path (void)
{
  static const RwDescriptor list = {
    .name = "list<uuid>",
    .kind = RW_KIND_LIST,
    .size = sizeof (RwBinary),
    .element = &rw_uuid_descriptor,
  };
  static const RwField field = { .name = "owners", .type = &list, .id = 1 };
  static const RwDescriptor type = {
    .name = "Item",
    .kind = RW_KIND_STRUCT,
    .size = sizeof (RwBinary),
    .fields = &field,
    .n_fields = 1,
  };
  check_uuid_refused (&type, &(RwBinary){ 0 }, "owners[]: Apache's c_glib has no uuid type");
}

static void
what_apaches_code_loses_survives (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RecwireCase built = build_recwire_case ("beyond-c-glib", COMPACT, arena);
  const EveryEverything *value = built.value;
  REQUIRE (strlen (value->scalars->text.data) < value->scalars->text.length);
  check_both_ways (built.type, value);
}

static void
unknown_fields_of_any_type_are_skipped (void)
{
  for (int i = 0; i < 300; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_struct_type (arena, 3);
      if (type->kind == RW_KIND_UNION || holds_uuid (type))
        continue;
      gpointer value = random_value (arena, type);
      for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
        {
          g_autoptr (GBytes) encoded = must_encode (type, value, flavour->protocol);
          g_autoptr (ThriftProtocol) protocol = open_flavour (flavour, encoded);
          check_read (&every_empty_descriptor, &(EveryEmpty){ 0 }, protocol);
          CHECK_INT (get_position (protocol), g_bytes_get_size (encoded));
        }
    }
}

static void
each_release_reads_the_other (void)
{
  const char *pairs[][2] = { { "old", "old-as-new" }, { "new", "new-as-old" } };
  g_autoptr (RwArena) arena = rw_arena_new ();
  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++)
    for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
      {
        RecwireCase written = build_recwire_case (pairs[i][0], flavour->protocol, arena);
        RecwireCase expected = build_recwire_case (pairs[i][1], flavour->protocol, arena);
        g_autoptr (GBytes) encoded = must_encode (written.type, written.value, flavour->protocol);
        g_autoptr (ThriftProtocol) protocol = open_flavour (flavour, encoded);
        check_read (expected.type, expected.value, protocol);
      }
}

static void
it_works_through_a_decorator (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RecwireCase built = build_recwire_case ("everything", COMPACT, arena);
  g_autoptr (GBytes) encoded = must_encode (built.type, built.value, COMPACT);
  g_autoptr (ThriftProtocol) inner = open_bounded (COMPACT, encoded);
  g_autoptr (ThriftProtocol) protocol = g_object_new (THRIFT_TYPE_MULTIPLEXED_PROTOCOL, "protocol",
                                                      inner, "service-name", "shop", NULL);

  check_read (built.type, built.value, protocol);
  CHECK (rw_thrift_write (built.type, built.value, protocol, NULL));
  g_autoptr (GBytes) written = take_output (inner);
  CHECK (g_bytes_equal (written, encoded));
}

static void
a_bad_value_gets_the_encoders_error_and_writes_nothing (void)
{
  EveryScalars good = { 0 }, bad = { .text = rw_string ("\xff") };
  EveryShape two = { .has = { .radius = true, .label = true } };
  EveryTree loop = { .twin = &loop };
  const EveryEverything values[] = {
    { .scalars = NULL },
    { .scalars = &bad },
    { .scalars = &good, .shapes = { &two, 1 } },
    { .scalars = &good, .shapes = { NULL, 1 } },
    { .scalars = &good, .tree = &loop },
  };

  g_autoptr (ThriftProtocol) protocol = open_bounded (BINARY, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    {
      g_autoptr (GError) expected = NULL;
      GError *error = NULL;
      REQUIRE (rw_encode (&every_everything_descriptor, &values[i], BINARY, &expected) == NULL);
      CHECK (!rw_thrift_write (&every_everything_descriptor, &values[i], protocol, &error));
      CHECK_ERROR (error, expected->code, expected->message);
    }
  g_autoptr (GBytes) written = take_output (protocol);
  CHECK_INT (g_bytes_get_size (written), 0);
}

static void
ten_times_a_large_config_completes (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwEbcConfig *small = build_recwire_case ("ebc", COMPACT, arena).value;
  RwEbcConfig large = { .tables.length = 50000 };
  large.tables.items = rw_arena_alloc (arena, large.tables.length, sizeof (RwTableConfig), NULL);
  for (gsize i = 0; i < large.tables.length; i++)
    {
      large.tables.items[i] = small->tables.items[i % small->tables.length];
      large.tables.items[i].num_embeddings = (gint64) i;
    }
  check_both_ways (&rw_ebc_config_descriptor, &large);
}

RW_TEST_MAIN (RW_TEST (any_type_without_a_uuid_moves_as_the_codecs_move_it),
              RW_TEST (a_uuid_is_refused_by_its_path), RW_TEST (what_apaches_code_loses_survives),
              RW_TEST (unknown_fields_of_any_type_are_skipped),
              RW_TEST (each_release_reads_the_other), RW_TEST (it_works_through_a_decorator),
              RW_TEST (a_bad_value_gets_the_encoders_error_and_writes_nothing),
              RW_TEST (ten_times_a_large_config_completes))
