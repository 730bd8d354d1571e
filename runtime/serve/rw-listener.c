#include "runtime/serve/rw-listener.h"

#include "runtime/serve/rw-address.h"
#include "runtime/serve/rw-connection.h"
#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* For the standard streams, the listener, a model file, and a client that is being turned away. */
#define SPARE_DESCRIPTORS 32

/* How many connections the kernel holds until they are accepted. */
#define BACKLOG 2000

struct _RwListener
{
  guint max_connections, idle_timeout_ms, drain_timeout_ms;
  char *address;
  RwHost *host; /* NULL until it is started */

  /* The service accepts on @thread, so the caller needs no main loop. */
  GMainContext *main_context;
  GSocketService *service;
  pthread_t thread;
  atomic_bool is_stopping;
  int drain_fd;

  pthread_mutex_t lock;
  pthread_cond_t has_emptied;
  guint n_connections;
};

/* Returns: TRUE to turn the client away. GIO's own limit would leave it waiting, and not told. */
static gboolean
on_incoming (G_GNUC_UNUSED GSocketService *service, G_GNUC_UNUSED GSocketConnection *connection,
             G_GNUC_UNUSED GObject *source, gpointer listener)
{
  RwListener *self = listener;
  pthread_mutex_lock (&self->lock);
  gboolean has_room = self->n_connections < self->max_connections;
  self->n_connections += has_room;
  pthread_mutex_unlock (&self->lock);

  rw_host_count (self->host, (RwCounters){ .open_connections = has_room,
                                           .accepted_connections = has_room,
                                           .refused_connections = !has_room });
  return !has_room;
}

static gboolean
on_run (G_GNUC_UNUSED GThreadedSocketService *service, GSocketConnection *connection,
        G_GNUC_UNUSED GObject *source, gpointer listener)
{
  /* GLib handed this thread its work under a GMutex. This lock shows ThreadSanitizer the order. */
  RwListener *self = listener;
  pthread_mutex_lock (&self->lock);
  RwHost *host = self->host;
  pthread_mutex_unlock (&self->lock);

  g_auto (RwChannel) channel;
  rw_channel_init (&channel, g_socket_connection_get_socket (connection), self->drain_fd,
                   self->drain_timeout_ms * G_TIME_SPAN_MILLISECOND);
  rw_connection_serve (&channel, host, self->idle_timeout_ms);
  rw_host_count (host, (RwCounters){ .open_connections = -1 });

  /* GIO closes the socket after this, so a client that sees the end finds its place free. */
  pthread_mutex_lock (&self->lock);
  if (--self->n_connections == 0)
    pthread_cond_signal (&self->has_emptied);
  pthread_mutex_unlock (&self->lock);
  return TRUE;
}

/* With no descriptor left for a client, GIO would print and try again without a pause. */
static gboolean
check_descriptors (guint max_connections, GError **error)
{
  struct rlimit limit;
  guint64 n_needed = (guint64) max_connections + SPARE_DESCRIPTORS;
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < n_needed)
    return rw_fail (error, RW_ERROR_LIMIT,
                    "%u connections need %" G_GUINT64_FORMAT
                    " open files, but the process may have %" G_GUINT64_FORMAT " (ulimit -n)",
                    max_connections, n_needed, (guint64) limit.rlim_cur);
  return TRUE;
}

/* Of a name's addresses, the first that can be bound is. */
static gboolean
bind_address (RwListener *self, const char *text, GError **error)
{
  g_autoptr (GPtrArray) addresses = rw_address_resolve (text, error);
  if (addresses == NULL)
    return FALSE;

  g_autoptr (GError) cause = NULL;
  for (guint i = 0; i < addresses->len; i++)
    {
      g_autoptr (GSocketAddress) bound = NULL;
      if (g_socket_listener_add_address (G_SOCKET_LISTENER (self->service), addresses->pdata[i],
                                         G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL, &bound,
                                         i == 0 ? &cause : NULL))
        {
          self->address = g_socket_connectable_to_string (G_SOCKET_CONNECTABLE (bound));
          return TRUE;
        }
    }
  return rw_fail (error, RW_ERROR_IO, "%s", cause != NULL ? cause->message : "no address");
}

RwListener *
rw_listener_new (const RwServerOptions *options, GError **error)
{
  if (!check_descriptors (options->max_connections, error))
    return NULL;

  g_autoptr (RwListener) self = g_new (RwListener, 1);
  *self = (RwListener){
    .max_connections = options->max_connections,
    .idle_timeout_ms = options->idle_timeout_ms,
    .drain_timeout_ms = options->drain_timeout_ms,
    .main_context = g_main_context_new (),
    .service = g_object_new (G_TYPE_THREADED_SOCKET_SERVICE, "max-threads", -1, "active", FALSE,
                             "listen-backlog", BACKLOG, NULL),
    .drain_fd = eventfd (0, EFD_CLOEXEC),
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .has_emptied = PTHREAD_COND_INITIALIZER,
  };
  if (self->drain_fd < 0)
    return rw_fail_null (error, RW_ERROR_IO, "cannot start a server: %s", g_strerror (errno));
  if (!bind_address (self, options->address, error))
    return rw_fail_in_null (error, "cannot listen on %s: ", options->address);

  g_signal_connect (self->service, "incoming", G_CALLBACK (on_incoming), self);
  g_signal_connect (self->service, "run", G_CALLBACK (on_run), self);
  return g_steal_pointer (&self);
}

/* Clients in the backlog may have sent requests, and closing the listener would reset them. GIO
 * takes up to two turns over each. The bound is for a stream of new ones, which would never end. */
static void
accept_backlog (RwListener *self)
{
  for (int turns_left = 2 * (BACKLOG + 1);
       turns_left > 0 && g_main_context_iteration (self->main_context, FALSE); turns_left--)
    continue;
}

static gpointer
accept_clients (gpointer listener)
{
  RwListener *self = listener;
  g_main_context_push_thread_default (self->main_context);
  g_socket_service_start (self->service);
  while (!atomic_load (&self->is_stopping))
    g_main_context_iteration (self->main_context, TRUE);
  accept_backlog (self);

  /* The accept that is cancelled here holds the service until it has been told so. */
  g_socket_service_stop (self->service);
  while (g_main_context_iteration (self->main_context, FALSE))
    continue;
  g_main_context_pop_thread_default (self->main_context);
  return NULL;
}

gboolean
rw_listener_start (RwListener *self, RwHost *host, GError **error)
{
  self->host = host;
  int status = pthread_create (&self->thread, NULL, accept_clients, self);
  if (status == 0)
    return TRUE;

  self->host = NULL;
  return rw_fail (error, RW_ERROR_NO_MEMORY, "cannot start a thread: %s", g_strerror (status));
}

static void
stop_accepting (RwListener *self)
{
  if (self->host != NULL)
    {
      rw_host_start_draining (self->host);
      atomic_store (&self->is_stopping, true);
      g_main_context_wakeup (self->main_context);
      pthread_join (self->thread, NULL);
    }
  g_socket_listener_close (G_SOCKET_LISTENER (self->service));
}

static void
drain (RwListener *self)
{
  eventfd_write (self->drain_fd, 1);
  pthread_mutex_lock (&self->lock);
  while (self->n_connections > 0)
    pthread_cond_wait (&self->has_emptied, &self->lock);
  pthread_mutex_unlock (&self->lock);
}

void
rw_listener_free (RwListener *self)
{
  stop_accepting (self);
  if (self->drain_fd >= 0)
    {
      drain (self);
      close (self->drain_fd);
    }
  g_object_unref (self->service);
  g_main_context_unref (self->main_context);
  pthread_cond_destroy (&self->has_emptied);
  pthread_mutex_destroy (&self->lock);
  g_free (self->address);
  g_free (self);
}

const char *
rw_listener_get_address (const RwListener *self)
{
  return self->address;
}
