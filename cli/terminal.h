/* Writing for people. Names come from files, so control characters in them are shown, not sent. */
#pragma once

#include "cli.h"

/* One line on standard error, after "recwire: ". */
void print_message (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Makes print_message() print nothing, in a process that another speaks for. */
void mute_messages (void);

/* One line on standard output. */
void print_line (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* A generated value as one line of JSON on standard output. */
gboolean print_json (const RwDescriptor *type, gconstpointer value, GError **error);

/* Columns that line up. */
typedef struct _Table Table;

/* @headings are separated by spaces, and '_' stands for a space within one. One that starts with
 * '>' is aligned to the right. */
Table *table_new (const char *headings);
void table_free (Table *self);

/* Fills the next cell, row by row. */
void table_add (Table *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Fills the cells under "ROWS DIM TYPE SIZE". */
void table_add_storage (Table *self, guint64 n_rows, gsize dim, RwRowLayout layout,
                        guint64 n_bytes);

void table_print (const Table *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Table, table_free)

/* "1.5 MB", in ASCII. */
char *format_size (guint64 n_bytes);

/* An RwProgressFunc that draws a bar if standard error is a terminal. */
gboolean show_progress (guint64 done, guint64 total, gpointer unused);

/* Wipes the bar. Anything that is printed here does so first. */
void clear_progress (void);
