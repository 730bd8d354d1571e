#include "files.h"

static struct
{
  char *compute, *remote, *plan;
} given;

static gboolean
split_model (char **operands, GError **error)
{
  const char *const inputs[] = { operands[0], given.plan, NULL };
  if (!check_output ("--compute", given.compute, inputs, error)
      || !check_output ("--remote", given.remote, inputs, error))
    return FALSE;
  if (given.plan == NULL)
    return rw_split_model_file (operands[0], given.compute, given.remote, show_progress, NULL,
                                error);

  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = read_shard_plan (given.plan, arena, error);
  return plan != NULL
         && rw_split_model_file_by_plan (operands[0], plan, given.compute, given.remote,
                                         show_progress, NULL, error);
}

const Command split_command = {
  .name = "split",
  .operands = "M.rwm",
  .needs = "--compute C.rwm --remote R.rwm",
  .summary = "Cut a model into a small compute part and a remote part that holds the tables",
  .example = "recwire split model.rwm --compute compute.rwm --remote remote.rwm",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("compute", 0, &given.compute, "C.rwm", "The part to write for `recwire run --remote`"),
    TEXT_OPTION ("remote", 0, &given.remote, "R.rwm", "The part to write for `recwire serve`"),
    TEXT_OPTION ("plan", 0, &given.plan, "PLAN.json", "Write a remote part for each rank: R-0.rwm, R-1.rwm and so on"),
    G_OPTION_ENTRY_NULL,
  },
  .run = split_model,
};
