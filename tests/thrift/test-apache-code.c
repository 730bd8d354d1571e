/* Apache's generated code on the bounded protocols, with bad bytes. */
#include "apache_everything_types.h"
#include "tests/interop/c-glib-cases.h"
#include "tests/interop/recwire-cases.h"
#include "tests/thrift/bridge-checks.h"

static GError *
read_error (GType type, RwProtocol format, GBytes *input)
{
  g_autoptr (ThriftProtocol) protocol = open_bounded (format, input);
  g_autoptr (ThriftStruct) value = g_object_new (type, NULL);
  GError *error = NULL;
  gint32 result = thrift_struct_read (value, protocol, &error);
  REQUIRE (error != NULL ? result < 0 : (gsize) result == get_position (protocol));
  return error;
}

static void
check_refused (GType type, const char *binary, const char *compact, RwError code,
               const char *phrase)
{
  for (RwProtocol format = BINARY; format <= COMPACT; format++)
    {
      g_autoptr (GBytes) input = parse_input (format, format == BINARY ? binary : compact);
      GError *error = read_error (type, format, input);
      CHECK_ERROR (error, code, phrase, "at byte offset");
    }
}

static void
huge_lengths_are_refused (void)
{
  const GType known_and_skipped[][2] = {
    { APACHE_TYPE_SCALARS, APACHE_TYPE_CONTAINERS },
    { APACHE_TYPE_EMPTY, APACHE_TYPE_EMPTY },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (known_and_skipped); i++)
    {
      GType scalars = known_and_skipped[i][0], containers = known_and_skipped[i][1];
      const char *bytes = "2147483647 bytes declared", *elements = "2147483647 elements declared";
      check_refused (scalars, "0b 0007 7fffffff", "78 ffffffff07", RW_ERROR_MALFORMED, bytes);
      check_refused (scalars, "0b 0008 7fffffff", "88 ffffffff07", RW_ERROR_MALFORMED, bytes);
      check_refused (containers, "0f 0011 0c 7fffffff", "09 22 fc ffffffff07", RW_ERROR_MALFORMED,
                     elements);
      check_refused (containers, "0e 0008 0b 7fffffff", "8a f8 ffffffff07", RW_ERROR_MALFORMED,
                     elements);
      check_refused (containers, "0d 000a 0b 08 7fffffff", "ab ffffffff07 85", RW_ERROR_MALFORMED,
                     elements);
    }
}

static void
deep_nesting_is_refused (void)
{
  g_autofree char *binary = repeat ("", "0f 0002 0c 00000001 ", 100000, "");
  g_autofree char *compact = repeat ("", "29 1c ", 100000, "");
  check_refused (APACHE_TYPE_TREE, binary, compact, RW_ERROR_LIMIT, "depth limit");
  check_refused (APACHE_TYPE_EMPTY, binary, compact, RW_ERROR_LIMIT, "depth limit");
}

static void
what_it_would_misread_is_refused (void)
{
  check_refused (APACHE_TYPE_CONTAINERS, "0f 0004 0b 00000001 00000000 00", "49 18 00 00",
                 RW_ERROR_MALFORMED, "expected i32, found string");
  check_refused (APACHE_TYPE_CONTAINERS, "0d 000a 0b 03 00000001 00000000 07 00",
                 "ab 01 83 00 07 00", RW_ERROR_MALFORMED, "expected i32, found i8");
  check_refused (APACHE_TYPE_SCALARS, "0b 0007 00000003 610062 00", "78 03 610062 00",
                 RW_ERROR_MALFORMED, "NUL");
  check_refused (APACHE_TYPE_SCALARS, "0b 0007 00000001 ff 00", "78 01 ff 00", RW_ERROR_MALFORMED,
                 "UTF-8");
  check_refused (APACHE_TYPE_EMPTY, "01 0001 00", "1e 00", RW_ERROR_MALFORMED, "is unknown");
  check_refused (APACHE_TYPE_EMPTY, "0f 0001 10 00000000 00", "19 0d 00", RW_ERROR_UNSUPPORTED,
                 "uuid");
}

static void
a_repeated_field_is_refused (void)
{
  /* The struct between the two has a field 8 of its own. */
  check_refused (APACHE_TYPE_SCALARS, "0b 0008 00000000 0c 000b 03 0008 07 00 0b 0008 00000000 00",
                 "88 00 3c 83 07 00 08 10 00 00", RW_ERROR_MALFORMED, "field 8 is repeated");
}

static GBytes *
encode_everything (RwProtocol format)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RecwireCase built = build_recwire_case ("everything", format, arena);
  return must_encode (built.type, built.value, format);
}

static void
truncation_at_every_offset_is_refused (void)
{
  for (RwProtocol format = BINARY; format <= COMPACT; format++)
    {
      g_autoptr (GBytes) whole = encode_everything (format);
      for (gsize size = 0; size < g_bytes_get_size (whole); size++)
        {
          g_autoptr (GBytes) input = copy_prefix (whole, size);
          GError *error = read_error (APACHE_TYPE_EVERYTHING, format, input);
          CHECK_ERROR (error, RW_ERROR_MALFORMED, "truncated");
        }
      CHECK (read_error (APACHE_TYPE_EVERYTHING, format, whole) == NULL);
    }
}

static void
damaged_bytes_end_in_a_value_or_an_error (void)
{
  int n_refused = 0;
  for (RwProtocol format = BINARY; format <= COMPACT; format++)
    {
      g_autoptr (GBytes) whole = encode_everything (format);
      for (int i = 0; i < 3000; i++)
        {
          g_autoptr (GBytes) input = copy_with_damage (whole);
          g_autoptr (GError) error = read_error (APACHE_TYPE_EVERYTHING, format, input);
          n_refused += error != NULL;
        }
    }
  CHECK (n_refused > 1000 && n_refused < 6000);
}

static void
ten_times_a_large_list_completes (void)
{
  g_autofree char *hex = repeat ("59 f6 c0843d ", "01", 1000000, "00");
  g_autoptr (GBytes) input = parse_input (COMPACT, hex);
  g_autoptr (ThriftProtocol) protocol = open_bounded (COMPACT, input);
  g_autoptr (ThriftStruct) value = g_object_new (APACHE_TYPE_CONTAINERS, NULL);
  REQUIRE (thrift_struct_read (value, protocol, NULL) > 0);

  const GArray *larges = APACHE_CONTAINERS (value)->larges;
  REQUIRE (larges->len == 1000000);
  CHECK_INT (g_array_index (larges, gint64, larges->len - 1), -1);
}

RW_TEST_MAIN (RW_TEST (huge_lengths_are_refused), RW_TEST (deep_nesting_is_refused),
              RW_TEST (what_it_would_misread_is_refused), RW_TEST (a_repeated_field_is_refused),
              RW_TEST (truncation_at_every_offset_is_refused),
              RW_TEST (damaged_bytes_end_in_a_value_or_an_error),
              RW_TEST (ten_times_a_large_list_completes))
