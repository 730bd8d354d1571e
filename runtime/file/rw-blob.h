/* A blob's rows and checksums: writing them, reading them through, and binding them to a weight. */
#pragma once

#include "runtime/file/rw-input-file.h"
#include "runtime/program/rw-output-file.h"
#include "runtime/tables/rw-row-stream.h"

/* Writes the rows of @reader at the offset of @blob, and then their checksums, and sets the blob's.
 * @errors is nullable. */
gboolean rw_blob_write (RwBlob *blob, const RwRowReader *reader, RwRowErrors *errors,
                        RwOutputFile *file, GError **error);

/* Gives all of a blob's rows to @sink. */
typedef gboolean (*RwRowSource) (gpointer user_data, RwRowSink sink, gpointer sink_data,
                                 GError **error);

/* The same, for rows that are already in the blob's layout. */
gboolean rw_blob_write_from (RwBlob *blob, RwRowSource source, gpointer user_data,
                             RwOutputFile *file, GError **error);

/* Gives these rows to @sink a chunk at a time, as they are stored. It reads rather than maps, so a
 * blob of any size will do. A damaged block fails the call, but perhaps after @sink has had it. */
gboolean rw_blob_read (const RwBlob *blob, const RwInputFile *file, guint64 first_row,
                       guint64 n_rows, RwRowSink sink, gpointer user_data, GError **error);

/* Gives @weight the rows of @blob from @first_row on, to be checked as they are used. @rows and
 * @checksums, which is nullable, are those of the blocks that hold them. */
gboolean rw_weight_bind_blocks (RwWeight *weight, const RwBlob *blob, guint64 first_row,
                                GBytes *rows, GBytes *checksums, GError **error);

/* The same, for mapped rows that do not fit in memory. A large blob that has no block checksums is
 * read through now, to make them. */
gboolean rw_weight_bind_on_demand (RwWeight *weight, const RwBlob *blob, const RwInputFile *file,
                                   const RwFileWatch *watch, guint64 first_row, GBytes *rows,
                                   GBytes *checksums, GError **error);

/* Reads and checks all of a preload blob. */
gboolean rw_weight_preload (RwWeight *weight, const RwBlob *blob, const RwInputFile *file,
                            GError **error);

/* Sets @checksums to the stored ones of @blocks, or to NULL if the blob is one block. */
gboolean rw_blob_load_checksums (const RwBlob *blob, const RwInputFile *file, RwBlockRange blocks,
                                 GBytes **checksums, GError **error);
