/* The server and its client, through the C API. Row i of each table is filled with i + 1. */
#include "tests/runtime/models.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MODEL EBC ("'tables': [" TABLE ("a", 5, 2, "") ", " TABLE ("b", 9, 1, "") "]")
#define BATCH "{'keys': ['a', 'b'], 'lengths': [2, 0, 1, 1], 'values': [0, 3, 2, 8]}"
#define OUTPUT "5 5 3; 0 0 9"

#define ANY_LOOPBACK_PORT "127.0.0.1:0"
#define PATIENCE_MS 60000
#define N_THREADS 3

#define COMPUTE rw_test_scratch_path ("compute.rwm")
#define REMOTE rw_test_scratch_path ("remote.rwm")

static void
export_parts (const char *json, const RwExportOptions *options)
{
  g_autoptr (GError) error = NULL;
  const char *whole = export_counting_model (json, options);
  REQUIRE_OK (rw_split_model_file (whole, COMPUTE, REMOTE, NULL, NULL, &error), error);
}

static RwServer *
try_server (RwServerOptions options, GError **error)
{
  options.size = sizeof options;
  options.address = ANY_LOOPBACK_PORT;
  return rw_server_new (REMOTE, &options, error);
}

static RwServer *
new_server (void)
{
  g_autoptr (GError) error = NULL;
  RwServer *server = try_server ((RwServerOptions){ 0 }, &error);
  REQUIRE_OK (server, error);
  return server;
}

static RwModel *
open_compute_part (const char *address, RwProtocol protocol)
{
  g_autoptr (GError) error = NULL;
  RwRemoteOptions options = { .timeout_ms = PATIENCE_MS, .protocol = protocol };
  RwModel *model = rw_model_open_remote (COMPUTE, address, &options, &error);
  REQUIRE_OK (model, error);
  return model;
}

static void
fills_the_callers_columns_in_either_protocol (void)
{
  export_parts (MODEL, NULL);
  g_autoptr (RwServer) server = new_server ();
  g_autoptr (RwKeyedJaggedTensor) whole
      = new_batch ("{'keys': ['z', 'a', 'b'], 'offsets': [0, 1, 1, 3, 3, 4, 5], "
                   "'values': [7, 0, 3, 2, 8]}");
  g_autoptr (GPtrArray) views = rw_kjt_split (whole, (gsize[]){ 1, 2 }, 2, NULL);

  for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_COMPACT; protocol++)
    {
      g_autoptr (RwModel) model = open_compute_part (rw_server_get_address (server), protocol);
      g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
      float values[] = { -1, -1, -1, -1, -1, -1, -1, -1 },
            expected[] = { 5, 5, 3, -1, 0, 0, 9, -1 };
      DLTensor *output = RW_TENSOR (values, 2, 3);
      output->strides = (int64_t[]){ 4, 1 };

      g_autoptr (GError) error = NULL;
      REQUIRE_OK (rw_context_forward (context, views->pdata[1], output, 1, &error), error);
      for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
        CHECK_NEAR (values[i], expected[i], 0);
    }
}

static void
errors_keep_their_codes (void)
{
  export_parts (MODEL, NULL);
  g_autoptr (RwServer) server = new_server ();
  g_autoptr (RwModel) model = open_compute_part (rw_server_get_address (server), 0);
  RwBounds bounds = { .max_batch = 2, .max_ids = 1, .has.max_ids = true };
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ .bounds = &bounds });

  GError *error = NULL;
  CHECK (!try_run (context, "{'keys': ['a', 'b'], 'lengths': [1, 1], 'values': [0, 9]}", &error));
  CHECK_ERROR (error, RW_ERROR_BAD_ID, "feature 'b', sample 0: id 9");
  CHECK (
      !try_run (context, "{'keys': ['a', 'b'], 'lengths': [0, 3], 'values': [0, 1, 2]}", &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "'b' has 3 ids, past the bound of 2");
  CHECK_RUN (context, BATCH, OUTPUT);
}

/* Each block is a piece of the reply, and one system call takes only 1,024 of those. */
static void
a_reply_may_have_thousands_of_blocks (void)
{
  enum
  {
    N_TABLES = 1100,
    DIM = 300,
  };
  g_autoptr (GString) tables = g_string_new (NULL);
  for (int i = 0; i < N_TABLES; i++)
    g_string_append_printf (tables, "%s" TABLE ("t%d", 2, 300, ", 'feature_names': ['a']"),
                            i > 0 ? ", " : "", i);
  g_autofree char *json = g_strdup_printf (EBC ("'tables': [%s]"), tables->str);
  export_parts (json, NULL);

  g_autoptr (RwServer) server = new_server ();
  g_autoptr (RwModel) model = open_compute_part (rw_server_get_address (server), 0);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch
      = new_batch ("{'keys': ['a'], 'lengths': [2], 'values': [0, 1]}");
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, &error);
  REQUIRE_OK (outputs, error);

  const float *values = rw_keyed_tensor_get_values (outputs->pdata[0])->data;
  for (int i = 0; i < N_TABLES * DIM; i++)
    REQUIRE (values[i] == 3);
}

static void
export_parts_with_sample (float last_value)
{
  float output[] = { 5, 5, 3, 0, 0, last_value };
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (BATCH);
  RwSample sample = { sizeof sample, batch, RW_TENSOR (output, 2, 3), 1 };
  export_parts (MODEL, &(RwExportOptions){ .sample = &sample });
}

static void
the_remote_part_keeps_the_sample_and_must_pass_it (void)
{
  export_parts_with_sample (9);
  g_autoptr (RwModel) compute = rw_model_open (COMPUTE, &rw_device_meta, NULL);
  g_autoptr (RwServer) server = new_server ();
  g_autoptr (RwModel) remote = rw_server_ref_model (server);
  CHECK (rw_model_has_sample (remote) && !rw_model_has_sample (compute));
  CHECK_STR (rw_model_get_id (remote), rw_model_get_id (compute));

  GError *error = NULL;
  export_parts_with_sample (10);
  CHECK (!rw_server_reload (server, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "the stored sample", "output 'pooled' has 9");
  g_autoptr (RwModel) kept = rw_server_ref_model (server);
  CHECK (kept == remote);
}

typedef struct
{
  RwContext *context;
  RwKeyedJaggedTensor *batch;
  atomic_int n_calls; /* -1 after a failure */
  atomic_bool is_over;
} Caller;

static gboolean
call_once (Caller *self)
{
  float values[6] = { 0 };
  return rw_context_forward (self->context, self->batch, RW_TENSOR (values, 2, 3), 1, NULL)
         && values[0] == 5 && values[5] == 9;
}

static gpointer
keep_calling (gpointer data)
{
  Caller *self = data;
  while (!self->is_over && self->n_calls >= 0)
    self->n_calls = call_once (self) ? self->n_calls + 1 : -1;
  return NULL;
}

static void
wait_for_a_call (Caller *caller)
{
  for (int before = caller->n_calls; before >= 0 && caller->n_calls == before;)
    g_usleep (100);
}

static void
compute_parts_keep_their_tables_through_reloads (void)
{
  export_parts (MODEL, NULL);
  RwServerOptions options = { .address = ANY_LOOPBACK_PORT, .allows_new_identity = TRUE };
  g_autoptr (RwServer) server = rw_server_new (REMOTE, &options, NULL);
  REQUIRE (server != NULL);
  g_autoptr (RwModel) model = open_compute_part (rw_server_get_address (server), 0);
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (BATCH);
  Caller callers[N_THREADS];
  pthread_t threads[N_THREADS];
  for (int i = 0; i < N_THREADS; i++)
    {
      callers[i] = (Caller){ new_context (model, (RwContextOptions){ 0 }), .batch = batch };
      REQUIRE (call_once (&callers[i]));
      REQUIRE (pthread_create (&threads[i], NULL, keep_calling, &callers[i]) == 0);
    }

  /* The first half are the same model again, and the rest another. */
  for (int i = 0; i < 10; i++)
    {
      export_parts (i < 5 ? MODEL : EBC ("'tables': [" TABLE ("c", 1, 1, "") "]"), NULL);
      CHECK (rw_server_reload (server, NULL));
      for (int j = 0; j < N_THREADS; j++)
        wait_for_a_call (&callers[j]);
    }
  for (int i = 0; i < N_THREADS; i++)
    {
      callers[i].is_over = true;
      pthread_join (threads[i], NULL);
      CHECK (callers[i].n_calls >= 10);
      rw_context_unref (callers[i].context);
    }

  /* Only the last model before the current one is kept. */
  export_parts (EBC ("'tables': [" TABLE ("d", 1, 1, "") "]"), NULL);
  CHECK (rw_server_reload (server, NULL));
  GError *error = NULL;
  g_autoptr (RwContext) late = new_context (model, (RwContextOptions){ 0 });
  CHECK (try_run (late, BATCH, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, rw_model_get_id (model), "but the server has");
}

/* A server in a process of its own, which can be frozen, and which leaves this one free to fork. */
typedef struct
{
  GPid pid;
  char address[32];
} Child;

static Child
start_child (void)
{
  g_autofree char *program = g_build_filename (g_getenv ("RECWIRE_BUILD_DIR"), "cli/recwire", NULL);
  const char *argv[] = { program, "serve", REMOTE, "--listen", ANY_LOOPBACK_PORT, NULL };
  Child child;
  int fd;
  REQUIRE (g_spawn_async_with_pipes (NULL, (char **) argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                     NULL, &child.pid, NULL, &fd, NULL, NULL));
  FILE *output = fdopen (fd, "r");
  REQUIRE (fscanf (output, "listening on %31s", child.address) == 1);
  fclose (output);
  return child;
}

static void
check_clean_exit (GPid pid)
{
  int status = -1;
  waitpid (pid, &status, 0);
  CHECK_INT (status, 0);
}

static void
clear_child (Child *child)
{
  kill (child->pid, SIGCONT);
  kill (child->pid, SIGTERM);
  check_clean_exit (child->pid);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Child, clear_child)

static void
a_late_reply_is_not_taken_for_the_next (void)
{
  export_parts (MODEL, NULL);
  g_auto (Child) server = start_child ();

  /* On a loaded machine any call may miss so short a time-out, so each that should pass has many
   * tries. */
  RwRemoteOptions options = { .size = sizeof options, .timeout_ms = 200 };
  g_autoptr (RwModel) model = NULL;
  for (int i = 0; model == NULL && i < 100; i++)
    model = rw_model_open_remote (COMPUTE, server.address, &options, NULL);
  REQUIRE (model != NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });

  GError *error = NULL;
  kill (server.pid, SIGSTOP);
  waitpid (server.pid, NULL, WUNTRACED);
  CHECK (!try_run (context, "{'keys': ['a', 'b'], 'lengths': [0, 0, 0, 0], 'values': []}", &error));
  CHECK_ERROR (error, RW_ERROR_TIMEOUT, server.address, "0.2 s");
  kill (server.pid, SIGCONT);

  g_autofree char *output = NULL;
  for (int i = 0; output == NULL && i < 100; i++)
    if ((output = try_run (context, BATCH, &error)) == NULL)
      CHECK_ERROR (error, RW_ERROR_TIMEOUT, "timed out");
  CHECK_STR (output, OUTPUT);
}

static void
a_forked_child_has_a_connection_of_its_own (void)
{
  export_parts (MODEL, NULL);
  g_auto (Child) server = start_child ();
  g_autoptr (RwModel) model = open_compute_part (server.address, 0);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (BATCH);
  Caller caller = { context, .batch = batch };
  REQUIRE (call_once (&caller));

  pid_t pid = fork ();
  REQUIRE (pid >= 0);
  gboolean ok = TRUE;
  for (int i = 0; ok && i < 500; i++)
    ok = call_once (&caller);
  if (pid == 0)
    _exit (!ok);
  CHECK (ok);
  check_clean_exit (pid);
}

static gboolean
cancel (G_GNUC_UNUSED guint64 done, G_GNUC_UNUSED guint64 total, G_GNUC_UNUSED gpointer unused)
{
  return FALSE;
}

static void
bad_options_are_refused (void)
{
  export_parts (MODEL, NULL);
  GError *error = NULL;
  CHECK (!try_server ((RwServerOptions){ .max_frame_bytes = RW_MAX_MESSAGE_BYTES + 1U }, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "1 GiB");
  CHECK (!try_server ((RwServerOptions){ .progress = cancel }, &error));
  CHECK_ERROR (error, RW_ERROR_CANCELLED, "cancelled");

  g_autoptr (RwServer) server = new_server ();
  RwRemoteOptions json = { .size = sizeof json, .protocol = RW_PROTOCOL_JSON };
  CHECK (!rw_model_open_remote (COMPUTE, rw_server_get_address (server), &json, &error));
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "binary or compact");
}

static gboolean
has_default_sigpipe (void)
{
  struct sigaction action;
  return sigaction (SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

/* The second lookup writes to a connection that is closed, and SIGPIPE would end the test. */
static void
sigpipe_is_neither_ignored_nor_raised (void)
{
  signal (SIGPIPE, SIG_DFL);
  export_parts (MODEL, NULL);
  RwServer *server = new_server ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RwModel) model = rw_model_open_remote (
      COMPUTE, rw_server_get_address (server), &(RwRemoteOptions){ .timeout_ms = 1000 }, &error);
  REQUIRE_OK (model, error);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, BATCH, OUTPUT);
  CHECK (has_default_sigpipe ());
  rw_server_free (server);

  /* It takes several writes, of which the first draws the reset that fails the next. */
  gint32 n_ids = 4 << 20;
  g_autofree gint64 *ids = g_new0 (gint64, n_ids);
  gint32 lengths[] = { n_ids, 0 };
  RwKjtParts parts = { .keys = (const char *[]){ "a", "b" },
                       .n_keys = 2,
                       .values = RW_TENSOR (ids, n_ids),
                       .lengths = RW_TENSOR (lengths, 2) };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, NULL);
  CHECK (!rw_context_run (context, batch, &error));
  CHECK_ERROR (error, RW_ERROR_TIMEOUT, "timed out");
  CHECK (has_default_sigpipe ());
}

/* This one is first, since GIO's sockets would have changed the handling once and for all. */
RW_TEST_MAIN (RW_TEST (sigpipe_is_neither_ignored_nor_raised),
              RW_TEST (a_forked_child_has_a_connection_of_its_own),
              RW_TEST (a_late_reply_is_not_taken_for_the_next),
              RW_TEST (fills_the_callers_columns_in_either_protocol),
              RW_TEST (errors_keep_their_codes), RW_TEST (a_reply_may_have_thousands_of_blocks),
              RW_TEST (the_remote_part_keeps_the_sample_and_must_pass_it),
              RW_TEST (compute_parts_keep_their_tables_through_reloads),
              RW_TEST (bad_options_are_refused))
