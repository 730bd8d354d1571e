
/* Reading a weight from a state_dict, and working out how its rows lie there. */
#include "runtime/file/rw-packed-rows.h"
#include "runtime/file/rw-state-dict.h"
#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

/* The rows, spread over a table, that show whether it is being read rightly. */
#define MAX_EXAMINED_ROWS 64

typedef struct
{
  RwRowReader parent;
  RwWeightSource *source;
  const char *name; /* its key in the source */
  RwPackedForm form;
  RwPacking packing;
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
    if (rw_packed_row_has_data_in_padding (tensor, packed))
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
check_scales (const SourceReader *self, const guint8 *rows, guint64 first_row, gsize n_rows,
              GError **error)
{
  RwRowFormat format = self->parent.format;
  gsize dim = self->parent.weight->rows.dim;
  for (gsize row = 0; row < n_rows; row++)
    if (rw_row_has_negative_scale (format, dim, rows + row * rw_row_bytes (format, dim)))
      return rw_fail (error, RW_ERROR_SHAPE,
                      "%s: read as %s, row %" G_GUINT64_FORMAT " of '%s' has a negative scale; "
                      "check the dtype and the packing",
                      self->source->label, rw_row_format_get_name (format), first_row + row,
                      self->name);
  return TRUE;
}

static gboolean
read_source_rows (const RwRowReader *reader, guint64 first_row, gsize n_rows, guint8 *rows,
                  GError **error)
{
  const SourceReader *self = (const SourceReader *) reader;
  for (gsize i = 0; i < self->form.n_tensors; i++)
    if (!read_tensor (self, &self->form.tensors[i], first_row, n_rows, rows, error))
      return FALSE;
  return !rw_row_format_is_quantised (reader->format)
         || check_scales (self, rows, first_row, n_rows, error);
}

static gboolean
expect_source_rows (const RwRowReader *reader, const gint64 *rows, gsize n_rows, GError **error)
{
  const SourceReader *self = (const SourceReader *) reader;
  return self->source->expect_rows == NULL
         || self->source->expect_rows (self->source, self->name, rows, n_rows, error);
}

static gboolean
describe (const SourceReader *self, const char *name, const char *suffix, RwTensorInfo *info,
          GError **error)
{
  g_autofree char *full_name = g_strconcat (name, suffix, NULL);
  *info = (RwTensorInfo){ 0 };
  return self->source->describe (self->source, full_name, info, error);
}

static gboolean
is_packed (DLDataType dtype)
{
  return dtype.code == kDLUInt && (dtype.bits == 8 || dtype.bits == 4 || dtype.bits == 2);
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
  if (weight->kind == RW_WEIGHT_KIND_ID_MAP && !weight->ids.is_column)
    wanted.n_dims = 1;

  g_autofree char *shape = format_shape (&info), *wanted_shape = format_shape (&wanted);
  if (!g_str_equal (shape, wanted_shape))
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s: the shape of '%s%s' is %s, but the config calls for %s",
                    self->source->label, self->name, tensor->suffix, shape, wanted_shape);
  gboolean has_ids = weight->kind == RW_WEIGHT_KIND_ID_MAP;
  if ((*tensor->suffix != '\0' || has_ids)
      && (info.dtype.code != wanted.dtype.code || info.dtype.bits != wanted.dtype.bits))
    return rw_fail (error, RW_ERROR_SHAPE, "%s: '%s%s' must be %s", self->source->label, self->name,
                    tensor->suffix, has_ids ? "int64" : "fp16");
  return TRUE;
}

static const char *const packing_names[] = { "table-batched", "table-batched", "split", "fused" };

/* Whether rows of @format can be @width bytes; if so, they will be read as that. */
static gboolean
try_format (SourceReader *self, RwRowFormat format, gint64 width)
{
  RwReading reading = { self->packing, rw_packing_adjust_format (self->packing, format) };
  RwPackedForm form;
  if (!rw_reading_fits (reading, self->parent.weight->rows.dim, width, &form))
    return FALSE;
  self->form = form;
  self->parent.format = reading.format;
  return TRUE;
}

static gboolean
refuse_width (const SourceReader *self, RwRowFormat format, gint64 width, GError **error)
{
  gsize dim = self->parent.weight->rows.dim;
  RwPackedForm form
      = rw_packed_form_bytes (self->packing, rw_packing_adjust_format (self->packing, format), dim);
  return rw_fail (error, RW_ERROR_SHAPE,
                  "%s: '%s' has rows of %" G_GINT64_FORMAT " bytes, but %s %s rows of %zu values "
                  "have %zu; check the dtype and the packing",
                  self->source->label, self->name, width, packing_names[self->packing],
                  rw_row_format_get_name (format), dim, form.tensors[0].row_bytes);
}

/* FP32 is the config's default, and so says little. But a quantised module can hold fp32 rows
 * beside others, and above the alignment no other type pads to their width. */
static gboolean
choose_untyped_form (SourceReader *self, const RwRowFormat *asked, gint64 width, GError **error)
{
  if (asked != NULL)
    return try_format (self, *asked, width) || refuse_width (self, *asked, width, error);
  return try_format (self, RW_ROW_FP32, width)
         || rw_fail (error, RW_ERROR_SHAPE,
                     "%s: '%s' holds packed rows; give their type as the table's data_type, or as "
                     "the export's dtype",
                     self->source->label, self->name);
}

/* Where the config is silent, the export's dtype says what the rows are, and must not be wrong. */
static gboolean
choose_own_form (SourceReader *self, RwRowFormat own, const RwRowFormat *asked, gint64 width,
                 GError **error)
{
  if (asked != NULL && rw_row_format_is_quantised (*asked) && *asked != own
      && self->parent.weight->rows.format != own)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s: '%s' holds %s rows, but the export's dtype is %s; give each table its "
                    "own data_type",
                    self->source->label, self->name, rw_row_format_get_name (own),
                    rw_row_format_get_name (*asked));
  return try_format (self, own, width) || refuse_width (self, own, width, error);
}

static gboolean
choose_packed_form (SourceReader *self, const RwTensorInfo *info, const RwRowFormat *asked,
                    GError **error)
{
  g_autofree char *scales = g_strconcat (self->name, "_qscale", NULL);
  gboolean has_scales = FALSE;
  if (!self->is_packing_given && !rw_weight_source_probe (self->source, scales, &has_scales, error))
    return FALSE;
  if (has_scales)
    self->packing = RW_PACKING_SPLIT;

  gint64 width = info->dims[1];
  if (info->dtype.bits < 8)
    return choose_own_form (self, info->dtype.bits == 4 ? RW_ROW_INT4 : RW_ROW_INT2, asked, width,
                            error);

  RwRowFormat configured = self->parent.weight->rows.format;
  if (configured == RW_ROW_FP32)
    return choose_untyped_form (self, asked, width, error);

  gboolean fits_config = try_format (self, configured, width);
  gboolean fits_asked = asked != NULL && try_format (self, *asked, width);
  if (fits_config && fits_asked && *asked != configured)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s: the rows of '%s' could be %s, as its data_type says, or %s, as the "
                    "export's dtype does; make the two agree",
                    self->source->label, self->name, rw_row_format_get_name (configured),
                    rw_row_format_get_name (*asked));
  return fits_config || fits_asked
         || refuse_width (self, asked != NULL ? *asked : configured, width, error);
}

static gboolean
check_no_rival (const SourceReader *self, gboolean is_a_default, GError **error)
{
  const RwRows *rows = &self->parent.weight->rows;
  gsize width = self->form.tensors[0].row_bytes, n_rows = MIN (rows->n_rows, MAX_EXAMINED_ROWS);
  g_autofree guint8 *packed = g_malloc_n (n_rows, width);
  for (gsize i = 0; i < n_rows; i++)
    if (!self->source->read (self->source, self->name, i * rows->n_rows / n_rows * width, width,
                             packed + i * width, error))
      return FALSE;

  RwReading claimed = { self->packing, self->parent.format }, rival;
  if (!rw_reading_find_rival (claimed, is_a_default, rows->dim, width, packed, n_rows, &rival))
    return TRUE;
  return rw_fail (error, RW_ERROR_SHAPE,
                  "%s: the rows of '%s' would be read as %s %s, but look at least as much like %s "
                  "%s; give the table's data_type or the dtype, and name the packing",
                  self->source->label, self->name, packing_names[claimed.packing],
                  rw_row_format_get_name (claimed.format), packing_names[rival.packing],
                  rw_row_format_get_name (rival.format));
}

static gboolean
check_tensors (const SourceReader *self, GError **error)
{
  for (gsize i = 0; i < self->form.n_tensors; i++)
    if (!check_tensor (self, &self->form.tensors[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
choose_form (SourceReader *self, const RwRowFormat *asked, GError **error)
{
  const RwWeight *weight = self->parent.weight;
  RwTensorInfo info;
  if (!describe (self, self->name, "", &info, error))
    return FALSE;

  if (is_packed (info.dtype) && info.n_dims == 2 && weight->kind == RW_WEIGHT_KIND_TABLE)
    {
      if (rw_choose_cpu_kernels (error) == NULL || !choose_packed_form (self, &info, asked, error)
          || !check_tensors (self, error))
        return FALSE;
      gboolean is_a_default = self->parent.format == RW_ROW_FP32 && asked == NULL;
      return self->form.n_tensors > 1 || info.dtype.bits < 8
             || check_no_rival (self, is_a_default, error);
    }

  self->parent.format = RW_ROW_INT64;
  if (weight->kind != RW_WEIGHT_KIND_ID_MAP
      && !rw_row_format_from_dtype (info.dtype, "its type", &self->parent.format, error))
    return rw_fail_in (error, "%s: '%s': ", self->source->label, self->name);
  self->form = rw_packed_form_plain (self->parent.format, weight->rows.dim);
  return check_tensors (self, error);
}

RwRowReader *
rw_row_reader_new_from_source (const RwWeight *weight, RwWeightSource *source, const char *key,
                               RwPacking packing, const RwRowFormat *asked_format, GError **error)
{
  SourceReader self = { .parent = { .weight = weight,
                                    .origin = source->label,
                                    .read = read_source_rows,
                                    .expect = expect_source_rows },
                        .source = source,
                        .name = key,
                        .packing = packing,
                        .is_packing_given = packing != RW_PACKING_AUTO };
  return choose_form (&self, asked_format, error) ? g_memdup2 (&self, sizeof self) : NULL;
}
