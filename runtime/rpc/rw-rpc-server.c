#include "runtime/rpc/rw-rpc-server.h"

#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/rpc/rw-socket.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define DEFAULT_ADDRESS "127.0.0.1:9090"
#define DEFAULT_MAX_CONNECTIONS 128
#define DEFAULT_IDLE_TIMEOUT_MS 60000
#define DEFAULT_DRAIN_TIMEOUT_MS 10000

/* For the standard streams, the listener, a model file, and a client that is being turned away. */
#define SPARE_DESCRIPTORS 32

/* How long clients are left in the backlog when the process has no descriptor or memory for one. */
#define SHORTAGE_PAUSE_MS 100

struct _RwRpcServer
{
  RwRpcServerOptions options; /* with its defaults filled in */
  char *address;
  int listening_fd, drain_fd;
  const RwProcessorClass *processors; /* NULL until it is started */
  gpointer user_data;
  pthread_t acceptor;
  gboolean is_accepting;

  pthread_mutex_t lock;
  pthread_cond_t has_emptied;
  guint n_connections;
};

typedef struct
{
  RwRpcServer *server;
  RwConnection connection;
  gpointer processor;
} Client;

static void
count (const RwRpcServer *self, RwRpcEvent event)
{
  if (self->processors->count != NULL)
    self->processors->count (self->user_data, event);
}

static gint64
get_idle_deadline (const Client *self)
{
  return rw_deadline_in (self->server->options.idle_timeout_ms);
}

static gboolean
is_clients_fault (const GError *cause)
{
  return cause->code == RW_ERROR_LIMIT || cause->code == RW_ERROR_MALFORMED
         || cause->code == RW_ERROR_UNSUPPORTED;
}

/* Tells the client why its connection ends, if there is a way to. */
static void
refuse (Client *self, RwBinary start, const GError *cause)
{
  g_autoptr (GBytes) reply = cause->code == RW_ERROR_LIMIT && start.length > 0
                                 ? self->server->processors->refuse (self->processor, start, cause)
                                 : NULL;
  RwBinary whole = reply != NULL ? rw_binary_from_bytes (reply) : (RwBinary){ 0 };
  rw_connection_refuse (&self->connection, cause, (RwMessagePieces){ &whole, reply != NULL },
                        get_idle_deadline (self));
}

/* One deadline covers the whole message, so that a byte now and then cannot hold a connection. */
static gboolean
answer_message (Client *self, GError **error)
{
  RwBinary message;
  if (!rw_connection_read (&self->connection, &message, get_idle_deadline (self), error))
    {
      if (is_clients_fault (*error))
        {
          count (self->server, RW_RPC_TRANSPORT_FAULT);
          refuse (self, message, *error);
        }
      return FALSE;
    }

  RwMessagePieces reply;
  if (self->server->processors->answer (self->processor, message, &reply, error))
    return rw_connection_write (&self->connection, reply, get_idle_deadline (self), error);
  refuse (self, (RwBinary){ 0 }, *error);
  return FALSE;
}

/* Until the client leaves, breaks the rules or runs out of time, or the server drains. */
static void
answer_messages (Client *self)
{
  g_autoptr (GError) error = NULL;
  while (rw_connection_await_message (&self->connection, get_idle_deadline (self), &error)
         && answer_message (self, &error) && !rw_transport_is_last (self->connection.transport))
    continue;

  if (g_error_matches (error, RW_ERROR, RW_ERROR_TIMEOUT))
    count (self->server, RW_RPC_CONNECTION_TIMED_OUT);
  if ((error == NULL || g_error_matches (error, RW_ERROR, RW_ERROR_CANCELLED))
      && rw_connection_has_input (&self->connection))
    rw_connection_linger (&self->connection, get_idle_deadline (self));
}

static gpointer
serve_client (gpointer client)
{
  Client *self = client;
  RwRpcServer *server = self->server;

  /* The acceptor holds the lock until it has counted this connection. */
  pthread_mutex_lock (&server->lock);
  self->processor = server->processors->open (server->user_data);
  pthread_mutex_unlock (&server->lock);
  self->connection.transport = rw_transport_new_for_server (&server->options.limits);
  answer_messages (self);
  server->processors->close (self->processor);
  count (server, RW_RPC_CONNECTION_CLOSED);

  /* It closes under the lock, so a client that sees the end finds its place free. */
  pthread_mutex_lock (&server->lock);
  rw_connection_close (&self->connection);
  g_free (self);
  if (--server->n_connections == 0)
    pthread_cond_signal (&server->has_emptied);
  pthread_mutex_unlock (&server->lock);
  return NULL;
}

/* A client for which there is no place, or no thread, is told at once and not left waiting. */
static void
admit (RwRpcServer *self, int fd)
{
  Client *client = g_new (Client, 1);
  client->server = self;
  rw_connection_init (&client->connection, fd, self->drain_fd,
                      self->options.drain_timeout_ms * G_TIME_SPAN_MILLISECOND);

  pthread_t thread;
  pthread_mutex_lock (&self->lock);
  gboolean is_admitted = self->n_connections < self->options.max_connections
                         && pthread_create (&thread, NULL, serve_client, client) == 0;
  self->n_connections += is_admitted;
  count (self, is_admitted ? RW_RPC_CONNECTION_OPENED : RW_RPC_CONNECTION_REFUSED);
  pthread_mutex_unlock (&self->lock);

  if (is_admitted)
    {
      pthread_detach (thread);
      return;
    }
  rw_connection_close (&client->connection);
  g_free (client);
}

/* The bound is for a stream of new clients, which would never end. Returns: FALSE in a shortage. */
static gboolean
accept_backlog (RwRpcServer *self)
{
  for (int n_left = RW_LISTEN_BACKLOG + 1; n_left > 0; n_left--)
    {
      int fd = accept4 (self->listening_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (fd >= 0)
        admit (self, fd);
      else if (errno != ECONNABORTED && errno != EINTR)
        return errno == EAGAIN;
    }
  return TRUE;
}

/* It accepts once more after the order to drain: clients in the backlog may have sent requests, and
 * closing the listener would reset them. */
static gpointer
accept_clients (gpointer server)
{
  RwRpcServer *self = server;
  struct pollfd watched[] = { { self->drain_fd, POLLIN, 0 }, { self->listening_fd, POLLIN, 0 } };
  while (watched[0].revents == 0)
    {
      poll (watched, G_N_ELEMENTS (watched), -1);
      if (!accept_backlog (self))
        g_usleep (SHORTAGE_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
  return NULL;
}

static gboolean
check_descriptors (guint max_connections, GError **error)
{
  struct rlimit limit;
  guint64 n_needed = (guint64) max_connections + SPARE_DESCRIPTORS;
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < n_needed)
    return rw_fail (error, RW_ERROR_LIMIT,
                    "%u connections need %" PRIu64 " open files, but the process may have %" PRIu64
                    " (ulimit -n)",
                    max_connections, n_needed, (guint64) limit.rlim_cur);
  return TRUE;
}

static gboolean
read_options (const RwRpcServerOptions *given, RwRpcServerOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwRpcServerOptions){ 0 };
  RW_OR_DEFAULT (options->address, DEFAULT_ADDRESS);
  RW_OR_DEFAULT (options->max_connections, DEFAULT_MAX_CONNECTIONS);
  RW_OR_DEFAULT (options->idle_timeout_ms, DEFAULT_IDLE_TIMEOUT_MS);
  RW_OR_DEFAULT (options->drain_timeout_ms, DEFAULT_DRAIN_TIMEOUT_MS);
  return rw_rpc_limits_fill (&options->limits, error)
         && check_descriptors (options->max_connections, error);
}

RwRpcServer *
rw_rpc_server_listen (const RwRpcServerOptions *given, GError **error)
{
  RwRpcServerOptions options;
  if (!read_options (given, &options, error))
    return NULL;

  g_autoptr (RwRpcServer) self = g_new (RwRpcServer, 1);
  *self = (RwRpcServer){
    .options = options,
    .listening_fd = -1,
    .drain_fd = eventfd (0, EFD_CLOEXEC),
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .has_emptied = PTHREAD_COND_INITIALIZER,
  };
  if (self->drain_fd < 0)
    return rw_fail_null (error, RW_ERROR_IO, "cannot start a server: %s", g_strerror (errno));
  if ((self->listening_fd = rw_socket_listen (options.address, error)) < 0)
    return rw_fail_in_null (error, "cannot listen on %s: ", options.address);

  self->options.address = self->address = rw_socket_get_address (self->listening_fd);
  return g_steal_pointer (&self);
}

gboolean
rw_rpc_server_start (RwRpcServer *self, const RwProcessorClass *processors, gpointer user_data,
                     GError **error)
{
  self->processors = processors;
  self->user_data = user_data;
  int status = pthread_create (&self->acceptor, NULL, accept_clients, self);
  self->is_accepting = status == 0;
  return self->is_accepting
         || rw_fail (error, RW_ERROR_NO_MEMORY, "cannot start a thread: %s", g_strerror (status));
}

void
rw_rpc_server_free (RwRpcServer *self)
{
  g_return_if_fail (self != NULL);

  if (self->is_accepting)
    {
      eventfd_write (self->drain_fd, 1);
      pthread_join (self->acceptor, NULL);
    }
  if (self->listening_fd >= 0)
    close (self->listening_fd);

  pthread_mutex_lock (&self->lock);
  while (self->n_connections > 0)
    pthread_cond_wait (&self->has_emptied, &self->lock);
  pthread_mutex_unlock (&self->lock);

  if (self->processors != NULL && self->processors->free_user_data != NULL)
    self->processors->free_user_data (self->user_data);
  if (self->drain_fd >= 0)
    close (self->drain_fd);
  pthread_cond_destroy (&self->has_emptied);
  pthread_mutex_destroy (&self->lock);
  g_free (self->address);
  g_free (self);
}

const char *
rw_rpc_server_get_address (const RwRpcServer *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return self->address;
}
