/* Spreads the demo's model over the ranks, each of which pools a sample of its own:
 * mpirun -n 3 sharded MODEL.rwm */
#include <recwire/rw-mpi.h>
#include <stdio.h>

static gboolean
pool_sample (const char *path, int rank, int n_ranks, GError **error)
{
  const char *keys[] = { "user", "movie", "watched", "genres" };
  const gint32 lengths[] = { 1, 1, 3, 2 };
  const gint64 ids[] = { rank % 10, 12, 2, 5, 17, 0, 4 };
  RwKjtParts parts = {
    .keys = keys,
    .n_keys = 4,
    .values = RW_TENSOR (ids, 7),
    .lengths = RW_TENSOR (lengths, 4),
  };

  /* Every rank makes the same plan. These steps are its own, so it must tell the others of them. */
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_meta, error);
  const RwShardPlan *plan
      = model ? rw_model_plan_shards (model, n_ranks, NULL, arena, error) : NULL;
  g_autoptr (RwKeyedJaggedTensor) batch = plan ? rw_kjt_new (&parts, error) : NULL;
  if (!rw_mpi_agree (MPI_COMM_WORLD, batch != NULL, error))
    return FALSE;

  /* These fail on all ranks or on none. */
  float pooled[16];
  g_autoptr (RwModelShard) shard = rw_mpi_shard_open (MPI_COMM_WORLD, path, plan, NULL, error);
  g_autoptr (RwShardedContext) context
      = shard ? rw_mpi_context_new (MPI_COMM_WORLD, shard, NULL, error) : NULL;
  if (!context || !rw_sharded_context_forward (context, batch, RW_TENSOR (pooled, 1, 16), 1, error))
    return FALSE;

  g_autoptr (GString) line = g_string_new (NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (pooled); i++)
    g_string_append_printf (line, " %g", pooled[i]);
  printf ("rank %d:%s\n", rank, line->str);
  return TRUE;
}

int
main (int argc, char **argv)
{
  int rank, n_ranks;
  MPI_Init (&argc, &argv);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);

  g_autoptr (GError) error = NULL;
  if (!pool_sample (argc > 1 ? argv[1] : "model.rwm", rank, n_ranks, &error) && rank == 0)
    fprintf (stderr, "%s\n", error->message);
  if (g_error_matches (error, RW_ERROR, RW_ERROR_TIMEOUT))
    MPI_Abort (MPI_COMM_WORLD, 1); /* MPI_Finalize() would wait for the missing rank */
  MPI_Finalize ();
  return error != NULL;
}
