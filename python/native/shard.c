/* Shard plans, which cross as JSON. */
#include "native.h"

/* Returns: (transfer full) (nullable): the (feature or None, ids) of a tuple, which holds the
 * names. */
static RwExpectedIds *
read_expected_ids (PyObject *pairs)
{
  g_autofree RwExpectedIds *expected = g_new0 (RwExpectedIds, PyTuple_GET_SIZE (pairs) + 1);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE (pairs); i++)
    if (!PyArg_Parse (PyTuple_GET_ITEM (pairs, i), "(zd)", &expected[i].feature,
                      &expected[i].ids_per_sample))
      return NULL;
  return g_steal_pointer (&expected);
}

/* Gives @plan and what each rank holds under it. If it is NULL, this raises @fault. */
static PyObject *
report_plan (const RwModel *model, const RwShardPlan *plan, RwArena *arena, const GError *fault)
{
  if (plan == NULL)
    return raise_error (fault);

  g_autoptr (GError) error = NULL;
  const RwRankDescriptions *ranks = rw_model_describe_shards (model, plan, arena, &error);
  g_autoptr (PyObject) list = ranks != NULL ? PyList_New (0) : raise_error (error);
  for (gsize i = 0; ranks != NULL && list != NULL && i < ranks->length; i++)
    {
      GBytes *json = rw_rank_description_encode (&ranks->items[i], RW_PROTOCOL_JSON, &error);
      if (!append_new (list, take_bytes (json, error)))
        return NULL;
    }
  if (list == NULL)
    return NULL;
  GBytes *json = rw_shard_plan_encode (plan, RW_PROTOCOL_JSON, &error);
  return Py_BuildValue ("(NO)", take_bytes (json, error), list);
}

/* A negative sharding is chosen for each table. */
static PyObject *
plan_shards (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Model *model;
  int n_ranks, sharding;
  long long memory;
  PyObject *ids, *output;
  const char *path = NULL;
  g_autofree RwExpectedIds *expected = NULL;
  if (!PyArg_ParseTuple (args, "O!iLiO!O", &model_type, &model, &n_ranks, &memory, &sharding,
                         &PyTuple_Type, &ids, &output)
      || (output != Py_None && !PyArg_Parse (output, "y", &path))
      || (expected = read_expected_ids (ids)) == NULL)
    return NULL;

  RwShardOptions options = { .memory = memory,
                             .sharding = sharding >= 0 ? &(RwSharding){ sharding } : NULL,
                             .expected_ids = expected,
                             .n_expected_ids = PyTuple_GET_SIZE (ids) };
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();
  const RwShardPlan *plan = rw_model_plan_shards (model->model, n_ranks, &options, arena, &error);
  PyEval_RestoreThread (thread);
  g_autoptr (PyObject) report = report_plan (model->model, plan, arena, error);
  if (report != NULL && path != NULL && !rw_shard_plan_save (plan, path, &error))
    return raise_error (error);
  return g_steal_pointer (&report);
}

static PyObject *
check_plan (G_GNUC_UNUSED PyObject *module, PyObject *args)
{
  Model *model;
  const char *json;
  Py_ssize_t size;
  if (!PyArg_ParseTuple (args, "O!y#", &model_type, &model, &json, &size))
    return NULL;

  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  const RwShardPlan *plan
      = rw_shard_plan_decode (json, size, RW_PROTOCOL_JSON, NULL, arena, &error);
  return report_plan (model->model, plan, arena, error);
}

PyMethodDef shard_functions[] = {
  METHOD ("plan_shards", plan_shards, METH_VARARGS),
  METHOD ("check_plan", check_plan, METH_VARARGS),
  { 0 },
};
