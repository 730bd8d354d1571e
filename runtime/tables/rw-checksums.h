/* Checking a stored table against its checksums, a block of rows at a time. A block is checked when
 * it is first needed, so opening a file reads no table. Any threads may share the checks. */
#pragma once

#include "runtime/base/rw-integers.h"
#include "runtime/base/rw-memory.h"
#include "runtime/tables/rw-on-demand.h"
#include "weights.rw.h"

/* The whole blocks that hold some of a blob's rows. A blob with no block checksums is one block. */
typedef struct
{
  guint shift; /* from a row to its block */
  guint64 first_block, n_blocks;
  guint64 first_row, n_rows;
} RwBlockRange;

RwBlockRange rw_blob_find_blocks (const RwBlob *blob, guint64 first_row, guint64 n_rows);

/* Where a blob's block checksums lie in its file: right after its rows. */
static inline guint64
rw_blob_locate_checksums (const RwBlob *blob)
{
  return rw_round_up (blob->offset + blob->bytes, sizeof (guint64));
}

/* Where the last of a blob's bytes ends in its file. */
guint64 rw_blob_find_end (const RwBlob *blob);

/* What the hash of a block must be. @stored is NULL if the blob is one block. Each stored checksum
 * is mixed with its blob's, so that no block of another table can pass. */
static inline guint64
rw_block_expect_hash (guint64 blob_checksum, const guint64 *stored, guint64 block)
{
  return blob_checksum ^ (stored != NULL ? stored[block] : 0);
}

typedef struct _RwChecks RwChecks;

/* @rows holds the blocks of @blob that rw_blob_find_blocks() gives for these rows, and @stored,
 * which is nullable, their checksums. Both are referenced. The functions below count from
 * @first_row. */
RwChecks *rw_checks_new (const RwBlob *blob, guint64 first_row, guint64 n_rows, GBytes *rows,
                         GBytes *stored, GError **error);
RwChecks *rw_checks_ref (RwChecks *self);
void rw_checks_unref (RwChecks *self);

/* For mapped rows that do not fit in memory: see rw-on-demand.h. It comes before any check. */
gboolean rw_checks_load_on_demand (RwChecks *self, const RwFileWatch *watch, GError **error);
gboolean rw_checks_are_on_demand (const RwChecks *self);

/* Whether the file of rows that are loaded on demand has been written over. A reader asks this
 * last, since it makes all that was read worthless. @self is nullable. */
gboolean rw_checks_are_void (const RwChecks *self);

/* If the rows are loaded on demand, these start to read the ones that are about to be checked, so
 * that the disk works on all of them at once. @self is nullable. */
void rw_checks_request_rows (RwChecks *self, guint64 first_row, guint64 n_rows);
void rw_checks_request_ids (RwChecks *self, RwIntegers ids);

/* Whether the rows are as they were written. @self is NULL for rows that came from no file. Neither
 * function allocates, and an id that is outside the rows stands for row 0. */
gboolean rw_checks_pass_rows (RwChecks *self, guint64 first_row, guint64 n_rows);
gboolean rw_checks_pass_ids (RwChecks *self, RwIntegers ids);

/* For a caller that is about to look up @n_ids in some other way: whether it must check its rows.
 */
gboolean rw_checks_are_pending (RwChecks *self, gsize n_ids);

/* Gives FALSE. */
gboolean rw_refuse_altered_weight (const char *name, GError **error);
