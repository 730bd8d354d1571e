#include "files.h"

static char *output;

static gboolean
make_delta (char **operands, GError **error)
{
  return check_output ("-o", output, (const char *const *) operands, error)
         && rw_make_delta (operands[0], operands[1], output, show_progress, NULL, error);
}

const Command delta_command = {
  .name = "delta",
  .operands = "OLD.rwm NEW.rwm",
  .needs = "-o D.rwm",
  .summary = "Write the rows that differ between two revisions of a model, for a server to take",
  .example = "recwire delta monday.rwm tuesday.rwm -o delta.rwm",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("output", 'o', &output, "D.rwm", "The delta to write"),
    G_OPTION_ENTRY_NULL,
  },
  .run = make_delta,
};

/* The model may be its own output: that is how a served file is brought up to date. */
static gboolean
apply_deltas (char **operands, GError **error)
{
  return check_output ("-o", output, (const char *const *) operands + 1, error)
         && rw_apply_deltas (operands[0], operands[1], output, show_progress, NULL, error);
}

const Command apply_command = {
  .name = "apply",
  .operands = "M.rwm D.rwm|FOLDER",
  .needs = "-o NEXT.rwm",
  .summary = "Write a model or a remote part as a delta, or a folder of them, leaves it",
  .example = "recwire apply monday.rwm delta.rwm -o next.rwm",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("output", 'o', &output, "NEXT.rwm", "The file to write, which may be M.rwm itself"),
    G_OPTION_ENTRY_NULL,
  },
  .run = apply_deltas,
};
