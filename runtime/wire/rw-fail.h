/* What every library uses: failing with an error that is fit to print, and private exports. */
#pragma once

#include <recwire/rw-error.h>

/* Whether @character moves the cursor, starts a command or changes the direction of text. */
static inline gboolean
rw_is_control (gunichar character)
{
  return g_unichar_iscntrl (character) || (character >= 0x2028 && character <= 0x202e)
         || (character >= 0x2066 && character <= 0x2069);
}

/* @text as one line of UTF-8, with \uNNNN for each control. Free it with g_free(). */
static inline char *
rw_make_printable (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *printable = g_string_new (NULL);
  for (const char *next = valid; *next != '\0'; next = g_utf8_next_char (next))
    if (rw_is_control (g_utf8_get_char (next)))
      g_string_append_printf (printable, "\\u%04x", g_utf8_get_char (next));
    else
      g_string_append_len (printable, next, g_utf8_next_char (next) - next);
  return g_string_free (printable, FALSE);
}

__attribute__ ((cold)) static inline void
rw_error_make_printable (GError **error)
{
  if (error == NULL || *error == NULL)
    return;
  g_autofree char *raw = (*error)->message;
  (*error)->message = rw_make_printable (raw);
}

/* As GLib's, but the message stays one printable line whatever names it quotes. */
#define rw_set_error(error, code, ...) \
  (g_set_error (error, RW_ERROR, code, __VA_ARGS__), rw_error_make_printable (error))
#define rw_prefix_error(error, ...) \
  (g_prefix_error (error, __VA_ARGS__), rw_error_make_printable (error))

/* Sets @error and gives FALSE: `return rw_fail (error, RW_ERROR_INVALID, "...", ...);`.
 * These are macros so that compilers and analysers see the value. */
#define rw_fail(error, code, ...) (rw_set_error (error, code, __VA_ARGS__), FALSE)
#define rw_fail_null(error, code, ...) (rw_set_error (error, code, __VA_ARGS__), NULL)

/* Says where an error that is already set happened, and gives FALSE or NULL. */
#define rw_fail_in(error, ...) (rw_prefix_error (error, __VA_ARGS__), FALSE)
#define rw_fail_in_null(error, ...) (rw_prefix_error (error, __VA_ARGS__), NULL)

/* Exports a function for recwire's other libraries, and for no program. */
#define RW_PRIVATE_EXPORT extern __attribute__ ((visibility ("default")))
