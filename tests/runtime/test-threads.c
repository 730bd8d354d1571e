/* Batches large enough to be split: threads, sharing, fork(), and allocation. */
#include "tests/runtime/allocations.h"
#include "tests/runtime/models.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_ROWS 1000
#define MAX_SAMPLES 600
#define MAX_LONG_BAG 40
#define WIDTH (128 + 2 * 24)

#define MODEL                                                                             \
  MODULE (                                                                                \
      "PooledEmbeddingArch",                                                              \
      "'tables': [" TABLE ("long", 1000, 128, ", 'data_type': 'INT4'") ", " TABLE (       \
          "short", 1000, 24, ", 'pooling': 'MEAN'") "], "                                 \
                                                    "'embedding_groups': [{'name': 'g', " \
                                                    "'features': ['short', 'long', 'short']}]")

typedef struct
{
  gint32 lengths[2 * MAX_SAMPLES], inverse[2 * MAX_SAMPLES];
  gint64 ids[MAX_SAMPLES * (MAX_LONG_BAG + 2)];
  gsize n_samples, n_ids;
  RwKeyedJaggedTensor *kjt;
} Batch;

static void
batch_free (Batch *self)
{
  rw_kjt_unref (self->kjt);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Batch, batch_free)

static Batch *
batch_new (gint32 n_samples, gboolean has_inverse)
{
  GRand *rand = rw_test_rand ();
  Batch *self = g_new0 (Batch, 1);
  self->n_samples = n_samples;
  for (gint32 bag = 0; bag < 2 * n_samples; bag++)
    {
      self->lengths[bag] = g_rand_int_range (rand, 0, bag < n_samples ? MAX_LONG_BAG + 1 : 3);
      self->inverse[bag] = g_rand_int_range (rand, 0, n_samples);
      for (gint32 i = 0; i < self->lengths[bag]; i++)
        self->ids[self->n_ids++] = g_rand_int_range (rand, 0, N_ROWS);
    }

  const char *keys[] = { "long", "short" };
  const DLTensor *inverse = RW_TENSOR (self->inverse, 2, n_samples);
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = 2,
    .values = RW_TENSOR (self->ids, self->n_ids),
    .lengths = RW_TENSOR (self->lengths, 2 * self->n_samples),
    .inverse_indices = has_inverse ? inverse : NULL,
    .inverse_keys = has_inverse ? keys : NULL,
    .n_inverse_keys = has_inverse ? 2 : 0,
  };
  GError *error = NULL;
  self->kjt = rw_kjt_new (&parts, &error);
  REQUIRE_OK (self->kjt, error);
  return self;
}

/* Returns: (nullable): the output's bytes. Any that forward leaves unwritten differ from run to
 * run. */
static GBytes *
forward (RwContext *context, const Batch *batch, GError **error)
{
  static gint n_calls;
  gsize size = batch->n_samples * WIDTH * sizeof (float);
  float *output = memset (g_malloc (size), g_atomic_int_add (&n_calls, 1), size);
  g_autoptr (GBytes) bytes = g_bytes_new_take (output, size);
  if (!rw_context_forward (context, batch->kjt, RW_TENSOR (output, batch->n_samples, WIDTH), 1,
                           error))
    return NULL;
  return g_steal_pointer (&bytes);
}

static gboolean
gives (RwContext *context, const Batch *batch, GBytes *expected)
{
  g_autoptr (GBytes) output = forward (context, batch, NULL);
  return output != NULL && expected != NULL && g_bytes_equal (output, expected);
}

static void
threads_change_no_bit (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, NULL);
  g_autoptr (RwContext) alone = new_context (model, (RwContextOptions){ 0 });
  for (guint n_threads = 2; n_threads <= 5; n_threads++)
    {
      g_autoptr (RwContext) team
          = new_context (model, (RwContextOptions){ .n_threads = n_threads });
      for (int round = 0; round < 10; round++)
        {
          g_autoptr (Batch) batch
              = batch_new (g_rand_int_range (rw_test_rand (), 1, MAX_SAMPLES), round % 2);
          g_autoptr (GBytes) expected = forward (alone, batch, NULL);
          CHECK (gives (team, batch, expected));
        }
    }
}

static void
threads_report_the_first_bad_id_and_count_them_all (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, NULL);
  g_autoptr (Batch) batch = batch_new (MAX_SAMPLES, FALSE);
  for (gsize i = 1; i <= 50; i++)
    batch->ids[100 * i] = N_ROWS + (gint64) i;

  g_autoptr (RwContext) strict = new_context (model, (RwContextOptions){ .n_threads = 4 });
  GError *error = NULL;
  CHECK (forward (strict, batch, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_BAD_ID, "id 1001 ");

  g_autoptr (RwContext) skip
      = new_context (model, (RwContextOptions){ .n_threads = 4, .bad_ids = RW_BAD_IDS_SKIP });
  g_autoptr (GBytes) output = forward (skip, batch, &error);
  REQUIRE_OK (output, error);
  CHECK_INT (rw_context_get_n_bad_ids (skip), 50);
}

typedef struct
{
  RwModel *model;
  const Batch *batch;
  GBytes *expected;
} Request;

static void *
serve (void *data)
{
  const Request *request = data;
  RwContextOptions options = { .size = sizeof options, .n_threads = 2 };
  g_autoptr (RwContext) context = rw_context_new (request->model, &options, NULL);
  gboolean agrees = context != NULL;
  for (int round = 0; agrees && round < 20; round++)
    agrees = gives (context, request->batch, request->expected);
  return GINT_TO_POINTER (agrees);
}

static void
threads_share_a_model_and_a_batch (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (Batch) batch = batch_new (MAX_SAMPLES, TRUE);
  g_autoptr (GBytes) expected = forward (context, batch, NULL);

  Request request = { model, batch, expected };
  pthread_t servers[3];
  for (gsize i = 0; i < G_N_ELEMENTS (servers); i++)
    REQUIRE (pthread_create (&servers[i], NULL, serve, &request) == 0);
  for (gsize i = 0; i < G_N_ELEMENTS (servers); i++)
    {
      void *agreed;
      CHECK (pthread_join (servers[i], &agreed) == 0 && agreed != NULL);
    }
}

static void
a_context_works_after_fork (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ .n_threads = 3 });
  g_autoptr (Batch) batch = batch_new (MAX_SAMPLES, FALSE);
  g_autoptr (GBytes) expected = forward (context, batch, NULL);

  pid_t child = fork ();
  if (child == 0)
    {
      gboolean agrees = gives (context, batch, expected);
      rw_context_unref (context);
      _exit (!agrees);
    }
  int status;
  REQUIRE (waitpid (child, &status, 0) == child);
  CHECK_INT (status, 0);
}

static guint64
allocations_in_forward (RwContext *context, const Batch *batch)
{
  static float output[MAX_SAMPLES * WIDTH];
  GError *error = NULL;
  guint64 before = count_allocations ();
  REQUIRE_OK (rw_context_forward (context, batch->kjt, RW_TENSOR (output, batch->n_samples, WIDTH),
                                  1, &error),
              error);
  return count_allocations () - before;
}

static void
forward_within_bounds_never_allocates (void)
{
  RwBounds bounds = { .max_batch = MAX_SAMPLES, .max_ids = MAX_LONG_BAG, .has.max_ids = true };
  g_autoptr (RwModel) model = open_counting_model (MODEL, &(RwExportOptions){ .bounds = &bounds });
  for (guint n_threads = 1; n_threads <= 2; n_threads++)
    {
      g_autoptr (RwContext) context
          = new_context (model, (RwContextOptions){ .n_threads = n_threads });
      for (gint32 n_samples = 6; n_samples <= MAX_SAMPLES; n_samples *= 10)
        for (int has_inverse = 0; has_inverse <= 1; has_inverse++)
          {
            g_autoptr (Batch) batch = batch_new (n_samples, has_inverse);
            CHECK_INT (allocations_in_forward (context, batch), 0);
          }
    }
}

static void
without_bounds_the_workspace_grows_once (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, NULL);
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (Batch) small = batch_new (5, TRUE);
  g_autoptr (Batch) large = batch_new (MAX_SAMPLES, TRUE);

  /* The offsets, and the pooled blocks. */
  CHECK_INT (allocations_in_forward (context, small), 2);
  CHECK_INT (allocations_in_forward (context, large), 2);
  CHECK_INT (allocations_in_forward (context, large), 0);
  CHECK_INT (allocations_in_forward (context, small), 0);
}

static void
check_remap_allocations (const RwBounds *bounds)
{
  g_autoptr (RwModel) model = open_counting_model (SEQUENCE_AND_RAW_IDS, NULL);
  g_autoptr (RwContext) context
      = new_context (model, (RwContextOptions){ .n_threads = 2, .bounds = bounds });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (
      "{'keys': ['user', 'word'], 'lengths': [2, 1, 0, 3], 'values': [2, 4, -7, 3, 0, 1]}");
  for (int call = 0; call < 2; call++)
    {
      float words[] = { -1, -1, -1, -1 }, users[] = { -1, -1, -1 };
      const DLTensor outputs[] = { *RW_TENSOR (words, 3, 1), *RW_TENSOR (users, 2, 1) };
      GError *error = NULL;
      guint64 before = count_allocations ();
      REQUIRE_OK (rw_context_forward (context, batch, outputs, 2, &error), error);
      CHECK_INT (count_allocations () > before, call == 0 && bounds == NULL);
      CHECK (words[0] == 4 && words[1] == 1 && words[2] == 2 && words[3] == -1);
      CHECK (users[0] == 5 && users[1] == 4 && users[2] == -1);

      CHECK (
          !rw_context_forward (context, batch, (DLTensor[]){ outputs[1], outputs[1] }, 2, &error));
      CHECK_ERROR (error, RW_ERROR_SHAPE, "output 'word'", "[3, 1]");
    }
}

static void
sequences_and_raw_ids_allocate_nothing_once_warm (void)
{
  check_remap_allocations (NULL);
}

static void
sequences_and_raw_ids_allocate_nothing_within_bounds (void)
{
  check_remap_allocations (&(RwBounds){ .max_batch = 3, .max_ids = 1, .has.max_ids = true });
}

RW_TEST_MAIN (RW_TEST (threads_change_no_bit),
              RW_TEST (threads_report_the_first_bad_id_and_count_them_all),
              RW_TEST (threads_share_a_model_and_a_batch), RW_TEST (a_context_works_after_fork),
              RW_TEST (forward_within_bounds_never_allocates),
              RW_TEST (without_bounds_the_workspace_grows_once),
              RW_TEST (sequences_and_raw_ids_allocate_nothing_once_warm),
              RW_TEST (sequences_and_raw_ids_allocate_nothing_within_bounds))
