#include "callbacks.h"

/* Takes the GIL. Returns: whether no earlier callback has raised. */
static gboolean
enter (Callbacks *self)
{
  PyEval_RestoreThread (self->thread);
  return PyErr_Occurred () == NULL;
}

/* Drops the GIL. Returns: whether no callback has raised. */
static gboolean
leave (Callbacks *self, GError **error)
{
  gboolean ok = PyErr_Occurred () == NULL;
  self->thread = PyEval_SaveThread ();
  if (!ok)
    g_set_error (error, RW_ERROR, RW_ERROR_CANCELLED, "Python raised an exception");
  return ok;
}

/* Returns: whether there is such a tensor. */
static gboolean
call_describe (Callbacks *self, const char *name, RwTensorInfo *info)
{
  g_autoptr (PyObject) found = PyObject_CallMethod (self->weights, "describe", "s", name);
  const char *dtype;
  PyObject *shape;
  if (found == NULL || found == Py_None
      || !PyArg_Parse (found, "(sO!)", &dtype, &PyTuple_Type, &shape))
    return FALSE;

  const ElementType *type = find_named_type (dtype);
  if (type == NULL)
    {
      PyErr_Format (PyExc_TypeError, "the weight '%s' is %s, which is not supported", name, dtype);
      return FALSE;
    }

  g_autofree gsize *dims = read_sizes (shape);
  *info = (RwTensorInfo){ .dtype = type->dtype, .n_dims = PyTuple_GET_SIZE (shape) };
  for (gsize i = 0; dims != NULL && i < MIN (info->n_dims, G_N_ELEMENTS (info->dims)); i++)
    info->dims[i] = (gint64) dims[i];
  return dims != NULL;
}

static gboolean
describe_weight (RwWeightSource *source, const char *name, RwTensorInfo *info, GError **error)
{
  Callbacks *self = (Callbacks *) source;
  gboolean found = enter (self) && call_describe (self, name, info);
  if (!leave (self, error))
    return FALSE;
  if (!found)
    g_set_error (error, RW_ERROR, RW_ERROR_NOT_FOUND, "%s: there is no tensor '%s'", source->label,
                 name);
  return found;
}

/* Python lends its rows and we copy them: it might keep a view of our buffer past its end. */
static void
call_read (Callbacks *self, const char *name, guint64 offset, gsize size, gpointer buffer)
{
  g_autoptr (PyObject) object = PyObject_CallMethod (
      self->weights, "read", "sKn", name, (unsigned long long) offset, (Py_ssize_t) size);
  g_autoptr (Array) rows = object != NULL ? borrow (object, name) : NULL;
  if (rows == NULL)
    return;

  Py_buffer view = {
    .buf = rows->tensor.data,
    .itemsize = rows->tensor.dtype.bits / 8,
    .ndim = rows->tensor.ndim,
    .shape = rows->buffer_shape,
    .strides = rows->buffer_strides,
    .format = "B", /* elements are copied, never interpreted */
  };
  view.len = view.itemsize * rows->shape[0] * (view.ndim == 2 ? rows->shape[1] : 1);
  if ((gsize) view.len != size)
    PyErr_Format (PyExc_ValueError, "the weight '%s' changed its shape while it was read", name);
  else
    PyBuffer_ToContiguous (buffer, &view, view.len, 'C');
}

static gboolean
read_weight (RwWeightSource *source, const char *name, guint64 offset, gsize size, gpointer buffer,
             GError **error)
{
  Callbacks *self = (Callbacks *) source;
  if (enter (self))
    call_read (self, name, offset, size, buffer);
  return leave (self, error);
}

void
callbacks_init_source (Callbacks *self, PyObject *weights, const char *label)
{
  self->weights = weights;
  self->source
      = (RwWeightSource){ sizeof (RwWeightSource), label, describe_weight, read_weight, NULL };
}

gboolean
callbacks_progress (guint64 done, guint64 total, gpointer callbacks)
{
  Callbacks *self = callbacks;
  if (enter (self) && PyErr_CheckSignals () == 0 && self->progress != Py_None)
    Py_XDECREF (PyObject_CallFunction (self->progress, "KK", (unsigned long long) done,
                                       (unsigned long long) total));
  return leave (self, NULL);
}

void
callbacks_report (const RwTableReport *table, gpointer callbacks)
{
  Callbacks *self = callbacks;
  const char *layout = rw_enum_get_name (&rw_row_layout_descriptor, table->layout);
  if (enter (self))
    append_new (self->tables,
                Py_BuildValue ("(snnsndd)", table->name, (Py_ssize_t) table->n_rows,
                               (Py_ssize_t) table->dim, layout, (Py_ssize_t) table->n_bytes,
                               table->largest_error, table->mean_error));
  leave (self, NULL);
}
