#include "runtime/shard/rw-mpi-wait.h"

#include "runtime/wire/rw-fail.h"

#include <stdatomic.h>

#define DEFAULT_TIMEOUT_MS 60000

/* A longer gap between two polls means that this process was stopped itself, perhaps with its whole
 * job, so it does not count against the others. */
#define LONGEST_COUNTED_GAP (100 * G_TIME_SPAN_MILLISECOND)

static atomic_uint timeout_ms = DEFAULT_TIMEOUT_MS;
static atomic_bool has_timed_out;

void
rw_mpi_set_timeout (guint milliseconds)
{
  timeout_ms = milliseconds > 0 ? milliseconds : DEFAULT_TIMEOUT_MS;
}

guint
rw_mpi_get_timeout (void)
{
  return timeout_ms;
}

gboolean
rw_mpi_check (int status, GError **error)
{
  if (status == MPI_SUCCESS)
    return TRUE;

  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string (status, text, &length);
  g_clear_error (error);
  return rw_fail (error, RW_ERROR_IO, "MPI failed: %s", text);
}

gboolean
rw_mpi_check_in_touch (GError **error)
{
  if (!has_timed_out)
    return TRUE;
  g_clear_error (error);
  return rw_fail (error, RW_ERROR_TIMEOUT,
                  "an earlier wait for another rank timed out, so the job must be started again");
}

static gboolean
time_out (int peer, gint64 limit, GError **error)
{
  has_timed_out = true;
  g_autofree char *name
      = peer != RW_SOME_RANK ? g_strdup_printf ("rank %d", peer) : g_strdup ("another rank");
  g_clear_error (error);
  return rw_fail (error, RW_ERROR_TIMEOUT, "timed out after %g s of waiting for %s",
                  (double) limit / G_TIME_SPAN_SECOND, name);
}

/* It polls, as MPI's own waits do: that is what moves the bytes. */
gboolean
rw_mpi_wait_for (MPI_Request *request, int peer, RwPatience patience, GError **error)
{
  gint64 limit = (gint64) timeout_ms * patience * G_TIME_SPAN_MILLISECOND;
  for (gint64 waited = 0, then = g_get_monotonic_time (); waited < limit;)
    {
      int is_done;
      if (!rw_mpi_check (MPI_Test (request, &is_done, MPI_STATUS_IGNORE), error))
        return FALSE;
      if (is_done)
        return TRUE;

      gint64 now = g_get_monotonic_time ();
      waited += MIN (now - then, LONGEST_COUNTED_GAP);
      then = now;
    }
  return time_out (peer, limit, error);
}

gboolean
rw_mpi_wait (MPI_Request *request, GError **error)
{
  g_return_val_if_fail (request != NULL, FALSE);

  return rw_mpi_check_in_touch (error)
         && rw_mpi_wait_for (request, RW_SOME_RANK, RW_PATIENCE_FOR_A_PASS, error);
}

gboolean
rw_mpi_reduce (MPI_Comm comm, gpointer values, int count, MPI_Datatype type, MPI_Op op,
               RwPatience patience, GError **error)
{
  int item_size;
  if (!rw_mpi_check_in_touch (error) || !rw_mpi_check (MPI_Type_size (type, &item_size), error))
    return FALSE;

  /* After a failure, MPI may still write to this copy. */
  gsize size = (gsize) count * item_size;
  gpointer copy = g_memdup2 (values, size);
  MPI_Request request;
  if (!rw_mpi_check (MPI_Iallreduce (MPI_IN_PLACE, copy, count, type, op, comm, &request), error)
      || !rw_mpi_wait_for (&request, RW_SOME_RANK, patience, error))
    return FALSE;

  memcpy (values, copy, size);
  g_free (copy);
  return TRUE;
}
