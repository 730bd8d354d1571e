#include "runtime/shard/rw-shard-layout.h"

#include "runtime/base/rw-names.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

GPtrArray *
rw_shard_list_tables (const RwModel *model)
{
  g_autoptr (GHashTable) read = g_hash_table_new (NULL, NULL);
  for (gsize i = 0; i < model->plan->n_lookups; i++)
    g_hash_table_add (read, (gpointer) model->plan->lookups[i].table);

  GPtrArray *tables = g_ptr_array_new ();
  for (guint i = 0; i < model->tables.weights->len; i++)
    if (g_hash_table_contains (read, model->tables.weights->pdata[i]))
      g_ptr_array_add (tables, model->tables.weights->pdata[i]);
  return tables;
}

guint64
rw_shard_count_vector_bytes (const RwModel *model)
{
  guint64 n_bytes = 0;
  for (guint i = 0; i < model->tables.weights->len; i++)
    if (((const RwWeight *) model->tables.weights->pdata[i])->kind != RW_WEIGHT_KIND_TABLE)
      n_bytes += rw_weight_get_n_bytes (model->tables.weights->pdata[i]);
  return n_bytes;
}

gboolean
rw_shard_check_n_ranks (gint64 n_ranks, GError **error)
{
  if (n_ranks < 1 || n_ranks > RW_MAX_RANKS)
    return rw_fail (error, RW_ERROR_LIMIT, "a plan has from 1 to %d ranks, not %" PRId64,
                    RW_MAX_RANKS, n_ranks);
  return TRUE;
}

char *
rw_shard_format_bytes (guint64 n_bytes)
{
  /* GLib puts a no-break space before the unit. */
  g_autofree char *size = g_format_size (n_bytes);
  g_autofree char *ascii = g_str_to_ascii (size, "C");
  return n_bytes < 1000 ? g_steal_pointer (&ascii)
                        : g_strdup_printf ("%s (%" PRIu64 " bytes)", ascii, n_bytes);
}

/* @range is nullable, for all @total of them. */
static gboolean
read_range (const RwShardRange *range, const char *name, guint64 total, gboolean may_be_cut,
            guint64 *first, guint64 *count, GError **error)
{
  RwShardRange given = range != NULL ? *range : (RwShardRange){ 0, (gint64) total };
  if (given.start < 0 || given.start > given.stop || (guint64) given.stop > total)
    return rw_fail (error, RW_ERROR_INVALID,
                    "[%" PRId64 ", %" PRId64 "] is not a range of the table's %" PRIu64 " %ss",
                    given.start, given.stop, total, name);

  *first = given.start;
  *count = given.stop - given.start;
  if (*count != total && !may_be_cut)
    return rw_fail (error, RW_ERROR_INVALID,
                    "it has only some of the %ss, which needs \"sharding\": \"%s\"", name, name);
  return TRUE;
}

/* A shard's codes are copied as bytes. */
static gboolean
check_alignment (const RwTableShard *shard, GError **error)
{
  RwRowFormat format = shard->table->rows.format;
  gsize bits = rw_row_value_bits (format);
  if (shard->n_columns > 0 && shard->first_column * bits % 8 != 0)
    return rw_fail (error, RW_ERROR_INVALID,
                    "it starts at column %zu, inside a byte: cut %s rows at multiples of %zu",
                    shard->first_column, rw_row_format_get_name (format), 8 / bits);
  return TRUE;
}

static gboolean
add_shard (RwTableLayout *self, const RwWeight *table, const RwShard *given, guint n_ranks,
           GError **error)
{
  if (given->rank < 0 || (guint) given->rank >= n_ranks)
    return rw_fail (error, RW_ERROR_INVALID, "it is on rank %d, but the plan's ranks are 0 to %u",
                    given->rank, n_ranks - 1);

  RwTableShard shard = { .table = table, .rank = given->rank };
  guint64 first_column, n_columns;
  if (!read_range (given->rows, "row", table->rows.n_rows, self->sharding == RW_SHARDING_ROW,
                   &shard.first_row, &shard.n_rows, error)
      || !read_range (given->columns, "column", table->rows.dim,
                      self->sharding == RW_SHARDING_COLUMN, &first_column, &n_columns, error))
    return FALSE;

  shard.first_column = first_column;
  shard.n_columns = n_columns;
  if (shard.n_rows > 0 && shard.n_columns > 0)
    g_array_append_val (self->shards, shard);
  return check_alignment (&shard, error);
}

/* A table is cut one way only, so one of the two is 0. */
static guint64
get_start (const RwTableShard *shard)
{
  return shard->first_row + shard->first_column;
}

static int
compare_shards (gconstpointer a, gconstpointer b)
{
  return (get_start (a) > get_start (b)) - (get_start (a) < get_start (b));
}

static gboolean
check_cover (const RwTableLayout *self, const RwWeight *table, GError **error)
{
  gboolean by_row = self->sharding != RW_SHARDING_COLUMN;
  const char *name = by_row ? "rows" : "columns";
  guint64 covered = 0, next = by_row ? table->rows.n_rows : table->rows.dim;
  for (guint i = 0; i < self->shards->len; i++)
    {
      const RwTableShard *shard = &g_array_index (self->shards, RwTableShard, i);
      guint64 start = get_start (shard), stop = start + (by_row ? shard->n_rows : shard->n_columns);
      if (start < covered)
        return rw_fail (error, RW_ERROR_INVALID,
                        "the shards on ranks %u and %u overlap in %s [%" PRIu64 ", %" PRIu64 "]",
                        shard[-1].rank, shard->rank, name, start, MIN (covered, stop));
      if (start > covered)
        {
          next = start;
          break;
        }
      covered = stop;
    }

  if (covered < next)
    return rw_fail (error, RW_ERROR_INVALID,
                    "there is a gap: no shard holds %s [%" PRIu64 ", %" PRIu64
                    "]; each range starts where the last one stops",
                    name, covered, next);
  return TRUE;
}

static gboolean
check_entry (const RwShardedTable *entry, const RwWeight *table, GError **error)
{
  gsize n_shards = entry->has.shards ? entry->shards.length : 0;
  if ((guint64) entry->rows != table->rows.n_rows || (gsize) entry->dim != table->rows.dim)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "the plan is for %" PRId64 " rows of dim %d, but the model has %" PRIu64
                    " rows of dim %zu",
                    entry->rows, entry->dim, table->rows.n_rows, table->rows.dim);
  if ((guint) entry->sharding > RW_SHARDING_REPLICATED)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "the sharding %d is unknown",
                    (int) entry->sharding);
  if (entry->has.lookups && !(isfinite (entry->lookups) && entry->lookups >= 0))
    return rw_fail (error, RW_ERROR_INVALID, "it cannot expect %g lookups", entry->lookups);
  if (entry->sharding == RW_SHARDING_REPLICATED && n_shards > 0)
    return rw_fail (error, RW_ERROR_INVALID,
                    "a replicated table is on every rank, and so lists no shards");
  if (entry->sharding == RW_SHARDING_TABLE && n_shards != 1)
    return rw_fail (error, RW_ERROR_INVALID, "\"sharding\": \"table\" takes one shard, not %zu",
                    n_shards);
  return TRUE;
}

static gboolean
read_table (RwTableLayout *self, const RwWeight *table, const RwShardedTable *entry, guint n_ranks,
            GError **error)
{
  if (!check_entry (entry, table, error))
    return FALSE;

  *self = (RwTableLayout){
    .sharding = entry->sharding,
    .lookups = entry->has.lookups ? entry->lookups : 1,
    .shards = g_array_new (FALSE, FALSE, sizeof (RwTableShard)),
  };
  RwTableShard whole = rw_table_shard_of_whole (table, RW_EVERY_RANK);
  if (entry->sharding == RW_SHARDING_REPLICATED)
    g_array_append_val (self->shards, whole);
  for (gsize i = 0; entry->has.shards && i < entry->shards.length; i++)
    if (!add_shard (self, table, &entry->shards.items[i], n_ranks, error))
      return rw_fail_in (error, "shards[%zu]: ", i);

  g_array_sort (self->shards, compare_shards);
  return check_cover (self, table, error);
}

static gboolean
read_tables (RwShardLayout *self, const GPtrArray *tables, const RwShardPlan *plan, GError **error)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < tables->len; i++)
    g_hash_table_insert (by_name, ((RwWeight *) tables->pdata[i])->name, tables->pdata[i]);

  for (gsize i = 0; i < plan->tables.length; i++)
    {
      const RwShardedTable *entry = &plan->tables.items[i];
      g_autofree char *name
          = g_strndup (entry->name.data ? entry->name.data : "", entry->name.length);
      const RwWeight *table = g_hash_table_lookup (by_name, name);
      if (table == NULL)
        {
          g_autofree char *hint = rw_names_hint (by_name, name);
          return rw_fail (error, RW_ERROR_NOT_FOUND,
                          "the plan places '%s', but the model reads no such table%s", name, hint);
        }
      RwTableLayout *layout = g_new0 (RwTableLayout, 1);
      if (!g_hash_table_insert (self->by_weight, (gpointer) table, layout))
        return rw_fail (error, RW_ERROR_INVALID, "table '%s': it is listed twice", name);
      if (!read_table (layout, table, entry, self->n_ranks, error))
        return rw_fail_in (error, "table '%s': ", name);
    }

  for (guint i = 0; i < tables->len; i++)
    {
      const RwTableLayout *layout = g_hash_table_lookup (self->by_weight, tables->pdata[i]);
      if (layout == NULL)
        return rw_fail (error, RW_ERROR_NOT_FOUND, "the plan does not place the model's table '%s'",
                        ((const RwWeight *) tables->pdata[i])->name);
      g_array_append_vals (self->shards, layout->shards->data, layout->shards->len);
    }
  return TRUE;
}

static gboolean
check_memory (const RwShardLayout *self, const RwModel *model, gint64 memory, GError **error)
{
  if (memory < 1)
    return rw_fail (error, RW_ERROR_INVALID, "a rank's memory cannot be %" PRId64 " bytes", memory);

  g_autofree guint64 *own = g_new0 (guint64, self->n_ranks);
  guint64 common = rw_shard_count_vector_bytes (model);
  for (guint i = 0; i < self->shards->len; i++)
    {
      const RwTableShard *shard = &g_array_index (self->shards, RwTableShard, i);
      *(shard->rank == RW_EVERY_RANK ? &common : &own[shard->rank])
          += rw_table_shard_get_n_bytes (shard);
    }

  for (guint rank = 0; rank < self->n_ranks; rank++)
    if (own[rank] + common > (guint64) memory)
      {
        g_autofree char *held = rw_shard_format_bytes (own[rank] + common);
        g_autofree char *limit = rw_shard_format_bytes (memory);
        return rw_fail (error, RW_ERROR_LIMIT, "the plan puts %s on rank %u, past its memory of %s",
                        held, rank, limit);
      }
  return TRUE;
}

static gboolean
check_size (const RwShardPlan *plan, GError **error)
{
  gsize n_shards = 0;
  for (gsize i = 0; i < plan->tables.length; i++)
    n_shards += plan->tables.items[i].has.shards ? plan->tables.items[i].shards.length : 0;
  if (n_shards > RW_MAX_SHARDS)
    return rw_fail (error, RW_ERROR_LIMIT, "%zu shards are past a plan's limit of %d", n_shards,
                    RW_MAX_SHARDS);
  return rw_shard_check_n_ranks (plan->ranks, error);
}

static void
free_table_layout (gpointer data)
{
  g_autofree RwTableLayout *table = data;
  g_clear_pointer (&table->shards, g_array_unref);
}

RwShardLayout *
rw_shard_layout_new (const RwModel *model, const RwShardPlan *plan, GError **error)
{
  if (!rw_model_check_is_no_shard (model, error) || !check_size (plan, error)
      || !rw_names_check (&rw_shard_plan_descriptor, plan, error))
    return NULL;

  g_autoptr (RwShardLayout) self = g_new (RwShardLayout, 1);
  *self = (RwShardLayout){
    .n_ranks = plan->ranks,
    .shards = g_array_new (FALSE, FALSE, sizeof (RwTableShard)),
    .by_weight = g_hash_table_new_full (NULL, NULL, NULL, free_table_layout),
  };
  g_autoptr (GPtrArray) tables = rw_shard_list_tables (model);
  if (!read_tables (self, tables, plan, error)
      || (plan->has.memory && !check_memory (self, model, plan->memory, error)))
    return NULL;
  return g_steal_pointer (&self);
}

void
rw_shard_layout_free (RwShardLayout *self)
{
  g_hash_table_unref (self->by_weight);
  g_array_unref (self->shards);
  g_free (self);
}

/* Only a table's first shard starts at 0, so the starts also tell the tables apart. */
guint64
rw_shard_layout_hash (const RwShardLayout *self)
{
  guint64 hash = self->n_ranks;
  for (guint i = 0; i < self->shards->len; i++)
    {
      const RwTableShard *shard = &g_array_index (self->shards, RwTableShard, i);
      guint64 fields[] = { shard->rank, shard->first_row, shard->first_column };
      hash = XXH3_64bits_withSeed (fields, sizeof fields, hash);
    }
  return hash;
}

/* A part of a table that could be made can be made too. */
GHashTable *
rw_shard_layout_select (const RwShardLayout *self, guint rank)
{
  GHashTable *selected = rw_table_shards_new ();
  for (guint i = 0; i < self->shards->len; i++)
    {
      const RwTableShard *shard = &g_array_index (self->shards, RwTableShard, i);
      if (!rw_table_shard_is_on (shard, rank))
        continue;
      RwWeight *weight
          = rw_weight_new (shard->table->name, RW_WEIGHT_KIND_TABLE, (gint64) shard->n_rows,
                           (gint64) shard->n_columns, rw_weight_get_layout (shard->table), NULL);
      rw_table_shards_add (selected, weight, shard->table, shard->first_row, shard->first_column);
    }
  return selected;
}

char *
rw_shard_layout_name_rank (const RwShardLayout *self, guint rank)
{
  return g_strdup_printf ("%u-of-%u-%016" PRIx64, rank, self->n_ranks, rw_shard_layout_hash (self));
}
