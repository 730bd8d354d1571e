/* Making a KeyedTensor, and viewing its keys. */
#include "tests/tensor/rw-tensor-test.h"

static void
count_release (gpointer counter)
{
  ++*(int *) counter;
}

static void
a_view_shares_the_values_and_keeps_them (void)
{
  GError *error = NULL;
  float values[2][6];
  int n_releases = 0;
  RwKeyedTensor *whole
      = rw_keyed_tensor_new (NAMES ("a", "b", "a"), SIZES (1, 2, 3), 3, RW_TENSOR (values[0], 2, 6),
                             &n_releases, count_release, &error);
  REQUIRE_OK (whole, error);
  CHECK (rw_keyed_tensor_get_values (whole)->data == values);
  CHECK_INT (rw_keyed_tensor_get_n_keys (whole), 3);
  CHECK_STR (rw_keyed_tensor_get_key (whole, 1), "b");
  CHECK_INT (rw_keyed_tensor_get_length (whole, 1), 2);
  CHECK_INT (rw_keyed_tensor_get_offset (whole, 2), 3);

  RwKeyedTensor *view = rw_keyed_tensor_view_key (whole, "a", &error);
  REQUIRE_OK (view, error);
  RwKeyedTensor *view_of_view = rw_keyed_tensor_view_key (view, "a", &error);
  REQUIRE_OK (view_of_view, error);
  rw_keyed_tensor_unref (whole);
  rw_keyed_tensor_unref (view);

  const DLTensor *block = rw_keyed_tensor_get_values (view_of_view);
  CHECK (block->data == &values[0][3] && block->shape[0] == 2 && block->shape[1] == 3);
  CHECK (block->strides[0] == 6 && block->strides[1] == 1);
  CHECK_STR (rw_keyed_tensor_get_key (view_of_view, 0), "a");
  CHECK_INT (n_releases, 0);
  rw_keyed_tensor_unref (view_of_view);
  CHECK_INT (n_releases, 1);
}

static void
allocated_values_are_aligned_and_writable (void)
{
  const DLDataType dtypes[] = { RW_DTYPE_FP32, RW_DTYPE_FP16, RW_DTYPE_BF16 };
  for (gsize n_rows = 0; n_rows < 9; n_rows++)
    {
      GError *error = NULL;
      DLDataType dtype = dtypes[n_rows % 3];
      g_autoptr (RwKeyedTensor) tensor = rw_keyed_tensor_new_empty (
          NAMES ("a", "b"), SIZES (2, 3), 2, n_rows, dtype, &rw_device_cpu, &error);
      REQUIRE_OK (tensor, error);

      const DLTensor *values = rw_keyed_tensor_get_values (tensor);
      CHECK_INT ((guintptr) values->data % 64, 0);
      CHECK (values->dtype.code == dtype.code && values->dtype.bits == dtype.bits);
      CHECK (values->shape[0] == (gint64) n_rows && values->shape[1] == 5);
      CHECK_INT (values->strides[0], 5);
      memset (values->data, 0, n_rows * 5 * dtype.bits / 8);
    }
}

static void
bad_shapes_are_named (void)
{
  GError *error = NULL;
  const char *const *keys = NAMES ("a", "b");
  float values[8] = { 0 };
  int n_releases = 0;
  CHECK (!rw_keyed_tensor_new (keys, SIZES (2, 3), 2, RW_TENSOR (values, 2, 4), &n_releases,
                               count_release, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "add up to 5", "4 columns");
  CHECK_INT (n_releases, 1);
  CHECK (!rw_keyed_tensor_new (keys, SIZES (G_MAXSIZE, 5), 2, RW_TENSOR (values, 2, 4), NULL, NULL,
                               &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "key 'b'", "overflow");
  CHECK (!rw_keyed_tensor_new (keys, SIZES (4, 4), 2, RW_TENSOR (values, 8), NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "values must be 2-D");

  CHECK (!rw_keyed_tensor_new_empty (keys, SIZES (2, 3), 2, 1, RW_DTYPE_INT32, &rw_device_cpu,
                                     &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "not int32");
  CHECK (!rw_keyed_tensor_new_empty (keys, SIZES (2, 2), 2, G_MAXSIZE / 16 + 1, RW_DTYPE_FP32,
                                     &rw_device_cpu, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "x 4 matrix", "address space");
  CHECK (
      !rw_keyed_tensor_new_empty (NULL, NULL, 0, G_MAXSIZE, RW_DTYPE_FP32, &rw_device_cpu, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "address space");
}

static void
an_unknown_key_is_named (void)
{
  GError *error = NULL;
  g_autoptr (RwKeyedTensor) tensor = rw_keyed_tensor_new_empty (
      NAMES ("user"), SIZES (2), 1, 1, RW_DTYPE_FP32, &rw_device_cpu, &error);
  REQUIRE_OK (tensor, error);
  CHECK (!rw_keyed_tensor_view_key (tensor, "users", &error));
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "no key 'users'", "did you mean 'user'");
}

RW_TEST_MAIN (RW_TEST (a_view_shares_the_values_and_keeps_them),
              RW_TEST (allocated_values_are_aligned_and_writable), RW_TEST (bad_shapes_are_named),
              RW_TEST (an_unknown_key_is_named))
