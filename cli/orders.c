#include "orders.h"

#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

/* Every other rank times out at about the same moment, so they let rank 0 speak first. */
#define TIME_FOR_RANK_0 G_TIME_SPAN_SECOND

#define BEATS_PER_TIMEOUT 4

static GMutex mpi_lock;
static gboolean is_away;

void
end_job_if_timed_out (const GError *error)
{
  if (!g_error_matches (error, RW_ERROR, RW_ERROR_TIMEOUT))
    return;

  int rank;
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  g_usleep (rank > 0 ? TIME_FOR_RANK_0 : 0);
  fprintf (stderr, "%s: rank %d: %s; --timeout allows longer\n", g_get_application_name (), rank,
           error->message);
  MPI_Abort (MPI_COMM_WORLD, EXIT_FAILURE);
}

void
wait_or_end_job (MPI_Request *request)
{
  g_autoptr (GError) error = NULL;
  rw_mpi_wait (request, &error);
  end_job_if_timed_out (error);
}

Order
share_order (Order order)
{
  int shared = (int) order;
  MPI_Request request;
  MPI_Iallreduce (MPI_IN_PLACE, &shared, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  wait_or_end_job (&request);
  return (Order) shared;
}

static gpointer
keep_beating (G_GNUC_UNUSED gpointer unused)
{
  for (;;)
    {
      g_usleep (rw_mpi_get_timeout () * G_TIME_SPAN_MILLISECOND / BEATS_PER_TIMEOUT);
      g_mutex_lock (&mpi_lock);
      if (is_away)
        share_order (NO_ORDER);
      g_mutex_unlock (&mpi_lock);
    }
  return NULL;
}

void
leave_ranks_waiting (void)
{
  static GThread *heart;
  g_mutex_lock (&mpi_lock);
  is_away = TRUE;
  g_mutex_unlock (&mpi_lock);
  if (heart == NULL)
    heart = g_thread_try_new ("heartbeat", keep_beating, NULL, NULL);
}

void
return_to_ranks (void)
{
  g_mutex_lock (&mpi_lock);
  is_away = FALSE;
  g_mutex_unlock (&mpi_lock);
}
