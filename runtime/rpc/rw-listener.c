/* Accepting connections, and choosing which must go when there is no room. */
#include "runtime/rpc/rw-rpc-server-private.h"
#include "runtime/rpc/rw-socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* So that a crowd of new clients does not hold up those that are there. */
#define MAX_ACCEPTS_IN_A_TURN 64

/* So many are let in however short the process is of memory. */
#define FEW_PEERS 16

/* How long clients are left in the backlog when the process has no descriptor or memory for one. */
#define SHORTAGE_PAUSE_MS 100

/* How long a connection may keep a place or memory that another needs, while it waits for its
 * client: before its first call, and after. */
static const gint64 grace_times[] = { G_TIME_SPAN_SECOND, 5 * G_TIME_SPAN_SECOND };

guint
rw_listener_count_peers (const RwListener *self)
{
  return self->peers[0].length + self->peers[1].length;
}

/* Closes up to @n_wanted such connections, of those that hold at least @min_bytes. */
static guint
evict (RwListener *self, guint n_wanted, gsize min_bytes)
{
  guint n_closed = 0;
  gint64 now = g_get_monotonic_time ();
  for (gsize i = 0; i < G_N_ELEMENTS (self->peers); i++)
    for (GList *next = self->peers[i].head; next != NULL && n_closed < n_wanted;)
      {
        RwPeer *peer = next->data;
        next = next->next;
        if (now < peer->waiting_since + grace_times[i])
          break;
        if (peer->job != NULL || peer->charge.size < min_bytes)
          continue;
        rw_peer_time_out (peer, "it was idle or slow, and another client needed the room");
        n_closed++;
      }
  return n_closed;
}

void
rw_rpc_server_reclaim_memory (RwRpcServer *self)
{
  if (!self->budget.has_refused || g_get_monotonic_time () < self->next_reclaim)
    return;
  self->budget.has_refused = false;
  self->next_reclaim = g_get_monotonic_time () + 100 * G_TIME_SPAN_MILLISECOND;
  for (int i = 0; i < RW_N_PORTS; i++)
    evict (&self->listeners[i], G_MAXUINT, 1);
}

static void
log_shortage (RwListener *self, const char *event, const char *message)
{
  if (rw_log_admit (self->server->log, event))
    rw_rpc_server_log (self->server, "warning", event, "address", self->address, "message",
                       message);
}

/* A client for which there is no place is told at once, and not left waiting. */
static void
admit (RwListener *self, int fd)
{
  gboolean has_place = rw_listener_count_peers (self) < self->max_peers || evict (self, 1, 0) > 0;
  gboolean is_crowded = rw_listener_count_peers (self) >= FEW_PEERS;
  if (!has_place || (is_crowded && !rw_budget_has_headroom (&self->server->budget, 0)))
    close (fd);
  else if (rw_peer_start (self, fd))
    return;

  rw_rpc_server_count (self, RW_RPC_CONNECTION_REFUSED);
  log_shortage (self, "connection_refused",
                has_place ? "there is no memory for it" : "the most connections are open");
}

/* Returns: FALSE in a shortage, which errno names. */
static gboolean
accept_some (RwListener *self, int most)
{
  for (int i = 0; i < most; i++)
    {
      int fd = accept4 (self->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (fd >= 0)
        admit (self, fd);
      else if (errno != ECONNABORTED && errno != EINTR)
        return errno == EAGAIN || i > 0; /* it lacks a descriptor even if no client is waiting */
    }
  return TRUE;
}

static void
accept_clients (G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events, gpointer listener)
{
  RwListener *self = listener;
  if (accept_some (self, MAX_ACCEPTS_IN_A_TURN))
    return;

  log_shortage (self, "cannot_accept", g_strerror (errno));
  if (evict (&self->server->listeners[RW_THRIFT_PORT], 1, 0) == 0
      && evtimer_add (self->resumed, (&(struct timeval){ 0, SHORTAGE_PAUSE_MS * 1000L })) == 0)
    event_del (self->readable);
}

static void
resume (G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events, gpointer listener)
{
  rw_listener_start (listener);
}

void
rw_listener_start (RwListener *self)
{
  if (self->fd >= 0 && event_add (self->readable, NULL) != 0)
    evtimer_add (self->resumed, (&(struct timeval){ 0, SHORTAGE_PAUSE_MS * 1000L }));
}

gboolean
rw_listener_open (RwListener *self, const char *address, GError **error)
{
  const RwRpcServerOptions *options = &self->server->options;
  self->fd = rw_socket_listen (address, options->tls != NULL || options->insecure, error);
  if (self->fd < 0)
    return rw_fail_in (error, "cannot listen on %s: ", address);

  struct event_base *loop = rw_workers_get_loop (self->server->workers);
  self->address = rw_socket_get_address (self->fd);
  self->is_loopback = rw_socket_is_loopback (self->fd);
  self->readable = event_new (loop, self->fd, EV_READ | EV_PERSIST, accept_clients, self);
  self->resumed = evtimer_new (loop, resume, self);
  return (self->readable != NULL && self->resumed != NULL)
         || rw_fail (error, RW_ERROR_NO_MEMORY, "no memory to listen on %s", address);
}

static void
close_port (RwListener *self)
{
  g_clear_pointer (&self->readable, event_free);
  g_clear_pointer (&self->resumed, event_free);
  if (self->fd >= 0)
    close (self->fd);
  self->fd = -1;
}

void
rw_listener_clear (RwListener *self)
{
  close_port (self);
  g_free (self->address);
}

/* Clients in the backlog may have sent requests, and closing the port would reset them. */
void
rw_listener_drain (RwListener *self)
{
  if (self->fd >= 0 && self->server->is_started)
    accept_some (self, RW_LISTEN_BACKLOG + 1);
  close_port (self);
  self->is_draining = TRUE;

  g_autoptr (GList) peers
      = g_list_concat (g_list_copy (self->peers[0].head), g_list_copy (self->peers[1].head));
  for (GList *next = peers; next != NULL; next = next->next)
    if (((RwPeer *) next->data)->job == NULL)
      rw_peer_advance (next->data);
}
