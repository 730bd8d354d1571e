/* The back end of a compute part. A server pools each bag once; this copies the pooled blocks to
 * their samples and columns, which expands inverse indices and regroups in one pass. */
#include "runtime/base/rw-kernels.h"
#include "runtime/forward/rw-executor.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwExecutor parent;
  const RwBinding *binding;
  RwRemoteLink *link;
  gboolean gets_blocks;

  /* One for each of the plan's features. */
  const char **names;
  gsize *keys, *strides;

  /* A plan has at least as many destinations as lookups or outputs, so that many of each. */
  RwRemoteMatrix *matrices;
  RwBlockCopy *copies;
} RwRemoteExecutor;

/* Returns: (transfer full) (nullable): the plan's features in order, so that no other key is sent.
 */
static RwKeyedJaggedTensor *
select_features (RwRemoteExecutor *self, GError **error)
{
  const RwBinding *binding = self->binding;
  gsize n_features = binding->plan->n_features;
  gboolean is_in_order = rw_kjt_get_n_keys (binding->batch) == n_features;
  for (gsize i = 0; i < n_features; i++)
    {
      self->keys[i] = binding->features[i].key;
      self->strides[i] = binding->features[i].n_bags;
      is_in_order &= self->keys[i] == i;
    }
  return is_in_order ? rw_kjt_ref ((RwKeyedJaggedTensor *) binding->batch)
                     : rw_kjt_permute (binding->batch, self->keys, n_features, error);
}

/* The server knows the stored bounds, but this context may have tighter ones. */
static gboolean
check_n_ids (const RwBinding *binding, const RwKeyedJaggedTensor *features, GError **error)
{
  for (gsize i = 0; i < binding->plan->n_features; i++)
    {
      if (binding->bounds->features[i].max_ids < 0)
        continue;
      const DLTensor *tensor = rw_kjt_get_offsets (features, error);
      if (tensor == NULL)
        return FALSE;

      RwIntegers offsets = rw_integers_from_tensor (tensor);
      gint64 n_ids = rw_integers_get (offsets, rw_kjt_get_first_bag (features, i + 1))
                     - rw_integers_get (offsets, rw_kjt_get_first_bag (features, i));
      if (!rw_binding_check_n_ids (binding, i, n_ids, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
reads_weights (const RwPlan *plan)
{
  for (gsize i = 0; i < plan->n_features; i++)
    if (plan->features[i].weighted)
      return TRUE;
  return FALSE;
}

static gboolean
list_parts (const RwRemoteExecutor *self, const RwKeyedJaggedTensor *features, RwKjtParts *parts,
            GError **error)
{
  const RwBinding *binding = self->binding;
  gboolean has_inverse_indices = rw_kjt_get_inverse_indices (binding->batch) != NULL;
  *parts = (RwKjtParts){
    .size = sizeof *parts,
    .keys = self->names,
    .n_keys = binding->plan->n_features,
    .values = rw_kjt_get_values (features),
    .weights = reads_weights (binding->plan) ? rw_kjt_get_weights (features) : NULL,
    .stride_per_key = has_inverse_indices ? self->strides : NULL,
  };

  gboolean has_offsets;
  const DLTensor *boundaries = rw_kjt_get_boundaries (features, &has_offsets);
  if (!has_offsets)
    parts->lengths = boundaries;
  return !has_offsets || (parts->offsets = rw_kjt_get_offsets (features, error)) != NULL;
}

static RwBlockCopy
plan_copy (const RwRemoteMatrix *source, const RwMatrix *output, gsize column)
{
  RwRowFormat format = (RwRowFormat) source->layout;
  gsize skipped = output->n_rows > 0 ? column * rw_matrix_get_value_size (output) : 0;
  return (RwBlockCopy){
    .source = source->data,
    .source_stride = rw_row_bytes (format, source->n_columns),
    .source_format = format,
    .target = output->data + skipped,
    .target_stride = output->stride,
    .target_format = output->format,
    .width = source->n_columns,
  };
}

static gboolean
make_copies (const RwRemoteExecutor *self, gsize n_copies, GError **error)
{
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels != NULL)
    kernels->permute (self->copies, n_copies, 0, self->binding->batch_size);
  return kernels != NULL;
}

static gboolean
place_blocks (RwRemoteExecutor *self, GError **error)
{
  const RwBinding *binding = self->binding;
  RwBlockCopy *copy = self->copies;
  for (gsize i = 0; i < binding->plan->n_lookups; i++)
    {
      const RwPlanLookup *lookup = &binding->plan->lookups[i];
      const RwBoundFeature *feature = &binding->features[lookup->feature];
      gconstpointer picks = NULL;
      gboolean are_64_bit = FALSE;
      if (feature->inverse_key != RW_NO_KEY
          && !rw_kjt_get_inverse_row (binding->batch, feature->inverse_key, feature->key, &picks,
                                      &are_64_bit, error))
        return FALSE;

      for (guint j = 0; j < lookup->destinations->len; j++, copy++)
        {
          RwPlanDestination place = g_array_index (lookup->destinations, RwPlanDestination, j);
          *copy = plan_copy (&self->matrices[i], &binding->outputs[place.output], place.column);
          copy->picks = picks;
          copy->picks_are_64_bit = are_64_bit;
        }
    }
  return make_copies (self, copy - self->copies, error);
}

static gboolean
fetch_blocks (RwRemoteExecutor *self, RwRemoteCall *call, GError **error)
{
  const RwPlan *plan = self->binding->plan;
  call->n_matrices = plan->n_lookups;
  for (gsize i = 0; i < plan->n_lookups; i++)
    self->matrices[i] = (RwRemoteMatrix){
      .n_rows = self->strides[plan->lookups[i].feature],
      .n_columns = plan->lookups[i].table->rows.dim,
      .layout = RW_ROW_LAYOUT_FP32,
    };
  return self->link->look_up (self->link, call, error) && place_blocks (self, error);
}

/* A server of the whole model does all the work, and so gets the inverse indices too. */
static gboolean
fetch_outputs (RwRemoteExecutor *self, RwKjtParts *parts, RwRemoteCall *call, GError **error)
{
  const RwBinding *binding = self->binding;
  parts->inverse_indices = rw_kjt_get_inverse_indices (binding->batch);
  parts->n_inverse_keys = rw_kjt_get_n_inverse_keys (binding->batch);
  g_autofree const char **inverse_keys = g_new (const char *, parts->n_inverse_keys);
  for (gsize i = 0; i < parts->n_inverse_keys; i++)
    inverse_keys[i] = rw_kjt_get_inverse_key (binding->batch, i);
  parts->inverse_keys = inverse_keys;

  call->n_matrices = binding->plan->n_outputs;
  for (gsize i = 0; i < call->n_matrices; i++)
    self->matrices[i] = (RwRemoteMatrix){
      .n_rows = binding->batch_size,
      .n_columns = binding->outputs[i].n_columns,
      .layout = (RwRowLayout) binding->outputs[i].format,
    };
  if (!self->link->look_up (self->link, call, error))
    return FALSE;

  for (gsize i = 0; i < call->n_matrices; i++)
    self->copies[i] = plan_copy (&self->matrices[i], &binding->outputs[i], 0);
  return make_copies (self, call->n_matrices, error);
}

static gboolean
run (RwExecutor *executor, RwRepairs *repairs, GError **error)
{
  RwRemoteExecutor *self = (RwRemoteExecutor *) executor;
  if (rw_kjt_get_gpu (self->binding->batch) != RW_HOST)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "a model with remote tables needs the batch in CPU memory; "
                    "rw_kjt_to_device() moves it");

  RwKjtParts parts;
  g_autoptr (RwKeyedJaggedTensor) features = select_features (self, error);
  if (features == NULL || !check_n_ids (self->binding, features, error)
      || !list_parts (self, features, &parts, error))
    return FALSE;

  RwRemoteCall call = { .batch = &parts, .matrices = self->matrices };
  if (self->gets_blocks ? !fetch_blocks (self, &call, error)
                        : !fetch_outputs (self, &parts, &call, error))
    return FALSE;

  repairs->n_bad_ids += call.n_bad_ids;
  repairs->n_truncated_bags += call.n_truncated_bags;
  return TRUE;
}

static void
free_executor (RwExecutor *executor)
{
  RwRemoteExecutor *self = (RwRemoteExecutor *) executor;
  self->link->free (self->link);
  g_free (self->names);
  g_free (self->keys);
  g_free (self->strides);
  g_free (self->matrices);
  g_free (self->copies);
  g_free (self);
}

RwExecutor *
rw_remote_executor_new (const RwBinding *binding, const RwRemoteTables *tables,
                        const RwContextOptions *options)
{
  const RwPlan *plan = binding->plan;
  RwRemoteExecutor *self = g_new (RwRemoteExecutor, 1);
  *self = (RwRemoteExecutor){
    .parent = { .kernel_name = "remote", .run = run, .free = free_executor },
    .binding = binding,
    .link = tables->new_link (tables, options),
    .gets_blocks = tables->gives_blocks,
    .names = g_new (const char *, plan->n_features),
    .keys = g_new (gsize, plan->n_features),
    .strides = g_new (gsize, plan->n_features),
    .matrices = g_new (RwRemoteMatrix, plan->n_destinations),
    .copies = g_new (RwBlockCopy, plan->n_destinations),
  };
  for (gsize i = 0; i < plan->n_features; i++)
    self->names[i] = plan->features[i].name;
  return &self->parent;
}
