/* The keys of a state_dict: which ones hold a model's weights, and whether the rest matter. */
#pragma once

#include <recwire/rw-archive.h>

/* Returns: (transfer full): @key without the steps that wrappers of modules add to a path. */
char *rw_key_unwrap (const char *key);

/* Whether the step after @step in a key is the name of a table. */
gboolean rw_key_step_holds_tables (const char *step);

/* Looks for a tensor that may be absent. Failing to find out is an error. */
gboolean rw_weight_source_probe (RwWeightSource *self, const char *key, gboolean *is_there,
                                 GError **error);

/* Refuses sparse state in the source of @options that @model would leave behind.
 * @keys are from rw_model_find_weights(). */
gboolean rw_check_no_sparse_state_is_left (const RwModel *model, const RwExportOptions *options,
                                           char *const *keys, GError **error);
