/* Cutting a job into pieces for threads. */
#include "runtime/backend/rw-thread-pool.h"

/* A piece takes some tens of microseconds at least, or handing it over would cost more. */
#define MIN_PIECE_BYTES (256 * 1024)

/* Finding a row costs about as much as reading a cache line of it. */
#define BYTES_PER_ID 64

/* The cost of a lookup's first @n_bags, in bytes moved. */
static double
cost_of_bags (const RwPoolLookup *lookup, gsize n_bags)
{
  gsize id_bytes = BYTES_PER_ID + lookup->table.stride;
  gsize bag_bytes = lookup->n_targets * lookup->table.dim * sizeof (float);
  return (double) (lookup->offsets[n_bags] - lookup->offsets[0]) * (double) id_bytes
         + (double) n_bags * (double) bag_bytes;
}

/* The most bags of @lookup that cost no more than @budget. */
static gsize
count_bags_within (const RwPoolLookup *lookup, double budget)
{
  gsize low = 0, high = lookup->n_bags;
  while (low < high)
    {
      gsize middle = high - (high - low) / 2;
      if (cost_of_bags (lookup, middle) <= budget)
        low = middle;
      else
        high = middle - 1;
    }
  return low;
}

gsize
rw_work_count_pieces (double n_bytes, guint n_threads)
{
  double most = n_threads > 1 ? RW_PIECES_PER_THREAD * n_threads : 1;
  return (gsize) CLAMP (n_bytes / MIN_PIECE_BYTES, 1, most);
}

gsize
rw_work_split (const RwPoolJob *job, guint n_threads, RwPoolPlace *starts)
{
  double total = 0;
  for (gsize i = 0; i < job->n_lookups; i++)
    total += cost_of_bags (&job->lookups[i], job->lookups[i].n_bags);
  gsize n_pieces = rw_work_count_pieces (total, n_threads);
  double piece_cost = total / (double) n_pieces;

  gsize piece = 0;
  starts[piece++] = (RwPoolPlace){ 0, 0 };
  double before = 0;
  for (gsize i = 0; i < job->n_lookups && piece < n_pieces; i++)
    {
      const RwPoolLookup *lookup = &job->lookups[i];
      double after = before + cost_of_bags (lookup, lookup->n_bags);
      for (; piece < n_pieces && (double) piece * piece_cost < after; piece++)
        starts[piece]
            = (RwPoolPlace){ i, count_bags_within (lookup, (double) piece * piece_cost - before) };
      before = after;
    }
  starts[piece] = (RwPoolPlace){ job->n_lookups, 0 };
  return piece;
}
