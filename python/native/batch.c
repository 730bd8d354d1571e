/* KeyedJaggedTensor. Python holds the parts, and each call borrows and checks them afresh, so a
 * caller may refill or resize its arrays between calls. */
#include "native.h"

enum
{
  VALUES,
  LENGTHS,
  OFFSETS,
  WEIGHTS,
  INVERSE_INDICES,
  N_ARRAYS
};

/* Borrows @objects, keeping each in @owner. Those that are None are left NULL. */
static gboolean
borrow_parts (PyObject *const *objects, gboolean may_be_on_gpu, PyObject *owner,
              const DLTensor **tensors, gboolean *is_read_only)
{
  static const char *const names[]
      = { "values", "lengths", "offsets", "weights", "inverse_indices" };
  for (int i = 0; i < N_ARRAYS; i++)
    {
      if (objects[i] == Py_None && i != VALUES)
        continue;

      /* Nothing on a GPU is converted: the library refuses by name what it cannot read. */
      Array *array = may_be_on_gpu && is_gpu_array (objects[i])
                         ? (Array *) Py_NewRef (objects[i])
                         : (i == WEIGHTS ? borrow_floats : borrow_integers) (objects[i], names[i]);
      if (!append_new (owner, (PyObject *) array))
        return FALSE;
      tensors[i] = &array->tensor;
      *is_read_only |= array->is_read_only;
    }
  return TRUE;
}

static RwKeyedJaggedTensor *
read_parts (PyObject *parts, gboolean may_be_on_gpu, gboolean *is_read_only)
{
  PyObject *keys, *strides, *inverse_keys, *objects[N_ARRAYS];
  if (!PyArg_Parse (parts, "(O!OOOOOO!O)", &PyTuple_Type, &keys, &objects[VALUES],
                    &objects[LENGTHS], &objects[OFFSETS], &objects[WEIGHTS], &strides,
                    &PyTuple_Type, &inverse_keys, &objects[INVERSE_INDICES]))
    return NULL;

  g_autofree const char **names = read_names (keys, "keys");
  g_autofree const char **inverse_names = names != NULL ? read_names (inverse_keys, "keys") : NULL;
  g_autofree gsize *stride_per_key = NULL;
  if (inverse_names == NULL || (strides != Py_None && !(stride_per_key = read_sizes (strides))))
    return NULL;
  if (stride_per_key != NULL && PyTuple_GET_SIZE (strides) != PyTuple_GET_SIZE (keys))
    return (gpointer) PyErr_Format (PyExc_ValueError, "there are %zd strides for %zd keys",
                                    PyTuple_GET_SIZE (strides), PyTuple_GET_SIZE (keys));

  const DLTensor *tensors[N_ARRAYS] = { 0 };
  g_autoptr (PyObject) owner = PyList_New (0);
  if (owner == NULL || !borrow_parts (objects, may_be_on_gpu, owner, tensors, is_read_only))
    return NULL;

  g_autoptr (GError) error = NULL;
  RwKjtParts given = {
    .keys = names,
    .n_keys = PyTuple_GET_SIZE (keys),
    .values = tensors[VALUES],
    .lengths = tensors[LENGTHS],
    .offsets = tensors[OFFSETS],
    .weights = tensors[WEIGHTS],
    .stride_per_key = stride_per_key,
    .inverse_indices = tensors[INVERSE_INDICES],
    .inverse_keys = inverse_names,
    .n_inverse_keys = PyTuple_GET_SIZE (inverse_keys),
    .owner = Py_NewRef (owner),
    .release = release_object,
  };
  RwKeyedJaggedTensor *batch = rw_kjt_new (&given, &error);
  return batch != NULL ? batch : (gpointer) raise_error (error);
}

RwKeyedJaggedTensor *
batch_from_parts (PyObject *parts, gboolean may_be_on_gpu)
{
  gboolean is_read_only = FALSE;
  return read_parts (parts, may_be_on_gpu, &is_read_only);
}

static PyObject *
lend (RwKeyedJaggedTensor *batch, const DLTensor *tensor, gboolean is_read_only)
{
  if (tensor == NULL)
    Py_RETURN_NONE;
  return (PyObject *) array_new (tensor, is_read_only, rw_kjt_ref (batch),
                                 (GDestroyNotify) rw_kjt_unref);
}

static PyObject *
list_keys (const RwKeyedJaggedTensor *batch, gsize n_keys,
           const char *(*get_key) (const RwKeyedJaggedTensor *, gsize))
{
  g_autoptr (PyObject) keys = PyList_New (0);
  for (gsize i = 0; keys != NULL && i < n_keys; i++)
    if (!append_new (keys, PyUnicode_FromString (get_key (batch, i))))
      return NULL;
  return keys != NULL ? PyList_AsTuple (keys) : NULL;
}

static PyObject *
list_strides (const RwKeyedJaggedTensor *batch)
{
  if (!rw_kjt_has_variable_stride (batch))
    Py_RETURN_NONE;

  g_autoptr (PyObject) strides = PyList_New (0);
  for (gsize i = 0; strides != NULL && i < rw_kjt_get_n_keys (batch); i++)
    if (!append_new (strides, PyLong_FromSize_t (rw_kjt_get_stride (batch, i))))
      return NULL;
  return strides != NULL ? PyList_AsTuple (strides) : NULL;
}

/* Gives every part of @batch, or raises @fault if that is NULL. On a GPU it may lack lengths. */
static PyObject *
write_parts (RwKeyedJaggedTensor *batch, gboolean is_read_only, const GError *fault)
{
  if (batch == NULL)
    return raise_error (fault);

  g_autoptr (GError) error = NULL;
  gboolean needs_lengths = !is_on_gpu (rw_kjt_get_values (batch));
  const DLTensor *lengths = rw_kjt_get_lengths (batch, needs_lengths ? &error : NULL);
  const DLTensor *offsets = error == NULL ? rw_kjt_get_offsets (batch, &error) : NULL;
  if (offsets == NULL)
    return raise_error (error);

  return Py_BuildValue (
      "(NNNNNNNN)", list_keys (batch, rw_kjt_get_n_keys (batch), rw_kjt_get_key),
      lend (batch, rw_kjt_get_values (batch), is_read_only), lend (batch, lengths, is_read_only),
      lend (batch, offsets, is_read_only), lend (batch, rw_kjt_get_weights (batch), is_read_only),
      list_strides (batch),
      list_keys (batch, rw_kjt_get_n_inverse_keys (batch), rw_kjt_get_inverse_key),
      lend (batch, rw_kjt_get_inverse_indices (batch), is_read_only));
}

static PyObject *
check_batch (G_GNUC_UNUSED PyObject *module, PyObject *parts)
{
  g_autoptr (RwKeyedJaggedTensor) batch = batch_from_parts (parts, TRUE);
  return batch != NULL ? Py_NewRef (Py_None) : NULL;
}

static PyObject *
complete_batch (G_GNUC_UNUSED PyObject *module, PyObject *parts)
{
  gboolean is_read_only = FALSE;
  g_autoptr (RwKeyedJaggedTensor) batch = read_parts (parts, TRUE, &is_read_only);
  return batch != NULL ? write_parts (batch, is_read_only, NULL) : NULL;
}

static PyObject *
get_batch_size (G_GNUC_UNUSED PyObject *module, PyObject *parts)
{
  g_autoptr (RwKeyedJaggedTensor) batch = batch_from_parts (parts, TRUE);
  g_autoptr (GError) error = NULL;
  gsize batch_size;
  if (batch == NULL)
    return NULL;
  return rw_kjt_get_batch_size (batch, &batch_size, &error) ? PyLong_FromSize_t (batch_size)
                                                            : raise_error (error);
}

static PyObject *
view_batch_key (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *parts;
  const char *key;
  gboolean is_read_only = FALSE;
  g_autoptr (RwKeyedJaggedTensor) batch = NULL;
  if (!PyArg_ParseTuple (args, "Os", &parts, &key)
      || !(batch = read_parts (parts, FALSE, &is_read_only)))
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedJaggedTensor) view = rw_kjt_view_key (batch, key, &error);
  return write_parts (view, is_read_only, error);
}

/* Reads (parts, a tuple of counts or indices). */
static RwKeyedJaggedTensor *
read_batch_and_sizes (PyObject *args, gboolean may_be_on_gpu, gboolean *is_read_only, gsize **sizes,
                      gsize *n_sizes)
{
  PyObject *parts, *tuple;
  if (!PyArg_ParseTuple (args, "OO!", &parts, &PyTuple_Type, &tuple)
      || (*sizes = read_sizes (tuple)) == NULL)
    return NULL;
  *n_sizes = PyTuple_GET_SIZE (tuple);
  return read_parts (parts, may_be_on_gpu, is_read_only);
}

/* A part that is the whole batch comes back as None. */
static PyObject *
split_batch (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  g_autofree gsize *segments = NULL;
  gsize n_segments;
  gboolean is_read_only = FALSE;
  g_autoptr (RwKeyedJaggedTensor) batch
      = read_batch_and_sizes (args, FALSE, &is_read_only, &segments, &n_segments);
  if (batch == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) views = rw_kjt_split (batch, segments, n_segments, &error);
  g_autoptr (PyObject) list = views != NULL ? PyList_New (0) : raise_error (error);
  for (gsize i = 0; views != NULL && list != NULL && i < n_segments; i++)
    if (!append_new (list, views->pdata[i] == batch
                               ? Py_NewRef (Py_None)
                               : write_parts (views->pdata[i], is_read_only, NULL)))
      return NULL;
  return g_steal_pointer (&list);
}

static PyObject *
permute_batch (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  g_autofree gsize *indices = NULL;
  gsize n_indices;
  gboolean is_read_only = FALSE;
  g_autoptr (RwKeyedJaggedTensor) batch
      = read_batch_and_sizes (args, TRUE, &is_read_only, &indices, &n_indices);
  if (batch == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedJaggedTensor) copy = rw_kjt_permute (batch, indices, n_indices, &error);
  return write_parts (copy, FALSE, error);
}

static PyObject *
combine_batches (PyObject *args,
                 RwKeyedJaggedTensor *(*combine) (const RwKeyedJaggedTensor *const *, gsize,
                                                  GError **) )
{
  g_autoptr (GPtrArray) batches = g_ptr_array_new_full (1, (GDestroyNotify) rw_kjt_unref);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE (args); i++)
    {
      RwKeyedJaggedTensor *batch = batch_from_parts (PyTuple_GET_ITEM (args, i), FALSE);
      if (batch == NULL)
        return NULL;
      g_ptr_array_add (batches, batch);
    }

  g_autoptr (GError) error = NULL;
  g_autoptr (RwKeyedJaggedTensor) copy
      = combine ((const RwKeyedJaggedTensor *const *) batches->pdata, batches->len, &error);
  return write_parts (copy, FALSE, error);
}

static PyObject *
concat_batches (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  return combine_batches (args, rw_kjt_concat);
}

static PyObject *
join_batches (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  return combine_batches (args, rw_kjt_join);
}

PyMethodDef batch_functions[] = {
  METHOD ("check_batch", check_batch, METH_O),
  METHOD ("complete_batch", complete_batch, METH_O),
  METHOD ("get_batch_size", get_batch_size, METH_O),
  METHOD ("view_batch_key", view_batch_key, METH_VARARGS),
  METHOD ("split_batch", split_batch, METH_VARARGS),
  METHOD ("permute_batch", permute_batch, METH_VARARGS),
  METHOD ("concat_batches", concat_batches, METH_VARARGS),
  METHOD ("join_batches", join_batches, METH_VARARGS),
  { 0 },
};
