/* Answering one lookup request with one model. */
#pragma once

#include "lookup.rw.h"
#include "runtime/serve/rw-served-model.h"

/* Room for pooled values, which a session keeps from one request to the next. */
typedef struct
{
  guint8 *data;
  gsize capacity;
} RwPoolingBuffer;

void rw_pooling_buffer_clear (RwPoolingBuffer *self);

/* Returns: (nullable): a response in @arena, which borrows from @model and @buffer. It is
 * RW_ERROR_LIMIT, before any work, if the values would take more than @max_bytes. */
RwLookupResponse *rw_pool_request (const RwLookupRequest *request, RwServedModel *model,
                                   gsize max_bytes, RwPoolingBuffer *buffer, RwArena *arena,
                                   GError **error);
