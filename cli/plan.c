#include "arguments.h"
#include "files.h"
#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* 1,000 PB: a round number that a plan's i64 can hold. */
#define MAX_MEMORY G_GUINT64_CONSTANT (1000000000000000000)

static struct
{
  char *ranks, *memory, *sharding, *output, *check;
  char **ids;
} given;

/* It cuts @text in two, and @expected points into it. */
static gboolean
parse_expected_ids (char *text, RwExpectedIds *expected, GError **error)
{
  char *equals = strrchr (text, '=');
  const char *rest;
  expected->ids_per_sample = read_decimal (equals != NULL ? equals + 1 : text, &rest);
  if (isnan (expected->ids_per_sample) || *rest != '\0')
    return usage_error (error, "--ids takes a number, such as 2.5, or FEATURE=2.5, not '%s'", text);

  expected->feature = equals != NULL ? text : NULL;
  if (equals != NULL)
    *equals = '\0';
  return TRUE;
}

static gboolean
parse_sharding (const char *text, RwSharding *storage, const RwSharding **sharding, GError **error)
{
  static const char *const names[] = { "auto", "table", "row", "column", NULL };
  static const RwSharding kinds[] = { 0, RW_SHARDING_TABLE, RW_SHARDING_ROW, RW_SHARDING_COLUMN };
  int choice = 0;
  gboolean ok = parse_choice ("--sharding", text, names, &choice, error);
  *storage = kinds[choice];
  *sharding = choice > 0 ? storage : NULL;
  return ok;
}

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
print_ranks (const RwShardPlan *plan, const RwRankDescriptions *ranks)
{
  g_autoptr (Table) totals
      = table_new (plan->has.memory ? "RANK >SHARDS >SIZE >LOOKUPS >READS >OF_MEMORY"
                                    : "RANK >SHARDS >SIZE >LOOKUPS >READS");
  for (gsize i = 0; i < ranks->length; i++)
    {
      const RwRankDescription *rank = &ranks->items[i];
      print_rank (i, &rank->shards);
      table_add (totals, "%zu", i);
      table_add (totals, "%zu", rank->shards.length);
      add_load (totals, rank->bytes, rank->lookups, rank->bytes_read);
      if (plan->has.memory)
        table_add (totals, "%.0f%%", 100 * (double) rank->bytes / (double) plan->memory);
    }
  table_print (totals);

  gint64 n_bytes = ranks->items[0].bytes;
  for (gsize i = 0; i < ranks->items[0].shards.length; i++)
    n_bytes -= ranks->items[0].shards.items[i].bytes;
  g_autofree char *size = format_size (n_bytes);
  if (n_bytes > 0)
    printf ("\neach size includes %s of id maps and position weights, which every rank holds\n",
            size);
}

static gboolean
check_plan (const char *model_path, RwArena *arena, GError **error)
{
  if (given.ranks != NULL || given.memory != NULL || given.sharding != NULL || given.ids != NULL
      || given.output != NULL)
    return usage_error (error, "--check takes everything from the plan, and so no other option");

  g_autoptr (RwModel) model = load_on_meta (model_path, error);
  const RwShardPlan *plan = model != NULL ? read_shard_plan (given.check, arena, error) : NULL;
  if (plan == NULL)
    return FALSE;
  const RwRankDescriptions *ranks = rw_model_describe_shards (model, plan, arena, error);
  if (ranks == NULL)
    return fail_in_file (error, given.check);
  print_ranks (plan, ranks);
  return TRUE;
}

static gboolean
write_plan (const char *model_path, guint n_ranks, const RwShardOptions *options, RwArena *arena,
            GError **error)
{
  g_autoptr (RwModel) model = load_on_meta (model_path, error);
  if (model == NULL)
    return FALSE;

  const RwShardPlan *plan = rw_model_plan_shards (model, n_ranks, options, arena, error);
  const RwRankDescriptions *ranks
      = plan != NULL ? rw_model_describe_shards (model, plan, arena, error) : NULL;
  if (ranks == NULL)
    return fail_in_file (error, model_path);
  if (given.output != NULL && !rw_shard_plan_save (plan, given.output, error))
    return FALSE;
  print_ranks (plan, ranks);
  return TRUE;
}

static gboolean
plan_model (char **operands, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  if (given.check != NULL)
    return check_plan (operands[0], arena, error);
  if (given.ranks == NULL)
    return usage_error (error, "say how many ranks there are with --ranks");

  guint64 n_ranks = 1;
  RwSharding sharding;
  gsize n_expected = given.ids != NULL ? g_strv_length (given.ids) : 0;
  g_autofree RwExpectedIds *expected = g_new0 (RwExpectedIds, n_expected);
  RwShardOptions options = { .expected_ids = expected, .n_expected_ids = n_expected };
  gboolean ok = parse_number ("--ranks", given.ranks, 1, RW_MAX_RANKS, &n_ranks, error)
                && parse_size ("--memory", given.memory, MAX_MEMORY, &options.memory, error)
                && parse_sharding (given.sharding, &sharding, &options.sharding, error)
                && (given.output == NULL
                    || check_output ("-o", given.output, (const char *const *) operands, error));
  for (gsize i = 0; ok && i < n_expected; i++)
    ok = parse_expected_ids (given.ids[i], &expected[i], error);
  return ok && write_plan (operands[0], n_ranks, &options, arena, error);
}

const Command plan_command = {
  .name = "plan",
  .operands = "CONFIG|M.rwm",
  .summary = "Spread a model's tables over ranks, for a fleet or MPI, reading no weights",
  .example = "recwire plan model.rwm --ranks 2 --memory 20G --ids watched=100 -o plan.json",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("ranks", 0, &given.ranks, "N", "How many ranks there are; needed, except with --check"),
    TEXT_OPTION ("memory", 0, &given.memory, "SIZE", "The most weights on a rank, such as 20G or 80GiB; default: no limit"),
    TEXT_OPTION ("sharding", 0, &given.sharding, "HOW", "auto (default), or for every table: table, row or column"),
    LIST_OPTION ("ids", 0, &given.ids, "[FEATURE=]S", "The ids expected in a sample: of every feature, or of one"),
    TEXT_OPTION ("output", 'o', &given.output, "PLAN.json", "The file to write; default: only print the plan"),
    TEXT_OPTION ("check", 0, &given.check, "PLAN.json", "Check and print a plan that you have, instead"),
    G_OPTION_ENTRY_NULL,
  },
  .run = plan_model,
};
