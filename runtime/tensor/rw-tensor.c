#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

#include <string.h>

static const DLDataType float_types[] = {
  [RW_ROW_FP32] = { kDLFloat, 32, 1 },
  [RW_ROW_FP16] = { kDLFloat, 16, 1 },
  [RW_ROW_BF16] = { kDLBfloat, 16, 1 },
};

static gboolean
dtype_equal (DLDataType a, DLDataType b)
{
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

static gboolean
fail_dtype (DLDataType dtype, const char *what, const char *wanted, GError **error)
{
  static const char *const kinds[] = { "int", "uint", "fp", "handle", "bf", "complex", "bool" };
  const char *kind = dtype.code < G_N_ELEMENTS (kinds) ? kinds[dtype.code] : "unknown";
  if (dtype.lanes != 1)
    return rw_fail (error, RW_ERROR_SHAPE, "%s must be %s, not %u lanes of %s%u", what, wanted,
                    dtype.lanes, kind, dtype.bits);
  return rw_fail (error, RW_ERROR_SHAPE, "%s must be %s, not %s%u", what, wanted, kind, dtype.bits);
}

static char *
describe_place (DLDevice device)
{
  if (device.device_type == kDLCPU)
    return g_strdup ("in CPU memory");
  if (device.device_type == kDLCUDA)
    return g_strdup_printf ("on cuda:%d", device.device_id);
  return g_strdup_printf ("on DLPack device type %d", (int) device.device_type);
}

/* This alone decides which kinds of memory the runtime can read. */
static gboolean
check_device (int gpu, const DLTensor *tensor, const char *what, GError **error)
{
  if (gpu == RW_HOST ? tensor->device.device_type == kDLCPU : rw_tensor_get_gpu (tensor) == gpu)
    return TRUE;

  g_autofree char *wanted = describe_place (rw_gpu_to_dl_device (gpu));
  g_autofree char *found = describe_place (tensor->device);
  return rw_fail (error, RW_ERROR_DEVICE, "%s must be %s, not %s", what, wanted, found);
}

static gboolean
check_shape (int gpu, const DLTensor *tensor, const char *what, int ndim, GError **error)
{
  if (tensor == NULL)
    return rw_fail (error, RW_ERROR_SHAPE, "%s must be given", what);
  if (!check_device (gpu, tensor, what, error))
    return FALSE;
  if (tensor->ndim != ndim)
    return rw_fail (error, RW_ERROR_SHAPE, "%s must be %d-D, not %d-D", what, ndim, tensor->ndim);
  if (tensor->shape == NULL)
    return rw_fail (error, RW_ERROR_SHAPE, "%s must have a shape", what);

  for (int i = 0; i < ndim; i++)
    if (tensor->shape[i] < 0)
      return rw_fail (error, RW_ERROR_SHAPE, "%s cannot have a size of %" G_GINT64_FORMAT, what,
                      tensor->shape[i]);
  return TRUE;
}

/* A vector is a matrix of one row. Everything is in elements. */
typedef struct
{
  gint64 n_rows, n_columns;
  gint64 row_stride, column_stride;
} Layout;

/* Strides that are never stepped along are ignored: producers put anything there. */
static Layout
get_layout (const DLTensor *tensor)
{
  int last = tensor->ndim - 1;
  Layout layout = { .n_rows = last > 0 ? tensor->shape[0] : 1, .n_columns = tensor->shape[last] };
  gboolean has_strides = tensor->strides != NULL && layout.n_rows > 0 && layout.n_columns > 0;
  layout.row_stride = has_strides && layout.n_rows > 1 ? tensor->strides[0] : layout.n_columns;
  layout.column_stride = has_strides && layout.n_columns > 1 ? tensor->strides[last] : 1;
  return layout;
}

static gboolean
check_strides (Layout layout, const char *what, gboolean allow_gaps, GError **error)
{
  if (layout.column_stride != 1)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s must be contiguous, but the last stride is %" G_GINT64_FORMAT, what,
                    layout.column_stride);
  if (layout.row_stride < layout.n_columns || (layout.row_stride > layout.n_columns && !allow_gaps))
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s cannot have a row stride of %" G_GINT64_FORMAT " with %" G_GINT64_FORMAT
                    " columns",
                    what, layout.row_stride, layout.n_columns);
  return TRUE;
}

/* Checks where the elements lie, once the shape and the type are known to be good. */
static gboolean
check_memory (const DLTensor *tensor, const char *what, gboolean allow_gaps, GError **error)
{
  Layout layout = get_layout (tensor);
  if (!check_strides (layout, what, allow_gaps, error))
    return FALSE;

  gsize element_size = tensor->dtype.bits / 8;
  gssize row_size, size;
  guintptr start, end;
  if (__builtin_mul_overflow (layout.row_stride, element_size, &row_size)
      || __builtin_mul_overflow (layout.n_rows, row_size, &size)
      || __builtin_add_overflow ((guintptr) tensor->data, tensor->byte_offset, &start)
      || __builtin_add_overflow (start, size, &end))
    return rw_fail (error, RW_ERROR_SHAPE, "%s cannot fit in the address space", what);

  if (size > 0 && tensor->data == NULL)
    return rw_fail (error, RW_ERROR_SHAPE, "%s cannot have elements and a NULL data pointer", what);
  if (size > 0 && (start & (element_size - 1)) != 0)
    return rw_fail (error, RW_ERROR_SHAPE, "%s must be aligned to %zu bytes", what, element_size);
  return TRUE;
}

gboolean
rw_tensor_check_integers (int gpu, const DLTensor *tensor, const char *what, int ndim,
                          GError **error)
{
  if (!check_shape (gpu, tensor, what, ndim, error))
    return FALSE;
  if (!dtype_equal (tensor->dtype, RW_DTYPE_INT32) && !dtype_equal (tensor->dtype, RW_DTYPE_INT64))
    return fail_dtype (tensor->dtype, what, "int32 or int64", error);
  return check_memory (tensor, what, FALSE, error);
}

gboolean
rw_tensor_check_floats (int gpu, const DLTensor *tensor, const char *what, GError **error)
{
  if (!check_shape (gpu, tensor, what, 1, error))
    return FALSE;
  if (!dtype_equal (tensor->dtype, RW_DTYPE_FP32))
    return fail_dtype (tensor->dtype, what, "fp32", error);
  return check_memory (tensor, what, FALSE, error);
}

gconstpointer
rw_tensor_get_data (const DLTensor *tensor)
{
  /* An empty tensor's pointer may be anything, and memcpy() and pointer arithmetic want better. */
  static const gint64 nothing;
  if (tensor->shape[0] == 0 || tensor->shape[tensor->ndim - 1] == 0)
    return &nothing;
  return (const guint8 *) tensor->data + tensor->byte_offset;
}

DLDataType
rw_row_format_to_dtype (RwRowFormat format)
{
  return float_types[format];
}

gboolean
rw_row_format_from_dtype (DLDataType dtype, const char *what, RwRowFormat *format, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (float_types); i++)
    if (dtype_equal (dtype, float_types[i]))
      {
        *format = (RwRowFormat) i;
        return TRUE;
      }
  return fail_dtype (dtype, what, "fp32, fp16 or bf16", error);
}

gboolean
rw_matrix_from_tensor (int gpu, const DLTensor *tensor, const char *what, RwMatrix *matrix,
                       GError **error)
{
  if (!check_shape (gpu, tensor, what, 2, error)
      || !rw_row_format_from_dtype (tensor->dtype, what, &matrix->format, error)
      || !check_memory (tensor, what, TRUE, error))
    return FALSE;

  Layout layout = get_layout (tensor);
  matrix->data = (guint8 *) rw_tensor_get_data (tensor);
  matrix->n_rows = layout.n_rows;
  matrix->n_columns = layout.n_columns;
  matrix->stride = layout.row_stride * rw_matrix_get_value_size (matrix);
  matrix->device = rw_gpu_to_dl_device (gpu);
  return TRUE;
}

gboolean
rw_matrix_overlaps (const RwMatrix *a, const RwMatrix *b)
{
  if ((guintptr) a->data > (guintptr) b->data)
    return rw_matrix_overlaps (b, a);

  gsize a_row = a->n_columns * rw_matrix_get_value_size (a);
  gsize b_row = b->n_columns * rw_matrix_get_value_size (b);
  if (a->n_rows == 0 || b->n_rows == 0 || a_row == 0 || b_row == 0)
    return FALSE;

  gsize distance = (guintptr) b->data - (guintptr) a->data;
  if (distance >= (a->n_rows - 1) * a->stride + a_row)
    return FALSE;

  /* Their spans cross, which is harmless if each row of @b lies in a gap between rows of @a. */
  gsize phase = distance % a->stride;
  return a->stride != b->stride || phase < a_row || phase + b_row > a->stride;
}

static void
hold (RwHeldTensor *self, gconstpointer data, DLDataType dtype, int ndim)
{
  self->tensor = (DLTensor){
    .data = (gpointer) data,
    .device = { kDLCPU, 0 },
    .ndim = ndim,
    .dtype = dtype,
    .shape = self->shape,
  };
}

void
rw_held_tensor_set_vector (RwHeldTensor *self, gconstpointer data, DLDataType dtype, gsize length)
{
  hold (self, data, dtype, 1);
  self->shape[0] = (int64_t) length;
}

void
rw_held_tensor_set_matrix (RwHeldTensor *self, const RwMatrix *matrix)
{
  hold (self, matrix->data, rw_row_format_to_dtype (matrix->format), 2);
  self->shape[0] = (int64_t) matrix->n_rows;
  self->shape[1] = (int64_t) matrix->n_columns;
  self->strides[0] = (int64_t) (matrix->stride / rw_matrix_get_value_size (matrix));
  self->strides[1] = 1;
  self->tensor.strides = self->strides;
  self->tensor.device = rw_gpu_to_dl_device (rw_matrix_get_gpu (matrix));
}

void
rw_held_tensor_set (RwHeldTensor *self, const DLTensor *tensor)
{
  if (tensor == NULL)
    return;
  hold (self, rw_tensor_get_data (tensor), tensor->dtype, tensor->ndim);
  self->tensor.device = rw_gpu_to_dl_device (rw_tensor_get_gpu (tensor));
  for (int i = 0; i < tensor->ndim; i++)
    self->shape[i] = tensor->shape[i];
}

void
rw_held_tensor_copy (RwHeldTensor *target, gsize at, const RwHeldTensor *source, gsize first,
                     gsize length)
{
  gsize size = target->tensor.dtype.bits / 8;
  gpointer to = (guint8 *) target->tensor.data + at * size;
  if (source->tensor.dtype.bits == target->tensor.dtype.bits)
    memcpy (to, (const guint8 *) source->tensor.data + first * size, length * size);
  else
    rw_integers_widen (rw_integers_slice (rw_integers_from_tensor (&source->tensor), first, length),
                       0, to);
}
