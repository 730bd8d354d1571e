/* The blocks of a mapped table that is larger than memory.
 *
 * Linux drops and reads its pages again without telling us, so neither a block's presence nor its
 * check lasts. A block that was used a moment ago is taken to be there still. Any other is asked
 * for and checked afresh, which is cheap if it never left. Any threads may share this. */
#pragma once

#include <glib.h>

typedef struct _RwOnDemand RwOnDemand;

/* Such a table cannot be copied when its file is written over, so its readers ask whether that has
 * happened. It lasts as long as the mapping. */
typedef struct _RwFileWatch RwFileWatch;
struct _RwFileWatch
{
  gboolean (*has_changed) (const RwFileWatch *self);
};

typedef struct
{
  guint64 index;
  const guint8 *data;
  gsize size;
} RwStoredBlock;

/* @checksums is nullable, and borrowed. Returns: (nullable): free it with g_free(). */
RwOnDemand *rw_on_demand_try_new (guint64 n_blocks, const guint64 *checksums);

/* Starts to read @block and its checksum, and does not wait. */
void rw_on_demand_request (RwOnDemand *self, RwStoredBlock block);

/* Waits for both. It gives FALSE where touching them would raise SIGBUS, as a disk's error does. */
gboolean rw_on_demand_fetch (RwOnDemand *self, RwStoredBlock block);

void rw_on_demand_note_pass (RwOnDemand *self, guint64 block);
gboolean rw_on_demand_has_just_passed (const RwOnDemand *self, guint64 block);
