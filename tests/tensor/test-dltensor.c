/* Which DLTensors are taken, and what the rest are told. */
#include "runtime/tensor/rw-tensor-private.h"
#include "tests/tensor/rw-tensor-test.h"

static float floats[64];

static void
macros_describe_plain_arrays (void)
{
  const gint64 ids[] = { 5, 6, 7 };
  gsize n_ids = G_N_ELEMENTS (ids);
  const DLTensor *vector = RW_TENSOR (ids, n_ids);
  CHECK (vector->data == ids && vector->ndim == 1 && vector->shape[0] == 3);
  CHECK (vector->dtype.code == kDLInt && vector->dtype.bits == 64 && vector->dtype.lanes == 1);
  CHECK (vector->device.device_type == kDLCPU && vector->strides == NULL);

  const DLTensor *matrix = RW_TENSOR (floats, 4, 16);
  CHECK (matrix->ndim == 2 && matrix->shape[0] == 4 && matrix->shape[1] == 16);
  CHECK (matrix->dtype.code == kDLFloat && matrix->dtype.bits == 32);
}

static void
matrices_take_strides_and_offsets (void)
{
  GError *error = NULL;
  RwMatrix matrix;
  for (RwRowFormat format = RW_ROW_FP32; format <= RW_ROW_BF16; format++)
    {
      DLTensor *tensor = RW_TENSOR_OF (rw_row_format_to_dtype (format), floats, 3, 4);
      gsize value_size = format == RW_ROW_FP32 ? 4 : 2;
      REQUIRE_OK (rw_matrix_from_tensor (RW_HOST, tensor, "x", &matrix, &error), error);
      CHECK (matrix.format == format && matrix.n_rows == 3 && matrix.n_columns == 4);
      CHECK_INT (matrix.stride, 4 * value_size);

      tensor->strides = (int64_t[]){ 7, 1 };
      tensor->byte_offset = value_size;
      REQUIRE_OK (rw_matrix_from_tensor (RW_HOST, tensor, "x", &matrix, &error), error);
      CHECK_INT (matrix.stride, 7 * value_size);
      CHECK (matrix.data == (guint8 *) floats + value_size);
    }
}

static void
strides_that_are_never_used_are_ignored (void)
{
  GError *error = NULL;
  RwMatrix matrix;
  DLTensor *row = RW_TENSOR (floats, 1, 4), *column = RW_TENSOR (floats, 4, 1);
  DLTensor *empty = RW_TENSOR_OF (RW_DTYPE_FP32, NULL, 0, 4);
  row->strides = (int64_t[]){ -9, 1 };
  column->strides = (int64_t[]){ 2, 99 };
  empty->strides = (int64_t[]){ 0, 0 };

  REQUIRE_OK (rw_matrix_from_tensor (RW_HOST, row, "x", &matrix, &error), error);
  CHECK_INT (matrix.stride, 16);
  REQUIRE_OK (rw_matrix_from_tensor (RW_HOST, column, "x", &matrix, &error), error);
  CHECK_INT (matrix.stride, 8);
  REQUIRE_OK (rw_matrix_from_tensor (RW_HOST, empty, "x", &matrix, &error), error);
  CHECK (matrix.data != NULL && matrix.n_rows == 0);
}

#define CHECK_REFUSED(change, code, ...)                                             \
  G_STMT_START                                                                       \
  {                                                                                  \
    GError *error = NULL;                                                            \
    DLTensor *tensor = RW_TENSOR (floats, 3, 4);                                     \
    change;                                                                          \
    CHECK (!rw_matrix_from_tensor (RW_HOST, tensor, "the output", &matrix, &error)); \
    CHECK_ERROR (error, code, "the output", __VA_ARGS__);                            \
  }                                                                                  \
  G_STMT_END

static void
wrong_kinds_are_named (void)
{
  RwMatrix matrix;
  CHECK_REFUSED (tensor = NULL, RW_ERROR_SHAPE, "must be given");
  CHECK_REFUSED (tensor->device = ((DLDevice){ kDLCUDA, 1 }), RW_ERROR_DEVICE, "cuda:1");
  CHECK_REFUSED (tensor->device.device_type = kDLMetal, RW_ERROR_DEVICE, "device type 8");
  CHECK_REFUSED (tensor->ndim = 1, RW_ERROR_SHAPE, "2-D, not 1-D");
  CHECK_REFUSED (tensor->shape = NULL, RW_ERROR_SHAPE, "must have a shape");
  CHECK_REFUSED (tensor->shape[1] = -4, RW_ERROR_SHAPE, "size of -4");
  CHECK_REFUSED (tensor->dtype.bits = 64, RW_ERROR_SHAPE, "fp32, fp16 or bf16, not fp64");
  CHECK_REFUSED (tensor->dtype.code = kDLUInt, RW_ERROR_SHAPE, "not uint32");
  CHECK_REFUSED (tensor->dtype.code = 200, RW_ERROR_SHAPE, "not unknown32");
  CHECK_REFUSED (tensor->dtype.lanes = 4, RW_ERROR_SHAPE, "4 lanes of fp32");
}

static void
wrong_layouts_are_named (void)
{
  RwMatrix matrix;
  CHECK_REFUSED (tensor->strides = ((int64_t[]){ 1, 3 }), RW_ERROR_SHAPE, "last stride is 3");
  CHECK_REFUSED (tensor->strides = ((int64_t[]){ 0, 1 }), RW_ERROR_SHAPE, "row stride of 0");
  CHECK_REFUSED (tensor->strides = ((int64_t[]){ -4, 1 }), RW_ERROR_SHAPE, "row stride of -4");
  CHECK_REFUSED (tensor->data = NULL, RW_ERROR_SHAPE, "NULL data");
  CHECK_REFUSED (tensor->byte_offset = 2, RW_ERROR_SHAPE, "aligned to 4 bytes");
  CHECK_REFUSED (tensor->byte_offset = G_MAXUINT64 - 3, RW_ERROR_SHAPE, "address space");
  CHECK_REFUSED (tensor->shape[0] = G_MAXINT64 / 8, RW_ERROR_SHAPE, "address space");
  CHECK_REFUSED (tensor->shape[1] = G_MAXINT64, RW_ERROR_SHAPE, "address space");
}

static RwMatrix
random_matrix (guint8 *memory)
{
  RwMatrix matrix = { .data = memory + 2 * random_up_to (20), .format = RW_ROW_FP16 };
  matrix.n_rows = random_up_to (3);
  matrix.n_columns = random_up_to (4);
  matrix.stride = 2 * (random_up_to (1) ? 6 : matrix.n_columns + random_up_to (3));
  return matrix;
}

/* Counts the matrix in each of its bytes, and tells whether any was counted before. */
static gboolean
mark (const RwMatrix *matrix)
{
  gboolean was_marked = FALSE;
  for (gsize row = 0; row < matrix->n_rows; row++)
    for (gsize i = 0; i < 2 * matrix->n_columns; i++)
      was_marked |= matrix->data[row * matrix->stride + i]++ > 0;
  return was_marked;
}

static void
no_overlap_is_missed (void)
{
  for (int trial = 0; trial < 20000; trial++)
    {
      guint8 memory[128] = { 0 };
      RwMatrix a = random_matrix (memory), b = random_matrix (memory);
      mark (&a);
      gboolean shares_a_byte = mark (&b), is_said_to = rw_matrix_overlaps (&a, &b);
      REQUIRE (is_said_to || !shares_a_byte);
      if (a.stride == b.stride && a.n_rows == b.n_rows)
        REQUIRE (is_said_to == shares_a_byte);
    }
}

RW_TEST_MAIN (RW_TEST (macros_describe_plain_arrays), RW_TEST (matrices_take_strides_and_offsets),
              RW_TEST (strides_that_are_never_used_are_ignored), RW_TEST (wrong_kinds_are_named),
              RW_TEST (wrong_layouts_are_named), RW_TEST (no_overlap_is_missed))
