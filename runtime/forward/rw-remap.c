#include "runtime/forward/rw-remap.h"

#include "runtime/backend/rw-thread-pool.h"
#include "runtime/tables/rw-id-map.h"

#include <stdatomic.h>

/* Mapping an id costs about as much as moving this many bytes. */
#define BYTES_PER_RAW_ID 256

struct _RwRemapper
{
  const RwBackendSetup *setup;
  gboolean rewrites_ids, reads_weights;
  RwFeatureBags *inputs;
  RwScratch ids, weights, offsets;
  RwScratch counting; /* 0, 1, 2 and so on: the offsets of bags of one id */
  gsize n_counted;    /* how many of them are written */

  /* What the threads share. */
  gsize n_pieces;
  _Atomic (const RwWeight *) altered;
};

static gboolean
reserve_copy (RwRemapper *self, gsize n_offsets, gsize n_ids, GError **error)
{
  return rw_scratch_reserve (&self->offsets, n_offsets, sizeof (gint64), error)
         && rw_scratch_reserve (&self->ids, n_ids, sizeof (gint64), error)
         && (!self->reads_weights
             || rw_scratch_reserve (&self->weights, n_ids, sizeof (float), error));
}

RwRemapper *
rw_remapper_new (const RwBackendSetup *setup, gboolean keeps_ids, GError **error)
{
  RwRemapSizes sizes = rw_plan_measure_remap (setup->plan, setup->bounds);
  RwRemapper *self = g_new (RwRemapper, 1);
  *self = (RwRemapper){
    .setup = setup,
    .rewrites_ids = sizes.n_ids > 0 && !keeps_ids,
    .reads_weights = sizes.n_weights > 0,
    .inputs = g_new (RwFeatureBags, setup->plan->n_inputs),
  };
  if ((self->rewrites_ids && !reserve_copy (self, sizes.n_offsets, sizes.n_ids, error))
      || (sizes.n_counted > 0
          && !rw_scratch_reserve (&self->counting, sizes.n_counted, sizeof (gint64), error)))
    g_clear_pointer (&self, rw_remapper_free);
  return self;
}

void
rw_remapper_free (RwRemapper *self)
{
  g_free (self->inputs);
  g_free (self->ids.data);
  g_free (self->weights.data);
  g_free (self->offsets.data);
  g_free (self->counting.data);
  g_free (self);
}

/* Where one input's arrays go. */
typedef struct
{
  gint64 *offsets, *ids;
  float *weights; /* used if the bags have any */
  gint64 next;    /* place in @ids and @weights */
} Room;

static void
copy_bags (const RwBags *bags, const RwFeatureBags *given, Room *room)
{
  gint64 first = given->offsets[0];
  gsize n_ids = rw_feature_bags_count_ids (given);
  rw_integers_widen ((RwIntegers){ given->offsets, given->n_bags + 1, TRUE }, room->next - first,
                     room->offsets);
  rw_integers_widen (rw_integers_slice (bags->ids, first, n_ids), 0, room->ids + room->next);
  if (bags->weights != NULL)
    memcpy (room->weights + room->next, bags->weights + first, n_ids * sizeof (float));
  room->next += (gint64) n_ids;
}

static void
drop_padding (const RwBags *bags, const RwFeatureBags *given, gint64 padding_id, Room *room)
{
  room->offsets[0] = room->next;
  for (gsize bag = 0; bag < given->n_bags; bag++)
    {
      for (gint64 i = given->offsets[bag]; i < given->offsets[bag + 1]; i++)
        {
          room->ids[room->next] = rw_integers_get (bags->ids, i);
          if (bags->weights != NULL)
            room->weights[room->next] = bags->weights[i];
          room->next += room->ids[room->next] != padding_id;
        }
      room->offsets[bag + 1] = room->next;
    }
}

/* A back end takes one array of ids, so every input's are copied into it. */
static gboolean
copy_ids (RwRemapper *self, RwBags *bags, GError **error)
{
  const RwPlan *plan = self->setup->plan;
  gsize n_ids = 0, n_offsets = 0;
  for (gsize i = 0; i < plan->n_inputs; i++)
    {
      n_ids += rw_feature_bags_count_ids (&self->inputs[i]);
      n_offsets += self->inputs[i].n_bags + 1;
    }
  if (!reserve_copy (self, n_offsets, n_ids, error))
    return FALSE;

  bags->weights = self->reads_weights ? bags->weights : NULL;
  Room room = { self->offsets.data, self->ids.data, self->weights.data, 0 };
  for (gsize i = 0; i < plan->n_inputs; i++)
    {
      if (plan->inputs[i].has_padding)
        drop_padding (bags, &self->inputs[i], plan->inputs[i].padding_id, &room);
      else
        copy_bags (bags, &self->inputs[i], &room);
      self->inputs[i].offsets = room.offsets;
      room.offsets += self->inputs[i].n_bags + 1;
    }
  bags->ids = (RwIntegers){ room.ids, room.next, TRUE };
  bags->weights = bags->weights != NULL ? room.weights : NULL;
  return TRUE;
}

/* Each piece takes its share of every input. */
static void
map_piece (gsize piece, gpointer remapper)
{
  RwRemapper *self = remapper;
  for (gsize i = 0; i < self->setup->plan->n_inputs; i++)
    {
      const RwIdMap *map = self->setup->plan->inputs[i].id_map;
      gsize n_ids = rw_feature_bags_count_ids (&self->inputs[i]);
      gsize begin = n_ids * piece / self->n_pieces, end = n_ids * (piece + 1) / self->n_pieces;
      gint64 *ids = (gint64 *) self->ids.data + self->inputs[i].offsets[0] + begin;
      const RwWeight *altered
          = map ? rw_id_map_apply (map, self->setup->tables, ids, end - begin) : NULL;
      if (altered != NULL)
        self->altered = altered;
    }
}

/* All the maps come from one file. */
static gboolean
check_file (const RwRemapper *self, GError **error)
{
  const RwPlan *plan = self->setup->plan;
  for (gsize i = 0; i < plan->n_inputs; i++)
    if (plan->inputs[i].id_map != NULL)
      return rw_weight_check_file (
          rw_table_store_get (self->setup->tables, plan->inputs[i].id_map->raw_ids), error);
  return TRUE;
}

static gboolean
map_ids (RwRemapper *self, const RwBags *bags, GError **error)
{
  RwThreadPool *threads = self->setup->threads;
  if (!check_file (self, error))
    return FALSE;

  self->altered = NULL;
  self->n_pieces = rw_work_count_pieces ((double) bags->ids.length * BYTES_PER_RAW_ID,
                                         rw_thread_pool_get_n_threads (threads));
  rw_thread_pool_run (threads, self->n_pieces, map_piece, self);

  const RwWeight *altered = self->altered;
  return check_file (self, error)
         && (altered == NULL || rw_refuse_altered_weight (altered->name, error));
}

static gboolean
count_up_to (RwRemapper *self, gsize last, GError **error)
{
  RwScratch *counting = &self->counting;
  if (last >= counting->size / sizeof (gint64))
    self->n_counted = 0;
  if (!rw_scratch_reserve (counting, last + 1, sizeof (gint64), error))
    return FALSE;
  for (gsize i = self->n_counted; i <= last; i++)
    ((gint64 *) counting->data)[i] = (gint64) i;
  self->n_counted = MAX (self->n_counted, last + 1);
  return TRUE;
}

/* A sequence has a row for each id, whatever the inverse indices say, as in TorchRec. */
static gboolean
split_sequences (RwRemapper *self, RwBags *bags, GError **error)
{
  for (gsize i = 0; i < self->setup->plan->n_inputs; i++)
    {
      RwFeatureBags *input = &self->inputs[i];
      if (!self->setup->plan->inputs[i].is_sequence)
        continue;
      if (!count_up_to (self, bags->ids.length, error))
        return FALSE;
      *input = (RwFeatureBags){ .n_bags = rw_feature_bags_count_ids (input),
                                .offsets = (gint64 *) self->counting.data + input->offsets[0] };
    }
  return TRUE;
}

gboolean
rw_remapper_remap (RwRemapper *self, RwBags *bags, GError **error)
{
  const RwPlan *plan = self->setup->plan;
  bags->inputs = plan->remaps_ids ? self->inputs : bags->features;
  if (!plan->remaps_ids)
    return TRUE;

  for (gsize i = 0; i < plan->n_inputs; i++)
    self->inputs[i] = bags->features[plan->inputs[i].feature];
  if (bags->gpu != RW_HOST)
    return TRUE;
  return (!self->rewrites_ids || (copy_ids (self, bags, error) && map_ids (self, bags, error)))
         && split_sequences (self, bags, error);
}

void
rw_remapper_set_n_rows (RwRemapper *self, gsize input, gsize n_rows)
{
  self->inputs[input].n_bags = n_rows;
}
