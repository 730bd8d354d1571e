#include "runtime/base/rw-kernels.h"
#include "runtime/tables/rw-weight-private.h"
#include "runtime/wire/rw-fail.h"

static gboolean
check_shape (gint64 n_rows, gint64 dim, GError **error)
{
  if (n_rows < 1 || dim < 1)
    return rw_fail (error, RW_ERROR_INVALID,
                    "cannot have %" G_GINT64_FORMAT " rows of %" G_GINT64_FORMAT " values", n_rows,
                    dim);
  if (dim > RW_MAX_DIM)
    return rw_fail (error, RW_ERROR_LIMIT,
                    "a row of %" G_GINT64_FORMAT " values is past the limit of %d", dim,
                    RW_MAX_DIM);
  if ((guint64) n_rows > RW_MAX_WEIGHT_BYTES / (dim * sizeof (float)))
    return rw_fail (error, RW_ERROR_LIMIT,
                    "%" G_GINT64_FORMAT " rows of %" G_GINT64_FORMAT
                    " values are past the limit of 1 PiB",
                    n_rows, dim);
  return TRUE;
}

RwWeight *
rw_weight_new (const char *name, RwWeightKind kind, gint64 n_rows, gint64 dim, RwRowLayout layout,
               GError **error)
{
  RwRowFormat format = RW_ROW_INT64;
  if (!check_shape (n_rows, dim, error)
      || (kind != RW_WEIGHT_KIND_ID_MAP && !rw_row_format_from_layout (layout, &format, error)))
    return NULL;

  RwWeight *self = g_new (RwWeight, 1);
  *self = (RwWeight){
    .name = g_strdup (name),
    .kind = kind,
    .rows
    = { .n_rows = n_rows, .dim = dim, .stride = rw_row_bytes (format, dim), .format = format },
  };
  return self;
}

void
rw_weight_free (RwWeight *self)
{
  g_free (self->name);
  g_free (self->alias);
  rw_weight_take_storage (self, NULL);
  g_bytes_unref (self->gpu_storage);
  g_free (self);
}

GHashTable *
rw_table_shards_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
}

void
rw_table_shards_add (GHashTable *self, RwWeight *shard, const RwWeight *whole, guint64 first_row,
                     gsize first_column)
{
  GPtrArray *shards = g_hash_table_lookup (self, whole);
  if (shards == NULL)
    {
      shards = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_weight_free);
      g_hash_table_insert (self, (gpointer) whole, shards);
    }
  g_ptr_array_add (shards, shard);
  shard->whole = whole;
  shard->first_row = first_row;
  shard->first_column = first_column;
}

void
rw_rows_cut_columns (const RwRows *rows, gsize first_column, gsize n_columns, guint8 *target)
{
  gsize pair_bytes = rw_row_scale_bias_bytes (rows->format);
  gsize code_bytes = rw_row_code_bytes (rows->format, n_columns);
  gsize skipped = rw_row_code_bytes (rows->format, first_column);
  gboolean has_pair_last = rows->format == RW_ROW_INT8_FUSED;
  gsize codes_at = has_pair_last ? 0 : pair_bytes;
  gsize source_pair_at = has_pair_last ? rw_row_code_bytes (rows->format, rows->dim) : 0;

  const guint8 *source = rows->data;
  for (gsize i = 0; i < rows->n_rows;
       i++, source += rows->stride, target += code_bytes + pair_bytes)
    {
      memcpy (target + codes_at, source + codes_at + skipped, code_bytes);
      memcpy (target + (has_pair_last ? code_bytes : 0), source + source_pair_at, pair_bytes);
    }
}

gboolean
rw_weight_check_has_values (const RwWeight *self, GError **error)
{
  return self->storage != NULL
         || rw_fail (error, RW_ERROR_DEVICE, "weight '%s' is on meta, and so has no values",
                     self->name);
}

gboolean
rw_weight_check_file (const RwWeight *self, GError **error)
{
  return !rw_checks_are_void (self->checks)
         || rw_fail (error, RW_ERROR_CORRUPT,
                     "the model's file was written over or became unreadable while its tables were "
                     "loaded on demand; load it again, and replace it only with `mv`");
}

gboolean
rw_weight_check_rows (const RwWeight *self, guint64 first_row, guint64 n_rows, GError **error)
{
  return rw_weight_check_file (self, error)
         && (rw_checks_pass_rows (self->checks, first_row, n_rows)
             || rw_refuse_altered_weight (self->name, error));
}

void
rw_weight_take_storage (RwWeight *self, GBytes *storage)
{
  g_bytes_unref (self->storage);
  g_clear_pointer (&self->checks, rw_checks_unref);
  self->storage = storage;
  self->rows.data = storage != NULL ? g_bytes_get_data (storage, NULL) : NULL;
}

void
rw_weight_share (RwWeight *self, const RwWeight *other)
{
  self->rows = other->rows;
  rw_weight_take_storage (self, g_bytes_ref (other->storage));
  self->checks = other->checks != NULL ? rw_checks_ref (other->checks) : NULL;
  g_bytes_unref (self->gpu_storage);
  self->gpu_storage = other->gpu_storage != NULL ? g_bytes_ref (other->gpu_storage) : NULL;
  self->gpu_table = other->gpu_table;
  self->gpu = other->gpu;
  self->is_pinned = other->is_pinned;
}

const char *
rw_weight_get_name (const RwWeight *self)
{
  return self->name;
}

guint64
rw_weight_get_n_rows (const RwWeight *self)
{
  return self->rows.n_rows;
}

gsize
rw_weight_get_dim (const RwWeight *self)
{
  return self->rows.dim;
}

RwRowLayout
rw_weight_get_layout (const RwWeight *self)
{
  return (RwRowLayout) self->rows.format;
}

/* Checks all that reading these rows needs. */
static gboolean
find_rows (const RwWeight *self, gboolean as_ids, guint64 first_row, gsize n_rows, RwRows *rows,
           GError **error)
{
  if (as_ids != (self->kind == RW_WEIGHT_KIND_ID_MAP))
    return rw_fail (error, RW_ERROR_INVALID, "weight '%s' holds %s", self->name,
                    as_ids ? "floats, not ids" : "ids, not floats");
  if (!rw_weight_check_has_values (self, error))
    return FALSE;
  if (first_row > self->rows.n_rows || n_rows > self->rows.n_rows - first_row)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "weight '%s' has %" G_GUINT64_FORMAT
                    " rows, not %zu from row %" G_GUINT64_FORMAT,
                    self->name, self->rows.n_rows, n_rows, first_row);

  *rows = self->rows;
  rows->data += first_row * rows->stride;
  rows->n_rows = n_rows;
  return rw_weight_check_rows (self, first_row, n_rows, error);
}

gboolean
rw_weight_read_rows (const RwWeight *self, guint64 first_row, gsize n_rows, float *values,
                     GError **error)
{
  g_return_val_if_fail (self != NULL && (values != NULL || n_rows == 0), FALSE);

  G_GNUC_UNUSED g_autoptr (RwChangeLock) lock = rw_change_lock_share (self->change_lock);
  RwRows rows;
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels == NULL || !find_rows (self, FALSE, first_row, n_rows, &rows, error))
    return FALSE;
  kernels->decode_rows (&rows, values);
  return rw_weight_check_file (self, error);
}

gboolean
rw_weight_read_ids (const RwWeight *self, guint64 first_row, gsize n_rows, gint64 *ids,
                    GError **error)
{
  g_return_val_if_fail (self != NULL && (ids != NULL || n_rows == 0), FALSE);

  G_GNUC_UNUSED g_autoptr (RwChangeLock) lock = rw_change_lock_share (self->change_lock);
  RwRows rows;
  if (!find_rows (self, TRUE, first_row, n_rows, &rows, error))
    return FALSE;
  if (n_rows > 0)
    memcpy (ids, rows.data, n_rows * sizeof *ids);
  return rw_weight_check_file (self, error);
}
