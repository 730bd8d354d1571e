#include "runtime/wire/rw-json-scan.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-fault.h"
#include "runtime/wire/rw-text.h"

#include <string.h>

#define EXACT_DIGITS 15 /* a double holds every integer of this many */

typedef struct
{
  const char *next;
  char *output;
  guint depth;
  RwJsonFlags flags;
  RwFault fault;
  const char *fault_place;
} Scanner;

static gboolean scan_value (Scanner *self);

static gboolean
fail_at (Scanner *self, const char *place, RwError code, const char *cause)
{
  self->fault_place = place;
  return rw_fault (&self->fault, code, "%s", cause);
}

static gboolean
is_word_character (char character)
{
  return g_ascii_isalnum (character) || character == '+' || character == '-' || character == '.'
         || character == '_';
}

static gsize
word_length (const char *text)
{
  gsize length = 0;
  while (is_word_character (text[length]))
    length++;
  return length;
}

static const char *
hint_for (const char *text, guint depth)
{
  gunichar first = g_utf8_get_char (text);
  if (first == '\'')
    return "; JSON strings take double quotes";
  if (rw_text_is_curly_quote (first))
    return "; JSON strings take straight double quotes";
  if (first >= 0x80 && (g_unichar_isspace (first) || g_unichar_iszerowidth (first)))
    return "; delete this invisible character";
  if (strncmp (text, "```", 3) == 0)
    return "; delete the Markdown fence";
  if (first == '{' && depth == 0)
    return "; several values go in one array, not one on each line";
  if (text[0] == '#' || (text[0] == '/' && (text[1] == '/' || text[1] == '*')))
    return "; JSON has no comments";
  if (strncmp (text, "True", 4) == 0 || strncmp (text, "False", 5) == 0
      || strncmp (text, "None", 4) == 0)
    return "; JSON has true, false and null";
  return "";
}

static gboolean
fail_expecting (Scanner *self, const char *expected)
{
  const char *next = self->next;
  gsize length = MAX (word_length (next), (gsize) (g_utf8_next_char (next) - next));
  g_autofree char *found
      = *next != '\0' ? rw_text_quote (next, length) : g_strdup ("the end of the text");
  g_autofree char *cause
      = g_strdup_printf ("expected %s, found %s%s", expected, found, hint_for (next, self->depth));
  return fail_at (self, next, RW_ERROR_MALFORMED, cause);
}

static void
skip_space (Scanner *self)
{
  while (*self->next == ' ' || *self->next == '\n' || *self->next == '\r' || *self->next == '\t')
    self->next++;
}

static gboolean
keep (Scanner *self, gsize length)
{
  memcpy (self->output, self->next, length);
  self->output += length;
  self->next += length;
  return TRUE;
}

static gboolean
accept (Scanner *self, char punctuation)
{
  skip_space (self);
  return *self->next == punctuation && keep (self, 1);
}

/* The value of a \uXXXX escape, or -1 if @text does not start with one. */
static int
parse_unicode_escape (const char *text)
{
  if (text[0] != '\\' || text[1] != 'u')
    return -1;
  int unit = 0;
  for (gsize i = 2; i < 6; i++)
    {
      if (!g_ascii_isxdigit (text[i]))
        return -1;
      unit = unit * 16 + g_ascii_xdigit_value (text[i]);
    }
  return unit;
}

static gboolean
scan_escape (Scanner *self)
{
  if (self->next[1] != '\0' && strchr ("\"\\/bfnrt", self->next[1]) != NULL)
    return keep (self, 2);

  int unit = parse_unicode_escape (self->next);
  if (unit < 0)
    return fail_at (self, self->next, RW_ERROR_MALFORMED,
                    "invalid escape; a backslash is written \\\\");
  if ((unit & 0xfc00) == 0xd800 && (parse_unicode_escape (self->next + 6) & 0xfc00) == 0xdc00)
    return keep (self, 12);
  if ((unit & 0xf800) == 0xd800)
    return fail_at (self, self->next, RW_ERROR_MALFORMED, "half of a surrogate pair is not text");
  if (unit != 0)
    return keep (self, 6);

  if (!(self->flags & RW_JSON_ALLOW_NUL))
    return fail_at (self, self->next, RW_ERROR_UNSUPPORTED, "\\u0000 is not allowed here");
  self->output = g_stpcpy (self->output, RW_JSON_NUL);
  self->next += 6;
  return TRUE;
}

static gboolean
scan_string (Scanner *self)
{
  const char *start = self->next;
  keep (self, 1);
  while (*self->next != '"')
    {
      if (*self->next == '\0' || *self->next == '\n' || *self->next == '\r')
        return fail_at (self, start, RW_ERROR_MALFORMED, "the string has no closing quote");
      if ((guchar) *self->next < ' ')
        return fail_at (self, self->next, RW_ERROR_MALFORMED,
                        "a control character in a string must be escaped");
      if (*self->next != '\\')
        keep (self, 1);
      else if (!scan_escape (self))
        return FALSE;
    }
  return keep (self, 1);
}

/* Gives the place after one or more digits, or NULL. */
static const char *
skip_digits (const char *text)
{
  if (!g_ascii_isdigit (*text))
    return NULL;
  while (g_ascii_isdigit (*text))
    text++;
  return text;
}

/* Gives the place after a number's optional fraction and exponent, or NULL. */
static const char *
skip_fraction_and_exponent (const char *text)
{
  if (*text == '.')
    text = skip_digits (text + 1);
  if (text != NULL && (*text == 'e' || *text == 'E'))
    text = skip_digits (text + 1 + (text[1] == '+' || text[1] == '-'));
  return text;
}

static gboolean
keep_as_marked_string (Scanner *self, gsize length)
{
  *self->output++ = '"';
  *self->output++ = RW_JSON_NUMBER_MARK;
  keep (self, length);
  *self->output++ = '"';
  return TRUE;
}

static gboolean
is_next (const Scanner *self, gsize length, const char *word)
{
  return length == strlen (word) && memcmp (self->next, word, length) == 0;
}

static gboolean
scan_word (Scanner *self)
{
  gsize length = word_length (self->next);
  const char *end = self->next + length;
  const char *digits = self->next + (*self->next == '-');
  const char *after_digits = *digits == '0' ? digits + 1 : skip_digits (digits);

  if (after_digits == end && end - digits <= EXACT_DIGITS && !is_next (self, length, "-0"))
    return keep (self, length);
  if (after_digits != NULL && skip_fraction_and_exponent (after_digits) == end)
    return keep_as_marked_string (self, length);
  if (is_next (self, length, "true") || is_next (self, length, "false")
      || is_next (self, length, "null"))
    return keep (self, length);
  if (is_next (self, length, "Infinity") || is_next (self, length, "-Infinity")
      || is_next (self, length, "NaN"))
    return keep_as_marked_string (self, length);
  return fail_expecting (self, after_digits != NULL ? "a valid number" : "a JSON value");
}

static gboolean
scan_member (Scanner *self)
{
  skip_space (self);
  if (*self->next != '"')
    return fail_expecting (self, "a key in double quotes");
  const char *key = self->next + 1;
  if (!scan_string (self))
    return FALSE;

  gsize length = self->next - 1 - key;
  if (accept (self, ':') ? scan_value (self) : fail_expecting (self, "':'"))
    return TRUE;
  rw_fault_add_member (&self->fault, key, length);
  return FALSE;
}

static gboolean
scan_item (Scanner *self, gsize index)
{
  return scan_value (self) || rw_fault_in (&self->fault, "[%zu]", index);
}

static gboolean
scan_members (Scanner *self, char closer)
{
  if (accept (self, closer))
    return TRUE;
  for (gsize index = 0;; index++)
    {
      if (!(closer == '}' ? scan_member (self) : scan_item (self, index)))
        return FALSE;
      if (accept (self, closer))
        return TRUE;

      const char *comma = self->next;
      if (!accept (self, ','))
        return fail_expecting (self, closer == '}' ? "',' or '}'" : "',' or ']'");
      if (accept (self, closer))
        return fail_at (self, comma, RW_ERROR_MALFORMED, "JSON allows no trailing comma");
    }
}

static gboolean
scan_value (Scanner *self)
{
  skip_space (self);
  char first = *self->next;
  if (first == '"')
    return scan_string (self);
  if (first != '[' && first != '{')
    return scan_word (self);

  if (self->depth == CJSON_NESTING_LIMIT)
    return fail_at (self, self->next, RW_ERROR_LIMIT,
                    "values are nested deeper than the depth limit");
  self->depth++;
  gboolean scanned = keep (self, 1) && scan_members (self, first == '[' ? ']' : '}');
  self->depth--;
  return scanned;
}

static gboolean
scan_end (Scanner *self)
{
  skip_space (self);
  *self->output = '\0';
  return *self->next == '\0' || fail_expecting (self, "nothing after the JSON value");
}

char *
rw_json_scan (const char *text, gsize length, RwJsonFlags flags, GError **error)
{
  /* A marked number gains three bytes, and had two or more; one more is for the NUL. */
  g_autofree char *output = g_try_malloc_n (length + 1, 3);
  if (output == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for %zu bytes of JSON", length);

  Scanner scanner = { .next = text, .output = output, .flags = flags };
  if (scan_value (&scanner) && scan_end (&scanner))
    return g_steal_pointer (&output);

  g_autofree char *position = rw_text_describe_position (text, scanner.fault_place - text);
  rw_fault_propagate (&scanner.fault, error);
  return rw_fail_in_null (error, "%s: ", position);
}
