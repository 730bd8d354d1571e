/* Columns that line up, on standard output. */
#pragma once

#include "cli.h"

typedef struct _Table Table;

/* @headings are separated by spaces, and '_' stands for a space within one. One that starts with
 * '>' is aligned to the right. */
Table *table_new (const char *headings);
void table_free (Table *self);

/* Fills the next cell, row by row. */
void table_add (Table *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* These fill a cell with a value as --dtype takes it, and with a size. */
void table_add_dtype (Table *self, RwRowLayout layout);
void table_add_size (Table *self, guint64 n_bytes);

/* Fills the cells under "ROWS DIM TYPE SIZE". */
void table_add_storage (Table *self, guint64 n_rows, gsize dim, RwRowLayout layout,
                        guint64 n_bytes);

void table_print (const Table *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Table, table_free)
