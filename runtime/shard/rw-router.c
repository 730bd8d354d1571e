#include "runtime/shard/rw-router.h"

#include "runtime/base/rw-memory.h"

/* One piece's way into its holder's request. */
typedef struct
{
  gint64 first_row;
  gint64 n_ids;
  RwRequest request; /* its offsets start at this piece's */
  gint64 next;       /* the place of its next id */
} Outlet;

struct _RwRouter
{
  const RwPartition *partition;
  Outlet *outlets; /* one for each piece */
};

RwRouter *
rw_router_new (const RwPartition *partition, GError **error)
{
  gsize n_pieces = partition->first_pieces[partition->plan->n_lookups];
  Outlet *outlets = rw_try_allocate (n_pieces, sizeof *outlets, error);
  if (outlets == NULL)
    return NULL;
  for (gsize i = 0; i < n_pieces; i++)
    outlets[i] = (Outlet){ .first_row = (gint64) partition->pieces[i].slice->first_row };

  RwRouter *self = g_new (RwRouter, 1);
  *self = (RwRouter){ partition, outlets };
  return self;
}

void
rw_router_free (RwRouter *self)
{
  g_free (self->outlets);
  g_free (self);
}

/* A binary search with no branch on @id, which would be mispredicted half the time. */
static inline Outlet *
find_outlet (Outlet *outlets, gsize n_outlets, gint64 id)
{
  for (; n_outlets > 1; n_outlets -= n_outlets / 2)
    outlets += (outlets[n_outlets / 2].first_row <= id) * (n_outlets / 2);
  return outlets;
}

static void
count_ids (const RwLookupBags *bags, gboolean by_row, Outlet *outlets, gsize n_outlets)
{
  gint64 n_ids = bags->offsets[bags->n_bags];
  for (gsize i = 0; i < n_outlets; i++)
    outlets[i].n_ids = by_row ? 0 : n_ids;
  for (gint64 i = 0; by_row && i < n_ids; i++)
    find_outlet (outlets, n_outlets, bags->ids[i])->n_ids++;
}

/* A holder's pieces come in the order of the partition's, so each follows the ids so far. */
static void
measure_requests (RwRouter *self, const RwLookupBags *lookups, gsize n_bags, RwRequestSize *sizes)
{
  const RwPartition *partition = self->partition;
  for (gsize i = 0; i < partition->n_holders; i++)
    sizes[i] = (RwRequestSize){ partition->holders[i].n_pieces > 0 ? n_bags : 0, 0 };

  for (gsize i = 0; i < partition->plan->n_lookups; i++)
    {
      gsize n_pieces;
      const RwPiece *pieces = rw_partition_get_pieces (partition, i, &n_pieces);
      Outlet *outlets = self->outlets + partition->first_pieces[i];
      count_ids (&lookups[i], rw_pieces_are_by_row (pieces), outlets, n_pieces);
      for (gsize j = 0; j < n_pieces; j++)
        {
          outlets[j].next = (gint64) sizes[pieces[j].holder].n_ids;
          sizes[pieces[j].holder].n_ids += outlets[j].n_ids;
        }
    }
}

static void
copy_bags (const RwLookupBags *bags, Outlet *outlet)
{
  for (gsize bag = 0; bag < bags->n_bags; bag++)
    outlet->request.offsets[bag] = outlet->next + bags->offsets[bag];
  memcpy (outlet->request.ids + outlet->next, bags->ids, outlet->n_ids * sizeof (gint64));
  if (bags->weights != NULL)
    memcpy (outlet->request.weights + outlet->next, bags->weights, outlet->n_ids * sizeof (float));
  outlet->next += outlet->n_ids;
}

static void
scatter_bags (const RwLookupBags *bags, Outlet *outlets, gsize n_outlets)
{
  for (gsize bag = 0; bag < bags->n_bags; bag++)
    {
      for (gsize i = 0; i < n_outlets; i++)
        outlets[i].request.offsets[bag] = outlets[i].next;

      for (gint64 i = bags->offsets[bag], end = bags->offsets[bag + 1]; i < end; i++)
        {
          Outlet *outlet = find_outlet (outlets, n_outlets, bags->ids[i]);
          gint64 place = outlet->next++;
          outlet->request.ids[place] = bags->ids[i] - outlet->first_row;
          if (bags->weights != NULL)
            outlet->request.weights[place] = bags->weights[i];
        }
    }
}

static void
write_lookup (RwRouter *self, gsize index, const RwLookupBags *bags, const RwRequestSize *sizes,
              const RwParcels *requests)
{
  const RwPartition *partition = self->partition;
  gsize n_pieces;
  const RwPiece *pieces = rw_partition_get_pieces (partition, index, &n_pieces);
  Outlet *outlets = self->outlets + partition->first_pieces[index];
  gsize n_bags = sizes[pieces->holder].n_bags;
  for (gsize i = 0; i < n_pieces; i++)
    {
      gsize holder = pieces[i].holder;
      outlets[i].request = rw_request_locate (rw_parcels_get (requests, holder),
                                              &partition->holders[holder], sizes[holder]);
      outlets[i].request.offsets += pieces[i].index * n_bags;
    }

  if (rw_pieces_are_by_row (pieces))
    scatter_bags (bags, outlets, n_pieces);
  else
    for (gsize i = 0; i < n_pieces; i++)
      copy_bags (bags, &outlets[i]);

  /* The last of these is also where the holder's next piece starts. */
  for (gsize i = 0; i < n_pieces; i++)
    for (gsize bag = bags->n_bags; bag <= n_bags; bag++)
      outlets[i].request.offsets[bag] = outlets[i].next;
}

gboolean
rw_router_route (RwRouter *self, const RwLookupBags *lookups, gsize n_bags, RwRequestSize *sizes,
                 RwParcels *requests, GError **error)
{
  const RwPartition *partition = self->partition;
  if (n_bags > 0)
    measure_requests (self, lookups, n_bags, sizes);
  else
    memset (sizes, 0, partition->n_holders * sizeof *sizes);
  if (!rw_parcels_fit_requests (requests, partition->holders, 1, sizes, error))
    return FALSE;

  for (gsize i = 0; n_bags > 0 && i < partition->plan->n_lookups; i++)
    write_lookup (self, i, &lookups[i], sizes, requests);
  return TRUE;
}
