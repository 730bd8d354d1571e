/* Model: an RwModel. Descriptions and configs cross as JSON, so a new IDL field needs no code. */
#include "native.h"

static PyObject *
take_model (RwModel *model, const GError *error)
{
  if (model == NULL)
    return raise_error (error);

  Model *self = PyObject_New (Model, &model_type);
  if (self != NULL)
    self->model = model;
  else
    rw_model_unref (model);
  return (PyObject *) self;
}

static void
model_dealloc (PyObject *self)
{
  /* Freeing tables may wait for a GPU. */
  PyThreadState *thread = PyEval_SaveThread ();
  rw_model_unref (((Model *) self)->model);
  PyEval_RestoreThread (thread);
  PyObject_Free (self);
}

static PyObject *
open_model (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *path;
  OptionalDevice device;
  int load = RW_LOAD_AUTO, takes_deltas = FALSE;
  long long gpu_memory = 0;
  if (!PyArg_ParseTuple (args, "yO&|ipL", &path, convert_device, &device, &load, &takes_deltas,
                         &gpu_memory))
    return NULL;

  RwOpenOptions options = {
    .device = device.given,
    .load = load,
    .takes_deltas = takes_deltas,
    .gpu_memory = gpu_memory,
  };
  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  RwModel *model = rw_model_open_with_options (path, &options, &error);
  PyEval_RestoreThread (thread);
  return take_model (model, error);
}

static const char *
unless_empty (const char *path)
{
  return *path != '\0' ? path : NULL;
}

static PyObject *
open_remote (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *path, *address;
  const char *certificate, *key, *authority;
  RwRemoteOptions options = { 0 };
  if (!PyArg_ParseTuple (args, "ysI(yyy)", &path, &address, &options.timeout_ms, &certificate, &key,
                         &authority))
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  if (*certificate != '\0' || *key != '\0' || *authority != '\0')
    options.tls = rw_tls_new (unless_empty (certificate), unless_empty (key),
                              unless_empty (authority), &error);
  RwModel *model = error == NULL ? rw_model_open_remote (path, address, &options, &error) : NULL;
  rw_tls_unref (options.tls);
  PyEval_RestoreThread (thread);
  return take_model (model, error);
}

static RwModelConfig *
parse_config (const char *data, Py_ssize_t size, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  return rw_model_config_parse (bytes, error);
}

static PyObject *
new_model (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *data;
  Py_ssize_t size;
  OptionalDevice device;
  if (!PyArg_ParseTuple (args, "y#O&", &data, &size, convert_device, &device))
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  g_autoptr (RwModelConfig) config = parse_config (data, size, &error);
  RwModel *model = config != NULL ? rw_model_new (config, device.given, &error) : NULL;
  PyEval_RestoreThread (thread);
  return take_model (model, error);
}

static PyObject *
transcode (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  const char *data;
  Py_ssize_t size;
  int protocol;
  if (!PyArg_ParseTuple (args, "y#i", &data, &size, &protocol))
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (RwModelConfig) config = parse_config (data, size, &error);
  GBytes *bytes = config != NULL ? rw_model_config_serialize (config, protocol, &error) : NULL;
  return take_bytes (bytes, error);
}

static PyObject *
model_config (Model *self, G_GNUC_UNUSED PyObject *unused)
{
  g_autoptr (GError) error = NULL;
  GBytes *json
      = rw_model_config_serialize (rw_model_get_config (self->model), RW_PROTOCOL_JSON, &error);
  return take_bytes (json, error);
}

static PyObject *
model_describe (Model *self, PyObject *given_bounds)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwBounds *bounds;
  if (!read_bounds (given_bounds, arena, &bounds))
    return NULL;

  g_autoptr (GError) error = NULL;
  RwModelDescription *description = rw_model_describe (self->model, bounds, arena, &error);
  if (description == NULL)
    return raise_error (error);
  GBytes *json = rw_model_description_encode (description, RW_PROTOCOL_JSON, &error);
  return take_bytes (json, error);
}

static PyObject *
model_plan_placement (Model *self, PyObject *args)
{
  long long gpu_memory;
  if (!PyArg_ParseTuple (args, "L", &gpu_memory))
    return NULL;

  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  RwGpuPlacement *placement
      = rw_model_plan_placement (self->model, NULL, gpu_memory, arena, &error);
  if (placement == NULL)
    return raise_error (error);
  GBytes *json = rw_gpu_placement_encode (placement, RW_PROTOCOL_JSON, &error);
  return take_bytes (json, error);
}

static PyObject *
model_device (Model *self, G_GNUC_UNUSED PyObject *unused)
{
  g_autofree char *name = rw_device_to_string (rw_model_get_device (self->model));
  return PyUnicode_FromString (name);
}

static PyObject *
model_warning (Model *self, G_GNUC_UNUSED PyObject *unused)
{
  return Py_BuildValue ("z", rw_model_get_warning (self->model));
}

static PyObject *
model_revision (Model *self, G_GNUC_UNUSED PyObject *unused)
{
  return PyUnicode_FromString (rw_model_get_revision (self->model).id);
}

static PyObject *
model_apply_delta (Model *self, PyObject *args)
{
  const char *path;
  if (!PyArg_ParseTuple (args, "y", &path))
    return NULL;

  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok = rw_model_apply_delta (self->model, path, &error);
  PyEval_RestoreThread (thread);
  return none_or_error (ok, error);
}

static PyObject *
model_has_sample (Model *self, G_GNUC_UNUSED PyObject *unused)
{
  return PyBool_FromLong (rw_model_has_sample (self->model));
}

static PyObject *
model_replay_sample (Model *self, G_GNUC_UNUSED PyObject *unused)
{
  RwReplayReport report = { 0 };
  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  gboolean ok = rw_model_replay_sample (self->model, &report, &error);
  PyEval_RestoreThread (thread);
  return ok ? Py_BuildValue ("(ndd)", (Py_ssize_t) report.batch_size, report.largest_error,
                             report.largest_share)
            : raise_error (error);
}

/* A negative count means the rest of the rows. */
static PyObject *
model_read_rows (Model *self, PyObject *args)
{
  const char *name;
  Py_ssize_t first_row, n_rows;
  if (!PyArg_ParseTuple (args, "snn", &name, &first_row, &n_rows))
    return NULL;

  g_autoptr (GError) error = NULL;
  const RwWeight *weight = rw_model_find_weight (self->model, name, &error);
  if (weight == NULL)
    return raise_error (error);
  Py_ssize_t n_all = (Py_ssize_t) rw_weight_get_n_rows (weight);
  if (first_row < 0 || first_row > n_all || n_rows > n_all - first_row)
    return PyErr_Format (PyExc_IndexError, "the weight '%s' has %zd rows", name, n_all);

  gsize count = n_rows >= 0 ? n_rows : n_all - first_row, dim = rw_weight_get_dim (weight);
  PyThreadState *thread = PyEval_SaveThread ();
  g_autoptr (RwKeyedTensor) rows
      = rw_keyed_tensor_new_empty (&name, &dim, 1, count, RW_DTYPE_FP32, &rw_device_cpu, &error);
  gboolean ok = rows != NULL
                && rw_weight_read_rows (weight, first_row, count,
                                        rw_keyed_tensor_get_values (rows)->data, &error);
  PyEval_RestoreThread (thread);
  return ok ? (PyObject *) array_from_keyed_tensor (rows, FALSE) : raise_error (error);
}

/* The package gives a contiguous array of int64 to fill. */
static PyObject *
model_read_ids (Model *self, PyObject *args)
{
  const char *name;
  Py_ssize_t first_row;
  Py_buffer ids;
  if (!PyArg_ParseTuple (args, "snw*", &name, &first_row, &ids))
    return NULL;

  g_autoptr (GError) error = NULL;
  const RwWeight *weight = rw_model_find_weight (self->model, name, &error);
  gboolean ok
      = weight != NULL
        && rw_weight_read_ids (weight, first_row, ids.len / sizeof (gint64), ids.buf, &error);
  PyBuffer_Release (&ids);
  return none_or_error (ok, error);
}

PyTypeObject model_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "recwire._native.Model",
  .tp_basicsize = sizeof (Model),
  .tp_dealloc = model_dealloc,
  .tp_methods = (PyMethodDef[]){
    METHOD ("config", model_config, METH_NOARGS),
    METHOD ("describe", model_describe, METH_O),
    METHOD ("plan_placement", model_plan_placement, METH_VARARGS),
    METHOD ("device", model_device, METH_NOARGS),
    METHOD ("warning", model_warning, METH_NOARGS),
    METHOD ("revision", model_revision, METH_NOARGS),
    METHOD ("apply_delta", model_apply_delta, METH_VARARGS),
    METHOD ("has_sample", model_has_sample, METH_NOARGS),
    METHOD ("replay_sample", model_replay_sample, METH_NOARGS),
    METHOD ("read_rows", model_read_rows, METH_VARARGS),
    METHOD ("read_ids", model_read_ids, METH_VARARGS),
    { 0 },
  },
};

PyMethodDef model_functions[] = {
  METHOD ("open_model", open_model, METH_VARARGS),
  METHOD ("open_remote", open_remote, METH_VARARGS),
  METHOD ("new_model", new_model, METH_VARARGS),
  METHOD ("transcode", transcode, METH_VARARGS),
  { 0 },
};
