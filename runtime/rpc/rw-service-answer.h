/* What the client and the servers need of services, beyond the public functions. */
#pragma once

#include "runtime/wire/rw-message.h"

#include <recwire/rw-service.h>

/* A multiplexed call's name is its service's, this, and its method's. */
#define RW_SERVICE_SEPARATOR ":"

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

static inline gsize
rw_pieces_measure (RwMessagePieces pieces)
{
  gsize size = 0;
  for (gsize i = 0; i < pieces.length; i++)
    size += pieces.items[i].length;
  return size;
}

/* Reads the header of a @message in any protocol. @arena takes its name. */
RW_PRIVATE_EXPORT
gboolean rw_service_request_read (RwServiceRequest *request, RwBinary message, RwArena *arena,
                                  GError **error);

/* Returns: (nullable): a TApplicationException that gives @cause, unless the call is oneway. */
RW_PRIVATE_EXPORT
GBytes *rw_service_refuse (const RwServiceDescriptor *service, const RwServiceRequest *request,
                           const GError *cause);

/* Makes each call name @service, which is nullable, as TMultiplexedProtocol does. */
RW_PRIVATE_EXPORT
void rw_service_client_set_service (RwServiceClient *self, const char *service);

/* The second half of rw_service_client_call(), for a caller that has sent @call itself. */
RW_PRIVATE_EXPORT
gboolean rw_service_read_reply (const RwServiceMethod *method, const RwMessageHeader *call,
                                GBytes *reply, RwProtocol protocol, const RwLimits *limits,
                                gpointer result, RwArena *arena, GError **error);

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
