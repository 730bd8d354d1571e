/* The tables of a remote part that was cut for one server of a fleet. */
#include "runtime/file/rw-open.h"

static gboolean
is_inside (const RwBlob *blob, const RwWeight *table)
{
  return blob->has.first_row && blob->has.first_column && blob->first_row >= 0
         && blob->first_column >= 0
         && (guint64) blob->first_row + (guint64) blob->rows <= table->rows.n_rows
         && (gsize) blob->first_column + (gsize) blob->dim <= table->rows.dim;
}

static gboolean
add_shard (RwModel *self, GHashTable *tables, const RwBlob *blob, GError **error)
{
  const RwWeight *table = g_hash_table_lookup (tables, blob->name.data);
  if (table == NULL || !is_inside (blob, table))
    return rw_fail (error, RW_ERROR_CORRUPT, "it is no shard of a table that the modules have");

  RwWeight *shard = rw_weight_new (table->name, RW_WEIGHT_KIND_TABLE, blob->rows, blob->dim,
                                   blob->layout, error);
  if (shard == NULL)
    return FALSE;
  rw_table_shards_add (self->table_shards, shard, table, blob->first_row, blob->first_column);
  rw_table_store_add (&self->tables, shard);
  return TRUE;
}

gboolean
rw_model_take_shards (RwModel *self, GError **error)
{
  if (self->manifest->part != RW_MODEL_PART_REMOTE || self->manifest->sample != NULL)
    return rw_fail (error, RW_ERROR_CORRUPT, "a shard must be a remote part, with no sample");

  /* The tables come last. */
  GPtrArray *weights = self->tables.weights;
  g_autoptr (GHashTable) tables = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = weights->len; i-- > 0;)
    {
      RwWeight *weight = weights->pdata[i];
      if (weight->kind == RW_WEIGHT_KIND_TABLE)
        g_hash_table_insert (tables, weight->name, g_ptr_array_steal_index (weights, i));
    }

  const RwBlobList *blobs = &self->manifest->blobs;
  self->table_shards = rw_table_shards_new ();
  for (gsize i = weights->len; i < blobs->length; i++)
    if (!add_shard (self, tables, &blobs->items[i], error))
      return rw_fail_in (error, "weight '%s': ", blobs->items[i].name.data);

  self->plan
      = rw_plan_select (self->whole_plan, &(RwSelection){ .table_shards = self->table_shards });
  return TRUE;
}
