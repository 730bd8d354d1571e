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

/* The output overwrites the id with 0 after it is read, as another thread might. */
static void
a_bad_id_that_changes_meanwhile_still_stops_the_job (void)
{
  FOR_EACH_SET (set)
    {
      int32_t id = 4;
      RwPoolLookup lookup
          = { counting_table, .n_bags = 1, .offsets = (const int64_t[]){ 0, 1 },
              .targets = &(RwPoolTarget){ (uint8_t *) &id, 4, RW_ROW_FP32 }, .n_targets = 1 };

      CHECK_INT (pool_lookup (set, (RwPoolJob){ .ids = &id }, &lookup).fault, RW_POOL_FAULT_BAD_ID);
      CHECK_INT (id, 0);
    }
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

/* An output with such rows is streamed where it is aligned, and its last is past 2^32 bytes. */
#define LARGE_STRIDE ((size_t) 3 << 30)

/* Fills one or two targets, as @lookup says, in three large rows at @base. */
static void
check_large_output (const RwCpuKernels *set, RwPoolLookup lookup, uint8_t *base,
                    const RwRowFormat formats[2], const size_t misalignments[2])
{
  g_autoptr (Buffers) buffers = buffers_new ();
  size_t stride = LARGE_STRIDE, dim = lookup.table.dim, n_wrong = 0;
  float *expected = buffers_add (buffers, 3 * dim * sizeof (float));
  RwPoolJob job = { .ids = (const int32_t[]){ 2, 0, 1 } };
  RwPoolTarget targets[] = { { base + misalignments[0], stride, formats[0] },
                             { base + 4096 + misalignments[1], stride, formats[1] } };

  for (size_t bag = 0; bag < 3; bag++)
    memset (base + bag * stride, UNWRITTEN, 8192);
  lookup.n_bags = 3;
  lookup.offsets = (const int64_t[]){ 0, 2, 2, 3 };
  lookup.targets = targets;
  CHECK_INT (pool_lookup (set, job, &lookup).fault, RW_POOL_OK);

  /* The random jobs test small outputs like this one. */
  RwPoolLookup small = lookup;
  small.targets = &(RwPoolTarget){ (uint8_t *) expected, dim * sizeof (float), RW_ROW_FP32 };
  small.n_targets = 1;
  pool_lookup (set, job, &small);

  for (const RwPoolTarget *to = targets; to < targets + lookup.n_targets; to++)
    for (size_t i = 0, size = rw_row_code_bytes (to->format, 1); i < 3 * dim; i++)
      {
        uint8_t value[sizeof (float)];
        write_float (value, to->format, expected[i]);
        n_wrong += memcmp (to->base + i / dim * stride + i % dim * size, value, size) != 0;
      }
  CHECK_MSG (n_wrong == 0, "%s: format %d, dim %zu", set->name, lookup.table.format, dim);
}

static void
large_outputs_are_written (void)
{
  const RwRowFormat floats[] = { RW_ROW_FP32, RW_ROW_FP32 }, mixed[] = { RW_ROW_FP16, RW_ROW_FP32 };
  const size_t aligned[] = { 0, 0 };
  g_autoptr (Buffers) buffers = buffers_new ();
  uint8_t *base = buffers_add_sparse (buffers, 3 * LARGE_STRIDE); /* once, as QEMU maps slowly */

  /* Each round takes another choice of format, kind, width and number of targets. */
  for (size_t round = 0; round < (size_t) 8 * RW_N_ROW_FORMATS; round++)
    {
      RwPoolLookup lookup = { random_rows (buffers, round / 8, 3, round & 1 ? 499 : 496),
                              .max = round & 2, .n_targets = round & 4 ? 2 : 1 };

      FOR_EACH_SET (set)
        {
          check_large_output (set, lookup, base, floats, aligned);
          check_large_output (set, lookup, base, mixed, aligned);
          check_large_output (set, lookup, base, floats, (size_t[]){ 16, 0 });
          check_large_output (set, lookup, base, floats, (size_t[]){ 0, 4 });
        }
    }
}

/* Three lookups of one bag each, each from its own table of one row. */
static void
check_bags_of_lengths (const RwCpuKernels *set, int64_t first, int64_t second, int64_t third)
{
  g_autoptr (Buffers) buffers = buffers_new ();
  const int64_t offsets[] = { 0, first, first + second, first + second + third };
  size_t n_bytes = (size_t) offsets[3] * sizeof (int32_t);
  RwPoolLookup lookups[3];
  RwPoolTarget targets[3];
  RwPoolJob job = { lookups, 3, .ids = memset (buffers_add (buffers, n_bytes), 0, n_bytes) };
  RwPoolReport report;
  float sums[3] = { NAN, NAN, NAN };

  for (size_t i = 0; i < 3; i++)
    {
      RwRows table = { (const uint8_t *) &counting_values[i], 1, 1, 4, RW_ROW_FP32 };
      targets[i] = (RwPoolTarget){ (uint8_t *) &sums[i], 4, RW_ROW_FP32 };
      lookups[i] = (RwPoolLookup){ table, .n_bags = 1, .offsets = offsets + i,
                                   .targets = targets + i, .n_targets = 1 };
    }
  set->pool (&job, (RwPoolPlace){ 0 }, (RwPoolPlace){ 3, 0 }, &report);
  CHECK_INT (report.fault, RW_POOL_OK);
  for (size_t i = 0; i < 3; i++)
    CHECK_NEAR (sums[i], counting_values[i] * (double) (offsets[i + 1] - offsets[i]), 0);
}

/* A window pools 1,024 ids, and lists 96 more. */
static void
lookups_may_end_anywhere_near_a_windows_end (void)
{
  for (int64_t n_ids = 1000; n_ids < 1150; n_ids++)
    FOR_EACH_SET (set)
      {
        check_bags_of_lengths (set, n_ids, 0, 1);
        check_bags_of_lengths (set, 1000, n_ids - 1000, 200);
        check_bags_of_lengths (set, 1, n_ids, 0);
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

/* Each format and width looks ahead by its own distances, and some in bursts. */
static void
no_tile_reads_an_id_past_the_last (void)
{
  for (RwRowFormat format = 0; format < RW_N_ROW_FORMATS; format++)
    for (size_t dim = 4; dim <= 256; dim *= 2)
      {
        g_autoptr (Buffers) buffers = buffers_new ();
        size_t n_ids = random_size (1100, 1107), n_bytes = n_ids * sizeof (int32_t);
        RwPoolJob job = { .ids = memset (buffers_add (buffers, n_bytes), 0, n_bytes) };
        float pooled[2][256];
        RwPoolLookup lookup
            = { random_rows (buffers, format, 300, dim), .n_bags = 2,
                .offsets = (const int64_t[]){ 0, (int64_t) n_ids - 1, (int64_t) n_ids },
                .targets = &(RwPoolTarget){ (uint8_t *) pooled, sizeof *pooled, RW_ROW_FP32 },
                .n_targets = 1 };

        FOR_EACH_SET (set)
          {
            CHECK_INT (pool_lookup (set, job, &lookup).fault, RW_POOL_OK);
            CHECK_NEAR (pooled[1][dim - 1], read_value (&lookup.table, 0, dim - 1), 1e-6);
          }
      }
}

RW_TEST_MAIN (RW_TEST (prefetching_reads_no_id_past_the_last),
              RW_TEST (no_tile_reads_an_id_past_the_last),
              RW_TEST (lookups_may_end_anywhere_near_a_windows_end),
              RW_TEST (a_skipped_id_adds_nothing_and_keeps_its_position),
              RW_TEST (a_mean_counts_skipped_ids_but_not_truncated_ones),
              RW_TEST (a_bad_id_that_changes_meanwhile_still_stops_the_job),
              RW_TEST (an_empty_table_has_no_row_0_to_read),
              RW_TEST (a_long_quantised_bag_keeps_its_precision),
              RW_TEST (rows_past_32_bits_are_reached), RW_TEST (large_outputs_are_written))
