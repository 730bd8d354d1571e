#include "terminal.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_WIDTH 30
#define REDRAW_MICROSECONDS 100000

struct _Table
{
  char **headings;
  GPtrArray *cells; /* the headings too */
};

static gint64 bar_drawn_at; /* 0 while there is none */
static gboolean is_muted;

static gboolean
is_control (gunichar character)
{
  gboolean breaks_line = character == 0x2028 || character == 0x2029;
  gboolean changes_direction = (character >= 0x202a && character <= 0x202e)
                               || (character >= 0x2066 && character <= 0x2069);
  return g_unichar_iscntrl (character) || breaks_line || changes_direction;
}

G_GNUC_PRINTF (1, 0)
static char *
format_printable (const char *format, va_list arguments)
{
  g_autofree char *raw = g_strdup_vprintf (format, arguments);
  g_autofree char *valid = g_utf8_make_valid (raw, -1);

  GString *text = g_string_new (NULL);
  for (const char *next = valid; *next != '\0'; next = g_utf8_next_char (next))
    {
      gunichar character = g_utf8_get_char (next);
      if (is_control (character))
        g_string_append_printf (text, "\\u%04x", character);
      else
        g_string_append_unichar (text, character);
    }
  return g_string_free (text, FALSE);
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
    fprintf (stderr, "recwire: %s\n", text);
}

void
mute_messages (void)
{
  is_muted = TRUE;
}

void
print_line (const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = format_printable (format, arguments);
  va_end (arguments);

  clear_progress ();
  puts (text);
}

gboolean
print_json (const RwDescriptor *type, gconstpointer value, GError **error)
{
  g_autoptr (GBytes) json = rw_encode (type, value, RW_PROTOCOL_JSON, error);
  if (json == NULL)
    return FALSE;
  fwrite (g_bytes_get_data (json, NULL), 1, g_bytes_get_size (json), stdout);
  putchar ('\n');
  return TRUE;
}

Table *
table_new (const char *headings)
{
  Table *self = g_new (Table, 1);
  self->headings = g_strsplit (headings, " ", -1);
  self->cells = g_ptr_array_new_with_free_func (g_free);
  for (char **heading = self->headings; *heading != NULL; heading++)
    g_ptr_array_add (self->cells,
                     g_strdelimit (g_strdup (*heading + (**heading == '>')), "_", ' '));
  return self;
}

void
table_free (Table *self)
{
  g_ptr_array_unref (self->cells);
  g_strfreev (self->headings);
  g_free (self);
}

void
table_add (Table *self, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_ptr_array_add (self->cells, format_printable (format, arguments));
  va_end (arguments);
}

void
table_add_storage (Table *self, guint64 n_rows, gsize dim, RwRowLayout layout, guint64 n_bytes)
{
  table_add (self, "%" G_GUINT64_FORMAT, n_rows);
  table_add (self, "%zu", dim);
  g_ptr_array_add (self->cells,
                   g_ascii_strdown (rw_enum_get_name (&rw_row_layout_descriptor, layout), -1));
  g_ptr_array_add (self->cells, format_size (n_bytes));
}

static int
measure (const char *text)
{
  int width = 0;
  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar character = g_utf8_get_char (text);
      width += g_unichar_iszerowidth (character) ? 0 : g_unichar_iswide (character) ? 2 : 1;
    }
  return width;
}

void
table_print (const Table *self)
{
  guint n_columns = g_strv_length (self->headings);
  g_autofree int *widths = g_new0 (int, n_columns);
  for (guint i = 0; i < self->cells->len; i++)
    widths[i % n_columns] = MAX (widths[i % n_columns], measure (self->cells->pdata[i]));

  clear_progress ();
  for (guint i = 0; i < self->cells->len; i++)
    {
      const char *cell = self->cells->pdata[i];
      guint column = i % n_columns;
      gboolean is_last = column == n_columns - 1;
      int padding = widths[column] - measure (cell);

      if (self->headings[column][0] == '>')
        printf ("%*s%s", padding, "", cell);
      else
        printf ("%s%*s", cell, is_last ? 0 : padding, "");
      fputs (is_last ? "\n" : "  ", stdout);
    }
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
