/* What the modules that own embedding tables share. */
#pragma once

#include "modules.rw.h"

#include <recwire/rw-module.h>

/* Checks the tables, and declares each as `<prefix>.<name>.weight`. They must be the module's
 * first weights. */
gboolean rw_tables_declare (RwModule *module, const char *prefix, const RwTableConfigList *tables,
                            gboolean is_pooled, GError **error);

gboolean rw_tables_choose_layout (RwDataType type, RwRowLayout *layout, GError **error);

/* One feature of one table. */
typedef struct
{
  char *key; /* the feature's name, or `feature@table` if it is listed more than once */
  gsize table_index;
  RwLookup lookup; /* unweighted, until the caller says otherwise */
} RwTableFeature;

/* Returns: the RwTableFeatures of the tables that @module declared, in TorchRec's output order. */
GArray *rw_tables_list_features (const RwModule *module, const RwTableConfigList *tables);

/* Unless the config @is_stated either way, a batch that has weights is refused. */
void rw_tables_set_weighted (GArray *features, gboolean is_stated, gboolean is_weighted);

/* Returns: the set of the features' names, borrowed from @features. */
GHashTable *rw_tables_get_feature_names (const GArray *features);

/* Adds the module's one output: a block for each of @features. */
gboolean rw_tables_lower (const GArray *features, RwPlanBuilder *builder, GError **error);

/* Adds a jagged output for each of @features, named `<path>.<key>`. */
gboolean rw_tables_lower_sequences (const GArray *features, RwPlanBuilder *builder, GError **error);

/* rw_tables_list_features() for an EBC, weighted as its config says. */
GArray *rw_ebc_list_features (const RwModule *module);

/* Declares `<owner>.position_weights.<feature>` for each feature: the id at place p of its bag is
 * scaled by w[p]. @owner may be "". */
gboolean rw_position_weights_declare (RwModule *module, const char *owner,
                                      const RwStringI32Map *max_feature_lengths, GError **error);

/* Returns: (nullable): what rw_position_weights_declare() declared for @feature. */
const RwWeight *rw_position_weights_find (const RwModule *module, const char *owner,
                                          const char *feature);
