/* Deltas: the rows that changed between two revisions of a model. See docs/updating.md.
 *
 * Files are written as rw-archive.h says, and errors name them. A delta that does not follow the
 * revision that it is applied to is %RW_ERROR_INVALID, and a damaged one %RW_ERROR_CORRUPT. */
#pragma once

#include "rw-archive.h"

G_BEGIN_DECLS

/* Compares two files of one model, and writes the rows that differ to @path. @progress is nullable.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_make_delta (const char *old_path, const char *new_path, const char *path,
                        RwProgressFunc progress, gpointer user_data, GError **error);

/**
 * rw_apply_deltas:
 * @model_path: a whole model, or a remote part
 * @deltas: a delta, or a folder of them
 * @progress: (nullable)
 *
 * Writes the model as the deltas leave it. The new file keeps the model id, and has no sample.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_apply_deltas (const char *model_path, const char *deltas, const char *path,
                          RwProgressFunc progress, gpointer user_data, GError **error);

/**
 * rw_model_apply_delta:
 * @self: a model that was opened with `takes_deltas`
 *
 * Moves the model to the delta's revision, or fails and leaves it as it was. Other threads may run
 * it meanwhile: none of their passes waits, and each sees one revision.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_model_apply_delta (RwModel *self, const char *path, GError **error);

/* Writes a series of deltas from a model in training, and reads only the rows that it is told of.
 * One thread may use it at a time. */
typedef struct _RwDeltaWriter RwDeltaWriter;

/* @path holds the revision that the first delta will follow. */
RW_AVAILABLE_IN_1_1
RwDeltaWriter *rw_delta_writer_new (const char *path, GError **error);

/* Forgets any ids that were noted. */
RW_AVAILABLE_IN_1_1
void rw_delta_writer_free (RwDeltaWriter *self);

/**
 * rw_delta_writer_note_ids:
 * @name: a feature, whose @ids are as a batch has them; or a table's key in a state_dict, with or
 *   without its ".weight", whose @ids are rows
 *
 * Says that training may have changed the rows of @ids.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_delta_writer_note_ids (RwDeltaWriter *self, const char *name, const gint64 *ids,
                                   gsize n_ids, GError **error);

/**
 * rw_delta_writer_write:
 * @options: its `source` holds the weights as they are now; of the rest, only `packing`,
 *   `weights_prefix`, `progress` and `user_data` are read
 *
 * Writes the rows that were noted since the last delta, in the types that the model stores. It also
 * finds what has changed in id maps and position weights, and the rows that have passed to other
 * raw ids. After a failure, the ids are still noted.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_delta_writer_write (RwDeltaWriter *self, const char *path,
                                const RwExportOptions *options, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwDeltaWriter, rw_delta_writer_free)

G_END_DECLS
