/* The model file that lies beside a graph. */
#pragma once

#include <recwire/recwire.h>

/* An open file, which all the nodes that name it share, in every session. */
typedef struct _ModelFile ModelFile;

/* Opens the file that ONNX Runtime has mapped at @address, unless it is open already. */
ModelFile *model_file_acquire (gconstpointer address, RwLoad load, const char *model_id,
                               GError **error);
void model_file_release (ModelFile *self);

RwModel *model_file_get_model (const ModelFile *self);
