/* Some rows of a table, kept apart from it. */
#pragma once

#include "runtime/tables/rw-pace.h"
#include "runtime/tables/rw-weight-private.h"

/* New values for some of a weight's rows. It borrows them. */
typedef struct
{
  const gint64 *ids; /* rising: the row of the weight that each of @rows replaces */
  RwRows rows;       /* with no padding; there may be none */
} RwPatch;

/* Splits off the rows of @self that are below @end, and gives those. */
RwPatch rw_patch_take_below (RwPatch *self, guint64 end);

/* Writes @patch into @target, whose rows start at @first_row of the weight and hold all of its. */
void rw_patch_write (const RwPatch *patch, guint8 *target, guint64 first_row, gsize stride,
                     RwPace pace);

typedef struct
{
  guint64 parts; /* a bit for each that has an id; few do, so most searches end here */
  gsize start;   /* the place of its first id */
} RwOverlayRange;

/* The values that a table had before a patch, for the passes that must still see them. */
typedef struct
{
  /* They have the table's stride, and lie a whole number of strides from its rows. A kernel can
   * therefore read from both as if they were one table. */
  const guint8 *rows;
  gsize n_rows;

  gint64 *ids;
  guint shift;            /* from an id to its part of the table, of which a range has 64 */
  RwOverlayRange *ranges; /* and one more, for the end */
  GBytes *id_storage, *range_storage, *row_storage;
} RwOverlay;

/* Saves the rows of @table that @patch, which has some, will replace. */
RwOverlay *rw_overlay_new (const RwRows *table, const RwPatch *patch, RwPace pace, GError **error);
void rw_overlay_free (RwOverlay *self); /* nullable */

/* Returns: the place of the table's row @id in @self, or -1. */
static inline gssize
rw_overlay_find (const RwOverlay *self, guint64 id)
{
  const RwOverlayRange *range = &self->ranges[(id >> self->shift) / 64];
  if (G_LIKELY ((range->parts >> (id >> self->shift) % 64 & 1) == 0))
    return -1;

  gsize low = range[0].start, end = range[1].start;
  while (low < end)
    {
      gsize middle = low + (end - low) / 2;
      if ((guint64) self->ids[middle] == id)
        return (gssize) middle;
      if ((guint64) self->ids[middle] < id)
        low = middle + 1;
      else
        end = middle;
    }
  return -1;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwOverlay, rw_overlay_free)
