/* Choosing the rank for each shard, in a time that hardly grows with the number of ranks. */
#pragma once

#include <glib.h>

/* Bytes held, and bytes read for a sample, in even shares. */
typedef struct
{
  double held, read;
} RwShare;

typedef struct
{
  guint64 n_bytes;
  RwShare share;
} RwBurden;

typedef struct _RwRankPicker RwRankPicker;

/* Each rank starts with @start, and has room for @memory bytes. */
RwRankPicker *rw_rank_picker_new (guint n_ranks, RwBurden start, guint64 memory);
void rw_rank_picker_free (RwRankPicker *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwRankPicker, rw_rank_picker_free)

/* Takes a rank out of the running, and returns it. Of those that have room for @shard, it is about
 * the one where that adds least to the sum of the squared shares. If none has, or with
 * @only_bytes, it is the one that holds least. */
guint rw_rank_picker_take (RwRankPicker *self, RwBurden shard, gboolean only_bytes);

/* Puts a rank back, with @shard added. Returns: all that it now bears. */
RwBurden rw_rank_picker_give (RwRankPicker *self, guint rank, RwBurden shard);

static inline void
rw_burden_add (RwBurden *self, RwBurden more)
{
  self->n_bytes += more.n_bytes;
  self->share.held += more.share.held;
  self->share.read += more.share.read;
}
