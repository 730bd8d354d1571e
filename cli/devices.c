#include "table.h"

static void
add_gpu (Table *table, const RwGpuInfo *gpu)
{
  table_add (table, "cuda:%d", gpu->id);
  table_add (table, "%s", gpu->name);
  table_add (table, "%d.%d", gpu->capability.major, gpu->capability.minor);
  table_add_size (table, gpu->n_bytes);
  table_add (table, "%s%s", gpu->problem != NULL ? "no: " : "yes",
             gpu->problem != NULL ? gpu->problem : "");
}

/* Having no GPU is an answer, and not a failure. */
static gboolean
list_devices (G_GNUC_UNUSED char **operands, G_GNUC_UNUSED GError **error)
{
  g_autoptr (Table) table = table_new ("DEVICE NAME >CAPABILITY >MEMORY USABLE");
  table_add (table, "cpu");
  table_add (table, "%u logical processors", g_get_num_processors ());
  table_add (table, "-");
  table_add (table, "-");
  table_add (table, "yes");

  g_autoptr (GError) reason = NULL;
  gint32 n_gpus = (gint32) rw_get_n_gpus (&reason);
  for (gint32 id = 0; id < n_gpus; id++)
    add_gpu (table, rw_get_gpu_info (id));

  table_print (table);
  if (n_gpus == 0)
    print_line ("No GPU: %s", reason->message);
  return TRUE;
}

const Command devices_command = {
  .name = "devices",
  .operands = "",
  .summary = "List the devices that a model can run on, or say why there is no GPU",
  .example = "recwire devices",
  .options = (const GOptionEntry[]){ G_OPTION_ENTRY_NULL },
  .run = list_devices,
};
