/* Small values and errors, between Python and C. */
#include "native.h"

PyObject *
raise_error (const GError *error)
{
  if (PyErr_Occurred ())
    return NULL;

  /* A message may quote a file name that is not UTF-8. */
  g_autoptr (PyObject) message
      = PyUnicode_DecodeUTF8 (error->message, (Py_ssize_t) strlen (error->message), "replace");
  g_autoptr (PyObject) errors = message != NULL ? PyImport_ImportModule ("recwire._errors") : NULL;
  if (errors == NULL)
    return NULL;

  int code = error->domain == RW_ERROR ? error->code : 0;
  g_autoptr (PyObject) type = PyObject_CallMethod (errors, "_for_code", "i", code);
  if (type != NULL)
    PyErr_SetObject (type, message);
  return NULL;
}

int
convert_device (PyObject *object, void *device)
{
  OptionalDevice *self = device;
  const char *text;
  if (!PyArg_Parse (object, "z", &text))
    return FALSE;

  g_autoptr (GError) error = NULL;
  self->given = text != NULL ? &self->storage : NULL;
  if (text != NULL && !rw_device_parse (text, &self->storage, &error))
    raise_error (error);
  return error == NULL;
}

gboolean
read_bounds (PyObject *json, RwArena *arena, const RwBounds **bounds)
{
  const char *text;
  if (!PyArg_Parse (json, "z", &text))
    return FALSE;

  g_autoptr (GError) error = NULL;
  *bounds = NULL;
  if (text != NULL)
    *bounds = rw_bounds_decode (text, strlen (text), RW_PROTOCOL_JSON, NULL, arena, &error);
  if (error != NULL)
    raise_error (error);
  return error == NULL;
}

const char **
read_names (PyObject *tuple, const char *what)
{
  Py_ssize_t length = PyTuple_Size (tuple);
  if (length < 0)
    return NULL;

  g_autofree const char **names = g_new0 (const char *, length + 1);
  for (Py_ssize_t i = 0; i < length; i++)
    {
      PyObject *name = PyTuple_GET_ITEM (tuple, i);
      if (!PyUnicode_Check (name))
        return (gpointer) PyErr_Format (PyExc_TypeError, "%s must be strings, but one is %R", what,
                                        name);
      if (!PyArg_Parse (name, "s", &names[i]))
        return NULL;
    }
  return g_steal_pointer (&names);
}

gsize *
read_sizes (PyObject *tuple)
{
  Py_ssize_t length = PyTuple_Size (tuple);
  if (length < 0)
    return NULL;

  g_autofree gsize *sizes = g_new0 (gsize, length + 1);
  for (Py_ssize_t i = 0; i < length; i++)
    {
      Py_ssize_t size = PyNumber_AsSsize_t (PyTuple_GET_ITEM (tuple, i), PyExc_OverflowError);
      if (size < 0 && !PyErr_Occurred ())
        PyErr_Format (PyExc_ValueError, "a count or an index cannot be %zd", size);
      if (size < 0)
        return NULL;
      sizes[i] = size;
    }
  return g_steal_pointer (&sizes);
}

PyObject *
take_bytes (GBytes *bytes, const GError *error)
{
  if (bytes == NULL)
    return raise_error (error);

  PyObject *object = PyBytes_FromStringAndSize (g_bytes_get_data (bytes, NULL),
                                                (Py_ssize_t) g_bytes_get_size (bytes));
  g_bytes_unref (bytes);
  return object;
}

gboolean
append_new (PyObject *list, PyObject *item)
{
  gboolean ok = item != NULL && PyList_Append (list, item) == 0;
  Py_XDECREF (item);
  return ok;
}
