/* JSON text, parsed by cJSON with no value altered. Python's Infinity and NaN count as numbers.
 *
 * A node's `valueint` is the offset in the text of its key, or else of its value. A number's
 * `valuestring` points at its spelling there, and its `valuedouble` means nothing: read it with
 * the functions here. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <cJSON.h>
#include <recwire/rw-codec.h>

/* Stands for \u0000 in the tree's strings and keys. It is U+0000 in an overlong form, which is as
 * long as the escape, and which no valid UTF-8 holds. */
#define RW_JSON_NUL "\xfc\x80\x80\x80\x80\x80"

/* A lenient parse holds each byte from \udc80 to \udcff in the same form. */
static inline guint8
rw_json_unmask_byte (const char *mask)
{
  return (mask[4] & 0x03) << 6 | (mask[5] & 0x3f);
}

typedef struct
{
  char *text;
  cJSON *root;
} RwJson;

/* An error gives its line and column. */
RwJson *rw_json_parse (gconstpointer data, gsize size, GError **error);
RwJson *rw_json_parse_leniently (gconstpointer data, gsize size, GError **error);
void rw_json_free (RwJson *self);

/* The same for a @text from rw_text_new(), which must outlive the tree. The place of an error is
 * @offset, and is not in its message. */
cJSON *rw_json_parse_text (const char *text, gsize *offset, GError **error);

/* For texts that are mostly numbers, it parses @text from @start to the next NUL. In an array, a
 * run of numbers, or of quoted integers, after the first item becomes one node of type cJSON_Raw,
 * which only rw_decode_json_node() reads. Its `valuestring` points at the run, and `valuedouble`
 * counts it. */
cJSON *rw_json_parse_bulk (const char *text, gsize start, GError **error);

/* Finds the ',' between the next two objects of the array in which @text starts, or else the NUL.
 */
const char *rw_json_find_cut (const char *text);

/* Goes from an item of a run to the next, or to whatever follows the run. */
const char *rw_json_skip_item (const char *item);

/* The length of the quoted integer that @text starts with, quotes and all, or 0. */
#define RW_JSON_LONGEST_QUOTED_INTEGER 22
gsize rw_json_measure_quoted_integer (const char *text);

/* Where the value of @node starts in @text, after its key. */
const char *rw_json_find_value (const char *text, const cJSON *node);

/* Restores the masked bytes of one of the tree's strings into @copy, which has room for @string and
 * its end. Gives the length. */
gsize rw_json_copy_string (char *copy, const char *string);

/* rw_decode(), with the default limits, for a part of a text that is already parsed. */
RW_PRIVATE_EXPORT
gpointer rw_decode_json_node (const RwDescriptor *type, const RwJson *json, const cJSON *node,
                              RwArena *arena, GError **error);

/* cJSON_GetArraySize() counts in an int. */
static inline gsize
rw_json_count_children (const cJSON *node)
{
  gsize count = 0;
  for (const cJSON *child = node->child; child != NULL; child = child->next)
    count++;
  return count;
}

/* Whether @character can be part of a number, or of a word such as true. */
static inline gboolean
rw_json_is_word_character (char character)
{
  return g_ascii_isalnum (character) || character == '+' || character == '-' || character == '.';
}

/* The length of the number that @text starts with, or 0. */
gsize rw_json_measure_number (const char *text);

/* Reads a whole number exactly, however it is spelled: 100, 100.0 or 1e2. */
gboolean rw_json_get_integer (const cJSON *node, gint64 *value, GError **error);

/* Refuses a number past the range of a double, and a bare integer that a double would round. */
gboolean rw_json_get_double (const cJSON *node, double *value, GError **error);

/* What @node is, for "expected ..., found ...": "an object", "1.5", "the string 'a'". */
char *rw_json_describe (const cJSON *node);
gboolean rw_json_fail_expecting (const char *expected, const cJSON *node, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (cJSON, cJSON_Delete)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwJson, rw_json_free)
