/* Reading an Arrow stream, a chunk at a time. Its producer is called without the GIL, since it may
 * wait for threads that need that. */
#include "native.h"

#include "arrow.h"

#include <errno.h>

/* A producer may run Python code, which must not see our exception. */
static void
schema_clear (ArrowSchema *self)
{
  PyObject *type, *value, *traceback;
  PyErr_Fetch (&type, &value, &traceback);
  if (self->release != NULL)
    self->release (self);
  PyErr_Restore (type, value, traceback);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ArrowSchema, schema_clear)

static gboolean
check_status (ArrowArrayStream *stream, int status, GError **error)
{
  if (status == 0)
    return TRUE;

  const char *message = stream->get_last_error (stream);
  RwError code = status == ENOMEM ? RW_ERROR_NO_MEMORY
                 : status == EIO  ? RW_ERROR_IO
                                  : RW_ERROR_INVALID;
  g_set_error (error, RW_ERROR, code, "cannot read the table: %s",
               message != NULL ? message : g_strerror (status));
  return FALSE;
}

static gboolean
read_schema (ArrowArrayStream *stream, ArrowSchema *schema, GError **error)
{
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok = check_status (stream, stream->get_schema (stream, schema), error);
  PyEval_RestoreThread (thread);
  if (ok && !g_str_equal (schema->format, "+s"))
    PyErr_SetString (PyExc_TypeError, "a batch comes from a table, not from one column");
  return ok && !PyErr_Occurred ();
}

static gint32
take_count (const char **cursor)
{
  gint32 count;
  memcpy (&count, *cursor, sizeof count);
  *cursor += sizeof count;
  return count;
}

static PyObject *
take_string (const char **cursor)
{
  gint32 length = take_count (cursor);
  *cursor += length;
  return PyBytes_FromStringAndSize (*cursor - length, length);
}

/* It is a count of pairs, and then each key and value behind its length. */
static PyObject *
read_metadata (const char *cursor)
{
  g_autoptr (PyObject) metadata = PyDict_New ();
  for (gint32 n = cursor != NULL ? take_count (&cursor) : 0; metadata != NULL && n > 0; n--)
    {
      g_autoptr (PyObject) key = take_string (&cursor);
      g_autoptr (PyObject) value = key != NULL ? take_string (&cursor) : NULL;
      if (value == NULL || PyDict_SetItem (metadata, key, value) != 0)
        return NULL;
    }
  return g_steal_pointer (&metadata);
}

static PyObject *
list_names (const ArrowSchema *schema)
{
  g_autoptr (PyObject) names = PyList_New (0);
  for (gint64 i = 0; names != NULL && i < schema->n_children; i++)
    {
      const char *name = schema->children[i]->name;
      if (!append_new (names, PyUnicode_FromString (name != NULL ? name : "")))
        return NULL;
    }
  return g_steal_pointer (&names);
}

/* Adds a feature for each pair of places that @choose gives: see _native.pyi. */
static gboolean
choose_features (const ArrowSchema *schema, PyObject *choose, GArray *features, GError **error)
{
  g_autoptr (PyObject) names = list_names (schema);
  g_autoptr (PyObject) metadata = names != NULL ? read_metadata (schema->metadata) : NULL;
  g_autoptr (PyObject) pairs
      = metadata != NULL ? PyObject_CallFunctionObjArgs (choose, names, metadata, NULL) : NULL;
  for (Py_ssize_t i = 0; pairs != NULL && i < PyList_Size (pairs); i++)
    {
      ArrowFeature feature = { 0 };
      Py_ssize_t ids, weights;
      if (!PyArg_Parse (PyList_GET_ITEM (pairs, i), "(nn)", &ids, &weights)
          || !column_init (&feature.id_column, schema, ids, error)
          || (weights >= 0 && !column_init (&feature.weight_column, schema, weights, error)))
        return FALSE;
      g_array_append_val (features, feature);
    }
  return !PyErr_Occurred ();
}

/* Returns: whether there was a chunk, and it was read. */
static gboolean
read_chunk (ArrowArrayStream *stream, GArray *features, GError **error)
{
  ArrowArray chunk = { 0 };
  if (!check_status (stream, stream->get_next (stream, &chunk), error) || chunk.release == NULL)
    return FALSE;

  gboolean ok = TRUE;
  for (guint i = 0; ok && i < features->len; i++)
    ok = arrow_feature_append (&g_array_index (features, ArrowFeature, i), &chunk, error);
  chunk.release (&chunk);
  return ok;
}

static PyObject *
take_vector (Vector *vector, const char *type)
{
  DLTensor tensor = { .data = g_steal_pointer (&vector->data),
                      .ndim = 1,
                      .dtype = find_named_type (type)->dtype,
                      .shape = &(int64_t){ (int64_t) vector->length } };
  return (PyObject *) array_new (&tensor, FALSE, tensor.data, g_free);
}

static PyObject *
take_feature (ArrowFeature *feature)
{
  return Py_BuildValue ("(sNNN)", feature->id_column.name, take_vector (&feature->ids, "int64"),
                        take_vector (&feature->lengths, "int64"),
                        feature->weight_column.name != NULL
                            ? take_vector (&feature->weights, "float32")
                            : Py_NewRef (Py_None));
}

/* The capsule keeps the stream, and releases it. */
static PyObject *
read_arrow (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  PyObject *capsule, *choose;
  if (!PyArg_ParseTuple (args, "OO", &capsule, &choose))
    return NULL;
  ArrowArrayStream *stream = PyCapsule_GetPointer (capsule, "arrow_array_stream");
  if (stream == NULL || stream->release == NULL)
    return PyErr_Format (PyExc_TypeError, "__arrow_c_stream__ gave no unused stream");

  g_autoptr (GError) error = NULL;
  g_auto (ArrowSchema) schema = { 0 };
  g_autoptr (GArray) features = g_array_new (FALSE, FALSE, sizeof (ArrowFeature));
  g_array_set_clear_func (features, (GDestroyNotify) arrow_feature_clear);
  gboolean has_more = read_schema (stream, &schema, &error)
                      && choose_features (&schema, choose, features, &error);
  while (has_more && PyErr_CheckSignals () == 0)
    {
      PyThreadState *thread = PyEval_SaveThread ();
      has_more = read_chunk (stream, features, &error);
      PyEval_RestoreThread (thread);
    }
  if (error != NULL || PyErr_Occurred ())
    return raise_error (error);

  g_autoptr (PyObject) list = PyList_New (0);
  for (guint i = 0; list != NULL && i < features->len; i++)
    if (!append_new (list, take_feature (&g_array_index (features, ArrowFeature, i))))
      return NULL;
  return g_steal_pointer (&list);
}

PyMethodDef arrow_functions[] = {
  METHOD ("read_arrow", read_arrow, METH_VARARGS),
  { 0 },
};
