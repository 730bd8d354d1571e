/* PositionWeightedModule, its collection and its PEA form. They only hold weights: the module
 * that owns the tables applies them, inside its lookups. */
#include "runtime/modules/rw-tables.h"

#include "runtime/base/rw-names.h"
#include "runtime/wire/rw-fail.h"

static char *
name_weights (const char *owner, const char *feature)
{
  g_autofree char *dictionary = rw_names_join (owner, "position_weights");
  return g_strconcat (dictionary, ".", feature, NULL);
}

static gboolean
declare_weights (RwModule *module, const char *name, gint32 max_length, GError **error)
{
  if (max_length < 1)
    return rw_fail (error, RW_ERROR_INVALID, "the length is %d, but must be at least 1",
                    max_length);
  return rw_module_add_vector (module, name, max_length, 1.0, error);
}

gboolean
rw_position_weights_declare (RwModule *module, const char *owner,
                             const RwStringI32Map *max_feature_lengths, GError **error)
{
  for (gsize i = 0; i < max_feature_lengths->length; i++)
    {
      const char *feature = max_feature_lengths->keys[i].data;
      g_autofree char *name = name_weights (owner, feature);
      if (!declare_weights (module, name, max_feature_lengths->values[i], error))
        return rw_fail_in (error, "max_feature_lengths: feature '%s': ", feature);
    }
  return TRUE;
}

const RwWeight *
rw_position_weights_find (const RwModule *module, const char *owner, const char *feature)
{
  g_autofree char *name = name_weights (owner, feature);
  return rw_module_find_weight (module, name);
}

static gboolean
declare_pw (RwModule *module, GError **error)
{
  const RwPwConfig *config = rw_module_get_config (module, &rw_pw_config_descriptor);
  return declare_weights (module, "position_weight", config->max_feature_length, error)
         || rw_fail_in (error, "max_feature_length: ");
}

static gboolean
declare_pwc (RwModule *module, GError **error)
{
  const RwPwcConfig *config = rw_module_get_config (module, &rw_pwc_config_descriptor);
  return rw_position_weights_declare (module, "", &config->max_feature_lengths, error);
}

static gboolean
declare_pw_pea (RwModule *module, GError **error)
{
  const RwPwPeaConfig *config = rw_module_get_config (module, &rw_pw_pea_config_descriptor);
  return rw_position_weights_declare (module, "", &config->max_feature_lengths, error);
}

const RwModuleClass rw_pw_class = { .declare = declare_pw };
const RwModuleClass rw_pwc_class = { .declare = declare_pwc };
const RwModuleClass rw_pw_pea_class = { .declare = declare_pw_pea };
