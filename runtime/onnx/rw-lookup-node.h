/* One `Lookup` node of a graph, which docs/onnx-operator.md specifies. */
#pragma once

#include "runtime/onnx/rw-settings.h"

enum
{
  INPUT_FILE,
  INPUT_VALUES,
  INPUT_LENGTHS,
  INPUT_WEIGHTS,
  N_INPUTS,
};

/* Any number of threads may run one at once. */
typedef struct _LookupNode LookupNode;

/* @settings is borrowed. */
LookupNode *lookup_node_new (const OrtApi *ort, const OrtKernelInfo *info, const Settings *settings,
                             GError **error);
void lookup_node_free (LookupNode *self);

/* Returns: (transfer full) (nullable): %NULL for success. */
OrtStatus *lookup_node_run (LookupNode *self, OrtKernelContext *call);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LookupNode, lookup_node_free)
