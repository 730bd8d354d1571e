/* Context: an RwContext, which runs without the GIL. It keeps its model alive. */
#include "native.h"

typedef struct
{
  PyObject_HEAD RwContext *context;
  gboolean is_on_gpu;
  gboolean is_running; /* guarded by the GIL */
} Context;

static PyObject *
context_new (PyTypeObject *type, PyObject *args, G_GNUC_UNUSED PyObject *keywords)
{
  Model *model;
  PyObject *bounds, *outputs;
  int n_threads, bad_ids;
  RwContextOptions options = { 0 };
  g_autoptr (RwArena) arena = rw_arena_new ();
  if (!PyArg_ParseTuple (args, "O!iipOO", &model_type, &model, &n_threads, &bad_ids,
                         &options.truncate, &bounds, &outputs)
      || !read_bounds (bounds, arena, &options.bounds))
    return NULL;

  g_autofree const char **names = outputs != Py_None ? read_names (outputs, "outputs") : NULL;
  if (outputs != Py_None && names == NULL)
    return NULL;

  options.outputs = names;
  options.n_threads = n_threads;
  options.bad_ids = bad_ids;
  g_autoptr (GError) error = NULL;
  g_autoptr (RwContext) context = rw_context_new (model->model, &options, &error);
  if (context == NULL)
    return raise_error (error);

  Context *self = (Context *) type->tp_alloc (type, 0);
  if (self == NULL)
    return NULL;
  self->context = g_steal_pointer (&context);
  self->is_on_gpu = rw_model_get_device (model->model)->type == RW_DEVICE_TYPE_CUDA;
  return (PyObject *) self;
}

static void
context_dealloc (PyObject *self)
{
  /* It waits for its queued work, which may follow a callback that needs the GIL. */
  PyThreadState *thread = PyEval_SaveThread ();
  rw_context_unref (((Context *) self)->context);
  PyEval_RestoreThread (thread);
  PyObject_Free (self);
}

/* Claims the context and drops the GIL. Returns: (nullable): what leave() takes. */
static PyThreadState *
enter (Context *self)
{
  if (self->is_running)
    return (gpointer) PyErr_Format (PyExc_RuntimeError, "another thread is using this context");
  self->is_running = TRUE;
  return PyEval_SaveThread ();
}

static void
leave (Context *self, PyThreadState *thread)
{
  PyEval_RestoreThread (thread);
  self->is_running = FALSE;
}

/* Pairs each output's values, in the sequence @arrays, with its lengths if it is jagged and the
 * batch is on the host, or else with None. */
static PyObject *
add_lengths (Context *self, RwKeyedJaggedTensor *batch, PyObject *arrays)
{
  g_autoptr (PyObject) pairs = PyList_New (0);
  for (Py_ssize_t i = 0; pairs != NULL && i < PySequence_Fast_GET_SIZE (arrays); i++)
    {
      const char *feature = rw_context_get_jagged_feature (self->context, i);
      PyObject *lengths = feature != NULL && !is_on_gpu (rw_kjt_get_values (batch))
                              ? (PyObject *) copy_bag_lengths (batch, feature)
                              : Py_NewRef (Py_None);
      if (!append_new (pairs,
                       Py_BuildValue ("(ON)", PySequence_Fast_GET_ITEM (arrays, i), lengths)))
        return NULL;
    }
  return g_steal_pointer (&pairs);
}

static PyObject *
context_run (Context *self, PyObject *parts)
{
  g_autoptr (RwKeyedJaggedTensor) batch = batch_from_parts (parts, FALSE);
  PyThreadState *thread = batch != NULL ? enter (self) : NULL;
  if (thread == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) outputs = rw_context_run (self->context, batch, &error);
  leave (self, thread);
  if (outputs == NULL)
    return raise_error (error);

  g_autoptr (PyObject) arrays = PyList_New (0);
  for (guint i = 0; arrays != NULL && i < outputs->len; i++)
    if (!append_new (arrays, (PyObject *) array_from_keyed_tensor (outputs->pdata[i], FALSE)))
      return NULL;
  return arrays != NULL ? add_lengths (self, batch, arrays) : NULL;
}

/* It waits even if queueing fails, since what it did queue may use the arrays. */
static gboolean
forward_and_wait (RwContext *context, const RwKeyedJaggedTensor *batch, const DLTensor *outputs,
                  gsize n_outputs, gpointer stream, GError **error)
{
  gboolean ok = rw_context_forward_on_stream (context, batch, outputs, n_outputs, stream, error);
  return rw_context_wait (context, stream, ok ? error : NULL) && ok;
}

static PyObject *
context_run_into (Context *self, PyObject *args)
{
  PyObject *parts, *buffers;
  OptionalStream stream = { 0 };
  int waits = TRUE;
  if (!PyArg_ParseTuple (args, "OO|O&p", &parts, &buffers, convert_stream, &stream, &waits))
    return NULL;
  g_autoptr (PyObject) arrays
      = borrow_all (buffers, self->is_on_gpu ? borrow_anywhere : borrow, "out", TRUE);
  g_autoptr (RwKeyedJaggedTensor) batch
      = arrays != NULL ? batch_from_parts (parts, self->is_on_gpu) : NULL;
  if (batch == NULL)
    return NULL;

  g_autofree DLTensor *outputs = list_tensors (arrays);
  gsize n_outputs = PyTuple_GET_SIZE (arrays);
  PyThreadState *thread = enter (self);
  if (thread == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  gboolean ok = stream.is_given
                    ? (waits ? forward_and_wait : rw_context_forward_on_stream) (
                        self->context, batch, outputs, n_outputs, stream.handle, &error)
                    : rw_context_forward (self->context, batch, outputs, n_outputs, &error);
  leave (self, thread);
  return ok ? add_lengths (self, batch, arrays) : raise_error (error);
}

static PyObject *
context_wait (Context *self, PyObject *given)
{
  OptionalStream stream;
  PyThreadState *thread = convert_stream (given, &stream) ? enter (self) : NULL;
  if (thread == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  gboolean ok = rw_context_wait (self->context, stream.handle, &error);
  leave (self, thread);
  return none_or_error (ok, error);
}

static PyObject *
context_find_batch_size (Context *self, PyObject *parts)
{
  g_autoptr (RwKeyedJaggedTensor) batch = batch_from_parts (parts, self->is_on_gpu);
  PyThreadState *thread = batch != NULL ? enter (self) : NULL;
  if (thread == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  gsize batch_size;
  gboolean ok = rw_context_find_batch_size (self->context, batch, &batch_size, &error);
  leave (self, thread);
  return ok ? PyLong_FromSize_t (batch_size) : raise_error (error);
}

static PyObject *
context_output_names (Context *self, G_GNUC_UNUSED PyObject *unused)
{
  g_autoptr (PyObject) names = PyList_New (0);
  for (gsize i = 0; names != NULL && i < rw_context_get_n_outputs (self->context); i++)
    if (!append_new (names, PyUnicode_FromString (rw_context_get_output_name (self->context, i))))
      return NULL;
  return g_steal_pointer (&names);
}

static PyObject *
context_counts (Context *self, G_GNUC_UNUSED PyObject *unused)
{
  return Py_BuildValue ("(KK)", (unsigned long long) rw_context_get_n_bad_ids (self->context),
                        (unsigned long long) rw_context_get_n_truncated_bags (self->context));
}

PyTypeObject context_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "recwire._native.Context",
  .tp_basicsize = sizeof (Context),
  .tp_new = context_new,
  .tp_dealloc = context_dealloc,
  .tp_methods = (PyMethodDef[]){
    METHOD ("run", context_run, METH_O),
    METHOD ("run_into", context_run_into, METH_VARARGS),
    METHOD ("wait", context_wait, METH_O),
    METHOD ("find_batch_size", context_find_batch_size, METH_O),
    METHOD ("output_names", context_output_names, METH_NOARGS),
    METHOD ("counts", context_counts, METH_NOARGS),
    { 0 },
  },
};
