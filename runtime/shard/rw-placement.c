/* Every cut adds to what the ranks exchange, so tables are cut as little as balance allows. An
 * attempt cuts whatever is larger than some grain, and deals the shards out, largest first. The
 * grain starts at a rank's even share, and halves until the ranks are level. */
#include "runtime/shard/rw-placement.h"

#include "runtime/base/rw-memory.h"
#include "runtime/shard/rw-rank-picker.h"

#include <math.h>
#include <stdlib.h>

#define GOOD_IMBALANCE 1.1

/* A finer cut that gains less than this is not worth its traffic. */
#define LEAST_GAIN 1.02

/* Shards of this part of a share are too small to be what keeps the ranks from being level. */
#define FINEST_FOR_BALANCE (1.0 / 32)

/* A table is replicated if it is this small, while replicas are this little of a rank's share. */
#define MAX_REPLICA_BYTES (1 << 20)
#define MAX_REPLICAS_SHARE 0.05

/* Cuts at multiples of this fall between the bytes of every type, so a plan suits any export. */
#define COLUMN_STEP 4

/* A narrower shard of a row wastes too much of the cache lines that it touches. */
#define MIN_COLUMN_BYTES 128

typedef struct
{
  gsize table;
  double shard_size;
} Turn;

typedef struct
{
  const RwPlacementProblem *problem;
  RwShare share;   /* in bytes */
  double own_read; /* the part of a share that every rank spends on its own batch */

  double grain;
  gboolean only_fit; /* replicate nothing, and mind only the bytes held */
  gboolean is_finest;

  RwPlacement *placement;
} Attempt;

static RwBurden
measure (const Attempt *self, const RwTableDemand *demand, const RwTableShard *shard)
{
  guint64 n_bytes = rw_table_shard_get_n_bytes (shard);
  double lookups = demand->lookups * rw_table_shard_get_share (shard, self->problem->n_ranks);
  return (RwBurden){ n_bytes,
                     { (double) n_bytes / self->share.held,
                       lookups * (double) rw_table_shard_get_stride (shard) / self->share.read } };
}

static double
weigh_table (const Attempt *self, const RwTableDemand *demand)
{
  RwTableShard whole = rw_table_shard_of_whole (demand->table, 0);
  RwShare size = measure (self, demand, &whole).share;
  return self->only_fit ? size.held : MAX (size.held, size.read);
}

/* The bytes that a sample's blocks of it take. */
static double
count_block_bytes (const RwTableDemand *demand)
{
  return demand->results * (double) (demand->table->rows.dim * sizeof (float));
}

static gsize
count_most_shards (const RwRows *rows, RwSharding sharding, guint n_ranks)
{
  guint64 most = sharding == RW_SHARDING_ROW      ? rows->n_rows
                 : sharding == RW_SHARDING_COLUMN ? rw_divide_up (rows->dim, COLUMN_STEP)
                                                  : 1;
  return MIN (most, n_ranks);
}

/* Returns: the fewest equal shards of columns, from @wanted up, that are still wide; else 0. */
static gsize
count_column_shards (const RwRows *rows, gsize wanted, guint n_ranks)
{
  for (gsize n = wanted;
       n <= n_ranks && rw_row_code_bytes (rows->format, rows->dim / n) >= MIN_COLUMN_BYTES; n++)
    if (rows->dim % (n * COLUMN_STEP) == 0)
      return n;
  return 0;
}

/* One more shard of columns is sent every id again; one more of rows returns every block again. */
static gboolean
are_columns_cheaper (const RwTableDemand *demand)
{
  return demand->lookups * sizeof (gint64) < count_block_bytes (demand);
}

static RwTablePlacement
choose_cut (Attempt *self, const RwTableDemand *demand)
{
  const RwPlacementProblem *problem = self->problem;
  const RwRows *rows = &demand->table->rows;
  if (problem->sharding != NULL)
    return (RwTablePlacement){ *problem->sharding, 0,
                               count_most_shards (rows, *problem->sharding, problem->n_ranks) };

  gsize wanted = (gsize) MIN (ceil (weigh_table (self, demand) / self->grain), problem->n_ranks);
  self->is_finest &= wanted == problem->n_ranks;
  if (wanted <= 1)
    return (RwTablePlacement){ RW_SHARDING_TABLE, 0, 1 };

  gsize n_shards = count_column_shards (rows, wanted, problem->n_ranks);
  if (n_shards > 0 && !self->only_fit && are_columns_cheaper (demand))
    return (RwTablePlacement){ RW_SHARDING_COLUMN, 0, n_shards };

  gsize by_row = count_most_shards (rows, RW_SHARDING_ROW, wanted);
  gsize by_column = count_most_shards (rows, RW_SHARDING_COLUMN, wanted);
  if (by_column > by_row)
    return (RwTablePlacement){ RW_SHARDING_COLUMN, 0, by_column };
  return (RwTablePlacement){ by_row > 1 ? RW_SHARDING_ROW : RW_SHARDING_TABLE, 0, by_row };
}

static int
compare_turns (gconstpointer first, gconstpointer second)
{
  const Turn *a = first, *b = second;
  if (a->shard_size != b->shard_size)
    return a->shard_size > b->shard_size ? -1 : 1;
  return (a->table > b->table) - (a->table < b->table);
}

static void
choose_replicas (Attempt *self, Turn *turns)
{
  const RwPlacementProblem *problem = self->problem;
  for (gsize i = 0; i < problem->n_tables; i++)
    turns[i] = (Turn){ i, (double) rw_weight_get_n_bytes (problem->tables[i].table) };
  qsort (turns, problem->n_tables, sizeof *turns, compare_turns);

  double room = MAX_REPLICAS_SHARE * self->share.held;
  gsize end = problem->n_tables - MIN (problem->n_tables, RW_MAX_TABLE_REPLICAS / problem->n_ranks);
  for (gsize i = problem->n_tables; i-- > end && turns[i].shard_size <= MAX_REPLICA_BYTES;)
    if ((room -= turns[i].shard_size) >= 0)
      self->placement->tables[turns[i].table] = (RwTablePlacement){ RW_SHARDING_REPLICATED, 0, 1 };
}

/* Fills @turns with the order in which to deal the tables. Returns: how many shards there are. */
static gsize
cut_tables (Attempt *self, Turn *turns)
{
  const RwPlacementProblem *problem = self->problem;
  if (problem->sharding == NULL && !self->only_fit && problem->n_ranks > 1)
    choose_replicas (self, turns);

  gsize n_shards = 0;
  for (gsize i = 0; i < problem->n_tables; i++)
    {
      RwTablePlacement *table = &self->placement->tables[i];
      if (table->n_shards == 0)
        *table = choose_cut (self, &problem->tables[i]);
      table->first_shard = n_shards;
      n_shards += table->n_shards;
      turns[i] = (Turn){ i, weigh_table (self, &problem->tables[i]) / (double) table->n_shards };
    }
  qsort (turns, problem->n_tables, sizeof *turns, compare_turns);
  return n_shards;
}

/* Where part @index of @total starts, when the first parts take what does not divide. */
static guint64
find_cut (guint64 total, gsize n_parts, gsize index)
{
  return total / n_parts * index + MIN (index, total % n_parts);
}

/* No shard is larger than the one before it. */
static RwTableShard
cut_shard (const RwWeight *table, const RwTablePlacement *cut, gsize index)
{
  RwTableShard shard = rw_table_shard_of_whole (table, 0);
  gsize n = cut->n_shards, dim = table->rows.dim;
  if (cut->sharding == RW_SHARDING_ROW)
    {
      shard.first_row = find_cut (table->rows.n_rows, n, index);
      shard.n_rows = find_cut (table->rows.n_rows, n, index + 1) - shard.first_row;
    }
  else if (cut->sharding == RW_SHARDING_COLUMN)
    {
      gsize n_steps = rw_divide_up (dim, COLUMN_STEP);
      shard.first_column = find_cut (n_steps, n, index) * COLUMN_STEP;
      shard.n_columns
          = MIN (find_cut (n_steps, n, index + 1) * COLUMN_STEP, dim) - shard.first_column;
    }
  return shard;
}

static void
note_burden (RwPlacement *self, RwBurden of_rank)
{
  self->most_bytes = MAX (self->most_bytes, of_rank.n_bytes);
  self->imbalance = MAX (self->imbalance, MAX (of_rank.share.held, of_rank.share.read));
}

static RwTableShard *
get_shards (const Attempt *self, gsize table)
{
  return &g_array_index (self->placement->shards, RwTableShard,
                         self->placement->tables[table].first_shard);
}

/* Returns: what every rank bears before any shard is dealt. */
static RwBurden
replicate_tables (Attempt *self)
{
  const RwPlacementProblem *problem = self->problem;
  RwBurden common = { .n_bytes = problem->vector_bytes, .share.read = self->own_read };
  for (gsize i = 0; i < problem->n_tables; i++)
    if (self->placement->tables[i].sharding == RW_SHARDING_REPLICATED)
      {
        *get_shards (self, i) = rw_table_shard_of_whole (problem->tables[i].table, RW_EVERY_RANK);
        rw_burden_add (&common, measure (self, &problem->tables[i], get_shards (self, i)));
      }
  note_burden (self->placement, common);
  return common;
}

/* No rank gets two shards of one table. */
static void
deal_table (Attempt *self, RwRankPicker *ranks, gsize index)
{
  const RwTableDemand *demand = &self->problem->tables[index];
  const RwTablePlacement *cut = &self->placement->tables[index];
  RwTableShard *shards = get_shards (self, index);
  for (gsize i = 0; i < cut->n_shards; i++)
    shards[i] = cut_shard (demand->table, cut, i);

  RwBurden largest = measure (self, demand, shards);
  for (gsize i = 0; i < cut->n_shards; i++)
    shards[i].rank = rw_rank_picker_take (ranks, largest, self->only_fit);
  for (gsize i = 0; i < cut->n_shards; i++)
    note_burden (self->placement,
                 rw_rank_picker_give (ranks, shards[i].rank, measure (self, demand, &shards[i])));
}

/* Returns: (nullable): NULL if there would be too many shards. */
static RwPlacement *
try_grain (Attempt *self)
{
  const RwPlacementProblem *problem = self->problem;
  g_autoptr (RwPlacement) placement = g_new (RwPlacement, 1);
  *placement = (RwPlacement){
    .tables = g_new0 (RwTablePlacement, problem->n_tables),
    .shards = g_array_new (FALSE, FALSE, sizeof (RwTableShard)),
  };
  self->placement = placement;
  self->is_finest = TRUE;

  g_autofree Turn *turns = g_new (Turn, problem->n_tables);
  gsize n_shards = cut_tables (self, turns);
  if (n_shards > RW_MAX_SHARDS)
    return NULL;

  g_array_set_size (placement->shards, n_shards);
  g_autoptr (RwRankPicker) ranks
      = rw_rank_picker_new (problem->n_ranks, replicate_tables (self), problem->memory);
  for (gsize i = 0; i < problem->n_tables; i++)
    if (placement->tables[turns[i].table].sharding != RW_SHARDING_REPLICATED)
      deal_table (self, ranks, turns[i].table);
  return g_steal_pointer (&placement);
}

static gboolean
is_better (const RwPlacement *found, const RwPlacement *best, guint64 memory)
{
  if (best == NULL || best->most_bytes > memory)
    return best == NULL || found->most_bytes < best->most_bytes;
  return found->most_bytes <= memory && found->imbalance * LEAST_GAIN < best->imbalance;
}

/* Replaces @best with each better placement, until one is good enough. */
static void
search (Attempt *self, RwPlacement **best)
{
  guint64 memory = self->problem->memory;
  self->grain = 1;
  do
    {
      g_autoptr (RwPlacement) found = try_grain (self);
      if (found == NULL)
        return;
      if (is_better (found, *best, memory))
        {
          g_clear_pointer (best, rw_placement_free);
          *best = g_steal_pointer (&found);
        }

      gboolean is_level = (*best)->imbalance <= GOOD_IMBALANCE || self->grain <= FINEST_FOR_BALANCE;
      if ((*best)->most_bytes <= memory && (is_level || self->only_fit))
        return;
      self->grain /= 2;
    }
  while (!self->is_finest);
}

RwPlacement *
rw_placement_find (const RwPlacementProblem *problem)
{
  /* Whatever it holds, a rank receives each block of its own batch and writes it out. Counting
   * that keeps tables whole where levelling a few lookups would gain little. */
  double own_bytes = 0;
  RwShare total = { 0 };
  for (gsize i = 0; i < problem->n_tables; i++)
    {
      const RwTableDemand *demand = &problem->tables[i];
      total.held += (double) rw_weight_get_n_bytes (demand->table);
      total.read += demand->lookups * (double) demand->table->rows.stride;
      own_bytes += 2 * count_block_bytes (demand);
    }
  total.read += own_bytes;

  Attempt attempt = {
    .problem = problem,
    .share = { total.held / problem->n_ranks, total.read / problem->n_ranks },
    .own_read = own_bytes / total.read,
  };
  RwPlacement *best = NULL;
  search (&attempt, &best);

  attempt.only_fit = TRUE;
  if (best == NULL || best->most_bytes > problem->memory)
    search (&attempt, &best);
  return best;
}

void
rw_placement_free (RwPlacement *self)
{
  g_array_unref (self->shards);
  g_free (self->tables);
  g_free (self);
}
