/* Thrift services, bytes in and bytes out: sockets and framing are the caller's.
 *
 * Generated code wraps these functions in typed ones. The messages are Apache Thrift's, in the
 * binary, the compact or Apache's JSON protocol.
 */
#pragma once

#include "rw-codec.h"

G_BEGIN_DECLS

typedef struct
{
  const char *name;
  const RwDescriptor *args;
  const RwDescriptor *result; /* NULL if oneway; field 0 is returned, the others are thrown */
  gsize handler_offset;       /* of its function in the service's handler */
  gboolean (*invoke) (gconstpointer handler, gpointer user_data, gconstpointer args,
                      gpointer result, RwArena *arena, GError **error);
} RwServiceMethod;

/* A service. recwire-gen writes these as constants, which any number of threads may read. */
typedef struct _RwServiceDescriptor RwServiceDescriptor;

/* A handler is a struct of an ignored gsize, a pointer to the base's handler if there is a @base,
 * and a function for each method. */
struct _RwServiceDescriptor
{
  const char *name;
  const RwServiceDescriptor *base; /* the service that it extends, or NULL */
  const RwServiceMethod *methods;
  guint32 n_methods;
};

/**
 * rw_service_dispatch:
 * @data: one whole request, unframed
 * @limits: (nullable): for decoding the arguments
 *
 * Calls the function of @handler that the request names. That function fills in `success` or one
 * exception in its result, from memory that outlives it, such as the arena that it is given.
 * If it returns %FALSE and has set no exception, the client gets the error's message.
 *
 * That failure, unreadable arguments and an unknown or unimplemented method are each answered with
 * a TApplicationException. Any number of threads may dispatch at once if the handler allows.
 *
 * Returns: (transfer full) (nullable): the reply, which is empty for a oneway call; or %NULL with
 *   @error set if there is nobody to tell: the request is not a message, or a oneway call failed
 */
RW_AVAILABLE_IN_1_0
GBytes *rw_service_dispatch (const RwServiceDescriptor *service, gconstpointer handler,
                             gpointer user_data, gconstpointer data, gsize size,
                             RwProtocol protocol, const RwLimits *limits, GError **error);

/**
 * RwExchangeFunc:
 * @request: (transfer none): one whole message, unframed
 * @is_oneway: no reply will come: send @request, and return empty bytes
 *
 * Returns: (transfer full) (nullable): the reply, unframed, or %NULL with @error set
 */
typedef GBytes *(*RwExchangeFunc) (GBytes *request, gboolean is_oneway, gpointer user_data,
                                   GError **error);

/* Numbers calls and checks their replies. Threads may share one if its exchange function allows. */
typedef struct _RwServiceClient RwServiceClient;

/**
 * rw_service_client_new:
 * @limits: (nullable): for decoding replies; copied. With a max_copy, results point into the reply,
 *   so @exchange must keep its bytes.
 * @destroy: (nullable): frees @user_data with the client
 *
 * Returns: (transfer full): a client for any service, which talks through @exchange
 */
RW_AVAILABLE_IN_1_0
RwServiceClient *rw_service_client_new (RwProtocol protocol, const RwLimits *limits,
                                        RwExchangeFunc exchange, gpointer user_data,
                                        GDestroyNotify destroy);
RW_AVAILABLE_IN_1_0
RwServiceClient *rw_service_client_ref (RwServiceClient *self);
RW_AVAILABLE_IN_1_0
void rw_service_client_unref (RwServiceClient *self);

/**
 * rw_service_client_call:
 * @args: (nullable): the method's arguments, or %NULL for their defaults
 * @result: (out) (optional): the method's result, which points into @arena
 * @arena: (nullable): needed only with @result
 *
 * An exception fails the call with %RW_ERROR_REMOTE. One that the method declares is in @result
 * too.
 *
 * Returns: %FALSE with @error set, unless the method returned
 */
RW_AVAILABLE_IN_1_0
gboolean rw_service_client_call (RwServiceClient *self, const RwServiceMethod *method,
                                 gconstpointer args, gpointer result, RwArena *arena,
                                 GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwServiceClient, rw_service_client_unref)

G_END_DECLS
