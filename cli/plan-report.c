#include "plan-report.h"

#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Past these, a list is longer than anyone reads. */
#define MAX_LISTED_RANKS 16
#define MAX_LISTED_SHARDS 200

static void
add_range (Table *table, const RwShardRange *range)
{
  table_add (table, "%" PRId64 ":%" PRId64, range->start, range->stop);
}

/* Fills the cells under "SIZE LOOKUPS READS". */
static void
add_load (Table *table, gint64 n_bytes, double lookups, double bytes_read)
{
  table_add_size (table, n_bytes);
  table_add (table, "%.2f", lookups);
  table_add_size (table, (guint64) MIN (round (bytes_read), 0x1p63));
}

static void
print_rank (gsize rank, const RwShardDescriptionList *shards)
{
  g_autoptr (Table) table = table_new ("TABLE SHARDING ROWS COLUMNS TYPE >SIZE >LOOKUPS >READS");
  for (const RwShardDescription *shard = shards->items; shard < shards->items + shards->length;
       shard++)
    {
      table_add (table, "%s", shard->table_name.data);
      table_add (table, "%s", rw_enum_get_name (&rw_sharding_descriptor, shard->sharding));
      add_range (table, shard->rows);
      add_range (table, shard->columns);
      table_add_dtype (table, shard->layout);
      add_load (table, shard->bytes, shard->lookups, shard->bytes_read);
    }

  print_line ("rank %zu%s", rank, shards->length > 0 ? "" : " holds no table");
  if (shards->length > 0)
    table_print (table);
  putchar ('\n');
}

static void
print_shardings (const RwShardPlan *plan, const RwRankDescriptions *ranks)
{
  struct
  {
    gsize n_tables, n_shards;
    guint64 n_bytes;
  } sums[RW_SHARDING_REPLICATED + 1] = { 0 };
  for (gsize i = 0; i < plan->tables.length; i++)
    sums[plan->tables.items[i].sharding].n_tables++;
  for (const RwRankDescription *rank = ranks->items; rank < ranks->items + ranks->length; rank++)
    for (gsize i = 0; i < rank->shards.length; i++)
      {
        sums[rank->shards.items[i].sharding].n_shards++;
        sums[rank->shards.items[i].sharding].n_bytes += rank->shards.items[i].bytes;
      }

  g_autoptr (Table) table = table_new ("SHARDING >TABLES >SHARDS >SIZE");
  for (int sharding = 0; sharding <= RW_SHARDING_REPLICATED; sharding++)
    if (sums[sharding].n_tables > 0)
      {
        table_add (table, "%s", rw_enum_get_name (&rw_sharding_descriptor, sharding));
        table_add (table, "%zu", sums[sharding].n_tables);
        table_add (table, "%zu", sums[sharding].n_shards);
        table_add_size (table, sums[sharding].n_bytes);
      }
  print_line ("%zu table%s on %zu rank%s; --each-rank lists every shard", plan->tables.length,
              plan->tables.length > 1 ? "s" : "", ranks->length, ranks->length > 1 ? "s" : "");
  putchar ('\n');
  table_print (table);
  putchar ('\n');
}

static Table *
new_totals (const RwShardPlan *plan)
{
  return table_new (plan->has.memory ? "RANK >SHARDS >SIZE >LOOKUPS >READS >OF_MEMORY"
                                     : "RANK >SHARDS >SIZE >LOOKUPS >READS");
}

/* Fills the cells after "RANK". */
static void
add_total (Table *totals, const RwShardPlan *plan, const RwRankDescription *rank)
{
  table_add (totals, "%zu", rank->shards.length);
  add_load (totals, rank->bytes, rank->lookups, rank->bytes_read);
  if (plan->has.memory)
    table_add (totals, "%.0f%%", 100 * (double) rank->bytes / (double) plan->memory);
}

static void
print_totals (const RwShardPlan *plan, const RwRankDescriptions *ranks)
{
  g_autoptr (Table) totals = new_totals (plan);
  for (gsize i = 0; i < ranks->length; i++)
    {
      table_add (totals, "%zu", i);
      add_total (totals, plan, &ranks->items[i]);
    }
  table_print (totals);
}

static void
print_extremes (const RwShardPlan *plan, const RwRankDescriptions *ranks)
{
  static const char *const names[] = { "holds most", "holds least", "reads most", "reads least" };
  const RwRankDescription *found[] = { ranks->items, ranks->items, ranks->items, ranks->items };
  for (const RwRankDescription *rank = ranks->items; rank < ranks->items + ranks->length; rank++)
    {
      found[0] = rank->bytes > found[0]->bytes ? rank : found[0];
      found[1] = rank->bytes < found[1]->bytes ? rank : found[1];
      found[2] = rank->bytes_read > found[2]->bytes_read ? rank : found[2];
      found[3] = rank->bytes_read < found[3]->bytes_read ? rank : found[3];
    }

  g_autoptr (Table) totals = new_totals (plan);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      table_add (totals, "%-4td %s", found[i] - ranks->items, names[i]);
      add_total (totals, plan, found[i]);
    }
  table_print (totals);
}

static void
print_common_size (const RwRankDescription *rank)
{
  gint64 n_bytes = rank->bytes;
  for (gsize i = 0; i < rank->shards.length; i++)
    n_bytes -= rank->shards.items[i].bytes;
  g_autofree char *size = format_size (n_bytes);
  if (n_bytes > 0)
    printf ("\neach size includes %s of id maps and position weights, which every rank holds\n",
            size);
}

void
print_plan (const RwShardPlan *plan, const RwRankDescriptions *ranks, gboolean each_rank)
{
  gsize n_shards = 0;
  for (gsize i = 0; i < ranks->length; i++)
    n_shards += ranks->items[i].shards.length;

  gboolean lists_ranks = each_rank || ranks->length <= MAX_LISTED_RANKS;
  if (each_rank || (lists_ranks && n_shards <= MAX_LISTED_SHARDS))
    for (gsize i = 0; i < ranks->length; i++)
      print_rank (i, &ranks->items[i].shards);
  else
    print_shardings (plan, ranks);

  if (lists_ranks)
    print_totals (plan, ranks);
  else
    print_extremes (plan, ranks);
  print_common_size (ranks->items);
}
