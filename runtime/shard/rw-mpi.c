/* RwPeers on MPI. It moves bytes and errors, and knows nothing of what they mean. */
#include "runtime/shard/rw-mpi-wait.h"
#include "runtime/shard/rw-peers.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwPeers parent;
  MPI_Comm comm;
  MPI_Datatype unit;     /* counts are ints, so they count these and not bytes */
  MPI_Request *requests; /* two for each rank */
} MpiPeers;

static gboolean
find_place (MPI_Comm comm, int *rank, int *n_ranks, GError **error)
{
  return rw_mpi_check (MPI_Comm_rank (comm, rank), error)
         && rw_mpi_check (MPI_Comm_size (comm, n_ranks), error);
}

/* Replaces each rank's error with that of @root. The others add only zeros. */
static void
spread_error (MPI_Comm comm, int rank, int root, GError **error)
{
  g_autofree char *message = NULL;
  int head[2] = { 0, 0 }; /* the code, and the message's size */
  if (rank == root)
    {
      const GError *cause = error != NULL ? *error : NULL;
      message = g_strdup_printf ("rank %d: %s", rank, cause != NULL ? cause->message : "it failed");
      head[0] = cause != NULL && cause->domain == RW_ERROR ? cause->code : RW_ERROR_INVALID;
      head[1] = (int) MIN (strlen (message), G_MAXINT);
    }
  if (!rw_mpi_reduce (comm, head, 2, MPI_INT, MPI_BOR, RW_PATIENCE_FOR_A_PASS, error))
    return;

  if (rank != root)
    message = g_malloc0 ((gsize) head[1] + 1);
  if (!rw_mpi_reduce (comm, message, head[1], MPI_BYTE, MPI_BOR, RW_PATIENCE_FOR_A_PASS, error))
    return;
  g_clear_error (error);
  rw_set_error (error, head[0], "%s", message);
}

static gboolean
agree_within (MPI_Comm comm, gboolean ok, RwPatience patience, GError **error)
{
  int rank, n_ranks;
  if (!find_place (comm, &rank, &n_ranks, error))
    return FALSE;

  int first_failed = ok ? n_ranks : rank;
  if (!rw_mpi_reduce (comm, &first_failed, 1, MPI_INT, MPI_MIN, patience, error))
    return FALSE;
  if (first_failed < n_ranks)
    spread_error (comm, rank, first_failed, error);
  return ok && first_failed == n_ranks;
}

gboolean
rw_mpi_agree (MPI_Comm comm, gboolean ok, GError **error)
{
  return agree_within (comm, ok, RW_PATIENCE_FOR_SETTING_UP, error);
}

static gboolean
agree (RwPeers *peers, gboolean ok, GError **error)
{
  return agree_within (((MpiPeers *) peers)->comm, ok, RW_PATIENCE_FOR_A_PASS, error);
}

/* The bytes before a rank's part of a buffer, and the units in that part. */
static gsize
find_start (const gsize *starts, gsize rank)
{
  return starts != NULL ? starts[rank] : rank * RW_EXCHANGE_UNIT;
}

static int
count_units (const gsize *starts, gsize rank)
{
  return (int) ((find_start (starts, rank + 1) - find_start (starts, rank)) / RW_EXCHANGE_UNIT);
}

/* Each rank starts with its neighbour, so that they do not all turn to one at once. */
static int
find_peer (const RwPeers *peers, guint distance)
{
  return (int) ((peers->rank + distance) % peers->n_ranks);
}

/* Unlike MPI_Ialltoallv(), separate messages show which rank a time-out waited for. */
static gboolean
exchange (RwPeers *peers, gconstpointer sent, const gsize *sent_starts, gpointer received,
          const gsize *received_starts, GError **error)
{
  MpiPeers *self = (MpiPeers *) peers;
  MPI_Request *receives = self->requests, *sends = self->requests + peers->n_ranks;
  gboolean ok = rw_mpi_check_in_touch (error);
  for (guint i = 1; ok && i < peers->n_ranks; i++)
    {
      int peer = find_peer (peers, i);
      int n_in = count_units (received_starts, peer), n_out = count_units (sent_starts, peer);
      receives[i] = sends[i] = MPI_REQUEST_NULL;
      ok = (n_in == 0
            || rw_mpi_check (MPI_Irecv ((guint8 *) received + find_start (received_starts, peer),
                                        n_in, self->unit, peer, 0, self->comm, &receives[i]),
                             error))
           && (n_out == 0
               || rw_mpi_check (MPI_Isend ((const guint8 *) sent + find_start (sent_starts, peer),
                                           n_out, self->unit, peer, 0, self->comm, &sends[i]),
                                error));
    }

  for (guint i = 1; ok && i < peers->n_ranks; i++)
    ok = rw_mpi_wait_for (&receives[i], find_peer (peers, i), RW_PATIENCE_FOR_A_PASS, error)
         && rw_mpi_wait_for (&sends[i], find_peer (peers, i), RW_PATIENCE_FOR_A_PASS, error);
  return ok;
}

static void
free_peers (RwPeers *peers)
{
  MpiPeers *self = (MpiPeers *) peers;
  if (!rw_mpi_check_in_touch (NULL))
    return; /* MPI may still be using all of this */

  int is_finalized;
  MPI_Finalized (&is_finalized);
  if (!is_finalized && self->unit != MPI_DATATYPE_NULL)
    MPI_Type_free (&self->unit);
  if (!is_finalized && self->comm != MPI_COMM_NULL)
    MPI_Comm_free (&self->comm);
  g_free (self->requests);
  g_free (self);
}

RwShardedContext *
rw_mpi_context_new (MPI_Comm comm, RwModelShard *shard, const RwContextOptions *options,
                    GError **error)
{
  g_return_val_if_fail (shard != NULL, NULL);

  int rank, n_ranks;
  if (!find_place (comm, &rank, &n_ranks, error) || !rw_mpi_agree (comm, TRUE, error))
    return NULL;

  MpiPeers *self = g_new (MpiPeers, 1);
  *self = (MpiPeers){
    .parent = { rank, n_ranks, exchange, agree, rw_mpi_check_in_touch, free_peers },
    .comm = MPI_COMM_NULL,
    .unit = MPI_DATATYPE_NULL,
    .requests = g_new (MPI_Request, 2 * (gsize) n_ranks),
  };
  if (rw_mpi_check (MPI_Comm_idup (comm, &self->comm, self->requests), error)
      && rw_mpi_wait (self->requests, error)
      && rw_mpi_check (MPI_Type_contiguous (RW_EXCHANGE_UNIT, MPI_BYTE, &self->unit), error)
      && rw_mpi_check (MPI_Type_commit (&self->unit), error))
    return rw_sharded_context_new (&self->parent, shard, options, error);

  free_peers (&self->parent);
  return NULL;
}

/* Splitting has no form that does not block, so all the ranks are first known to be there. */
static gboolean
find_rank_on_host (MPI_Comm comm, int *rank, GError **error)
{
  MPI_Comm host;
  return rw_mpi_agree (comm, TRUE, error)
         && rw_mpi_check (MPI_Comm_split_type (comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
                          error)
         && rw_mpi_check (MPI_Comm_rank (host, rank), error)
         && rw_mpi_check (MPI_Comm_free (&host), error);
}

/* With no usable GPU the choice is left open, for opening to say what is wrong. */
static gint32
choose_gpu (int rank_on_host)
{
  g_autoptr (GArray) usable = g_array_new (FALSE, FALSE, sizeof (gint32));
  for (gint32 id = 0; (gsize) id < rw_get_n_gpus (NULL); id++)
    if (rw_get_gpu_info (id)->problem == NULL)
      g_array_append_val (usable, id);
  return usable->len > 0 ? g_array_index (usable, gint32, rank_on_host % usable->len)
                         : RW_DEVICE_ANY_ID;
}

static RwModelShard *
open_own_shard (const char *path, const RwShardPlan *plan, int rank, int n_ranks, int rank_on_host,
                const RwOpenOptions *given, GError **error)
{
  RwOpenOptions options = given != NULL ? *given : (RwOpenOptions){ 0 };
  if (plan->ranks != n_ranks)
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "the plan has \"ranks\": %d, but MPI started %d; use `mpirun -n %d`, or "
                         "plan again",
                         plan->ranks, n_ranks, plan->ranks);

  RwDevice gpu = { RW_DEVICE_TYPE_CUDA, RW_DEVICE_ANY_ID };
  if (options.device != NULL && options.device->type == gpu.type && options.device->id == gpu.id)
    {
      gpu.id = choose_gpu (rank_on_host);
      options.device = &gpu;
    }
  return rw_model_shard_open (path, plan, rank, &options, error);
}

RwModelShard *
rw_mpi_shard_open (MPI_Comm comm, const char *path, const RwShardPlan *plan,
                   const RwOpenOptions *options, GError **error)
{
  g_return_val_if_fail (path != NULL && plan != NULL, NULL);

  int rank, n_ranks, rank_on_host;
  if (!find_place (comm, &rank, &n_ranks, error) || !find_rank_on_host (comm, &rank_on_host, error))
    return NULL;

  GError *failure = NULL;
  g_autoptr (RwModelShard) shard
      = open_own_shard (path, plan, rank, n_ranks, rank_on_host, options, &failure);
  if (rw_mpi_agree (comm, shard != NULL, &failure))
    return g_steal_pointer (&shard);
  g_propagate_error (error, failure);
  return NULL;
}
