/* Copies blocks of columns between matrices, a row at a time, so that both sides go in order. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"
#include "kernels/cpu/rw-set.h"

/* The processor follows a longer block by itself. */
#define MAX_PREFETCH_BYTES 1024

RW_INLINE const uint8_t *
source_row (const RwBlockCopy *block, size_t row)
{
  if (block->inverse_indices != NULL)
    row = rw_index_at (block->inverse_indices, block->indices_are_64_bit, row);
  return block->source + row * block->source_stride;
}

RW_INLINE void
copy_row (const RwBlockCopy *block, size_t row, size_t end_row)
{
  const uint8_t *source = source_row (block, row);
  uint8_t *target = block->target + row * block->target_stride;
  size_t n_bytes = rw_row_code_bytes (block->source_format, block->width);

  if (row + 1 < end_row)
    rw_prefetch ((uintptr_t) source_row (block, row + 1),
                 rw_size_min (n_bytes, MAX_PREFETCH_BYTES));

  if (block->source_format != block->target_format)
    rw_set_store_floats (target, block->target_format, source, block->width);
  else if (rw_should_stream (block->target, block->target_stride, end_row, n_bytes))
    rw_stream (target, source, n_bytes);
  else
    memcpy (target, source, n_bytes);
}

void
rw_set_permute (const RwBlockCopy *blocks, size_t n_blocks, size_t first_row, size_t end_row)
{
  for (size_t row = first_row; row < end_row; row++)
    for (size_t i = 0; i < n_blocks; i++)
      if (blocks[i].width > 0)
        copy_row (&blocks[i], row, end_row);
  rw_vec_stream_fence ();
}
