/* Block copies, against copying one value at a time. */
#include "tests/kernels/rw-kernel-test.h"

#define MAX_BLOCKS 6

typedef struct
{
  RwBlockCopy blocks[MAX_BLOCKS];
  size_t n_blocks, n_rows;
  uint8_t *target, *expected;
  size_t n_bytes;
} Case;

/* Fills in the block's source, and the result that it should give at @expected. */
static void
add_random_source (Buffers *buffers, RwBlockCopy *block, size_t n_rows, uint8_t *expected)
{
  bool has_indices = n_rows > 100 || one_in (2);
  RwRowFormat format = one_in (2) ? RW_ROW_FP32 : block->target_format;
  RwRows rows
      = random_rows (buffers, format, has_indices ? random_size (1, 9) : n_rows, block->width);
  void *indices = NULL;

  block->source = rows.data;
  block->source_stride = rows.stride;
  block->source_format = format;
  block->indices_are_64_bit = one_in (2);
  if (has_indices)
    block->inverse_indices = indices
        = buffers_add (buffers, n_rows * (block->indices_are_64_bit ? 8 : 4));

  for (size_t row = 0; row < n_rows; row++, expected += block->target_stride)
    {
      size_t index = has_indices ? random_size (0, rows.n_rows - 1) : row;

      if (has_indices && block->indices_are_64_bit)
        ((int64_t *) indices)[row] = (int64_t) index;
      else if (has_indices)
        ((int32_t *) indices)[row] = (int32_t) index;
      for (size_t column = 0; column < block->width; column++)
        write_float (expected + rw_row_code_bytes (block->target_format, column),
                     block->target_format, (float) read_value (&rows, index, column));
    }
}

/* Blocks side by side in one matrix. If @large, it is big and aligned enough to be streamed. */
static Case
random_case (Buffers *buffers, RwRowFormat format, bool large)
{
  Case self = { .n_blocks = random_size (large ? MAX_BLOCKS : 1, MAX_BLOCKS),
                .n_rows = large ? 300 : random_size (0, 12) };
  size_t starts[MAX_BLOCKS + 1] = { 0 };

  for (size_t i = 0; i < self.n_blocks; i++)
    {
      bool whole_lines = large && i < MAX_BLOCKS - 2;
      size_t width = whole_lines ? 32 * random_size (1, 3) : one_in (20) ? 0 : random_dim ();
      self.blocks[i].width = large ? MIN (width, 300) : width;
      starts[i + 1] = starts[i] + rw_row_code_bytes (format, self.blocks[i].width);
    }

  size_t stride = large ? 32768 : starts[self.n_blocks] + random_size (0, 3);
  self.n_bytes = matrix_bytes (self.n_rows, stride, starts[self.n_blocks]);
  self.target = (large ? buffers_add_sparse : buffers_add) (buffers, self.n_bytes);
  self.expected = buffers_add (buffers, self.n_bytes);

  for (size_t i = 0; i < self.n_blocks; i++)
    {
      self.blocks[i].target = self.target + starts[i];
      self.blocks[i].target_stride = stride;
      self.blocks[i].target_format = format;
      add_random_source (buffers, &self.blocks[i], self.n_rows, self.expected + starts[i]);
    }
  return self;
}

static void
check_random_case (RwRowFormat format, bool large)
{
  g_autoptr (Buffers) buffers = buffers_new ();
  Case self = random_case (buffers, format, large);
  size_t middle = random_size (0, self.n_rows);
  size_t n_before = MIN (middle * self.blocks[0].target_stride, self.n_bytes);

  FOR_EACH_SET (set)
    {
      memset (self.target, UNWRITTEN, self.n_bytes);
      set->permute (self.blocks, self.n_blocks, middle, self.n_rows);
      CHECK_MSG (all_bytes_are (self.target, n_before, UNWRITTEN), "%s left its range", set->name);
      set->permute (self.blocks, self.n_blocks, 0, middle);
      CHECK_MSG (memcmp (self.target, self.expected, self.n_bytes) == 0, "%s, format %d", set->name,
                 format);
    }
}

static void
random_blocks_are_copied (void)
{
  for (size_t round = 0; round < 300; round++)
    check_random_case (round % (RW_ROW_BF16 + 1), false);
}

static void
large_outputs_are_copied (void)
{
  for (RwRowFormat format = RW_ROW_FP32; format <= RW_ROW_BF16; format++)
    check_random_case (format, true);
}

static void
rows_past_four_gibibytes_are_copied (void)
{
  g_autoptr (Buffers) buffers = buffers_new ();
  size_t stride = (size_t) 3 << 30;
  uint8_t *matrix = buffers_add_sparse (buffers, 2 * stride + 8);
  RwBlockCopy copy = { matrix, stride, RW_ROW_FP32, matrix + 4, stride, RW_ROW_FP32, .width = 1 };

  FOR_EACH_SET (set)
    {
      float *last_row = (float *) (matrix + 2 * stride), value = random_float (1, 2);

      last_row[0] = value;
      set->permute (&copy, 1, 0, 3);
      CHECK_NEAR (last_row[1], value, 0);
    }
}

RW_TEST_MAIN (RW_TEST (random_blocks_are_copied), RW_TEST (large_outputs_are_copied),
              RW_TEST (rows_past_four_gibibytes_are_copied))
