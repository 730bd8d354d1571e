#include "runtime/serve/rw-pieces.h"

#include "runtime/base/rw-memory.h"
#include "runtime/rpc/rw-rpc-limits.h"

/* More than a message takes beside its arrays and names: in all, and for each key or matrix. */
#define MESSAGE_OVERHEAD 1024
#define ITEM_OVERHEAD 128

struct _RwPieces
{
  const RwPlan *plan;
  guint n_copies;
  double budget; /* for the arrays of one message */

  RwBags piece;
  RwFeatureBags *features, *inputs;
  RwScratch blocks, values;
};

static double
measure_names (const RwPlan *plan, guint n_copies)
{
  double n_bytes = MESSAGE_OVERHEAD;
  for (gsize i = 0; i < plan->n_lookups; i++)
    n_bytes
        += n_copies
           * (double) (ITEM_OVERHEAD + 2 * strlen (plan->features[plan->lookups[i].feature].name)
                       + strlen (plan->lookups[i].table->name));
  for (gsize i = 0; i < plan->n_outputs; i++)
    n_bytes += (double) (ITEM_OVERHEAD + strlen (plan->outputs[i].name));
  return n_bytes;
}

/* The names of a great many tables are spread over many servers, and smaller pieces would not help.
 */
RwPieces *
rw_pieces_new (const RwPlan *plan, guint n_copies)
{
  RwPieces *self = g_new (RwPieces, 1);
  *self = (RwPieces){
    .plan = plan,
    .n_copies = n_copies,
    .budget = MAX (RW_APACHE_MAX_FRAME_BYTES - measure_names (plan, n_copies),
                   RW_APACHE_MAX_FRAME_BYTES / 4.0),
    .features = g_new (RwFeatureBags, plan->n_features),
    .inputs = g_new (RwFeatureBags, plan->n_inputs),
  };
  return self;
}

void
rw_pieces_free (RwPieces *self)
{
  g_free (self->features);
  g_free (self->inputs);
  g_free (self->blocks.data);
  g_free (self->values.data);
  g_free (self);
}

static RwFeatureBags
slice_feature (const RwBags *bags, gsize feature, gsize first, gsize stop)
{
  const RwFeatureBags *whole = &bags->features[feature];
  if (whole->n_bags < bags->most_bags)
    {
      first = whole->n_bags * first / bags->most_bags;
      stop = whole->n_bags * stop / bags->most_bags;
    }
  return (RwFeatureBags){ stop - first, .offsets = whole->offsets + first };
}

static double
measure_request (const RwPieces *self, const RwBags *bags, gsize first, gsize stop)
{
  double n_bytes = 0, id_bytes = (bags->ids.is_64_bit ? 8 : 4) + (bags->weights != NULL ? 4 : 0);
  for (gsize i = 0; i < self->plan->n_features; i++)
    {
      RwFeatureBags slice = slice_feature (bags, i, first, stop);
      n_bytes += (double) slice.n_bags * sizeof (gint32)
                 + (double) rw_feature_bags_count_ids (&slice) * id_bytes;
    }
  return n_bytes;
}

/* As a server does, it counts the most bags for every block that is pooled. */
static double
measure_blocks (const RwPieces *self, const RwBags *bags, gsize first, gsize stop)
{
  const RwPlan *plan = self->plan;
  double n_values = (double) (stop - first) * (double) plan->pooled_width;
  for (gsize i = 0; plan->remaps_ids && i < plan->n_lookups; i++)
    if (plan->inputs[plan->lookups[i].input].is_sequence)
      {
        RwFeatureBags slice = slice_feature (bags, plan->lookups[i].feature, first, stop);
        n_values += (double) rw_feature_bags_count_ids (&slice)
                        * (double) plan->lookups[i].table->rows.dim
                    + (double) slice.n_bags;
      }
  return n_values * sizeof (float) * self->n_copies;
}

static gboolean
fits (const RwPieces *self, const RwBags *bags, gsize first, gsize stop)
{
  return measure_request (self, bags, first, stop) <= self->budget
         && measure_blocks (self, bags, first, stop) <= self->budget;
}

gboolean
rw_pieces_fit_in_one (const RwPieces *self, const RwPass *pass, gboolean as_outputs)
{
  const RwBags *bags = pass->bags;
  if (!as_outputs)
    return fits (self, bags, 0, bags->most_bags);

  double reply_bytes = 0;
  for (gsize i = 0; i < self->plan->n_outputs; i++)
    {
      const RwMatrix *output = &pass->outputs[i];
      gboolean is_jagged = rw_plan_find_sequence (self->plan, &self->plan->outputs[i]) != NULL;
      reply_bytes += (double) MAX (output->n_rows, is_jagged ? 0 : bags->most_bags)
                         * (double) rw_row_bytes (output->format, output->n_columns)
                     + (is_jagged ? (double) bags->most_bags * sizeof (gint32) : 0);
    }
  double index_bytes
      = (double) bags->inverse_indices.length * (bags->inverse_indices.is_64_bit ? 8 : 4);
  return reply_bytes <= self->budget
         && measure_request (self, bags, 0, bags->most_bags) + index_bytes <= self->budget;
}

static gsize
find_stop (const RwPieces *self, const RwBags *bags, gsize first)
{
  gsize low = MIN (first + 1, bags->most_bags), high = bags->most_bags;
  while (low < high)
    {
      gsize middle = high - (high - low) / 2;
      if (fits (self, bags, first, middle))
        low = middle;
      else
        high = middle - 1;
    }
  return low;
}

/* A sequence has a bag for each of its feature's ids. */
static RwFeatureBags
slice_input (const RwPieces *self, const RwBags *bags, gsize index)
{
  const RwPlanInput *input = &self->plan->inputs[index];
  const RwFeatureBags *slice = &self->features[input->feature];
  if (!input->is_sequence)
    return *slice;
  gint64 n_before = slice->offsets[0] - bags->features[input->feature].offsets[0];
  return (RwFeatureBags){ rw_feature_bags_count_ids (slice),
                          .offsets = bags->inputs[index].offsets + n_before };
}

gsize
rw_pieces_cut (RwPieces *self, const RwBags *bags, gsize first, const RwBags **piece)
{
  gsize stop = find_stop (self, bags, first);
  for (gsize i = 0; i < self->plan->n_features; i++)
    self->features[i] = slice_feature (bags, i, first, stop);
  for (gsize i = 0; i < self->plan->n_inputs; i++)
    self->inputs[i] = slice_input (self, bags, i);

  self->piece = (RwBags){
    .gpu = RW_HOST,
    .ids = bags->ids,
    .weights = bags->weights,
    .has_variable_stride = bags->has_variable_stride,
    .most_bags = stop - first,
    .features = self->features,
    .inputs = self->inputs,
  };
  *piece = &self->piece;
  return stop;
}

/* Every piece has the same blocks, but for their rows. */
static gboolean
start_joining (RwPieces *self, const RwBags *bags, const RwOutcome *first, RwOutcome *joined,
               GError **error)
{
  if (!rw_scratch_reserve (&self->blocks, first->n_blocks, sizeof (RwPooledBlock), error))
    return FALSE;
  memcpy (self->blocks.data, first->blocks, first->n_blocks * sizeof (RwPooledBlock));

  *joined = *first;
  joined->report = (RwPoolReport){ .fault = RW_POOL_OK };
  joined->blocks = self->blocks.data;
  return rw_pooled_blocks_lay_out (self->plan, bags, self->blocks.data, first->n_blocks,
                                   &self->values, error);
}

gboolean
rw_pieces_join (RwPieces *self, const RwBags *bags, const RwOutcome *outcome, gboolean is_first,
                RwOutcome *joined, GError **error)
{
  if (is_first && !start_joining (self, bags, outcome, joined, error))
    return FALSE;

  joined->report.n_bad_ids += outcome->report.n_bad_ids;
  joined->report.n_truncated_bags += outcome->report.n_truncated_bags;
  for (gsize i = 0; i < outcome->n_blocks; i++)
    {
      const RwPooledBlock *block = &outcome->blocks[i];
      gsize input = self->plan->lookups[block->lookup].input,
            row_bytes = block->n_columns * sizeof (float);
      gsize first_row = self->inputs[input].offsets - bags->inputs[input].offsets;
      if (self->inputs[input].n_bags > 0)
        memcpy ((guint8 *) joined->blocks[i].data + first_row * row_bytes, block->data,
                self->inputs[input].n_bags * row_bytes);
    }
  return TRUE;
}
