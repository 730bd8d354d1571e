#include "kernels/cpu/rw-set.h"

#define QUOTE_EXPANDED(name) #name
#define QUOTE(name) QUOTE_EXPANDED (name)

const RwCpuKernels rw_set_kernels = {
  .name = QUOTE (RW_SET),
  .pool = rw_set_pool,
  .check = rw_set_check,
  .permute = rw_set_permute,
  .decode_rows = rw_set_decode_rows,
  .encode_rows = rw_set_encode_rows,
};
