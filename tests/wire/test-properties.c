/* What must hold for any schema and any value, in every protocol. */
#include "tests/wire/random-schema.h"
#include "tests/wire/wire-checks.h"

#define DEPTH 4

static void
check_round_trip (const RwDescriptor *type, gconstpointer value, RwProtocol protocol)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  GBytes *bytes = encode_exactly (type, value, protocol);
  gpointer decoded = decode_bytes (type, protocol, bytes, NULL, arena, &error);
  g_bytes_unref (bytes);
  REQUIRE_OK (decoded, error);
  REQUIRE (values_match (type, decoded, value));
}

static void
values_survive_a_round_trip (void)
{
  for (int i = 0; i < 3000; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_type (arena, DEPTH);
      gpointer value = random_value (arena, type);
      for (RwProtocol protocol = BINARY; protocol <= APACHE_JSON; protocol++)
        check_round_trip (type, value, protocol);
    }
}

/* A list of numbers has its own code, which must agree with that for one number. */
static void
a_list_of_numbers_is_its_elements_in_a_row (void)
{
  const RwDescriptor *elements[] = { &rw_i8_descriptor, &rw_i16_descriptor, &rw_i32_descriptor,
                                     &rw_i64_descriptor, &rw_double_descriptor };
  for (gsize i = 0; i < 200; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *element = elements[i % G_N_ELEMENTS (elements)];
      RwProtocol protocol = i % 2 ? COMPACT : BINARY;
      gsize length = g_rand_int_range (rw_test_rand (), 0, i < 40 ? 3000 : 200);
      g_autoptr (GByteArray) items = g_byte_array_new ();
      g_autoptr (GString) row = g_string_new (NULL);
      for (gsize j = 0; j < length; j++)
        {
          /* One varint of nine bytes sends its neighbours the slow way, so those are rare. */
          gpointer item = random_value (arena, element);
          if (element->kind == RW_KIND_I64 && j % 1500 != 700)
            *(gint64 *) item >>= 8;
          g_autoptr (GBytes) bytes = encode_exactly (element, item, protocol);
          g_autofree char *hex = format_output (protocol, bytes);
          g_byte_array_append (items, item, element->size);
          g_string_append (row, hex);
        }

      RwBinary list = { items->data, length };
      RwDescriptor type
          = { .name = "list", .kind = RW_KIND_LIST, .size = sizeof list, .element = element };
      g_autoptr (GBytes) bytes = encode_exactly (&type, &list, protocol);
      g_autofree char *hex = format_output (protocol, bytes);
      CHECK (g_str_has_suffix (hex, row->str) && strlen (hex) <= row->len + 10);
      check_round_trip (&type, &list, protocol);
    }
}

static void
a_copy_outlives_its_source (void)
{
  for (int i = 0; i < 1000; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_type (arena, DEPTH);
      gpointer value = random_value (arena, type);

      GError *error = NULL;
      RwArena *passing = rw_arena_new ();
      gpointer first = rw_copy (type, value, passing, &error);
      REQUIRE_OK (first, error);
      gpointer second = rw_copy (type, first, arena, &error);
      rw_arena_free (passing);
      REQUIRE_OK (second, error);
      REQUIRE (values_match (type, second, value));
    }
}

static void
an_older_reader_keeps_the_fields_that_it_knows (void)
{
  for (int i = 0; i < 2000; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_struct_type (arena, DEPTH);
      gpointer value = random_value (arena, type);
      RwDescriptor older = *type;
      older.n_fields = g_rand_int_range (rw_test_rand (), 0, (gint32) type->n_fields + 1);

      GError *error = NULL;
      RwProtocol protocol = (RwProtocol[]){ BINARY, COMPACT, APACHE_JSON }[i % 3];
      g_autoptr (GBytes) bytes = encode_exactly (type, value, protocol);
      gpointer decoded = decode_bytes (&older, protocol, bytes, NULL, arena, &error);
      REQUIRE_OK (decoded, error);
      REQUIRE (values_match (&older, decoded, value));
    }
}

static void
check_every_cut (const RwDescriptor *type, RwProtocol protocol, GBytes *bytes)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  for (gsize size = 0; size < g_bytes_get_size (bytes); size++)
    {
      GError *error = NULL;
      g_autoptr (GBytes) cut = g_bytes_new (g_bytes_get_data (bytes, NULL), size);
      CHECK (decode_bytes (type, protocol, cut, NULL, arena, &error) == NULL);
      if (protocol == JSON)
        CHECK_ERROR (error, RW_ERROR_MALFORMED, "line 1, column ");
      else
        CHECK_ERROR (error, RW_ERROR_MALFORMED, "truncated", "(at byte offset ");
      rw_arena_reset (arena);
    }
}

static void
truncation_at_any_offset_is_an_error (void)
{
  const RwDescriptor knows_nothing = { .name = "Empty", .kind = RW_KIND_STRUCT, .size = 1 };
  for (int i = 0; i < 300; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_struct_type (arena, DEPTH - 1);
      RwProtocol protocol = i % 4;
      g_autoptr (GBytes) bytes = encode_exactly (type, random_value (arena, type), protocol);
      check_every_cut (type, protocol, bytes);
      if (protocol != JSON)
        check_every_cut (&knows_nothing, protocol, bytes);
    }
}

/* A union may have lost its member. Then it is left out, or the value cannot be written. */
static void
check_mutant_value (const RwDescriptor *type, gconstpointer value, RwArena *arena)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = rw_encode (type, value, COMPACT, &error);
  if (bytes == NULL)
    {
      CHECK_ERROR (error, RW_ERROR_INVALID, "has no member");
      return;
    }
  gconstpointer again = decode_bytes (type, COMPACT, bytes, NULL, arena, &error);
  REQUIRE_OK (again, error);
  g_autoptr (GBytes) same = encode_exactly (type, again, COMPACT);
  CHECK (g_bytes_equal (same, bytes));
}

/* Gives whether the bytes still held a value. */
static gboolean
check_mutant (const RwDescriptor *type, RwProtocol protocol, GBytes *bytes)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) mutant = mutate (bytes);
  gpointer value = decode_bytes (type, protocol, mutant, NULL, arena, &error);
  if (value != NULL)
    check_mutant_value (type, value, arena);
  else
    CHECK_MSG (error->code != RW_ERROR_NO_MEMORY && g_utf8_validate (error->message, -1, NULL)
                   && strchr (error->message, '\n') == NULL,
               "%s", error->message);
  return value != NULL;
}

static void
mutated_input_gives_a_sound_value_or_a_one_line_error (void)
{
  guint n_tried = 0, n_decoded = 0;
  for (int i = 0; i < 1500; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_type (arena, DEPTH);
      RwProtocol protocol = i % 4;
      g_autoptr (GBytes) bytes = encode_exactly (type, random_value (arena, type), protocol);
      for (int j = 0; j < 30; j++, n_tried++)
        n_decoded += check_mutant (type, protocol, bytes);
    }
  CHECK (n_decoded > n_tried / 10 && n_decoded < n_tried / 10 * 9);
}

RW_TEST_MAIN (RW_TEST (values_survive_a_round_trip),
              RW_TEST (a_list_of_numbers_is_its_elements_in_a_row),
              RW_TEST (a_copy_outlives_its_source),
              RW_TEST (an_older_reader_keeps_the_fields_that_it_knows),
              RW_TEST (truncation_at_any_offset_is_an_error),
              RW_TEST (mutated_input_gives_a_sound_value_or_a_one_line_error))
