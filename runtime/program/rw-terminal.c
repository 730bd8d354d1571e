#include "runtime/program/rw-terminal.h"

#include "runtime/wire/rw-fail.h"

#include <unistd.h>

#define BAR_WIDTH 30
#define REDRAW_MICROSECONDS 100000

static gint64 bar_drawn_at; /* 0 while there is none */
static gboolean is_muted;

char *
format_printable (const char *format, va_list arguments)
{
  g_autofree char *raw = g_strdup_vprintf (format, arguments);
  return rw_make_printable (raw);
}

void
print_message (const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = format_printable (format, arguments);
  va_end (arguments);

  clear_progress ();
  if (!is_muted)
    fprintf (stderr, "%s: %s\n", g_get_application_name (), text);
}

void
print_line (const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = format_printable (format, arguments);
  va_end (arguments);

  clear_progress ();
  if (!is_muted)
    puts (text);
}

void
print_text (FILE *stream, const char *text)
{
  if (!is_muted)
    fputs (text, stream);
}

void
mute_terminal (void)
{
  is_muted = TRUE;
}

char *
format_size (guint64 n_bytes)
{
  /* GLib puts a no-break space before the unit. */
  g_autofree char *size = g_format_size (n_bytes);
  return g_str_to_ascii (size, "C");
}

gboolean
show_progress (guint64 done, guint64 total, G_GNUC_UNUSED gpointer unused)
{
  gint64 now = g_get_monotonic_time ();
  gboolean is_too_soon = bar_drawn_at != 0 && now - bar_drawn_at < REDRAW_MICROSECONDS;
  if ((is_too_soon && done < total) || !isatty (STDERR_FILENO))
    return TRUE;

  double fraction = (double) done / (double) MAX (total, 1);
  g_autofree char *bar = g_strnfill ((gsize) (fraction * BAR_WIDTH), '#');
  g_autofree char *size = format_size (total);
  fprintf (stderr, "\r[%-*s] %3d%% of %s", BAR_WIDTH, bar, (int) (100 * fraction), size);
  bar_drawn_at = now;
  return TRUE;
}

void
clear_progress (void)
{
  if (bar_drawn_at != 0)
    fputs ("\r\033[K", stderr);
  bar_drawn_at = 0;
}
