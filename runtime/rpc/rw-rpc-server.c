#include "runtime/rpc/rw-rpc-server.h"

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

/* For the standard streams, the listener, a model file, and a client that is being turned away. */
#define SPARE_DESCRIPTORS 32

/* How long a frame that is too large has to show its header, and so get a reason. */
#define HEADER_TIMEOUT_MS 1000

/* How long clients are left in the backlog when the process has no descriptor or memory for one. */
#define SHORTAGE_PAUSE_MS 100

struct _RwRpcServer
{
  RwRpcLimits limits;
  char *address;
  int listening_fd, drain_fd;
  const RwProcessorClass *processors; /* NULL until it is started */
  gpointer user_data;
  pthread_t acceptor;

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
  self->processors->count (self->user_data, event);
}

static gint64
get_idle_deadline (const Client *self)
{
  return rw_deadline_in (self->server->limits.idle_timeout_ms);
}

/* A client that speaks anything else, or Thrift without frames, also ends up here. */
static void
refuse_size (Client *self, gsize size)
{
  count (self->server, RW_RPC_FRAME_TOO_LARGE);
  if (size > G_MAXINT32)
    return;

  gint64 deadline = MIN (get_idle_deadline (self), rw_deadline_in (HEADER_TIMEOUT_MS));
  RwBinary start = { .length = MIN (size, RW_CALL_HEADER_BYTES) };
  start.data = rw_connection_read (&self->connection, start.length, deadline, NULL);
  g_autoptr (GBytes) reply
      = start.data ? self->server->processors->refuse_size (self->processor, start, size) : NULL;
  if (reply == NULL)
    return;

  /* The client reads nothing until it has sent the rest. */
  RwBinary whole = rw_binary_from_bytes (reply);
  if (rw_connection_write_frame (&self->connection, (RwMessagePieces){ &whole, 1 },
                                 get_idle_deadline (self), NULL))
    rw_connection_linger (&self->connection, get_idle_deadline (self));
}

/* One deadline covers the whole frame, so that a byte now and then cannot hold a connection. */
static gboolean
answer_frame (Client *self, GError **error)
{
  gint64 deadline = get_idle_deadline (self);
  gsize size;
  if (!rw_connection_read_length (&self->connection, &size, deadline, error))
    return FALSE;
  if (size > self->server->limits.max_frame_bytes)
    {
      refuse_size (self, size);
      return rw_fail (error, RW_ERROR_LIMIT, "the frame is too large");
    }

  RwBinary frame = { rw_connection_read (&self->connection, size, deadline, error), size };
  RwMessagePieces reply;
  if (frame.data == NULL
      || !self->server->processors->answer (self->processor, frame, &reply, error))
    return FALSE;
  return reply.length == 0
         || rw_connection_write_frame (&self->connection, reply, get_idle_deadline (self), error);
}

/* Until the client leaves, breaks the rules or runs out of time, or the server drains. */
static void
answer_frames (Client *self)
{
  g_autoptr (GError) error = NULL;
  while (rw_connection_await_frame (&self->connection, get_idle_deadline (self), &error)
         && answer_frame (self, &error))
    continue;

  if (g_error_matches (error, RW_ERROR, RW_ERROR_TIMEOUT))
    count (self->server, RW_RPC_CONNECTION_TIMED_OUT);
  if (g_error_matches (error, RW_ERROR, RW_ERROR_CANCELLED)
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
  answer_frames (self);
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
                      self->limits.drain_timeout_ms * G_TIME_SPAN_MILLISECOND);

  pthread_t thread;
  pthread_mutex_lock (&self->lock);
  gboolean is_admitted = self->n_connections < self->limits.max_connections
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

RwRpcServer *
rw_rpc_server_new (const char *address, RwRpcLimits limits, GError **error)
{
  if (!check_descriptors (limits.max_connections, error))
    return NULL;

  g_autoptr (RwRpcServer) self = g_new (RwRpcServer, 1);
  *self = (RwRpcServer){
    .limits = limits,
    .listening_fd = -1,
    .drain_fd = eventfd (0, EFD_CLOEXEC),
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .has_emptied = PTHREAD_COND_INITIALIZER,
  };
  if (self->drain_fd < 0)
    return rw_fail_null (error, RW_ERROR_IO, "cannot start a server: %s", g_strerror (errno));
  if ((self->listening_fd = rw_socket_listen (address, error)) < 0)
    return rw_fail_in_null (error, "cannot listen on %s: ", address);

  self->address = rw_socket_get_address (self->listening_fd);
  return g_steal_pointer (&self);
}

gboolean
rw_rpc_server_start (RwRpcServer *self, const RwProcessorClass *processors, gpointer user_data,
                     GError **error)
{
  self->processors = processors;
  self->user_data = user_data;
  int status = pthread_create (&self->acceptor, NULL, accept_clients, self);
  if (status == 0)
    return TRUE;

  self->processors = NULL;
  return rw_fail (error, RW_ERROR_NO_MEMORY, "cannot start a thread: %s", g_strerror (status));
}

void
rw_rpc_server_free (RwRpcServer *self)
{
  if (self->processors != NULL)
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
  return self->address;
}
