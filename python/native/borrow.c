/* Other libraries' arrays, seen in place through the buffer protocol or DLPack. */
#include "native.h"

#include "dlpack-versioned.h"

/* Pinned memory is the CPU's too. DLPack has renamed this value, but never renumbered it. */
#define DEVICE_PINNED 3

static const ElementType *
find_buffer_type (const Py_buffer *view)
{
  const char *format = view->format + strspn (view->format, "@=<>!");
  if (g_str_equal (format, "l") || g_str_equal (format, "n"))
    format = view->itemsize == 8 ? "q" : "i";
  if (g_str_equal (format, "L") || g_str_equal (format, "N"))
    format = view->itemsize == 8 ? "Q" : "I";

  for (const ElementType *type = element_types; type->name != NULL; type++)
    if (g_strcmp0 (format, type->format) == 0 && view->itemsize * 8 == type->dtype.bits)
      return type;
  return NULL;
}

static gboolean
is_big_endian (const Py_buffer *view)
{
  return view->format[0] == '>' || view->format[0] == '!';
}

/* For a buffer that a DLTensor cannot describe, such as a column of packed records. */
static Array *
copy_buffer (const Py_buffer *view, const DLTensor *tensor)
{
  g_autoptr (Array) copy = array_new_like (tensor, tensor->dtype);
  if (copy == NULL || PyBuffer_ToContiguous (copy->tensor.data, view, view->len, 'C') != 0)
    return NULL;

  guint8 *bytes = copy->tensor.data;
  for (Py_ssize_t item = 0; is_big_endian (view) && item < view->len; item += view->itemsize)
    for (Py_ssize_t low = item, high = item + view->itemsize - 1; low < high; low++, high--)
      {
        guint8 byte = bytes[low];
        bytes[low] = bytes[high];
        bytes[high] = byte;
      }
  copy->is_copy = copy->is_read_only = TRUE;
  return g_steal_pointer (&copy);
}

static Array *
borrow_buffer (PyObject *object)
{
  g_autoptr (PyObject) memory = PyMemoryView_FromObject (object);
  if (memory == NULL)
    return NULL;

  const Py_buffer *view = PyMemoryView_GET_BUFFER (memory);
  const ElementType *type = find_buffer_type (view);
  if (type == NULL)
    return (Array *) PyErr_Format (
        PyExc_TypeError, "its elements, of format '%s', are not integers or floats", view->format);

  int64_t shape[MAX_DIMS] = { 0 }, strides[MAX_DIMS] = { 0 };
  gboolean must_copy = is_big_endian (view) || view->suboffsets != NULL;
  for (int i = 0; i < MIN (view->ndim, MAX_DIMS); i++)
    {
      must_copy |= view->strides[i] % view->itemsize != 0;
      shape[i] = view->shape[i];
      strides[i] = view->strides[i] / view->itemsize;
    }
  DLTensor tensor = { view->buf, { kDLCPU, 0 }, view->ndim, type->dtype, shape, strides, 0 };
  if (must_copy)
    return copy_buffer (view, &tensor);
  return array_new (&tensor, view->readonly, Py_NewRef (memory), release_object);
}

static void
release_legacy (gpointer managed)
{
  DLManagedTensor *self = managed;
  if (self->deleter != NULL)
    self->deleter (self);
}

static void
release_versioned (gpointer managed)
{
  VersionedTensor *self = managed;
  if (self->deleter != NULL)
    self->deleter (self);
}

static gboolean
check_device (int device_type, gboolean may_be_on_gpu, const char *what)
{
  if (device_type == kDLCPU || device_type == DEVICE_PINNED
      || (device_type == kDLCUDA && may_be_on_gpu))
    return TRUE;

  g_autoptr (GError) error = g_error_new (
      RW_ERROR, RW_ERROR_DEVICE,
      "%s is not in CPU memory (DLPack device type %d); move it there, as with .cpu()", what,
      device_type);
  raise_error (error);
  return FALSE;
}

/* Until it is renamed, the capsule itself frees the tensor. */
static Array *
consume_capsule (PyObject *capsule, gboolean may_be_on_gpu, const char *what)
{
  if (PyCapsule_IsValid (capsule, LEGACY_CAPSULE))
    {
      DLManagedTensor *managed = PyCapsule_GetPointer (capsule, LEGACY_CAPSULE);
      if (!check_device (managed->dl_tensor.device.device_type, may_be_on_gpu, what))
        return NULL;
      PyCapsule_SetName (capsule, "used_" LEGACY_CAPSULE);
      return array_new (&managed->dl_tensor, FALSE, managed, release_legacy);
    }

  VersionedTensor *managed = PyCapsule_IsValid (capsule, VERSIONED_CAPSULE)
                                 ? PyCapsule_GetPointer (capsule, VERSIONED_CAPSULE)
                                 : NULL;
  if (managed == NULL || managed->major != VERSIONED_MAJOR)
    return (Array *) PyErr_Format (PyExc_TypeError, "__dlpack__ gave no unused DLPack 1 capsule");
  if (!check_device (managed->tensor.device.device_type, may_be_on_gpu, what))
    return NULL;
  PyCapsule_SetName (capsule, "used_" VERSIONED_CAPSULE);
  Array *array = array_new (&managed->tensor, (managed->flags & VERSIONED_READ_ONLY) != 0, managed,
                            release_versioned);
  if (array != NULL)
    array->is_copy = (managed->flags & VERSIONED_IS_COPIED) != 0;
  return array;
}

/* PyTorch lends even a tensor that has no memory: a fake one, or one whose storage was freed. Its
 * address is then its offset in that storage. */
static gboolean
check_storage (PyObject *object, const Array *array)
{
  if (count_items (&array->tensor) == 0 || !PyObject_HasAttrString (object, "storage_offset"))
    return TRUE;

  g_autoptr (PyObject) offset = PyObject_CallMethod (object, "storage_offset", NULL);
  gsize n_items = offset != NULL ? PyLong_AsSize_t (offset) : 0;
  if (!PyErr_Occurred () && (guintptr) array->tensor.data == n_items * array->tensor.dtype.bits / 8)
    PyErr_SetString (PyExc_ValueError, NO_MEMORY_MESSAGE);
  return !PyErr_Occurred ();
}

/* @stream is NULL for an array in CPU memory. */
static Array *
borrow_dlpack (PyObject *object, PyObject *stream, const char *what)
{
  g_autoptr (PyObject) method = PyObject_GetAttrString (object, "__dlpack__");
  g_autoptr (PyObject) keywords
      = method != NULL ? Py_BuildValue ("{s(ii)}", "max_version", VERSIONED_MAJOR, 0) : NULL;
  if (keywords == NULL
      || (stream != NULL && PyDict_SetItemString (keywords, "stream", stream) != 0))
    return NULL;

  g_autoptr (PyObject) capsule = PyObject_VectorcallDict (method, NULL, 0, keywords);
  if (capsule == NULL && PyErr_ExceptionMatches (PyExc_TypeError))
    {
      PyErr_Clear (); /* it predates versioned capsules */
      PyDict_DelItemString (keywords, "max_version");
      capsule = PyObject_VectorcallDict (method, NULL, 0, keywords);
    }
  g_autoptr (Array) array
      = capsule != NULL ? consume_capsule (capsule, stream != NULL, what) : NULL;
  return array != NULL && check_storage (object, array) ? g_steal_pointer (&array) : NULL;
}

/* Says which argument a plain TypeError, ValueError or BufferError is about. */
static void
name_argument (const char *what)
{
  PyObject *raised = PyErr_Occurred ();
  if (raised != PyExc_TypeError && raised != PyExc_ValueError && raised != PyExc_BufferError)
    return;

  g_autoptr (PyObject) type = NULL, value = NULL, traceback = NULL;
  PyErr_Fetch (&type, &value, &traceback);
  PyErr_NormalizeException (&type, &value, &traceback);
  PyErr_Format (type, "%s: %S", what, value);
}

/* Some arrays on a GPU have the buffer protocol, only to refuse it. */
static Array *
borrow_on (PyObject *object, PyObject *stream, const char *what)
{
  Array *array = NULL;
  if (Py_IS_TYPE (object, &array_type))
    array = check_device (((Array *) object)->tensor.device.device_type, FALSE, what)
                ? (Array *) Py_NewRef (object)
                : NULL;
  else if (stream == NULL && PyObject_CheckBuffer (object))
    array = borrow_buffer (object);
  else if (PyObject_HasAttrString (object, "__dlpack__"))
    array = borrow_dlpack (object, stream, what);
  else
    PyErr_Format (PyExc_TypeError, "a %s has neither a buffer nor __dlpack__",
                  Py_TYPE (object)->tp_name);

  if (array != NULL && array->tensor.ndim == MAX_DIMS)
    {
      Py_CLEAR (array);
      PyErr_Format (PyExc_ValueError, DIMENSIONS_MESSAGE, MAX_DIMS);
    }
  if (array == NULL)
    name_argument (what);
  return array;
}

Array *
borrow (PyObject *object, const char *what)
{
  return borrow_on (object, NULL, what);
}

gboolean
is_gpu_array (PyObject *object)
{
  return Py_IS_TYPE (object, &array_type) && is_on_gpu (&((Array *) object)->tensor);
}

Array *
borrow_anywhere (PyObject *object, const char *what)
{
  return is_gpu_array (object) ? (Array *) Py_NewRef (object) : borrow (object, what);
}

PyObject *
borrow_all (PyObject *tuple, Array *(*borrow_one) (PyObject *, const char *), const char *what,
            gboolean to_write)
{
  Py_ssize_t length = PyTuple_Size (tuple);
  g_autoptr (PyObject) arrays = length >= 0 ? PyList_New (0) : NULL;
  for (Py_ssize_t i = 0; arrays != NULL && i < length; i++)
    {
      if (!append_new (arrays, (PyObject *) borrow_one (PyTuple_GET_ITEM (tuple, i), what)))
        return NULL;
      if (to_write && ((Array *) PyList_GET_ITEM (arrays, i))->is_copy)
        return PyErr_Format (PyExc_ValueError,
                             "%s: the array can be had only as a copy, so it cannot be filled",
                             what);
      if (to_write && ((Array *) PyList_GET_ITEM (arrays, i))->is_read_only)
        return PyErr_Format (PyExc_ValueError, "%s: the array is read-only", what);
    }
  return arrays != NULL ? PyList_AsTuple (arrays) : NULL;
}

DLTensor *
list_tensors (PyObject *arrays)
{
  DLTensor *tensors = g_new0 (DLTensor, PyTuple_GET_SIZE (arrays) + 1);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE (arrays); i++)
    tensors[i] = ARRAY_AT (arrays, i)->tensor;
  return tensors;
}

static PyObject *
as_array (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *object;
  const char *what;
  PyObject *stream = NULL;
  if (!PyArg_ParseTuple (args, "Os|O!", &object, &what, &PyLong_Type, &stream))
    return NULL;
  return (PyObject *) borrow_on (object, stream, what);
}

static PyObject *
as_integers (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *object;
  const char *what;
  return PyArg_ParseTuple (args, "Os", &object, &what) ? (PyObject *) borrow_integers (object, what)
                                                       : NULL;
}

PyMethodDef borrow_functions[] = {
  METHOD ("as_integers", as_integers, METH_VARARGS),
  METHOD ("as_array", as_array, METH_VARARGS),
  { 0 },
};
