/* Bad Thrift bytes, and the limits on depth, size and memory. */
#include "runtime/wire/rw-arena-private.h"
#include "samples.rw.h"
#include "tests/wire/wire-checks.h"

#include <cJSON.h>

#define ALL sample_all_descriptor
#define EMPTY sample_empty_descriptor
#define TREE sample_tree_descriptor

/* Each is wrong in the same way whether its field is known or skipped. */
static const struct
{
  RwProtocol protocol;
  const char *hex, *known_path, *skipped_path, *cause;
} faults[] = {
  { BINARY, "0b 0007 7fffffff 00", "text: ", "(field 7): ", "2147483647 bytes declared" },
  { BINARY, "0b 0008 ffffffff 00", "bytes: ", "(field 8): ", "negative: -1 (at byte offset 3)" },
  { BINARY, "0f 000f 0a 7fffffff 00", "larges: ", "(field 15): ", "2147483647 elements" },
  { BINARY, "0d 000d 0b 08 7fffffff 00", "counts: ", "(field 13): ", "2147483647 elements" },
  { BINARY, "0e 000c 06 80000000 00", "smalls: ", "(field 12): ", "negative" },
  { BINARY, "02 0001 02 00", "flag: ", "(field 1): ", "2 is not a bool (at byte offset 3)" },
  { BINARY, "05 0001 00", "(field 1): ", "(field 1): ", "type code 5 is unknown" },
  { COMPACT, "78 ffffffff07 00", "text: ", "(field 7): ", "2147483647 bytes declared" },
  { COMPACT, "78 ffffffff0f 00", "text: ", "(field 7): ", "negative" },
  { COMPACT, "f9 f6 ffffffff07 00", "larges: ", "(field 15): ", "2147483647 elements" },
  { COMPACT, "db ffffffff07 85 00", "counts: ", "(field 13): ", "2147483647 elements" },
  { COMPACT, "34 808004 00", "small: ", "(field 3): ", "not fit in 16 bits (at byte offset 1)" },
  { COMPACT, "45 8080808010 00", "medium: ", "(field 4): ", "not fit in 32 bits" },
  { COMPACT, "45 808080808000 00", "medium: ", "(field 4): ", "longer than 5 bytes" },
  { COMPACT, "56 ffffffffffffffffff02 00", "large: ", "(field 5): ", "not fit in 64 bits" },
  { COMPACT, "56 8080808080808080808000 00", "large: ", "(field 5): ", "longer than 10 bytes" },
  { COMPACT, "b9 21 01 03 00", "flags[1]: ", "(field 11)[1]: ", "3 is not a bool" },
  { COMPACT, "ec 1e 00 00", "pair.(field 1): ", "(field 14).(field 1): ", "type code 14" },
  { COMPACT, "ec 10 00", "pair: ", "(field 14): ", "a field has no type" },
  { COMPACT, "ec 01 feff03 11 00 00", "pair: ", "(field 14): ", "field id 32768 is too large" },
};

static void
faults_are_found_in_known_and_skipped_fields (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (faults); i++)
    {
      CHECK_MALFORMED (ALL, faults[i].protocol, faults[i].hex, faults[i].known_path,
                       faults[i].cause, "(at byte offset ");
      CHECK_MALFORMED (EMPTY, faults[i].protocol, faults[i].hex, faults[i].skipped_path,
                       faults[i].cause, "(at byte offset ");
    }
}

/* Long lists go through other code than single values do. */
static void
bad_varints_are_found_anywhere_in_a_long_list (void)
{
  for (guint before = 0; before < 200; before++)
    {
      g_autofree char *head = repeat ("", "8001", before, "");
      g_autofree char *tail = repeat ("", "02", 199 - before, "00");
      g_autofree char *place = g_strdup_printf ("[%u]: ", before);
      g_autofree char *offset = g_strdup_printf ("offset %u)", 4 + 2 * before);
      g_autofree char *too_big = g_strconcat ("ca f4 c801", head, "808004", tail, NULL);
      g_autofree char *padded = g_strconcat ("ca f4 c801", head, "808080808000", tail, NULL);
      g_autofree char *endless
          = g_strconcat ("f9 f6 c801", head, "8080808080808080808000", tail, NULL);
      CHECK_MALFORMED (ALL, COMPACT, too_big, place, "16 bits", offset);
      CHECK_MALFORMED (ALL, COMPACT, padded, place, "longer than 5 bytes", offset);
      CHECK_MALFORMED (ALL, COMPACT, endless, place, "longer than 10 bytes", offset);
    }
}

static void
wrong_element_types_are_errors (void)
{
  CHECK_MALFORMED (ALL, COMPACT, "f9 15 02 00", "larges: ", "expected i64, found i32", "offset 1)");
  CHECK_MALFORMED (ALL, COMPACT, "f9 05 00", "larges: ", "expected i64, found i32");
  CHECK_MALFORMED (ALL, COMPACT, "f9 10 02 00", "larges: ", "found an unknown type");
  CHECK_MALFORMED (ALL, COMPACT, "db 01 55 02 02 00", "counts: ", "expected string, found i32");
  CHECK_MALFORMED (ALL, BINARY, "0d 000d 0b 02 00000001 00000000 01 00",
                   "counts: ", "expected i32, found bool");
}

static void
invalid_utf8_is_found_at_every_place (void)
{
  const char *sequences[] = { "ff", "80", "c0 80", "e2 82", "ed a0 80", "f4 90 80 80", "00 c3" };
  for (gsize i = 0; i < G_N_ELEMENTS (sequences); i++)
    for (guint before = 0; before < 20; before++)
      for (guint after = 0; after < 20; after++)
        {
          guint length = before + (strlen (sequences[i]) + 1) / 3 + after;
          g_autofree char *header = g_strdup_printf ("78 %02x", length);
          g_autofree char *head = repeat (header, "61", before, sequences[i]);
          g_autofree char *hex = repeat (head, "61", after, "00");
          CHECK_MALFORMED (ALL, COMPACT, hex, "text: ", "not valid UTF-8", "offset 2)");
        }
}

static void
errors_give_the_path (void)
{
  CHECK_MALFORMED (sample_model_descriptor, COMPACT, "19 2c 1502 00 00 00",
                   "tables[1].rows: this required field is missing (at byte offset 5)");
  CHECK_MALFORMED (sample_model_descriptor, COMPACT, "19 0c 1b 01 8c 01 6b 00 00",
                   "spares['k'].rows: ");
  CHECK_MALFORMED (ALL, COMPACT, "db 01 85 01 ff 02 00", "counts[0].key: ");
  CHECK_MALFORMED (ALL, COMPACT, "0b 2c 01 58 02 01 ff 00", "names[0].value: ");
  CHECK_MALFORMED (ALL, COMPACT, "00 00", "trailing bytes follow the All (at byte offset 1)");
  CHECK_MALFORMED (ALL, BINARY, "", "the input is truncated (at byte offset 0)");
}

/* Decodes @input under @limits, and gives the memory that its arena held. */
static gsize
decode_within (const RwDescriptor *type, RwProtocol protocol, const char *input, RwLimits limits,
               GError **error)
{
  limits.size = sizeof limits;
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GBytes) bytes = parse_input (protocol, input);
  decode_bytes (type, protocol, bytes, &limits, arena, error);
  return arena->capacity;
}

static char *
nest (RwProtocol protocol, gsize depth)
{
  const char *opener = protocol == JSON ? "{\"only\": " : protocol == BINARY ? "0c0001" : "1c";
  g_autofree char *head = repeat ("", opener, depth - 1, protocol == JSON ? "{" : "");
  return repeat (head, protocol == JSON ? "}" : "00", depth, "");
}

static void
check_depth_limit (const RwDescriptor *type, RwProtocol protocol, gsize max_depth, gsize deepest)
{
  g_autofree char *fits = nest (protocol, deepest);
  g_autofree char *too_deep = nest (protocol, deepest + 1);
  GError *error = NULL;
  decode_within (type, protocol, fits, (RwLimits){ .max_depth = max_depth }, &error);
  REQUIRE_OK (error == NULL, error);
  decode_within (type, protocol, too_deep, (RwLimits){ .max_depth = max_depth }, &error);
  CHECK (error != NULL && strlen (error->message) < 300);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "depth limit");
}

static void
depth_is_limited (void)
{
  for (RwProtocol protocol = BINARY; protocol <= JSON; protocol++)
    {
      check_depth_limit (&TREE, protocol, 0, 128);
      check_depth_limit (&TREE, protocol, 3, 3);
      check_depth_limit (&TREE, protocol, G_MAXSIZE, 1000);
    }
  check_depth_limit (&EMPTY, BINARY, 0, 128);
  check_depth_limit (&EMPTY, COMPACT, 0, 128);

  g_autofree char *lists = repeat ("", "19", 100000, "");
  g_autofree char *arrays = repeat ("", "[", 100000, "");
  CHECK_REFUSES (EMPTY, COMPACT, lists, RW_ERROR_LIMIT, "depth limit", "offset 128)");
  CHECK_REFUSES (EMPTY, JSON, arrays, RW_ERROR_LIMIT, "depth limit", "column 1001");
}

static void
size_and_memory_are_limited (void)
{
  const char *inputs[] = { "0b 00000001 00000001 61", "18 01 61", "[\"a\"]" };
  gsize needed = sizeof (SampleTexts) + sizeof (RwString) + RW_ARENA_ALIGNMENT;
  for (RwProtocol protocol = BINARY; protocol <= JSON; protocol++)
    {
      const RwDescriptor *type = &sample_texts_descriptor;
      GError *error = NULL;
      decode_within (type, protocol, inputs[protocol], (RwLimits){ .max_bytes = 2 }, &error);
      CHECK_ERROR (error, RW_ERROR_LIMIT, "past the limit of 2");
      decode_within (type, protocol, inputs[protocol], (RwLimits){ .max_memory = needed - 1 },
                     &error);
      CHECK_ERROR (error, RW_ERROR_LIMIT, "[0]: ", "more memory than the limit");
      decode_within (type, protocol, inputs[protocol], (RwLimits){ .max_memory = needed }, &error);
      REQUIRE_OK (error == NULL, error);
    }
}

static void
a_list_of_empty_large_structs_decodes (void)
{
  g_autofree char *hex = repeat ("fc a08d06", "00", 100000, "");
  GError *error = NULL;
  gsize memory = decode_within (&sample_alls_descriptor, COMPACT, hex, (RwLimits){ 0 }, &error);
  REQUIRE_OK (error == NULL, error);
  CHECK (memory <= (sizeof (SampleAll) + 8) * 100004);
}

static void
nested_lists_cannot_each_declare_the_whole_input (void)
{
  g_autofree char *headers = repeat ("", "29 fc a08d06", 30, "");
  g_autofree char *hex = repeat (headers, "00", 100000, "");
  GError *error = NULL;
  gsize memory = decode_within (&TREE, COMPACT, hex, (RwLimits){ 0 }, &error);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "children[0].children: ", "100000 elements declared");
  CHECK (memory <= (sizeof (SampleTree) + 8) * 100150);
}

/* The costliest input: a list declares every byte, and its first elements then spend those bytes
 * on structs of their own. */
static void
memory_stays_within_the_stated_multiple (void)
{
  g_autofree char *opened = repeat ("", "1c", 60, "00");
  g_autofree char *chain = repeat (opened, "00", 60, "");
  g_autofree char *hex = repeat ("29 fc a08d06", chain, 827, "");
  gsize size = 5 + 827 * 121;
  GError *error = NULL;
  gsize memory = decode_within (&TREE, COMPACT, hex, (RwLimits){ 0 }, &error);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "children[827]: ", "truncated");
  CHECK (memory > (sizeof (SampleTree) + 8) * size);
  CHECK (memory <= (2 * sizeof (SampleTree) + 8) * size);
}

static gsize tree_bytes, most_tree_bytes;

/* Counts as glibc's malloc() takes: a word more, in steps of two words, and at least four. */
static void *
allocate_counted (size_t size)
{
  gsize *block = g_malloc (sizeof *block + size);
  *block = MAX (32, (size + 8 + 15) / 16 * 16);
  tree_bytes += *block;
  most_tree_bytes = MAX (most_tree_bytes, tree_bytes);
  return block + 1;
}

static void
free_counted (void *memory)
{
  gsize *block = (gsize *) memory - 1;
  tree_bytes -= *block;
  g_free (block);
}

static void
a_json_tree_stays_within_the_stated_multiple (void)
{
  const char *items[] = { "0,", "[],", "\"\",", "0.5,", "-0,", "[[[0]]],", "{\"\":0}," };
  cJSON_InitHooks (&(cJSON_Hooks){ allocate_counted, free_counted });
  for (gsize i = 0; i < G_N_ELEMENTS (items); i++)
    {
      g_autofree char *json = repeat ("[", items[i], 1000, "0]");
      GError *error = NULL;
      most_tree_bytes = 0;
      decode_within (&rw_embedded_descriptor, JSON, json, (RwLimits){ 0 }, &error);
      REQUIRE_OK (error == NULL, error);

      gsize size = strlen (json), copied_text_bytes = 2 * size;
      CHECK_MSG (most_tree_bytes > size && most_tree_bytes + copied_text_bytes <= 48 * size,
                 "%s takes %zu bytes for %zu", items[i], most_tree_bytes, size);
    }
  cJSON_InitHooks (NULL);
}

static void
input_is_limited_by_default (void)
{
  gsize limit = (gsize) 100 << 20;
  g_autofree guint8 *zeros = g_malloc0 (limit + 1);
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  CHECK (rw_decode (&EMPTY, zeros, limit, COMPACT, NULL, arena, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "(at byte offset 1)");
  CHECK (rw_decode (&EMPTY, zeros, limit + 1, COMPACT, NULL, arena, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "past the limit of 104857600");
}

RW_TEST_MAIN (RW_TEST (faults_are_found_in_known_and_skipped_fields),
              RW_TEST (bad_varints_are_found_anywhere_in_a_long_list),
              RW_TEST (wrong_element_types_are_errors),
              RW_TEST (invalid_utf8_is_found_at_every_place), RW_TEST (errors_give_the_path),
              RW_TEST (depth_is_limited), RW_TEST (size_and_memory_are_limited),
              RW_TEST (a_list_of_empty_large_structs_decodes),
              RW_TEST (nested_lists_cannot_each_declare_the_whole_input),
              RW_TEST (memory_stays_within_the_stated_multiple),
              RW_TEST (a_json_tree_stays_within_the_stated_multiple),
              RW_TEST (input_is_limited_by_default))
