/* The modules of a model, by path. */
#pragma once

#include "rw-module.h"

G_BEGIN_DECLS

/* Any number of threads may read a config, but one that changes it must be alone with it. */
typedef struct _RwModelConfig RwModelConfig;

/* Returns: (transfer full): a config with no modules. */
RW_AVAILABLE_IN_1_0
RwModelConfig *rw_model_config_new (void);

/**
 * rw_model_config_parse:
 * @bytes: one module, or a ModuleSetEnvelope, in JSON or either Thrift protocol
 *
 * A kind of module that has no serializer is %RW_ERROR_UNSUPPORTED.
 *
 * Returns: (transfer full) (nullable): the config, its modules on `meta`, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModelConfig *rw_model_config_parse (GBytes *bytes, GError **error);

RW_AVAILABLE_IN_1_0
RwModelConfig *rw_model_config_ref (RwModelConfig *self);

RW_AVAILABLE_IN_1_0
void rw_model_config_unref (RwModelConfig *self);

/* Adds a reference to @module at TorchRec's dotted @path, which is "" for the root. A path that is
 * taken is %RW_ERROR_INVALID. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_config_add_module (RwModelConfig *self, const char *path, RwModule *module,
                                     GError **error);

/* Makes the regroup at @path read only the modules at @input_paths, a NULL-terminated array. Any
 * other module may have one processor as its input. A path that has not been added is
 * %RW_ERROR_NOT_FOUND. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_config_set_inputs (RwModelConfig *self, const char *path,
                                     const char *const *input_paths, GError **error);

/* The modules and their paths, in the order in which they were added. */
RW_AVAILABLE_IN_1_0
gsize rw_model_config_get_n_modules (const RwModelConfig *self);
RW_AVAILABLE_IN_1_0
const char *rw_model_config_get_path (const RwModelConfig *self, gsize index);
RW_AVAILABLE_IN_1_0
RwModule *rw_model_config_get_module (const RwModelConfig *self, gsize index);

/* Returns: (transfer full) (nullable): what rw_model_config_parse() reads. A lone root module is
 *   written as its serializer writes it. */
RW_AVAILABLE_IN_1_0
GBytes *rw_model_config_serialize (const RwModelConfig *self, RwProtocol protocol, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModelConfig, rw_model_config_unref)

G_END_DECLS
