/* The sample in a model file: a batch, and the original model's outputs for it. */
#pragma once

#include "runtime/model/rw-model-private.h"

#include <recwire/rw-archive.h>

/* Sets @sample to the one that an export stores, if any. It lives in @arena and borrows from
 * @options. The caller adds to each blob's largest_error what writing it loses.
 * @readers holds an RwRowReader for each weight, or none if no weights are written. */
gboolean rw_sample_plan (const RwModel *model, const RwExportOptions *options,
                         const GPtrArray *readers, RwArena *arena, RwStoredSample **sample,
                         GError **error);

/* Checks @self against @model. Returns: (transfer full) (nullable): its batch. */
RwKeyedJaggedTensor *rw_sample_load (const RwStoredSample *self, const RwModel *model,
                                     GError **error);
