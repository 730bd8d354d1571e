/* Writes that leave nothing half done. */
#pragma once

#include <glib.h>

gboolean rw_write_stdout (gconstpointer data, gsize size, GError **error);

typedef struct
{
  const char *path;
  const GString *contents;
} RwGeneratedFile;

/* Makes the files' folders, and replaces no file until all are written in full. */
gboolean rw_write_files (const RwGeneratedFile *files, gsize n_files, GError **error);
