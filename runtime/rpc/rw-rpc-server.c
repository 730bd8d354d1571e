/* A server's options, and how it starts and stops. */
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/rpc/rw-rpc-server-private.h"

#include <inttypes.h>
#include <sys/resource.h>

#define DEFAULT_ADDRESS "127.0.0.1:9090"
#define DEFAULT_MAX_CONNECTIONS 16384
#define DEFAULT_WORKERS 32
#define DEFAULT_MAX_QUEUE 1024
#define DEFAULT_MAX_MEMORY ((gsize) 1 << 30)
#define DEFAULT_IDLE_TIMEOUT_MS 60000
#define DEFAULT_DRAIN_TIMEOUT_MS 10000

#define MAX_WEB_CONNECTIONS 128

/* For the standard streams, the loop, the ports, model files, and a client that is turned away. */
#define SPARE_DESCRIPTORS 32

/* The HTTP port's connections are not counted, since probes would drown the clients. */
void
rw_rpc_server_count (RwListener *listener, RwRpcEvent event)
{
  const RwRpcServer *self = listener->server;
  gboolean is_counted = !listener->is_web || event == RW_RPC_REQUEST_SHED;
  if (is_counted && self->is_started && self->processors->count != NULL)
    self->processors->count (self->user_data, event);
}

static guint64
get_limit (int resource)
{
  struct rlimit limit;
  return getrlimit (resource, &limit) == 0 ? limit.rlim_cur : G_MAXUINT64;
}

static guint64
get_memory_cap (void)
{
  return MIN (get_limit (RLIMIT_AS), get_limit (RLIMIT_DATA));
}

static gboolean
fit_connections (RwRpcServerOptions *options, gboolean has_web_port, GError **error)
{
  guint64 limit = get_limit (RLIMIT_NOFILE);
  guint64 n_spare = SPARE_DESCRIPTORS + (has_web_port ? MAX_WEB_CONNECTIONS : 0);
  RW_OR_DEFAULT (options->max_connections,
                 CLAMP (limit - MIN (limit, n_spare), 1, DEFAULT_MAX_CONNECTIONS));
  guint64 n_needed = options->max_connections + n_spare;
  return n_needed <= limit
         || rw_fail (error, RW_ERROR_LIMIT,
                     "%u connections need %" PRIu64 " open files, but the process may have %" PRIu64
                     " (ulimit -n)",
                     options->max_connections, n_needed, limit);
}

/* The largest request fits, with its buffer's spare room, unless the process may have too little.
 */
static gsize
choose_budget (const RwLimits *limits, guint64 memory_bytes)
{
  guint64 largest = 2 * (guint64) limits->max_bytes + MIN (limits->max_memory, G_MAXINT64 / 2);
  guint64 allowed = MIN (get_memory_cap (), memory_bytes);
  return MIN (MAX (DEFAULT_MAX_MEMORY, largest + largest / 4), allowed / 4);
}

static gboolean
read_options (const RwRpcServerOptions *given, RwRpcServerOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwRpcServerOptions){ 0 };
  if (!rw_rpc_limits_fill (&options->limits, error))
    return FALSE;
  if (options->n_workers > RW_MAX_WORKERS)
    return rw_fail (error, RW_ERROR_LIMIT, "a server may have %d workers at most", RW_MAX_WORKERS);

  RW_OR_DEFAULT (options->address, DEFAULT_ADDRESS);
  RW_OR_DEFAULT (options->idle_timeout_ms, DEFAULT_IDLE_TIMEOUT_MS);
  RW_OR_DEFAULT (options->drain_timeout_ms, DEFAULT_DRAIN_TIMEOUT_MS);
  RW_OR_DEFAULT (options->n_workers, DEFAULT_WORKERS);
  RW_OR_DEFAULT (options->max_queue, DEFAULT_MAX_QUEUE);
  return options->tls == NULL || rw_tls_check_for_server (options->tls, error);
}

/* The HTTP port drains last, so that /readyz can say what is going on. */
static void
drain (RwRpcServer *self)
{
  guint time = self->options.drain_timeout_ms;
  if (!self->listeners[RW_THRIFT_PORT].is_draining)
    evtimer_add (self->drain_ends, (&(struct timeval){ time / 1000, time % 1000 * 1000L }));

  for (RwListener *next = self->listeners; next < self->listeners + RW_N_PORTS; next++)
    {
      if (!next->is_draining || self->is_overdue)
        rw_listener_drain (next);
      if (rw_listener_count_peers (next) > 0)
        return;
    }
  rw_workers_stop (self->workers);
}

static void
end_drain (G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events, gpointer server)
{
  RwRpcServer *self = server;
  self->is_overdue = true;
  drain (self);
}

/* Other threads give their orders as flags. */
static void
notice (gpointer server)
{
  RwRpcServer *self = server;
  if (self->is_stopping)
    drain (self);
  else if (self->is_started && !self->is_accepting)
    {
      self->is_accepting = TRUE;
      rw_listener_start (&self->listeners[RW_THRIFT_PORT]);
    }
}

static RwRpcServer *
new_server (const RwRpcServerOptions *options)
{
  RwRpcServer *self = g_new (RwRpcServer, 1);
  *self = (RwRpcServer){
    .options = *options,
    .log = rw_log_new (options->log, options->log_data),
    .budget.limit = options->max_memory_bytes,
    .budget.is_capped = get_memory_cap () != RLIM_INFINITY,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .spare_processors = g_ptr_array_sized_new (options->n_workers + 1),
    .listeners = {
      [RW_THRIFT_PORT] = { self, -1, .max_peers = options->max_connections },
      [RW_WEB_PORT] = { self, -1, .is_web = TRUE, .max_peers = MAX_WEB_CONNECTIONS },
    },
  };
  rw_tls_ref (options->tls);
  return self;
}

static gboolean
make_loop (RwRpcServer *self, GError **error)
{
  RwWorkersClient client = { rw_peer_work, rw_peer_finish, notice, self };
  self->workers = rw_workers_new (self->options.n_workers, &client, error);
  if (self->workers == NULL)
    return FALSE;
  self->drain_ends = evtimer_new (rw_workers_get_loop (self->workers), end_drain, self);
  return self->drain_ends != NULL || rw_fail (error, RW_ERROR_NO_MEMORY, "no memory for a server");
}

static gboolean
start_workers (RwRpcServer *self, GError **error)
{
  rw_listener_start (&self->listeners[RW_WEB_PORT]);
  guint n_workers = rw_workers_start (self->workers, error);
  if (n_workers > 0 && n_workers < self->options.n_workers)
    {
      g_autofree char *message = g_strdup_printf ("only %u of %u workers could be started",
                                                  n_workers, self->options.n_workers);
      rw_rpc_server_log (self, "warning", "few_workers", "message", message);
    }
  return n_workers > 0;
}

static void
warn_if_exposed (RwRpcServer *self)
{
  for (const RwListener *next = self->listeners; next < self->listeners + RW_N_PORTS; next++)
    if (next->address != NULL && !next->is_loopback && self->options.tls == NULL)
      rw_rpc_server_log (self, "warning", "insecure", "address", next->address, "message",
                         "there is no authentication: anyone who can reach it is served");
}

RwRpcServer *
rw_rpc_server_listen (const RwRpcServerOptions *given, const char *http_address,
                      guint64 memory_bytes, GError **error)
{
  RwRpcServerOptions options;
  if (!read_options (given, &options, error)
      || !fit_connections (&options, http_address != NULL, error))
    return NULL;
  RW_OR_DEFAULT (options.max_memory_bytes, choose_budget (&options.limits, memory_bytes));

  g_autoptr (RwRpcServer) self = new_server (&options);
  if (!make_loop (self, error)
      || !rw_listener_open (&self->listeners[RW_THRIFT_PORT], options.address, error)
      || (http_address != NULL
          && !rw_listener_open (&self->listeners[RW_WEB_PORT], http_address, error)))
    return NULL;
  warn_if_exposed (self);
  return start_workers (self, error) ? g_steal_pointer (&self) : NULL;
}

void
rw_rpc_server_start (RwRpcServer *self, const RwProcessorClass *processors, gpointer user_data)
{
  self->processors = processors;
  self->user_data = user_data;
  self->is_started = true;
  rw_workers_wake (self->workers);
}

static void
stop_loop (RwRpcServer *self)
{
  self->is_stopping = true;
  rw_workers_wake (self->workers);
  rw_workers_join (self->workers);
  for (int i = 0; i < RW_N_PORTS; i++)
    rw_listener_clear (&self->listeners[i]);
  g_clear_pointer (&self->drain_ends, event_free);
  rw_workers_free (self->workers);
}

void
rw_rpc_server_free (RwRpcServer *self)
{
  g_return_if_fail (self != NULL);

  if (self->workers != NULL)
    stop_loop (self);
  for (guint i = 0; i < self->spare_processors->len; i++)
    self->processors->close (self->spare_processors->pdata[i]);
  if (self->is_started && self->processors->free_user_data != NULL)
    self->processors->free_user_data (self->user_data);

  g_ptr_array_unref (self->spare_processors);
  pthread_mutex_destroy (&self->lock);
  rw_log_free (self->log);
  rw_tls_unref (self->options.tls);
  g_free (self);
}

const char *
rw_rpc_server_get_address (const RwRpcServer *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return self->listeners[RW_THRIFT_PORT].address;
}

const char *
rw_rpc_server_get_http_address (const RwRpcServer *self)
{
  return self->listeners[RW_WEB_PORT].address;
}

void
rw_rpc_server_write_log (RwRpcServer *self, const char *level, const char *event,
                         const char *const *fields)
{
  rw_log_write (self->log, level, event, fields);
}
