/* How a job is cut up for threads. A poor cut gives right answers, so no other test sees it. */
#include "runtime/backend/rw-thread-pool.h"
#include "tests/support/rw-test.h"

#define MAX_LOOKUPS 4
#define MAX_BAGS 2048
#define MAX_THREADS 4
#define DIM 128

typedef struct
{
  RwPoolJob job;
  RwPoolLookup lookups[MAX_LOOKUPS];
  int64_t offsets[MAX_LOOKUPS][MAX_BAGS + 1];
  RwPoolPlace starts[RW_PIECES_PER_THREAD * MAX_THREADS + 1];
} Case;

static Case *
case_new (void)
{
  Case *self = g_new0 (Case, 1);
  self->job.lookups = self->lookups;
  return self;
}

/* Each bag of the first half has @early ids, and each of the rest @late. */
static void
add_lookup (Case *self, gsize n_bags, int64_t early, int64_t late)
{
  gsize index = self->job.n_lookups++;
  int64_t *offsets = self->offsets[index];

  offsets[0] = index > 0 ? self->offsets[index - 1][self->lookups[index - 1].n_bags] : 0;
  for (gsize bag = 0; bag < n_bags; bag++)
    offsets[bag + 1] = offsets[bag] + (bag < n_bags / 2 ? early : late);
  self->lookups[index] = (RwPoolLookup){ .table = { .dim = DIM, .stride = DIM * sizeof (float) },
                                         .n_bags = n_bags,
                                         .offsets = offsets,
                                         .n_targets = 1 };
}

/* The rows that are read, and those that are written, before @place. */
static int64_t
count_rows_before (const Case *self, RwPoolPlace place)
{
  int64_t n_rows = 0;

  for (gsize i = 0; i < self->job.n_lookups && i <= place.lookup; i++)
    {
      gsize n_bags = i < place.lookup ? self->lookups[i].n_bags : place.bag;
      n_rows += self->offsets[i][n_bags] - self->offsets[i][0] + (int64_t) n_bags;
    }
  return n_rows;
}

/* Returns how many pieces there are, once it has checked that they cover the job in order. */
static gsize
split (Case *self, guint n_threads)
{
  gsize n_pieces = rw_work_split (&self->job, n_threads, self->starts);

  REQUIRE (n_pieces >= 1 && n_pieces <= (gsize) RW_PIECES_PER_THREAD * n_threads);
  CHECK (self->starts[0].lookup == 0 && self->starts[0].bag == 0);
  CHECK (self->starts[n_pieces].lookup == self->job.n_lookups && self->starts[n_pieces].bag == 0);
  for (const RwPoolPlace *at = self->starts + 1; at < self->starts + n_pieces; at++)
    {
      REQUIRE (at->lookup < self->job.n_lookups && at->bag <= self->lookups[at->lookup].n_bags);
      CHECK (count_rows_before (self, at[-1]) <= count_rows_before (self, *at));
    }
  return n_pieces;
}

static void
pieces_are_even_however_the_ids_lie (void)
{
  g_autofree Case *self = case_new ();
  add_lookup (self, MAX_BAGS, 1, 1);
  add_lookup (self, MAX_BAGS, 100, 3);
  add_lookup (self, 0, 0, 0);
  add_lookup (self, MAX_BAGS, 0, 0);

  for (guint n_threads = 2; n_threads <= MAX_THREADS; n_threads++)
    {
      gsize n_pieces = split (self, n_threads);
      double mean = (double) count_rows_before (self, self->starts[n_pieces]) / (double) n_pieces;

      CHECK_INT (n_pieces, (gsize) RW_PIECES_PER_THREAD * n_threads);
      for (const RwPoolPlace *at = self->starts; at < self->starts + n_pieces; at++)
        CHECK_NEAR ((double) (count_rows_before (self, at[1]) - count_rows_before (self, *at)),
                    mean, mean / 5);
    }
}

static void
one_thread_gets_one_piece (void)
{
  g_autofree Case *self = case_new ();
  add_lookup (self, MAX_BAGS, 100, 100);
  CHECK_INT (split (self, 1), 1);
}

static void
a_small_or_empty_job_stays_whole (void)
{
  g_autofree Case *self = case_new ();
  CHECK_INT (split (self, MAX_THREADS), 1);
  add_lookup (self, 0, 0, 0);
  CHECK_INT (split (self, MAX_THREADS), 1);
  add_lookup (self, 16, 20, 20);
  CHECK_INT (split (self, MAX_THREADS), 1);
}

static void
a_bag_that_outweighs_a_piece_is_not_lost (void)
{
  g_autofree Case *self = case_new ();
  add_lookup (self, 2, INT32_MAX, 1);
  add_lookup (self, 3, 1, 1);
  CHECK (split (self, MAX_THREADS) > 1);
}

RW_TEST_MAIN (RW_TEST (pieces_are_even_however_the_ids_lie), RW_TEST (one_thread_gets_one_piece),
              RW_TEST (a_small_or_empty_job_stays_whole),
              RW_TEST (a_bag_that_outweighs_a_piece_is_not_lost))
