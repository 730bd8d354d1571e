/* cJSON's tree, from strict JSON and with no value altered. Part of `text_dep`.
 *
 * cJSON alone accepts text that JSON forbids, rounds large integers, cuts strings at \u0000 and
 * says little about a fault. Read numbers with the functions here, not from `valuedouble`.
 */
#pragma once

#include <cJSON.h>
#include <glib.h>

typedef enum
{
  RW_JSON_DEFAULT = 0,
  /* Reads \u0000 as RW_JSON_NUL in strings and keys. Without this flag it is refused. */
  RW_JSON_ALLOW_NUL = 1 << 0,
} RwJsonFlags;

/* Stands for U+0000 in a C string. No valid UTF-8 holds its first byte. */
#define RW_JSON_NUL "\xc0\x80"

/**
 * rw_json_parse:
 * @data: one JSON value as people save it (see rw_text_to_utf8()); Python's `Infinity`,
 *   `-Infinity` and `NaN` are numbers
 *
 * An error gives its line, column and path. Strings are valid UTF-8.
 * A number's `valuestring` is its spelling, or NULL for an integer that `valuedouble` holds
 * exactly.
 *
 * Returns: (transfer full) (nullable): the tree, or %NULL with @error set
 */
cJSON *rw_json_parse (gconstpointer data, gsize size, RwJsonFlags flags, GError **error);

/* cJSON_GetArraySize() counts in an int. */
static inline gsize
rw_json_count_children (const cJSON *node)
{
  gsize count = 0;
  for (const cJSON *child = node->child; child != NULL; child = child->next)
    count++;
  return count;
}

/* Reads a whole number exactly, however it is spelled: 100, 100.0 or 1e2. */
gboolean rw_json_get_integer (const cJSON *node, gint64 *value, GError **error);

/* Refuses a number past the range of a double, and a bare integer that a double would round. */
gboolean rw_json_get_double (const cJSON *node, double *value, GError **error);

/* What @node is, for "expected ..., found ...": "an object", "1.5", "the string 'a'". */
char *rw_json_describe (const cJSON *node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (cJSON, cJSON_Delete)
