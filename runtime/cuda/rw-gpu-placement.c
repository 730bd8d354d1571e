#include "runtime/cuda/rw-gpu-placement.h"

#include "runtime/base/rw-device-private.h"
#include "runtime/base/rw-memory-limit.h"
#include "runtime/cuda/rw-cuda-backend.h"
#include "runtime/cuda/rw-gpu-memory.h"

#include <math.h>

/* The rest is left to the driver, the workspaces and the program, on the GPU and on the host. */
#define MOST_OF_MEMORY 0.9

static void
add_up (RwGpuPlacement *self)
{
  self->gpu_bytes = self->pinned_bytes = 0;
  for (gsize i = 0; i < self->weights.length; i++)
    {
      const RwWeightPlacement *weight = &self->weights.items[i];
      *(weight->is_pinned ? &self->pinned_bytes : &self->gpu_bytes) += weight->bytes;
    }
}

RwGpuPlacement *
rw_gpu_placement_new (const GPtrArray *weights, RwArena *arena, GError **error)
{
  RwGpuPlacement *self = rw_arena_alloc (arena, 1, sizeof *self, error);
  if (self == NULL || !RW_LIST_ALLOCATE (&self->weights, weights->len, arena, error))
    return NULL;

  for (guint i = 0; i < weights->len; i++)
    {
      const RwWeight *weight = weights->pdata[i];
      self->weights.items[i] = (RwWeightPlacement){
        .name = rw_string (weight->name),
        .bytes = (gint64) rw_weight_measure_for_gpu (weight),
        .is_pinned = weight->is_pinned,
      };
    }
  add_up (self);
  return self;
}

/* Tables that the GPU is large enough for never move because another process has filled it: that
 * would make one start of a program many times slower than the last. */
static gboolean
find_default_limit (int id, guint64 needed, guint64 *limit, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  size_t n_free, n_total;
  if (gpu == NULL || !RW_CU (error, MemGetInfo, &n_free, &n_total))
    return FALSE;
  *limit = needed <= n_free ? needed : (guint64) (MOST_OF_MEMORY * (double) n_total);
  return TRUE;
}

/* A weight's claim to the GPU's own memory. */
typedef struct
{
  double reads_per_row;
  guint index;
} Claim;

static int
compare_claims (gconstpointer a, gconstpointer b)
{
  const Claim *first = a, *second = b;
  if (first->reads_per_row != second->reads_per_row)
    return first->reads_per_row > second->reads_per_row ? -1 : 1;
  return (first->index > second->index) - (first->index < second->index);
}

/* Returns: a table from each whole weight to the number of lookups that read it. */
static GHashTable *
count_readers (const RwPlan *plan)
{
  GHashTable *counts = g_hash_table_new (NULL, NULL);
  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      gpointer table = (gpointer) rw_weight_get_whole (plan->lookups[i].table);
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, table));
      g_hash_table_insert (counts, table, GUINT_TO_POINTER (count + 1));
    }
  return counts;
}

/* A wider row costs as much more to keep as to fetch over the bus, so a byte of the GPU saves most
 * where each row is read most often. Position weights and id maps are read a few bytes at a time,
 * which the bus does worst. */
static Claim *
rank_claims (const GPtrArray *weights, const RwPlan *plan, RwArena *arena, GError **error)
{
  Claim *claims = rw_arena_alloc (arena, weights->len + 1, sizeof *claims, error);
  if (claims == NULL)
    return NULL;

  g_autoptr (GHashTable) readers = count_readers (plan);
  for (guint i = 0; i < weights->len; i++)
    {
      const RwWeight *whole = rw_weight_get_whole (weights->pdata[i]);
      double n_readers = GPOINTER_TO_UINT (g_hash_table_lookup (readers, whole));
      double n_rows = (double) MAX (whole->rows.n_rows, 1);
      claims[i] = (Claim){ whole->kind == RW_WEIGHT_KIND_TABLE ? n_readers / n_rows : INFINITY, i };
    }
  qsort (claims, weights->len, sizeof *claims, compare_claims);
  return claims;
}

RwGpuPlacement *
rw_gpu_placement_plan (const GPtrArray *weights, const RwPlan *plan, int gpu, guint64 gpu_memory,
                       RwArena *arena, GError **error)
{
  RwGpuPlacement *self = rw_gpu_placement_new (weights, arena, error);
  const Claim *claims = self != NULL ? rank_claims (weights, plan, arena, error) : NULL;
  guint64 room = gpu_memory;
  if (claims == NULL
      || (room == 0
          && !find_default_limit (gpu, self->gpu_bytes + self->pinned_bytes, &room, error)))
    return NULL;

  for (guint i = 0; i < weights->len; i++)
    {
      RwWeightPlacement *weight = &self->weights.items[claims[i].index];
      weight->is_pinned = (guint64) weight->bytes > room;
      room -= weight->is_pinned ? 0 : weight->bytes;
    }
  add_up (self);
  return self;
}

guint64
rw_find_room_to_pin (const char *root)
{
  double own = MOST_OF_MEMORY * (double) rw_find_memory_limit (root)
               - (double) rw_gpu_count_pinned_bytes ();
  double machines = MOST_OF_MEMORY * (double) rw_find_available_memory (root);
  return (guint64) CLAMP (own, 0, machines);
}

/* Pinned pages cannot be reclaimed, so too many would have the process, or another, killed. */
static gboolean
check_host_has_room (guint64 n_bytes, GError **error)
{
  guint64 room = rw_find_room_to_pin ("/");
  return n_bytes <= room
         || rw_fail (error, RW_ERROR_NO_MEMORY,
                     "the tables that do not fit on the GPU would pin %" G_GUINT64_FORMAT
                     " bytes, but the host can spare only %" G_GUINT64_FORMAT
                     "; quantise or shard them",
                     n_bytes, room);
}

static void
warn_of_pinning (const RwGpuPlacement *placement, int gpu, char **warning)
{
  g_autofree char *earlier = *warning, *size = g_format_size (placement->pinned_bytes);
  *warning
      = g_strdup_printf ("%s%sthe tables do not fit on cuda:%d, so %s of them are in pinned "
                         "host memory, where lookups are slower",
                         earlier != NULL ? earlier : "", earlier != NULL ? "; " : "", gpu, size);
}

gboolean
rw_weights_divide (const GPtrArray *weights, const RwPlan *plan, const RwDevice *device,
                   guint64 gpu_memory, char **warning, GError **error)
{
  int gpu = rw_device_get_gpu (device);
  if (gpu == RW_HOST)
    return gpu_memory == 0 || device->type == RW_DEVICE_TYPE_META
           || rw_fail (error, RW_ERROR_DEVICE,
                       "a limit on GPU memory was given, but the device is the CPU; ask for the "
                       "device cuda");

  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwGpuPlacement *placement
      = rw_gpu_placement_plan (weights, plan, gpu, gpu_memory, arena, error);
  if (placement == NULL
      || (placement->pinned_bytes > 0 && !check_host_has_room (placement->pinned_bytes, error)))
    return FALSE;

  for (guint i = 0; i < weights->len; i++)
    ((RwWeight *) weights->pdata[i])->is_pinned = placement->weights.items[i].is_pinned;
  if (gpu_memory == 0 && placement->pinned_bytes > 0)
    warn_of_pinning (placement, gpu, warning);
  return TRUE;
}
