#include "arguments.h"
#include "running.h"

#include <recwire/rw-server.h>
#include <signal.h>
#include <stdio.h>

#define MAX_CONNECTIONS 100000

static struct
{
  char *listen, *max_frame, *max_response, *max_connections, *idle_timeout, *drain_timeout;
  char *grace, *deltas;
  gboolean allow_new_identity;
  RunningOptions running;
} given;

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

static void
announce_model (RwServer *server, const char *path)
{
  g_autoptr (RwModel) model = rw_server_ref_model (server);
  print_device_warning (model);

  g_autofree char *device = rw_device_to_string (rw_model_get_device (model));
  print_message ("serving %s on %s%s: model id %s", path, device,
                 rw_model_get_load (model) == RW_LOAD_ON_DEMAND ? ", loaded on demand" : "",
                 rw_model_get_id (model));
}

static void
announce_address (const char *address)
{
  if (!g_str_has_prefix (address, "127.") && !g_str_has_prefix (address, "[::1]"))
    print_message ("warning: there is no authentication: anyone who can reach %s can read the "
                   "tables",
                   address);
  print_line ("listening on %s", address);
  fflush (stdout);
}

static void
reload (RwServer *server, const char *path)
{
  g_autoptr (GError) error = NULL;
  if (rw_server_reload (server, &error))
    announce_model (server, path);
  else
    print_message ("keeping the old model: %s", error->message);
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
  };
  if (!parse_running (&given.running, &running, error) || !parse_limits (&options, error))
    return FALSE;

  /* Blocked before any thread starts, so that each signal waits for this one to take it. A closed
   * terminal or log must not end the server either. */
  sigset_t signals;
  sigemptyset (&signals);
  sigaddset (&signals, SIGHUP);
  sigaddset (&signals, SIGINT);
  sigaddset (&signals, SIGTERM);
  pthread_sigmask (SIG_BLOCK, &signals, NULL);
  signal (SIGPIPE, SIG_IGN);

  g_autoptr (RwServer) server = rw_server_new (operands[0], &options, error);
  if (server == NULL)
    return FALSE;
  announce_model (server, operands[0]);
  announce_address (rw_server_get_address (server));

  int received;
  while (sigwait (&signals, &received) == 0 && received == SIGHUP)
    reload (server, operands[0]);

  /* A second order to stop now ends the process at once. */
  sigdelset (&signals, SIGHUP);
  pthread_sigmask (SIG_UNBLOCK, &signals, NULL);
  print_message ("draining");
  return TRUE;
}

const Command serve_command = {
  .name = "serve",
  .operands = "M.rwm",
  .summary = "Serve a model or a remote part over Thrift; SIGHUP reloads it, and SIGTERM drains",
  .example = "recwire serve remote.rwm --listen 127.0.0.1:9090",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("listen", 0, &given.listen, "HOST:PORT", "Where to listen, with no authentication; default: 127.0.0.1:9090"),
    RUNNING_OPTIONS (given.running),
    TEXT_OPTION ("max-frame", 0, &given.max_frame, "SIZE", "The largest request; default: 64MiB"),
    TEXT_OPTION ("max-response", 0, &given.max_response, "SIZE", "The most pooled values in a reply; default: 64MiB"),
    TEXT_OPTION ("max-connections", 0, &given.max_connections, "N", "The most clients at once; default: 128"),
    TEXT_OPTION ("idle-timeout", 0, &given.idle_timeout, "SECONDS", "How long a client may be idle, or take over a frame; default: 60"),
    TEXT_OPTION ("drain-timeout", 0, &given.drain_timeout, "SECONDS", "How long to wait for slow clients after SIGTERM; default: 10"),
    TEXT_OPTION ("deltas", 0, &given.deltas, "FOLDER", "Apply the deltas that are in this folder, and those that arrive"),
    TEXT_OPTION ("grace", 0, &given.grace, "SECONDS", "How long the previous model answers its clients after a reload; default: 300"),
    FLAG_OPTION ("allow-new-identity", &given.allow_new_identity, "Let a reload change the features, outputs or columns"),
    G_OPTION_ENTRY_NULL,
  },
  .run = serve_model,
};
