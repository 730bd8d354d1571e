/* The ranks fall into groups. Each group keeps two tournaments, for its rank that holds least and
 * its rank that reads least, and only their winners are weighed against a shard. With no more ranks
 * than groups, that is every rank. */
#include "runtime/shard/rw-rank-picker.h"

#include <math.h>

#define MAX_GROUPS 32
#define NOBODY G_MAXUINT

struct _RwRankPicker
{
  guint64 memory;
  guint n_leaves, n_groups; /* powers of two */
  RwBurden *ranks;

  /* Node i has the winner of nodes 2i and 2i + 1. The ranks are the nodes from @n_leaves on, and
   * the groups those from @n_groups on. */
  guint *holds_least, *reads_least;
};

/* Bytes held settle a tie in @cost, and then the rank. */
static gboolean
beats (const RwRankPicker *self, guint a, double a_cost, guint b, double b_cost)
{
  if (a_cost != b_cost)
    return a_cost < b_cost;
  if (self->ranks[a].n_bytes != self->ranks[b].n_bytes)
    return self->ranks[a].n_bytes < self->ranks[b].n_bytes;
  return a < b;
}

static guint
play (const RwRankPicker *self, const guint pair[2], gboolean by_reads)
{
  guint a = pair[0], b = pair[1];
  if (a == NOBODY || b == NOBODY)
    return MIN (a, b);
  return beats (self, a, by_reads ? self->ranks[a].share.read : 0, b,
                by_reads ? self->ranks[b].share.read : 0)
             ? a
             : b;
}

static void
enter (RwRankPicker *self, guint leaf, guint rank)
{
  gsize node = self->n_leaves + leaf;
  self->holds_least[node] = self->reads_least[node] = rank;
  while ((node /= 2) >= self->n_groups)
    {
      self->holds_least[node] = play (self, &self->holds_least[2 * node], FALSE);
      self->reads_least[node] = play (self, &self->reads_least[2 * node], TRUE);
    }
}

RwRankPicker *
rw_rank_picker_new (guint n_ranks, RwBurden start, guint64 memory)
{
  guint n_leaves = 1U << g_bit_storage (n_ranks - 1);
  RwRankPicker *self = g_new (RwRankPicker, 1);
  *self = (RwRankPicker){
    .memory = memory,
    .n_leaves = n_leaves,
    .n_groups = MIN (n_leaves, MAX_GROUPS),
    .ranks = g_new (RwBurden, n_ranks),
    .holds_least = g_new (guint, 2 * (gsize) n_leaves),
    .reads_least = g_new (guint, 2 * (gsize) n_leaves),
  };
  for (guint node = 0; node < 2 * n_leaves; node++)
    self->holds_least[node] = self->reads_least[node] = NOBODY;
  for (guint rank = 0; rank < n_ranks; rank++)
    {
      self->ranks[rank] = start;
      enter (self, rank, rank);
    }
  return self;
}

void
rw_rank_picker_free (RwRankPicker *self)
{
  g_free (self->ranks);
  g_free (self->holds_least);
  g_free (self->reads_least);
  g_free (self);
}

static double
weigh (const RwRankPicker *self, const RwBurden *rank, const RwBurden *shard)
{
  return rank->n_bytes + shard->n_bytes <= self->memory
             ? rank->share.held * shard->share.held + rank->share.read * shard->share.read
             : INFINITY;
}

guint
rw_rank_picker_take (RwRankPicker *self, RwBurden shard, gboolean only_bytes)
{
  const guint *tournaments[] = { self->holds_least, self->reads_least };
  guint best = NOBODY;
  double least = INFINITY;
  for (int i = 0; i < (only_bytes ? 1 : 2); i++)
    for (guint group = self->n_groups; group < 2 * self->n_groups; group++)
      {
        guint rank = tournaments[i][group];
        if (rank == NOBODY)
          continue;
        double cost = only_bytes ? INFINITY : weigh (self, &self->ranks[rank], &shard);
        if (best == NOBODY || beats (self, rank, cost, best, least))
          {
            best = rank;
            least = cost;
          }
      }
  enter (self, best, NOBODY);
  return best;
}

RwBurden
rw_rank_picker_give (RwRankPicker *self, guint rank, RwBurden shard)
{
  rw_burden_add (&self->ranks[rank], shard);
  enter (self, rank, rank);
  return self->ranks[rank];
}
