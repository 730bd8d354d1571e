#include "codegen/rw-diagnostics.h"

#include "runtime/program/rw-terminal.h"
#include "runtime/wire/rw-fail.h"

#include <stdio.h>
#include <string.h>

#define MAX_MESSAGES 25

/* Characters shown on each side of the caret: JSON IDL is often one long line. */
#define CONTEXT 100

static const char *
find_line_start (RwLocation at)
{
  const char *newline = memrchr (at.source->text, '\n', at.offset);
  return newline != NULL ? newline + 1 : at.source->text;
}

char *
rw_location_to_string (RwLocation at)
{
  gsize line = 1;
  for (gsize i = 0; i < at.offset; i++)
    line += at.source->text[i] == '\n';

  const char *start = find_line_start (at);
  glong column = g_utf8_pointer_to_offset (start, at.source->text + at.offset) + 1;
  return g_strdup_printf ("%s:%zu:%ld", at.source->path, line, column);
}

/* Control characters from a file must not reach the terminal. */
static void
append_visible (GString *out, gunichar c)
{
  g_string_append_unichar (out, c != '\t' && rw_is_control (c) ? '?' : c);
}

static void
append_excerpt (GString *out, RwLocation at)
{
  const char *line = find_line_start (at);
  const char *caret = at.source->text + at.offset;
  const char *start = caret;
  for (int i = 0; i < CONTEXT && start > line; i++)
    start = g_utf8_prev_char (start);

  g_autoptr (GString) padding = g_string_new (NULL);
  g_string_append (out, "  ");
  for (const char *p = start; p < caret; p = g_utf8_next_char (p))
    {
      gunichar c = g_utf8_get_char (p);
      append_visible (out, c);
      g_string_append (padding, c == '\t' ? "\t" : g_unichar_iswide (c) ? "  " : " ");
    }
  for (int i = 0; i < CONTEXT && *caret != '\0' && *caret != '\n'; i++)
    {
      append_visible (out, g_utf8_get_char (caret));
      caret = g_utf8_next_char (caret);
    }
  g_string_append_printf (out, "\n  %s^\n", padding->str);
}

static void
print_at (RwLocation at, const char *severity, const char *message)
{
  g_autofree char *place = rw_location_to_string (at);
  g_autofree char *raw = g_strdup_printf ("%s: %s: %s", place, severity, message);
  g_autofree char *line = rw_make_printable (raw);
  g_autoptr (GString) excerpt = g_string_new (NULL);
  append_excerpt (excerpt, at);
  fprintf (stderr, "%s\n%s", line, excerpt->str);
}

void
rw_diagnostics_report (guint count, const char *severity, RwLocation at, const char *format, ...)
{
  if (count == MAX_MESSAGES + 1)
    print_message ("only the first %d %ss are shown", MAX_MESSAGES, severity);
  if (count > MAX_MESSAGES)
    return;

  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  print_at (at, severity, message);
}

void
rw_diagnostics_note (const RwDiagnostics *self, RwLocation at, const char *message)
{
  if (!rw_diagnostics_is_full (self))
    print_at (at, "note", message);
}

gboolean
rw_diagnostics_is_full (const RwDiagnostics *self)
{
  return self->n_errors > MAX_MESSAGES;
}
