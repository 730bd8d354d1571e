/* Calling and serving any Thrift service over TCP, with or without TLS.
 * An address is HOST:PORT, [IPV6]:PORT, or :PORT for 127.0.0.1. */
#pragma once

#include "rw-service.h"

G_BEGIN_DECLS

/* The most that a limit on a request or a reply may be. */
#define RW_MAX_MESSAGE_BYTES (1 << 30)

/* Certificates for TLS, as a client or a server uses them. Any threads may share it. */
typedef struct _RwTls RwTls;

/**
 * rw_tls_new:
 * @certificate: (nullable): the path of our own, with any intermediates after it
 * @key: (nullable): the path of its key, which has no passphrase; by default, @certificate
 * @authority: (nullable): the path of those that may sign the peer's; by default, the system's
 *
 * The files are in PEM form. A server needs both a certificate and an authority, and takes only
 * clients with a certificate. A client also checks that the server's names the host that it called.
 *
 * Returns: (transfer full) (nullable): the certificates, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_1
RwTls *rw_tls_new (const char *certificate, const char *key, const char *authority, GError **error);

/* Reads the files again, for the connections that are made from now on. On failure the old
 * certificates stay. */
RW_AVAILABLE_IN_1_1
gboolean rw_tls_reload (RwTls *self, GError **error);

/* These two take %NULL too. */
RW_AVAILABLE_IN_1_1
RwTls *rw_tls_ref (RwTls *self);
RW_AVAILABLE_IN_1_1
void rw_tls_unref (RwTls *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwTls, rw_tls_unref)

/* How messages are told apart on a connection, with Apache Thrift's name for each way. */
typedef enum
{
  RW_TRANSPORT_FRAMED = 0,   /* TFramedTransport */
  RW_TRANSPORT_UNFRAMED = 1, /* TBufferedTransport, or a bare TSocket */
  RW_TRANSPORT_HEADER = 2,   /* THeaderTransport, which carries binary and compact only */
  RW_TRANSPORT_HTTP = 3,     /* THttpClient */
} RwTransport;

/* A member left at zero takes its default. */
typedef struct
{
  RwProtocol protocol; /* binary, compact or Apache's JSON */
  RwTransport transport;
  gboolean zlib;         /* the header transport's transform, or TZlibTransport over any other */
  const char *service;   /* its name on a multiplexed server; by default, calls name none */
  const char *http_path; /* default "/" */
  guint timeout_ms;      /* to connect, and for each call; default 10,000 */
  RwLimits limits;       /* on a reply; by default 64 MiB, and 512 MiB once it is decoded */
  RwTls *tls;            /* referenced; by default, there is no TLS */
} RwRpcClientOptions;

/**
 * rw_rpc_connect:
 * @options: (nullable): copied, with its strings; max_copy is ignored
 *
 * Connects at once, and again before any call that finds the connection closed. A call is never
 * sent twice. Threads may share the client, and their calls then take turns.
 *
 * Returns: (transfer full) (nullable): a client for the generated functions of any service, or
 *   %NULL with @error set
 */
RW_AVAILABLE_IN_1_1
RwServiceClient *rw_rpc_connect (const char *address, const RwRpcClientOptions *options,
                                 GError **error);

/* What answers the calls of one service. */
typedef struct
{
  const RwServiceDescriptor *descriptor;
  gconstpointer handler; /* several workers call it at once */
  gpointer user_data;
  const char *name; /* that multiplexed calls give; default: the descriptor's */
} RwRpcService;

#define RW_MAX_WORKERS 1024

/* Takes a line of a server's log: a JSON object in ASCII, with no newline. Any of the server's
 * threads may call it, but one at a time. It must not wait, nor call the server. */
typedef void (*RwLogFunc) (const char *line, gpointer user_data);

/* A member left at zero takes its default. */
typedef struct
{
  const char *address;    /* where port 0 is any free one; default 127.0.0.1:9090 */
  RwLimits limits;        /* on a request; by default 64 MiB, and 512 MiB once it is decoded */
  guint max_connections;  /* default 16,384, or as many as the process may open */
  guint idle_timeout_ms;  /* to start a request, to send it, to take its reply; default 60,000 */
  guint drain_timeout_ms; /* for slow clients, once the server is stopping; default 10,000 */

  RwTls *tls; /* referenced; an address beyond loopback needs it, or @insecure */
  gboolean insecure;
  guint n_workers;        /* how many requests it answers at once; default 32 */
  guint max_queue;        /* how many may wait for a worker; default 1,024 */
  gsize max_memory_bytes; /* for all requests and replies; default 1 GiB, or enough for one */
  RwLogFunc log;          /* by default, there is no log */
  gpointer log_data;
} RwRpcServerOptions;

/* Listens from when it is made until it is freed. Any thread but its own may call its functions. */
typedef struct _RwRpcServer RwRpcServer;

/**
 * rw_rpc_server_new:
 * @services: (array length=n_services): copied, with their names; a call that names no service goes
 *   to the first
 * @options: (nullable)
 *
 * Starts to serve, on threads of its own. It answers each client in the transport and the protocol
 * that the client uses.
 *
 * Returns: (transfer full) (nullable): the server, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_1
RwRpcServer *rw_rpc_server_new (const RwRpcService *services, gsize n_services,
                                const RwRpcServerOptions *options, GError **error);

/* Drains: stops listening, answers the requests that have begun to arrive, and closes. */
RW_AVAILABLE_IN_1_1
void rw_rpc_server_free (RwRpcServer *self);

/* Returns: where it listens, as numbers: "127.0.0.1:9090". */
RW_AVAILABLE_IN_1_1
const char *rw_rpc_server_get_address (const RwRpcServer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwRpcServer, rw_rpc_server_free)

G_END_DECLS
