/* JaggedTensor: the lengths of a jagged output, and its rows padded. */
#include "native.h"

Array *
copy_bag_lengths (RwKeyedJaggedTensor *batch, const char *feature)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedJaggedTensor) bags = rw_kjt_view_key (batch, feature, &error);
  const DLTensor *lengths = bags != NULL ? rw_kjt_get_lengths (bags, &error) : NULL;
  if (lengths == NULL)
    return (Array *) raise_error (error);

  g_autoptr (Array) view
      = array_new (lengths, TRUE, g_steal_pointer (&bags), (GDestroyNotify) rw_kjt_unref);
  return view != NULL ? array_convert (view, find_named_type ("int64"), "lengths") : NULL;
}

/* The lengths can be written to, so they are checked again. */
static gboolean
check_lengths (const Array *rows, const Array *lengths)
{
  gint64 n_left = rows->shape[0];
  for (gint64 bag = 0; bag < lengths->shape[0] && n_left >= 0; bag++)
    {
      gint64 length = ((const gint64 *) lengths->tensor.data)[bag];
      n_left = length >= 0 ? n_left - length : -1;
    }
  if (n_left != 0)
    PyErr_SetString (PyExc_ValueError, "the lengths no longer add up to the number of rows");
  return n_left == 0;
}

/* Takes the float32 rows and the int64 lengths that a context gave. */
static PyObject *
pad_bags (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *given;
  Array *lengths;
  Py_ssize_t n_rows;
  float padding;
  if (!PyArg_ParseTuple (args, "OO!nf", &given, &array_type, &lengths, &n_rows, &padding))
    return NULL;
  g_autoptr (Array) rows = borrow (given, "a JaggedTensor to pad");
  if (rows == NULL || !check_lengths (rows, lengths))
    return NULL;

  int64_t width = rows->shape[1], shape[] = { lengths->shape[0], n_rows, width };
  Array *padded = array_new_like (&(DLTensor){ .ndim = 3, .shape = shape }, rows->tensor.dtype);
  if (padded == NULL)
    return NULL;

  float *to = padded->tensor.data;
  for (gint64 bag = 0, first = 0; bag < shape[0]; bag++)
    {
      gint64 length = ((const gint64 *) lengths->tensor.data)[bag];
      for (gint64 i = 0; i < MIN (length, n_rows); i++, to += width)
        memcpy (to, (const float *) rows->tensor.data + (first + i) * rows->strides[0],
                width * sizeof (float));
      for (gint64 i = MIN (length, n_rows) * width; i < n_rows * width; i++)
        *to++ = padding;
      first += length;
    }
  return (PyObject *) padded;
}

PyMethodDef jagged_functions[] = {
  METHOD ("pad_bags", pad_bags, METH_VARARGS),
  { 0 },
};
