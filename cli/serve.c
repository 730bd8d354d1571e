#include "arguments.h"
#include "running.h"
#include "runtime/program/rw-tls-flags.h"

#include <malloc.h>
#include <poll.h>
#include <recwire/rw-server.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_CONNECTIONS 100000
#define MAX_MEMORY ((guint64) 1 << 40)

static struct
{
  char *listen, *max_frame, *max_response, *max_connections, *idle_timeout, *drain_timeout;
  char *grace, *deltas;
  gboolean allow_new_identity;
  char *http, *workers, *max_queue, *max_memory;
  gboolean insecure;
  TlsFlags tls;
  RunningOptions running;
} given;

static gboolean
parse_capacity (RwServerOptions *options, GError **error)
{
  guint64 n_workers = 0, max_queue = 0, max_memory = 0;
  gboolean ok
      = parse_number ("--workers", given.workers, 1, RW_MAX_WORKERS, &n_workers, error)
        && parse_number ("--max-queue", given.max_queue, 1, MAX_CONNECTIONS, &max_queue, error)
        && parse_size ("--max-memory", given.max_memory, MAX_MEMORY, &max_memory, error);

  options->n_workers = n_workers;
  options->max_queue = max_queue;
  options->max_memory_bytes = max_memory;
  return ok;
}

static gboolean
parse_security (RwTls **tls, GError **error)
{
  if (has_tls_flags (&given.tls) && given.insecure)
    return usage_error (error, "give certificates or --insecure, but not both");
  if (has_tls_flags (&given.tls) && (given.tls.certificate == NULL || given.tls.authority == NULL))
    return usage_error (error, "TLS needs --tls-cert, and --tls-ca to check clients with");
  return parse_tls (&given.tls, tls, error);
}

static gboolean
parse_limits (RwServerOptions *options, GError **error)
{
  guint64 max_frame = 0, max_response = 0, max_connections = 0;
  gboolean ok
      = parse_size ("--max-frame", given.max_frame, RW_MAX_MESSAGE_BYTES, &max_frame, error)
        && parse_size ("--max-response", given.max_response, RW_MAX_MESSAGE_BYTES, &max_response,
                       error)
        && parse_number ("--max-connections", given.max_connections, 1, MAX_CONNECTIONS,
                         &max_connections, error)
        && parse_seconds ("--grace", given.grace, &options->grace_ms, error)
        && parse_seconds ("--idle-timeout", given.idle_timeout, &options->idle_timeout_ms, error)
        && parse_seconds ("--drain-timeout", given.drain_timeout, &options->drain_timeout_ms,
                          error);

  options->max_frame_bytes = max_frame;
  options->max_response_bytes = max_response;
  options->max_connections = max_connections;
  return ok;
}

/* Checking a large file takes minutes, and the order to stop should not wait for that. */
static gboolean
show_progress_until_stopped (guint64 done, guint64 total, gpointer unused)
{
  sigset_t pending;
  sigpending (&pending);
  return !sigismember (&pending, SIGTERM) && !sigismember (&pending, SIGINT)
         && show_progress (done, total, unused);
}

/* A log that nobody reads must not stop the server, so a line for which there is no room is lost.
 */
static void
print_log (const char *line, G_GNUC_UNUSED gpointer unused)
{
  if (gettid () == getpid ())
    clear_progress ();
  if (poll (&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, 0) > 0)
    fprintf (stderr, "%s\n", line);
}

static void
announce_addresses (const RwServer *server)
{
  print_line ("listening on %s", rw_server_get_address (server));
  if (rw_server_get_http_address (server) != NULL)
    print_line ("HTTP on %s", rw_server_get_http_address (server));
  fflush (stdout);
}

/* The soft limit is low only for the sake of programs that use select(). */
static void
allow_all_descriptors (void)
{
  struct rlimit limit;
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static gboolean
is_limited (int resource)
{
  struct rlimit limit;
  return getrlimit (resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* With a heap for each thread, each reserves 64 MiB of `ulimit -v`, and one thread can run out of
 * memory while another's heap has plenty. */
static void
share_one_heap_if_limited (void)
{
  if (is_limited (RLIMIT_AS) || is_limited (RLIMIT_DATA))
    mallopt (M_ARENA_MAX, 1);
}

static void
handle_bus_error (int number, siginfo_t *cause, G_GNUC_UNUSED void *context)
{
  if (rw_recover_from_bus_error (cause->si_addr))
    return;
  signal (number, SIG_DFL);
  raise (number);
}

static gboolean
serve_model (char **operands, GError **error)
{
  Running running;
  RwServerOptions options = {
    .address = given.listen,
    .open = &running.open,
    .context = &running.context,
    .progress = show_progress_until_stopped,
    .deltas = given.deltas,
    .allows_new_identity = given.allow_new_identity,
    .http_address = given.http,
    .insecure = given.insecure,
    .log = print_log,
  };
  g_autoptr (RwTls) tls = NULL;
  if (!parse_running (&given.running, &running, error) || !parse_limits (&options, error)
      || !parse_capacity (&options, error) || !parse_security (&tls, error))
    return FALSE;
  options.tls = tls;

  /* Blocked before any thread starts, so that each signal waits for this one to take it. A closed
   * terminal or log must not end the server either. */
  sigset_t signals;
  sigemptyset (&signals);
  sigaddset (&signals, SIGHUP);
  sigaddset (&signals, SIGINT);
  sigaddset (&signals, SIGTERM);
  pthread_sigmask (SIG_BLOCK, &signals, NULL);
  signal (SIGPIPE, SIG_IGN);
  sigaction (SIGBUS,
             &(struct sigaction){ .sa_sigaction = handle_bus_error, .sa_flags = SA_SIGINFO }, NULL);

  allow_all_descriptors ();
  share_one_heap_if_limited ();
  g_autoptr (RwServer) server = rw_server_new (operands[0], &options, error);
  if (server == NULL)
    return FALSE;
  announce_addresses (server);

  int received;
  while (sigwait (&signals, &received) == 0 && received == SIGHUP)
    rw_server_reload (server, NULL); /* the log has the outcome */

  /* A second order to stop now ends the process at once. */
  sigdelset (&signals, SIGHUP);
  pthread_sigmask (SIG_UNBLOCK, &signals, NULL);
  return TRUE;
}

const Command serve_command = {
  .name = "serve",
  .operands = "M.rwm",
  .summary = "Serve a model or a remote part over Thrift; SIGHUP reloads it, and SIGTERM drains",
  .example = "recwire serve remote.rwm --listen 127.0.0.1:9090",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("listen", 0, &given.listen, "HOST:PORT", "Where to listen; default: 127.0.0.1:9090"),
    TEXT_OPTION ("http", 0, &given.http, "HOST:PORT", "Where to answer /healthz, /readyz, /metrics and /lookup"),
    TLS_OPTIONS (given.tls, "each client's certificate"),
    FLAG_OPTION ("insecure", &given.insecure, "Listen beyond loopback with no TLS, for anyone"),
    RUNNING_OPTIONS (given.running),
    TEXT_OPTION ("workers", 0, &given.workers, "N", "How many lookups run at once; default: the processors, from 2 to 32"),
    TEXT_OPTION ("max-queue", 0, &given.max_queue, "N", "How many requests may wait for a worker; default: 1024"),
    TEXT_OPTION ("max-memory", 0, &given.max_memory, "SIZE", "For all requests and replies together; default: 1GiB"),
    TEXT_OPTION ("max-frame", 0, &given.max_frame, "SIZE", "The largest request; default: 64MiB"),
    TEXT_OPTION ("max-response", 0, &given.max_response, "SIZE", "The most pooled values in a reply; default: 64MiB"),
    TEXT_OPTION ("max-connections", 0, &given.max_connections, "N", "The most clients at once; default: 16384"),
    TEXT_OPTION ("idle-timeout", 0, &given.idle_timeout, "SECONDS", "How long a client may be idle, or take over a frame; default: 60"),
    TEXT_OPTION ("drain-timeout", 0, &given.drain_timeout, "SECONDS", "How long to wait for slow clients after SIGTERM; default: 10"),
    TEXT_OPTION ("deltas", 0, &given.deltas, "FOLDER", "Apply the deltas that are in this folder, and those that arrive"),
    TEXT_OPTION ("grace", 0, &given.grace, "SECONDS", "How long the previous model answers its clients after a reload; default: 300"),
    FLAG_OPTION ("allow-new-identity", &given.allow_new_identity, "Let a reload change the features, outputs or columns"),
    G_OPTION_ENTRY_NULL,
  },
  .run = serve_model,
};
