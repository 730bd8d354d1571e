#include "arguments.h"
#include "files.h"
#include "plan-report.h"

#include <math.h>

/* 1,000 PB: a round number that a plan's i64 can hold. */
#define MAX_MEMORY G_GUINT64_CONSTANT (1000000000000000000)

static struct
{
  char *ranks, *memory, *sharding, *output, *check;
  char **ids;
  gboolean each_rank;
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

static gboolean
check_plan (const char *model_path, RwArena *arena, GError **error)
{
  if (given.ranks != NULL || given.memory != NULL || given.sharding != NULL || given.ids != NULL
      || given.output != NULL)
    return usage_error (error,
                        "--check takes everything from the plan, and so no option that makes one");

  g_autoptr (RwModel) model = load_on_meta (model_path, error);
  const RwShardPlan *plan = model != NULL ? read_shard_plan (given.check, arena, error) : NULL;
  if (plan == NULL)
    return FALSE;
  const RwRankDescriptions *ranks = rw_model_describe_shards (model, plan, arena, error);
  if (ranks == NULL)
    return fail_in_file (error, given.check);
  print_plan (plan, ranks, given.each_rank);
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
  print_plan (plan, ranks, given.each_rank);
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
    FLAG_OPTION ("each-rank", &given.each_rank, "List every shard of every rank; default: sum a large plan up"),
    G_OPTION_ENTRY_NULL,
  },
  .run = plan_model,
};
