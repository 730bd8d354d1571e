/* The steps of a connection, which the loop takes as its socket allows:
 *
 *   [shake hands] -> await a message -> read it -> a worker answers -> send -> await the next
 *                                 \---------\----> send last words -> linger -> close
 *
 * One deadline covers each of those, so that a byte now and then cannot hold a connection. */
#include "runtime/rpc/rw-rpc-server-private.h"

#include <poll.h>
#include <unistd.h>

/* How long a frame that is too large has to show its start, and so get a reason. */
#define REFUSAL_TIMEOUT_MS 1000

/* So that a fast sender does not hold up the others. */
#define MAX_READS_IN_A_TURN 64

static gboolean await_message (RwPeer *self);
static gboolean read_message (RwPeer *self);
static gboolean send_bytes (RwPeer *self);
static void take_turn (evutil_socket_t fd, short events, gpointer peer);

static gboolean
go_on_to (RwPeer *self, RwPeerStep step)
{
  self->step = step;
  self->has_deadline = FALSE;
  return TRUE;
}

static void
free_peer (RwPeer *self)
{
  g_clear_pointer (&self->ready, event_free);
  g_clear_pointer (&self->timer, event_free);
  g_clear_error (&self->failure);
  rw_connection_close (&self->connection);
  rw_peer_release (self);
  g_free (self);
}

static gboolean
close_now (RwPeer *self)
{
  RwListener *listener = self->listener;
  g_queue_unlink (&listener->peers[self->has_called], &self->link);
  rw_rpc_server_count (listener, RW_RPC_CONNECTION_CLOSED);
  free_peer (self);
  if (listener->is_draining && rw_listener_count_peers (listener) == 0)
    rw_workers_wake (listener->server->workers);
  return FALSE;
}

/* An event that is watched stays so through a job, which saves two system calls a request. */
static gboolean
watch (RwPeer *self, short event)
{
  if (event == self->watched)
    return TRUE;
  event_del (self->ready);
  self->watched = event;
  event_assign (self->ready, rw_workers_get_loop (self->server->workers), self->connection.fd,
                (short) ((event == POLLIN ? EV_READ : EV_WRITE) | EV_PERSIST), take_turn, self);
  return event == 0 || event_add (self->ready, NULL) == 0;
}

static void
move_to_back (RwPeer *self, gboolean has_called)
{
  g_queue_unlink (&self->listener->peers[self->has_called], &self->link);
  self->has_called = has_called;
  self->waiting_since = g_get_monotonic_time ();
  g_queue_push_tail_link (&self->listener->peers[has_called], &self->link);
}

static gboolean
set_deadline (RwPeer *self, guint milliseconds)
{
  move_to_back (self, self->has_called);
  self->has_deadline = TRUE;
  struct timeval time = { milliseconds / 1000, milliseconds % 1000 * 1000L };
  return evtimer_add (self->timer, &time) == 0;
}

static gboolean
wait_for (RwPeer *self, short event)
{
  self->is_ready = FALSE;
  gboolean ok
      = watch (self, event)
        && (self->has_deadline || set_deadline (self, self->server->options.idle_timeout_ms));
  return !ok && close_now (self);
}

static gboolean
start_job (RwPeer *self, void (*job) (RwPeer *self), RwPeerStep next)
{
  self->job = job;
  self->step = next;
  self->is_ready = FALSE;
  rw_workers_add (self->server->workers, &self->job_link);
  return FALSE;
}

static gboolean
may_read (RwPeer *self)
{
  if (self->n_reads_left == 0)
    return rw_connection_holds_records (&self->connection);
  self->n_reads_left--;
  return TRUE;
}

/* Ends by sending whatever is unsent. */
static gboolean
drop_bytes (RwPeer *self)
{
  if (self->n_to_drop == 0)
    return go_on_to (self, send_bytes);
  if (!may_read (self))
    return wait_for (self, POLLIN);
  if (!rw_connection_drop_input (&self->connection, &self->n_to_drop))
    return close_now (self);
  return self->connection.awaited == 0 || wait_for (self, self->connection.awaited);
}

/* To close a socket that has unread input resets it, and the client could lose the last reply. So
 * all is dropped until the client closes. */
static gboolean
start_lingering (RwPeer *self)
{
  rw_connection_end_output (&self->connection);
  g_clear_pointer (&self->connection.tls, rw_tls_session_free);
  g_clear_pointer (&self->connection.transport, rw_transport_free);
  rw_peer_release (self);
  self->n_to_drop = G_MAXSIZE;
  return go_on_to (self, drop_bytes);
}

static gboolean
hang_up (RwPeer *self)
{
  return rw_connection_has_input (&self->connection) ? start_lingering (self) : close_now (self);
}

/* Last words leave with the end of the output, so that a client that has read them sends no further
 * call here. */
static gboolean
send_bytes (RwPeer *self)
{
  if (!rw_connection_send_some (&self->connection, &self->unsent,
                                self->after_sending == start_lingering, NULL))
    return close_now (self);
  if (self->connection.awaited != 0)
    return wait_for (self, self->connection.awaited);
  return go_on_to (self, self->after_sending);
}

static gboolean
send_and_then (RwPeer *self, RwPeerStep next)
{
  self->after_sending = next;
  return go_on_to (self, send_bytes);
}

/* Tells the client why its connection ends, if there is a way to. */
static gboolean
refuse (RwPeer *self, RwBinary start, const GError *cause)
{
  rw_peer_write_last_words (self, start, cause);
  return self->unsent.pieces.length > 0 ? send_and_then (self, start_lingering) : close_now (self);
}

/* OpenSSL has already sent its alert. */
static gboolean
fail_in_tls (RwPeer *self, const GError *cause)
{
  if (cause->code != RW_ERROR_INVALID)
    return close_now (self);
  rw_rpc_server_count (self->listener, RW_RPC_TLS_FAULT);
  rw_peer_log (self, "tls_failed", NULL, cause->message);
  return start_lingering (self);
}

static gboolean
fail_to_read (RwPeer *self, RwBinary start, GError *cause)
{
  if (cause->code == RW_ERROR_IO || cause->code == RW_ERROR_INVALID)
    return fail_in_tls (self, cause);

  if (cause->code == RW_ERROR_NO_MEMORY || cause->code == RW_ERROR_BUSY)
    {
      g_autoptr (GError) busy = g_error_new (RW_ERROR, RW_ERROR_BUSY,
                                             "the server has no memory free for the request; %s",
                                             "connect again and retry");
      rw_peer_log (self, "shed", NULL, busy->message);
      return refuse (self, rw_transport_peek_start (self->connection.transport), busy);
    }
  rw_rpc_server_count (self->listener, RW_RPC_TRANSPORT_FAULT);

  /* Until a message has begun, there is no batch to quote. */
  rw_peer_log (self, "bad_request", NULL,
               start.length == 0 ? cause->message : rw_message_for_log (cause));
  return refuse (self, start, cause);
}

static gboolean
end_exchange (RwPeer *self)
{
  rw_peer_release (self);
  return go_on_to (self,
                   rw_transport_is_last (self->connection.transport) ? hang_up : await_message);
}

static gboolean
send_reply (RwPeer *self)
{
  move_to_back (self, TRUE);
  g_autoptr (GError) failure = g_steal_pointer (&self->failure);
  return failure == NULL ? send_and_then (self, end_exchange)
                         : refuse (self, (RwBinary){ 0 }, failure);
}

static gboolean
check_queue (const RwPeer *self, GError **error)
{
  guint length = rw_workers_count_queued (self->server->workers);
  return length < self->server->options.max_queue
         || rw_fail (error, RW_ERROR_BUSY, "the server has %u requests waiting; retry", length);
}

static gboolean
charge_for_input (RwPeer *self, GError **error)
{
  return rw_charge_try_set (&self->charge, rw_transport_measure_memory (self->connection.transport),
                            error);
}

/* A GET is answered at once, so that a probe gets through to a server that is busy. */
static gboolean
take_message (RwPeer *self, RwBinary message)
{
  self->request.message = message;
  self->request.is_framed = rw_transport_is_framed (self->connection.transport);
  const RwPage *page = rw_transport_get_page (self->connection.transport);
  g_autoptr (GError) cause = NULL;
  if (page != NULL && !page->is_post && self->n_reads_left > 0)
    {
      self->n_reads_left--;
      rw_peer_answer (self);
    }
  else if ((check_queue (self, &cause) && charge_for_input (self, &cause))
           || !rw_peer_try_to_shed (self, cause))
    {
      rw_charge_set (&self->charge, rw_transport_measure_memory (self->connection.transport));
      return start_job (self, rw_peer_answer, send_reply);
    }
  return send_reply (self);
}

static gboolean
wait_for_bytes (RwPeer *self, short event)
{
  if (self->request.arrival == 0)
    {
      rw_peer_release (self);
      if (self->listener->is_draining)
        return hang_up (self);
      self->step = await_message;
    }
  else if (rw_transport_is_refusing (self->connection.transport) && !self->is_cut_short)
    {
      self->is_cut_short = TRUE;
      if (!set_deadline (self, MIN (REFUSAL_TIMEOUT_MS, self->server->options.idle_timeout_ms)))
        return close_now (self);
    }
  return wait_for (self, event);
}

static void
begin_message (RwPeer *self)
{
  if (self->request.arrival == 0 && rw_transport_has_input (self->connection.transport))
    {
      self->request.arrival = g_get_monotonic_time ();
      self->has_deadline = self->is_admitted = FALSE;
    }
}

static gboolean
receive_bytes (RwPeer *self)
{
  RwConnection *connection = &self->connection;
  if (!may_read (self))
    return wait_for_bytes (self, POLLIN);

  g_autoptr (GError) cause = NULL;
  gsize max_size
      = connection->n_read < self->n_owed ? self->n_owed - connection->n_read : G_MAXSIZE;
  if (!rw_connection_receive_some (connection, max_size, &cause))
    return fail_to_read (self, (RwBinary){ 0 }, cause);
  self->is_ready = FALSE;
  return connection->awaited == 0 || wait_for_bytes (self, connection->awaited);
}

/* The sooner a request is shed, the less it takes from those that are served. */
static gboolean
try_to_shed_early (RwPeer *self)
{
  RwTransportStack *transport = self->connection.transport;
  g_autoptr (GError) cause = NULL;
  if (!rw_transport_can_skip (transport))
    return FALSE;
  gboolean has_room
      = (self->is_admitted || check_queue (self, &cause)) && charge_for_input (self, &cause);
  self->is_admitted = TRUE;
  if (has_room)
    return FALSE;
  self->request.message = rw_transport_peek_start (transport);
  if (cause->code != RW_ERROR_BUSY || !rw_peer_try_to_shed (self, cause))
    return FALSE;

  self->n_to_drop = rw_transport_skip (transport);
  rw_charge_set (&self->charge, 0);
  self->after_sending = end_exchange;
  self->step = drop_bytes;
  return TRUE;
}

static gboolean
read_message (RwPeer *self)
{
  RwTransportStack *transport = self->connection.transport;
  begin_message (self);
  RwBinary message;
  g_autoptr (GError) cause = NULL;
  if (!rw_transport_read (transport, &message, &cause))
    return fail_to_read (self, message, cause);
  if (message.data != NULL)
    return take_message (self, message);
  if (try_to_shed_early (self))
    return TRUE;

  /* Probes must get through when the budget is full, and they are few and small. */
  if (!(self->listener->is_web && rw_transport_measure_memory (transport) <= RW_SMALL_CHARGE)
      && self->request.arrival != 0 && !charge_for_input (self, &cause))
    return fail_to_read (self, rw_transport_peek_start (transport), cause);
  self->unsent.offset = 0;
  if (rw_transport_write_prompt (transport, &self->unsent.pieces))
    return send_and_then (self, read_message);
  return receive_bytes (self);
}

/* Bytes that were read ahead are owed an answer, unless they came after the order to drain. */
static gboolean
await_message (RwPeer *self)
{
  RwConnection *connection = &self->connection;
  gboolean holds_input = rw_connection_holds_input (connection);
  if (connection->n_read > self->n_owed || (connection->n_read == self->n_owed && !holds_input))
    return hang_up (self);
  if (!holds_input && !self->is_ready && !self->listener->is_draining)
    return wait_for (self, POLLIN);
  self->step = read_message;
  return TRUE;
}

static void
do_handshake (RwPeer *self)
{
  rw_tls_session_shake_hands (self->connection.tls, &self->connection.awaited, &self->failure);
}

/* A handshake takes as long as several lookups, so it is a worker's job. */
static gboolean
shake_hands (RwPeer *self)
{
  g_autoptr (GError) failure = g_steal_pointer (&self->failure);
  if (failure != NULL)
    return fail_in_tls (self, failure);
  if (self->connection.awaited == 0)
    return go_on_to (self, await_message);
  if (self->listener->is_draining)
    return close_now (self);
  return self->is_ready ? start_job (self, do_handshake, shake_hands)
                        : wait_for (self, self->connection.awaited);
}

void
rw_peer_advance (RwPeer *self)
{
  if (self->server->is_overdue)
    self->step = close_now;
  else if (self->listener->is_draining && self->n_owed == G_MAXUINT64)
    self->n_owed = self->connection.n_read + rw_connection_count_input (&self->connection);

  self->n_reads_left = MAX_READS_IN_A_TURN;
  while (self->step (self))
    continue;
}

static void
take_turn (G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events, gpointer peer)
{
  RwPeer *self = peer;
  RwRpcServer *server = self->server;
  self->is_ready = TRUE;
  if (self->job != NULL)
    watch (self, 0);
  else
    rw_peer_advance (self);
  rw_rpc_server_reclaim_memory (server);
}

void
rw_peer_time_out (RwPeer *self, const char *why)
{
  rw_rpc_server_count (self->listener, RW_RPC_CONNECTION_TIMED_OUT);
  if (why != NULL)
    rw_peer_log (self, "connection_dropped", NULL, why);
  close_now (self);
}

/* The time that a request spends in the server is not its client's. */
static void
pass_deadline (G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events, gpointer peer)
{
  RwPeer *self = peer;
  if (self->job != NULL)
    self->has_deadline = FALSE;
  else if (self->is_cut_short && self->step == read_message)
    {
      rw_transport_commit (self->connection.transport, 0);
      rw_peer_advance (self);
    }
  else
    rw_peer_time_out (self, self->step == await_message ? NULL : "it was too slow");
}

void
rw_peer_work (gpointer peer, G_GNUC_UNUSED gpointer unused)
{
  RwPeer *self = peer;
  if (!self->server->is_overdue)
    self->job (self);
}

void
rw_peer_finish (gpointer peer, G_GNUC_UNUSED gpointer unused)
{
  RwPeer *self = peer;
  self->job = NULL;
  rw_peer_advance (self);
}

static gboolean
equip (RwPeer *self)
{
  const RwRpcServerOptions *options = &self->server->options;
  RwConnection *connection = &self->connection;
  struct event_base *loop = rw_workers_get_loop (self->server->workers);
  self->ready = event_new (loop, connection->fd, EV_READ, take_turn, self);
  self->timer = evtimer_new (loop, pass_deadline, self);
  if (self->ready == NULL || self->timer == NULL)
    return FALSE;

  connection->transport
      = self->listener->is_web
            ? rw_transport_new_for_web (self->listener->is_loopback && options->tls == NULL)
            : rw_transport_new_for_server (&options->limits);
  if (options->tls == NULL)
    return TRUE;
  self->step = shake_hands;
  connection->awaited = POLLIN;
  connection->tls = rw_tls_session_new (options->tls, connection->fd, NULL, NULL);
  return connection->tls != NULL;
}

gboolean
rw_peer_start (RwListener *listener, int fd)
{
  RwPeer *self = g_try_new (RwPeer, 1);
  if (self == NULL)
    {
      close (fd);
      return FALSE;
    }
  *self = (RwPeer){ .server = listener->server,
                    .listener = listener,
                    .link.data = self,
                    .job_link.data = self,
                    .n_owed = G_MAXUINT64,
                    .step = await_message,
                    .charge.budget = &listener->server->budget,
                    .request.peer = self };
  rw_connection_init (&self->connection, fd);
  if (!equip (self))
    {
      free_peer (self);
      return FALSE;
    }

  g_queue_push_tail_link (&listener->peers[0], &self->link);
  rw_rpc_server_count (listener, RW_RPC_CONNECTION_OPENED);
  rw_peer_advance (self);
  return TRUE;
}
