/* A batch's bags as each lookup reads them, with nothing left that could go wrong.
 *
 * Bad ids and long bags are met here, on the rank that has the batch. So errors and counts are the
 * unsharded ones, and a position weight is chosen before its id leaves its place in the bag. */
#pragma once

#include "runtime/forward/rw-executor.h"
#include "runtime/shard/rw-parcels.h"

/* One lookup's bags. Skipped and truncated ids are gone. */
typedef struct
{
  gsize n_bags;
  const gint64 *offsets; /* n_bags + 1 places in the arrays below, from 0 */
  const gint64 *ids;
  const float *weights; /* nullable: the batch's, or those of the ids' positions */

  const gint64 *given_offsets; /* as in the batch */
  gint64 longest;              /* the most ids of a bag that count */

  gconstpointer picks; /* nullable: the bag of each sample */
  gboolean picks_are_64_bit;
} RwLookupBags;

/* What MEAN divides by: skipped ids count, and truncated ones do not. */
static inline gint64
rw_lookup_bags_get_length (const RwLookupBags *self, gsize bag)
{
  return MIN (self->given_offsets[bag + 1] - self->given_offsets[bag], self->longest);
}

typedef struct
{
  const RwBinding *binding;
  RwBadIds bad_ids;
  gboolean truncate;

  RwLookupBags *lookups; /* as the plan lists them */
  RwRepairs repairs;     /* of the last batch */
  RwScratch given_offsets, offsets, ids, weights;
} RwCheckedBags;

/* @binding is borrowed. */
RwCheckedBags *rw_checked_bags_new (const RwBinding *binding, const RwContextOptions *options);
void rw_checked_bags_free (RwCheckedBags *self);

/* Reads the batch that the binding holds now, which is on the host. */
gboolean rw_checked_bags_read (RwCheckedBags *self, GError **error);
