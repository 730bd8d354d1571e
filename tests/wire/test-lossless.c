/* Values that pass through a program which knows only part of their schema. */
#include "lossless.rw.h"
#include "tests/wire/random-schema.h"
#include "tests/wire/wire-checks.h"

#define ITEM half_item_descriptor
#define BASKET half_basket_descriptor
#define NOTHING half_nothing_descriptor

#define CHECK_BECOMES(type, from, input, to, output) \
  check_transcodes (&(type), from, input, to, output, __FILE__, __LINE__)
#define CHECK_SURVIVES(type, protocol, input) CHECK_BECOMES (type, protocol, input, protocol, input)

static void
absent_fields_hold_their_defaults_and_are_not_written (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  HalfItem *item = decode_text (&ITEM, COMPACT, "16 0e 00", NULL, arena);
  CHECK (item->count == 7 && item->price == 0.5 && item->size->width == 2);
  CHECK (item->absent.name && item->absent.count && item->absent.price && item->absent.size);
  CHECK (item->kept.original.length == 0);
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 0e 00");
  CHECK_WRITES (ITEM, rw_copy (&ITEM, item, arena, NULL), JSON, NULL, "{\"id\": 7}");
  CHECK_SURVIVES (ITEM, COMPACT, "16 0e 18 00 15 0e 00");
}

static void
a_change_to_an_absent_field_is_written (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  HalfItem *item = decode_text (&ITEM, COMPACT, "16 0e 00", NULL, arena);
  item->name = rw_string ("a");
  item->sizes.length = 0;
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 0e 18 01 61 39 05 00");
  half_item_set_count (item, 7);
  half_item_set_kept (item, false);
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 0e 18 01 61 15 0e 29 05 42 00");
}

static void
unknown_fields_keep_their_places_beside_a_change (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  HalfItem *item = decode_text (&ITEM, COMPACT, "16 0e 31 0c 50 15 02 00 00", NULL, arena);
  REQUIRE (item->kept.unknown.length == 2 && item->kept.unknown.items[1].id == 40);
  half_item_set_count (item, 1);
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 0e 25 02 11 0c 50 15 02 00 00");
  CHECK_WRITES (ITEM, item, BINARY, NULL,
                "0a0001 0000000000000007 080003 00000001 020004 01 0c0028 080001 00000001 00 00");
  item->kept.unknown.length = 0;
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 0e 25 02 00");
}

static void
a_field_of_another_type_is_kept_until_it_is_set (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  HalfItem *item = decode_text (&ITEM, COMPACT, "16 0e 28 01 61 00", NULL, arena);
  item->id = 8;
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 10 28 01 61 00");
  item->count = 1;
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 10 25 02 00");
}

static void
a_union_keeps_an_unknown_member_until_another_is_set (void)
{
  CHECK_SURVIVES (BASKET, COMPACT, "1c 25 02 00 15 02 00");
  CHECK_SURVIVES (BASKET, COMPACT, "1c 00 29 1c 00 00");
  CHECK_SURVIVES (BASKET, APACHE_JSON, "{\"1\":{\"rec\":{}},\"9\":{\"lst\":[\"tf\",1,1]}}");

  g_autoptr (RwArena) arena = rw_arena_new ();
  HalfBasket *basket = decode_text (&BASKET, COMPACT, "1c 25 02 00 00", NULL, arena);
  basket->pick->has.number = true;
  CHECK_WRITES (BASKET, basket, COMPACT, NULL, "1c 15 00 00 00");
  half_pick_set_text (basket->pick, rw_string ("a"));
  CHECK_WRITES (BASKET, basket, COMPACT, NULL, "1c 38 01 61 00 00");
  half_pick_init (basket->pick);
  CHECK_WRITES (BASKET, basket, COMPACT, NULL, "00");
}

static void
another_writers_spelling_lasts_until_the_value_changes (void)
{
  /* Out of order, repeated, padded, and with an old list of bools. */
  const char *input = "35 02 06 02 8e00 25 04 59 22 01 00 00";
  g_autoptr (RwArena) arena = rw_arena_new ();
  HalfItem *item = decode_text (&ITEM, COMPACT, input, NULL, arena);
  CHECK_WRITES (ITEM, item, COMPACT, NULL, input);
  item->marks.items[1] = true;
  CHECK_WRITES (ITEM, item, COMPACT, NULL, "16 0e 25 04 59 21 01 01 00");
}

static void
json_holds_what_was_kept (void)
{
  CHECK_BOTH_WAYS (ITEM, COMPACT, "16 0e 35 02 00",
                   "{\"id\": 7, \"$kept\": {\"protocol\": \"compact\", \"unknown\": [{\"id\": 4, "
                   "\"kind\": \"i32\", \"bytes\": \"Ag==\"}], \"original\": \"\"}}");
  CHECK_BOTH_WAYS (half_size_descriptor, COMPACT, "15 02 15 04 00", "[1, 2]");
  CHECK_BOTH_WAYS (half_size_descriptor, COMPACT, "15 02 00", "{\"width\": 1}");
}

static void
kept_bytes_are_checked_before_they_are_written (void)
{
  static const char *const fields[][2] = {
    { "\"kind\": \"i32\", \"bytes\": \"\"", "truncated" },
    { "\"kind\": \"i32\", \"bytes\": \"AAA=\"", "trailing bytes" },
    { "\"kind\": 99, \"bytes\": \"AA==\"", "99 is unknown" },
  };
  GError *error = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      g_autofree char *json = g_strdup_printf (
          "{\"$kept\": {\"protocol\": \"compact\", \"unknown\": [{\"id\": 4, %s}]}}", fields[i][0]);
      CHECK (transcode (&NOTHING, JSON, json, BINARY, &error) == NULL);
      CHECK_ERROR (error, RW_ERROR_INVALID, "(field 4): ", fields[i][1]);
    }
  CHECK_BECOMES (NOTHING, JSON, "{\"$kept\": {\"protocol\": \"compact\", \"original\": \"FQIA\"}}",
                 COMPACT, "00");
  CHECK (transcode (&NOTHING, COMPACT, "18 01 61 00", APACHE_JSON, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "(field 1): ", "apache-json");
}

static gconstpointer
decode_or_stop (const RwDescriptor *type, RwProtocol protocol, GBytes *bytes, RwArena *arena)
{
  GError *error = NULL;
  gconstpointer value = decode_bytes (type, protocol, bytes, NULL, arena, &error);
  REQUIRE_OK (value, error);
  return value;
}

static void
check_same_bytes (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, GBytes *input)
{
  g_autoptr (GBytes) output = encode_exactly (type, value, protocol);
  REQUIRE (g_bytes_equal (output, input));
}

static void
any_value_survives_any_part_of_its_schema (void)
{
  static const RwProtocol protocols[] = { BINARY, COMPACT, APACHE_JSON };
  for (int i = 0; i < 1500; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      RwProtocol protocol = protocols[i % 3];
      const RwDescriptor *type = random_struct_type (arena, 4);
      const RwDescriptor *part = random_lossless_part (arena, type);
      gconstpointer value = random_value (arena, type);
      g_autoptr (GBytes) input = encode_exactly (type, value, protocol);

      RwArena *passing = rw_arena_new ();
      const guint8 *known
          = rw_copy (part, decode_or_stop (part, protocol, input, passing), arena, NULL);
      rw_arena_free (passing);
      REQUIRE (((const RwKept *) (known + part->kept_offset))->original.length == 0);
      check_same_bytes (part, known, protocol, input);

      g_autoptr (GBytes) json = encode_exactly (part, known, JSON);
      check_same_bytes (part, decode_or_stop (part, JSON, json, arena), protocol, input);
      if (protocol == APACHE_JSON)
        continue;

      RwProtocol other = protocol == BINARY ? COMPACT : BINARY;
      g_autoptr (GBytes) translated = encode_exactly (part, known, other);
      REQUIRE (values_match (type, decode_or_stop (type, other, translated, arena), value));
    }
}

static void
whatever_decodes_gives_the_same_bytes (void)
{
  guint n_respelled = 0;
  for (int i = 0; i < 600; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      RwProtocol protocol = i % 2 ? COMPACT : BINARY;
      const RwDescriptor *type = random_struct_type (arena, 3);
      const RwDescriptor *part = random_lossless_part (arena, type);
      g_autoptr (GBytes) bytes = encode_exactly (type, random_value (arena, type), protocol);
      for (int j = 0; j < 20; j++)
        {
          g_autoptr (GBytes) mutant = mutate (bytes);
          const guint8 *known = decode_bytes (part, protocol, mutant, NULL, arena, NULL);
          if (known == NULL)
            continue;
          check_same_bytes (part, known, protocol, mutant);
          n_respelled += ((const RwKept *) (known + part->kept_offset))->original.length > 0;
        }
    }
  CHECK (n_respelled > 20);
}

RW_TEST_MAIN (RW_TEST (absent_fields_hold_their_defaults_and_are_not_written),
              RW_TEST (a_change_to_an_absent_field_is_written),
              RW_TEST (unknown_fields_keep_their_places_beside_a_change),
              RW_TEST (a_field_of_another_type_is_kept_until_it_is_set),
              RW_TEST (a_union_keeps_an_unknown_member_until_another_is_set),
              RW_TEST (another_writers_spelling_lasts_until_the_value_changes),
              RW_TEST (json_holds_what_was_kept),
              RW_TEST (kept_bytes_are_checked_before_they_are_written),
              RW_TEST (any_value_survives_any_part_of_its_schema),
              RW_TEST (whatever_decodes_gives_the_same_bytes))
