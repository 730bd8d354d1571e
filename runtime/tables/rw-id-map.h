/* Raw ids to rows, as TorchRec's managed collision modules map them in eval mode. The stored form
 * is TorchRec's own, so a map streams from a checkpoint and back like any other weight. */
#pragma once

#include "kernels/rw-id-slots.h"
#include "runtime/tables/rw-table-store.h"

#include <recwire/rw-plan.h>

#define RW_MAX_ID_BUCKETS (1 << 20)

struct _RwIdMap
{
  /* The raw id in each slot. With @rows they are sorted within each segment, as MCH keeps them;
   * without, they lie where HashZch hashes them, and a slot's number is its row. */
  const RwWeight *raw_ids;
  const RwWeight *rows; /* nullable: the row of each slot */

  /* An id falls in one of the segments, which HashZch calls buckets. */
  const gint64 *segments; /* the first slot of each, and the end */
  gsize n_segments;
  guint64 ids_per_bucket; /* or 0, if ids are dealt round the buckets */

  /* For HashZch. */
  gboolean divides_ids; /* an id loses the part that chose its bucket */
  guint64 max_probe;
  guint64 n_reserved_slots; /* at the end of each segment, for the ids that are not found */
};

/* Checks the layout of a map whose other members are set, and shares @input_hash_size ids among its
 * buckets. */
gboolean rw_id_map_finish (RwIdMap *self, gint64 input_hash_size, GError **error);

/* The map as kernels read it, with its three arrays wherever the caller has them. */
RwIdSlots rw_id_map_view (const RwIdMap *self, gconstpointer raw_ids, gconstpointer rows,
                          const gint64 *segments);

/* Replaces each of @ids with its row. An id that has no bucket becomes one that no table has.
 * It allocates nothing. Returns: (nullable): the weight whose checksum did not match, if any. */
const RwWeight *rw_id_map_apply (const RwIdMap *self, const RwTableStore *tables, gint64 *ids,
                                 gsize n_ids);

/* Returns: (nullable): the raw id that has each row, as many as there are slots. */
gint64 *rw_id_map_list_owners (const RwIdMap *self, const RwTableStore *tables, GError **error);
