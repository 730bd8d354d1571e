/* What the tests that run on every rank share.
 *
 * All ranks draw the same random numbers, and so make the same models, plans and batches. Each can
 * then work out alone, on the whole model, what any rank should get. */
#pragma once

#include "tests/runtime/matrices.h"
#include "tests/runtime/random-model.h"

#include <recwire/rw-mpi.h>

extern int rank, n_ranks;

/* As RW_TEST_MAIN, under mpirun. Only rank 0 reports on standard output. */
#define RANKS_TEST_MAIN(...)                                       \
  int main (int argc, char **argv)                                 \
  {                                                                \
    const RwTestCase cases[] = { __VA_ARGS__ };                    \
    return run_on_ranks (argc, argv, cases, G_N_ELEMENTS (cases)); \
  }

int run_on_ranks (int argc, char **argv, const RwTestCase *cases, gsize n_cases);

/* The planner's, for the model file at @path. @sharding is nullable. */
RwShardPlan *plan_file (const char *path, const RwSharding *sharding, RwArena *arena);

/* Cuts every table of the file the one way. */
RwShardedContext *open_sharded_by (const char *path, RwSharding sharding, const RwDevice *device,
                                   RwContextOptions options);

/* Runs this rank's of @batches, any of which may be NULL, and checks that it gets the outputs,
 * counts or error that @whole gives. Returns whether the call succeeded. */
gboolean check_against_whole (RwShardedContext *sharded, RwContext *whole,
                              RwKeyedJaggedTensor *const *batches);

/* Tries a random model, plan, options and batches. @choose_device is asked where a rank keeps its
 * shards, and where it has each batch. Returns how many calls succeeded. */
int check_random_model (RwDevice (*choose_device) (void));
