/* Writing and checking model files. */
#include "callbacks.h"

/* Reads (key, value, key, value, ...), which holds the strings. */
static gboolean
read_metadata (PyObject *flat, RwArena *arena, RwStringStringMap *map)
{
  g_autofree const char **strings = read_names (flat, "metadata's keys and values");
  if (strings == NULL)
    return FALSE;

  g_autoptr (GError) error = NULL;
  map->length = PyTuple_GET_SIZE (flat) / 2;
  map->keys = rw_arena_alloc (arena, 2 * map->length, sizeof (RwString), &error);
  if (map->keys == NULL)
    return raise_error (error) != NULL;

  map->values = map->keys + map->length;
  for (gsize i = 0; i < map->length; i++)
    {
      map->keys[i] = rw_string (strings[2 * i]);
      map->values[i] = rw_string (strings[2 * i + 1]);
    }
  return TRUE;
}

/* Reads (parts, outputs). The caller frees @batch and @arrays, on failure too. */
static gboolean
read_sample (PyObject *given, RwKeyedJaggedTensor **batch, PyObject **arrays)
{
  PyObject *parts, *outputs;
  return PyArg_Parse (given, "(OO)", &parts, &outputs)
         && (*batch = batch_from_parts (parts)) != NULL
         && (*arrays = borrow_all (outputs, "the sample's outputs", FALSE)) != NULL;
}

/* @weights is None for the model's own, the path of safetensors as bytes, or a WeightSource. */
static PyObject *
write_model (const RwModel *model, const char *path, PyObject *weights, const char *label,
             PyObject *progress, RwExportOptions options)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwWeightSource) safetensors = NULL;
  g_autoptr (PyObject) tables = PyList_New (0);
  Callbacks callbacks = { .progress = progress, .tables = tables };
  const char *weights_path;
  if (tables == NULL || (PyBytes_Check (weights) && !PyArg_Parse (weights, "y", &weights_path)))
    return NULL;

  if (PyBytes_Check (weights))
    {
      options.source = safetensors = rw_safetensors_open (PyBytes_AS_STRING (weights), &error);
      if (safetensors == NULL)
        return raise_error (error);
    }
  else if (weights != Py_None)
    {
      callbacks_init_source (&callbacks, weights, label);
      options.source = &callbacks.source;
    }

  options.progress = callbacks_progress;
  options.report = callbacks_report;
  options.user_data = &callbacks;
  callbacks.thread = PyEval_SaveThread ();
  gboolean ok = rw_model_export (model, path, &options, &error);
  PyEval_RestoreThread (callbacks.thread);
  return ok && !PyErr_Occurred () ? g_steal_pointer (&tables) : raise_error (error);
}

static PyObject *
export_model (G_GNUC_UNUSED PyObject *module, PyObject *args, PyObject *keywords)
{
  static char *names[] = { "model",  "path",   "weights",  "label",  "layout",   "packing",
                           "device", "bounds", "metadata", "sample", "progress", NULL };
  Model *model;
  const char *path, *label;
  PyObject *weights, *bounds, *metadata, *sample, *progress;
  int layout, packing;
  OptionalDevice device;
  if (!PyArg_ParseTupleAndKeywords (args, keywords, "O!yOsiiO&OOOO", names, &model_type, &model,
                                    &path, &weights, &label, &layout, &packing, convert_device,
                                    &device, &bounds, &metadata, &sample, &progress))
    return NULL;

  RwStringStringMap map;
  RwExportOptions options = {
    .size = sizeof options,
    .packing = packing,
    .layout = layout >= 0 ? &(RwRowLayout){ layout } : NULL,
    .device = device.given,
    .metadata = metadata != Py_None ? &map : NULL,
  };
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (RwKeyedJaggedTensor) batch = NULL;
  g_autoptr (PyObject) arrays = NULL;
  if (!read_bounds (bounds, arena, &options.bounds)
      || (metadata != Py_None && !read_metadata (metadata, arena, &map))
      || (sample != Py_None && !read_sample (sample, &batch, &arrays)))
    return NULL;

  g_autofree DLTensor *outputs = arrays != NULL ? list_tensors (arrays) : NULL;
  RwSample stored
      = { sizeof stored, batch, outputs, arrays != NULL ? PyTuple_GET_SIZE (arrays) : 0 };
  options.sample = batch != NULL ? &stored : NULL;
  RwReplayReport replay = { 0 };
  options.replay = batch != NULL ? &replay : NULL;
  PyObject *tables = write_model (model->model, path, weights, label, progress, options);
  return Py_BuildValue ("N(ndd)", tables, (Py_ssize_t) replay.batch_size, replay.largest_error,
                        replay.largest_share);
}

static PyObject *
verify_checksums (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *path;
  Callbacks callbacks = { 0 };
  if (!PyArg_ParseTuple (args, "yO", &path, &callbacks.progress))
    return NULL;

  g_autoptr (GError) error = NULL;
  callbacks.thread = PyEval_SaveThread ();
  gboolean ok = rw_verify_model_file (path, callbacks_progress, &callbacks, &error);
  PyEval_RestoreThread (callbacks.thread);
  return ok ? Py_NewRef (Py_None) : raise_error (error);
}

static PyObject *
is_model_file (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *path;
  return PyArg_ParseTuple (args, "y", &path) ? PyBool_FromLong (rw_is_model_file (path)) : NULL;
}

PyMethodDef file_functions[] = {
  METHOD ("export", export_model, METH_VARARGS | METH_KEYWORDS),
  METHOD ("verify_checksums", verify_checksums, METH_VARARGS),
  METHOD ("is_model_file", is_model_file, METH_VARARGS),
  { 0 },
};
