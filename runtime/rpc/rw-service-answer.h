/* Dispatching a call with no copy of its bulk data, for the lookup server. */
#pragma once

#include "runtime/wire/rw-message.h"

#include <recwire/rw-service.h>

/* A request whose header has been read. */
typedef struct
{
  RwMessageHeader header;
  RwBinary body;
  RwProtocol protocol;
} RwServiceRequest;

/* A message as runs of bytes to send one after another, as writev() does. */
typedef struct
{
  const RwBinary *items;
  gsize length;
} RwMessagePieces;

/**
 * rw_service_answer:
 * @arena: takes the arguments, the result and the reply, and can be reset for the next call
 * @reply: (out): no pieces for a oneway call. The result's long binaries are pieces of their own,
 *   and are not copied: they must last until the reply is sent.
 *
 * rw_service_dispatch(), for a server of bulk data.
 */
RW_PRIVATE_EXPORT
gboolean rw_service_answer (const RwServiceDescriptor *service, gconstpointer handler,
                            gpointer user_data, const RwServiceRequest *request,
                            const RwLimits *limits, RwArena *arena, RwMessagePieces *reply,
                            GError **error);
