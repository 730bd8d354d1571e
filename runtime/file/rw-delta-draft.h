/* A delta in the making: which rows of each weight it will hold, and writing them. */
#pragma once

#include "runtime/file/rw-delta.h"
#include "runtime/tables/rw-row-stream.h"

typedef struct
{
  const RwModel *model; /* borrowed: it says how the weights are stored */
  guint64 **marks;      /* for each weight: a bit for each row */
} RwDeltaDraft;

RwDeltaDraft *rw_delta_draft_new (const RwModel *model, GError **error);
void rw_delta_draft_free (RwDeltaDraft *self);

static inline void
rw_delta_draft_mark (RwDeltaDraft *self, const RwWeight *weight, guint64 row)
{
  self->marks[weight->place][row / 64] |= (guint64) 1 << (row % 64);
}

/* Marks the rows that differ between two sets of values for @weight. */
void rw_delta_draft_compare (RwDeltaDraft *self, const RwWeight *weight, const RwRows *old,
                             const RwRows *new);

typedef struct
{
  const char *follows;
  RwRevision makes;         /* if its id is empty, it is set to a hash of the delta */
  const GPtrArray *readers; /* an RwRowReader of each weight's new values */
  RwProgressFunc progress;
  gpointer user_data;
} RwDeltaContents;

/* Writes the marked rows, and if that succeeds, clears the marks. */
gboolean rw_delta_draft_write (RwDeltaDraft *self, const char *path, RwDeltaContents *contents,
                               GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwDeltaDraft, rw_delta_draft_free)
