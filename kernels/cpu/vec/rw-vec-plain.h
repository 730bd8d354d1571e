/* What the NEON and portable layers both do with plain loads and stores. */
#pragma once

RW_INLINE RwVec
rw_vec_load_bytes (const uint8_t *source, size_t n_bytes)
{
  RwVec bytes = { 0 };
  memcpy (&bytes, source, n_bytes);
  return bytes;
}

/* Arm's cores notice a run of whole lines by themselves, and stop allocating them. */
RW_INLINE void
rw_vec_stream (uint8_t *target, RwVec values)
{
  rw_vec_store (target, values);
}

RW_INLINE void
rw_vec_stream_fence (void)
{
}
