/* Values whose size is not known ahead: prefixes, and the scanner. */
#include "tests/wire/random-schema.h"
#include "tests/wire/wire-checks.h"

static const RwField id_field
    = { .name = "id", .type = &rw_i64_descriptor, .id = 1, .flags = RW_FIELD_REQUIRED };
static const RwDescriptor plain
    = { .name = "Plain", .kind = RW_KIND_STRUCT, .size = 8, .fields = &id_field, .n_fields = 1 };

static GError *
prefix_error (RwProtocol protocol, const char *input, const RwLimits *limits, gsize *used)
{
  GError *error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GBytes) bytes = parse_input (protocol, input);
  const gint64 *id
      = rw_decode_prefix (&plain, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                          protocol, limits, arena, used, &error);
  CHECK (id != NULL ? *id == 7 : error != NULL);
  return error;
}

static GError *
scan_error (RwProtocol protocol, const char *input, const RwLimits *limits)
{
  gsize size;
  GError *error = NULL;
  g_autoptr (GBytes) bytes = parse_input (protocol, input);
  g_autoptr (RwScanner) scanner = rw_scanner_new (NULL, protocol, limits);
  gboolean is_sound = rw_scanner_scan (scanner, g_bytes_get_data (bytes, NULL),
                                       g_bytes_get_size (bytes), &size, &error);
  CHECK (is_sound == (error == NULL));
  return error;
}

static void
a_prefix_gives_the_value_and_its_size (void)
{
  gsize used;
  CHECK (prefix_error (COMPACT, "16 0e 00 44 41", NULL, &used) == NULL && used == 3);
  CHECK (prefix_error (COMPACT, "16 0e 00 44", &(RwLimits){ .max_bytes = 3 }, &used) == NULL);
  CHECK (prefix_error (JSON, " {\"id\": 7}{", NULL, &used) == NULL && used == 10);
}

static void
a_short_prefix_says_how_much_it_needs (void)
{
  gsize used;
  GError *error = prefix_error (COMPACT, "16", NULL, &used);
  CHECK_ERROR (error, RW_ERROR_INCOMPLETE, "id: ", "at least 2 bytes");
  error = prefix_error (COMPACT, "16 0e 18 64 61", NULL, &used);
  CHECK_ERROR (error, RW_ERROR_INCOMPLETE, "(field 2)");
  CHECK (used == 104);
}

static void
what_no_more_bytes_could_mend_is_refused_at_once (void)
{
  gsize used;
  GError *error = prefix_error (COMPACT, "00", NULL, &used);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "required");
  error = prefix_error (COMPACT, "16 0e 18 ffffffff07", NULL, &used);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "past the limit");
  error = prefix_error (COMPACT, "16 0e 00", &(RwLimits){ .max_bytes = 2 }, &used);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "past the limit of 2");

  error = scan_error (BINARY, "0f 0001 0a 01000000", NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "at least 134217736 bytes");
  error = scan_error (COMPACT, "1c 1c 1c", &(RwLimits){ .max_depth = 3 });
  CHECK_ERROR (error, RW_ERROR_LIMIT, "depth");
  error = scan_error (COMPACT, "1b 02 5c 00 00 02 2e", NULL);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "(field 1)[1].(field 2): type code 14");
  error = scan_error (JSON, " 7", NULL);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "object or array");
  error = scan_error (JSON, "[[[[", &(RwLimits){ .max_bytes = 4 });
  CHECK_ERROR (error, RW_ERROR_LIMIT, "past the limit of 4");
}

/* Each cut is a new allocation, so a sanitizer sees a read past it or a pointer into an old one. */
static void
check_cuts (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, RwScanner *scanner)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = rw_encode (type, value, protocol, &error);
  REQUIRE_OK (bytes, error);
  gsize size = g_bytes_get_size (bytes), found = 0, used;
  for (gsize cut = 0; found == 0; cut += g_rand_int_range (rw_test_rand (), 0, 4 + (int) size / 50))
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      g_autofree guint8 *data = g_malloc0 (cut);
      if (cut > 0)
        memcpy (data, g_bytes_get_data (bytes, NULL), MIN (cut, size));
      REQUIRE_OK (rw_scanner_scan (scanner, data, cut, &found, &error), error);
      REQUIRE (found == (cut < size ? 0 : size));

      gpointer decoded = rw_decode_prefix (type, data, cut, protocol, NULL, arena, &used, &error);
      if (cut < size)
        CHECK_ERROR (error, RW_ERROR_INCOMPLETE, "needs at least");
      REQUIRE (cut < size ? used > cut && used <= size
                          : used == size && values_match (type, decoded, value));
    }
}

static void
any_value_is_found_however_it_is_cut (void)
{
  for (int i = 0; i < 600; i++)
    {
      g_autoptr (RwArena) arena = rw_arena_new ();
      RwProtocol protocol = i % 3;
      const RwDescriptor *type = (protocol == JSON ? random_struct_type : random_type) (arena, 3);
      g_autoptr (RwScanner) scanner = rw_scanner_new (type, protocol, NULL);
      for (int j = 0; j < 2; j++)
        check_cuts (type, random_value (arena, type), protocol, scanner);
    }
}

/* What was scanned is spoiled at once, so a scanner that went back would fail. */
static void
the_scanner_never_goes_back (void)
{
  g_autofree char *hex = repeat ("19 fc c801", "15 8001 19 28 0161 00 00", 200, "00");
  g_autofree char *json = repeat ("[", "{\"a\\\"]\": [1]}, ", 200, "0]");
  for (RwProtocol protocol = COMPACT; protocol <= JSON; protocol++)
    {
      gsize size, found = 0;
      g_autofree guint8 *data
          = g_bytes_unref_to_data (parse_input (protocol, protocol == JSON ? json : hex), &size);
      g_autoptr (RwScanner) scanner = rw_scanner_new (NULL, protocol, NULL);
      for (gsize cut = 220; cut <= size; cut++)
        {
          GError *error = NULL;
          REQUIRE_OK (rw_scanner_scan (scanner, data, cut, &found, &error), error);
          REQUIRE ((found != 0) == (cut == size));
          memset (data, 0xff, cut - 4);
        }
    }
}

RW_TEST_MAIN (RW_TEST (a_prefix_gives_the_value_and_its_size),
              RW_TEST (a_short_prefix_says_how_much_it_needs),
              RW_TEST (what_no_more_bytes_could_mend_is_refused_at_once),
              RW_TEST (any_value_is_found_however_it_is_cut), RW_TEST (the_scanner_never_goes_back))
