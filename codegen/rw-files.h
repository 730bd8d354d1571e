/* Bounded reads, and writes that leave nothing half done. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Errors name @path, or @name for a stream. */
GBytes *rw_read_file (const char *path, gsize max_size, GError **error);
GBytes *rw_read_stream (FILE *stream, const char *name, gsize max_size, GError **error);

gboolean rw_write_stdout (gconstpointer data, gsize size, GError **error);

typedef struct
{
  const char *path;
  const GString *contents;
} RwGeneratedFile;

/* Makes the files' folders, and replaces no file until all are written in full. */
gboolean rw_write_files (const RwGeneratedFile *files, gsize n_files, GError **error);
