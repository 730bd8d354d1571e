/* Array: up to three dimensions of numbers, which lends its memory through DLPack and the buffer
 * protocol. */
#include "native.h"

#include "dlpack-versioned.h"

#define ON_GPU_MESSAGE "the array is on a GPU; pass it to the from_dlpack() of PyTorch, CuPy or JAX"

const ElementType element_types[] = {
  { "float32", "f", { kDLFloat, 32, 1 } },
  { "int64", "q", { kDLInt, 64, 1 } },
  { "int32", "i", { kDLInt, 32, 1 } },
  { "float16", "e", { kDLFloat, 16, 1 } },
  { "bfloat16", NULL, { kDLBfloat, 16, 1 } },
  { "float64", "d", { kDLFloat, 64, 1 } },
  { "int16", "h", { kDLInt, 16, 1 } },
  { "int8", "b", { kDLInt, 8, 1 } },
  { "uint8", "B", { kDLUInt, 8, 1 } },
  { "uint16", "H", { kDLUInt, 16, 1 } },
  { "uint32", "I", { kDLUInt, 32, 1 } },
  { "uint64", "Q", { kDLUInt, 64, 1 } },
  { NULL, NULL, { 0 } },
};

const ElementType *
find_element_type (DLDataType dtype)
{
  for (const ElementType *type = element_types; type->name != NULL; type++)
    if (type->dtype.code == dtype.code && type->dtype.bits == dtype.bits && dtype.lanes == 1)
      return type;
  return NULL;
}

const ElementType *
find_named_type (const char *name)
{
  for (const ElementType *type = element_types; type->name != NULL; type++)
    if (g_str_equal (type->name, name))
      return type;
  return NULL;
}

gsize
count_items (const DLTensor *tensor)
{
  gsize n_items = 1;
  for (int i = 0; i < MIN (tensor->ndim, MAX_DIMS); i++)
    if (!g_size_checked_mul (&n_items, n_items, tensor->shape[i]))
      n_items = G_MAXSIZE;
  return n_items;
}

static Array *
allocate_array (const DLTensor *tensor)
{
  if (tensor->ndim < 1 || tensor->ndim > MAX_DIMS)
    return (Array *) PyErr_Format (PyExc_ValueError, DIMENSIONS_MESSAGE, tensor->ndim);
  if (find_element_type (tensor->dtype) == NULL)
    return (Array *) PyErr_Format (PyExc_TypeError, "its elements are not integers or floats");
  if (tensor->data == NULL && count_items (tensor) > 0)
    return (Array *) PyErr_Format (PyExc_ValueError, NO_MEMORY_MESSAGE);
  return PyObject_New (Array, &array_type);
}

Array *
array_new (const DLTensor *tensor, gboolean is_read_only, gpointer owner, GDestroyNotify release)
{
  Array *self = allocate_array (tensor);
  if (self == NULL)
    {
      /* A deleter may run Python code, which must not see the exception. */
      PyObject *type, *value, *traceback;
      PyErr_Fetch (&type, &value, &traceback);
      release (owner);
      PyErr_Restore (type, value, traceback);
      return NULL;
    }

  /* An empty tensor's address may be the host's, which a consumer would refuse for a GPU. */
  gboolean has_data = is_on_gpu (tensor) ? count_items (tensor) > 0 : tensor->data != NULL;
  self->tensor = (DLTensor){
    .data = has_data ? (char *) tensor->data + tensor->byte_offset : NULL,
    .device = is_on_gpu (tensor) ? tensor->device : (DLDevice){ kDLCPU, 0 },
    .ndim = tensor->ndim,
    .dtype = tensor->dtype,
    .shape = self->shape,
    .strides = self->strides,
  };
  gsize compact_stride = 1;
  for (int i = tensor->ndim - 1; i >= 0; compact_stride *= tensor->shape[i--])
    {
      self->buffer_shape[i] = self->shape[i] = tensor->shape[i];
      self->strides[i] = tensor->strides != NULL ? tensor->strides[i] : (int64_t) compact_stride;
      self->buffer_strides[i] = self->strides[i] * (tensor->dtype.bits / 8);
    }
  self->is_read_only = is_read_only;
  self->is_copy = FALSE;
  self->owner = owner;
  self->release = release;
  self->origin = NULL;
  return self;
}

Array *
array_from_keyed_tensor (RwKeyedTensor *tensor, gboolean is_read_only)
{
  return array_new (rw_keyed_tensor_get_values (tensor), is_read_only, rw_keyed_tensor_ref (tensor),
                    (GDestroyNotify) rw_keyed_tensor_unref);
}

static void
array_dealloc (PyObject *object)
{
  Array *self = (Array *) object;
  PyObject *type, *value, *traceback;
  PyErr_Fetch (&type, &value, &traceback);
  self->release (self->owner);
  Py_XDECREF (self->origin);
  PyErr_Restore (type, value, traceback);
  PyObject_Free (self);
}

void
release_object (gpointer object)
{
  /* A consumer may let go only as the process exits. */
  if (!Py_IsInitialized ())
    return;

  PyGILState_STATE state = PyGILState_Ensure ();
  Py_DECREF (object);
  PyGILState_Release (state);
}

static void
delete_legacy (DLManagedTensor *managed)
{
  release_object (managed->manager_ctx);
  g_free (managed);
}

static void
delete_versioned (VersionedTensor *managed)
{
  release_object (managed->context);
  g_free (managed);
}

/* A consumer renames the capsule, and then owns the tensor. */
static void
delete_unconsumed (PyObject *capsule)
{
  if (PyCapsule_IsValid (capsule, LEGACY_CAPSULE))
    delete_legacy (PyCapsule_GetPointer (capsule, LEGACY_CAPSULE));
  else if (PyCapsule_IsValid (capsule, VERSIONED_CAPSULE))
    delete_versioned (PyCapsule_GetPointer (capsule, VERSIONED_CAPSULE));
}

static PyObject *
new_legacy_capsule (Array *self)
{
  if (self->is_read_only)
    return PyErr_Format (PyExc_BufferError,
                         "the array is read-only, which DLPack can say only from version 1.0");

  DLManagedTensor *managed = g_new (DLManagedTensor, 1);
  *managed = (DLManagedTensor){ self->tensor, Py_NewRef (self), delete_legacy };
  PyObject *capsule = PyCapsule_New (managed, LEGACY_CAPSULE, delete_unconsumed);
  if (capsule == NULL)
    delete_legacy (managed);
  return capsule;
}

static PyObject *
new_versioned_capsule (Array *self, gboolean is_copied)
{
  VersionedTensor *managed = g_new (VersionedTensor, 1);
  *managed = (VersionedTensor){
    .major = VERSIONED_MAJOR,
    .context = Py_NewRef (self),
    .deleter = delete_versioned,
    .flags = (self->is_read_only ? VERSIONED_READ_ONLY : 0) | (is_copied ? VERSIONED_IS_COPIED : 0),
    .tensor = self->tensor,
  };
  PyObject *capsule = PyCapsule_New (managed, VERSIONED_CAPSULE, delete_unconsumed);
  if (capsule == NULL)
    delete_versioned (managed);
  return capsule;
}

/* Gives @self or a copy, ready for a consumer that works on @stream of @device. */
static Array *
prepare_to_lend (Array *self, PyObject *stream, DLDevice device, PyObject *copy)
{
  int must_copy = PyObject_IsTrue (copy);
  DLDevice own = self->tensor.device;
  if (must_copy < 0)
    return NULL;
  if (device.device_type != kDLCPU
      && (device.device_type != own.device_type || device.device_id != own.device_id))
    return (Array *) PyErr_Format (PyExc_BufferError, "the array is lent only on the CPU%s",
                                   is_on_gpu (&self->tensor) ? " or on its own GPU" : "");

  if (!is_on_gpu (&self->tensor))
    return must_copy ? array_copy (self) : (Array *) Py_NewRef (self);
  if (device.device_type != kDLCPU)
    return call_gpu_module ("lend", Py_BuildValue ("(OOi)", self, stream, must_copy));
  if (!must_copy && copy != Py_None)
    return (Array *) PyErr_Format (PyExc_BufferError,
                                   "the array is on a GPU, so the CPU can have only a copy");
  return call_gpu_module ("to_host", Py_BuildValue ("(O)", self));
}

static PyObject *
array_dlpack (Array *self, PyObject *args, PyObject *keywords)
{
  static char *names[] = { "stream", "max_version", "dl_device", "copy", NULL };
  PyObject *stream = Py_None, *version = Py_None, *device = Py_None, *copy = Py_None;
  int major = 0, minor, type = self->tensor.device.device_type, id = self->tensor.device.device_id;
  if (!PyArg_ParseTupleAndKeywords (args, keywords, "|OOOO", names, &stream, &version, &device,
                                    &copy)
      || (version != Py_None && !PyArg_Parse (version, "(ii)", &major, &minor))
      || (device != Py_None && !PyArg_Parse (device, "(ii)", &type, &id)))
    return NULL;

  g_autoptr (Array) lent = prepare_to_lend (self, stream, (DLDevice){ type, id }, copy);
  if (lent == NULL)
    return NULL;
  return major >= VERSIONED_MAJOR ? new_versioned_capsule (lent, lent != self)
                                  : new_legacy_capsule (lent);
}

static PyObject *
array_dlpack_device (Array *self, G_GNUC_UNUSED PyObject *unused)
{
  return Py_BuildValue ("(ii)", self->tensor.device.device_type, self->tensor.device.device_id);
}

Py_buffer
array_view_bytes (Array *self)
{
  const DLTensor *tensor = &self->tensor;
  Py_ssize_t item_size = tensor->dtype.bits / 8;
  return (Py_buffer){
    .buf = tensor->data != NULL ? tensor->data : self, /* never NULL, even with no elements */
    .len = (Py_ssize_t) count_items (tensor) * item_size,
    .itemsize = item_size,
    .readonly = self->is_read_only,
    .ndim = tensor->ndim,
    .format = "B",
    .shape = self->buffer_shape,
    .strides = self->buffer_strides,
  };
}

static const char *
find_buffer_fault (const Py_buffer *view, int flags)
{
  gboolean wants_compact = (flags & PyBUF_STRIDES) != PyBUF_STRIDES
                           || (flags & PyBUF_C_CONTIGUOUS) == PyBUF_C_CONTIGUOUS
                           || (flags & PyBUF_ANY_CONTIGUOUS) == PyBUF_ANY_CONTIGUOUS;
  if (view->format == NULL)
    return "the buffer protocol has no bfloat16; use DLPack";
  if ((flags & PyBUF_WRITABLE) && view->readonly)
    return "the array is read-only";
  if ((wants_compact && !PyBuffer_IsContiguous (view, 'C'))
      || ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && !PyBuffer_IsContiguous (view, 'F')))
    return "the array is not contiguous";
  return NULL;
}

static int
array_get_buffer (PyObject *object, Py_buffer *view, int flags)
{
  Array *self = (Array *) object;
  *view = array_view_bytes (self);
  view->format = (char *) find_element_type (self->tensor.dtype)->format;

  const char *fault = is_on_gpu (&self->tensor) ? ON_GPU_MESSAGE : find_buffer_fault (view, flags);
  if (fault != NULL)
    {
      PyErr_SetString (PyExc_BufferError, fault);
      return -1;
    }

  view->obj = Py_NewRef (object);
  if (!(flags & PyBUF_FORMAT))
    view->format = NULL;
  if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES)
    view->strides = NULL;
  if (!(flags & PyBUF_ND))
    {
      view->ndim = 1;
      view->shape = NULL;
    }
  return 0;
}

static PyObject *
array_get_shape (PyObject *object, G_GNUC_UNUSED void *unused)
{
  const Array *self = (const Array *) object;
  static const char *const formats[MAX_DIMS] = { "(n)", "(nn)", "(nnn)" };
  return Py_BuildValue (formats[self->tensor.ndim - 1], self->buffer_shape[0],
                        self->buffer_shape[1], self->buffer_shape[2]);
}

static PyObject *
array_get_dtype (PyObject *self, G_GNUC_UNUSED void *unused)
{
  return PyUnicode_FromString (find_element_type (((Array *) self)->tensor.dtype)->name);
}

static PyObject *
array_get_device (PyObject *self, G_GNUC_UNUSED void *unused)
{
  const DLTensor *tensor = &((Array *) self)->tensor;
  return is_on_gpu (tensor) ? PyUnicode_FromFormat ("cuda:%d", tensor->device.device_id)
                            : PyUnicode_FromString ("cpu");
}

static PyObject *
array_get_origin (PyObject *self, G_GNUC_UNUSED void *unused)
{
  PyObject *origin = ((Array *) self)->origin;
  return Py_NewRef (origin != NULL ? origin : Py_None);
}

/* NumPy asks for this when it is refused a buffer, and would else make an array of one object. */
static PyObject *
array_get_interface (PyObject *self, G_GNUC_UNUSED void *unused)
{
  if (is_gpu_array (self))
    return PyErr_Format (PyExc_BufferError, ON_GPU_MESSAGE);
  return PyErr_Format (PyExc_AttributeError, "an Array has no __array_interface__");
}

static PyObject *
array_repr (PyObject *self)
{
  g_autoptr (PyObject) shape = array_get_shape (self, NULL);
  const DLTensor *tensor = &((Array *) self)->tensor;
  if (shape == NULL)
    return NULL;
  return PyUnicode_FromFormat (
      is_on_gpu (tensor) ? "<recwire.Array %s %R on cuda:%d>" : "<recwire.Array %s %R>",
      find_element_type (tensor->dtype)->name, shape, tensor->device.device_id);
}

PyTypeObject array_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "recwire.Array",
  .tp_doc = "A vector, a matrix or a stack of matrices, which lends its memory through DLPack, and on the CPU through the buffer protocol.\n\n"
            "Only recwire makes one. Its memory lives as long as it or any borrower does. Threads may share it.",
  .tp_basicsize = sizeof (Array),
  .tp_dealloc = array_dealloc,
  .tp_repr = array_repr,
  .tp_as_buffer = &(PyBufferProcs){ .bf_getbuffer = array_get_buffer },
  .tp_methods = (PyMethodDef[]){
    METHOD ("__dlpack__", array_dlpack, METH_VARARGS | METH_KEYWORDS),
    METHOD ("__dlpack_device__", array_dlpack_device, METH_NOARGS),
    METHOD ("__reduce__", array_reduce, METH_NOARGS),
    METHOD ("_restore", array_restore, METH_VARARGS | METH_CLASS),
    { 0 },
  },
  .tp_getset = (PyGetSetDef[]){
    { .name = "shape", .get = array_get_shape, .doc = "One, two or three sizes." },
    { .name = "dtype", .get = array_get_dtype, .doc = "The element type, by NumPy's name." },
    { .name = "device", .get = array_get_device, .doc = "Where it is: \"cpu\" or \"cuda:N\"." },
    { .name = "_origin", .get = array_get_origin },
    { .name = "__array_interface__", .get = array_get_interface },
    { 0 },
  },
};
