/* The tables that a model or a rank runs on.
 *
 * A plan refers to weights for their names and shapes. A back end gets their rows here, so what
 * the store holds in a weight's place is what every kernel reads. It is the only place that
 * replaces rows. */
#pragma once

#include "runtime/tables/rw-overlay.h"

#include <recwire/rw-revision.h>

/* How many revisions before its latest a server can still answer at. */
#define RW_EARLIER_REVISIONS 4

typedef struct _RwRevisions RwRevisions;

/* A snapshot is a copy of this struct that shows one revision for the length of a pass. */
typedef struct
{
  GPtrArray *weights;     /* borrowed; a model's are in file order: vectors, id maps, tables */
  RwRevision revision;    /* a snapshot's, or else the one that it was opened at */
  RwRevisions *revisions; /* nullable: its rows may be replaced */

  /* In a snapshot: arrays of a nullable RwOverlay for each weight, the oldest first. */
  const GPtrArray *overlays[RW_EARLIER_REVISIONS + 1];
  guint n_overlays, epoch;
} RwTableStore;

void rw_table_store_init (RwTableStore *self);
void rw_table_store_clear (RwTableStore *self);

/* A weight belongs to one store at most. */
static inline void
rw_table_store_add (RwTableStore *self, RwWeight *weight)
{
  weight->place = self->weights->len;
  g_ptr_array_add (self->weights, weight);
}

/* Returns: (nullable): what now holds the rows of @planned, which is nullable too. */
static inline const RwWeight *
rw_table_store_get (const RwTableStore *self, const RwWeight *planned)
{
  return planned != NULL ? self->weights->pdata[planned->place] : NULL;
}

/* Fills @overlays with those that stand before the rows of @table, and returns their number. */
static inline gsize
rw_table_store_list_overlays (const RwTableStore *snapshot, const RwWeight *table,
                              const RwOverlay **overlays)
{
  gsize count = 0;
  for (guint i = 0; i < snapshot->n_overlays; i++)
    if ((overlays[count] = snapshot->overlays[i]->pdata[table->place]) != NULL)
      count++;
  return count;
}

/* These two come before any pass. The tables must be in writable memory of the store's own. */
gboolean rw_table_store_allow_changes (RwTableStore *self, GError **error);
void rw_table_store_keep_earlier_revisions (RwTableStore *self);

/* Any threads may call the rest. */

RwRevision rw_table_store_get_revision (const RwTableStore *self);

/* Until it is released, @snapshot shows the revision @wanted, if that is given and is kept, or else
 * the latest. Neither function allocates, or waits for a change. */
void rw_table_store_hold (const RwTableStore *self, const char *wanted, RwTableStore *snapshot);
void rw_table_store_release (const RwTableStore *self, RwTableStore *snapshot);

/* For what reads the store's own weights, and not a snapshot. */
RwChangeLock *rw_table_store_stop_changes (const RwTableStore *self);

typedef struct
{
  const char *follows, *makes; /* revisions */
  const RwPatch *patches;      /* one for each weight, which it fits */
  RwPace pace;
} RwChange;

/* Changes must be allowed. It does all or nothing, and waits for the passes that are under way. */
gboolean rw_table_store_change (RwTableStore *self, const RwChange *change, GError **error);

/* Fails for a gap or a repeat. */
gboolean rw_revision_advance (RwRevision *self, const char *follows, const char *makes,
                              GError **error);
