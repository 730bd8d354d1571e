#include "arguments.h"
#include "files.h"
#include "running.h"
#include "table.h"

#include <stdio.h>

/* An output can have thousands of keys; --json lists them all. */
#define MAX_KEYS_SHOWN 8

static struct
{
  gboolean json;
  BoundsOptions bounds;
  char *device, *gpu_memory;
} given;

static void
print_section (const Table *table)
{
  putchar ('\n');
  table_print (table);
}

static void
print_summary (const RwModelDescription *model)
{
  guint64 n_bytes = 0;
  gboolean is_stored = TRUE;
  for (gsize i = 0; i < model->blobs.length; i++)
    {
      n_bytes += model->blobs.items[i].bytes;
      is_stored &= model->blobs.items[i].has.offset;
    }

  g_autofree char *size = format_size (n_bytes);
  if (model->has.model_id)
    print_line ("model id  %s", model->model_id.data);
  print_line ("identity  %s", model->identity.data);
  if (model->revision_number > 0)
    print_line ("revision  %s, number %" G_GINT64_FORMAT, model->revision.data,
                model->revision_number);
  if (model->part != RW_MODEL_PART_WHOLE)
    print_line ("part      %s", rw_enum_get_name (&rw_model_part_descriptor, model->part));
  if (model->shard != NULL)
    print_line ("shard     %d of %d, with the id %s", model->shard->rank, model->shard->plan->ranks,
                model->shard->id.data);
  print_line ("device    %s", model->device.data);
  if (model->gpu != NULL)
    print_line ("gpu       %s, capability %d.%d", model->gpu->name.data,
                model->gpu->capability->major, model->gpu->capability->minor);
  if (model->part == RW_MODEL_PART_COMPUTE)
    print_line ("weights   %s, with the tables in the remote part", size);
  else
    print_line ("weights   %s%s", size, is_stored ? "" : ", not stored");
  if (model->sample != NULL)
    print_line ("sample    %" G_GINT64_FORMAT " ids in %" G_GINT64_FORMAT
                " bags, with the original model's outputs",
                model->sample->ids, model->sample->bags);
  for (gsize i = 0; i < model->metadata.length; i++)
    print_line ("metadata  %s=%s", model->metadata.keys[i].data, model->metadata.values[i].data);
}

static void
print_bounds (const RwModelDescription *model)
{
  const RwBounds *bounds = model->bounds;
  g_autoptr (GString) text = g_string_new (NULL);
  g_string_printf (text, "%" G_GINT64_FORMAT " samples", bounds->max_batch);
  if (bounds->has.max_ids)
    g_string_append_printf (text, ", %" G_GINT64_FORMAT " ids a sample", bounds->max_ids);
  for (gsize i = 0; i < bounds->max_ids_by_feature.length; i++)
    g_string_append_printf (text, ", %" G_GINT64_FORMAT " for %s",
                            bounds->max_ids_by_feature.values[i],
                            bounds->max_ids_by_feature.keys[i].data);

  g_autofree char *size = format_size (model->context_bytes);
  print_line ("bounds    %s", text->str);
  print_line ("context   %s of workspace", size);
}

static void
print_modules (const RwModuleDescriptionList *modules)
{
  g_autoptr (Table) table = table_new ("MODULE TYPENAME");
  for (gsize i = 0; i < modules->length; i++)
    {
      const RwModuleDescription *module = &modules->items[i];
      table_add (table, "%s", module->path.length > 0 ? module->path.data : "(root)");
      table_add (table, "%s", module->type_name.data);
    }
  print_section (table);
}

static void
print_blobs (const RwBlobList *blobs)
{
  g_autoptr (Table) table = table_new ("WEIGHT KIND >ROWS >DIM TYPE >SIZE >OFFSET");
  for (gsize i = 0; i < blobs->length; i++)
    {
      const RwBlob *blob = &blobs->items[i];
      table_add (table, "%s", blob->name.data);
      table_add (table, "%s", rw_enum_get_name (&rw_weight_kind_descriptor, blob->kind));
      table_add_storage (table, blob->rows, blob->dim, blob->layout, blob->bytes);
      if (blob->has.offset)
        table_add (table, "%" G_GINT64_FORMAT, blob->offset);
      else
        table_add (table, "-");
    }
  print_section (table);
}

static void
print_placement (const RwGpuPlacement *placement)
{
  g_autoptr (Table) table = table_new ("WEIGHT PLACE >SIZE_THERE");
  for (gsize i = 0; i < placement->weights.length; i++)
    {
      const RwWeightPlacement *weight = &placement->weights.items[i];
      table_add (table, "%s", weight->name.data);
      table_add (table, "%s", weight->is_pinned ? "host" : "GPU");
      table_add_size (table, weight->bytes);
    }
  print_section (table);

  g_autofree char *on_gpu = format_size (placement->gpu_bytes);
  g_autofree char *pinned = format_size (placement->pinned_bytes);
  print_line ("That is %s on the GPU, and %s in pinned host memory.", on_gpu, pinned);
}

static void
add_output (Table *table, const RwOutputDescription *output)
{
  g_autoptr (GString) keys = g_string_new (NULL);
  gint64 width = 0;
  for (gsize i = 0; i < output->keys.length; i++)
    {
      width += output->length_per_key.items[i];
      if (i < MAX_KEYS_SHOWN)
        g_string_append_printf (keys, "%s%s", i > 0 ? ", " : "", output->keys.items[i].data);
    }
  if (output->keys.length > MAX_KEYS_SHOWN)
    g_string_append_printf (keys, " and %zu more", output->keys.length - MAX_KEYS_SHOWN);

  table_add (table, "%s", output->name.data);
  table_add (table, "%s", output->dtype.data);
  table_add (table, "%" G_GINT64_FORMAT, width);
  table_add (table, "%s", keys->str);
}

static void
print_outputs (const RwOutputDescriptionList *outputs)
{
  g_autoptr (Table) table = table_new ("OUTPUT DTYPE >WIDTH KEYS");
  for (gsize i = 0; i < outputs->length; i++)
    add_output (table, &outputs->items[i]);
  print_section (table);
}

/* These two print nothing for a model that has none. */

static void
print_raw_features (const RwFeatureDescriptionList *features)
{
  g_autoptr (Table) table = NULL;
  for (gsize i = 0; i < features->length; i++)
    if (features->items[i].has.id_map)
      {
        table = table != NULL ? table : table_new ("RAW_IDS ID_MAP");
        table_add (table, "%s", features->items[i].name.data);
        table_add (table, "%s", features->items[i].id_map.data);
      }
  if (table != NULL)
    print_section (table);
}

static void
print_jagged_outputs (const RwOutputDescriptionList *outputs)
{
  g_autoptr (Table) table = NULL;
  for (gsize i = 0; i < outputs->length; i++)
    if (outputs->items[i].has.jagged_feature)
      {
        table = table != NULL ? table : table_new ("JAGGED_OUTPUT A_ROW_FOR_EACH_ID_OF");
        table_add (table, "%s", outputs->items[i].name.data);
        table_add (table, "%s", outputs->items[i].jagged_feature.data);
      }
  if (table != NULL)
    print_section (table);
}

static void
add_shape (Table *table, const RwShape *shape)
{
  g_autoptr (GString) dims = g_string_new (NULL);
  g_autoptr (GString) types = g_string_new (NULL);
  for (gsize i = 0; i < shape->dims.length; i++)
    {
      const char *separator = i > 0 ? ", " : "";
      if (shape->dims.items[i] >= 0)
        g_string_append_printf (dims, "%s%" G_GINT64_FORMAT, separator, shape->dims.items[i]);
      else
        g_string_append_printf (dims, "%s?", separator);
      g_string_append_printf (
          types, "%s%s", separator,
          rw_enum_get_name (&rw_dim_type_descriptor, shape->dim_types.items[i]));
    }

  table_add (table, "%s", shape->name.data);
  table_add (table, "%s", rw_enum_get_name (&rw_shape_role_descriptor, shape->role));
  table_add (table, "%s", shape->dtype.data);
  table_add (table, "[%s]", dims->str);
  table_add (table, "%s", types->str);
}

static void
print_shapes (const RwShapeList *shapes)
{
  g_autoptr (Table) table = table_new ("TENSOR ROLE DTYPE SHAPE DIM_TYPES");
  for (gsize i = 0; i < shapes->length; i++)
    add_shape (table, &shapes->items[i]);
  print_section (table);
}

static void
print_delta (const RwModelDescription *model)
{
  g_autofree char *size = format_size (model->file_bytes);
  print_line ("part      delta, of %s", size);
  print_line ("identity  %s", model->identity.data);
  print_line ("follows   %s", model->delta->follows.data);
  print_line ("makes     %s", model->revision.data);
  print_blobs (&model->delta->rows);
}

static void
print_description (const RwModelDescription *model)
{
  print_summary (model);
  if (model->bounds != NULL)
    print_bounds (model);
  print_modules (&model->modules);
  print_blobs (&model->blobs);
  if (model->placement != NULL)
    print_placement (model->placement);
  print_raw_features (&model->features);
  print_outputs (&model->outputs);
  print_jagged_outputs (&model->outputs);
  if (model->bounds != NULL)
    print_shapes (&model->bound_shapes);
}

static gboolean
inspect_model (char **operands, GError **error)
{
  RwDevice storage;
  const RwDevice *device = NULL;
  guint64 gpu_memory = 0;
  if (!parse_device (given.device, &storage, &device, error)
      || !parse_gpu_memory (given.gpu_memory, &gpu_memory, error))
    return FALSE;

  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (RwModel) model = load_on_meta (operands[0], error);
  const RwBounds *bounds;
  if (model == NULL
      || !parse_bounds (&given.bounds, rw_model_get_bounds (model), arena, &bounds, error))
    return FALSE;

  RwModelDescription *description = rw_model_describe (model, bounds, arena, error);
  if (description == NULL)
    return fail_in_file (error, operands[0]);
  if (device != NULL || gpu_memory > 0)
    {
      description->placement = rw_model_plan_placement (model, device, gpu_memory, arena, error);
      if (description->placement == NULL)
        return fail_in_file (error, operands[0]);
    }

  if (given.json)
    return print_json (&rw_model_description_descriptor, description, error);
  (description->delta != NULL ? print_delta : print_description) (description);
  return TRUE;
}

const Command inspect_command = {
  .name = "inspect",
  .operands = "CONFIG|M.rwm",
  .summary = "List a model's modules, weights, outputs and bound shapes, reading no weights",
  .example = "recwire inspect model.rwm --max-batch 256 --max-ids 20",
  .options = (const GOptionEntry[]){
    FLAG_OPTION ("json", &given.json, "Print JSON"),
    BOUNDS_OPTIONS (given.bounds),
    TEXT_OPTION ("device", 0, &given.device, "D", "Show where each table would go on this GPU"),
    TEXT_OPTION ("gpu-memory", 0, &given.gpu_memory, "SIZE",
                 "Show where each table would go under this limit; it needs no GPU"),
    G_OPTION_ENTRY_NULL,
  },
  .run = inspect_model,
};
