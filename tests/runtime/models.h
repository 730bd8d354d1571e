/* Small models and batches for the runtime's tests. JSON here is written with ' for ". */
#pragma once

#include "tests/support/rw-test.h"

#include <recwire/recwire.h>

#define MODULE(type_name, fields) "{'typename': '" type_name "', 'metadata_dict': {" fields "}}"
#define EBC(fields) MODULE ("EmbeddingBagCollection", fields)
#define TABLE(name, rows, dim, rest) \
  "{'name': '" name "', 'num_embeddings': " #rows ", 'embedding_dim': " #dim rest "}"

/* The sequence `word`, and the raw ids `user`, which have the rows 2 and 1 if they are 2 and 4. */
#define SEQUENCE_AND_RAW_IDS                                                               \
  "{'modules': {'word': {'typename': 'Embedding', 'metadata_dict': {'num_embeddings': 4, " \
  "'embedding_dim': 1}}, 'mc': {'typename': 'ManagedCollisionEmbeddingBagCollection', "    \
  "'metadata_dict': {'managed_collision_modules': ['user']}}, 'mc._embedding_module': "    \
  "{'typename': 'EmbeddingBagCollection', 'metadata_dict': {'tables': [{'name': 'user', "  \
  "'num_embeddings': 4, 'embedding_dim': 1}]}}, "                                          \
  "'mc._managed_collision_collection._managed_collision_modules.user': "                   \
  "{'typename': 'MCHManagedCollisionModule', 'metadata_dict': {'zch_size': 4}}}}"

RwModel *try_model (const char *json, const RwDevice *device, GError **error);
RwModel *new_model (const char *json, const RwDevice *device);

/* Every value in row i of a table is i + 1, and position weights are 1, 10, 100, ... Slot i of an
 * id map has the raw id 2i, which MCH gives the row that is i from the end. */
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
