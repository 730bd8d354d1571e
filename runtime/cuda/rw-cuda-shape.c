#include "runtime/cuda/rw-cuda-shape.h"

#include "runtime/wire/rw-fail.h"

/* What each warp of a small grid prefetches: a bag of 128 fp32 rows of dimension 128. */
#define MOST_PREFETCHED_BYTES (64 << 10)

/* Where threads stride over their input, more blocks than a GPU holds would gain nothing. */
#define MOST_STRIDING_BLOCKS 2048

#define LIST_VARIANT(name, ...) { #name, { __VA_ARGS__ } },
#define NAME_VARIANT(name, ...) ", " #name

static const struct
{
  const char *name;
  RwCudaShape shape;
} variants[] = { RW_CUDA_VARIANTS (LIST_VARIANT) };

const RwCudaShape *
rw_cuda_choose_shape (GError **error)
{
  const char *wanted = g_getenv (RW_CUDA_VARIANT_VARIABLE);
  for (gsize i = 0; i < G_N_ELEMENTS (variants); i++)
    if (wanted == NULL || *wanted == '\0' || g_str_equal (wanted, variants[i].name))
      return &variants[i].shape;

  static const char names[] = RW_CUDA_VARIANTS (NAME_VARIANT);
  return rw_fail_null (error, RW_ERROR_INVALID,
                       RW_CUDA_VARIANT_VARIABLE " is '%s', which is not a variant (%s)", wanted,
                       &names[2]);
}

static guint64
count_warps (RwCudaParts parts, gsize n_rows, guint32 tile_size)
{
  return parts.n_parts * rw_divide_up (n_rows, tile_size);
}

/* A warp waits three times before it has its first rows: for its part, its offsets and its ids.
 * Short bags spread that over a larger tile, so long as there are warps enough to fill the GPU. */
static RwCudaRegion
shape_region (const RwCudaShape *self, RwCudaParts parts, gsize n_rows, guint64 bag_length)
{
  guint32 size = parts.fewest_groups;
  for (guint64 n_ids = 2 * bag_length;
       n_ids <= self->ids_per_group && size < RW_CUDA_WARP
       && count_warps (parts, n_rows, 2 * size) >= self->least_warps;
       n_ids *= 2)
    size *= 2;

  /* With no rows, a part still checks its totals. */
  return (RwCudaRegion){
    .n_parts = parts.n_parts,
    .blocks_per_part = MAX (rw_divide_up (n_rows, (guint64) size * RW_CUDA_WARPS), 1),
    .tile_size = size,
    .prefetch_bytes = count_warps (parts, n_rows, size) <= self->small_grid ? MOST_PREFETCHED_BYTES
                                                                            : self->prefetch_bytes,
  };
}

static guint64
count_blocks (RwCudaRegion region)
{
  return (guint64) region.n_parts * region.blocks_per_part;
}

static guint32
count_early_parts (gsize n_parts)
{
  return n_parts / RW_CUDA_WARP * RW_CUDA_EARLY_PARTS
         + MIN (n_parts % RW_CUDA_WARP, RW_CUDA_EARLY_PARTS);
}

static guint32
count_striding_blocks (guint64 n_items)
{
  return CLAMP (rw_divide_up (n_items, RW_CUDA_BLOCK), 1, MOST_STRIDING_BLOCKS);
}

/* The host checks a batch of its own, and pooling checks the bags that it reads. */
static gboolean
has_unchecked_bags (const RwPlan *plan, const RwBags *bags, gsize n_bags)
{
  if (bags->gpu == RW_HOST)
    return FALSE;
  for (gsize i = 0; i < plan->n_features; i++)
    n_bags -= plan->features[i].is_pooled ? bags->features[i].n_bags : 0;
  return n_bags > 0;
}

/* Of a batch on the GPU, the host knows only how long its bags are on average. */
RwCudaGrids
rw_cuda_shape_job (const RwCudaShape *self, const RwCudaPlan *uploaded, const RwPlan *plan,
                   const RwBags *bags, RwCudaPool *job)
{
  gsize n_samples = bags->batch_size, n_positions = 0, n_pooled_ids = job->n_ids;
  for (gsize i = 0; i < plan->n_inputs; i++)
    if (plan->inputs[i].is_sequence)
      {
        n_positions = MAX (n_positions, bags->inputs[i].n_bags);
        n_pooled_ids -= MIN (n_pooled_ids, bags->inputs[i].n_bags);
      }
    else
      n_samples = MAX (n_samples, bags->inputs[i].n_bags);

  /* From the host, each input brings one bag that is only a gap, and so does the whole. */
  gsize n_bags = job->n_bags - (bags->gpu == RW_HOST ? plan->n_inputs + 1 : 0);
  guint64 bag_length = CLAMP (rw_divide_up (n_pooled_ids, MAX (n_bags, 1)), 1, G_MAXINT32);
  job->pooled = shape_region (self, uploaded->pooled, n_samples, bag_length);
  job->sequences = shape_region (self, uploaded->sequences, n_positions, 1);

  /* A small grid starts all at once. */
  job->early = (RwCudaRegion){ 0 };
  job->long_bag = 2 * bag_length;
  if (self->starts_long_first && bag_length > 1 && uploaded->pooled.n_parts > 1
      && count_warps (uploaded->pooled, n_samples, job->pooled.tile_size) > self->small_grid)
    {
      job->early = shape_region (self, uploaded->pooled, n_samples, G_MAXUINT32);
      job->early.n_parts = count_early_parts (uploaded->pooled.n_parts);
    }

  /* A thread for each id, if no input has more than twice its share. */
  guint64 n_threads = 2 * MAX (job->n_ids, job->n_bags) / MAX (uploaded->n_remaps, 1);
  job->blocks_per_remap = count_striding_blocks (n_threads);
  job->n_audit_blocks
      = has_unchecked_bags (plan, bags, job->n_bags) ? count_striding_blocks (job->n_bags) : 0;
  return (RwCudaGrids){ uploaded->n_remaps * job->blocks_per_remap,
                        job->n_audit_blocks + count_blocks (job->early) + count_blocks (job->pooled)
                            + count_blocks (job->sequences) };
}
