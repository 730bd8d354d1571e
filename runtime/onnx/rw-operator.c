/* Registers the operator `Lookup` with ONNX Runtime. */
#include "runtime/onnx/rw-lookup-node.h"
#include "runtime/onnx/rw-ort-status.h"

#include <pthread.h>

/* ONNX Runtime 1.16 is the first in which a kernel written in C can fail. */
#define OLDEST_API 16

/* ONNX Runtime borrows an operator and its domain, and never says when it has done with them. So
 * they last as long as the process, and sessions with equal settings share them. */
typedef struct
{
  OrtCustomOp parent;
  const OrtApi *ort;
  Settings settings;
  OrtCustomOpDomain *domain;
} Operator;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *operators;

static const char *
get_name (const OrtCustomOp *op G_GNUC_UNUSED)
{
  return "Lookup";
}

static const char *
get_provider (const OrtCustomOp *op G_GNUC_UNUSED)
{
  return "CPUExecutionProvider";
}

static size_t
count_inputs (const OrtCustomOp *op G_GNUC_UNUSED)
{
  return N_INPUTS;
}

static ONNXTensorElementDataType
get_input_type (const OrtCustomOp *op G_GNUC_UNUSED, size_t index)
{
  static const ONNXTensorElementDataType types[N_INPUTS] = {
    [INPUT_FILE] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    [INPUT_VALUES] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    [INPUT_LENGTHS] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    [INPUT_WEIGHTS] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
  };
  return types[index];
}

static OrtCustomOpInputOutputCharacteristic
get_input_kind (const OrtCustomOp *op G_GNUC_UNUSED, size_t index)
{
  return index == INPUT_WEIGHTS ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
}

static OrtMemType
get_input_memory (const OrtCustomOp *op G_GNUC_UNUSED, size_t index G_GNUC_UNUSED)
{
  return OrtMemTypeDefault;
}

static size_t
count_outputs (const OrtCustomOp *op G_GNUC_UNUSED)
{
  return 1;
}

static ONNXTensorElementDataType
get_output_type (const OrtCustomOp *op G_GNUC_UNUSED, size_t index G_GNUC_UNUSED)
{
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
}

static OrtCustomOpInputOutputCharacteristic
get_output_kind (const OrtCustomOp *op G_GNUC_UNUSED, size_t index G_GNUC_UNUSED)
{
  return INPUT_OUTPUT_VARIADIC;
}

static int
get_one (const OrtCustomOp *op G_GNUC_UNUSED)
{
  return 1;
}

static OrtStatus *
create_kernel (const OrtCustomOp *op, const OrtApi *ort, const OrtKernelInfo *info, void **kernel)
{
  g_autoptr (GError) error = NULL;
  *kernel = lookup_node_new (ort, info, &((const Operator *) op)->settings, &error);
  return *kernel != NULL ? NULL : ort_status_new (ort, error);
}

static OrtStatus *
compute (void *kernel, OrtKernelContext *call)
{
  return lookup_node_run (kernel, call);
}

static void
destroy_kernel (void *kernel)
{
  lookup_node_free (kernel);
}

static const OrtCustomOp lookup_op = {
  .version = OLDEST_API,
  .GetName = get_name,
  .GetExecutionProviderType = get_provider,
  .GetInputTypeCount = count_inputs,
  .GetInputType = get_input_type,
  .GetInputCharacteristic = get_input_kind,
  .GetInputMemoryType = get_input_memory,
  .GetOutputTypeCount = count_outputs,
  .GetOutputType = get_output_type,
  .GetOutputCharacteristic = get_output_kind,
  .GetVariadicOutputMinArity = get_one,
  .GetVariadicOutputHomogeneity = get_one,
  .CreateKernelV2 = create_kernel,
  .KernelComputeV2 = compute,
  .KernelDestroy = destroy_kernel,
};

static OrtCustomOpDomain *
find_or_add_domain (const OrtApi *ort, const Settings *settings, GError **error)
{
  for (const GSList *link = operators; link != NULL; link = link->next)
    {
      const Operator *op = link->data;
      if (op->ort == ort && memcmp (&op->settings, settings, sizeof *settings) == 0)
        return op->domain;
    }

  Operator *op = g_new (Operator, 1);
  *op = (Operator){ .parent = lookup_op, .ort = ort, .settings = *settings };
  if (ort_check (ort, ort->CreateCustomOpDomain ("recwire", &op->domain), error)
      && ort_check (ort, ort->CustomOpDomain_Add (op->domain, &op->parent), error))
    {
      operators = g_slist_prepend (operators, op);
      return op->domain;
    }
  ort->ReleaseCustomOpDomain (op->domain);
  g_free (op);
  return NULL;
}

static gboolean
add_domain (const OrtApi *ort, OrtSessionOptions *options, GError **error)
{
  Settings settings;
  if (!settings_read (&settings, ort, options, error))
    return FALSE;

  pthread_mutex_lock (&lock);
  OrtCustomOpDomain *domain = find_or_add_domain (ort, &settings, error);
  pthread_mutex_unlock (&lock);
  return domain != NULL && ort_check (ort, ort->AddCustomOpDomain (options, domain), error);
}

/* The name that ONNX Runtime looks for in a library. */
__attribute__ ((visibility ("default"))) OrtStatus *RegisterCustomOps (OrtSessionOptions *options,
                                                                       const OrtApiBase *base);

OrtStatus *
RegisterCustomOps (OrtSessionOptions *options, const OrtApiBase *base)
{
  const OrtApi *ort = base->GetApi (OLDEST_API);
  if (ort == NULL)
    return base->GetApi (1)->CreateStatus (
        ORT_FAIL, "recwire needs ONNX Runtime 1." G_STRINGIFY (OLDEST_API) " or later");

  g_autoptr (GError) error = NULL;
  return add_domain (ort, options, &error) ? NULL : ort_status_new (ort, error);
}
