/* The values, names and bytes of the code that is generated for the test schemas. */
#include "everything.rw.h"
#include "extras.rw.h"
#include "tests/support/rw-test.h"

#include <math.h>

static void
number_constants_are_exact (void)
{
  G_STATIC_ASSERT (EVERY_ENABLED && EVERY_SMALLEST == -128 && EVERY_PORT == 9090);
  G_STATIC_ASSERT (EVERY_COLOUR_RED == 0 && EVERY_COLOUR_BLUE == 6 && EVERY_COLOUR_INFRARED == -2);
  CHECK_INT (EVERY_FAVOURITE, 6);
  CHECK_INT (EVERY_BIG, 9007199254740993);
  CHECK_INT (EXTRA_LOWEST, G_MININT64);
  CHECK_INT (EXTRA_LEVEL_LOW, G_MININT32);
  CHECK_INT (EXTRA_LEVEL_SAME, EXTRA_LEVEL_VERY_HIGH);
  CHECK_NEAR (EVERY_WHOLE / 2, 1.5, 0);
  CHECK_NEAR (EXTRA_TENTH, 0.1, 0);
  CHECK_NEAR (EXTRA_EARLY, 7, 0);
  CHECK (signbit (EXTRA_NEGATIVE_ZERO));
}

static void
other_constants_are_exact (void)
{
  static const char awkward[] = "*/ ?\?/ \\ é😀 \0"
                                "1 %s";
  REQUIRE (EXTRA_AWKWARD.length == sizeof awkward - 1);
  CHECK (memcmp (EXTRA_AWKWARD.data, awkward, sizeof awkward) == 0);
  CHECK (EXTRA_BYTES.length == 3 && memcmp (EXTRA_BYTES.data, "\xff\x00\x80", 3) == 0);
  CHECK_STR (EVERY_GREETING.data, "say \"héllo\"\n");
  for (int i = 0; i < 16; i++)
    CHECK_INT (EXTRA_ID.bytes[i], 0x11 * i);

  CHECK (EVERY_PRIMES.length == 4 && EVERY_PRIMES.items[3] == 42);
  CHECK (EVERY_NAMES.length == 2 && EVERY_NAMES.keys[1] == EVERY_COLOUR_BLUE);
  CHECK_STR (EVERY_NAMES.values[0].items[1].data, "rot");

  /* A struct constant gets the defaults that it does not override; a union, only if it is empty. */
  CHECK_INT (EXTRA_ITEMS.items[1].id.bytes[15], 0xff);
  CHECK (EXTRA_BY_LIST.values[0].has.number && !EXTRA_BY_LIST.values[0].has.text);
  CHECK (!EXTRA_BY_LIST.values[1].has.number && EXTRA_BY_LIST.values[1].has.text);
}

static void
check_defaults (const EveryDefaults *value)
{
  CHECK (!value->has.nickname && value->has.retries && value->active);
  CHECK_INT (value->retries, 3);
  CHECK_NEAR (value->ratio, 0.0025, 0);
  CHECK_STR (value->greeting.data, EVERY_GREETING.data);
  CHECK_INT (value->colour, 5);
  CHECK (value->primes.length == 3 && value->primes.items[2] == 5);
  CHECK (value->limits.length == 1 && value->limits.values[0] == 64);
  CHECK (value->position->x == -3 && value->position->y == 7);
  CHECK_INT (value->unit, COMMON_UNIT_FOOT);
}

static void
init_and_decode_give_the_defaults (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  EveryDefaults value;
  every_defaults_init (&value);
  check_defaults (&value);

  const EveryDefaults *decoded
      = every_defaults_decode ("\x15\x02", 3, RW_PROTOCOL_COMPACT, NULL, arena, &error);
  REQUIRE_OK (decoded, error);
  CHECK_INT (decoded->id, 1);
  check_defaults (decoded);
}

static void
a_unions_default_gives_way_to_the_input (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  ExtraChoice choice;
  extra_choice_init (&choice);
  CHECK (choice.has.text);
  CHECK_STR (choice.text.data, "none");

  const ExtraChoice *decoded
      = extra_choice_decode ("\x15\x08", 3, RW_PROTOCOL_COMPACT, NULL, arena, &error);
  REQUIRE_OK (decoded, error);
  CHECK (decoded->has.number && decoded->number == 4 && !decoded->has.text);
}

static void
check_json (const RwDescriptor *type, gconstpointer value, const char *expected)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) json = rw_encode (type, value, RW_PROTOCOL_JSON, &error);
  REQUIRE_OK (json, error);
  g_autofree char *text = g_strndup (g_bytes_get_data (json, NULL), g_bytes_get_size (json));
  CHECK_STR (text, expected);
}

static void
renamed_members_keep_their_idl_names (void)
{
  ExtraKeywords value = {
    .int__ = 1,
    .int_ = 2,
    .has.int_ = true,
    .class_ = rw_string ("c"),
    .has.class_ = true,
    .has_ = true,
    .errno_ = 5,
    .linux_ = 6,
    .NULL_ = 7,
    .EXTRA_LATE_ = 8,
    .gint32_ = 11,
    .list = 12,
  };
  check_json (
      &extra_keywords_descriptor, &value,
      "{\"int\": 1, \"int_\": 2, \"class\": \"c\", \"has\": true, \"errno\": 5, \"linux\": 6, "
      "\"NULL\": 7, \"EXTRA_LATE\": 8, \"gint32\": 11, \"list\": 12}");
}

static void
a_container_typedef_is_a_top_level_type (void)
{
  RwStringList structural = { (RwString[]){ rw_string ("a"), rw_string ("b") }, 2 };
  CommonTags tags = structural;
  check_json (&common_tags_descriptor, &tags, "[\"a\", \"b\"]");
}

static void
check_golden (const char *schema, const RwDescriptor *type, const char *extension,
              RwProtocol protocol)
{
  g_autofree char *sample_path = g_strdup_printf ("tests/codegen/samples/%s.json", schema);
  g_autofree char *golden_path = g_strdup_printf ("tests/codegen/golden/%s.%s", schema, extension);
  g_autoptr (GBytes) sample = rw_test_read_source_file (sample_path);
  g_autoptr (GBytes) golden = rw_test_read_source_file (golden_path);
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;

  gconstpointer values[2];
  values[0] = rw_decode (type, g_bytes_get_data (sample, NULL), g_bytes_get_size (sample),
                         RW_PROTOCOL_JSON, NULL, arena, &error);
  REQUIRE_OK (values[0], error);
  values[1] = rw_decode (type, g_bytes_get_data (golden, NULL), g_bytes_get_size (golden), protocol,
                         NULL, arena, &error);
  REQUIRE_OK (values[1], error);

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    {
      g_autoptr (GBytes) bytes = rw_encode (type, values[i], protocol, &error);
      REQUIRE_OK (bytes, error);
      CHECK_MSG (g_bytes_equal (bytes, golden), "the bytes differ from %s", golden_path);
    }
}

/* `recwire-gen encode` made the goldens, so this also holds its descriptors to the generated ones.
 */
static void
generated_code_gives_the_golden_bytes (void)
{
  check_golden ("everything", &every_everything_descriptor, "binary", RW_PROTOCOL_BINARY);
  check_golden ("everything", &every_everything_descriptor, "compact", RW_PROTOCOL_COMPACT);
  check_golden ("extras", &extra_annotated_descriptor, "binary", RW_PROTOCOL_BINARY);
  check_golden ("extras", &extra_annotated_descriptor, "compact", RW_PROTOCOL_COMPACT);
}

RW_TEST_MAIN (RW_TEST (number_constants_are_exact), RW_TEST (other_constants_are_exact),
              RW_TEST (init_and_decode_give_the_defaults),
              RW_TEST (a_unions_default_gives_way_to_the_input),
              RW_TEST (renamed_members_keep_their_idl_names),
              RW_TEST (a_container_typedef_is_a_top_level_type),
              RW_TEST (generated_code_gives_the_golden_bytes))
