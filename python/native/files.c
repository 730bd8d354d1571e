/* Writing and checking model files. That runs without the GIL between callbacks. A callback's
 * exception stops the work, and is the one that the caller sees. */
#include "native.h"

typedef struct
{
  RwWeightSource source; /* reads @weights */
  PyObject *weights;     /* a WeightSource: see _native.pyi */
  PyObject *progress;    /* a callable, or None */
  PyObject *tables;      /* a list, which gains a tuple for each table that is written */
  PyThreadState *thread;
} Callbacks;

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

  guint8 code_bits = g_str_equal (dtype, "uint4") ? 4 : 2 * g_str_equal (dtype, "uint2");
  const ElementType *type = find_named_type (code_bits > 0 ? "uint8" : dtype);
  if (type == NULL)
    {
      PyErr_Format (PyExc_TypeError, "the weight '%s' is %s, which is not supported", name, dtype);
      return FALSE;
    }

  g_autofree gsize *dims = read_sizes (shape);
  *info = (RwTensorInfo){ .dtype = type->dtype, .n_dims = PyTuple_GET_SIZE (shape) };
  if (code_bits > 0)
    info->dtype.bits = code_bits;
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

  Py_buffer view = array_view_bytes (rows);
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

static gboolean
expect_rows (RwWeightSource *source, const char *name, const gint64 *rows, gsize n_rows,
             GError **error)
{
  Callbacks *self = (Callbacks *) source;
  if (enter (self))
    Py_XDECREF (PyObject_CallMethod (self->weights, "expect_rows", "sy#", name, rows,
                                     (Py_ssize_t) (n_rows * sizeof *rows)));
  return leave (self, error);
}

/* This also lets signal handlers run, and so Ctrl-C cancel. */
static gboolean
callbacks_progress (guint64 done, guint64 total, gpointer callbacks)
{
  Callbacks *self = callbacks;
  if (enter (self) && PyErr_CheckSignals () == 0 && self->progress != Py_None)
    Py_XDECREF (PyObject_CallFunction (self->progress, "KK", (unsigned long long) done,
                                       (unsigned long long) total));
  return leave (self, NULL);
}

static void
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
         && (*batch = batch_from_parts (parts, FALSE)) != NULL
         && (*arrays = borrow_all (outputs, borrow, "the sample's outputs", FALSE)) != NULL;
}

/* What is done with the weights that Python gives. It runs without the GIL. */
typedef gboolean (*Job) (gpointer subject, const char *path, const RwExportOptions *options,
                         GError **error);

static gboolean
export_job (gpointer model, const char *path, const RwExportOptions *options, GError **error)
{
  return rw_model_export (model, path, options, error);
}

static gboolean
delta_job (gpointer writer, const char *path, const RwExportOptions *options, GError **error)
{
  return rw_delta_writer_write (writer, path, options, error);
}

typedef struct
{
  const RwModel *model;
  RwRowSelection *selections;
  GBytes *config; /* as JSON: the one that an export would store */
} Preview;

static gboolean
preview_job (gpointer data, G_GNUC_UNUSED const char *path, const RwExportOptions *options,
             GError **error)
{
  Preview *preview = data;
  const RwModel *model = preview->model;
  g_autoptr (RwModelConfig) config
      = rw_model_complete_config (model, options->source, options->weights_prefix, error);
  return config != NULL && rw_model_preview_rows (model, options, preview->selections, error)
         && (preview->config = rw_model_config_serialize (config, RW_PROTOCOL_JSON, error)) != NULL;
}

/* @weights is None for the model's own, the path of safetensors as bytes, or a WeightSource. */
static PyObject *
run_job (Job job, gpointer subject, const char *path, PyObject *weights, const char *label,
         PyObject *progress, RwExportOptions options)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwWeightSource) safetensors = NULL;
  g_autoptr (PyObject) tables = PyList_New (0);
  Callbacks callbacks = { .progress = progress, .tables = tables };
  g_autoptr (PyObject) keys = NULL;
  g_autofree const char **key_names = NULL;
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
      keys = PyObject_GetAttrString (weights, "keys");
      if (keys == NULL || (key_names = read_names (keys, "a state_dict's keys")) == NULL)
        return NULL;
      callbacks.weights = weights;
      callbacks.source = (RwWeightSource){
        .label = label,
        .describe = describe_weight,
        .read = read_weight,
        .keys = key_names,
        .expect_rows = expect_rows,
      };
      options.source = &callbacks.source;
    }

  options.progress = callbacks_progress;
  options.report = callbacks_report;
  options.user_data = &callbacks;
  callbacks.thread = PyEval_SaveThread ();
  gboolean ok = job (subject, path, &options, &error);
  PyEval_RestoreThread (callbacks.thread);
  return ok && !PyErr_Occurred () ? g_steal_pointer (&tables) : raise_error (error);
}

static PyObject *
export_model (G_GNUC_UNUSED PyObject *module, PyObject *args, PyObject *keywords)
{
  static char *names[]
      = { "model",    "path",   "weights",  "label",  "layout",  "packing",   "device",   "bounds",
          "metadata", "sample", "progress", "prefix", "exclude", "init_seed", "pad_rows", NULL };
  Model *model;
  const char *path, *label, *prefix;
  PyObject *weights, *bounds, *metadata, *sample, *progress, *exclude, *init_seed;
  int layout, packing, pad_rows;
  OptionalDevice device;
  if (!PyArg_ParseTupleAndKeywords (args, keywords, "O!yOsiiO&OOOOzOOp", names, &model_type, &model,
                                    &path, &weights, &label, &layout, &packing, convert_device,
                                    &device, &bounds, &metadata, &sample, &progress, &prefix,
                                    &exclude, &init_seed, &pad_rows))
    return NULL;
  guint64 seed = init_seed != Py_None ? PyLong_AsUnsignedLongLong (init_seed) : 0;
  g_autofree const char **excluded = PyErr_Occurred () ? NULL : read_names (exclude, "exclude");
  if (excluded == NULL)
    return NULL;

  RwStringStringMap map;
  RwExportOptions options = {
    .packing = packing,
    .weights_prefix = prefix,
    .exclude = excluded,
    .pad_rows = pad_rows,
    .layout = layout >= 0 ? &(RwRowLayout){ layout } : NULL,
    .device = device.given,
    .init_seed = init_seed != Py_None ? &seed : NULL,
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
  RwSample stored = { .batch = batch,
                      .outputs = outputs,
                      .n_outputs = arrays != NULL ? PyTuple_GET_SIZE (arrays) : 0 };
  options.sample = batch != NULL ? &stored : NULL;
  RwReplayReport replay = { 0 };
  options.replay = batch != NULL ? &replay : NULL;
  PyObject *tables = run_job (export_job, model->model, path, weights, label, progress, options);
  return Py_BuildValue ("N(ndd)", tables, (Py_ssize_t) replay.batch_size, replay.largest_error,
                        replay.largest_share);
}

/* The package gives each weight a contiguous array of int64 rows, and one of float32 to fill. An id
 * map's is of int64, and either empty or as long as the map. */
static PyObject *
preview_rows (G_GNUC_UNUSED PyObject *module, PyObject *args, PyObject *keywords)
{
  static char *names[] = { "model",  "rows",    "values", "weights", "label",
                           "layout", "packing", "prefix", "exclude", NULL };
  Model *model;
  PyObject *given_rows, *given_values, *weights, *exclude;
  const char *label, *prefix;
  int layout, packing;
  if (!PyArg_ParseTupleAndKeywords (args, keywords, "O!OOOsiizO", names, &model_type, &model,
                                    &given_rows, &given_values, &weights, &label, &layout, &packing,
                                    &prefix, &exclude))
    return NULL;
  g_autofree const char **excluded = read_names (exclude, "exclude");
  g_autoptr (PyObject) rows
      = excluded != NULL ? borrow_all (given_rows, borrow, "rows", FALSE) : NULL;
  g_autoptr (PyObject) values
      = rows != NULL ? borrow_all (given_values, borrow, "values", TRUE) : NULL;
  if (values == NULL)
    return NULL;

  g_autofree RwRowSelection *selections = g_new0 (RwRowSelection, PyTuple_GET_SIZE (rows) + 1);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE (rows); i++)
    {
      gpointer room = ARRAY_AT (values, i)->shape[0] > 0 ? ARRAY_AT (values, i)->tensor.data : NULL;
      selections[i] = (RwRowSelection){ ARRAY_AT (rows, i)->tensor.data,
                                        ARRAY_AT (rows, i)->shape[0], room, room };
    }
  RwExportOptions options = {
    .packing = packing,
    .weights_prefix = prefix,
    .exclude = excluded,
    .layout = layout >= 0 ? &(RwRowLayout){ layout } : NULL,
  };
  Preview preview = { model->model, selections, NULL };
  g_autoptr (PyObject) done
      = run_job (preview_job, &preview, NULL, weights, label, Py_None, options);
  g_autoptr (GBytes) config = preview.config;
  return done != NULL ? PyBytes_FromStringAndSize (g_bytes_get_data (config, NULL),
                                                   (Py_ssize_t) g_bytes_get_size (config))
                      : NULL;
}

static PyObject *
find_weights (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Model *model;
  PyObject *keys;
  const char *label, *prefix;
  if (!PyArg_ParseTuple (args, "O!Osz", &model_type, &model, &keys, &label, &prefix))
    return NULL;
  g_autofree const char **names = read_names (keys, "a state_dict's keys");
  if (names == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  RwWeightSource source = { .label = label, .keys = names };
  g_auto (GStrv) found = rw_model_find_weights (model->model, &source, prefix, &error);
  if (found == NULL)
    return raise_error (error);

  g_autoptr (PyObject) list = PyList_New (0);
  for (char **key = found; *key != NULL && !PyErr_Occurred (); key++)
    append_new (list, PyUnicode_FromString (*key));
  return PyErr_Occurred () ? NULL : g_steal_pointer (&list);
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
  return none_or_error (ok, error);
}

static PyObject *
split_model (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *path, *compute, *remote, *json;
  Py_ssize_t size;
  Callbacks callbacks = { 0 };
  if (!PyArg_ParseTuple (args, "yyyz#O", &path, &compute, &remote, &json, &size,
                         &callbacks.progress))
    return NULL;

  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  const RwShardPlan *plan
      = json != NULL ? rw_shard_plan_decode (json, size, RW_PROTOCOL_JSON, NULL, arena, &error)
                     : NULL;
  if (error != NULL)
    return raise_error (error);

  callbacks.thread = PyEval_SaveThread ();
  gboolean ok = plan != NULL ? rw_split_model_file_by_plan (path, plan, compute, remote,
                                                            callbacks_progress, &callbacks, &error)
                             : rw_split_model_file (path, compute, remote, callbacks_progress,
                                                    &callbacks, &error);
  PyEval_RestoreThread (callbacks.thread);
  return none_or_error (ok, error);
}

typedef gboolean (*CombineFiles) (const char *first, const char *second, const char *path,
                                  RwProgressFunc progress, gpointer user_data, GError **error);

static PyObject *
combine_files (CombineFiles combine, PyObject *args)
{
  const char *first, *second, *path;
  Callbacks callbacks = { 0 };
  if (!PyArg_ParseTuple (args, "yyyO", &first, &second, &path, &callbacks.progress))
    return NULL;

  g_autoptr (GError) error = NULL;
  callbacks.thread = PyEval_SaveThread ();
  gboolean ok = combine (first, second, path, callbacks_progress, &callbacks, &error);
  PyEval_RestoreThread (callbacks.thread);
  return none_or_error (ok, error);
}

static PyObject *
make_delta (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  return combine_files (rw_make_delta, args);
}

static PyObject *
apply_deltas (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  return combine_files (rw_apply_deltas, args);
}

#define WRITER_CAPSULE "recwire._native.DeltaWriter"

static void
free_writer (PyObject *capsule)
{
  rw_delta_writer_free (PyCapsule_GetPointer (capsule, WRITER_CAPSULE));
}

static int
convert_writer (PyObject *capsule, void *writer)
{
  return (*(void **) writer = PyCapsule_GetPointer (capsule, WRITER_CAPSULE)) != NULL;
}

static PyObject *
new_delta_writer (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *path;
  if (!PyArg_ParseTuple (args, "y", &path))
    return NULL;

  g_autoptr (GError) error = NULL;
  RwDeltaWriter *writer = rw_delta_writer_new (path, &error);
  if (writer == NULL)
    return raise_error (error);
  PyObject *capsule = PyCapsule_New (writer, WRITER_CAPSULE, free_writer);
  if (capsule == NULL)
    rw_delta_writer_free (writer);
  return capsule;
}

static PyObject *
note_ids (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  RwDeltaWriter *writer;
  const char *name;
  PyObject *given;
  if (!PyArg_ParseTuple (args, "O&sO", convert_writer, &writer, &name, &given))
    return NULL;
  g_autoptr (Array) integers = borrow_integers (given, name);
  g_autoptr (Array) ids
      = integers != NULL ? array_convert (integers, find_named_type ("int64"), name) : NULL;
  if (ids == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok = rw_delta_writer_note_ids (writer, name, ids->tensor.data,
                                          count_items (&ids->tensor), &error);
  PyEval_RestoreThread (thread);
  return none_or_error (ok, error);
}

static PyObject *
write_delta (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  RwDeltaWriter *writer;
  const char *path, *label, *prefix;
  PyObject *weights, *progress;
  int packing;
  if (!PyArg_ParseTuple (args, "O&yOsizO", convert_writer, &writer, &path, &weights, &label,
                         &packing, &prefix, &progress))
    return NULL;

  RwExportOptions options = { .packing = packing, .weights_prefix = prefix };
  g_autoptr (PyObject) done = run_job (delta_job, writer, path, weights, label, progress, options);
  return done != NULL ? Py_NewRef (Py_None) : NULL;
}

static PyObject *
is_model_file (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *path;
  return PyArg_ParseTuple (args, "y", &path) ? PyBool_FromLong (rw_is_model_file (path)) : NULL;
}

PyMethodDef file_functions[] = {
  METHOD ("export", export_model, METH_VARARGS | METH_KEYWORDS),
  METHOD ("preview_rows", preview_rows, METH_VARARGS | METH_KEYWORDS),
  METHOD ("find_weights", find_weights, METH_VARARGS),
  METHOD ("verify_checksums", verify_checksums, METH_VARARGS),
  METHOD ("split", split_model, METH_VARARGS),
  METHOD ("make_delta", make_delta, METH_VARARGS),
  METHOD ("apply_deltas", apply_deltas, METH_VARARGS),
  METHOD ("new_delta_writer", new_delta_writer, METH_VARARGS),
  METHOD ("note_ids", note_ids, METH_VARARGS),
  METHOD ("write_delta", write_delta, METH_VARARGS),
  METHOD ("is_model_file", is_model_file, METH_VARARGS),
  { 0 },
};
