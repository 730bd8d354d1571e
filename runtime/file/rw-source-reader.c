
/* Finding a weight in a state_dict, and working out how its rows lie there. */
#include "runtime/file/rw-packing.h"
#include "runtime/file/rw-safetensors-file.h"
#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwRowReader parent;
  RwWeightSource *source;
  const char *name; /* the weight's, or its alias */
  RwPackedForm form;
  gboolean is_packing_given;
} SourceReader;

void
rw_weight_source_free (RwWeightSource *self)
{
  if (self->free != NULL)
    self->free (self);
}

/* Padding can make rows of another type or layout just as wide, but TorchRec's is all zeros. */
static gboolean
check_padding (const SourceReader *self, const guint8 *packed, guint64 first_row, gsize n_rows,
               GError **error)
{
  const RwPackedTensor *tensor = &self->form.tensors[0];
  for (gsize row = 0; row < n_rows; row++, packed += tensor->row_bytes)
    for (gsize i = tensor->spans[0].size; i < tensor->row_bytes; i++)
      if (packed[i] != 0)
        return rw_fail (error, RW_ERROR_SHAPE,
                        "%s: row %" G_GUINT64_FORMAT " of '%s' has data where a table-batched %s "
                        "row has padding; check the dtype, and name the packing",
                        self->source->label, first_row + row, self->name,
                        rw_row_format_get_name (self->parent.format));
  return TRUE;
}

static gboolean
read_tensor (const SourceReader *self, const RwPackedTensor *tensor, guint64 first_row,
             gsize n_rows, guint8 *rows, GError **error)
{
  gsize stride = rw_row_bytes (self->parent.format, self->parent.weight->rows.dim);
  gsize n_bytes = n_rows * tensor->row_bytes;
  gboolean is_as_stored = tensor->row_bytes == stride && tensor->spans[0].size == stride;

  g_autofree char *name = g_strconcat (self->name, tensor->suffix, NULL);
  g_autofree guint8 *packed = is_as_stored ? NULL : g_malloc (n_bytes);
  if (!self->source->read (self->source, name, first_row * tensor->row_bytes, n_bytes,
                           is_as_stored ? rows : packed, error))
    return FALSE;
  if (is_as_stored)
    return TRUE;

  rw_packed_tensor_unpack (tensor, packed, n_rows, rows, stride);
  return self->is_packing_given || tensor != &self->form.tensors[0]
         || check_padding (self, packed, first_row, n_rows, error);
}

static gboolean
read_source_rows (const RwRowReader *reader, guint64 first_row, gsize n_rows, guint8 *rows,
                  GError **error)
{
  const SourceReader *self = (const SourceReader *) reader;
  for (gsize i = 0; i < self->form.n_tensors; i++)
    if (!read_tensor (self, &self->form.tensors[i], first_row, n_rows, rows, error))
      return FALSE;
  return TRUE;
}

static gboolean
describe (const SourceReader *self, const char *name, const char *suffix, RwTensorInfo *info,
          GError **error)
{
  g_autofree char *full_name = g_strconcat (name, suffix, NULL);
  *info = (RwTensorInfo){ 0 };
  return self->source->describe (self->source, full_name, info, error);
}

/* Looks for a tensor that may be absent. Failing to find out is an error. */
static gboolean
probe (const SourceReader *self, const char *name, const char *suffix, gboolean *is_there,
       GError **error)
{
  /* Safetensors would search all its names for a hint, and takes a lost shard for NOT_FOUND too. */
  g_autofree char *full_name = g_strconcat (name, suffix, NULL);
  GHashTable *listed = rw_safetensors_source_get_tensors (self->source);
  if (listed != NULL)
    {
      *is_there = g_hash_table_contains (listed, full_name);
      return TRUE;
    }

  RwTensorInfo info;
  g_autoptr (GError) cause = NULL;
  *is_there = describe (self, name, suffix, &info, &cause);
  if (cause == NULL || g_error_matches (cause, RW_ERROR, RW_ERROR_NOT_FOUND))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

static gboolean
find_tensor (SourceReader *self, RwTensorInfo *info, GError **error)
{
  const RwWeight *weight = self->parent.weight;
  gboolean has_name = TRUE, has_alias = FALSE;
  if ((weight->alias != NULL && !probe (self, weight->name, "", &has_name, error))
      || (!has_name && !probe (self, weight->alias, "", &has_alias, error)))
    return FALSE;

  self->name = has_alias ? weight->alias : weight->name;
  return describe (self, self->name, "", info, error);
}

static char *
format_shape (const RwTensorInfo *info)
{
  GString *text = g_string_new ("[");
  for (gsize i = 0; i < MIN (info->n_dims, G_N_ELEMENTS (info->dims)); i++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, i > 0 ? ", " : "", info->dims[i]);
  g_string_append (text, info->n_dims > G_N_ELEMENTS (info->dims) ? ", ...]" : "]");
  return g_string_free (text, FALSE);
}

static gboolean
check_tensor (const SourceReader *self, const RwPackedTensor *tensor, GError **error)
{
  RwTensorInfo info;
  if (!describe (self, self->name, tensor->suffix, &info, error))
    return FALSE;

  const RwWeight *weight = self->parent.weight;
  gint64 n_columns = (gint64) rw_packed_tensor_get_n_columns (tensor);
  RwTensorInfo wanted = { tensor->dtype, 2, { (gint64) weight->rows.n_rows, n_columns } };
  if (weight->kind == RW_WEIGHT_KIND_PRELOAD)
    wanted = (RwTensorInfo){ tensor->dtype, 1, { n_columns } };

  g_autofree char *shape = format_shape (&info), *wanted_shape = format_shape (&wanted);
  if (!g_str_equal (shape, wanted_shape))
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s: the shape of '%s%s' is %s, but the config calls for %s",
                    self->source->label, self->name, tensor->suffix, shape, wanted_shape);
  if (info.dtype.code != wanted.dtype.code || info.dtype.bits != wanted.dtype.bits)
    return rw_fail (error, RW_ERROR_SHAPE, "%s: '%s%s' must be fp16", self->source->label,
                    self->name, tensor->suffix);
  return TRUE;
}

/* Whether rows of @format can be @width bytes; if so, says how. Only when told that they are
 * table-batched do we take less padding than TorchRec's, since fused rows can be as wide. */
static gboolean
try_format (SourceReader *self, RwPacking packing, RwRowFormat format, gint64 width)
{
  gsize dim = self->parent.weight->rows.dim;
  format = rw_packing_adjust_format (packing, format);
  RwPackedForm form = rw_packed_form_bytes (packing, format, dim);

  gsize most = form.tensors[0].row_bytes;
  gboolean may_have_less
      = packing == RW_PACKING_TABLE_BATCHED || !rw_row_format_is_quantised (format);
  gsize least = may_have_less ? rw_row_bytes (format, dim) : most;
  if (width < (gint64) least || width > (gint64) most)
    return FALSE;

  form.tensors[0].row_bytes = width;
  self->form = form;
  self->parent.format = format;
  return TRUE;
}

static gboolean
refuse_width (const SourceReader *self, RwPacking packing, RwRowFormat format, gint64 width,
              GError **error)
{
  static const char *const names[] = { "table-batched", "table-batched", "split", "fused" };
  gsize dim = self->parent.weight->rows.dim;
  RwPackedForm form
      = rw_packed_form_bytes (packing, rw_packing_adjust_format (packing, format), dim);
  return rw_fail (error, RW_ERROR_SHAPE,
                  "%s: '%s' has rows of %" G_GINT64_FORMAT " bytes, but %s %s rows of %zu values "
                  "have %zu; check the dtype and the packing",
                  self->source->label, self->name, width, names[packing],
                  rw_row_format_get_name (format), dim, form.tensors[0].row_bytes);
}

/* FP32 is the config's default, and so says nothing. A quantised module can hold fp32 rows beside
 * others, though: we take them when told the packing, if no narrower type pads to their width. */
static gboolean
choose_untyped_form (SourceReader *self, RwPacking packing, gint64 width, GError **error)
{
  gboolean is_fp32 = width > RW_ROW_ALIGNMENT && try_format (self, packing, RW_ROW_FP32, width);
  if (is_fp32 && packing != RW_PACKING_AUTO)
    return TRUE;
  return rw_fail (error, RW_ERROR_SHAPE,
                  "%s: '%s' holds packed rows; give their type as the table's data_type, or as "
                  "the export's dtype%s",
                  self->source->label, self->name,
                  is_fp32 ? "; if they are fp32, name their packing" : "");
}

static gboolean
choose_packed_form (SourceReader *self, RwPacking packing, const RwRowFormat *asked, gint64 width,
                    GError **error)
{
  RwRowFormat configured = self->parent.weight->rows.format;
  if (configured == RW_ROW_FP32 && asked == NULL)
    return choose_untyped_form (self, packing, width, error);

  gboolean has_scales = FALSE;
  if (packing == RW_PACKING_AUTO && !probe (self, self->name, "_qscale", &has_scales, error))
    return FALSE;
  if (has_scales)
    packing = RW_PACKING_SPLIT;

  gboolean fits_config = configured != RW_ROW_FP32 && try_format (self, packing, configured, width);
  gboolean fits_asked = asked != NULL && try_format (self, packing, *asked, width);
  if (fits_config && fits_asked && *asked != configured)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s: the rows of '%s' could be %s, as its data_type says, or %s, as the "
                    "export's dtype does; make the two agree",
                    self->source->label, self->name, rw_row_format_get_name (configured),
                    rw_row_format_get_name (*asked));
  return fits_config || fits_asked
         || refuse_width (self, packing, asked != NULL ? *asked : configured, width, error);
}

static gboolean
choose_form (SourceReader *self, RwPacking packing, const RwRowFormat *asked, GError **error)
{
  const RwWeight *weight = self->parent.weight;
  RwTensorInfo info;
  if (!find_tensor (self, &info, error))
    return FALSE;

  if (info.dtype.code == kDLUInt && info.dtype.bits == 8 && info.n_dims == 2
      && weight->kind == RW_WEIGHT_KIND_TABLE)
    return choose_packed_form (self, packing, asked, info.dims[1], error);

  if (!rw_row_format_from_dtype (info.dtype, "its type", &self->parent.format, error))
    return rw_fail_in (error, "%s: '%s': ", self->source->label, self->name);
  self->form = rw_packed_form_plain (self->parent.format, weight->rows.dim);
  return TRUE;
}

RwRowReader *
rw_row_reader_new_from_source (const RwWeight *weight, RwWeightSource *source, RwPacking packing,
                               const RwRowFormat *asked_format, GError **error)
{
  SourceReader self
      = { .parent = { .weight = weight, .origin = source->label, .read = read_source_rows },
          .source = source,
          .is_packing_given = packing != RW_PACKING_AUTO };
  if (!choose_form (&self, packing, asked_format, error))
    return NULL;

  for (gsize i = 0; i < self.form.n_tensors; i++)
    if (!check_tensor (&self, &self.form.tensors[i], error))
      return NULL;
  return g_memdup2 (&self, sizeof self);
}
