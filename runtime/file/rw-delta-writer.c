/* Making deltas from a model in training. The writer's model holds the id maps and position weights
 * as of the last delta, and its tables are never read. */
#include "runtime/file/rw-delta-draft.h"
#include "runtime/file/rw-packing.h"
#include "runtime/tables/rw-id-map.h"

struct _RwDeltaWriter
{
  RwModel *model;
  RwRevision revision;
  RwDeltaDraft *draft;
  GHashTable *tables;  /* by name */
  GHashTable *lookups; /* from a feature's name to a GPtrArray of the lookups that read it */
};

static void
index_names (RwDeltaWriter *self)
{
  const GPtrArray *weights = self->model->tables.weights;
  for (guint i = 0; i < weights->len; i++)
    if (((RwWeight *) weights->pdata[i])->kind == RW_WEIGHT_KIND_TABLE)
      g_hash_table_insert (self->tables, ((RwWeight *) weights->pdata[i])->name, weights->pdata[i]);

  const RwPlan *plan = self->model->whole_plan;
  for (gsize i = 0; i < plan->n_features; i++)
    g_hash_table_insert (self->lookups, plan->features[i].name, g_ptr_array_new ());
  for (RwPlanLookup *lookup = plan->lookups; lookup < plan->lookups + plan->n_lookups; lookup++)
    g_ptr_array_add (g_hash_table_lookup (self->lookups, plan->features[lookup->feature].name),
                     lookup);
}

RwDeltaWriter *
rw_delta_writer_new (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (RwDeltaWriter) self = g_new (RwDeltaWriter, 1);
  *self = (RwDeltaWriter){
    .model = rw_model_open_to_scan (path, error),
    .tables = g_hash_table_new (g_str_hash, g_str_equal),
    .lookups
    = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref),
  };
  if (self->model == NULL)
    return NULL;
  if (!rw_model_check_is_no_shard (self->model, error)
      || (self->draft = rw_delta_draft_new (self->model, error)) == NULL)
    return rw_fail_in_null (error, "%s: ", path);
  self->revision = rw_model_get_revision (self->model);
  index_names (self);
  return g_steal_pointer (&self);
}

void
rw_delta_writer_free (RwDeltaWriter *self)
{
  g_return_if_fail (self != NULL);

  g_hash_table_unref (self->tables);
  g_hash_table_unref (self->lookups);
  g_clear_pointer (&self->draft, rw_delta_draft_free);
  g_clear_pointer (&self->model, rw_model_unref);
  g_free (self);
}

static gboolean
mark_rows (RwDeltaWriter *self, const RwWeight *table, const gint64 *rows, gsize n_rows,
           GError **error)
{
  for (gsize i = 0; i < n_rows; i++)
    if ((guint64) rows[i] < table->rows.n_rows)
      rw_delta_draft_mark (self->draft, table, rows[i]);
    else
      return rw_fail (error, RW_ERROR_BAD_ID,
                      "id %" G_GINT64_FORMAT " is outside '%s', which has %" G_GUINT64_FORMAT
                      " rows",
                      rows[i], table->name, table->rows.n_rows);
  return TRUE;
}

/* The map is the last delta's. A raw id that has moved since then is in a row with a new owner. */
static gboolean
mark_ids (RwDeltaWriter *self, const RwPlanLookup *lookup, const gint64 *ids, gsize n_ids,
          GError **error)
{
  const RwIdMap *map = self->model->whole_plan->inputs[lookup->input].id_map;
  if (map == NULL || n_ids == 0)
    return mark_rows (self, lookup->table, ids, n_ids, error);

  g_autofree gint64 *rows = rw_try_allocate (n_ids, sizeof *rows, error);
  if (rows == NULL)
    return FALSE;
  const RwWeight *altered
      = rw_id_map_apply (map, &self->model->tables, memcpy (rows, ids, n_ids * sizeof *ids), n_ids);
  return altered != NULL ? rw_refuse_altered_weight (altered->name, error)
                         : mark_rows (self, lookup->table, rows, n_ids, error);
}

gboolean
rw_delta_writer_note_ids (RwDeltaWriter *self, const char *name, const gint64 *ids, gsize n_ids,
                          GError **error)
{
  g_return_val_if_fail (self != NULL && name != NULL && (ids != NULL || n_ids == 0), FALSE);

  const GPtrArray *lookups = g_hash_table_lookup (self->lookups, name);
  for (guint i = 0; lookups != NULL && i < lookups->len; i++)
    if (!mark_ids (self, lookups->pdata[i], ids, n_ids, error))
      return rw_fail_in (error, "feature '%s': ", name);
  if (lookups != NULL)
    return TRUE;

  g_autofree char *key = g_strconcat (name, ".weight", NULL);
  const RwWeight *table
      = g_hash_table_lookup (self->tables, g_hash_table_contains (self->tables, key) ? key : name);
  return table != NULL
             ? mark_rows (self, table, ids, n_ids, error)
             : rw_fail (error, RW_ERROR_NOT_FOUND, "the model has no feature or table '%s'", name);
}

static gboolean
append_rows (const RwRows *chunk, gpointer end, G_GNUC_UNUSED GError **error)
{
  *(gpointer *) end = mempcpy (*(gpointer *) end, chunk->data, chunk->n_rows * chunk->stride);
  return TRUE;
}

/* Returns: (nullable): all of an id map's vector or of position weights, as @reader has it. */
static RwWeight *
read_vector (const RwRowReader *reader, GError **error)
{
  const RwWeight *old = reader->weight;
  g_autoptr (RwWeight) new = rw_weight_new (old->name, old->kind, (gint64) old->rows.n_rows,
                                            (gint64) old->rows.dim, RW_ROW_LAYOUT_FP32, error);
  gpointer end = new != NULL ? rw_try_allocate (rw_weight_get_n_bytes (new), 1, error) : NULL;
  if (end == NULL)
    return NULL;
  rw_weight_take_storage (new, g_bytes_new_take (end, rw_weight_get_n_bytes (new)));
  return rw_row_stream (reader, new->rows.format, NULL, append_rows, &end, error)
             ? g_steal_pointer (&new)
             : NULL;
}

/* What one call of rw_delta_writer_write() reads. */
typedef struct
{
  GPtrArray *readers; /* of every weight */
  RwTableStore now;   /* the weights that are no tables, which come first */
} Reading;

static gboolean
read_weight (RwDeltaWriter *self, const RwWeight *weight, const char *key,
             const RwExportOptions *options, Reading *reading, GError **error)
{
  gboolean is_table = weight->kind == RW_WEIGHT_KIND_TABLE;
  g_autofree RwRowReader *reader
      = rw_row_reader_new_from_source (weight, options->source, key, options->packing,
                                       is_table ? &weight->rows.format : NULL, error);
  if (reader == NULL)
    return FALSE;
  if (is_table)
    {
      g_ptr_array_add (reading->readers, g_steal_pointer (&reader));
      return TRUE;
    }

  RwWeight *vector = read_vector (reader, error);
  if (vector == NULL)
    return FALSE;
  rw_table_store_add (&reading->now, vector);
  g_ptr_array_add (reading->readers, rw_row_reader_new_stored (vector, NULL));
  if (!rw_weight_check_rows (weight, 0, weight->rows.n_rows, error))
    return FALSE;
  rw_delta_draft_compare (self->draft, weight, &weight->rows, &vector->rows);
  return TRUE;
}

/* Training resets a row when it gives it to another raw id, and no batch need have read it. The
 * rows of the ids that a map lacks are always included, since any id may have been such a one
 * meanwhile. */
static gboolean
mark_new_owners (RwDeltaWriter *self, const RwIdMap *map, const RwWeight *table,
                 const RwTableStore *now, GError **error)
{
  g_autofree gint64 *old = rw_id_map_list_owners (map, &self->model->tables, error);
  g_autofree gint64 *new = old != NULL ? rw_id_map_list_owners (map, now, error) : NULL;
  if (new == NULL)
    return FALSE;

  guint64 n_rows = MIN (map->raw_ids->rows.n_rows, table->rows.n_rows);
  for (guint64 row = 0; row < n_rows; row++)
    if (old[row] != new[row])
      rw_delta_draft_mark (self->draft, table, row);

  guint64 n_spare = map->rows != NULL ? 1 : map->n_reserved_slots;
  for (gsize i = 1; i <= map->n_segments; i++)
    for (guint64 row = map->segments[i] - n_spare; row < MIN ((guint64) map->segments[i], n_rows);
         row++)
      rw_delta_draft_mark (self->draft, table, row);
  return TRUE;
}

static gboolean
read_source (RwDeltaWriter *self, const RwExportOptions *options, char *const *keys,
             Reading *reading, GError **error)
{
  const GPtrArray *weights = self->model->tables.weights;
  for (guint i = 0; i < weights->len; i++)
    if (!read_weight (self, weights->pdata[i], keys[i], options, reading, error))
      return FALSE;

  const RwPlan *plan = self->model->whole_plan;
  g_autoptr (GHashTable) done = g_hash_table_new (NULL, NULL);
  for (const RwPlanLookup *lookup = plan->lookups; lookup < plan->lookups + plan->n_lookups;
       lookup++)
    {
      const RwIdMap *map = plan->inputs[lookup->input].id_map;
      if (map != NULL && g_hash_table_add (done, (gpointer) lookup->table)
          && !mark_new_owners (self, map, lookup->table, &reading->now, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
rw_delta_writer_write (RwDeltaWriter *self, const char *path, const RwExportOptions *options,
                       GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL && options != NULL, FALSE);
  g_return_val_if_fail (options->source != NULL, FALSE);

  /* Completing the config checks that the source's id maps have the file's segments. */
  const char *prefix = options->weights_prefix;
  g_autoptr (RwModelConfig) config
      = rw_packing_check (options->packing, error)
            ? rw_model_complete_config (self->model, options->source, prefix, error)
            : NULL;
  g_auto (GStrv) keys
      = config != NULL ? rw_model_find_weights (self->model, options->source, prefix, error) : NULL;
  if (keys == NULL)
    return FALSE;

  g_autoptr (GPtrArray) vectors = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_weight_free);
  g_autoptr (GPtrArray) readers = g_ptr_array_new_with_free_func (g_free);
  RwDeltaContents contents = { .follows = self->revision.id,
                               .readers = readers,
                               .progress = options->progress,
                               .user_data = options->user_data };
  if (!read_source (self, options, keys, &(Reading){ readers, { .weights = vectors } }, error)
      || !rw_delta_draft_write (self->draft, path, &contents, error))
    return FALSE;

  for (guint i = 0; i < vectors->len; i++)
    rw_weight_share (self->model->tables.weights->pdata[i], vectors->pdata[i]);
  self->revision = contents.makes;
  return TRUE;
}
