#include "table.h"

struct _Table
{
  char **headings;
  GPtrArray *cells; /* the headings too */
};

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
table_add_dtype (Table *self, RwRowLayout layout)
{
  g_ptr_array_add (self->cells,
                   g_ascii_strdown (rw_enum_get_name (&rw_row_layout_descriptor, layout), -1));
}

void
table_add_size (Table *self, guint64 n_bytes)
{
  g_ptr_array_add (self->cells, format_size (n_bytes));
}

void
table_add_storage (Table *self, guint64 n_rows, gsize dim, RwRowLayout layout, guint64 n_bytes)
{
  table_add (self, "%" G_GUINT64_FORMAT, n_rows);
  table_add (self, "%zu", dim);
  table_add_dtype (self, layout);
  table_add_size (self, n_bytes);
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
