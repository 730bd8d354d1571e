/* TorchRec's PositionWeightedProcessor, which gives position weights to the modules behind it. */
#include "runtime/modules/rw-tables.h"
#include "runtime/wire/rw-fail.h"

static gboolean
declare_pw_processor (RwModule *module, GError **error)
{
  const RwPwProcessorConfig *config
      = rw_module_get_config (module, &rw_pw_processor_config_descriptor);
  return rw_position_weights_declare (module, "", &config->max_feature_lengths, error);
}

static gboolean
weigh_by_position (const RwModule *module, RwLookup *lookup, GError **error)
{
  const RwWeight *weights = rw_position_weights_find (module, "", lookup->feature);
  if (weights == NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "its processor does not list the feature '%s', and so drops it",
                    lookup->feature);
  if (!lookup->weighted || lookup->position_weights != NULL)
    return rw_fail (error, RW_ERROR_INVALID,
                    "the feature '%s' would not take its processor's weights; is_weighted must be "
                    "true, with no other position weights",
                    lookup->feature);

  lookup->position_weights = weights;
  lookup->refuses_weights = TRUE; /* TorchRec would read them as positions */
  return TRUE;
}

const RwModuleClass rw_pw_processor_class = {
  .declare = declare_pw_processor,
  .process = weigh_by_position,
};
