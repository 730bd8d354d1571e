#include "arguments.h"
#include "files.h"
#include "table.h"

static struct
{
  char *output, *weights, *weights_prefix, *init_seed, *dtype, *packing, *device;
  gboolean no_weights, pad_rows;
  BoundsOptions bounds;
  char **metadata, **exclude;
} given;

/* What the options of an export point to. */
typedef struct
{
  RwExportOptions options;
  guint64 init_seed;
  RwRowLayout layout;
  RwDevice device;
  RwStringStringMap metadata;
} Settings;

static gboolean
parse_metadata (RwArena *arena, Settings *settings, GError **error)
{
  if (given.metadata == NULL)
    return TRUE;

  RwStringStringMap *map = &settings->metadata;
  map->length = g_strv_length (given.metadata);
  map->keys = rw_arena_alloc (arena, 2 * map->length, sizeof (RwString), error);
  if (map->keys == NULL)
    return FALSE;
  map->values = map->keys + map->length;

  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (gsize i = 0; i < map->length; i++)
    {
      const char *pair = given.metadata[i], *equals = strchr (pair, '=');
      if (equals == NULL || !g_hash_table_add (seen, g_strndup (pair, equals - pair)))
        return usage_error (error, "--metadata takes KEY=VALUE, each key once, not '%s'", pair);
      map->keys[i] = (RwString){ pair, equals - pair };
      map->values[i] = rw_string (equals + 1);
    }
  settings->options.metadata = map;
  return TRUE;
}

static gboolean
parse_settings (RwArena *arena, Settings *settings, GError **error)
{
  if (given.packing != NULL && given.weights == NULL)
    return usage_error (error, "--packing says how the rows of --weights lie, and so needs it");
  if ((given.weights_prefix != NULL || given.exclude != NULL) && given.weights == NULL)
    return usage_error (error, "--weights-prefix and --exclude apply to --weights, and so need it");

  RwExportOptions *options = &settings->options;
  options->weights_prefix = given.weights_prefix;
  options->exclude = (const char *const *) given.exclude;
  options->no_weights = given.no_weights;
  options->pad_rows = given.pad_rows;
  options->init_seed = given.init_seed != NULL ? &settings->init_seed : NULL;

  return parse_number ("--init-seed", given.init_seed, 0, G_MAXUINT64, &settings->init_seed, error)
         && parse_dtype (given.dtype, &settings->layout, &options->layout, error)
         && parse_packing (given.packing, &options->packing, error)
         && parse_device (given.device, &settings->device, &options->device, error)
         && parse_metadata (arena, settings, error);
}

/* A model file brings its own weights, unless others are named. */
static RwModel *
load_input (const char *path, GError **error)
{
  gboolean is_model = is_model_path (path);
  int n_sources = (given.weights != NULL) + (given.init_seed != NULL) + !!given.no_weights;
  if (n_sources > 1 || (n_sources == 0 && !is_model))
    {
      (void) usage_error (error, "give one of --weights, --init-seed and --no-weights");
      return NULL;
    }

  const char *inputs[] = { path, given.weights, NULL };
  if (!check_output ("-o", given.output, inputs, error))
    return NULL;
  return n_sources == 0 ? rw_model_open (path, &rw_device_cpu, error) : load_on_meta (path, error);
}

static void
add_to_report (const RwTableReport *table, gpointer report)
{
  table_add (report, "%s", table->name);
  table_add_storage (report, table->n_rows, table->dim, table->layout, table->n_bytes);
  table_add (report, "%.3g", table->largest_error);
  table_add (report, "%.3g", table->mean_error);
}

static gboolean
export_model (char **operands, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (Table) report = table_new ("TABLE >ROWS >DIM TYPE >SIZE >LARGEST_ERROR >MEAN_ERROR");
  Settings settings
      = { .options = { .progress = show_progress, .report = add_to_report, .user_data = report } };
  if (!parse_settings (arena, &settings, error))
    return FALSE;

  g_autoptr (RwModel) model = load_input (operands[0], error);
  if (model == NULL
      || !parse_bounds (&given.bounds, rw_model_get_bounds (model), arena, &settings.options.bounds,
                        error))
    return FALSE;

  g_autoptr (RwWeightSource) source = NULL;
  if (given.weights != NULL && (source = rw_safetensors_open (given.weights, error)) == NULL)
    return FALSE;
  settings.options.source = source;

  if (!rw_model_export (model, given.output, &settings.options, error))
    {
      g_prefix_error (error, "cannot export %s: ", operands[0]);
      return FALSE;
    }
  if (!given.no_weights)
    table_print (report);
  return TRUE;
}

const Command export_command = {
  .name = "export",
  .operands = "CONFIG|M.rwm",
  .needs = "-o FILE",
  .summary = "Write a model file from a config and its weights, or from another model file",
  .example = "recwire export ebc.json --weights ebc.safetensors --dtype int8 -o model.rwm",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("output", 'o', &given.output, "FILE", "The model file to write"),
    TEXT_OPTION ("weights", 0, &given.weights, "FILE", "A safetensors file, a sharded set's index, or their folder"),
    TEXT_OPTION ("weights-prefix", 0, &given.weights_prefix, "TEXT", "Use the keys that start so, if several copies would fit"),
    LIST_OPTION ("exclude", 0, &given.exclude, "PATH", "Leave out a sparse module that only the weights have"),
    TEXT_OPTION ("init-seed", 0, &given.init_seed, "N", "Use initial weights, drawn from this seed"),
    FLAG_OPTION ("no-weights", &given.no_weights, "Store no weights: the file opens only on meta"),
    TEXT_OPTION ("dtype", 0, &given.dtype, "TYPE", "Store every table as fp32, fp16, bf16, int8, int4 or int2"),
    FLAG_OPTION ("pad-rows", &given.pad_rows, "Trade memory for speed: keep each short row in one cache line"),
    TEXT_OPTION ("packing", 0, &given.packing, "PACKING", "How uint8 weights lie: table-batched, split or fused"),
    TEXT_OPTION ("device", 0, &given.device, "D", "The device to record: cpu, cuda, cuda:N or meta"),
    BOUNDS_OPTIONS (given.bounds),
    LIST_OPTION ("metadata", 0, &given.metadata, "KEY=VALUE", "A note to store"),
    G_OPTION_ENTRY_NULL,
  },
  .run = export_model,
};
