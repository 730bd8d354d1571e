/* An Array pickles as its type's name, its shape and its elements in row-major order. Users store
 * pickles, so later releases must go on reading this form. */
#include "native.h"

PyObject *
array_reduce (Array *array, G_GNUC_UNUSED PyObject *unused)
{
  g_autoptr (Array) self = is_on_gpu (&array->tensor)
                               ? call_gpu_module ("to_host", Py_BuildValue ("(O)", array))
                               : (Array *) Py_NewRef (array);
  if (self == NULL)
    return NULL;

  g_autoptr (PyObject) restore = PyObject_GetAttrString ((PyObject *) &array_type, "_restore");
  g_autoptr (PyObject) shape
      = restore != NULL ? PyObject_GetAttrString ((PyObject *) self, "shape") : NULL;
  Py_buffer view = array_view_bytes (self);
  g_autoptr (PyObject) bytes = shape != NULL ? PyBytes_FromStringAndSize (NULL, view.len) : NULL;
  if (bytes == NULL || PyBuffer_ToContiguous (PyBytes_AS_STRING (bytes), &view, view.len, 'C') != 0)
    return NULL;
  return Py_BuildValue ("O(sOO)", restore, find_element_type (self->tensor.dtype)->name, shape,
                        bytes);
}

PyObject *
array_restore (G_GNUC_UNUSED PyObject *type, PyObject *args)
{
  const char *name, *bytes;
  PyObject *dims;
  Py_ssize_t size;
  long long n[MAX_DIMS] = { 0 };
  if (!PyArg_ParseTuple (args, "sO!y#", &name, &PyTuple_Type, &dims, &bytes, &size)
      || !PyArg_ParseTuple (dims, "L|LL", &n[0], &n[1], &n[2]))
    return NULL;

  const ElementType *element = find_named_type (name);
  DLTensor tensor
      = { .ndim = (int) PyTuple_GET_SIZE (dims), .shape = (int64_t[]){ n[0], n[1], n[2] } };
  gsize n_bytes;
  if (element == NULL || (n[0] | n[1] | n[2]) < 0
      || !g_size_checked_mul (&n_bytes, count_items (&tensor), element->dtype.bits / 8)
      || n_bytes != (gsize) size)
    return PyErr_Format (PyExc_ValueError, "%zd bytes are no array of %s with the shape %R", size,
                         name, dims);

  Array *self = array_new_like (&tensor, element->dtype);
  if (self != NULL)
    memcpy (self->tensor.data, bytes, size);
  return (PyObject *) self;
}
