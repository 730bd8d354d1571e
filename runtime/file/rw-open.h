/* The steps of opening a model file that verifying, splitting and sharding take too. */
#pragma once

#include "runtime/file/rw-format.h"
#include "runtime/model/rw-model-private.h"

#include <recwire/rw-archive.h>

/* Checks @given, which is nullable, and fills in the defaults. */
gboolean rw_open_options_read (const RwOpenOptions *given, RwOpenOptions *options, GError **error);

/* Makes the model of @file on `meta`, reading nothing after @head. */
RwModel *rw_model_read_head (const RwInputFile *file, RwFileHead *head, GError **error);

/* For a fleet's shard: puts the shards that its manifest lists in place of its tables. */
gboolean rw_model_take_shards (RwModel *self, GError **error);

/* As rw_model_open_with_options(), but a write to the file changes no answer, even where there is
 * no lease to be had. That takes a copy of the tables. If one does not fit beside the
 * @server_bytes of earlier copies, they are loaded on demand, and a write makes them fail. */
RwModel *rw_model_open_to_serve (const char *path, const RwOpenOptions *options,
                                 guint64 server_bytes, GError **error);

/* Opens a compute part, or the same of a whole model. It is on `meta` until it has its tables. */
RwModel *rw_model_open_without_tables (const char *path, GError **error);
