/* The binary and compact protocols, against bytes worked out from their specifications. */
#include "runtime/wire/rw-message.h"
#include "samples.rw.h"
#include "tests/wire/wire-checks.h"

#define ALL sample_all_descriptor
#define EMPTY sample_empty_descriptor
#define UUID_HEX "00112233445566778899aabbccddeeff"

static const struct
{
  const char *json, *binary, *compact;
} fields[] = {
  { "{\"flag\": true}", "02 0001 01 00", "11 00" },
  { "{\"flag\": false}", "02 0001 00 00", "12 00" },
  { "{\"far\": true}", "02 0014 01 00", "01 28 00" },
  { "{\"tiny\": -128}", "03 0002 80 00", "23 80 00" },
  { "{\"small\": -32768}", "06 0003 8000 00", "34 ffff03 00" },
  { "{\"medium\": 2147483647}", "08 0004 7fffffff 00", "45 feffffff0f 00" },
  { "{\"large\": \"-9223372036854775808\"}", "0a 0005 8000000000000000 00",
    "56 ffffffffffffffffff01 00" },
  { "{\"real\": 1.0}", "04 0006 3ff0000000000000 00", "67 000000000000f03f 00" },
  { "{\"text\": \"a\\u0000\\u00e9\"}", "0b 0007 00000004 6100c3a9 00", "78 04 6100c3a9 00" },
  { "{\"bytes\": \"/wA=\"}", "0b 0008 00000002 ff00 00", "88 02 ff00 00" },
  { "{\"id\": \"00112233-4455-6677-8899-aabbccddeeff\"}", "10 0009" UUID_HEX "00",
    "9d" UUID_HEX "00" },
  { "{\"colour\": \"INFRARED\"}", "08 000a ffffffff 00", "a5 01 00" },
  { "{\"colour\": 7}", "08 000a 00000007 00", "a5 0e 00" },
  { "{\"flags\": [true, false]}", "0f 000b 02 00000002 01 00 00", "b9 21 01 02 00" },
  { "{\"smalls\": [1, -2]}", "0e 000c 06 00000002 0001 fffe 00", "ca 24 02 03 00" },
  { "{\"counts\": {}}", "0d 000d 0b 08 00000000 00", "db 00 00" },
  { "{\"counts\": {\"a\": 1}}", "0d 000d 0b 08 00000001 00000001 61 00000001 00",
    "db 01 85 01 61 02 00" },
  { "{\"pair\": {\"b\": 2}, \"larges\": []}", "0c 000e 08 0002 00000002 00 0f 000f 0a 00000000 00",
    "ec 25 04 00 19 06 00" },
  { "{\"reals\": [1.0, -2.0]}", "0f 0015 04 00000002 3ff0000000000000 c000000000000000 00",
    "09 2a 27 000000000000f03f 00000000000000c0 00" },
};

static void
every_kind_has_its_specified_bytes (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      CHECK_BOTH_WAYS (ALL, BINARY, fields[i].binary, fields[i].json);
      CHECK_BOTH_WAYS (ALL, COMPACT, fields[i].compact, fields[i].json);
    }
}

static void
every_kind_is_skipped_when_unknown (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      g_autofree char *binary
          = g_strconcat ("0c 0063", fields[i].binary, "08 0002 00000003 00", NULL);
      g_autofree char *compact = g_strconcat ("0c c601", fields[i].compact, "05 04 06 00", NULL);
      CHECK_READS (sample_pair_descriptor, BINARY, binary, "{\"b\": 3}");
      CHECK_READS (sample_pair_descriptor, COMPACT, compact, "{\"b\": 3}");
    }
}

static void
older_writers_are_read (void)
{
  CHECK_READS (ALL, COMPACT, "b9 22 01 00 00", "{\"flags\": [true, false]}");
  CHECK_READS (EMPTY, COMPACT, "19 22 01 00 00", "{}");
  CHECK_READS (ALL, COMPACT, "f9 00 00", "{\"larges\": []}");
  CHECK_READS (ALL, BINARY, "0d 000d 00 00 00000000 00", "{\"counts\": {}}");
  CHECK_READS (ALL, COMPACT, "45 8280808000 00", "{\"medium\": 1}");
}

static void
the_id_base_returns_after_a_nested_struct (void)
{
  CHECK_BOTH_WAYS (sample_nested_descriptor, COMPACT, "1c 1502 1504 00 1506 00",
                   "{\"inner\": {\"a\": 1, \"b\": 2}, \"after\": 3}");
  CHECK_READS (sample_pair_descriptor, COMPACT, "1c 1502 1504 00 1506 00", "{\"b\": 3}");
}

static void
a_compact_list_of_fifteen_has_a_long_header (void)
{
  for (guint length = 14; length <= 15; length++)
    {
      g_autofree char *json = repeat ("[", "1, ", length - 1, "1]");
      g_autofree char *hex = repeat (length == 14 ? "e6" : "f6 0f", "02", length, "");
      CHECK_BOTH_WAYS (sample_larges_descriptor, COMPACT, hex, json);
    }
}

static void
fields_are_written_by_id_and_read_in_any_order (void)
{
  const char *json = "{\"high\": 1, \"negative\": 2, \"low\": 3}";
  CHECK_BOTH_WAYS (sample_shuffled_descriptor, COMPACT, "03 01 02  23 03  03 50 01  00", json);
  CHECK_BOTH_WAYS (sample_shuffled_descriptor, BINARY, "03 ffff 02 03 0001 03 03 0028 01 00", json);
  CHECK_READS (sample_shuffled_descriptor, BINARY, "03 0001 03 03 0028 01 03 ffff 02 00", json);
  CHECK_READS (sample_pair_descriptor, COMPACT, "15 02 05 02 04 00", "{\"a\": 2}");
}

static void
required_fields_are_tracked_in_any_order (void)
{
  const char *json = "{\"rows\": 1, \"name\": \"a\", \"colour\": \"GREEN\", \"tags\": [\"x\"]}";
  CHECK_READS (sample_table_descriptor, COMPACT, "28 01 61  05 02 02  00", json);
  CHECK_READS (sample_table_descriptor, COMPACT, "15 02  91  08 04 01 61  00", json);
  CHECK_MALFORMED (sample_table_descriptor, COMPACT, "28 01 61  08 04 01 61  00",
                   "rows: this required field is missing");
}

/* A service's result has one. Its header cannot be a delta, even from the starting id of zero. */
static void
field_zero_has_a_long_compact_header (void)
{
  RwField field = { .name = "success", .type = &rw_i8_descriptor };
  RwDescriptor result
      = { .name = "Result", .kind = RW_KIND_STRUCT, .size = 1, .fields = &field, .n_fields = 1 };
  CHECK_BOTH_WAYS (result, COMPACT, "03 00 07 00", "{\"success\": 7}");
  CHECK_READS (result, COMPACT, "03 28 07 00", "{\"success\": 0}");
}

static void
absent_fields_take_their_defaults (void)
{
  CHECK_READS (sample_table_descriptor, COMPACT, "15 02 00",
               "{\"rows\": 1, \"name\": \"\", \"colour\": \"GREEN\", \"tags\": [\"x\"]}");
  CHECK_READS (sample_nested_descriptor, COMPACT, "00", "{\"after\": 0}");
}

static void
a_field_of_another_type_is_skipped_unless_required (void)
{
  CHECK_READS (sample_pair_descriptor, COMPACT, "18 01 61 15 04 00", "{\"b\": 2}");
  CHECK_MALFORMED (sample_table_descriptor, COMPACT, "18 01 61 00",
                   "rows: ", "expected i32, found string", "offset 1)");
}

static void
a_union_has_at_most_one_member (void)
{
  CHECK_BOTH_WAYS (sample_choice_descriptor, COMPACT, "28 01 61 00", "{\"text\": \"a\"}");
  CHECK_READS (sample_choice_descriptor, COMPACT, "00", "{}");
  CHECK_READS (sample_choice_descriptor, COMPACT, "95 02 00", "{}");
  CHECK_MALFORMED (sample_choice_descriptor, COMPACT, "15 02 18 01 61 00",
                   "union Choice has more than one member", "offset 2)");
  CHECK_MALFORMED (sample_choice_descriptor, BINARY, "08 0001 00000001 02 0009 01 00",
                   "more than one member", "offset 7)");
}

static void
check_encoding_fails (const RwDescriptor *type, gconstpointer value, RwProtocol last_protocol,
                      RwError code, const char *phrase)
{
  for (RwProtocol protocol = BINARY; protocol <= last_protocol; protocol++)
    {
      GError *error = NULL;
      CHECK (rw_encode (type, value, protocol, &error) == NULL);
      CHECK_ERROR (error, code, phrase);
    }
}

static void
encoding_refuses_what_decoding_would (void)
{
  SampleTable tables[] = { { .rows = 1 }, { .name = rw_string ("\xed\xa0\x80") } };
  check_encoding_fails (&sample_model_descriptor, &(SampleModel){ .tables = { tables, 2 } }, JSON,
                        RW_ERROR_INVALID, "tables[1].name: the string is not valid UTF-8");
  check_encoding_fails (&sample_holder_descriptor, &(SampleHolder){ 0 }, JSON, RW_ERROR_INVALID,
                        "table: this required field is missing");
  check_encoding_fails (&sample_choice_descriptor,
                        &(SampleChoice){ .has.number = true, .pair = &(SamplePair){ 0 } }, JSON,
                        RW_ERROR_INVALID, "union Choice has more than one member");
  check_encoding_fails (&sample_model_descriptor, &(SampleModel){ .tables.length = 1 }, JSON,
                        RW_ERROR_INVALID, "tables: the pointer is NULL");

  gsize too_long = (gsize) 1 << 31;
  check_encoding_fails (&sample_model_descriptor, &(SampleModel){ .tables = { tables, too_long } },
                        COMPACT, RW_ERROR_LIMIT, "tables: the length 2147483648 is past");
  check_encoding_fails (&rw_string_descriptor, &(RwString){ "", too_long }, COMPACT, RW_ERROR_LIMIT,
                        "the length 2147483648 is past");

  SampleTree cycle = { .only = &cycle };
  check_encoding_fails (&sample_tree_descriptor, &cycle, JSON, RW_ERROR_LIMIT, "depth limit");
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  CHECK (rw_copy (&sample_tree_descriptor, &cycle, arena, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "only.only", "depth limit");
}

/* Gives the header's size, or zero. */
static gsize
decode_header (RwProtocol protocol, const char *hex, gsize cut, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GBytes) bytes = parse_input (protocol, hex);
  gsize size = MIN (cut, g_bytes_get_size (bytes)), header_size;
  g_autofree guint8 *data = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
  RwMessageHeader header;
  if (!rw_decode_message_header (data, size, protocol, arena, &header, &header_size, error))
    return 0;

  CHECK_STR (header.name.data, "f");
  CHECK_INT (header.type, RW_MESSAGE_CALL);
  CHECK_INT (header.sequence_id, -1);
  return header_size;
}

static void
message_headers_have_their_specified_bytes (void)
{
  static const struct
  {
    RwProtocol protocol;
    gboolean is_written;
    const char *hex;
  } calls[] = {
    { COMPACT, TRUE, "8221ffffffff0f016600" },
    { BINARY, TRUE, "800100010000000166ffffffff00" },
    { BINARY, FALSE, "000000016601ffffffff00" },
  };

  RwMessageHeader header = { rw_string ("f"), RW_MESSAGE_CALL, -1 };
  for (gsize i = 0; i < G_N_ELEMENTS (calls); i++)
    {
      GError *error = NULL;
      g_autoptr (GBytes) message = rw_encode_message (
          &header, &sample_pair_descriptor, &(SamplePair){ 0 }, calls[i].protocol, &error);
      REQUIRE_OK (message, error);
      g_autofree char *hex = format_output (calls[i].protocol, message);
      CHECK_INT (strcmp (hex, calls[i].hex) == 0, calls[i].is_written);

      gsize header_size = strlen (calls[i].hex) / 2 - 1;
      CHECK_INT (decode_header (calls[i].protocol, calls[i].hex, G_MAXSIZE, NULL), header_size);
      for (gsize cut = 0; cut < header_size; cut++)
        {
          CHECK_INT (decode_header (calls[i].protocol, calls[i].hex, cut, &error), 0);
          CHECK_ERROR (error, RW_ERROR_MALFORMED, "message header: ", "truncated");
        }
    }
}

static void
bad_message_headers_are_named (void)
{
  GError *error = NULL;
  decode_header (COMPACT, "80010001", G_MAXSIZE, &error);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "not the compact protocol");
  decode_header (BINARY, "8221000166", G_MAXSIZE, &error);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "not the binary protocol");
  decode_header (COMPACT, "8222000166", G_MAXSIZE, &error);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "version 2");
  decode_header (BINARY, "80010005 00000001 66 00000000", G_MAXSIZE, &error);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "message type 5");
  decode_header (JSON, "{}", G_MAXSIZE, &error);
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "binary, compact or apache-json");
}

static void
only_a_binary_past_max_copy_points_into_the_input (void)
{
  const guint8 input[] = { 3, 'a', 'b', 'c' };
  for (gsize max_copy = 0; max_copy <= 3; max_copy++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      RwLimits limits = { .size = sizeof limits, .max_copy = max_copy };
      const RwBinary *value
          = rw_decode (&rw_binary_descriptor, input, sizeof input, COMPACT, &limits, arena, NULL);
      REQUIRE (value != NULL && value->length == 3 && memcmp (value->data, "abc", 3) == 0);
      CHECK_INT (value->data == input + 1, max_copy == 1 || max_copy == 2);
    }
}

RW_TEST_MAIN (
    RW_TEST (only_a_binary_past_max_copy_points_into_the_input),
    RW_TEST (every_kind_has_its_specified_bytes), RW_TEST (every_kind_is_skipped_when_unknown),
    RW_TEST (older_writers_are_read), RW_TEST (the_id_base_returns_after_a_nested_struct),
    RW_TEST (a_compact_list_of_fifteen_has_a_long_header),
    RW_TEST (fields_are_written_by_id_and_read_in_any_order),
    RW_TEST (required_fields_are_tracked_in_any_order),
    RW_TEST (field_zero_has_a_long_compact_header), RW_TEST (absent_fields_take_their_defaults),
    RW_TEST (a_field_of_another_type_is_skipped_unless_required),
    RW_TEST (a_union_has_at_most_one_member), RW_TEST (encoding_refuses_what_decoding_would),
    RW_TEST (message_headers_have_their_specified_bytes), RW_TEST (bad_message_headers_are_named))
