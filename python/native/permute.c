/* KeyedTensor, and rearranging the blocks of pooled matrices. */
#include "native.h"

/* Reads (keys, length_per_key, values). The result keeps @held alive. */
static RwKeyedTensor *
read_keyed_tensor (PyObject *parts, const Array **held)
{
  PyObject *keys, *lengths, *object;
  if (!PyArg_Parse (parts, "(O!O!O)", &PyTuple_Type, &keys, &PyTuple_Type, &lengths, &object))
    return NULL;
  if (PyTuple_GET_SIZE (keys) != PyTuple_GET_SIZE (lengths))
    return (gpointer) PyErr_Format (PyExc_ValueError, "there are %zd lengths for %zd keys",
                                    PyTuple_GET_SIZE (lengths), PyTuple_GET_SIZE (keys));

  g_autofree const char **names = read_names (keys, "keys");
  g_autofree gsize *length_per_key = names != NULL ? read_sizes (lengths) : NULL;
  Array *values = length_per_key != NULL ? borrow_anywhere (object, "values") : NULL;
  if (values == NULL)
    return NULL;

  *held = values;
  g_autoptr (GError) error = NULL;
  RwKeyedTensor *tensor = rw_keyed_tensor_new (names, length_per_key, PyTuple_GET_SIZE (keys),
                                               &values->tensor, values, release_object, &error);
  return tensor != NULL ? tensor : (gpointer) raise_error (error);
}

/* The columns of one key, or all of them for None. */
static PyObject *
view_columns (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *parts;
  const char *key;
  const Array *values;
  g_autoptr (RwKeyedTensor) tensor = NULL;
  if (!PyArg_ParseTuple (args, "Oz", &parts, &key)
      || (tensor = read_keyed_tensor (parts, &values)) == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedTensor) view
      = key != NULL ? rw_keyed_tensor_view_key (tensor, key, &error) : rw_keyed_tensor_ref (tensor);
  if (view == NULL)
    return raise_error (error);

  Array *columns = array_from_keyed_tensor (view, values->is_read_only);
  if (columns != NULL)
    columns->origin = Py_XNewRef (values->origin);
  return (PyObject *) columns;
}

static const DLTensor **
point_at_tensors (PyObject *arrays)
{
  const DLTensor **tensors = g_new0 (const DLTensor *, PyTuple_GET_SIZE (arrays) + 1);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE (arrays); i++)
    tensors[i] = &ARRAY_AT (arrays, i)->tensor;
  return tensors;
}

/* On a stream, blocks may always repeat. */
static PyObject *
permute_pooled (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Array *input, *offsets, *permute, *output;
  int may_repeat;
  OptionalStream stream;
  if (!PyArg_ParseTuple (args, "O!O!O!O!pO&", &array_type, &input, &array_type, &offsets,
                         &array_type, &permute, &array_type, &output, &may_repeat, convert_stream,
                         &stream))
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok
      = stream.is_given
            ? rw_permute_duplicate_pooled_embs_on_stream (&input->tensor, &offsets->tensor,
                                                          &permute->tensor, &output->tensor,
                                                          stream.handle, &error)
            : (may_repeat ? rw_permute_duplicate_pooled_embs : rw_permute_pooled_embs) (
                &input->tensor, &offsets->tensor, &permute->tensor, &output->tensor, &error);
  PyEval_RestoreThread (thread);
  return none_or_error (ok, error);
}

static PyObject *
permute_multi (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *given_inputs, *given_outputs;
  Array *permutes;
  OptionalStream stream;
  if (!PyArg_ParseTuple (args, "OO!OO&", &given_inputs, &array_type, &permutes, &given_outputs,
                         convert_stream, &stream))
    return NULL;
  g_autoptr (PyObject) inputs = borrow_all (given_inputs, borrow_anywhere, "inputs", FALSE);
  g_autoptr (PyObject) outputs
      = inputs != NULL ? borrow_all (given_outputs, borrow_anywhere, "out", TRUE) : NULL;
  if (outputs == NULL)
    return NULL;

  g_autofree const DLTensor **from = point_at_tensors (inputs), **to = point_at_tensors (outputs);
  gsize n_inputs = PyTuple_GET_SIZE (inputs), n_outputs = PyTuple_GET_SIZE (outputs);
  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok
      = stream.is_given
            ? rw_permute_multi_embedding_on_stream (from, n_inputs, &permutes->tensor, to,
                                                    n_outputs, stream.handle, &error)
            : rw_permute_multi_embedding (from, n_inputs, &permutes->tensor, to, n_outputs, &error);
  PyEval_RestoreThread (thread);
  return none_or_error (ok, error);
}

static gboolean
read_regroup (PyObject *given_inputs, PyObject *given_groups, GPtrArray *inputs, GPtrArray *groups)
{
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE (given_inputs); i++)
    {
      const Array *values;
      RwKeyedTensor *input = read_keyed_tensor (PyTuple_GET_ITEM (given_inputs, i), &values);
      if (input == NULL)
        return FALSE;
      g_ptr_array_add (inputs, input);
    }
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE (given_groups); i++)
    {
      const char **group = read_names (PyTuple_GET_ITEM (given_groups, i), "keys");
      if (group == NULL)
        return FALSE;
      g_ptr_array_add (groups, group);
    }
  return TRUE;
}

static PyObject *
regroup (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *given_inputs, *given_groups, *given_outputs;
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_full (1, (GDestroyNotify) rw_keyed_tensor_unref);
  g_autoptr (GPtrArray) groups = g_ptr_array_new_full (1, g_free);
  g_autoptr (PyObject) outputs = NULL;
  OptionalStream stream;
  if (!PyArg_ParseTuple (args, "O!O!OO&", &PyTuple_Type, &given_inputs, &PyTuple_Type,
                         &given_groups, &given_outputs, convert_stream, &stream)
      || !read_regroup (given_inputs, given_groups, inputs, groups)
      || (outputs = borrow_all (given_outputs, borrow_anywhere, "out", TRUE)) == NULL)
    return NULL;
  if ((gsize) PyTuple_GET_SIZE (outputs) != groups->len)
    return PyErr_Format (PyExc_ValueError, "each group needs one output");

  g_autofree const DLTensor **to = point_at_tensors (outputs);
  const RwKeyedTensor *const *from = (const RwKeyedTensor *const *) inputs->pdata;
  const char *const *const *keys = (const char *const *const *) groups->pdata;
  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok = stream.is_given ? rw_regroup_on_stream (from, inputs->len, keys, groups->len, to,
                                                        stream.handle, &error)
                                : rw_regroup (from, inputs->len, keys, groups->len, to, &error);
  PyEval_RestoreThread (thread);
  return none_or_error (ok, error);
}

static PyObject *
new_matrix (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Py_ssize_t n_rows, n_columns;
  const char *dtype;
  if (!PyArg_ParseTuple (args, "nns", &n_rows, &n_columns, &dtype))
    return NULL;

  const ElementType *type = find_named_type (dtype);
  if (type == NULL || n_rows < 0 || n_columns < 0)
    return PyErr_Format (PyExc_ValueError, "there is no %zd x %zd matrix of %s", n_rows, n_columns,
                         dtype);

  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedTensor) matrix
      = rw_keyed_tensor_new_empty ((const char *[]){ "" }, (gsize[]){ n_columns }, 1, n_rows,
                                   type->dtype, &rw_device_cpu, &error);
  if (matrix == NULL)
    return raise_error (error);

  memset (rw_keyed_tensor_get_values (matrix)->data, 0,
          (gsize) n_rows * n_columns * (type->dtype.bits / 8));
  return (PyObject *) array_from_keyed_tensor (matrix, FALSE);
}

PyMethodDef permute_functions[] = {
  METHOD ("zeros", new_matrix, METH_VARARGS),
  METHOD ("view_columns", view_columns, METH_VARARGS),
  METHOD ("permute_pooled", permute_pooled, METH_VARARGS),
  METHOD ("permute_multi", permute_multi, METH_VARARGS),
  METHOD ("regroup", regroup, METH_VARARGS),
  { 0 },
};
