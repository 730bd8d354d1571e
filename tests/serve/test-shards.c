/* Servers of shards, and batches in pieces, give what the whole model gives in this process. */
#include "tests/runtime/matrices.h"
#include "tests/runtime/random-model.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#define APACHE_MAX_FRAME_BYTES 16384000
#define PATIENCE_MS 60000
#define N_RANKS 4
#define N_THREADS 3

#define COMPUTE rw_test_scratch_path ("compute.rwm")
#define REMOTE rw_test_scratch_path ("remote.rwm")

/* Each table is cut at random, and a server may have several shards of one. The first is cut by
 * row, so that every server has something. */
static RwShardPlan *
new_random_plan (const RwModel *model, int n_servers, RwArena *arena)
{
  RwShardPlan *plans[RW_SHARDING_REPLICATED];
  for (RwSharding sharding = 0; sharding < RW_SHARDING_REPLICATED; sharding++)
    {
      GError *error = NULL;
      plans[sharding] = rw_model_plan_shards (
          model, N_RANKS, &(RwShardOptions){ .sharding = &sharding }, arena, &error);
      REQUIRE_OK (plans[sharding], error);
    }

  RwShardPlan *plan = plans[RW_SHARDING_ROW];
  plan->ranks = n_servers;
  for (gsize i = 0; i < plan->tables.length; i++)
    {
      RwShardedTable *table = &plan->tables.items[i];
      int sharding = i == 0 ? RW_SHARDING_ROW : random_int (0, RW_SHARDING_REPLICATED);
      if (sharding == RW_SHARDING_REPLICATED)
        table->has.shards = false;
      else
        *table = plans[sharding]->tables.items[i];
      table->sharding = sharding;
      for (gsize j = 0; table->has.shards && j < table->shards.length; j++)
        table->shards.items[j].rank = i == 0 ? (int) j % n_servers : random_int (0, n_servers - 1);
    }
  return plan;
}

/* It takes and gives no more than a client on Apache's libraries could. */
static RwServer *
new_server (const char *path)
{
  GError *error = NULL;
  RwServerOptions options = { .address = "127.0.0.1:0",
                              .max_frame_bytes = APACHE_MAX_FRAME_BYTES,
                              .max_response_bytes = APACHE_MAX_FRAME_BYTES };
  RwServer *server = rw_server_new (path, &options, &error);
  REQUIRE_OK (server, error);
  return server;
}

typedef struct
{
  RwModel *local, *remote;
  GPtrArray *servers; /* shard by shard */
} Fleet;

static void
stop_server (gpointer server)
{
  if (server != NULL)
    rw_server_free (server);
}

static void
clear_fleet (Fleet *self)
{
  rw_model_unref (self->remote);
  rw_model_unref (self->local);
  g_ptr_array_unref (self->servers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fleet, clear_fleet)

/* These stand for a number of shards. */
enum
{
  WHOLE_MODEL = -1,
  REMOTE_PART = 0,
};

static const char *
find_file (const char *whole, int n_shards, int shard)
{
  g_autofree char *name = g_strdup_printf ("remote-%d.rwm", shard);
  return n_shards == WHOLE_MODEL   ? whole
         : n_shards == REMOTE_PART ? REMOTE
                                   : rw_test_scratch_path (name);
}

static Fleet
start_fleet (const char *whole, int n_shards, int n_replicas)
{
  GError *error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  Fleet self = { rw_model_open (whole, NULL, &error),
                 .servers = g_ptr_array_new_with_free_func (stop_server) };
  REQUIRE_OK (self.local, error);
  REQUIRE_OK (
      n_shards > 0 ? rw_split_model_file_by_plan (
          whole, new_random_plan (self.local, n_shards, arena), COMPUTE, REMOTE, NULL, NULL, &error)
                   : rw_split_model_file (whole, COMPUTE, REMOTE, NULL, NULL, &error),
      error);

  g_autoptr (GString) addresses = g_string_new (NULL);
  for (int i = 0; i < MAX (n_shards, 1) * n_replicas; i++)
    {
      g_ptr_array_add (self.servers, new_server (find_file (whole, n_shards, i / n_replicas)));
      g_string_append (addresses, i == 0 ? "" : i % n_replicas == 0 ? ";" : ",");
      g_string_append (addresses, rw_server_get_address (self.servers->pdata[i]));
    }
  RwRemoteOptions options = { .timeout_ms = PATIENCE_MS,
                              .protocol = one_in (2) ? RW_PROTOCOL_BINARY : RW_PROTOCOL_COMPACT };
  self.remote = rw_model_open_remote (COMPUTE, addresses->str, &options, &error);
  REQUIRE_OK (self.remote, error);
  return self;
}

static gboolean
outputs_agree (const GPtrArray *found, const GPtrArray *expected, double tolerance)
{
  gboolean agree = found != NULL && found->len == expected->len;
  for (guint i = 0; agree && i < expected->len; i++)
    agree = matrices_agree (found->pdata[i], expected->pdata[i], tolerance);
  return agree;
}

static void
check_batch (const Fleet *fleet, RwContextOptions options, const RwKeyedJaggedTensor *batch,
             double tolerance)
{
  g_autoptr (RwContext) local = new_context (fleet->local, options);
  g_autoptr (RwContext) remote = new_context (fleet->remote, options);
  g_autoptr (GError) local_error = NULL, error = NULL;
  g_autoptr (GPtrArray) expected = rw_context_run (local, batch, &local_error);
  g_autoptr (GPtrArray) found = rw_context_run (remote, batch, &error);
  if (expected == NULL)
    {
      CHECK_INT (error != NULL ? error->code : 0, local_error->code);
      return;
    }

  REQUIRE_OK (found, error);
  CHECK (outputs_agree (found, expected, tolerance));
  CHECK_INT (rw_context_get_n_bad_ids (remote), rw_context_get_n_bad_ids (local));
  CHECK_INT (rw_context_get_n_truncated_bags (remote), rw_context_get_n_truncated_bags (local));
}

static void
random_plans_give_the_whole_models_results (void)
{
  for (int i = 0; i < 25; i++)
    {
      int n_features = random_int (1, 7);
      g_auto (Fleet) fleet
          = start_fleet (export_random_model (n_features, 0), random_int (1, N_RANKS), 1);
      for (int j = 0; j < 6; j++)
        {
          int output = random_int (0, (int) rw_model_get_n_outputs (fleet.local) - 1);
          const char *chosen[] = { rw_model_get_output_name (fleet.local, output), NULL };
          RwContextOptions options = { .bad_ids = random_int (RW_BAD_IDS_ERROR, RW_BAD_IDS_ROW0),
                                       .truncate = !one_in (4),
                                       .outputs = one_in (3) ? chosen : NULL };
          g_autoptr (RwKeyedJaggedTensor) batch = new_random_batch (
              (BatchSpec){ n_features, PICK (0, 1, 5, 33), RANDOM_POSITIONS + 5, PICK (0, 30) });
          check_batch (&fleet, options, batch, 1e-5);
        }
    }
}

/* Only row shards add in another order. */
static void
a_reply_past_the_frame_limit_comes_in_pieces (void)
{
  for (int i = 0; i < 6; i++)
    {
      int n_shards = (int[]){ WHOLE_MODEL, REMOTE_PART, 2 }[i % 3];
      g_auto (Fleet) fleet = start_fleet (export_random_model (3, 1024), n_shards, 1);
      g_autoptr (RwKeyedJaggedTensor) batch = new_random_batch ((BatchSpec){ 3, 3000, 2, 100 });
      check_batch (&fleet, (RwContextOptions){ .bad_ids = RW_BAD_IDS_SKIP }, batch,
                   n_shards > 0 ? 1e-5 : 0);
    }
}

#define N_LONG_BAGS 5
#define LONG_BAG 1000000

/* Two of its bags fit in a frame. */
static RwKeyedJaggedTensor *
new_long_batch (gint64 *ids, const DLTensor *inverse_indices)
{
  static const gint32 lengths[N_LONG_BAGS] = { LONG_BAG, LONG_BAG, LONG_BAG, LONG_BAG, LONG_BAG };
  static const char *const keys[] = { "a" };
  for (gsize i = 0; i < (gsize) N_LONG_BAGS * LONG_BAG; i++)
    ids[i] = (gint64) i / LONG_BAG;

  GError *error = NULL;
  RwKjtParts parts = {
    .keys = keys,
    .n_keys = 1,
    .values = RW_TENSOR (ids, (gint64) N_LONG_BAGS * LONG_BAG),
    .lengths = RW_TENSOR ((gint32 *) lengths, N_LONG_BAGS),
    .inverse_indices = inverse_indices,
    .inverse_keys = keys,
    .n_inverse_keys = inverse_indices != NULL,
  };
  RwKeyedJaggedTensor *batch = rw_kjt_new (&parts, &error);
  REQUIRE_OK (batch, error);
  return batch;
}

static void
a_request_past_the_frame_limit_goes_in_pieces (void)
{
  g_auto (Fleet) fleet = start_fleet (
      export_counting_model (EBC ("'tables': [" TABLE ("a", 5, 1, "") "]"), NULL), WHOLE_MODEL, 1);
  g_autofree gint64 *ids = g_new (gint64, (gsize) N_LONG_BAGS * LONG_BAG);
  gint32 picks[] = { 4, 0, 4 };
  g_autoptr (RwKeyedJaggedTensor) shared = new_long_batch (ids, RW_TENSOR (picks, 1, 3));
  g_autoptr (RwKeyedJaggedTensor) batch = new_long_batch (ids, NULL);
  check_batch (&fleet, (RwContextOptions){ 0 }, shared, 0);
  check_batch (&fleet, (RwContextOptions){ 0 }, batch, 0);

  GError *error = NULL;
  g_autoptr (RwContext) context = new_context (fleet.remote, (RwContextOptions){ 0 });
  ids[(gsize) 3 * LONG_BAG] = 77;
  CHECK (rw_context_run (context, batch, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_BAD_ID, "feature 'a', sample 3: id 77");
}

/* The client's own file has the revision before. */
static void
a_context_gives_its_servers_revision (void)
{
  GError *error = NULL;
  const char *json = EBC ("'tables': [" TABLE ("a", 5, 1, "") "]"),
             *delta = rw_test_scratch_path ("delta.rwm");
  const char *old = export_counting_model (json, NULL), *new = rw_test_scratch_path ("new.rwm");
  g_autoptr (RwModel) other = new_model (json, &rw_device_cpu);
  REQUIRE_OK (rw_model_export (other, new, NULL, &error), error);
  REQUIRE_OK (rw_make_delta (old, new, delta, NULL, NULL, &error)
                  && rw_apply_deltas (old, delta, new, NULL, NULL, &error),
              error);

  g_autoptr (RwServer) server = new_server (new);
  g_autoptr (RwModel) model
      = rw_model_open_remote (old, rw_server_get_address (server), NULL, &error);
  REQUIRE_OK (model, error);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, "{'keys': ['a'], 'lengths': [0], 'values': []}", "0");
  CHECK_INT (rw_context_get_revision (context).number, 1);
}

typedef struct
{
  RwModel *model;
  RwKeyedJaggedTensor *batch;
  GPtrArray *expected;
  atomic_int n_calls, n_wrong;
  atomic_bool is_over;
} Callers;

static void *
keep_calling (void *callers)
{
  Callers *self = callers;
  g_autoptr (RwContext) context = rw_context_new (self->model, NULL, NULL);
  for (; !self->is_over; self->n_calls++)
    {
      g_autoptr (GPtrArray) found = rw_context_run (context, self->batch, NULL);
      self->n_wrong += !outputs_agree (found, self->expected, 1e-5);
    }
  return NULL;
}

static void
await_calls (const Callers *callers)
{
  for (int enough = callers->n_calls + 10 * N_THREADS; callers->n_calls < enough;)
    g_usleep (1000);
}

/* GLib sets these up on first use, under locks that ThreadSanitizer cannot see. */
static void
make_first_errors (void)
{
  g_error_free (g_error_new (RW_ERROR, RW_ERROR_IO, "%s %s %s", g_strerror (ECONNREFUSED),
                             g_strerror (ECONNRESET), g_strerror (EPIPE)));
}

static void
threads_turn_from_the_replicas_that_stop (void)
{
  make_first_errors ();
  g_auto (Fleet) fleet = start_fleet (export_random_pooled_model (4, 8), 2, 2);
  g_autoptr (RwContext) local = new_context (fleet.local, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_random_batch ((BatchSpec){ 4, 5, 9, 0 });
  g_autoptr (GPtrArray) expected = rw_context_run (local, batch, NULL);
  REQUIRE (expected != NULL);

  Callers callers = { fleet.remote, batch, .expected = expected };
  pthread_t threads[N_THREADS];
  for (int i = 0; i < N_THREADS; i++)
    REQUIRE (pthread_create (&threads[i], NULL, keep_calling, &callers) == 0);
  for (int shard = 0; shard < 2; shard++)
    {
      await_calls (&callers);
      g_clear_pointer (&fleet.servers->pdata[2 * shard + random_int (0, 1)], stop_server);
    }
  await_calls (&callers);

  callers.is_over = true;
  for (int i = 0; i < N_THREADS; i++)
    pthread_join (threads[i], NULL);
  CHECK_INT (callers.n_wrong, 0);
}

RW_TEST_MAIN (RW_TEST (random_plans_give_the_whole_models_results),
              RW_TEST (a_reply_past_the_frame_limit_comes_in_pieces),
              RW_TEST (a_request_past_the_frame_limit_goes_in_pieces),
              RW_TEST (a_context_gives_its_servers_revision),
              RW_TEST (threads_turn_from_the_replicas_that_stop))
