/* Materialising one rank's part of a model file. */
#include "runtime/base/rw-device-private.h"
#include "runtime/cuda/rw-cuda-backend.h"
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/cuda/rw-gpu-placement.h"
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-file-image.h"
#include "runtime/file/rw-open.h"
#include "runtime/shard/rw-model-shard-private.h"
#include "runtime/shard/rw-peers.h"

/* Shards go to a GPU, and leave the host, once this many bytes of them have been loaded. */
#define UPLOAD_BYTES ((guint64) 256 << 20)

typedef struct
{
  const RwInputFile *file;
  RwLease *lease;
  RwLoad load;
  GHashTable *planned; /* the rank's shards on `meta`, which say whether each is to be pinned */
  GPtrArray *pending;  /* RwWeight: loaded, but not yet on their device */
  guint64 pending_bytes;
} Loading;

static gboolean
place_pending (RwModelShard *self, Loading *loading, GError **error)
{
  if (!rw_weights_place (loading->pending, &self->device, error))
    return FALSE;

  for (guint i = 0; rw_device_get_gpu (&self->device) != RW_HOST && i < loading->pending->len; i++)
    rw_weight_take_storage (loading->pending->pdata[i], NULL);
  g_ptr_array_set_size (loading->pending, 0);
  loading->pending_bytes = 0;
  return TRUE;
}

static gboolean
load_table (RwModelShard *self, const RwWeight *table, const RwBlob *blob, Loading *loading,
            GError **error)
{
  const RwTableLayout *layout = g_hash_table_lookup (self->layout->by_weight, table);
  GPtrArray *own = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_weight_free);
  g_hash_table_insert (self->table_shards, (gpointer) table, own);
  for (guint i = 0; layout != NULL && i < layout->shards->len; i++)
    {
      const RwTableShard *shard = &g_array_index (layout->shards, RwTableShard, i);
      if (!rw_table_shard_is_on (shard, self->rank))
        continue;

      RwWeight *part
          = rw_table_shard_load (shard, loading->file, loading->lease, blob, loading->load, error);
      if (part == NULL)
        return FALSE;
      const GPtrArray *planned = g_hash_table_lookup (loading->planned, table);
      part->is_pinned = ((const RwWeight *) planned->pdata[own->len])->is_pinned;
      g_ptr_array_add (own, part);
      rw_table_store_add (&self->tables, part);
      g_ptr_array_add (loading->pending, part);

      loading->pending_bytes += rw_weight_get_n_bytes (part);
      if (loading->pending_bytes >= UPLOAD_BYTES && !place_pending (self, loading, error))
        return FALSE;
    }
  return TRUE;
}

static guint64
count_own_bytes (const RwModelShard *self)
{
  guint64 n_bytes = rw_shard_count_vector_bytes (self->model);
  for (guint i = 0; i < self->layout->shards->len; i++)
    {
      const RwTableShard *shard = &g_array_index (self->layout->shards, RwTableShard, i);
      n_bytes += rw_table_shard_is_on (shard, self->rank) ? rw_table_shard_get_n_bytes (shard) : 0;
    }
  return n_bytes;
}

static gboolean
divide_shards (RwModel *model, GHashTable *planned, const RwDevice *device, guint64 gpu_memory,
               GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();
  for (guint i = 0; i < model->tables.weights->len; i++)
    {
      GPtrArray *shards = g_hash_table_lookup (planned, model->tables.weights->pdata[i]);
      if (shards != NULL)
        g_ptr_array_extend (all, shards, NULL, NULL);
    }
  return rw_weights_divide (all, model->whole_plan, device, gpu_memory, &model->warning, error);
}

/* Position weights and id maps stay on the host, where ids are routed. */
static gboolean
load_weights (RwModelShard *self, const RwInputFile *file, const RwOpenOptions *options,
              GError **error)
{
  g_autoptr (GHashTable) planned = rw_shard_layout_select (self->layout, self->rank);
  if (!divide_shards (self->model, planned, &self->device, options->gpu_memory, error))
    return FALSE;

  RwLoad load = options->load;
  g_autoptr (GPtrArray) pending = g_ptr_array_new ();
  gboolean is_on_host = rw_device_get_gpu (&self->device) == RW_HOST;
  self->model->load = is_on_host ? rw_load_choose (load, count_own_bytes (self)) : RW_LOAD_MAP;
  g_autoptr (RwLease) lease = rw_lease_new (file, self->model->load != RW_LOAD_ON_DEMAND);
  RwLoad map_load = load == RW_LOAD_PREFAULT ? load : self->model->load;
  Loading loading = { file, lease, self->model->load, planned, pending, 0 };
  for (guint i = 0; i < self->model->tables.weights->len; i++)
    {
      RwWeight *weight = self->model->tables.weights->pdata[i];
      const RwBlob *blob = &self->model->manifest->blobs.items[i];
      if (!(weight->kind == RW_WEIGHT_KIND_TABLE ? load_table (self, weight, blob, &loading, error)
            : weight->kind == RW_WEIGHT_KIND_ID_MAP
                ? rw_id_vector_map (weight, file, lease, blob, map_load, error)
                : rw_weight_preload (weight, blob, file, error)))
        return FALSE;
    }
  return place_pending (self, &loading, error);
}

static gboolean
check_file (const RwModel *model, GError **error)
{
  if (model->manifest->part != RW_MODEL_PART_WHOLE)
    return rw_fail (error, RW_ERROR_INVALID,
                    "it is a part of a split model; shard the file that was split");
  if (!model->manifest->has_weights)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "it was exported with no weights, so it can be planned but not loaded");
  if (model->plan->n_outputs == 0)
    return rw_fail (error, RW_ERROR_INVALID, "the model has no outputs, and so cannot run");
  return TRUE;
}

static gboolean
choose_device (RwModelShard *self, const RwDevice *wanted, GError **error)
{
  RwModel *model = self->model;
  if (!rw_device_choose_by_record (wanted, model->manifest->recorded_device, &self->device,
                                   &model->warning, error))
    return FALSE;
  if (self->device.type == RW_DEVICE_TYPE_META)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "a shard holds weights, and so cannot be on meta; ask for the device cpu, or "
                    "cuda");
  return TRUE;
}

static gboolean
open_shard (RwModelShard *self, const char *path, const RwShardPlan *plan,
            const RwOpenOptions *options, GError **error)
{
  g_autoptr (RwInputFile) file = rw_input_file_open (path, error);
  RwFileHead head;
  self->model = file != NULL ? rw_model_read_head (file, &head, error) : NULL;
  if (self->model == NULL || !check_file (self->model, error))
    return FALSE;

  self->layout = rw_shard_layout_new (self->model, plan, error);
  if (self->layout == NULL)
    return rw_fail_in (error, "the shard plan is refused: ");
  if (self->rank >= self->layout->n_ranks)
    return rw_fail (error, RW_ERROR_INVALID, "the plan's ranks are 0 to %u, so it has no rank %u",
                    self->layout->n_ranks - 1, self->rank);

  return choose_device (self, options->device, error) && load_weights (self, file, options, error);
}

RwModelShard *
rw_model_shard_open (const char *path, const RwShardPlan *plan, guint rank,
                     const RwOpenOptions *options, GError **error)
{
  g_return_val_if_fail (path != NULL && plan != NULL, NULL);

  RwOpenOptions checked;
  if (!rw_open_options_read (options, &checked, error))
    return NULL;

  g_autoptr (RwModelShard) self = g_new (RwModelShard, 1);
  *self = (RwModelShard){
    .rank = rank,
    .table_shards = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref),
  };
  g_atomic_ref_count_init (&self->references);
  rw_table_store_init (&self->tables);
  if (!open_shard (self, path, plan, &checked, error))
    return rw_fail_in_null (error, "%s: ", path);
  return g_steal_pointer (&self);
}

RwModelShard *
rw_model_shard_ref (RwModelShard *self)
{
  g_atomic_ref_count_inc (&self->references);
  return self;
}

void
rw_model_shard_unref (RwModelShard *self)
{
  if (!g_atomic_ref_count_dec (&self->references))
    return;

  rw_table_store_clear (&self->tables);
  g_hash_table_unref (self->table_shards);
  g_clear_pointer (&self->layout, rw_shard_layout_free);
  g_clear_pointer (&self->model, rw_model_unref);
  g_free (self);
}

RwModel *
rw_model_shard_get_model (const RwModelShard *self)
{
  return self->model;
}

const RwDevice *
rw_model_shard_get_device (const RwModelShard *self)
{
  return &self->device;
}
