/* What the parts of a server share. Unless it says otherwise, all of it is the loop's. */
#pragma once

#include "runtime/rpc/rw-budget.h"
#include "runtime/rpc/rw-connection.h"
#include "runtime/rpc/rw-log.h"
#include "runtime/rpc/rw-rpc-server.h"
#include "runtime/rpc/rw-workers.h"

#include <pthread.h>

/* A port, and the connections that were made to it. */
typedef struct
{
  RwRpcServer *server;
  int fd;
  char *address; /* NULL if there is no such port */
  gboolean is_web, is_loopback, is_draining;
  struct event *readable, *resumed;

  /* RwPeer: those that have not yet made a call, and those that have. Each is in the order in which
   * they last began to wait for their clients. */
  GQueue peers[2];
  guint max_peers;
} RwListener;

enum
{
  RW_THRIFT_PORT,
  RW_WEB_PORT,
  RW_N_PORTS,
};

struct _RwRpcServer
{
  /* Any thread may use these. The options have their defaults filled in. */
  RwRpcServerOptions options;
  RwLog *log;
  RwBudget budget;
  RwWorkers *workers;
  atomic_bool is_started, is_stopping, is_overdue;
  const RwProcessorClass *processors; /* once it is started */
  gpointer user_data;
  pthread_mutex_t lock;
  GPtrArray *spare_processors; /* under that lock */

  RwListener listeners[RW_N_PORTS];
  gboolean is_accepting;
  gint64 next_reclaim;
  struct event *drain_ends;
};

/* Does what it can. Returns: whether the peer is still the caller's, with a next step to take. */
typedef gboolean (*RwPeerStep) (RwPeer *self);

/* The server's side of a connection. */
struct _RwPeer
{
  RwRpcServer *server;
  RwListener *listener;
  GList link, job_link;
  struct event *ready, *timer;
  short watched; /* the event of poll() that @ready waits for, or 0 */
  gboolean is_ready, has_called, has_deadline, is_cut_short;
  gint64 waiting_since;
  guint n_reads_left;
  gboolean is_admitted; /* the queue had room when the start of the message came */
  gsize n_to_drop;
  guint64 n_owed; /* in a drain, only messages that start before this byte are read */

  /* While it has a job, a worker has what follows. */
  void (*job) (RwPeer *self);
  RwPeerStep step, after_sending;
  RwConnection connection;
  RwCharge charge;
  RwRpcRequest request;
  gpointer processor; /* nullable */
  GBytes *refusal;    /* nullable: what is being sent */
  RwUnsent unsent;
  GError *failure;
};

void rw_rpc_server_count (RwListener *listener, RwRpcEvent event);

/* Closes the connections that have long held memory while they wait for their clients, if the
 * budget has had to refuse someone. */
void rw_rpc_server_reclaim_memory (RwRpcServer *self);

/* rw-listener.c */

gboolean rw_listener_open (RwListener *self, const char *address, GError **error);
void rw_listener_clear (RwListener *self);
void rw_listener_start (RwListener *self);

/* Closes the port, and lets each connection see that the server is draining or overdue. */
void rw_listener_drain (RwListener *self);
guint rw_listener_count_peers (const RwListener *self);

/* rw-peer.c */

/* Takes @fd. Returns: FALSE, having closed it, if there is no memory. */
gboolean rw_peer_start (RwListener *listener, int fd);

/* These two are for a peer that has no job, and may free it. */
void rw_peer_advance (RwPeer *self);
void rw_peer_time_out (RwPeer *self, const char *why);

void rw_peer_work (gpointer peer, gpointer unused);
void rw_peer_finish (gpointer peer, gpointer unused);

/* rw-peer-answer.c: whichever thread has the peer may call these. */

/* Each of these three sets `unsent`, and the first sets `failure` if the connection is to end. */
void rw_peer_answer (RwPeer *self);
gboolean rw_peer_try_to_shed (RwPeer *self, const GError *cause);
void rw_peer_write_last_words (RwPeer *self, RwBinary start, const GError *cause);

/* Frees all that the last request held. */
void rw_peer_release (RwPeer *self);

/* @kind and @message are nullable. */
void rw_peer_log (RwPeer *self, const char *event, const char *kind, const char *message);

/* Returns: (nullable): the message of @cause, if it is of a kind that cannot quote an id. */
const char *rw_message_for_log (const GError *cause);
