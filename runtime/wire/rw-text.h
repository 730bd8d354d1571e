/* Reading text, quoting it in messages, and spelling numbers and uuids. Linked statically into
 * each user: see `text_dep`. */
#pragma once

#include <recwire/rw-descriptor.h>

/* Copies UTF-8 text, less its byte order mark and with a NUL at its end, or refuses other bytes.
 * Free it with g_free(). */
char *rw_text_new (gconstpointer data, gsize size, GError **error);

/* Whether @character is what a word processor makes of ' or ". */
gboolean rw_text_is_curly_quote (gunichar character);

/* "line 3, column 7" for the byte at @offset, counting characters. Free it with g_free(). */
char *rw_text_describe_position (const char *text, gsize offset);

/* The start of @text on one line, with \xNN for each byte that cannot be printed. */
char *rw_text_escape (const char *text, gsize length, guint max_characters);

/* How many characters of a peer's message are passed on. One may quote a key of any length. */
#define RW_LONGEST_MESSAGE 1000

/* The start of @text in single quotes, short and printable enough for a one-line message. */
char *rw_text_quote (const char *text, gsize length);

/* Finds the known name nearest to a misspelt one:
 *
 *   RwSuggestion suggestion = { .word = misspelt };
 *   for (...) rw_suggestion_consider (&suggestion, name);
 *   g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
 */
typedef struct
{
  const char *word;
  const char *best; /* NULL until a name is near enough */
  guint distance;
} RwSuggestion;

void rw_suggestion_consider (RwSuggestion *self, const char *name);

/* "; did you mean 'name'?", or "" if no name was near. */
char *rw_suggestion_to_hint (const RwSuggestion *self);

/* These write a number as Python does, in any locale: 0.1, 1.0, 1e-05, Infinity, NaN. They give the
 * end of what they wrote, with no NUL. */
#define RW_DECIMAL_MAX_SIZE 32
char *rw_put_integer (char *text, gint64 value);
char *rw_put_double (char *text, double value);

/* A uuid as 8-4-4-4-12 hex digits, which GLib can only check. rw_put_uuid() adds no NUL. */
#define RW_UUID_TEXT_LENGTH 36
gboolean rw_uuid_parse (const char *text, RwUuid *uuid);
char *rw_put_uuid (char *text, const RwUuid *uuid);

/* JSON quotes other integers, for readers that hold numbers as doubles. */
static inline gboolean
rw_is_exact_as_double (gint64 value)
{
  const gint64 limit = (gint64) 1 << 53;
  return value > -limit && value < limit;
}
