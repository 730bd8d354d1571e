#include "runtime/wire/rw-json-parse.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json-locate.h"
#include "runtime/wire/rw-json-scan.h"
#include "runtime/wire/rw-text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DOUBLE_DIGITS 309 /* of the largest one, as an integer */

static int
compare_keys (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

static const cJSON *
find_last_member (const cJSON *object, const char *key)
{
  const cJSON *last = NULL;
  for (const cJSON *member = object->child; member != NULL; member = member->next)
    if (strcmp (member->string, key) == 0)
      last = member;
  return last;
}

/* By sorting, because keys can be chosen to collide in a hash table. */
static gboolean
check_keys_differ (const cJSON *object, RwFault *fault)
{
  gsize n_keys = rw_json_count_children (object);
  if (n_keys < 2)
    return TRUE;

  g_autofree const char **keys = g_try_new (const char *, n_keys);
  if (keys == NULL)
    return rw_fault (fault, RW_ERROR_NO_MEMORY, "no memory for %zu keys", n_keys);
  n_keys = 0;
  for (const cJSON *member = object->child; member != NULL; member = member->next)
    keys[n_keys++] = member->string;
  qsort (keys, n_keys, sizeof *keys, compare_keys);

  for (gsize i = 1; i < n_keys; i++)
    if (strcmp (keys[i - 1], keys[i]) == 0)
      {
        g_autofree char *key = rw_text_quote (keys[i], strlen (keys[i]));
        fault->node = find_last_member (object, keys[i]);
        return rw_fault (fault, RW_ERROR_MALFORMED, "duplicate key %s", key);
      }
  return TRUE;
}

static void
restore_number (cJSON *node)
{
  char *spelling = node->valuestring;
  memmove (spelling, spelling + 1, strlen (spelling));
  node->type = cJSON_Number;
  node->valuedouble = g_ascii_strtod (spelling, NULL);
}

/* Undoes the scan's disguise of numbers, and checks what only the tree shows. */
static gboolean
finish_node (cJSON *node, RwFault *fault)
{
  if (cJSON_IsString (node) && node->valuestring[0] == RW_JSON_NUMBER_MARK)
    restore_number (node);
  if (cJSON_IsObject (node) && !check_keys_differ (node, fault))
    return FALSE;

  gsize index = 0;
  for (cJSON *child = node->child; child != NULL; child = child->next, index++)
    if (!finish_node (child, fault))
      {
        if (cJSON_IsArray (node))
          return rw_fault_in (fault, "[%zu]", index);
        rw_fault_add_member (fault, child->string, strlen (child->string));
        return FALSE;
      }
  return TRUE;
}

static char *
prepare_text (gconstpointer data, gsize size, RwJsonFlags flags, GError **error)
{
  gsize length;
  g_autofree char *text = rw_text_to_utf8 (data, size, &length, error);
  return text != NULL ? rw_json_scan (text, length, flags, error) : NULL;
}

cJSON *
rw_json_parse (gconstpointer data, gsize size, RwJsonFlags flags, GError **error)
{
  g_autofree char *text = prepare_text (data, size, flags, error);
  if (text == NULL)
    return NULL;

  /* The scan has left cJSON no other reason to fail. */
  g_autoptr (cJSON) root = cJSON_Parse (text);
  if (root == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory to parse %zu bytes of JSON", size);

  RwFault fault = { 0 };
  if (finish_node (root, &fault))
    return g_steal_pointer (&root);
  rw_json_propagate_fault (&fault, data, size, root, error);
  return NULL;
}

char *
rw_json_describe (const cJSON *node)
{
  if (cJSON_IsString (node))
    {
      g_autofree char *quoted = rw_text_quote (node->valuestring, strlen (node->valuestring));
      return g_strconcat ("the string ", quoted, NULL);
    }
  if (cJSON_IsNumber (node) && node->valuestring == NULL)
    return g_strdup_printf ("%" G_GINT64_FORMAT, (gint64) node->valuedouble);
  if (cJSON_IsNumber (node))
    return g_strdup_printf ("%.40s%s", node->valuestring,
                            strlen (node->valuestring) > 40 ? "..." : "");
  if (cJSON_IsBool (node))
    return g_strdup (cJSON_IsTrue (node) ? "true" : "false");
  return g_strdup (cJSON_IsObject (node)  ? "an object"
                   : cJSON_IsArray (node) ? "an array"
                                          : "null");
}

static gboolean
fail_expecting (const char *expected, const cJSON *node, GError **error)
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
  const char *exponent = spelling + strcspn (spelling, "eE");
  gint64 shift = *exponent != '\0' ? g_ascii_strtoll (exponent + 1, NULL, 10) : 0;
  gint64 n_whole_digits
      = (gint64) strcspn (spelling, ".eE") + CLAMP (shift, G_MININT64 / 2, G_MAXINT64 / 2);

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
    return fail_expecting ("an integer", node, error);
  const char *spelling = node->valuestring;
  if (spelling == NULL)
    {
      *value = (gint64) node->valuedouble;
      return TRUE;
    }

  gboolean negative = spelling[0] == '-';
  guint64 magnitude;
  Magnitude kind
      = has_digits (spelling) ? parse_magnitude (spelling + negative, &magnitude) : FRACTIONAL;
  if (kind == FRACTIONAL)
    return fail_expecting ("an integer", node, error);
  if (kind == TOO_LARGE || magnitude > (guint64) G_MAXINT64 + negative)
    return fail_number (node, "is out of range for a 64-bit integer", error);
  *value = (gint64) (negative ? -magnitude : magnitude);
  return TRUE;
}

gboolean
rw_json_get_double (const cJSON *node, double *value, GError **error)
{
  if (!cJSON_IsNumber (node))
    return fail_expecting ("a number", node, error);
  *value = node->valuedouble;
  const char *spelling = node->valuestring;
  if (spelling == NULL || !has_digits (spelling))
    return TRUE;
  if (isinf (*value))
    return fail_number (node, "is out of range for a double", error);

  char digits[DOUBLE_DIGITS + 2];
  if (strpbrk (spelling, ".eE") == NULL
      && strcmp (spelling, g_ascii_formatd (digits, sizeof digits, "%.0f", *value)) != 0)
    return fail_number (node, "would change as a double; add .0 to round it", error);
  return TRUE;
}
