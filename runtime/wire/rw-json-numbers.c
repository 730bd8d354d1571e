/* Reading a JSON number from its spelling, so that no digit is lost. */
#include "runtime/wire/rw-json.h"
#include "runtime/wire/rw-text.h"

#include <math.h>

#define DOUBLE_DIGITS 309 /* of the largest one, as an integer */
#define LONGEST_SHOWN 40  /* characters */

gsize
rw_json_measure_number (const char *text)
{
  const char *digits = text + (*text == '-');
  if (!g_ascii_isdigit (*digits))
    return strncmp (digits, "Infinity", 8) == 0 ? digits + 8 - text
           : strncmp (text, "NaN", 3) == 0      ? 3
                                                : 0;

  const char *end = digits + (*digits == '0' ? 1 : strspn (digits, G_CSET_DIGITS));
  if (*end == '.' && g_ascii_isdigit (end[1]))
    end += 1 + strspn (end + 1, G_CSET_DIGITS);
  if (*end != 'e' && *end != 'E')
    return end - text;
  const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
  return (g_ascii_isdigit (*exponent) ? exponent + strspn (exponent, G_CSET_DIGITS) : end) - text;
}

gsize
rw_json_measure_quoted_integer (const char *text)
{
  gsize length = *text == '"' ? 2 + strspn (text + 1, "-" G_CSET_DIGITS) : 0;
  return length > 2 && length <= RW_JSON_LONGEST_QUOTED_INTEGER && text[length - 1] == '"' ? length
                                                                                           : 0;
}

char *
rw_json_describe (const cJSON *node)
{
  if (cJSON_IsString (node))
    {
      g_autofree char *quoted = rw_text_quote (node->valuestring, strlen (node->valuestring));
      return g_strconcat ("the string ", quoted, NULL);
    }
  if (cJSON_IsNumber (node))
    return rw_text_escape (node->valuestring, rw_json_measure_number (node->valuestring),
                           LONGEST_SHOWN);
  if (cJSON_IsBool (node))
    return g_strdup (cJSON_IsTrue (node) ? "true" : "false");
  return g_strdup (cJSON_IsObject (node)  ? "an object"
                   : cJSON_IsArray (node) ? "an array"
                   : cJSON_IsRaw (node)   ? "numbers"
                                          : "null");
}

gboolean
rw_json_fail_expecting (const char *expected, const cJSON *node, GError **error)
{
  g_autofree char *found = rw_json_describe (node);
  return rw_fail (error, RW_ERROR_MALFORMED, "expected %s, found %s", expected, found);
}

static gboolean
fail_number (const cJSON *node, const char *cause, GError **error)
{
  g_autofree char *number = rw_json_describe (node);
  return rw_fail (error, RW_ERROR_MALFORMED, "%s %s", number, cause);
}

/* Whether a number is spelled in digits, and not as Infinity or NaN. */
static gboolean
has_digits (const char *spelling)
{
  return g_ascii_isdigit (spelling[spelling[0] == '-']);
}

typedef enum
{
  WHOLE,
  FRACTIONAL,
  TOO_LARGE,
} Magnitude;

/* Reads an unsigned JSON number in decimal, so that no digit is lost to rounding. */
static Magnitude
parse_magnitude (const char *spelling, guint64 *magnitude)
{
  const char *exponent = spelling + strspn (spelling, G_CSET_DIGITS ".");
  gint64 shift = g_ascii_tolower (*exponent) == 'e' ? g_ascii_strtoll (exponent + 1, NULL, 10) : 0;
  gint64 n_whole_digits
      = (gint64) strspn (spelling, G_CSET_DIGITS) + CLAMP (shift, G_MININT64 / 2, G_MAXINT64 / 2);

  *magnitude = 0;
  for (const char *next = spelling; next < exponent; next++)
    {
      if (*next == '.')
        continue;
      if (n_whole_digits-- <= 0)
        {
          if (*next != '0')
            return FRACTIONAL;
        }
      else if (!g_uint64_checked_mul (magnitude, *magnitude, 10)
               || !g_uint64_checked_add (magnitude, *magnitude, *next - '0'))
        return TOO_LARGE;
    }

  for (; n_whole_digits > 0 && *magnitude != 0; n_whole_digits--)
    if (!g_uint64_checked_mul (magnitude, *magnitude, 10))
      return TOO_LARGE;
  return WHOLE;
}

gboolean
rw_json_get_integer (const cJSON *node, gint64 *value, GError **error)
{
  if (!cJSON_IsNumber (node))
    return rw_json_fail_expecting ("an integer", node, error);
  const char *spelling = node->valuestring;
  gboolean negative = spelling[0] == '-';
  guint64 magnitude;
  Magnitude kind
      = has_digits (spelling) ? parse_magnitude (spelling + negative, &magnitude) : FRACTIONAL;
  if (kind == FRACTIONAL)
    return rw_json_fail_expecting ("an integer", node, error);
  if (kind == TOO_LARGE || magnitude > (guint64) G_MAXINT64 + negative)
    return fail_number (node, "is out of range for a 64-bit integer", error);
  *value = (gint64) (negative ? -magnitude : magnitude);
  return TRUE;
}

gboolean
rw_json_get_double (const cJSON *node, double *value, GError **error)
{
  if (!cJSON_IsNumber (node))
    return rw_json_fail_expecting ("a number", node, error);
  const char *spelling = node->valuestring;
  char *end;
  *value = g_ascii_strtod (spelling, &end);
  if (isinf (*value) && has_digits (spelling))
    return fail_number (node, "is out of range for a double", error);

  char digits[DOUBLE_DIGITS + 2];
  gsize length = end - spelling;
  if (fabs (*value) >= 0x1p53 && strspn (spelling, "-" G_CSET_DIGITS) == length
      && strncmp (spelling, g_ascii_formatd (digits, sizeof digits, "%.0f", *value), length) != 0)
    return fail_number (node, "would change as a double; add .0 to round it", error);
  return TRUE;
}
