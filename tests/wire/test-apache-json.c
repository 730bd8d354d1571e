/* Apache's JSON protocol: the exact text, what other writers send, and what is refused. */
#include "runtime/wire/rw-message.h"
#include "samples.rw.h"
#include "tests/wire/wire-checks.h"

#define ALL sample_all_descriptor
#define FIELD(id, tag, value) "{\"" #id "\":{\"" #tag "\":" value "}}"

static void
each_kind_has_its_spelling (void)
{
  static const char *const cases[][2] = {
    { "{}", "{}" },
    { "{\"1\":{\"tf\":1},\"20\":{\"tf\":0}}", "{\"flag\": true, \"far\": false}" },
    { FIELD (2, i8, "-128"), "{\"tiny\": -128}" },
    { FIELD (3, i16, "32767"), "{\"small\": 32767}" },
    { FIELD (5, i64, "-9223372036854775808"), "{\"large\": \"-9223372036854775808\"}" },
    { FIELD (6, dbl, "-0.0"), "{\"real\": -0.0}" },
    { FIELD (7, str, "\"\\u0000\\\"😀\""), "{\"text\": \"\\u0000\\\"\\ud83d\\ude00\"}" },
    { FIELD (8, str, "\"\""), "{\"bytes\": \"\"}" },
    { FIELD (8, str, "\"/w\""), "{\"bytes\": \"/w==\"}" },
    { FIELD (8, str, "\"//8\""), "{\"bytes\": \"//8=\"}" },
    { FIELD (9, uid, "\"00112233-4455-6677-8899-aabbccddeeff\""),
      "{\"id\": \"00112233-4455-6677-8899-aabbccddeeff\"}" },
    { FIELD (10, i32, "-1"), "{\"colour\": \"INFRARED\"}" },
    { FIELD (11, lst, "[\"tf\",2,1,0]"), "{\"flags\": [true, false]}" },
    { FIELD (12, set, "[\"i16\",0]"), "{\"smalls\": []}" },
    { FIELD (13, map, "[\"str\",\"i32\",0,{}]"), "{\"counts\": {}}" },
    { FIELD (14, rec, FIELD (2, i32, "7")), "{\"pair\": {\"b\": 7}}" },
    { FIELD (21, lst, "[\"dbl\",3,\"NaN\",\"-Infinity\",5e-324]"),
      "{\"reals\": [NaN, -Infinity, 5e-324]}" },
    { FIELD (22, map, "[\"i32\",\"str\",2,{\"1\":\"a\",\"1\":\"b\"}]"),
      "{\"names\": [[1, \"a\"], [1, \"b\"]]}" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    CHECK_BOTH_WAYS (ALL, APACHE_JSON, cases[i][0], cases[i][1]);

  CHECK_BOTH_WAYS (sample_shuffled_descriptor, APACHE_JSON,
                   "{\"-1\":{\"i8\":2},\"1\":{\"i8\":3},\"40\":{\"i8\":1}}",
                   "{\"high\": 1, \"negative\": 2, \"low\": 3}");
  CHECK_BOTH_WAYS (rw_embedded_descriptor, APACHE_JSON, "\"W10\"", "[]");
}

static void
other_spellings_are_read (void)
{
  CHECK_READS (sample_reals_descriptor, APACHE_JSON,
               "[\"dbl\",6,inf,-inf,nan,1.0E10,3,123456789012345680000]",
               "[Infinity, -Infinity, NaN, 10000000000.0, 3.0, 1.2345678901234568e+20]");
  CHECK_READS (rw_string_descriptor, APACHE_JSON, "\"é\x01\\/\\u00E9\\ud83d\\uDE00\"",
               "\"\\u00e9\\u0001/\\u00e9\\ud83d\\ude00\"");
  CHECK_READS (rw_binary_descriptor, APACHE_JSON, "\"\\/w==\"", "\"/w==\"");
  CHECK_READS (ALL, APACHE_JSON,
               "\xef\xbb\xbf{\r\n  \"15\": { \"lst\" : [ \"i64\", 1, \"7\" ] }\r\n}\r\n",
               "{\"larges\": [7]}");
}

static void
unknown_and_retyped_fields_are_skipped (void)
{
  CHECK_READS (sample_pair_descriptor, APACHE_JSON,
               "{\"9\":{\"map\":[\"rec\",\"str\",1,{{\"1\":{\"tf\":1}}:\"]}\\\"\xff\"}]},"
               "\"1\":{\"str\":\"a\"},\"2\":{\"i32\":5}}",
               "{\"b\": 5}");
  CHECK_MALFORMED (sample_table_descriptor, APACHE_JSON, FIELD (1, str, "\"a\""),
                   "rows: wrong type for a required field: expected i32, found string");
  CHECK_MALFORMED (sample_table_descriptor, APACHE_JSON, "{}", "rows: this required field");
  CHECK_MALFORMED (sample_choice_descriptor, APACHE_JSON, "{\"9\":{\"tf\":1},\"1\":{\"i32\":1}}",
                   "more than one member");
}

static void
bad_input_is_refused_with_its_place (void)
{
  static const char *const cases[][2] = {
    { "{\"flag\": true}", "expected a number, found '\"flag\"' (at byte offset 1)" },
    { "{\"40000\":{\"tf\":1}}", "40000 is out of range for i16" },
    { FIELD (1, bool, "1"), "expected a type such as" },
    { FIELD (1, tf, "2"), "flag: expected 1 or 0, found '2' (at byte offset 11)" },
    { FIELD (2, i8, "128"), "tiny: 128 is out of range for i8" },
    { FIELD (4, i32, "1.5"), "medium: expected an integer" },
    { FIELD (4, i32, "\"\""), "medium: expected a number" },
    { FIELD (5, i64, "9223372036854775808"), "large: 9223372036854775808 is out of range" },
    { FIELD (6, dbl, "1e999"), "real: the number is out of range" },
    { FIELD (6, dbl, "0x10"), "real: expected a number" },
    { FIELD (7, str, "\"\\ud83d\""), "text: invalid escape, or half of a surrogate pair" },
    { FIELD (7, str, "\"\\ude00\\ude00\""), "half of a surrogate pair" },
    { FIELD (7, str, "\"\\x41\""), "invalid escape" },
    { FIELD (7, str, "\"\xff\""), "text: the string is not valid UTF-8" },
    { FIELD (8, str, "\"QQ\\u0000!\""), "bytes: expected base64" },
    { FIELD (8, str, "\"Q\""), "bytes: expected base64" },
    { FIELD (9, uid, "\"0011\""), "id: expected a uuid" },
    { FIELD (11, lst, "[\"str\",0]"), "flags: wrong element type: expected bool, found string" },
    { FIELD (11, lst, "[\"tf\",-1]"), "flags: the length -1 is negative" },
    { FIELD (11, lst, "[\"tf\",2,1]"), "flags[1]: expected ',', found ']'" },
    { FIELD (11, lst, "[\"tf\",1,1,1]"), "flags: expected ']', found ','" },
    { FIELD (15, lst, "[\"i64\",2147483647,1]"), "cannot hold the 2147483647 elements declared" },
    { FIELD (13, map, "[\"str\",\"i32\",1,{\"k\":x}]"), "counts['k']: expected a number" },
    { "{\"1\":{\"tf\":1},}", "expected a number or a string, found '}'" },
    { "{} {}", "trailing text follows the All (at byte offset 3)" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    CHECK_MALFORMED (ALL, APACHE_JSON, cases[i][0], cases[i][1]);

  g_autofree char *endless = repeat ("", "1", 100000, " ");
  CHECK_MALFORMED (rw_double_descriptor, APACHE_JSON, endless, "expected a number");
}

static void
the_limits_hold (void)
{
  g_autofree char *deep = repeat ("", "{\"1\":{\"rec\":", 100000, "");
  CHECK_REFUSES (sample_tree_descriptor, APACHE_JSON, deep, RW_ERROR_LIMIT, "depth limit");
  CHECK_REFUSES (sample_empty_descriptor, APACHE_JSON, deep, RW_ERROR_LIMIT, "depth limit");

  GError *error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autofree char *wide = repeat ("[\"rec\",1000", ",{}", 1000, "]");
  const RwLimits limits = { .max_memory = 10000 };
  CHECK (!rw_decode (&sample_alls_descriptor, wide, strlen (wide), APACHE_JSON, &limits, arena,
                     &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "more memory");

  SampleTree cycle = { .only = &cycle };
  CHECK (rw_encode (&sample_tree_descriptor, &cycle, APACHE_JSON, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "depth limit");
}

static void
a_prefix_ends_at_its_last_bracket (void)
{
  static const char text[] = FIELD (9, map, "[\"rec\",\"str\",1,{{}:\"}]\\\"\\\\\"}]") "{}";
  g_autoptr (RwArena) arena = rw_arena_new ();
  const gsize whole = strlen (text) - 2;
  for (gsize size = 0, used; size < sizeof text; size++)
    {
      g_autoptr (GError) error = NULL;
      rw_decode_prefix (&sample_pair_descriptor, text, size, APACHE_JSON, NULL, arena, &used,
                        &error);
      CHECK (size < whole ? g_error_matches (error, RW_ERROR, RW_ERROR_INCOMPLETE)
                          : error == NULL && used == whole);
    }
}

static const SamplePair *
read_message (const char *text, RwArena *arena, RwMessageHeader *header, GError **error)
{
  gsize start;
  if (!rw_decode_message_header (text, strlen (text), APACHE_JSON, arena, header, &start, error))
    return NULL;
  return rw_decode_message_body (&sample_pair_descriptor, text + start, strlen (text + start),
                                 APACHE_JSON, NULL, arena, error);
}

static void
a_message_is_an_array (void)
{
  static const char text[] = "[1,\"Till:total\",4,-1," FIELD (1, i32, "7") "]";
  GError *error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwMessageHeader header;
  const SamplePair *pair = read_message (text, arena, &header, &error);
  REQUIRE_OK (pair, error);
  CHECK (pair->a == 7 && header.type == RW_MESSAGE_ONEWAY && header.sequence_id == -1);

  g_autoptr (GBytes) again
      = rw_encode_message (&header, &sample_pair_descriptor, pair, APACHE_JSON, &error);
  REQUIRE_OK (again, error);
  g_autofree char *written = format_output (APACHE_JSON, again);
  CHECK_STR (written, text);
  CHECK (read_message (" [1, \"f\", 1, 0, {} ]\n", arena, &header, NULL) != NULL);

  static const char *const refused[][2] = {
    { "[2,\"f\",1,0,{}]", "version 2 is unknown" },
    { "[1,\"f\",9,0,{}]", "message type 9 is unknown" },
    { "[1,\"f\",1,0", "truncated" },
    { "[1,\"f\",1,0,{}", "does not end with ']'" },
    { "[1,\"f\",1,0,{},1]", "trailing text" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (refused); i++)
    {
      CHECK (read_message (refused[i][0], arena, &header, &error) == NULL);
      CHECK_ERROR (error, RW_ERROR_MALFORMED, refused[i][1]);
    }
}

RW_TEST_MAIN (RW_TEST (each_kind_has_its_spelling), RW_TEST (other_spellings_are_read),
              RW_TEST (unknown_and_retyped_fields_are_skipped),
              RW_TEST (bad_input_is_refused_with_its_place), RW_TEST (the_limits_hold),
              RW_TEST (a_prefix_ends_at_its_last_bracket), RW_TEST (a_message_is_an_array))
