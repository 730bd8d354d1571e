/* From modules by path to one plan. */
#include "runtime/base/rw-names.h"
#include "runtime/model/rw-model-config-private.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/wire/rw-fail.h"

static const RwModuleClass *
class_of (const RwModelEntry *entry)
{
  return entry->module->serializer->module_class;
}

/* Notes the keys that the child's weights have once TorchRec has quantised its parent. */
static void
alias_weights (const RwModelEntry *parent, const RwSlot *slot, const RwModelEntry *child)
{
  g_autofree char *alias_path = rw_names_join (parent->path, slot->alias);
  for (guint i = 0; i < child->module->weights->len; i++)
    {
      RwWeight *weight = child->module->weights->pdata[i];
      g_free (weight->alias);
      weight->alias = rw_names_join (alias_path, weight->name + strlen (child->path) + 1);
    }
}

static gboolean
fill_slot (const RwModelConfig *config, const RwModelEntry *parent, RwSlot *slot,
           GHashTable *children, GError **error)
{
  g_autofree char *path = rw_names_join (parent->path, slot->name);
  RwModelEntry *child = g_hash_table_lookup (config->entries_by_path, path);
  if (child == NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND, "it needs a child module at '%s'", path);
  if (slot->config_type != NULL && rw_module_get_config (child->module, slot->config_type) == NULL)
    return rw_fail (error, RW_ERROR_INVALID, "its child '%s' cannot be a %s", path,
                    rw_module_get_type_name (child->module));

  slot->child = rw_module_ref (child->module);
  g_hash_table_add (children, child);
  if (slot->alias != NULL)
    alias_weights (parent, slot, child);
  return TRUE;
}

static gboolean
fill_slots (const RwModelConfig *config, GHashTable *children, GError **error)
{
  for (guint i = 0; i < config->entries->len; i++)
    {
      const RwModelEntry *entry = config->entries->pdata[i];
      for (guint j = 0; j < entry->module->slots->len; j++)
        if (!fill_slot (config, entry, entry->module->slots->pdata[j], children, error))
          return rw_fail_in_module (error, entry->path);
    }
  return TRUE;
}

/* Returns: (nullable): the processor that @entry's batch goes through. */
static RwModelEntry *
find_processor (const RwModelConfig *config, const RwModelEntry *entry)
{
  if (entry->inputs == NULL || class_of (entry)->reads_outputs)
    return NULL;
  return g_hash_table_lookup (config->entries_by_path, entry->inputs[0]);
}

/* Like a child, a processor is spoken for by the module that it feeds. */
static gboolean
adopt_processors (const RwModelConfig *config, GHashTable *children, GError **error)
{
  for (guint i = 0; i < config->entries->len; i++)
    {
      const RwModelEntry *entry = config->entries->pdata[i];
      RwModelEntry *processor = find_processor (config, entry);
      if (processor == NULL)
        continue;
      if (g_hash_table_contains (children, entry) || class_of (entry)->lower == NULL)
        return rw_fail (error, RW_ERROR_INVALID,
                        "the module '%s' has no output of its own, and so takes no processor",
                        entry->path);
      g_hash_table_add (children, processor);
    }
  return TRUE;
}

static gboolean
process_lookup (gconstpointer processor, RwLookup *lookup, GError **error)
{
  const RwModelEntry *entry = processor;
  return class_of (entry)->process (entry->module, lookup, error);
}

static gboolean
check_inputs (const RwModelConfig *config, const RwModelEntry *entry, GHashTable *children,
              GError **error)
{
  for (char **path = entry->inputs; path != NULL && *path != NULL; path++)
    {
      const RwModelEntry *input = g_hash_table_lookup (config->entries_by_path, *path);
      if (g_hash_table_contains (children, input) || class_of (input)->reads_outputs
          || class_of (input)->lower == NULL)
        return rw_fail (error, RW_ERROR_INVALID, "its input '%s' has no pooled output of its own",
                        *path);
    }
  return TRUE;
}

static gboolean
lower_module (const RwModelConfig *config, const RwModelEntry *entry, GHashTable *children,
              RwPlanBuilder *builder, GError **error)
{
  /* Alone, such a module can still be stored and inspected. Beside others, its weights would
   * silently not be applied. */
  if (class_of (entry)->lower == NULL)
    return config->entries->len == 1
           || rw_fail (error, RW_ERROR_INVALID,
                       "a %s does nothing unless it is the %s of a module that applies it",
                       rw_module_get_type_name (entry->module),
                       class_of (entry)->process != NULL ? "input" : "child");

  rw_plan_builder_begin_module (builder, entry->path, class_of (entry)->reads_outputs,
                                (const char *const *) entry->inputs);
  const RwModelEntry *processor = find_processor (config, entry);
  if (processor != NULL)
    rw_plan_builder_set_processor (builder, process_lookup, processor);
  return (processor != NULL || check_inputs (config, entry, children, error))
         && class_of (entry)->lower (entry->module, builder, error);
}

static gboolean
lower_modules (const RwModelConfig *config, gboolean reads_outputs, GHashTable *children,
               RwPlanBuilder *builder, GError **error)
{
  for (guint i = 0; i < config->entries->len; i++)
    {
      const RwModelEntry *entry = config->entries->pdata[i];
      if (!class_of (entry)->reads_outputs == !reads_outputs
          && !g_hash_table_contains (children, entry)
          && !lower_module (config, entry, children, builder, error))
        return rw_fail_in_module (error, entry->path);
    }
  return TRUE;
}

RwPlan *
rw_wire_and_lower (RwModelConfig *config, GError **error)
{
  g_autoptr (GHashTable) children = g_hash_table_new (NULL, NULL);
  g_autoptr (RwPlanBuilder) builder = rw_plan_builder_new ();

  if (!fill_slots (config, children, error) || !adopt_processors (config, children, error)
      || !lower_modules (config, FALSE, children, builder, error)
      || !lower_modules (config, TRUE, children, builder, error))
    return NULL;
  return rw_plan_builder_finish (builder, error);
}
