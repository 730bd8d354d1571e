/* Text as people save it, and quoted back to them. Linked statically into each user: see
 * `text_dep`. */
#pragma once

#include <glib.h>

/* Converts a text file (UTF-8, or UTF-16 of either byte order, with or without a BOM) to valid,
 * NUL-terminated UTF-8 with no BOM. Free it with g_free(). */
char *rw_text_to_utf8 (gconstpointer data, gsize size, gsize *length, GError **error);

/* What a file that starts with @data is, if it is of a kind that people give by mistake: "a Git LFS
 * pointer; run `git lfs pull`". Otherwise NULL. RW_TEXT_IDENTIFY_SIZE bytes are enough to tell. */
const char *rw_text_identify (gconstpointer data, gsize size);
#define RW_TEXT_IDENTIFY_SIZE 32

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
