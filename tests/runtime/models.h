/* Small models and batches for the runtime's tests. JSON here is written with ' for ". */
#pragma once

#include "tests/support/rw-test.h"

#include <recwire/recwire.h>

#define MODULE(type_name, fields) "{'typename': '" type_name "', 'metadata_dict': {" fields "}}"
#define EBC(fields) MODULE ("EmbeddingBagCollection", fields)
#define TABLE(name, rows, dim, rest) \
  "{'name': '" name "', 'num_embeddings': " #rows ", 'embedding_dim': " #dim rest "}"

RwModel *try_model (const char *json, const RwDevice *device, GError **error);
RwModel *new_model (const char *json, const RwDevice *device);

/* Every value in row i of a table is i + 1, and position weights are 1, 10, 100, ... */
RwWeightSource *new_counting_source (const RwModel *model);

/* Exports the model with those weights to the scratch folder. @options is nullable. */
const char *export_counting_model (const char *json, const RwExportOptions *options);
RwModel *open_counting_model (const char *json, const RwExportOptions *options);

RwContext *new_context (RwModel *model, RwContextOptions options);
RwKeyedJaggedTensor *new_batch (const char *json);

/* Returns: (nullable): the fp32 outputs as text: "1 2; 3 4 | 5; 6" is two of two rows each. */
char *try_run (RwContext *context, const char *batch_json, GError **error);

#define CHECK_RUN(context, batch_json, expected) \
  check_run (context, batch_json, expected, __FILE__, __LINE__)
void check_run (RwContext *context, const char *batch_json, const char *expected, const char *file,
                int line);
