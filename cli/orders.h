/* How rank 0 of `recwire-mpi` leads the others. Every function here is collective, and ends the job
 * if a rank does not answer in time. */
#pragma once

#include <recwire/rw-mpi.h>

typedef enum
{
  NO_ORDER,
  RUN_BATCH,
  SUCCEED,
  FAIL,
} Order;

/* Rank 0 gives @order, and the others give NO_ORDER. Returns: rank 0's. */
Order share_order (Order order);

void wait_or_end_job (MPI_Request *request);

/* @error is nullable. */
void end_job_if_timed_out (const GError *error);

/* Rank 0 may wait for its input or its reader for any length of time. Between these two calls, a
 * thread keeps telling the others that it is alive, so rank 0 must not call MPI itself. */
void leave_ranks_waiting (void);
void return_to_ranks (void);
