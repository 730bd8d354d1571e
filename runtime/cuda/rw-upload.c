/* Giving weights a copy on a GPU. */
#include "runtime/cuda/rw-gpu-tables.h"
#include "runtime/tables/rw-weight-private.h"

void
rw_weight_set_gpu_copy (RwWeight *self, RwGpuBuffer *storage, RwCudaTable table)
{
  g_clear_pointer (&self->gpu_storage, rw_gpu_buffer_unref);
  self->gpu_storage = storage != NULL ? rw_gpu_buffer_ref (storage) : NULL;
  self->gpu_table = table;
}

/* They go in one allocation, so a GPU that is too small says so at once, and of the whole need. */
static gboolean
upload (const GPtrArray *weights, int gpu, GError **error)
{
  g_autofree RwRows *sources = g_new (RwRows, weights->len);
  g_autofree RwCudaTable *tables = g_new (RwCudaTable, weights->len);
  for (guint i = 0; i < weights->len; i++)
    sources[i] = ((const RwWeight *) weights->pdata[i])->rows;

  g_autoptr (RwGpuBuffer) storage
      = rw_gpu_upload_tables (gpu, sources, tables, weights->len, error);
  for (guint i = 0; storage != NULL && i < weights->len; i++)
    rw_weight_set_gpu_copy (weights->pdata[i], storage, tables[i]);
  return storage != NULL;
}

gboolean
rw_weights_place (const GPtrArray *weights, const RwDevice *device, GError **error)
{
  int gpu = device->type == RW_DEVICE_TYPE_CUDA ? device->id : RW_HOST;
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  for (guint i = 0; i < weights->len; i++)
    {
      RwWeight *weight = weights->pdata[i];
      if (weight->gpu_storage != NULL && weight->gpu_storage->gpu != gpu)
        rw_weight_set_gpu_copy (weight, NULL, (RwCudaTable){ 0 });
      if (weight->gpu_storage == NULL && gpu != RW_HOST)
        g_ptr_array_add (missing, weight);
    }
  return missing->len == 0 || upload (missing, gpu, error);
}
