#include "runtime/onnx/rw-lookup-node.h"
#include "runtime/onnx/rw-model-file.h"
#include "runtime/onnx/rw-ort-status.h"

#include <cJSON.h>
#include <pthread.h>
#include <stdatomic.h>

/* What one call needs to itself. */
typedef struct
{
  RwContext *context;
  int n_helpers;
  DLTensor *outputs;
  int64_t (*shapes)[2];
} Workspace;

struct _LookupNode
{
  const OrtApi *ort;
  ModelFile *file;
  char **keys, **output_names;
  gsize n_keys, n_outputs;
  int64_t *widths;
  const Settings *settings;

  pthread_mutex_t lock;
  GPtrArray *idle_workspaces;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (cJSON, cJSON_Delete)

/* Each context starts threads of its own, and a graph may have hundreds of nodes. So the process
 * has an allowance, and a context that finds it spent works on its caller's thread alone. */
static atomic_int n_spare_helpers = RW_MAX_THREADS;

static int
claim_helpers (int n_wanted)
{
  if (atomic_fetch_sub (&n_spare_helpers, n_wanted) >= n_wanted)
    return n_wanted;
  atomic_fetch_add (&n_spare_helpers, n_wanted);
  return 0;
}

static void
free_workspace (gpointer data)
{
  Workspace *workspace = data;
  g_clear_pointer (&workspace->context, rw_context_unref);
  atomic_fetch_add (&n_spare_helpers, workspace->n_helpers);
  g_free (workspace->outputs);
  g_free (workspace->shapes);
  g_free (workspace);
}

static Workspace *
new_workspace (const LookupNode *self, GError **error)
{
  Workspace *workspace = g_new (Workspace, 1);
  workspace->outputs = g_new (DLTensor, self->n_outputs);
  workspace->shapes = g_malloc_n (self->n_outputs, sizeof *workspace->shapes);
  workspace->n_helpers = claim_helpers ((int) self->settings->n_threads - 1);

  RwContextOptions options = {
    .n_threads = (guint) workspace->n_helpers + 1,
    .bad_ids = self->settings->bad_ids,
    .truncate = self->settings->truncate,
    .outputs = (const char *const *) self->output_names,
  };
  workspace->context = rw_context_new (model_file_get_model (self->file), &options, error);
  if (workspace->context == NULL)
    g_clear_pointer (&workspace, free_workspace);
  return workspace;
}

static Workspace *
take_workspace (LookupNode *self, GError **error)
{
  GPtrArray *idle = self->idle_workspaces;
  pthread_mutex_lock (&self->lock);
  Workspace *workspace = idle->len > 0 ? g_ptr_array_steal_index (idle, idle->len - 1) : NULL;
  pthread_mutex_unlock (&self->lock);
  return workspace != NULL ? workspace : new_workspace (self, error);
}

static void
return_workspace (LookupNode *self, Workspace *workspace)
{
  pthread_mutex_lock (&self->lock);
  g_ptr_array_add (self->idle_workspaces, workspace);
  pthread_mutex_unlock (&self->lock);
}

static char *
read_text (const OrtApi *ort, const OrtKernelInfo *info, const char *attribute, GError **error)
{
  size_t size = 0;
  if (ort_check (ort, ort->KernelInfoGetAttribute_string (info, attribute, NULL, &size), error))
    {
      g_autofree char *text = g_malloc (size);
      if (ort_check (ort, ort->KernelInfoGetAttribute_string (info, attribute, text, &size), error))
        return g_steal_pointer (&text);
    }
  g_prefix_error (error, "attribute '%s': ", attribute);
  return NULL;
}

static char **
read_names (const OrtApi *ort, const OrtKernelInfo *info, const char *attribute, gsize *n_names,
            GError **error)
{
  g_autofree char *text = read_text (ort, info, attribute, error);
  if (text == NULL)
    return NULL;

  g_autoptr (cJSON) list = cJSON_ParseWithOpts (text, NULL, TRUE);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  const cJSON *item = cJSON_IsArray (list) ? list->child : NULL;
  for (*n_names = 0; item != NULL && cJSON_IsString (item); item = item->next, ++*n_names)
    g_strv_builder_add (names, item->valuestring);
  if (item == NULL && *n_names > 0)
    return g_strv_builder_end (names);

  g_set_error (error, RW_ERROR, RW_ERROR_MALFORMED,
               "attribute '%s' must be a JSON array of one or more strings", attribute);
  return NULL;
}

static ModelFile *
acquire_file (const OrtApi *ort, const OrtKernelInfo *info, RwLoad load, GError **error)
{
  g_autofree char *model_id = read_text (ort, info, "model_id", error);
  const OrtValue *head = NULL;
  void *address = NULL;
  int is_constant = 0;
  if (model_id == NULL
      || !ort_check (ort,
                     ort->KernelInfoGetConstantInput_tensor (info, INPUT_FILE, &is_constant, &head),
                     error))
    return NULL;

  if (!is_constant)
    {
      g_set_error_literal (
          error, RW_ERROR, RW_ERROR_INVALID,
          "the input 'file' must be an initializer, and not an input of the graph");
      return NULL;
    }
  if (!ort_check (ort, ort->GetTensorMutableData ((OrtValue *) head, &address), error))
    return NULL;
  return model_file_acquire (address, load, model_id, error);
}

static gboolean
find_width (const RwModel *model, const char *name, int64_t *width, GError **error)
{
  for (gsize i = 0; i < rw_model_get_n_outputs (model); i++)
    if (g_str_equal (rw_model_get_output_name (model, i), name))
      {
        g_autoptr (RwKeyedTensor) empty = rw_model_new_output (model, i, 0, &rw_device_cpu, error);
        if (empty != NULL)
          *width = rw_keyed_tensor_get_values (empty)->shape[1];
        return empty != NULL;
      }

  g_set_error (error, RW_ERROR, RW_ERROR_NOT_FOUND, "the model has no output '%s'", name);
  return FALSE;
}

static gboolean
read_outputs (LookupNode *self, const OrtKernelInfo *info, GError **error)
{
  size_t n_edges;
  self->output_names = read_names (self->ort, info, "outputs", &self->n_outputs, error);
  if (self->output_names == NULL
      || !ort_check (self->ort, self->ort->KernelInfo_GetOutputCount (info, &n_edges), error))
    return FALSE;

  if (n_edges != self->n_outputs)
    {
      g_set_error (error, RW_ERROR, RW_ERROR_INVALID,
                   "attribute 'outputs' names %zu, but the node has %zu", self->n_outputs, n_edges);
      return FALSE;
    }

  const RwModel *model = model_file_get_model (self->file);
  self->widths = g_new (int64_t, self->n_outputs);
  for (gsize i = 0; i < self->n_outputs; i++)
    if (!find_width (model, self->output_names[i], &self->widths[i], error))
      return FALSE;
  return TRUE;
}

LookupNode *
lookup_node_new (const OrtApi *ort, const OrtKernelInfo *info, const Settings *settings,
                 GError **error)
{
  g_autoptr (LookupNode) self = g_new0 (LookupNode, 1);
  self->ort = ort;
  self->settings = settings;
  self->idle_workspaces = g_ptr_array_new_with_free_func (free_workspace);
  pthread_mutex_init (&self->lock, NULL);

  self->file = acquire_file (ort, info, settings->load, error);
  if (self->file == NULL || !read_outputs (self, info, error))
    return NULL;
  self->keys = read_names (ort, info, "keys", &self->n_keys, error);
  if (self->keys == NULL)
    return NULL;

  /* Now, so that a fault in the node refuses the session. */
  Workspace *first = take_workspace (self, error);
  if (first == NULL)
    return NULL;
  return_workspace (self, first);
  return g_steal_pointer (&self);
}

void
lookup_node_free (LookupNode *self)
{
  g_ptr_array_unref (self->idle_workspaces);
  pthread_mutex_destroy (&self->lock);
  g_clear_pointer (&self->file, model_file_release);
  g_strfreev (self->keys);
  g_strfreev (self->output_names);
  g_free (self->widths);
  g_free (self);
}

/* An input of any rank, as a vector. The operator's schema has settled its type. */
typedef struct
{
  gboolean is_given;
  void *data;
  size_t size;
} Input;

static gboolean
read_input (const OrtApi *ort, const OrtKernelContext *call, size_t index, Input *input,
            GError **error)
{
  const OrtValue *value = NULL;
  if (!ort_check (ort, ort->KernelContext_GetInput (call, index, &value), error))
    return FALSE;
  *input = (Input){ .is_given = value != NULL };
  if (value == NULL)
    return TRUE;

  OrtTensorTypeAndShapeInfo *shape = NULL;
  gboolean ok
      = ort_check (ort, ort->GetTensorTypeAndShape (value, &shape), error)
        && ort_check (ort, ort->GetTensorShapeElementCount (shape, &input->size), error)
        && ort_check (ort, ort->GetTensorMutableData ((OrtValue *) value, &input->data), error);
  ort->ReleaseTensorTypeAndShapeInfo (shape);
  return ok;
}

static RwKeyedJaggedTensor *
read_batch (const LookupNode *self, const OrtKernelContext *call, GError **error)
{
  Input values, lengths, weights;
  if (!read_input (self->ort, call, INPUT_VALUES, &values, error)
      || !read_input (self->ort, call, INPUT_LENGTHS, &lengths, error)
      || !read_input (self->ort, call, INPUT_WEIGHTS, &weights, error))
    return NULL;

  RwKjtParts parts = {
    .keys = (const char *const *) self->keys,
    .n_keys = self->n_keys,
    .values = RW_TENSOR_OF (RW_DTYPE_INT64, values.data, values.size),
    .lengths = RW_TENSOR_OF (RW_DTYPE_INT64, lengths.data, lengths.size),
    .weights = weights.is_given ? RW_TENSOR_OF (RW_DTYPE_FP32, weights.data, weights.size) : NULL,
  };
  return rw_kjt_new (&parts, error);
}

/* A jagged output has a row for each id of its feature. Forward refuses a batch that lacks it. */
static gboolean
count_rows (const RwKeyedJaggedTensor *batch, const char *jagged_feature, int64_t *n_rows,
            GError **error)
{
  gsize batch_size = rw_kjt_get_stride (batch, 0), key;
  *n_rows = (int64_t) batch_size;
  if (jagged_feature == NULL || !rw_kjt_find_key (batch, jagged_feature, &key))
    return TRUE;

  const DLTensor *lengths = rw_kjt_get_lengths (batch, error);
  if (lengths == NULL)
    return FALSE;
  *n_rows = 0;
  for (gsize bag = key * batch_size; bag < (key + 1) * batch_size; bag++)
    *n_rows += ((const int64_t *) lengths->data)[bag];
  return TRUE;
}

static gboolean
allocate_output (const OrtApi *ort, OrtKernelContext *call, gsize index, DLTensor *output,
                 GError **error)
{
  OrtValue *value = NULL;
  if (!ort_check (ort, ort->KernelContext_GetOutput (call, index, output->shape, 2, &value), error))
    return FALSE;
  if (value != NULL)
    return ort_check (ort, ort->GetTensorMutableData (value, &output->data), error);

  g_set_error (error, RW_ERROR, RW_ERROR_INVALID, "the node's output %zu has no name", index);
  return FALSE;
}

static gboolean
forward (const LookupNode *self, Workspace *workspace, OrtKernelContext *call, GError **error)
{
  g_autoptr (RwKeyedJaggedTensor) batch = read_batch (self, call, error);
  if (batch == NULL)
    return FALSE;

  RwContext *context = workspace->context;
  for (gsize i = 0; i < self->n_outputs; i++)
    {
      int64_t *shape = workspace->shapes[i];
      shape[1] = self->widths[i];
      workspace->outputs[i] = (DLTensor){
        .device = { kDLCPU, 0 }, .ndim = 2, .dtype = RW_DTYPE_FP32, .shape = shape
      };
      if (!count_rows (batch, rw_context_get_jagged_feature (context, i), &shape[0], error)
          || !allocate_output (self->ort, call, i, &workspace->outputs[i], error))
        return FALSE;
    }
  return rw_context_forward (context, batch, workspace->outputs, self->n_outputs, error);
}

OrtStatus *
lookup_node_run (LookupNode *self, OrtKernelContext *call)
{
  g_autoptr (GError) error = NULL;
  Workspace *workspace = take_workspace (self, &error);
  if (workspace == NULL)
    return ort_status_new (self->ort, error);

  gboolean ok = forward (self, workspace, call, &error);
  return_workspace (self, workspace);
  return ok ? NULL : ort_status_new (self->ort, error);
}
