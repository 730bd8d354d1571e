/* TorchRec's managed collision: the modules that hold id maps, and the two that put those in front
 * of a collection's tables. */
#include "runtime/base/rw-names.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/modules/rw-tables.h"

#define TABLES_SLOT "_embedding_module"
#define MAPS_SLOT "_managed_collision_collection._managed_collision_modules"

/* With no output_segments, the slots are shared equally by @n_segments. */
static RwIdMap *
start_map (RwModule *module, gint64 n_slots, const RwI64List *segments, gint64 n_segments,
           GError **error)
{
  RwIdMap *map = module->id_map = rw_arena_alloc (module->arena, 1, sizeof *map, error);
  if (map == NULL)
    return NULL;
  if (segments->length > 0)
    {
      *map = (RwIdMap){ .segments = segments->items, .n_segments = segments->length - 1 };
      return map;
    }

  if (n_segments < 1 || n_segments > RW_MAX_ID_BUCKETS || n_slots % n_segments != 0)
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "with no output_segments, total_num_buckets must divide zch_size, and be "
                         "at most %d",
                         RW_MAX_ID_BUCKETS);
  gint64 *starts = rw_arena_alloc (module->arena, n_segments + 1, sizeof *starts, error);
  for (gint64 i = 0; starts != NULL && i <= n_segments; i++)
    starts[i] = n_slots / n_segments * i;
  *map = (RwIdMap){ .segments = starts, .n_segments = n_segments };
  return starts != NULL ? map : NULL;
}

static gboolean
declare_mch (RwModule *module, GError **error)
{
  const RwMchConfig *config = rw_module_get_config (module, &rw_mch_config_descriptor);
  RwWeight *raw_ids = rw_module_add_ids (module, "_mch_sorted_raw_ids", config->zch_size, error);
  RwWeight *rows
      = raw_ids ? rw_module_add_ids (module, "_mch_remapped_ids_mapping", config->zch_size, error)
                : NULL;
  RwIdMap *map
      = rows ? start_map (module, config->zch_size, &config->output_segments, 1, error) : NULL;
  if (map == NULL)
    return FALSE;

  raw_ids->ids = (RwIdVector){ .initial = G_MAXINT64, .sorted_segments = map->segments };
  rows->ids = (RwIdVector){ .initial_step = 1 };
  map->raw_ids = raw_ids;
  map->rows = rows;
  return rw_id_map_finish (map, config->input_hash_size, error);
}

static gboolean
declare_hash_zch (RwModule *module, GError **error)
{
  const RwHashZchConfig *config = rw_module_get_config (module, &rw_hash_zch_config_descriptor);
  if (config->max_probe < 0 || config->reserved_slots_per_bucket < 0)
    return rw_fail (error, RW_ERROR_INVALID,
                    "max_probe and reserved_slots_per_bucket cannot be negative");

  RwWeight *raw_ids = rw_module_add_ids (module, "_hash_zch_identities", config->zch_size, error);
  RwIdMap *map = raw_ids ? start_map (module, config->zch_size, &config->output_segments,
                                      config->total_num_buckets, error)
                         : NULL;
  if (map == NULL)
    return FALSE;
  if (map->n_segments != (gsize) config->total_num_buckets)
    return rw_fail (error, RW_ERROR_INVALID, "output_segments must have a segment for each bucket");

  raw_ids->ids = (RwIdVector){ .initial = -1, .is_column = TRUE };
  map->raw_ids = raw_ids;
  map->divides_ids = config->inference_dispatch_div_train_world_size;
  map->max_probe = config->max_probe;
  map->n_reserved_slots = config->reserved_slots_per_bucket;
  return rw_id_map_finish (map, config->input_hash_size, error);
}

static gboolean
declare_slots (RwModule *module, const RwDescriptor *tables_type, const RwStringList *maps,
               GError **error)
{
  for (gsize i = 0; i < maps->length; i++)
    {
      g_autofree char *slot = rw_names_join (MAPS_SLOT, maps->items[i].data);
      if (!rw_module_add_slot (module, slot, NULL, error))
        return rw_fail_in (error, "managed_collision_modules: ");
    }
  return rw_module_add_slot (module, TABLES_SLOT, tables_type, error);
}

/* TorchRec pairs maps with tables by their places, and not by their names. Every table that reads a
 * feature gets the rows from the last one's map. */
static gboolean
apply_maps (const RwModule *module, const RwStringList *maps, gsize n_tables, GArray *features,
            GError **error)
{
  if (maps->length != n_tables)
    return rw_fail (error, RW_ERROR_INVALID, "it has %zu tables, but %zu managed_collision_modules",
                    n_tables, maps->length);

  g_autoptr (GHashTable) last_maps = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < features->len; i++)
    {
      const RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      g_hash_table_insert (last_maps, (gpointer) feature->lookup.feature,
                           (gpointer) maps->items[feature->table_index].data);
    }

  for (guint i = 0; i < features->len; i++)
    {
      RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      g_autofree char *slot
          = rw_names_join (MAPS_SLOT, g_hash_table_lookup (last_maps, feature->lookup.feature));
      feature->lookup.id_map = rw_module_get_child (module, slot)->id_map;
      if (feature->lookup.id_map == NULL)
        return rw_fail (error, RW_ERROR_INVALID, "its child '%s' is not an id map", slot);
    }
  return TRUE;
}

static gboolean
declare_mc_ebc (RwModule *module, GError **error)
{
  const RwMcEbcConfig *config = rw_module_get_config (module, &rw_mc_ebc_config_descriptor);
  return declare_slots (module, &rw_ebc_config_descriptor, &config->managed_collision_modules,
                        error);
}

static gboolean
lower_mc_ebc (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwMcEbcConfig *config = rw_module_get_config (module, &rw_mc_ebc_config_descriptor);
  const RwModule *ebc = rw_module_get_child (module, TABLES_SLOT);
  const RwEbcConfig *ebc_config = rw_module_get_config (ebc, &rw_ebc_config_descriptor);
  g_autoptr (GArray) features = rw_ebc_list_features (ebc);
  return apply_maps (module, &config->managed_collision_modules, ebc_config->tables.length,
                     features, error)
         && rw_tables_lower (features, builder, error);
}

static gboolean
declare_mc_ec (RwModule *module, GError **error)
{
  const RwMcEcConfig *config = rw_module_get_config (module, &rw_mc_ec_config_descriptor);
  return declare_slots (module, &rw_ec_config_descriptor, &config->managed_collision_modules,
                        error);
}

static gboolean
lower_mc_ec (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwMcEcConfig *config = rw_module_get_config (module, &rw_mc_ec_config_descriptor);
  const RwModule *ec = rw_module_get_child (module, TABLES_SLOT);
  const RwEcConfig *ec_config = rw_module_get_config (ec, &rw_ec_config_descriptor);
  g_autoptr (GArray) features = rw_tables_list_features (ec, &ec_config->tables);
  return apply_maps (module, &config->managed_collision_modules, ec_config->tables.length, features,
                     error)
         && rw_tables_lower_sequences (features, builder, error);
}

const RwModuleClass rw_mch_class = { .declare = declare_mch };
const RwModuleClass rw_hash_zch_class = { .declare = declare_hash_zch };
const RwModuleClass rw_mc_ebc_class = { .declare = declare_mc_ebc, .lower = lower_mc_ebc };
const RwModuleClass rw_mc_ec_class = { .declare = declare_mc_ec, .lower = lower_mc_ec };
