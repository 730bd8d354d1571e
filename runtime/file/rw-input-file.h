/* A regular file that is read at offsets. The caller's errors name it. */
#pragma once

#include <recwire/rw-archive.h>

typedef struct
{
  int fd;
  guint64 size; /* when it was opened */
} RwInputFile;

RwInputFile *rw_input_file_open (const char *path, GError **error);
void rw_input_file_close (RwInputFile *self);

/* Checks the file against the size that its own header gives. */
gboolean rw_input_file_check_size (const RwInputFile *self, guint64 size, GError **error);

/* Reads exactly @size bytes. */
gboolean rw_input_file_read (const RwInputFile *self, guint64 offset, gsize size, gpointer buffer,
                             GError **error);

/* Returns: (nullable): those bytes, in memory of their own. */
GBytes *rw_input_file_load (const RwInputFile *self, guint64 offset, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwInputFile, rw_input_file_close)
