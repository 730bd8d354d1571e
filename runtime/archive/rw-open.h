#pragma once

#include "runtime/archive/rw-format.h"
#include "runtime/model/rw-model-private.h"

/* Makes the model of @file on `meta`, reading nothing after @head. */
RwModel *rw_model_read_head (const RwInputFile *file, RwFileHead *head, GError **error);
