/* Where an encode may write, what it may write, and the lenient option. */
#include "samples.rw.h"
#include "tests/wire/random-schema.h"
#include "tests/wire/wire-checks.h"

#define ALL sample_all_descriptor

static const RwLimits lenient = { .lenient = TRUE };

/* The buffer is a new allocation, so a sanitizer sees a write past its end. */
static void
check_capacity (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, GBytes *bytes,
                gsize capacity)
{
  gsize size;
  GError *error = NULL;
  g_autofree guint8 *buffer = g_malloc (capacity);
  gboolean fits = rw_encode_into (type, value, protocol, NULL, buffer, capacity, &size, &error);
  REQUIRE (size == g_bytes_get_size (bytes) && fits == (size <= capacity));
  if (fits)
    REQUIRE (memcmp (buffer, g_bytes_get_data (bytes, NULL), size) == 0);
  else
    CHECK_ERROR (error, RW_ERROR_LIMIT, "the buffer has");
}

static void
check_every_way_to_encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol)
{
  gsize size;
  GError *error = NULL;
  g_autoptr (GBytes) bytes = encode_exactly (type, value, protocol);
  REQUIRE_OK (rw_encoded_size (type, value, protocol,
                               &(RwLimits){ .max_bytes = g_bytes_get_size (bytes) }, &size, &error),
              error);
  REQUIRE (size == g_bytes_get_size (bytes));
  check_capacity (type, value, protocol, bytes, size);
  check_capacity (type, value, protocol, bytes, size - 1);
  check_capacity (type, value, protocol, bytes,
                  g_rand_int_range (rw_test_rand (), 0, 2 * (int) size));
  if (size == 1)
    return;

  RwLimits tight = { .max_bytes = size - 1 };
  CHECK (rw_encode_with_limits (type, value, protocol, &tight, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "output is past the limit");
  CHECK (!rw_encoded_size (type, value, protocol, &tight, &size, &error) && size == 0);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "output is past the limit");
}

static void
a_buffer_of_the_encoded_size_holds_any_value (void)
{
  for (int i = 0; i < 2000; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = random_type (arena, 4);
      check_every_way_to_encode (type, random_value (arena, type), i % (APACHE_JSON + 1));
    }
}

/* The bytes in hex, or the error. */
static char *
try_encoding (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, gsize max_depth)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = rw_encode_with_limits (type, value, protocol,
                                                    &(RwLimits){ .max_depth = max_depth }, &error);
  return bytes != NULL ? format_output (protocol, bytes) : g_strdup (error->message);
}

static void
check_writer (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, gsize max_depth)
{
  RwDescriptor walked = *type;
  REQUIRE (walked.writers[0] != NULL && walked.writers[1] != NULL);
  walked.writers[0] = walked.writers[1] = NULL;

  g_autofree char *expected = try_encoding (&walked, value, protocol, max_depth);
  g_autofree char *actual = try_encoding (type, value, protocol, max_depth);
  CHECK_STR (actual, expected);
}

static void
a_generated_writer_agrees_with_the_walk (void)
{
  static const RwDescriptor *const types[] = { &ALL,
                                               &sample_nested_descriptor,
                                               &sample_shuffled_descriptor,
                                               &sample_model_descriptor,
                                               &sample_holder_descriptor,
                                               &sample_choices_descriptor,
                                               &sample_point_descriptor };
  for (gsize i = 0; i < 400 * G_N_ELEMENTS (types); i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwDescriptor *type = types[i / 400];
      RwProtocol protocol = i % 2 ? BINARY : COMPACT;
      gconstpointer value = random_value (arena, type);
      check_writer (type, value, protocol, i / 2 % 4);
      check_writer (type, rw_arena_alloc (arena, 1, type->size, NULL), protocol, 0);
      check_every_way_to_encode (type, value, protocol);
    }
  check_writer (&sample_table_descriptor, &(SampleTable){ .name = { "\xff", 1 } }, BINARY, 0);
  check_writer (&sample_table_descriptor, &(SampleTable){ .tags.length = 1 }, COMPACT, 0);
}

static void
long_pieces_fit_too (void)
{
  static gint64 numbers[5000];
  SampleAll all = { 0 };
  sample_all_set_text (&all, (RwString){ (const char *) numbers, 5000 });
  sample_all_set_bytes (&all, (RwBinary){ (const guint8 *) numbers, 20000 });
  sample_all_set_larges (&all, (RwI64List){ numbers, G_N_ELEMENTS (numbers) });
  for (RwProtocol protocol = BINARY; protocol <= APACHE_JSON; protocol++)
    check_every_way_to_encode (&ALL, &all, protocol);
}

static void
a_tree_is_as_deep_as_the_limit_allows (void)
{
  static SampleTree levels[65];
  for (gsize i = 0; i + 1 < G_N_ELEMENTS (levels); i++)
    levels[i].children = (SampleTreeList){ &levels[i + 1], 1 };

  /* Apache's C++ takes 64 levels. */
  GError *error = NULL;
  g_autofree char *tail = repeat ("29 0c", "00", 64, "");
  g_autofree char *hex = repeat ("", "29 1c", 63, tail);
  check_transcodes (&sample_tree_descriptor, COMPACT, hex, COMPACT, hex, __FILE__, __LINE__);
  CHECK (sample_tree_encode (levels, COMPACT, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "depth limit");

  g_autofree char *deeper = g_strconcat ("29 1c", hex, "00", NULL);
  CHECK_WRITES (sample_tree_descriptor, levels, COMPACT, &(RwLimits){ .max_depth = 130 }, deeper);
}

static void
an_empty_union_is_never_written (void)
{
  const RwDescriptor *type = &sample_choices_descriptor;
  check_transcodes (type, COMPACT, "1c 95 02 00 1c 15 02 00 00", COMPACT, "2c 15 02 00 00",
                    __FILE__, __LINE__);
  check_transcodes (type, COMPACT, "1c 00 1c 15 02 00 00", APACHE_JSON,
                    "{\"2\":{\"rec\":{\"1\":{\"i32\":1}}}}", __FILE__, __LINE__);

  static const char *const values[][2] = {
    { "{\"needed\": {}}", "needed: " },
    { "{\"needed\": {\"number\": 1}, \"many\": [{}]}", "many[0]: " },
    { "{\"needed\": {\"number\": 1}, \"outer\": {\"inner\": {}}}", "outer.inner: " },
  };
  static const RwProtocol protocols[] = { BINARY, COMPACT, APACHE_JSON };
  for (gsize i = 0; i < 3 * G_N_ELEMENTS (values); i++)
    {
      GError *error = NULL;
      CHECK (transcode (type, JSON, values[i / 3][0], protocols[i % 3], &error) == NULL);
      CHECK_ERROR (error, RW_ERROR_INVALID, values[i / 3][1], "union Choice has no member");
    }
}

static void
a_setter_marks_its_field_and_clears_a_unions_other_member (void)
{
  SampleAll all = { 0 };
  sample_all_set_medium (&all, 0);
  CHECK_WRITES (ALL, &all, COMPACT, NULL, "45 00 00");

  SampleChoice choice = { 0 };
  sample_choice_set_pair (&choice, &(SamplePair){ 0 });
  sample_choice_set_number (&choice, 1);
  CHECK_WRITES (sample_choice_descriptor, &choice, COMPACT, NULL, "15 02 00");
}

static void
check_lenient (const RwDescriptor *type, RwProtocol protocol, const char *input, const char *json)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  CHECK_MALFORMED (*type, protocol, input, "the lenient option allows this");
  CHECK_WRITES (*type, decode_text (type, protocol, input, &lenient, arena), JSON, &lenient, json);
}

static void
integers_of_another_width_are_read_leniently (void)
{
  check_lenient (&sample_colours_descriptor, COMPACT, "26 02 04", "[\"RED\", \"GREEN\"]");
  check_lenient (&sample_larges_descriptor, COMPACT, "23 ff 80", "[-1, -128]");
  check_lenient (&sample_larges_descriptor, BINARY, "06 00000001 fffe", "[-2]");
  check_lenient (&sample_larges_descriptor, APACHE_JSON, "[\"i8\",1,7]", "[7]");
  check_lenient (&ALL, COMPACT, "ca 15 01 1b 01 86 0161 02 00",
                 "{\"smalls\": [-1], \"counts\": {\"a\": 1}}");

  static const char *const refused[][2] = {
    { "ca 25 00 808004 00", "smalls[1]: 32768 is out of range for i16" },
    { "ca 17 0000000000000000 00", "expected i16, found double (at" },
    { "b9 13 01 00", "expected bool, found i8 (at" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (refused); i++)
    {
      GError *error = NULL;
      g_autoptr (RwArena) arena = rw_arena_new ();
      g_autoptr (GBytes) bytes = parse_input (COMPACT, refused[i][0]);
      CHECK (decode_bytes (&ALL, COMPACT, bytes, &lenient, arena, &error) == NULL);
      CHECK_ERROR (error, RW_ERROR_MALFORMED, refused[i][1]);
    }
}

static void
a_string_that_is_not_utf8_needs_leniency_both_ways (void)
{
  check_lenient (&ALL, COMPACT, "78 03 61 ff 62 00", "{\"text\": \"a\\udcffb\"}");
  CHECK_MALFORMED (ALL, JSON, "{\"text\": \"a\\udcffb\"}", "half of a surrogate pair");

  GError *error = NULL;
  CHECK (rw_encode (&rw_string_descriptor, &(RwString){ "\xff", 1 }, COMPACT, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "UTF-8");
}

static void
any_bytes_are_a_string_leniently (void)
{
  /* U+1F480 ends in \udc80, and the last is how the parser masks a NUL. */
  static const char *const pieces[]
      = { "a",    "\\",   "\xf0\x9f\x92\x80", "\xed\xb2\x80",
          "\x80", "\xc3", "\xc3\xa9",         "\xfc\x80\x80\x80\x80\x80",
          "" };
  for (int i = 0; i < 2000; i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      for (int left = i % 7; left > 0; left--)
        {
          const char *piece = pieces[g_rand_int_range (rw_test_rand (), 0, G_N_ELEMENTS (pieces))];
          g_string_append_len (text, piece, (gssize) MAX (strlen (piece), 1));
        }

      GError *error = NULL;
      RwProtocol protocol = i % (APACHE_JSON + 1);
      RwString string = { text->str, text->len };
      g_autoptr (RwArena) arena = rw_arena_new ();
      g_autoptr (GBytes) bytes
          = rw_encode_with_limits (&rw_string_descriptor, &string, protocol, &lenient, &error);
      REQUIRE_OK (bytes, error);
      gpointer again
          = decode_bytes (&rw_string_descriptor, protocol, bytes, &lenient, arena, &error);
      REQUIRE_OK (again, error);
      REQUIRE (values_match (&rw_string_descriptor, again, &string));
    }
}

RW_TEST_MAIN (RW_TEST (a_buffer_of_the_encoded_size_holds_any_value), RW_TEST (long_pieces_fit_too),
              RW_TEST (a_generated_writer_agrees_with_the_walk),
              RW_TEST (a_tree_is_as_deep_as_the_limit_allows),
              RW_TEST (an_empty_union_is_never_written),
              RW_TEST (a_setter_marks_its_field_and_clears_a_unions_other_member),
              RW_TEST (integers_of_another_width_are_read_leniently),
              RW_TEST (a_string_that_is_not_utf8_needs_leniency_both_ways),
              RW_TEST (any_bytes_are_a_string_leniently))
