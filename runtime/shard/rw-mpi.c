/* RwPeers on MPI. It moves bytes and errors, and knows nothing of what they mean. */
#include "runtime/shard/rw-peers.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-mpi.h>

typedef struct
{
  RwPeers parent;
  MPI_Comm comm;
  MPI_Datatype unit; /* counts are ints, so they count these and not bytes */
  int *counts;       /* four arrays with a place for each rank */
} MpiPeers;

/* Calls return errors only if the communicator's handler lets them; by default, MPI ends the job.
 */
static gboolean
check (int status, GError **error)
{
  if (status == MPI_SUCCESS)
    return TRUE;

  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string (status, text, &length);
  g_clear_error (error);
  return rw_fail (error, RW_ERROR_IO, "MPI failed: %s", text);
}

static gboolean
find_place (MPI_Comm comm, int *rank, int *n_ranks, GError **error)
{
  return check (MPI_Comm_rank (comm, rank), error) && check (MPI_Comm_size (comm, n_ranks), error);
}

/* Replaces each rank's error with that of @root. */
static void
spread_error (MPI_Comm comm, int rank, int root, GError **error)
{
  g_autofree char *message = NULL;
  int head[2] = { RW_ERROR_INVALID, 0 }; /* the code, and the message's size */
  if (rank == root)
    {
      const GError *cause = error != NULL ? *error : NULL;
      message = g_strdup_printf ("rank %d: %s", rank, cause != NULL ? cause->message : "it failed");
      head[0] = cause != NULL && cause->domain == RW_ERROR ? cause->code : RW_ERROR_INVALID;
      head[1] = (int) MIN (strlen (message), G_MAXINT);
    }
  if (!check (MPI_Bcast (head, 2, MPI_INT, root, comm), error))
    return;

  if (rank != root)
    message = g_malloc0 ((gsize) head[1] + 1);
  if (!check (MPI_Bcast (message, head[1], MPI_CHAR, root, comm), error))
    return;
  g_clear_error (error);
  rw_set_error (error, head[0], "%s", message);
}

gboolean
rw_mpi_agree (MPI_Comm comm, gboolean ok, GError **error)
{
  int rank, n_ranks;
  if (!find_place (comm, &rank, &n_ranks, error))
    return FALSE;

  int own = ok ? n_ranks : rank, first_failed;
  if (!check (MPI_Allreduce (&own, &first_failed, 1, MPI_INT, MPI_MIN, comm), error))
    return FALSE;
  if (first_failed < n_ranks)
    spread_error (comm, rank, first_failed, error);
  return ok && first_failed == n_ranks;
}

static gboolean
agree (RwPeers *peers, gboolean ok, GError **error)
{
  return rw_mpi_agree (((MpiPeers *) peers)->comm, ok, error);
}

/* Fills @counts with the units of each rank's buffer, and then the unit at which each starts. */
static void
count_units (const RwPeers *peers, const gsize *starts, int *counts)
{
  for (gsize i = 0; i < peers->n_ranks; i++)
    {
      counts[i] = starts != NULL ? (int) ((starts[i + 1] - starts[i]) / RW_EXCHANGE_UNIT) : 1;
      counts[peers->n_ranks + i] = (int) (starts != NULL ? starts[i] / RW_EXCHANGE_UNIT : i);
    }
  counts[peers->rank] = 0;
}

static gboolean
exchange (RwPeers *peers, gconstpointer sent, const gsize *sent_starts, gpointer received,
          const gsize *received_starts, GError **error)
{
  MpiPeers *self = (MpiPeers *) peers;
  gsize n = peers->n_ranks;
  int *out = self->counts, *in = self->counts + 2 * n;
  count_units (peers, sent_starts, out);
  count_units (peers, received_starts, in);
  return check (
      MPI_Alltoallv (sent, out, out + n, self->unit, received, in, in + n, self->unit, self->comm),
      error);
}

static void
free_peers (RwPeers *peers)
{
  MpiPeers *self = (MpiPeers *) peers;
  int is_finalized;
  MPI_Finalized (&is_finalized);
  if (!is_finalized && self->unit != MPI_DATATYPE_NULL)
    MPI_Type_free (&self->unit);
  if (!is_finalized && self->comm != MPI_COMM_NULL)
    MPI_Comm_free (&self->comm);
  g_free (self->counts);
  g_free (self);
}

RwShardedContext *
rw_mpi_context_new (MPI_Comm comm, RwModelShard *shard, const RwContextOptions *options,
                    GError **error)
{
  g_return_val_if_fail (shard != NULL, NULL);

  int rank, n_ranks;
  if (!find_place (comm, &rank, &n_ranks, error))
    return NULL;

  MpiPeers *self = g_new (MpiPeers, 1);
  *self = (MpiPeers){
    .parent = { rank, n_ranks, exchange, agree, free_peers },
    .comm = MPI_COMM_NULL,
    .unit = MPI_DATATYPE_NULL,
    .counts = g_new (int, 4 * (gsize) n_ranks),
  };
  if (check (MPI_Comm_dup (comm, &self->comm), error)
      && check (MPI_Type_contiguous (RW_EXCHANGE_UNIT, MPI_BYTE, &self->unit), error)
      && check (MPI_Type_commit (&self->unit), error))
    return rw_sharded_context_new (&self->parent, shard, options, error);

  free_peers (&self->parent);
  return NULL;
}

static gboolean
find_rank_on_host (MPI_Comm comm, int *rank, GError **error)
{
  MPI_Comm host;
  return check (MPI_Comm_split_type (comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host), error)
         && check (MPI_Comm_rank (host, rank), error) && check (MPI_Comm_free (&host), error);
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
