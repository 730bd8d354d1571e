/* Seeded random jobs on every kernel set, against pooling one value at a time in doubles. */
#include "tests/kernels/rw-kernel-test.h"

#include <float.h>
#include <math.h>

#define MAX_LOOKUPS 8
#define MAX_TARGETS 3

typedef struct
{
  RwPoolJob job;
  RwPoolLookup lookups[MAX_LOOKUPS];
  RwPoolTarget targets[MAX_LOOKUPS][MAX_TARGETS]; /* the first of each lookup is FP32 */
} Case;

static size_t
target_bytes (const RwPoolLookup *lookup, const RwPoolTarget *target)
{
  return matrix_bytes (lookup->n_bags, target->stride,
                       rw_row_code_bytes (target->format, lookup->table.dim));
}

static const float *
random_weights (Buffers *buffers, size_t n_weights)
{
  float *weights = buffers_add (buffers, n_weights * sizeof (float));

  for (size_t i = 0; i < n_weights; i++)
    weights[i] = random_float (-2, 2);
  return weights;
}

/* A narrow table sometimes gets bags longer than a window, or more of them than a stage holds. */
static size_t
random_longest_bag (size_t dim)
{
  if (dim < 20 && one_in (10))
    return 1500;
  return one_in (6) && dim < 1000 ? 100 : random_size (0, 6);
}

static size_t
random_n_bags (size_t dim, size_t longest)
{
  if (dim < 20 && longest < 10 && one_in (5))
    return random_size (0, 1200);
  return random_size (0, one_in (8) && dim < 100 && longest <= 100 ? 90 : 7);
}

/* The lookup's ids start at *@n_ids, which it advances. */
static RwPoolLookup
random_lookup (Buffers *buffers, RwPoolTarget *targets, size_t *n_ids)
{
  size_t dim = random_dim (), longest = random_longest_bag (dim);
  bool is_one_hot = longest > 0 && one_in (4); /* but for a few bags */
  RwPoolLookup lookup = {
    .table = random_rows (buffers, random_size (0, RW_N_ROW_FORMATS - 1),
                          random_size (1, one_in (4) && dim < 20 ? 600 : 9), dim),
    .mean = one_in (3),
    .n_bags = random_n_bags (dim, longest),
    .targets = targets,
    .n_targets = random_size (1, MAX_TARGETS),
  };

  int64_t *offsets = buffers_add (buffers, (lookup.n_bags + 1) * sizeof (int64_t));
  offsets[0] = (int64_t) *n_ids;
  for (size_t i = 0; i < lookup.n_bags; i++)
    offsets[i + 1]
        = offsets[i] + (int64_t) (is_one_hot && !one_in (30) ? 1 : random_size (0, longest));
  lookup.offsets = offsets;
  *n_ids = (size_t) offsets[lookup.n_bags];

  lookup.max = !lookup.mean && one_in (4);
  if (lookup.max)
    lookup.is_partial = one_in (2);
  else if (one_in (3))
    lookup.id_weights = random_weights (buffers, *n_ids);
  else if (one_in (2))
    {
      lookup.n_positions = one_in (2) ? longest : random_size (0, longest);
      lookup.position_weights = random_weights (buffers, lookup.n_positions);
    }

  for (size_t i = 0; i < lookup.n_targets; i++)
    {
      targets[i].format
          = i == 0 || one_in (3) ? RW_ROW_FP32 : random_size (RW_ROW_FP32, RW_ROW_BF16);
      targets[i].stride = rw_row_code_bytes (targets[i].format, dim) + random_size (0, 5);
      targets[i].base = buffers_add (buffers, target_bytes (&lookup, &targets[i]));
    }
  return lookup;
}

static int64_t
random_bad_id (int64_t n_rows, bool is_64_bit)
{
  const int64_t narrow[] = { n_rows, -1, INT32_MIN, INT32_MAX };
  const int64_t wide[] = { INT64_C (1) << 32, -(INT64_C (1) << 32), INT64_MIN, INT64_MAX };
  return (is_64_bit && one_in (2) ? wide : narrow)[random_size (0, 3)];
}

static void
make_random_case (Buffers *buffers, Case *self)
{
  size_t n_ids = 0;
  bool has_bad_ids = one_in (2);

  self->job = (RwPoolJob){ .lookups = self->lookups,
                           .n_lookups = random_size (0, one_in (4) ? MAX_LOOKUPS : 3),
                           .ids_are_64_bit = one_in (2),
                           .policy.bad_ids = random_size (RW_POOL_BAD_ID_STOP, RW_POOL_BAD_ID_ROW0),
                           .policy.truncate = !one_in (4) };
  for (size_t i = 0; i < self->job.n_lookups; i++)
    self->lookups[i] = random_lookup (buffers, self->targets[i], &n_ids);

  void *ids = buffers_add (buffers, n_ids * (self->job.ids_are_64_bit ? 8 : 4));
  self->job.ids = ids;
  for (const RwPoolLookup *each = self->lookups; each < self->lookups + self->job.n_lookups; each++)
    for (int64_t place = each->offsets[0]; place < each->offsets[each->n_bags]; place++)
      {
        int64_t id = has_bad_ids && one_in (12)
                         ? random_bad_id ((int64_t) each->table.n_rows, self->job.ids_are_64_bit)
                         : (int64_t) random_size (0, each->table.n_rows - 1);
        if (self->job.ids_are_64_bit)
          ((int64_t *) ids)[place] = id;
        else
          ((int32_t *) ids)[place] = (int32_t) id;
      }
}

static int64_t
read_id (const RwPoolJob *job, int64_t place)
{
  return job->ids_are_64_bit ? ((const int64_t *) job->ids)[place]
                             : ((const int32_t *) job->ids)[place];
}

static bool
is_bad (const RwPoolLookup *lookup, int64_t id)
{
  return id < 0 || id >= (int64_t) lookup->table.n_rows;
}

static int64_t
kept_length (const RwPoolLookup *lookup, size_t bag)
{
  int64_t length = lookup->offsets[bag + 1] - lookup->offsets[bag];
  return lookup->position_weights != NULL ? MIN (length, (int64_t) lookup->n_positions) : length;
}

static RwPoolFault
predict_bag (const RwPoolJob *job, const RwPoolLookup *lookup, size_t bag, RwPoolReport *report)
{
  int64_t begin = lookup->offsets[bag], end = begin + kept_length (lookup, bag);

  report->value = lookup->offsets[bag + 1] - begin;
  if (end < lookup->offsets[bag + 1] && !job->policy.truncate)
    return RW_POOL_FAULT_LONG_BAG;
  report->n_truncated_bags += end < lookup->offsets[bag + 1];

  for (int64_t place = begin; place < end; place++)
    {
      report->value = read_id (job, place);
      if (is_bad (lookup, report->value) && job->policy.bad_ids == RW_POOL_BAD_ID_STOP)
        return RW_POOL_FAULT_BAD_ID;
      report->n_bad_ids += is_bad (lookup, report->value);
    }
  return RW_POOL_OK;
}

/* Its place is where the work stops, with or without a fault. */
static RwPoolReport
predict_report (const RwPoolJob *job)
{
  RwPoolReport report = { 0 };

  for (RwPoolPlace *at = &report.place; at->lookup < job->n_lookups; at->lookup++, at->bag = 0)
    for (; at->bag < job->lookups[at->lookup].n_bags; at->bag++)
      {
        report.fault = predict_bag (job, &job->lookups[at->lookup], at->bag, &report);
        if (report.fault != RW_POOL_OK)
          return report;
      }
  return report;
}

static void
check_report (const RwPoolReport *actual, const RwPoolReport *expected)
{
  CHECK_INT (actual->fault, expected->fault);
  CHECK_INT (actual->n_bad_ids, expected->n_bad_ids);
  CHECK_INT (actual->n_truncated_bags, expected->n_truncated_bags);
  if (expected->fault != RW_POOL_OK)
    {
      CHECK_INT (actual->place.lookup, expected->place.lookup);
      CHECK_INT (actual->place.bag, expected->place.bag);
    }
  if (expected->fault != RW_POOL_OK)
    CHECK_INT (actual->value, expected->value);
}

/* Decoding a quantised value rounds it once or twice. */
static bool
is_largest_value (double actual, const RwPoolJob *job, const RwPoolLookup *lookup, size_t bag,
                  size_t column)
{
  double least = -INFINITY, most = -INFINITY;
  for (int64_t place = lookup->offsets[bag]; place < lookup->offsets[bag + 1]; place++)
    {
      int64_t id = read_id (job, place);
      if (is_bad (lookup, id) && job->policy.bad_ids == RW_POOL_BAD_ID_SKIP)
        continue;

      Stored stored = read_stored (&lookup->table, is_bad (lookup, id) ? 0 : (size_t) id, column);
      double value = stored.scale * stored.code + stored.bias, error = 0;
      if (lookup->table.format > RW_ROW_BF16)
        error = FLT_EPSILON * (fabs (stored.scale * stored.code) + fabs (stored.bias));
      least = fmax (least, value - error);
      most = fmax (most, value + error);
    }
  return most == -INFINITY && !lookup->is_partial ? actual == 0 : least <= actual && actual <= most;
}

/* Whether @actual is within what rounding to fp32 at each step can explain. */
static bool
is_pooled_value (double actual, const RwPoolJob *job, const RwPoolLookup *lookup, size_t bag,
                 size_t column)
{
  int64_t length = kept_length (lookup, bag);
  double sum = 0, magnitude = 0, divisor = lookup->mean && length > 0 ? (double) length : 1;

  for (int64_t position = 0; position < length; position++)
    {
      int64_t place = lookup->offsets[bag] + position, id = read_id (job, place);
      if (is_bad (lookup, id) && job->policy.bad_ids == RW_POOL_BAD_ID_SKIP)
        continue;

      Stored stored = read_stored (&lookup->table, is_bad (lookup, id) ? 0 : (size_t) id, column);
      double weight = lookup->id_weights != NULL         ? lookup->id_weights[place]
                      : lookup->position_weights != NULL ? lookup->position_weights[position]
                                                         : 1;
      sum += weight * (stored.scale * stored.code + stored.bias);
      magnitude += fabs (weight) * (fabs (stored.scale * stored.code) + fabs (stored.bias));
    }
  return fabs (actual - sum / divisor) <= (double) (length + 2) * FLT_EPSILON * magnitude / divisor;
}

static bool
bag_is_right (const RwPoolJob *job, const RwPoolLookup *lookup, size_t bag)
{
  size_t dim = lookup->table.dim;

  for (size_t column = 0; column < dim; column++)
    {
      float value;
      memcpy (&value, lookup->targets[0].base + bag * lookup->targets[0].stride + column * 4, 4);
      if (!(lookup->max ? is_largest_value : is_pooled_value) (value, job, lookup, bag, column))
        return false;

      for (size_t i = 0; i < lookup->n_targets; i++)
        {
          const RwPoolTarget *target = &lookup->targets[i];
          size_t size = rw_row_code_bytes (target->format, 1);
          const uint8_t *row = target->base + bag * target->stride;
          size_t n_padding = bag + 1 < lookup->n_bags ? target->stride - dim * size : 0;
          uint8_t copy[sizeof value];

          write_float (copy, target->format, value);
          if (memcmp (row + column * size, copy, size) != 0
              || !all_bytes_are (row + dim * size, n_padding, UNWRITTEN))
            return false;
        }
    }
  return true;
}

static void
check_outputs (const RwCpuKernels *set, const RwPoolJob *job, RwPoolPlace end)
{
  for (size_t i = 0; i < job->n_lookups && i <= end.lookup; i++)
    for (size_t bag = 0; bag < (i == end.lookup ? end.bag : job->lookups[i].n_bags); bag++)
      CHECK_MSG (bag_is_right (job, &job->lookups[i], bag), "%s: format %d, dim %zu, bag %zu",
                 set->name, job->lookups[i].table.format, job->lookups[i].table.dim, bag);
}

/* Returns every byte of the targets, which it wipes. */
static GBytes *
take_outputs (const RwPoolJob *job)
{
  GByteArray *bytes = g_byte_array_new ();

  for (const RwPoolLookup *each = job->lookups; each < job->lookups + job->n_lookups; each++)
    for (const RwPoolTarget *to = each->targets; to < each->targets + each->n_targets; to++)
      {
        g_byte_array_append (bytes, to->base, (guint) target_bytes (each, to));
        memset (to->base, UNWRITTEN, target_bytes (each, to));
      }
  return g_byte_array_free_to_bytes (bytes);
}

static void
random_jobs_match_the_reference (void)
{
  for (size_t round = 0; round < 1000; round++)
    {
      g_autoptr (Buffers) buffers = buffers_new ();
      Case self;
      make_random_case (buffers, &self);
      RwPoolReport expected = predict_report (&self.job), report;

      FOR_EACH_SET (set)
        {
          set->pool (&self.job, (RwPoolPlace){ 0 }, (RwPoolPlace){ self.job.n_lookups, 0 },
                     &report);
          check_report (&report, &expected);
          set->check (&self.job, &report);
          check_report (&report, &expected);
          check_outputs (set, &self.job, expected.place);
          g_bytes_unref (take_outputs (&self.job));
        }
    }
}

/* A place at or after @place; it may be one past a lookup's last bag. */
static RwPoolPlace
random_step (const RwPoolJob *job, RwPoolPlace place)
{
  for (size_t steps = random_size (0, 9); steps > 0 && place.lookup < job->n_lookups; steps--)
    if (place.bag++ == job->lookups[place.lookup].n_bags)
      place = (RwPoolPlace){ place.lookup + 1, 0 };
  return place;
}

static RwPoolReport
pool_in_pieces (const RwCpuKernels *set, const RwPoolJob *job)
{
  RwPoolReport report = { 0 };

  for (RwPoolPlace begin = { 0 }; begin.lookup < job->n_lookups && report.fault == RW_POOL_OK;)
    {
      RwPoolPlace end = random_step (job, begin);
      RwPoolReport before = report;

      set->pool (job, begin, end, &report);
      report.n_bad_ids += before.n_bad_ids;
      report.n_truncated_bags += before.n_truncated_bags;
      begin = end;
    }
  return report;
}

static void
splitting_the_work_changes_no_bit (void)
{
  for (size_t round = 0; round < 400; round++)
    {
      g_autoptr (Buffers) buffers = buffers_new ();
      Case self;
      make_random_case (buffers, &self);

      FOR_EACH_SET (set)
        {
          RwPoolReport whole_report, split_report = pool_in_pieces (set, &self.job);
          g_autoptr (GBytes) split = take_outputs (&self.job);

          set->pool (&self.job, (RwPoolPlace){ 0 }, (RwPoolPlace){ self.job.n_lookups, 0 },
                     &whole_report);
          g_autoptr (GBytes) whole = take_outputs (&self.job);

          check_report (&split_report, &whole_report);
          if (whole_report.fault == RW_POOL_OK)
            CHECK_MSG (g_bytes_equal (split, whole), "%s, round %zu", set->name, round);
        }
    }
}

RW_TEST_MAIN (RW_TEST (random_jobs_match_the_reference),
              RW_TEST (splitting_the_work_changes_no_bit))
