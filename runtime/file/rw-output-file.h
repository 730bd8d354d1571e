/* A file that appears whole or not at all. Errors name it. */
#pragma once

#include <recwire/rw-archive.h>

typedef struct _RwOutputFile RwOutputFile;

/* Starts a file of exactly @size bytes, and claims the disk space where it can. Nothing is at
 * @path, or changed there, until it is committed. @progress is nullable. */
RwOutputFile *rw_output_file_new (const char *path, guint64 size, RwProgressFunc progress,
                                  gpointer user_data, GError **error);

/* Discards the file, unless it was committed. */
void rw_output_file_free (RwOutputFile *self);

/* Whether a file started at @path would be committed to the same place. */
gboolean rw_output_file_is_at (const RwOutputFile *self, const char *path);

gboolean rw_output_file_append (RwOutputFile *self, gconstpointer data, gsize size, GError **error);

/* Appends zeros up to @offset. */
gboolean rw_output_file_pad (RwOutputFile *self, guint64 offset, GError **error);

/* Writes @head, which is nullable, over the start of the file; syncs; and renames it into place. */
gboolean rw_output_file_commit (RwOutputFile *self, GBytes *head, GError **error);

/* The two halves of a commit, for files that must all be on disk before any replaces another. */
gboolean rw_output_file_finish (RwOutputFile *self, GBytes *head, GError **error);
gboolean rw_output_file_put_in_place (RwOutputFile *self, GError **error);

/* All of the above, for a file that is already in memory. Unlike g_file_set_contents(), it keeps a
 * symbolic link, and replaces nothing but a regular file. */
gboolean rw_output_file_save (const char *path, GBytes *contents, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwOutputFile, rw_output_file_free)
