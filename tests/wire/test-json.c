/* The JSON mapping, and JSON as people save and mistype it. */
#include "samples.rw.h"
#include "tests/wire/wire-checks.h"

#define ALL sample_all_descriptor
#define ANNOTATED sample_annotated_descriptor
#define MODEL sample_model_descriptor
#define CHECK_KEPT(type, json) CHECK_READS (type, JSON, json, json)

static void
annotations_shape_the_output (void)
{
  CHECK_KEPT (ANNOTATED, "{\"typename\": \"t\", \"bound\": null}");
  CHECK_KEPT (ANNOTATED, "{\"typename\": \"t\", \"bound\": 0.5, \"lengths\": [[\"a\", 1]], "
                         "\"point\": [1, null, \"p\"], \"inner\": {\"x\": [1.0]}}");
  CHECK_READS (ANNOTATED, JSON,
               "{\"point\": {\"x\": 1}, \"lengths\": {\"a\": 1}, \"typename\": \"\"}",
               "{\"typename\": \"\", \"bound\": null, \"lengths\": [[\"a\", 1]], "
               "\"point\": [1, null, null]}");
  CHECK_READS (sample_point_descriptor, JSON, "[1]", "[1, null, null]");
  CHECK_MALFORMED (sample_point_descriptor, JSON, "[]", "x: this required field is missing");
  CHECK_MALFORMED (sample_point_descriptor, JSON, "[1, 2, \"\", 4]", "at most 3 items, found 4");
  CHECK_MALFORMED (ANNOTATED, JSON, "{}", "typename: this required field is missing");
}

static void
maps_are_objects_or_pairs (void)
{
  CHECK_KEPT (ALL, "{\"counts\": {\"b\": 1, \"a\": 2}, \"names\": [[2, \"x\"], [1, \"y\"]]}");
  CHECK_KEPT (ALL, "{\"counts\": {\"a\\u0000b\": 1, \"a\\u0000c\": 2}}");
  CHECK_READS (ALL, JSON, "{\"counts\": [[\"a\", 1]]}", "{\"counts\": {\"a\": 1}}");
  CHECK_MALFORMED (ALL, JSON, "{\"names\": {}}", "names: expected [key, value] pairs");
  CHECK_MALFORMED (ALL, JSON, "{\"names\": [[1]]}", "names[0]: ", "of length 1");
  CHECK_MALFORMED (ALL, JSON, "{\"names\": [1]}", "names[0]: expected a [key, value] pair");
  CHECK_MALFORMED (ALL, JSON, "{\"names\": [[\"1\", \"\"]]}", "names[0].key: expected an integer");
  CHECK_MALFORMED (ALL, JSON, "{\"counts\": {\"a\": []}}", "counts['a']: expected an integer");
}

static void
duplicate_keys_are_refused_both_ways (void)
{
  CHECK_MALFORMED (ALL, JSON, "{\"flag\": true, \"tiny\": 1, \"flag\": true}",
                   "duplicate key 'flag'");
  CHECK_MALFORMED (ALL, JSON, "{\"counts\": {\"a\": 1, \"\\u0061\": 2}}",
                   "line 1, column 21: duplicate key 'a'");

  GError *error = NULL;
  CHECK (transcode (&ALL, COMPACT, "db 02 85 0161 02 0161 04 00", JSON, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "counts: duplicate key 'a'");
}

static void
embedded_values_are_not_altered (void)
{
  CHECK_KEPT (sample_documents_descriptor,
              "{\"a\": [9007199254740993, 1.0, 1E+400, -0, NaN, -Infinity, 0.10], \"b\": null, "
              "\"c\": {\"\\u0000\": \"\\ud83d\\ude00\\u0000\", \"\": [true, false, {}]}}");
  CHECK_READS (sample_documents_descriptor, JSON, "{\"a\":{\n\"é\":[1,2]}}",
               "{\"a\": {\"\\u00e9\": [1, 2]}}");
  check_transcodes (&rw_embedded_descriptor, JSON, " [1,2] ", COMPACT, "06 5b312c20325d", __FILE__,
                    __LINE__);

  GError *error = NULL;
  RwBinary two_values = { (const guint8 *) "1, 2", 4 };
  CHECK (rw_encode (&rw_embedded_descriptor, &two_values, JSON, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "in the embedded JSON: line 1, column 2");
}

static void
an_embedded_field_that_was_left_out_stays_out (void)
{
  CHECK_READS (sample_wrapper_descriptor, JSON, "{}", "{\"preset\": []}");
  CHECK_KEPT (sample_wrapper_descriptor, "{\"bare\": null, \"preset\": 1}");

  /* To leave this one out would bring its default back. */
  GError *error = NULL;
  CHECK (rw_encode (&sample_wrapper_descriptor, &(SampleWrapper){ 0 }, JSON, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "preset: in the embedded JSON");
}

static void
integers_are_read_exactly_however_spelled (void)
{
  CHECK_READS (sample_larges_descriptor, JSON,
               "[100.0, 1e6, 1.5E1, 2500e-2, -0, 0e999999999999999999999, \"-12\", 0.001e3]",
               "[100, 1000000, 15, 25, 0, 0, -12, 1]");
  CHECK_READS (sample_larges_descriptor, JSON,
               "[9007199254740991, 9007199254740992, -9007199254740993, 9007199254740993.0]",
               "[9007199254740991, \"9007199254740992\", \"-9007199254740993\", "
               "\"9007199254740993\"]");
  CHECK_READS (sample_larges_descriptor, JSON, "[-9223372036854775808, 9223372036854775807]",
               "[\"-9223372036854775808\", \"9223372036854775807\"]");

  const char *fractions[] = { "1.5",
                              "1e-1",
                              "1.00000000000000000001",
                              "1e-999999999999999999999",
                              "NaN",
                              "Infinity",
                              "true",
                              "\"1.5\"",
                              "\"\"",
                              "\" 1\"" };
  for (gsize i = 0; i < G_N_ELEMENTS (fractions); i++)
    CHECK_MALFORMED (rw_i64_descriptor, JSON, fractions[i], "expected an integer");
  const char *too_large[] = { "9223372036854775808", "-9223372036854775809", "1e19",
                              "18446744073709551616", "1e999999999999999999999" };
  for (gsize i = 0; i < G_N_ELEMENTS (too_large); i++)
    CHECK_MALFORMED (rw_i64_descriptor, JSON, too_large[i], "out of range");

  CHECK_MALFORMED (ALL, JSON, "{\"tiny\": 128}", "tiny: 128 is out of range for i8");
  CHECK_MALFORMED (ALL, JSON, "{\"small\": -32769}", "out of range for i16");
  CHECK_MALFORMED (ALL, JSON, "{\"colour\": 2147483648}", "out of range for Colour");
}

static void
doubles_are_not_silently_altered (void)
{
  CHECK_KEPT (sample_reals_descriptor, "[Infinity, -Infinity, NaN, -0.0, 1e-05, 1e+16, 5e-324]");
  CHECK_READS (sample_reals_descriptor, JSON, "[1, 9007199254740992, 9007199254740993.0]",
               "[1.0, 9007199254740992.0, 9007199254740992.0]");
  CHECK_MALFORMED (rw_double_descriptor, JSON, "9007199254740993", "would change as a double");
  CHECK_MALFORMED (rw_double_descriptor, JSON, "-1e999", "out of range for a double");

  g_autofree char *long_number = repeat ("0.5", "0", 500, "1");
  CHECK_READS (rw_double_descriptor, JSON, long_number, "0.5");
}

static void
enums_binaries_and_uuids_are_checked (void)
{
  CHECK_READS (ALL, JSON, "{\"colour\": \"gReEn\"}", "{\"colour\": \"GREEN\"}");
  CHECK_READS (ALL, JSON, "{\"colour\": -1}", "{\"colour\": \"INFRARED\"}");
  CHECK_MALFORMED (MODEL, JSON,
                   "{\"tables\": [{\"rows\": 1}, {\"rows\": 1, \"colour\": \"GREN\"}]}",
                   "tables[1].colour: 'GREN' is not a value of Colour (RED, GREEN, INFRARED); "
                   "did you mean 'GREEN'?");
  CHECK_MALFORMED (ALL, JSON, "{\"colour\": \"RED\\u0000\"}", "is not a value of Colour");

  CHECK_READS (rw_binary_descriptor, JSON, "\"/wA\"", "\"/wA=\"");
  const char *not_base64[] = { "\"A\"", "\"AA=\"", "\"AA A\"", "\"AA==AA==\"", "\"-_-_\"", "1" };
  for (gsize i = 0; i < G_N_ELEMENTS (not_base64); i++)
    CHECK_MALFORMED (rw_binary_descriptor, JSON, not_base64[i], "expected base64");
  CHECK_MALFORMED (rw_uuid_descriptor, JSON, "\"00112233-4455\"", "expected a uuid");
}

static void
null_unsets_only_what_can_be_unset (void)
{
  CHECK_READS (ALL, JSON, "{\"text\": null, \"pair\": null}", "{}");
  CHECK_READS (sample_choice_descriptor, JSON, "{\"number\": null, \"text\": \"\"}",
               "{\"text\": \"\"}");
  CHECK_MALFORMED (sample_choice_descriptor, JSON, "{\"number\": 1, \"text\": \"\"}",
                   "more than one member");
  CHECK_MALFORMED (sample_table_descriptor, JSON, "{\"rows\": 1, \"name\": null}",
                   "name: expected a string, found null");
  CHECK_MALFORMED (sample_holder_descriptor, JSON, "{\"table\": null}", "table: this required");
}

static void
unknown_keys_get_a_suggestion (void)
{
  CHECK_MALFORMED (MODEL, JSON, "{\"tables\": [{\"row\": 1}]}",
                   "tables[0]: unknown key 'row' in Table; did you mean 'rows'?");
  CHECK_MALFORMED (ANNOTATED, JSON, "{\"type_name\": 1}", "did you mean 'typename'?");
  CHECK_MALFORMED (sample_empty_descriptor, JSON, "{\"a\\nb\": 1}", "unknown key 'a\\x0ab'");
}

static void
faults_in_a_text_of_several_lines_give_line_and_column (void)
{
#define BEFORE "{\"tables\": [{\"name\": \"é\\\"]}\\\\\", \"rows\": 1e0},\r\n  "
  static const char *const cases[][2] = {
    { BEFORE "{\"rows\": 1, \"nme\": 2}]}", "line 2, column 15: tables[1]: unknown key 'nme'" },
    { BEFORE "{\"rows\" : []}]}", "line 2, column 4: tables[1].rows: expected an integer" },
    { BEFORE "{ }]}", "line 2, column 3: tables[1].rows: this required field is missing" },
    { BEFORE "{\"rows\": 1, \"rows\": 1}]}", "line 2, column 15: duplicate key" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    CHECK_MALFORMED (MODEL, JSON, cases[i][0], cases[i][1]);

  g_autoptr (GError) error = decode_error (&MODEL, JSON, "{\"tables\": 1}\n");
  CHECK_STR (error->message, "tables: expected an array, found 1");
}

static void
syntax_errors_give_line_and_column (void)
{
  static const char *const cases[][2] = {
    { "", "line 1, column 1: expected a JSON value, found the end of the text" },
    { "{\r\n  \"é\": 1\r\n  \"b\": 2}", "line 3, column 3: expected ',' or '}'" },
    { "{\"é\" 1}", "line 1, column 6: expected ':', found '1'" },
    { "[1,\n]", "line 1, column 3: JSON allows no trailing comma" },
    { "{} {}", "column 4: expected nothing after the JSON value" },
    { "{'a': 1}", "JSON strings take double quotes" },
    { "// a\n{}", "JSON has no comments" },
    { "{\r\"a\": [0,\r{\"b c\": x}]}", "line 3, column 9: expected a JSON value" },
    { "{“a”: 1}", "JSON strings take straight double quotes" },
    { "[\u00a01]", "delete this invisible character" },
    { "{}\n{}", "several values go in one array" },
    { "[True]", "found 'True'; JSON has true, false and null" },
    { "[\"a]", "column 2: expected a JSON value, found '\"'; this string has no closing" },
    { "{\"a: 1,\n\"b\": 2}", "line 1, column 2: expected a key in double quotes" },
    { "{\"a\": 1, b: 2}", "column 10: expected a key in double quotes, found 'b'" },
    { "{\"a\": {},}", "column 9: JSON allows no trailing comma" },
    { "[{}, [", "column 7: expected a JSON value, found the end of the text" },
    { "[1}", "column 3: expected ',' or ']', found '}'" },
    { "[NaN, \"\\u0000\", 1e400 x]", "column 23: expected ',' or ']', found 'x'" },
    { "\"C:\\data\"", "column 4: invalid escape" },
    { "nullx", "found 'nullx'" },
    { "1e", "found '1e'" },
    { "-NaN", "found '-NaN'" },
    /* cJSON alone reads these. */
    { "010", "found '010'" },
    { "1.", "found '1.'" },
    { "-.5", "found '-.5'" },
    { "\"\\u12zz\"", "invalid escape" },
    { "\"\\ud800x\"", "half of a surrogate pair" },
    { "\"\\udc00\"", "half of a surrogate pair" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    CHECK_MALFORMED (rw_embedded_descriptor, JSON, cases[i][0], cases[i][1]);
}

static void
text_is_utf8_with_or_without_a_mark (void)
{
  CHECK_READS (rw_string_descriptor, JSON, "\xef\xbb\xbf\"é\t\"\r\n", "\"\\u00e9\\t\"");

  static const struct
  {
    const char *bytes;
    gsize size;
    const char *line_and_column, *offset;
  } others[] = {
    { "\xef\xbb\xbf[\n\"\xe9\"]", 9, "line 2, column 2", "offset 6" },
    { "\xff\xfe\x31\0", 4, "line 1, column 1", "offset 0" },
    { "1\0", 2, "line 1, column 2", "offset 1" },
    { "[1]\0x", 5, "line 1, column 4", "offset 3" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      GError *error = NULL;
      CHECK (rw_decode (&rw_embedded_descriptor, others[i].bytes, others[i].size, JSON, NULL, arena,
                        &error)
             == NULL);
      CHECK_ERROR (error, RW_ERROR_MALFORMED, others[i].line_and_column, "this is not UTF-8 text",
                   others[i].offset);
    }
}

RW_TEST_MAIN (RW_TEST (annotations_shape_the_output), RW_TEST (maps_are_objects_or_pairs),
              RW_TEST (duplicate_keys_are_refused_both_ways),
              RW_TEST (embedded_values_are_not_altered),
              RW_TEST (an_embedded_field_that_was_left_out_stays_out),
              RW_TEST (integers_are_read_exactly_however_spelled),
              RW_TEST (doubles_are_not_silently_altered),
              RW_TEST (enums_binaries_and_uuids_are_checked),
              RW_TEST (null_unsets_only_what_can_be_unset), RW_TEST (unknown_keys_get_a_suggestion),
              RW_TEST (faults_in_a_text_of_several_lines_give_line_and_column),
              RW_TEST (syntax_errors_give_line_and_column),
              RW_TEST (text_is_utf8_with_or_without_a_mark))
