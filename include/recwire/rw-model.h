/* A model: modules wired together and lowered to one plan. */
#pragma once

#include "description.rw.h"
#include "rw-keyed-tensor.h"
#include "rw-model-config.h"
#include "rw-revision.h"

G_BEGIN_DECLS

/* Any number of threads may share one; each runs it through its own RwContext. Nothing changes it
 * but rw_model_apply_delta(). */
typedef struct _RwModel RwModel;

/**
 * rw_model_new:
 * @config: later changes to it do not reach the model
 * @device: (nullable): %NULL for the first that a module records, or else the CPU
 *
 * Puts every module on the one device. Those that have weights share them with the model; the
 * others get initial values, unless the device is `meta`. To run trained weights, export a `meta`
 * model with them and open the file.
 *
 * Returns: (transfer full) (nullable): the model, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModel *rw_model_new (const RwModelConfig *config, const RwDevice *device, GError **error);

RW_AVAILABLE_IN_1_0
RwModel *rw_model_ref (RwModel *self);

RW_AVAILABLE_IN_1_0
void rw_model_unref (RwModel *self);

/* Returns: (transfer none): the model's own modules, which hold its weights. */
RW_AVAILABLE_IN_1_0
const RwModelConfig *rw_model_get_config (const RwModel *self);

/* Returns: (transfer none) (nullable): the weight whose key in a state_dict is @name. */
RW_AVAILABLE_IN_1_1
const RwWeight *rw_model_find_weight (const RwModel *self, const char *name, GError **error);

/* Returns: (nullable): the id of the export that it came from. Its parts and deltas keep it. */
RW_AVAILABLE_IN_1_0
const char *rw_model_get_id (const RwModel *self);

/* Returns: a hash of its features, outputs and columns, which training does not change. */
RW_AVAILABLE_IN_1_1
const char *rw_model_get_identity (const RwModel *self);

/* Returns: what names the values that it has now. */
RW_AVAILABLE_IN_1_1
RwRevision rw_model_get_revision (const RwModel *self);

/* Returns: where its weights are, which need not be the recorded device. */
RW_AVAILABLE_IN_1_0
const RwDevice *rw_model_get_device (const RwModel *self);

/* Returns: (nullable): a line for the user, if the device is unlike the recorded one, or too
 * small for the tables. */
RW_AVAILABLE_IN_1_0
const char *rw_model_get_warning (const RwModel *self);

/* Returns: (nullable): the bounds that were stored at export. */
RW_AVAILABLE_IN_1_0
const RwBounds *rw_model_get_bounds (const RwModel *self);

/* The outputs, in the order in which forward takes them. Their names are unique. */
RW_AVAILABLE_IN_1_0
gsize rw_model_get_n_outputs (const RwModel *self);
RW_AVAILABLE_IN_1_0
const char *rw_model_get_output_name (const RwModel *self, gsize index);

/* Returns: (nullable): if the output is jagged, the feature for each of whose ids it has a row. */
RW_AVAILABLE_IN_1_1
const char *rw_model_get_jagged_feature (const RwModel *self, gsize index);

/* Returns: (transfer full) (nullable): room for @batch_size rows of an output, with its keys, on
 * @device: the CPU or a GPU. */
RW_AVAILABLE_IN_1_0
RwKeyedTensor *rw_model_new_output (const RwModel *self, gsize index, gsize batch_size,
                                    const RwDevice *device, GError **error);

/**
 * rw_model_describe:
 * @bounds: (nullable): the bounds to infer shapes for; %NULL for the stored ones, if any
 *
 * Lists the modules, features, outputs, weights and bound shapes. It works on `meta`.
 *
 * Returns: (transfer none) (nullable): a description that @arena owns, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModelDescription *rw_model_describe (const RwModel *self, const RwBounds *bounds, RwArena *arena,
                                       GError **error);

/**
 * rw_model_plan_placement:
 * @device: (nullable): a GPU, which is asked for its size only if @gpu_memory is 0; %NULL for any
 * @gpu_memory: as in #RwOpenOptions
 *
 * Says where each weight would go if the model's file were opened so. It works on `meta`.
 *
 * Returns: (transfer none) (nullable): a placement that @arena owns, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_1
RwGpuPlacement *rw_model_plan_placement (const RwModel *self, const RwDevice *device,
                                         guint64 gpu_memory, RwArena *arena, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModel, rw_model_unref)

G_END_DECLS
