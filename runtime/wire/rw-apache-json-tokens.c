/* The strings, numbers and punctuation of Apache's JSON protocol. */
#include "runtime/wire/rw-apache-json.h"
#include "runtime/wire/rw-json.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-text.h"

#include <math.h>

#define LONGEST_NUMBER 1077 /* characters: the smallest double, with no exponent */
#define UNICODE_ESCAPE_LENGTH 6

typedef struct
{
  const guint8 *start; /* with any quote */
  RwString text;       /* without quotes, and still escaped */
} Token;

const guint8 *
rw_apache_json_skip_blanks (const RwReader *self, const guint8 *cursor)
{
  while (cursor != NULL && cursor < self->end && g_ascii_isspace (*cursor))
    cursor++;
  return cursor;
}

/* Gives where the next token starts, if the input has one. */
static const guint8 *
find_token (RwReader *self, const guint8 *cursor)
{
  cursor = rw_apache_json_skip_blanks (self, cursor);
  return cursor != NULL && rw_reader_has (self, cursor, 1) ? cursor : NULL;
}

static const guint8 *
fail_expecting (RwReader *self, const char *expected, const guint8 *start, const guint8 *end)
{
  g_autofree char *found = rw_text_quote ((const char *) start, end - start);
  return rw_reader_fail (self, start, "expected %s, found %s", expected, found);
}

const guint8 *
rw_apache_json_expect (RwReader *self, const guint8 *cursor, char mark)
{
  if ((cursor = find_token (self, cursor)) == NULL)
    return NULL;
  if (*cursor != (guint8) mark)
    return fail_expecting (self, (char[]){ '\'', mark, '\'', '\0' }, cursor, cursor + 1);
  return cursor + 1;
}

static const guint8 *
read_quoted (RwReader *self, const guint8 *cursor, Token *token)
{
  if ((cursor = rw_apache_json_expect (self, cursor, '"')) == NULL)
    return NULL;
  for (gsize length = 0; rw_reader_has (self, cursor, length + 1);
       length += 1 + (cursor[length] == '\\'))
    if (cursor[length] == '"')
      {
        *token = (Token){ cursor - 1, { (const char *) cursor, length } };
        return cursor + length + 1;
      }
  return NULL;
}

/* Reads a string, or the word that spells a number. */
static const guint8 *
read_token (RwReader *self, const guint8 *cursor, Token *token)
{
  if ((cursor = find_token (self, cursor)) == NULL)
    return NULL;
  if (*cursor == '"')
    return read_quoted (self, cursor, token);

  const guint8 *end = cursor;
  while (end < self->end && rw_json_is_word_character ((char) *end))
    end++;
  if (end == cursor)
    return fail_expecting (self, "a number or a string", cursor, cursor + 1);
  *token = (Token){ cursor, { (const char *) cursor, end - cursor } };
  return end;
}

const guint8 *
rw_apache_json_skip_scalar (RwReader *self, const guint8 *cursor)
{
  Token token;
  return read_token (self, cursor, &token);
}

static gboolean
token_is (const Token *token, const char *word)
{
  return token->text.length == strlen (word)
         && memcmp (token->text.data, word, token->text.length) == 0;
}

const guint8 *
rw_apache_json_read_tag (RwReader *self, const guint8 *cursor, RwKind *kind)
{
  Token token;
  if ((cursor = read_quoted (self, cursor, &token)) == NULL)
    return NULL;
  for (*kind = RW_KIND_BOOL; *kind <= RW_KIND_STRUCT; ++*kind)
    if (token_is (&token, rw_apache_json_get_tag (*kind)))
      return cursor;
  return fail_expecting (self, "a type such as \"i32\" or \"rec\"", token.start, cursor);
}

/* The UTF-16 unit of the \uXXXX at @text, or -1. */
static int
get_unit (const char *text, const char *end)
{
  if (end - text < UNICODE_ESCAPE_LENGTH || text[0] != '\\' || text[1] != 'u')
    return -1;
  int unit = 0;
  for (int i = 2; i < UNICODE_ESCAPE_LENGTH; i++)
    {
      if (!g_ascii_isxdigit (text[i]))
        return -1;
      unit = unit * 16 + g_ascii_xdigit_value (text[i]);
    }
  return unit;
}

/* Gives the length of the escape at @text, or 0 if it is invalid. */
static gsize
read_escape (const char *text, const char *end, gunichar *character)
{
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  const char *letter = memchr (letters, text[1], sizeof letters - 1);
  if (letter != NULL)
    {
      *character = (guchar) meanings[letter - letters];
      return 2;
    }

  int first = get_unit (text, end);
  *character = first;
  if (first < 0xd800 || first >= 0xe000)
    return first >= 0 ? UNICODE_ESCAPE_LENGTH : 0;
  int second = get_unit (text + UNICODE_ESCAPE_LENGTH, end);
  *character = 0x10000 + (first & 0x3ff) * 0x400 + (second & 0x3ff);
  return first < 0xdc00 && second >= 0xdc00 && second < 0xe000 ? 2 * UNICODE_ESCAPE_LENGTH : 0;
}

/* @copy has room for @text and a NUL, since nothing is longer than its escape. */
static gboolean
unescape (RwReader *self, RwString text, char *copy, RwString *result)
{
  const char *next = text.data, *end = next + text.length, *escape;
  char *out = copy;
  while ((escape = memchr (next, '\\', end - next)) != NULL)
    {
      gunichar character;
      gsize length = read_escape (escape, end, &character);
      if (length == 0)
        {
          (void) rw_reader_fail (self, (const guint8 *) escape,
                                 "invalid escape, or half of a surrogate pair");
          return FALSE;
        }
      out = mempcpy (out, next, escape - next);
      out += g_unichar_to_utf8 (character, out);
      next = escape + length;
    }
  out = mempcpy (out, next, end - next);
  *out = '\0';
  *result = (RwString){ copy, out - copy };
  return TRUE;
}

static const guint8 *
read_string (RwReader *self, const guint8 *cursor, RwString *value)
{
  Token token;
  if ((cursor = read_quoted (self, cursor, &token)) == NULL)
    return NULL;
  char *copy = rw_builder_take (&self->builder, token.text.length + 1, 1);
  if (copy == NULL)
    return rw_reader_fail_at (self, token.start);
  if (!unescape (self, token.text, copy, value))
    return NULL;
  if (!self->builder.is_lenient && !rw_utf8_is_valid (value->data, value->length))
    return rw_reader_fail (self, token.start, RW_INVALID_UTF8);
  return cursor;
}

/* Reads base64 or a uuid, as plain JSON does. */
static const guint8 *
read_spelled_bytes (RwReader *self, const guint8 *cursor, const RwDescriptor *type, gpointer value)
{
  Token token;
  if ((cursor = read_quoted (self, cursor, &token)) == NULL)
    return NULL;
  g_autofree char *copy = g_try_malloc (token.text.length + 1);
  if (copy == NULL)
    {
      rw_fault_set (&self->builder.fault, RW_ERROR_NO_MEMORY, "no memory for %zu bytes",
                    token.text.length);
      return rw_reader_fail_at (self, token.start);
    }

  RwString text;
  if (!unescape (self, token.text, copy, &text))
    return NULL;
  if (strlen (copy) < text.length || !g_str_is_ascii (copy))
    return fail_expecting (self, type->kind == RW_KIND_UUID ? "a uuid" : "base64", token.start,
                           cursor);
  const cJSON node = { .type = cJSON_String, .valuestring = copy };
  return rw_json_read_scalar (&self->builder, &node, type, value)
             ? cursor
             : rw_reader_fail_at (self, token.start);
}

/* Unlike plain JSON, this rounds a long integer, which is how JavaScript writes 1e20. */
static gboolean
store_double (RwReader *self, const char *spelling, double *value)
{
  *value = g_ascii_strtod (spelling, NULL);
  return !isinf (*value) || strpbrk (spelling, G_CSET_DIGITS) == NULL
         || rw_fault (&self->builder.fault, RW_ERROR_MALFORMED,
                      "the number is out of range for a double");
}

static gboolean
is_python_word (const Token *token)
{
  return token_is (token, "inf") || token_is (token, "-inf") || token_is (token, "nan");
}

/* Not inlined, so that its buffer is in no frame of the recursion. */
G_NO_INLINE static const guint8 *
read_number (RwReader *self, const guint8 *cursor, const RwDescriptor *type, gpointer value)
{
  Token token;
  if ((cursor = read_token (self, cursor, &token)) == NULL)
    return NULL;
  char spelling[LONGEST_NUMBER + 1];
  *(char *) mempcpy (spelling, token.text.data, MIN (token.text.length, LONGEST_NUMBER)) = '\0';
  if ((token.text.length == 0 || rw_json_measure_number (spelling) != token.text.length)
      && !(type->kind == RW_KIND_DOUBLE && is_python_word (&token)))
    return *token.start == '"' || rw_reader_has (self, cursor, 1) /* it may be cut short */
               ? fail_expecting (self, "a number", token.start, cursor)
               : NULL;

  const cJSON node = { .type = cJSON_Number, .valuestring = spelling };
  gboolean stored = type->kind == RW_KIND_DOUBLE
                        ? store_double (self, spelling, value)
                        : rw_json_read_scalar (&self->builder, &node, type, value);
  return stored ? cursor : rw_reader_fail_at (self, token.start);
}

static const guint8 *
read_bool (RwReader *self, const guint8 *cursor, bool *value)
{
  Token token;
  if ((cursor = read_token (self, cursor, &token)) == NULL)
    return NULL;
  *value = token_is (&token, "1");
  return *value || token_is (&token, "0") ? cursor
                                          : fail_expecting (self, "1 or 0", token.start, cursor);
}

const guint8 *
rw_apache_json_read_scalar (RwReader *self, const guint8 *cursor, const RwDescriptor *type,
                            gpointer value)
{
  switch (type->kind)
    {
    case RW_KIND_BOOL:
      return read_bool (self, cursor, value);
    case RW_KIND_STRING:
      return read_string (self, cursor, value);
    case RW_KIND_BINARY: /* base64 even if it is json.embedded */
      return read_spelled_bytes (self, cursor, &rw_binary_descriptor, value);
    case RW_KIND_UUID:
      return read_spelled_bytes (self, cursor, type, value);
    default:
      return read_number (self, cursor, type, value);
    }
}
