/* A file that appears whole or not at all, for librecwire and the generator. Errors name it. */
#pragma once

#include <glib.h>

typedef struct _RwOutputFile RwOutputFile;

/* An RwProgressFunc, whose header the generator is built without. */
typedef gboolean (*RwWriteProgressFunc) (guint64 done, guint64 total, gpointer user_data);

/* What is being written. It replaces only an empty file, or one of its own kind. */
typedef struct
{
  const char *name;                     /* "a model file" */
  const char *suffix;                   /* nullable: a file so named is one, however damaged */
  gboolean (*is_at) (const char *path); /* whether a regular file holds one */
} RwFileKind;

/* Starts a file of exactly @size bytes, and claims the disk space where it can. Nothing is at
 * @path, or changed there, until it is committed. @progress is nullable. */
RwOutputFile *rw_output_file_new (const char *path, const RwFileKind *kind, guint64 size,
                                  RwWriteProgressFunc progress, gpointer user_data, GError **error);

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

/* Where a finished file can be read until it is put in place. */
const char *rw_output_file_get_temporary_path (const RwOutputFile *self);

/* All of the above, for a file that is already in memory. Unlike g_file_set_contents(), it keeps a
 * symbolic link, and replaces nothing but a regular file. */
gboolean rw_output_file_save (const char *path, const RwFileKind *kind, GBytes *contents,
                              GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwOutputFile, rw_output_file_free)
