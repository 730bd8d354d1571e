/* Waiting for other ranks, with a time-out. MPI's blocking calls have none. */
#pragma once

#include <recwire/rw-mpi.h>

/* How many time-outs a wait may last. A rank may take far longer over its share of a model, or a
 * step of the caller's, than over a batch. */
typedef enum
{
  RW_PATIENCE_FOR_A_PASS = 1,
  RW_PATIENCE_FOR_SETTING_UP = 30,
} RwPatience;

#define RW_SOME_RANK (-1)

/* Each of these replaces @error. Calls return errors only if the communicator's handler lets them;
 * by default, MPI ends the job. */
gboolean rw_mpi_check (int status, GError **error);

/* Fails once any wait of this process has timed out. MPI cannot call a transfer off, so the buffers
 * of such a wait are never freed or written again. */
gboolean rw_mpi_check_in_touch (GError **error);

/* @peer is the rank that @request waits for, or %RW_SOME_RANK. */
gboolean rw_mpi_wait_for (MPI_Request *request, int peer, RwPatience patience, GError **error);

/* MPI_Allreduce() in place. */
gboolean rw_mpi_reduce (MPI_Comm comm, gpointer values, int count, MPI_Datatype type, MPI_Op op,
                        RwPatience patience, GError **error);
