/* One rank of `./dev bench sharding`: bench-sharding M.rwm PLAN.json IDS...
 *
 * IDS is the length of each feature's bags, and feature i reads table i. Each rank prints a line of
 * JSON with its memory, and the time of its own batches: sharded, and then on the whole model. All
 * ranks run at once both times, so both have the same cores. */
#include <recwire/rw-mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Batches rotate, so that no call finds the last one's rows in a cache. */
#define SAMPLES_IN_ROTATION 4096
#define N_ROUNDS 5

static const gsize batch_sizes[] = { 16, 2048 };

typedef struct
{
  const RwModelDescription *model;
  char **ids_per_bag;
  RwShardedContext *sharded;
  RwContext *whole;
} Bench;

typedef struct
{
  GPtrArray *batches;
  RwKeyedTensor *output;
} Work;

static GError *error;

#define NEED(result) ((result) ? (void) 0 : die ())

G_GNUC_NORETURN static void
die (void)
{
  fprintf (stderr, "bench-sharding: %s\n", error->message);
  MPI_Abort (MPI_COMM_WORLD, EXIT_FAILURE);
  abort ();
}

static gint64
measure_resident_bytes (void)
{
  g_autofree char *statm = NULL;
  NEED (g_file_get_contents ("/proc/self/statm", &statm, NULL, &error));
  return g_ascii_strtoll (strchr (statm, ' '), NULL, 10) * sysconf (_SC_PAGESIZE);
}

static RwKeyedJaggedTensor *
new_batch (const Bench *bench, gsize batch_size, GRand *rand)
{
  gsize n_keys = bench->model->features.length, n_bags = n_keys * batch_size;
  g_autofree const char **keys = g_new (const char *, n_keys);
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (gint32)); /* the lengths, then the ids */
  g_array_set_size (numbers, n_bags);
  for (gsize key = 0; key < n_keys; key++)
    {
      keys[key] = bench->model->features.items[key].name.data;
      gint32 length = (gint32) g_ascii_strtoll (bench->ids_per_bag[key], NULL, 10);
      for (gsize i = 0; i < batch_size; i++)
        g_array_index (numbers, gint32, key * batch_size + i) = length;
      for (gsize i = 0; i < batch_size * length; i++)
        {
          gint32 id = g_rand_int_range (rand, 0, (gint32) bench->model->blobs.items[key].rows);
          g_array_append_val (numbers, id);
        }
    }

  const gint32 *lengths = (const gint32 *) numbers->data;
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = n_keys,
    .lengths = RW_TENSOR (lengths, n_bags),
    .values = RW_TENSOR (lengths + n_bags, numbers->len - n_bags),
    .owner = numbers,
    .release = (GDestroyNotify) g_array_unref,
  };
  RwKeyedJaggedTensor *batch = rw_kjt_new (&parts, &error);
  NEED (batch);
  return batch;
}

static Work
prepare_work (const Bench *bench, const RwModel *model, gsize batch_size, GRand *rand)
{
  Work work = {
    .batches = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_kjt_unref),
    .output = rw_model_new_output (model, 0, batch_size, &rw_device_cpu, &error),
  };
  NEED (work.output);
  for (gsize i = 0; i < SAMPLES_IN_ROTATION / batch_size; i++)
    g_ptr_array_add (work.batches, new_batch (bench, batch_size, rand));

  /* So that it is resident before anything is measured. */
  const DLTensor *values = rw_keyed_tensor_get_values (work.output);
  memset (values->data, 1, values->shape[0] * values->shape[1] * sizeof (float));
  return work;
}

/* Returns: the seconds a call, from when all ranks start until the last has finished. */
static double
time_round (const Bench *bench, Work work, gboolean is_sharded)
{
  const DLTensor *output = rw_keyed_tensor_get_values (work.output);
  MPI_Barrier (MPI_COMM_WORLD);
  double start = MPI_Wtime ();
  for (guint i = 0; i < work.batches->len; i++)
    NEED (
        is_sharded
            ? rw_sharded_context_forward (bench->sharded, work.batches->pdata[i], output, 1, &error)
            : rw_context_forward (bench->whole, work.batches->pdata[i], output, 1, &error));
  MPI_Barrier (MPI_COMM_WORLD);
  return (MPI_Wtime () - start) / work.batches->len;
}

/* The two take turns, so that a busy moment on the machine falls on both. */
static void
append_times (GString *json, const Bench *bench, Work work, gsize batch_size)
{
  g_string_append_printf (json, "\"%zu\": [", batch_size);
  for (int i = 0; i < N_ROUNDS; i++)
    {
      double sharded = time_round (bench, work, TRUE), whole = time_round (bench, work, FALSE);
      g_string_append_printf (json, "%s[%g, %g]", i > 0 ? ", " : "", sharded, whole);
    }
  g_string_append (json, "]");
}

static const RwShardPlan *
read_plan (const char *path, RwArena *arena)
{
  g_autofree char *json = NULL;
  gsize size;
  NEED (g_file_get_contents (path, &json, &size, &error));
  const RwShardPlan *plan
      = rw_shard_plan_decode (json, size, RW_PROTOCOL_JSON, NULL, arena, &error);
  NEED (plan);
  return plan;
}

static void
run (const char *path, const char *plan_path, char **ids_per_bag, int rank)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = read_plan (plan_path, arena);
  g_autoptr (RwModel) meta = rw_model_open (path, &rw_device_meta, &error);
  NEED (meta);
  Bench bench = { rw_model_describe (meta, NULL, arena, &error), ids_per_bag, NULL, NULL };
  NEED (bench.model);
  const RwRankDescriptions *ranks = rw_model_describe_shards (meta, plan, arena, &error);
  NEED (ranks);

  g_autoptr (GRand) rand = g_rand_new_with_seed (rank);
  Work works[G_N_ELEMENTS (batch_sizes)];
  for (gsize i = 0; i < G_N_ELEMENTS (works); i++)
    works[i] = prepare_work (&bench, meta, batch_sizes[i], rand);

  /* Prefaulting makes every page that could ever be read count from the start. */
  const RwOpenOptions options = { .device = &rw_device_cpu, .load = RW_LOAD_PREFAULT };
  gint64 before = measure_resident_bytes ();
  g_autoptr (RwModelShard) shard = rw_mpi_shard_open (MPI_COMM_WORLD, path, plan, &options, &error);
  NEED (shard);
  g_autoptr (RwShardedContext) sharded = rw_mpi_context_new (MPI_COMM_WORLD, shard, NULL, &error);
  NEED (bench.sharded = sharded);
  gint64 loaded = measure_resident_bytes ();
  for (gsize i = 0; i < G_N_ELEMENTS (works); i++)
    time_round (&bench, works[i], TRUE);

  g_autoptr (GString) json = g_string_new (NULL);
  g_string_printf (json,
                   "{\"rank\": %d, \"share\": %" G_GINT64_FORMAT ", \"loaded\": %" G_GINT64_FORMAT
                   ", \"workspace\": %" G_GINT64_FORMAT,
                   rank, ranks->items[rank].bytes, loaded - before,
                   measure_resident_bytes () - loaded);

  g_autoptr (RwModel) model = rw_model_open_with_options (path, &options, &error);
  NEED (model);
  g_autoptr (RwContext) whole = rw_context_new (model, NULL, &error);
  NEED (bench.whole = whole);
  for (gsize i = 0; i < G_N_ELEMENTS (works); i++)
    {
      append_times (g_string_append (json, ", "), &bench, works[i], batch_sizes[i]);
      g_ptr_array_unref (works[i].batches);
      rw_keyed_tensor_unref (works[i].output);
    }
  printf ("%s}\n", json->str);
}

int
main (int argc, char **argv)
{
  if (argc < 4)
    {
      fputs ("Run ./dev bench sharding.\n", stderr);
      return 2;
    }

  int rank;
  MPI_Init (NULL, NULL);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  run (argv[1], argv[2], argv + 3, rank);
  MPI_Finalize ();
  return 0;
}
