#include "tests/wire/wire-checks.h"

GBytes *
parse_input (RwProtocol protocol, const char *input)
{
  if (protocol >= JSON)
    return g_bytes_new (input, strlen (input));

  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  for (; *input != '\0'; input++)
    if (*input != ' ')
      {
        REQUIRE (g_ascii_isxdigit (input[0]) && g_ascii_isxdigit (input[1]));
        guint8 byte = g_ascii_xdigit_value (input[0]) * 16 + g_ascii_xdigit_value (input[1]);
        g_byte_array_append (bytes, &byte, 1);
        input++;
      }

  /* A copy has no spare room, so a sanitizer sees any read past its end. */
  return g_bytes_new (bytes->data, bytes->len);
}

char *
format_output (RwProtocol protocol, GBytes *bytes)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  if (protocol >= JSON)
    return g_strndup ((const char *) data, size);

  GString *hex = g_string_new (NULL);
  for (gsize i = 0; i < size; i++)
    g_string_append_printf (hex, "%02x", data[i]);
  return g_string_free (hex, FALSE);
}

gpointer
decode_bytes (const RwDescriptor *type, RwProtocol protocol, GBytes *bytes, const RwLimits *limits,
              RwArena *arena, GError **error)
{
  return rw_decode (type, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), protocol,
                    limits, arena, error);
}

char *
transcode (const RwDescriptor *type, RwProtocol from, const char *input, RwProtocol to,
           GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  GBytes *bytes = parse_input (from, input);
  gpointer value = decode_bytes (type, from, bytes, NULL, arena, error);
  g_bytes_unref (bytes);

  g_autoptr (GBytes) output = value != NULL ? rw_encode (type, value, to, error) : NULL;
  return output != NULL ? format_output (to, output) : NULL;
}

/* It frees @actual, which is NULL after an @error. */
static void
check_output (RwProtocol protocol, char *actual, const GError *error, const char *expected,
              const char *file, int line)
{
  g_autoptr (GBytes) expected_bytes = parse_input (protocol, expected);
  g_autofree char *expected_text = format_output (protocol, expected_bytes);
  rw_test_check_str (actual != NULL ? actual : error->message, expected_text, file, line,
                     "the result");
  g_free (actual);
}

void
check_transcodes (const RwDescriptor *type, RwProtocol from, const char *input, RwProtocol to,
                  const char *expected, const char *file, int line)
{
  g_autoptr (GError) error = NULL;
  char *actual = transcode (type, from, input, to, &error);
  check_output (to, actual, error, expected, file, line);
}

GError *
decode_error (const RwDescriptor *type, RwProtocol protocol, const char *input)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GBytes) bytes = parse_input (protocol, input);
  GError *error = NULL;
  gpointer value = decode_bytes (type, protocol, bytes, NULL, arena, &error);
  CHECK ((value == NULL) == (error != NULL));
  return error;
}

char *
repeat (const char *head, const char *piece, gsize count, const char *tail)
{
  GString *text = g_string_new (head);
  for (gsize i = 0; i < count; i++)
    g_string_append (text, piece);
  return g_string_free (g_string_append (text, tail), FALSE);
}

GBytes *
encode_exactly (const RwDescriptor *type, gconstpointer value, RwProtocol protocol)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = rw_encode (type, value, protocol, &error);
  REQUIRE_OK (bytes, error);
  return g_bytes_new (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

GBytes *
mutate (GBytes *bytes)
{
  static const guint8 favourites[] = "\x00\x01\x0c\x0f\x19\x7f\x80\xff\"\\[]{},:-.e09";
  GRand *rand = rw_test_rand ();
  gsize size = g_bytes_get_size (bytes);
  guint8 *data = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
  for (int left = g_rand_int_range (rand, 1, 4); left > 0; left--)
    {
      guint8 *byte = &data[g_rand_int_range (rand, 0, (gint32) size)];
      *byte = g_rand_boolean (rand) ? *byte ^ 1 << g_rand_int_range (rand, 0, 8)
                                    : favourites[g_rand_int_range (rand, 0, sizeof favourites)];
    }
  return g_bytes_new_take (data, size);
}

gpointer
decode_text (const RwDescriptor *type, RwProtocol protocol, const char *input,
             const RwLimits *limits, RwArena *arena)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = parse_input (protocol, input);
  gpointer value = decode_bytes (type, protocol, bytes, limits, arena, &error);
  REQUIRE_OK (value, error);
  return value;
}

void
check_writes (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
              const RwLimits *limits, const char *expected, const char *file, int line)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = rw_encode_with_limits (type, value, protocol, limits, &error);
  check_output (protocol, bytes != NULL ? format_output (protocol, bytes) : NULL, error, expected,
                file, line);
}
