/* Pooling cases that random jobs do not reach, or whose answer is worth stating. */
#include "tests/kernels/rw-kernel-test.h"

#include <math.h>

static const float counting_values[] = { 1, 2, 3, 4 };
static const RwRows counting_table = { (const uint8_t *) counting_values, 4, 1, 4, RW_ROW_FP32 };

#define IDS(...) (const int64_t[]){ __VA_ARGS__ }, G_N_ELEMENTS (((int64_t[]){ __VA_ARGS__ }))

static RwPoolReport
pool_lookup (const RwCpuKernels *set, RwPoolJob job, const RwPoolLookup *lookup)
{
  RwPoolReport report;

  job.lookups = lookup;
  job.n_lookups = 1;
  set->pool (&job, (RwPoolPlace){ 0 }, (RwPoolPlace){ 1, 0 }, &report);
  return report;
}

/* Pools one bag, of a table whose dim is 1, and returns the value. */
static float
pool_bag (const RwCpuKernels *set, RwPoolJob job, RwPoolLookup lookup, const int64_t *ids,
          size_t n_ids)
{
  float value = NAN;
  RwPoolTarget target = { (uint8_t *) &value, sizeof value, RW_ROW_FP32 };
  int64_t offsets[] = { 0, (int64_t) n_ids };

  job.ids = ids;
  job.ids_are_64_bit = true;
  lookup.n_bags = lookup.n_targets = 1;
  lookup.offsets = offsets;
  lookup.targets = &target;
  CHECK_INT (pool_lookup (set, job, &lookup).fault, RW_POOL_OK);
  return value;
}

static void
a_skipped_id_adds_nothing_and_keeps_its_position (void)
{
  const float weights[] = { 1, NAN, 10 };
  RwPoolJob job = { .policy.bad_ids = RW_POOL_BAD_ID_SKIP };
  RwPoolLookup by_id = { counting_table, .id_weights = weights };
  RwPoolLookup by_position = { counting_table, .position_weights = weights, .n_positions = 3 };

  FOR_EACH_SET (set)
    {
      CHECK_NEAR (pool_bag (set, job, by_id, IDS (0, 4, 3)), 41, 0);
      CHECK_NEAR (pool_bag (set, job, by_position, IDS (0, -1, 3)), 41, 0);
    }
}

static void
a_mean_counts_skipped_ids_but_not_truncated_ones (void)
{
  const float ones[] = { 1, 1 };
  RwPoolJob skip = { .policy.bad_ids = RW_POOL_BAD_ID_SKIP },
            truncate = { .policy.truncate = true };
  RwPoolLookup plain = { counting_table, .mean = true };
  RwPoolLookup two = { counting_table, .mean = true, .position_weights = ones, .n_positions = 2 };

  FOR_EACH_SET (set)
    {
      CHECK_NEAR (pool_bag (set, skip, plain, IDS (0, 3, 9, 9)), 1.25, 0);
      CHECK_NEAR (pool_bag (set, truncate, two, IDS (0, 3, 9, 9)), 2.5, 0);
    }
}

static void
an_empty_table_has_no_row_0_to_read (void)
{
  RwPoolJob job = { .policy.bad_ids = RW_POOL_BAD_ID_ROW0 };
  RwPoolLookup lookup = { .table = { NULL, 0, 1, 4, RW_ROW_FP32 } };

  FOR_EACH_SET (set)
    CHECK_NEAR (pool_bag (set, job, lookup, IDS (0, 1)), 0, 0);
}

/* Summing all the codes and all the biases apart would be wrong by a third. */
static void
a_long_quantised_bag_keeps_its_precision (void)
{
  const float values[] = { -1.1F, 0.9F, 1.1F, -0.9F };
  const size_t n_ids = 100000;
  g_autofree int64_t *ids = g_new (int64_t, n_ids);
  uint8_t rows[G_N_ELEMENTS (values)][9];
  RwPoolLookup lookup = { .table = { rows[0], 4, 1, sizeof rows[0], RW_ROW_INT8_FUSED } };
  double expected = 0;

  for (size_t i = 0; i < G_N_ELEMENTS (values); i++)
    {
      rows[i][0] = (uint8_t) lrintf ((values[i] + 1.27F) * 100);
      write_float (rows[i] + 1, RW_ROW_FP32, 0.01F);
      write_float (rows[i] + 5, RW_ROW_FP32, -1.27F);
    }
  for (size_t i = 0; i < n_ids; i++)
    {
      ids[i] = (int64_t) random_size (0, 3);
      expected += read_value (&lookup.table, (size_t) ids[i], 0);
    }

  FOR_EACH_SET (set)
    CHECK_NEAR (pool_bag (set, (RwPoolJob){ 0 }, lookup, ids, n_ids), expected, 1);
}

static void
rows_past_32_bits_are_reached (void)
{
  const int64_t far = (INT64_C (1) << 31) + 1, farther = (INT64_C (1) << 32) + 1;

  for (RwRowFormat format = 0; format < RW_N_ROW_FORMATS; format++)
    FOR_EACH_SET (set)
      {
        g_autoptr (Buffers) buffers = buffers_new ();
        size_t stride = rw_row_bytes (format, 1), n_rows = (size_t) farther + 1;
        uint8_t *data = buffers_add_sparse (buffers, n_rows * stride);
        RwPoolLookup lookup = { .table = { data, n_rows, 1, stride, format } };

        set->encode_rows (counting_values, 2, 1, format, data + (far - 1) * stride, stride, NULL);
        set->encode_rows ((float[]){ 40 }, 1, 1, format, data + farther * stride, stride, NULL);
        CHECK_NEAR (pool_bag (set, (RwPoolJob){ 0 }, lookup, IDS (far, 1, farther)), 42, 0);
      }
}

/* Big enough to be streamed where it is aligned, with the last bag past 2^32 bytes. */
static void
check_large_output (const RwCpuKernels *set, RwRowFormat format, size_t dim, size_t misalignment,
                    size_t n_targets)
{
  g_autoptr (Buffers) buffers = buffers_new ();
  const int32_t ids[] = { 2, 0, 1 };
  const int64_t offsets[] = { 0, 2, 2, 3 };
  size_t stride = (size_t) 3 << 30, n_wrong = 0;
  uint8_t *base = (uint8_t *) buffers_add_sparse (buffers, 3 * stride) + misalignment;
  RwPoolTarget targets[] = { { base, stride, RW_ROW_FP32 }, { base + 4096, stride, RW_ROW_FP32 } };
  RwPoolLookup lookup = { .table = random_rows (buffers, format, 3, dim),
                          .n_bags = 3,
                          .offsets = offsets,
                          .targets = targets,
                          .n_targets = n_targets };

  CHECK_INT (pool_lookup (set, (RwPoolJob){ .ids = ids }, &lookup).fault, RW_POOL_OK);
  for (size_t bag = 0; bag < 3; bag++)
    for (size_t column = 0; column < dim; column++)
      {
        double difference = ((const float *) (base + bag * stride))[column];
        for (int64_t place = offsets[bag]; place < offsets[bag + 1]; place++)
          difference -= read_value (&lookup.table, (size_t) ids[place], column);
        n_wrong += !(fabs (difference) <= 2e-6);
      }
  CHECK_MSG (n_wrong == 0, "%s: format %d, dim %zu", set->name, format, dim);
  for (size_t row = 0; row < 3 * stride; row += stride)
    CHECK (memcmp (base + row, targets[n_targets - 1].base + row, dim * sizeof (float)) == 0);
}

static void
large_outputs_are_written (void)
{
  for (RwRowFormat format = 0; format < RW_N_ROW_FORMATS; format++)
    FOR_EACH_SET (set)
      {
        check_large_output (set, format, 240, 0, 1);
        check_large_output (set, format, 240, 0, 2);
        check_large_output (set, format, 240, 16, 1);
        check_large_output (set, format, 243, 0, 1);
      }
}

/* The ids end at a guard page, and those of no row are prefetched like any other. */
static void
prefetching_reads_no_id_past_the_last (void)
{
  enum
  {
    N_ROWS = 1 << 21,
    N_BAGS = 2000 /* too many for a window */
  };
  g_autoptr (Buffers) buffers = buffers_new ();
  float *table = buffers_add_sparse (buffers, N_ROWS * sizeof (float));
  int64_t *ids = buffers_add (buffers, N_BAGS * sizeof (int64_t)), offsets[N_BAGS + 1] = { 0 };
  float pooled[N_BAGS];
  RwPoolLookup lookup = { .table = { (const uint8_t *) table, N_ROWS, 1, 4, RW_ROW_FP32 },
                          .n_bags = N_BAGS,
                          .offsets = offsets,
                          .targets = &(RwPoolTarget){ (uint8_t *) pooled, 4, RW_ROW_FP32 },
                          .n_targets = 1 };
  RwPoolJob job = { .ids = ids, .ids_are_64_bit = true, .policy.bad_ids = RW_POOL_BAD_ID_SKIP };

  for (int64_t bag = 0; bag < N_BAGS; bag++)
    {
      table[bag * 1000] = (float) bag;
      ids[bag] = bag % 10 == 9 ? INT64_MIN + bag : bag * 1000;
      offsets[bag + 1] = bag + 1;
    }

  FOR_EACH_SET (set)
    {
      CHECK_INT (pool_lookup (set, job, &lookup).n_bad_ids, N_BAGS / 10);
      for (size_t bag = 0; bag < N_BAGS; bag++)
        CHECK_NEAR (pooled[bag], bag % 10 == 9 ? 0 : (double) bag, 0);
    }
}

RW_TEST_MAIN (RW_TEST (prefetching_reads_no_id_past_the_last),
              RW_TEST (a_skipped_id_adds_nothing_and_keeps_its_position),
              RW_TEST (a_mean_counts_skipped_ids_but_not_truncated_ones),
              RW_TEST (an_empty_table_has_no_row_0_to_read),
              RW_TEST (a_long_quantised_bag_keeps_its_precision),
              RW_TEST (rows_past_32_bits_are_reached), RW_TEST (large_outputs_are_written))
