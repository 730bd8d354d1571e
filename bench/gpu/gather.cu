/* The limit of a lookup: a kernel that is given the addresses of the rows, reads them and fills the
 * output, with no bags, checks or arithmetic. gather.py launches it, and the driver's double
 * compiles it for the host. */
#include <cstdint>

#define GATHER_BLOCK 128

/* A unit is an aligned 16 bytes. Every member takes 8 bytes, so that Python can pass an array. */
struct Gather
{
  const uint64_t *rows;
  uint4 *output;
  unsigned *checksum;
  uint64_t n_rows, rows_per_block;
  uint64_t row_bytes, units_per_row;
  uint64_t reciprocal; /* of units_per_row, in 20 bits */
  uint64_t n_output_units, output_units_per_block;
  uint64_t checks; /* whether every word that is read is added to @checksum */
};

/* How many of @total are left for this block, if each takes @share. */
static __device__ unsigned
count_share (uint64_t total, uint64_t share)
{
  uint64_t first = blockIdx.x * share;
  return first >= total ? 0 : total - first < share ? total - first : share;
}

/* Each thread has Depth loads in flight. Returns the sum of the words that it read. */
template <int Depth>
static __device__ unsigned
read_rows (const Gather &job)
{
  const uint64_t *rows = job.rows + blockIdx.x * job.rows_per_block;
  unsigned units_per_row = job.units_per_row, last_byte = job.row_bytes - 1;
  unsigned n_units = count_share (job.n_rows, job.rows_per_block) * units_per_row;

  uint64_t addresses[Depth];
#pragma unroll
  for (int i = 0; i < Depth; i++)
    {
      /* A spare thread reads the last unit again, so that no load waits behind a branch. */
      unsigned unit = i * GATHER_BLOCK + threadIdx.x;
      unit = unit < n_units ? unit : n_units - 1;
      unsigned row = unit * static_cast<unsigned> (job.reciprocal) >> 20;
      unsigned at = (unit - row * units_per_row) * sizeof (uint4);
      addresses[i] = (__ldg (rows + row) + (at < last_byte ? at : last_byte)) & -sizeof (uint4);
    }

  uint4 units[Depth];
#pragma unroll
  for (int i = 0; i < Depth; i++)
    units[i] = __ldg (reinterpret_cast<const uint4 *> (addresses[i]));

  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < Depth; i++)
    sum += (units[i].x + units[i].y + units[i].z + units[i].w)
           * (i * GATHER_BLOCK + threadIdx.x < n_units);
  return sum;
}

template <int Depth, bool Streams>
static __device__ void
gather (const Gather &job)
{
  /* Since any sum may be this one, the compiler can drop no load. */
  unsigned sum = read_rows<Depth> (job);
  if (job.checks != 0 || sum == 0x9e3779b9U)
    atomicAdd (job.checksum, sum);

  unsigned word = sum >> 2; /* never a NaN */
  uint4 *output = job.output + blockIdx.x * job.output_units_per_block;
  unsigned n_units = count_share (job.n_output_units, job.output_units_per_block);
  for (unsigned unit = threadIdx.x; unit < n_units; unit += GATHER_BLOCK)
    if (Streams)
      __stcs (output + unit, uint4{ word, word, word, word });
    else
      __stwb (output + unit, uint4{ word, word, word, word });
}

/* X (name, depth, whether the cache is told to drop the output first) */
#define GATHER_KERNELS(X)         \
  X (gather_2_cached, 2, false)   \
  X (gather_4_cached, 4, false)   \
  X (gather_8_cached, 8, false)   \
  X (gather_2_streaming, 2, true) \
  X (gather_4_streaming, 4, true) \
  X (gather_8_streaming, 8, true)

#define DEFINE_GATHER(name, depth, streams)                   \
  extern "C" __global__ void __launch_bounds__ (GATHER_BLOCK) \
      name (const __grid_constant__ Gather job)               \
  {                                                           \
    gather<depth, streams> (job);                             \
  }
GATHER_KERNELS (DEFINE_GATHER)
