#include "runtime/tables/rw-overlay.h"

/* Rows lie at random, so each is asked for this many turns ahead. */
#define LOOKAHEAD 8

RwPatch
rw_patch_take_below (RwPatch *self, guint64 end)
{
  RwPatch taken = *self;
  for (; self->rows.n_rows > 0 && (guint64) *self->ids < end; self->rows.n_rows--)
    {
      self->ids++;
      self->rows.data += self->rows.stride;
    }
  taken.rows.n_rows -= self->rows.n_rows;
  return taken;
}

void
rw_patch_write (const RwPatch *patch, guint8 *target, guint64 first_row, gsize stride, RwPace pace)
{
  const RwRows *rows = &patch->rows;
  for (gsize i = 0, step = rw_pace_count_rows (stride); i < rows->n_rows; i++)
    {
      if (i % step == 0)
        rw_pace_give_way (pace);
      gint64 ahead = patch->ids[MIN (i + LOOKAHEAD, rows->n_rows - 1)];
      __builtin_prefetch (target + (ahead - first_row) * stride, 1);
      memcpy (target + (patch->ids[i] - first_row) * stride, rows->data + i * rows->stride,
              rows->stride);
    }
}

/* A part is one row, unless that would give more than about 64 parts for each id. */
static gboolean
index_ids (RwOverlay *self, guint64 n_table_rows, GError **error)
{
  self->shift = g_bit_storage (n_table_rows / 32 / MAX (self->n_rows, 1)) - 1;
  gsize n_ranges = ((n_table_rows - 1) >> self->shift) / 64 + 1;
  self->ranges
      = rw_try_allocate_owned (n_ranges + 1, sizeof *self->ranges, &self->range_storage, error);
  for (gsize range = 0, i = 0; self->ranges != NULL && range <= n_ranges; range++)
    {
      self->ranges[range] = (RwOverlayRange){ .start = i };
      for (; i < self->n_rows && ((guint64) self->ids[i] >> self->shift) / 64 == range; i++)
        self->ranges[range].parts |= (guint64) 1 << ((guint64) self->ids[i] >> self->shift) % 64;
    }
  return self->ranges != NULL;
}

RwOverlay *
rw_overlay_new (const RwRows *table, const RwPatch *patch, RwPace pace, GError **error)
{
  g_autoptr (RwOverlay) self = g_new0 (RwOverlay, 1);
  gsize n_rows = self->n_rows = patch->rows.n_rows, stride = table->stride;
  guint8 *memory;
  if ((self->ids = rw_try_allocate_owned (n_rows, sizeof *self->ids, &self->id_storage, error))
          == NULL
      || (memory = rw_try_allocate_owned (n_rows + 1, stride, &self->row_storage, error)) == NULL)
    return NULL;

  gsize lead = ((guintptr) table->data % stride + stride - (guintptr) memory % stride) % stride;
  guint8 *rows = memory + lead;
  for (gsize i = 0, step = rw_pace_count_rows (stride); i < n_rows; i++)
    {
      if (i % step == 0)
        rw_pace_give_way (pace);
      __builtin_prefetch (table->data + patch->ids[MIN (i + LOOKAHEAD, n_rows - 1)] * stride);
      memcpy (rows + i * stride, table->data + patch->ids[i] * stride, stride);
    }
  self->rows = rows;
  memcpy (self->ids, patch->ids, n_rows * sizeof *self->ids);
  return index_ids (self, table->n_rows, error) ? g_steal_pointer (&self) : NULL;
}

void
rw_overlay_free (RwOverlay *self)
{
  if (self == NULL)
    return;
  g_bytes_unref (self->id_storage);
  g_bytes_unref (self->range_storage);
  g_bytes_unref (self->row_storage);
  g_free (self);
}
