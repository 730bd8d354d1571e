/* Making a delta by comparing two model files. */
#include "runtime/file/rw-delta-draft.h"
#include "runtime/tables/rw-id-map.h"

static gboolean
is_same_map (const RwIdMap *a, const RwIdMap *b)
{
  if (a == NULL || b == NULL)
    return a == b;
  return a->n_segments == b->n_segments && a->ids_per_bucket == b->ids_per_bucket
         && a->divides_ids == b->divides_ids && a->max_probe == b->max_probe
         && a->n_reserved_slots == b->n_reserved_slots
         && memcmp (a->segments, b->segments, (a->n_segments + 1) * sizeof *a->segments) == 0;
}

/* With the identity, this is all of a config that a result depends on. */
static gboolean
reads_ids_alike (const RwPlan *old, const RwPlan *new)
{
  for (gsize i = 0; i < old->n_lookups; i++)
    {
      const RwPlanInput *a = &old->inputs[old->lookups[i].input];
      const RwPlanInput *b = &new->inputs[new->lookups[i].input];
      if (!is_same_map (a->id_map, b->id_map) || a->has_padding != b->has_padding
          || (a->has_padding && a->padding_id != b->padding_id))
        return FALSE;
    }
  return TRUE;
}

static char *
describe_weight (const RwWeight *weight)
{
  return g_strdup_printf ("'%s' as %" G_GUINT64_FORMAT " rows of %zu %s", weight->name,
                          weight->rows.n_rows, weight->rows.dim,
                          rw_row_format_get_name (weight->rows.format));
}

static gboolean
check_only_values_differ (const RwModel *old, const RwModel *new, GError **error)
{
  if (!g_str_equal (old->identity, new->identity)
      || old->tables.weights->len != new->tables.weights->len
      || !reads_ids_alike (old->whole_plan, new->whole_plan))
    return rw_fail (error, RW_ERROR_INVALID, "their features, outputs or modules differ");

  for (guint i = 0; i < old->tables.weights->len; i++)
    {
      g_autofree char *was = describe_weight (old->tables.weights->pdata[i]);
      g_autofree char *is = describe_weight (new->tables.weights->pdata[i]);
      if (!g_str_equal (was, is))
        return rw_fail (error, RW_ERROR_INVALID, "one has %s, and the other %s", was, is);
    }
  return TRUE;
}

static gboolean
check_rows (const RwWeight *weight, const char *path, GError **error)
{
  return rw_weight_check_rows (weight, 0, weight->rows.n_rows, error)
         || rw_fail_in (error, "%s: ", path);
}

gboolean
rw_make_delta (const char *old_path, const char *new_path, const char *path,
               RwProgressFunc progress, gpointer user_data, GError **error)
{
  g_return_val_if_fail (old_path != NULL && new_path != NULL && path != NULL, FALSE);

  g_autoptr (RwModel) old = rw_model_open_to_scan (old_path, error);
  g_autoptr (RwModel) new = old != NULL ? rw_model_open_to_scan (new_path, error) : NULL;
  if (new == NULL)
    return FALSE;

  if (!rw_model_check_is_no_shard (old, error) || !rw_model_check_is_no_shard (new, error))
    return rw_fail_in (error, "%s: ", old->table_shards != NULL ? old_path : new_path);

  RwRevision follows = rw_model_get_revision (old);
  g_autoptr (GPtrArray) readers = g_ptr_array_new_with_free_func (g_free);
  RwDeltaContents contents
      = { follows.id, rw_model_get_revision (new), readers, progress, user_data };
  if (g_str_equal (follows.id, contents.makes.id))
    return rw_fail (error, RW_ERROR_INVALID, "%s and %s hold the same revision, %s", old_path,
                    new_path, follows.id);
  if (!check_only_values_differ (old, new, error))
    return rw_fail_in (
        error, "a delta changes only values, so %s needs a reload after %s: ", new_path, old_path);

  g_autoptr (RwDeltaDraft) draft = rw_delta_draft_new (old, error);
  for (guint i = 0; draft != NULL && i < old->tables.weights->len; i++)
    {
      const RwWeight *was = old->tables.weights->pdata[i], *is = new->tables.weights->pdata[i];
      if (!check_rows (was, old_path, error) || !check_rows (is, new_path, error))
        return FALSE;
      rw_delta_draft_compare (draft, was, &was->rows, &is->rows);
      g_ptr_array_add (readers, rw_row_reader_new_stored (is, NULL));
    }
  return draft != NULL && rw_delta_draft_write (draft, path, &contents, error);
}
