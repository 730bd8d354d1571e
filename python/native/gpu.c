/* What _gpu.py builds on: fences, blocks of a GPU's memory, views of those, and copies. */
#include "native.h"

int
convert_stream (PyObject *object, void *stream)
{
  OptionalStream *self = stream;
  self->is_given = object != Py_None;
  self->handle = self->is_given ? PyLong_AsVoidPtr (object) : NULL;
  return !PyErr_Occurred ();
}

Array *
call_gpu_module (const char *name, PyObject *arguments)
{
  g_autoptr (PyObject) taken = arguments;
  g_autoptr (PyObject) module = taken != NULL ? PyImport_ImportModule ("recwire._gpu") : NULL;
  g_autoptr (PyObject) function = module != NULL ? PyObject_GetAttrString (module, name) : NULL;
  return function != NULL ? (Array *) PyObject_CallObject (function, taken) : NULL;
}

typedef struct
{
  PyObject_HEAD RwFence *fence;
} Fence;

static PyObject *
fence_new (PyTypeObject *type, PyObject *args, G_GNUC_UNUSED PyObject *keywords)
{
  int gpu;
  OptionalStream stream;
  if (!PyArg_ParseTuple (args, "iO&", &gpu, convert_stream, &stream))
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (RwFence) fence = rw_fence_new (gpu, stream.handle, &error);
  Fence *self = (Fence *) (fence != NULL ? type->tp_alloc (type, 0) : raise_error (error));
  if (self != NULL)
    self->fence = g_steal_pointer (&fence);
  return (PyObject *) self;
}

static void
fence_dealloc (PyObject *self)
{
  rw_fence_free (((Fence *) self)->fence);
  PyObject_Free (self);
}

static PyObject *
fence_is_passed (Fence *self, G_GNUC_UNUSED PyObject *unused)
{
  return PyBool_FromLong (rw_fence_is_passed (self->fence));
}

static PyObject *
fence_hold_back (Fence *self, PyObject *given)
{
  OptionalStream stream;
  if (!convert_stream (given, &stream))
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok = rw_fence_hold_back (self->fence, stream.handle, &error);
  PyEval_RestoreThread (thread);
  return none_or_error (ok, error);
}

PyTypeObject fence_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "recwire._native.Fence",
  .tp_basicsize = sizeof (Fence),
  .tp_new = fence_new,
  .tp_dealloc = fence_dealloc,
  .tp_methods = (PyMethodDef[]){
    METHOD ("is_passed", fence_is_passed, METH_NOARGS),
    METHOD ("hold_back", fence_hold_back, METH_O),
    { 0 },
  },
};

static PyObject *
require_gpus (G_GNUC_UNUSED PyObject *module, G_GNUC_UNUSED PyObject *unused)
{
  g_autoptr (GError) error = NULL;
  gboolean ok = rw_get_n_gpus (&error) > 0;
  return none_or_error (ok, error);
}

static PyObject *
is_capturing (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  int gpu;
  OptionalStream stream;
  if (!PyArg_ParseTuple (args, "iO&", &gpu, convert_stream, &stream))
    return NULL;

  g_autoptr (GError) error = NULL;
  gboolean answer;
  return rw_stream_is_capturing (gpu, stream.handle, &answer, &error) ? PyBool_FromLong (answer)
                                                                      : raise_error (error);
}

static PyObject *
wait_for_gpu (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  int gpu;
  if (!PyArg_ParseTuple (args, "i", &gpu))
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok = rw_wait_for_gpu (gpu, &error);
  PyEval_RestoreThread (thread);
  return none_or_error (ok, error);
}

/* The library allocates and copies only matrices of floats, so any other array goes as fp16. */
static PyObject *
allocate_on_gpu (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  RwDevice device = { RW_DEVICE_TYPE_CUDA, 0 };
  Py_ssize_t size;
  if (!PyArg_ParseTuple (args, "in", &device.id, &size))
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  g_autoptr (RwKeyedTensor) block = rw_keyed_tensor_new_empty (
      (const char *[]){ "" }, (gsize[]){ (size + 1) / 2 }, 1, 1, RW_DTYPE_FP16, &device, &error);
  PyEval_RestoreThread (thread);
  return block != NULL ? (PyObject *) array_from_keyed_tensor (block, FALSE) : raise_error (error);
}

static RwKeyedTensor *
view_as_halves (const Array *self, GError **error)
{
  int last = self->tensor.ndim - 1, n_halves = self->tensor.dtype.bits / 16;
  int64_t shape[] = { last > 0 ? self->shape[0] : 1, self->shape[last] * n_halves };
  int64_t strides[]
      = { self->strides[0] * n_halves, self->shape[last] > 1 ? self->strides[last] : 1 };
  DLTensor halves = { self->tensor.data, self->tensor.device, 2, RW_DTYPE_FP16, shape, strides, 0 };
  if (n_halves > 0)
    return rw_keyed_tensor_new ((const char *[]){ "" }, (gsize[]){ shape[1] }, 1, &halves, NULL,
                                NULL, error);

  g_set_error_literal (error, RW_ERROR, RW_ERROR_SHAPE,
                       "an array of bytes on a GPU cannot be copied");
  return NULL;
}

/* It follows the default stream, and waits for it. */
static PyObject *
copy_to_host (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Array *source;
  if (!PyArg_ParseTuple (args, "O!", &array_type, &source))
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedTensor) halves = view_as_halves (source, &error);
  PyThreadState *thread = PyEval_SaveThread ();
  RwKeyedTensor *copy
      = halves != NULL ? rw_keyed_tensor_to_device (halves, &rw_device_cpu, &error) : NULL;
  PyEval_RestoreThread (thread);
  if (copy == NULL)
    return raise_error (error);

  DLTensor tensor = { .data = rw_keyed_tensor_get_values (copy)->data,
                      .ndim = source->tensor.ndim,
                      .dtype = source->tensor.dtype,
                      .shape = source->shape };
  return (PyObject *) array_new (&tensor, FALSE, copy, (GDestroyNotify) rw_keyed_tensor_unref);
}

static PyObject *
copy_on_stream (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Array *source, *target;
  OptionalStream stream;
  if (!PyArg_ParseTuple (args, "O!O!O&", &array_type, &source, &array_type, &target, convert_stream,
                         &stream))
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedTensor) from = view_as_halves (source, &error);
  g_autoptr (RwKeyedTensor) to = from != NULL ? view_as_halves (target, &error) : NULL;
  if (to == NULL)
    return raise_error (error);

  gint64 edges[] = { 0, (gint64) rw_keyed_tensor_get_length (from, 0) }, blocks[] = { 0 };
  gboolean ok = rw_permute_duplicate_pooled_embs_on_stream (
      rw_keyed_tensor_get_values (from), RW_TENSOR (edges, 2), RW_TENSOR (blocks, 1),
      rw_keyed_tensor_get_values (to), stream.handle, &error);
  return none_or_error (ok, error);
}

/* The array is compact. */
static PyObject *
zero_on_stream (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Array *array;
  OptionalStream stream;
  if (!PyArg_ParseTuple (args, "O!O&", &array_type, &array, convert_stream, &stream))
    return NULL;

  const DLTensor *tensor = &array->tensor;
  g_autoptr (GError) error = NULL;
  gboolean ok = rw_stream_zero (tensor->device.device_id, stream.handle, tensor->data,
                                count_items (tensor) * (tensor->dtype.bits / 8), &error);
  return none_or_error (ok, error);
}

static PyObject *
new_view (Array *base, const DLTensor *tensor, PyObject *origin)
{
  Array *view = array_new (tensor, base->is_read_only, Py_NewRef (base), release_object);
  if (view == NULL)
    return NULL;
  view->is_copy = base->is_copy;
  view->origin = Py_NewRef (origin);
  return (PyObject *) view;
}

static PyObject *
view_whole (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Array *base;
  PyObject *origin;
  if (!PyArg_ParseTuple (args, "O!O", &array_type, &base, &origin))
    return NULL;
  return new_view (base, &base->tensor, origin);
}

/* A compact array within another, whose element @first is its first. The caller sees that it fits.
 */
static PyObject *
view_part (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Array *base;
  PyObject *origin, *dims;
  const char *name;
  Py_ssize_t first;
  long long n[2] = { 0 };
  if (!PyArg_ParseTuple (args, "O!OsO!n", &array_type, &base, &origin, &name, &PyTuple_Type, &dims,
                         &first)
      || !PyArg_ParseTuple (dims, "L|L", &n[0], &n[1]))
    return NULL;

  const ElementType *type = find_named_type (name);
  if (type == NULL || (n[0] | n[1]) < 0)
    return PyErr_Format (PyExc_ValueError, "there is no array of %s with the shape %R", name, dims);

  DLTensor tensor = {
    .data = base->tensor.data,
    .device = base->tensor.device,
    .ndim = (int) PyTuple_GET_SIZE (dims),
    .dtype = type->dtype,
    .shape = (int64_t[]){ n[0], n[1] },
    .byte_offset = first * (base->tensor.dtype.bits / 8),
  };
  return new_view (base, &tensor, origin);
}

PyMethodDef gpu_functions[] = {
  METHOD ("require_gpus", require_gpus, METH_NOARGS),
  METHOD ("is_capturing", is_capturing, METH_VARARGS),
  METHOD ("wait_for_gpu", wait_for_gpu, METH_VARARGS),
  METHOD ("allocate_on_gpu", allocate_on_gpu, METH_VARARGS),
  METHOD ("copy_to_host", copy_to_host, METH_VARARGS),
  METHOD ("copy_on_stream", copy_on_stream, METH_VARARGS),
  METHOD ("zero_on_stream", zero_on_stream, METH_VARARGS),
  METHOD ("view_whole", view_whole, METH_VARARGS),
  METHOD ("view_part", view_part, METH_VARARGS),
  { 0 },
};
