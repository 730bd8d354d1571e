/* Whatever fails on one rank fails on all, with one message, and leaves none waiting. */
#include "runtime/shard/rw-peers.h"
#include "tests/shard/ranks.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define WEIGHTED EBC ("'is_weighted': true, 'tables': [" TABLE ("t", 8, 1, "") "]")
#define WIDEST EBC ("'tables': [" TABLE ("t", 1, 1048576, "") "]")
#define GOOD_BATCH "{'keys': ['t'], 'lengths': [2], 'values': [0, 7], 'weights': [1, 2]}"

static void
check_goes_on (RwShardedContext *context)
{
  GError *error = NULL;
  float pooled = 0;
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (GOOD_BATCH);
  REQUIRE_OK (rw_sharded_context_forward (context, batch, RW_TENSOR (&pooled, 1, 1), 1, &error),
              error);
  CHECK_NEAR (pooled, 17, 0);
}

static void
test_a_bad_batch_on_one_rank (void)
{
  static const struct
  {
    const char *batch;
    RwError code;
    const char *message;
  } cases[] = {
    { "{'keys': ['t'], 'lengths': [1], 'values': [8], 'weights': [1]}", RW_ERROR_BAD_ID,
      "rank 1: feature 't', sample 0: id 8 is outside 'embedding_bags.t.weight', which has 8 "
      "rows" },
    { "{'keys': ['u'], 'lengths': [1], 'values': [0], 'weights': [1]}", RW_ERROR_NOT_FOUND,
      "rank 1: the batch lacks the feature 't'" },
    { "{'keys': ['t'], 'lengths': [1], 'values': [0]}", RW_ERROR_NOT_FOUND,
      "rank 1: the feature 't' is weighted, but the batch has no weights" },
    { "{'keys': ['t'], 'lengths': [0, 0], 'values': [], 'weights': []}", RW_ERROR_SHAPE,
      "rank 1: output 'pooled': its buffer is fp32 [1, 1], but must be fp32 [2, 1]" },
    { "{'keys': ['t'], 'lengths': [0, 0, 0], 'values': [], 'weights': []}", RW_ERROR_LIMIT,
      "rank 1: the batch has 3 samples, past the max_batch of 2" },
    { "{'keys': ['t'], 'lengths': [3], 'values': [0, 0, 0], 'weights': [1, 1, 1]}", RW_ERROR_LIMIT,
      "rank 1: the feature 't' has 3 ids, past the bound of 2" },
  };
  RwBounds bounds = { .max_batch = 2, .max_ids = 1, .has.max_ids = true };
  const char *path = export_counting_model (WEIGHTED, &(RwExportOptions){ .bounds = &bounds });
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_ROW, &rw_device_cpu, (RwContextOptions){ 0 });

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      GError *error = NULL;
      float pooled;
      g_autoptr (RwKeyedJaggedTensor) batch = new_batch (rank == 1 ? cases[i].batch : GOOD_BATCH);
      CHECK (!rw_sharded_context_forward (context, batch, RW_TENSOR (&pooled, 1, 1), 1, &error));
      CHECK_ERROR (error, cases[i].code, cases[i].message);
      check_goes_on (context);
    }
}

static void
test_the_lowest_rank_is_heard_even_if_it_takes_no_error (void)
{
  const char *path = export_counting_model (WEIGHTED, NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_REPLICATED, &rw_device_cpu, (RwContextOptions){ 0 });
  g_autofree char *json = g_strdup_printf (
      "{'keys': ['t'], 'lengths': [1], 'values': [%d], 'weights': [1]}", 50 + rank);
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (json);

  GError *error = NULL;
  CHECK (rw_sharded_context_run (context, batch, rank > 0 ? &error : NULL) == NULL);
  if (rank > 0)
    CHECK_ERROR (error, RW_ERROR_BAD_ID, "rank 0: ", "id 50 ");
  check_goes_on (context);
}

static void
test_mapped_shards_outlast_their_files_contents (void)
{
  const char *path = export_counting_model (
      EBC ("'is_weighted': true, 'tables': [" TABLE ("t", 1000000, 1, "") "]"), NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_ROW, &rw_device_cpu, (RwContextOptions){ 0 });
  CHECK_INT (truncate (path, 0), 0);

  GError *error = NULL;
  float pooled = 0;
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (
      "{'keys': ['t'], 'lengths': [3], 'values': [0, 500000, 999999], 'weights': [1, 1, 1]}");
  REQUIRE_OK (rw_sharded_context_forward (context, batch, RW_TENSOR (&pooled, 1, 1), 1, &error),
              error);
  CHECK_NEAR (pooled, 1500002, 0);
}

/* Rank 1 asks for the sums of @n_bags empty bags, of 4 MiB each, though it wants only one. */
static gboolean
ask_for_bags (RwShardedContext *context, gsize n_bags, GError **error)
{
  g_autofree gint32 *zeros = g_new0 (gint32, n_bags);
  const char *keys[] = { "t" };
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = 1,
    .values = RW_TENSOR (zeros, 0),
    .lengths = RW_TENSOR (zeros, n_bags),
    .stride_per_key = &n_bags,
    .inverse_indices = RW_TENSOR (zeros, 1, 1),
    .inverse_keys = keys,
    .n_inverse_keys = 1,
  };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, NULL);
  REQUIRE (batch != NULL);
  g_autoptr (GPtrArray) outputs = rw_sharded_context_run (context, rank == 1 ? batch : NULL, error);
  return outputs != NULL;
}

static void
test_an_exchange_past_what_mpi_can_count (void)
{
  const char *path = export_counting_model (WIDEST, NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_TABLE, &rw_device_cpu, (RwContextOptions){ 0 });

  GError *error = NULL;
  CHECK (!ask_for_bags (context, 32768, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "rank 1: the sums to exchange: past the limit of 128 GiB");
  REQUIRE_OK (ask_for_bags (context, 1, &error), error);
}

static rlim_t
measure_address_space (void)
{
  g_autofree char *text = NULL;
  REQUIRE (g_file_get_contents ("/proc/self/statm", &text, NULL, NULL));
  return g_ascii_strtoull (text, NULL, 10) * sysconf (_SC_PAGESIZE);
}

/* Rank 0 holds the table. It learns how much it must allocate only from rank 1. */
static void
test_no_memory_on_the_rank_that_answers (void)
{
  const char *path = export_counting_model (WIDEST, NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_TABLE, &rw_device_cpu, (RwContextOptions){ 0 });

  struct rlimit usual;
  getrlimit (RLIMIT_AS, &usual);
  if (rank == 0)
    setrlimit (RLIMIT_AS,
               &(struct rlimit){ measure_address_space () + (128 << 20), usual.rlim_max });

  GError *error = NULL;
  CHECK (!ask_for_bags (context, 64, &error));
  setrlimit (RLIMIT_AS, &usual);
  CHECK_ERROR (error, RW_ERROR_NO_MEMORY, "rank 0: the sums to exchange: no memory for");
  REQUIRE_OK (ask_for_bags (context, 1, &error), error);
}

static void
test_a_file_that_one_rank_lacks (void)
{
  const char *path = export_counting_model (WEIGHTED, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = plan_file (path, NULL, arena);

  GError *error = NULL;
  CHECK (!rw_mpi_shard_open (MPI_COMM_WORLD, rank == 1 ? "absent.rwm" : path, plan, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "rank 1: absent.rwm: cannot open");
}

static void
check_cannot_join (const char *path, const RwShardPlan *plan, int shard_rank,
                   const RwContextOptions *options, RwError code, const char *message)
{
  GError *error = NULL;
  g_autoptr (RwModelShard) shard = rw_model_shard_open (path, plan, shard_rank, NULL, &error);
  REQUIRE_OK (shard, error);
  CHECK (rw_mpi_context_new (MPI_COMM_WORLD, shard, options, &error) == NULL);
  CHECK_ERROR (error, code, message);
}

static void
test_ranks_that_do_not_belong_together (void)
{
  const char *path = export_counting_model (WEIGHTED, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = plan_file (path, &(RwSharding){ RW_SHARDING_ROW }, arena);

  RwShardPlan *other = plan_file (path, &(RwSharding){ RW_SHARDING_ROW }, arena);
  other->tables.items->shards.items[0].rows->stop += rank == 1;
  other->tables.items->shards.items[1].rows->start += rank == 1;
  check_cannot_join (path, other, rank, NULL, RW_ERROR_INVALID,
                     "rank 1: its shard plan is not the one that rank 0 has");
  other->ranks++;
  check_cannot_join (path, other, rank, NULL, RW_ERROR_INVALID, "rank 0: the plan is for ");
  check_cannot_join (path, plan, 0, NULL, RW_ERROR_INVALID,
                     "rank 1: it has opened the shards of rank 0");

  RwContextOptions options = { sizeof options, .n_threads = rank == 1 ? 1000 : 1 };
  check_cannot_join (path, plan, rank, &options, RW_ERROR_LIMIT, "rank 1: 1000 threads");

  if (rank == 1)
    export_counting_model (WEIGHTED,
                           &(RwExportOptions){ .layout = &(RwRowLayout){ RW_ROW_LAYOUT_FP16 } });
  check_cannot_join (path, plan, rank, NULL, RW_ERROR_INVALID, "rank 1: its model, ");
}

static void
test_agreeing_on_a_step_of_the_callers (void)
{
  GError *error = NULL;
  CHECK (rw_mpi_agree (MPI_COMM_WORLD, TRUE, &error) && error == NULL);

  if (rank == 1)
    g_set_error_literal (&error, G_FILE_ERROR, G_FILE_ERROR_ACCES, "not allowed");
  CHECK (!rw_mpi_agree (MPI_COMM_WORLD, rank != 1, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "rank 1: not allowed");

  CHECK (!rw_mpi_agree (MPI_COMM_WORLD, rank != 1, rank != 1 ? &error : NULL));
  if (rank != 1)
    CHECK_ERROR (error, RW_ERROR_INVALID, "rank 1: it failed");
}

static gboolean
is_stopped (int process)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/status", process);
  g_autofree char *status = NULL;
  REQUIRE (g_file_get_contents (path, &status, NULL, NULL));
  return strstr (status, "State:\tT") != NULL;
}

/* It comes last, since no call works after it. */
static void
test_a_stopped_rank_times_the_others_out (void)
{
#ifdef __SANITIZE_ADDRESS__
  __lsan_disable (); /* the buffers of a wait that timed out are left to MPI */
#endif
  g_autoptr (RwShardedContext) context
      = open_sharded_by (export_counting_model (WEIGHTED, NULL), RW_SHARDING_ROW, &rw_device_cpu,
                         (RwContextOptions){ 0 });
  check_goes_on (context);
  CHECK_INT (rw_mpi_get_timeout (), 60000);
  rw_mpi_set_timeout (300);

  int stopped = getpid ();
  MPI_Bcast (&stopped, 1, MPI_INT, 1, MPI_COMM_WORLD);
  if (rank == 1)
    {
      raise (SIGSTOP);
      return;
    }
  while (rank == 0 && !is_stopped (stopped))
    g_usleep (1000);

  GError *error = NULL;
  CHECK (!rw_sharded_context_forward (context, NULL, NULL, 0, &error));
  CHECK_ERROR (error, RW_ERROR_TIMEOUT, "after 0.3 s", rank == 0 ? "for rank 1" : "for rank");
  CHECK (!rw_sharded_context_forward (context, NULL, NULL, 0, &error));
  CHECK_ERROR (error, RW_ERROR_TIMEOUT, "an earlier wait");
  CHECK (!rw_mpi_agree (MPI_COMM_WORLD, TRUE, &error));
  CHECK_ERROR (error, RW_ERROR_TIMEOUT, "an earlier wait");
  if (rank == 0)
    kill (stopped, SIGCONT);
}

RANKS_TEST_MAIN (RW_TEST (test_mapped_shards_outlast_their_files_contents),
                 RW_TEST (test_a_bad_batch_on_one_rank),
                 RW_TEST (test_the_lowest_rank_is_heard_even_if_it_takes_no_error),
                 RW_TEST (test_an_exchange_past_what_mpi_can_count),
                 RW_TEST (test_no_memory_on_the_rank_that_answers),
                 RW_TEST (test_a_file_that_one_rank_lacks),
                 RW_TEST (test_ranks_that_do_not_belong_together),
                 RW_TEST (test_agreeing_on_a_step_of_the_callers),
                 RW_TEST (test_a_stopped_rank_times_the_others_out))
