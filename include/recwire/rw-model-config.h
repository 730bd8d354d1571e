/* The modules of a model, by path. */
#pragma once

#include "rw-module.h"

G_BEGIN_DECLS

/* Only one thread may use a config while it is being added to. */
typedef struct _RwModelConfig RwModelConfig;

RW_AVAILABLE_IN_1_0
RwModelConfig *rw_model_config_new (void);

/**
 * rw_model_config_parse:
 * @bytes: one module, or a ModuleSetEnvelope, in JSON or either Thrift protocol
 *
 * Returns: (transfer full) (nullable): the config, its modules on `meta`, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModelConfig *rw_model_config_parse (GBytes *bytes, GError **error);

RW_AVAILABLE_IN_1_0
RwModelConfig *rw_model_config_ref (RwModelConfig *self);

RW_AVAILABLE_IN_1_0
void rw_model_config_unref (RwModelConfig *self);

/* Adds a reference to @module at TorchRec's dotted @path, which is "" for the root. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_config_add_module (RwModelConfig *self, const char *path, RwModule *module,
                                     GError **error);

/* Makes the regroup at @path read only the modules at @input_paths, a NULL-terminated array. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_config_set_inputs (RwModelConfig *self, const char *path,
                                     const char *const *input_paths, GError **error);

RW_AVAILABLE_IN_1_0
gsize rw_model_config_get_n_modules (const RwModelConfig *self);

RW_AVAILABLE_IN_1_0
const char *rw_model_config_get_path (const RwModelConfig *self, gsize index);

/* Returns: (transfer none) */
RW_AVAILABLE_IN_1_0
RwModule *rw_model_config_get_module (const RwModelConfig *self, gsize index);

/* Returns: (transfer full) (nullable): what rw_model_config_parse() reads. A lone root module is
 *   written as its serializer writes it. */
RW_AVAILABLE_IN_1_0
GBytes *rw_model_config_serialize (const RwModelConfig *self, RwProtocol protocol, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModelConfig, rw_model_config_unref)

G_END_DECLS
