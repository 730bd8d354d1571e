/* A folder into which deltas arrive, in any order and under any names. */
#pragma once

#include <recwire/rw-revision.h>

typedef struct _RwDeltaFolder RwDeltaFolder;

/* Applies the delta at @path and advances @revision, or fails with an error that names the file. */
typedef gboolean (*RwDeltaFunc) (const char *path, RwRevision *revision, gpointer user_data,
                                 GError **error);

/* It serves one model. */
RwDeltaFolder *rw_delta_folder_new (const char *path);
void rw_delta_folder_free (RwDeltaFolder *self);

/* Looks at the folder again, and gives @apply each delta that follows on from @revision, in turn.
 * It fails only if the folder cannot be read. */
gboolean rw_delta_folder_catch_up (RwDeltaFolder *self, RwRevision revision, RwDeltaFunc apply,
                                   gpointer user_data, GError **error);

/* Fails if a file was left over at the last look: a damaged delta, a repeat, or one after a gap. */
gboolean rw_delta_folder_check_is_spent (const RwDeltaFolder *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwDeltaFolder, rw_delta_folder_free)
