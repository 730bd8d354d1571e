#include "runtime/serve/rw-json-lookup.h"

#include "kernels/rw-half.h"
#include "results.rw.h"
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-kjt.h>

static RwPackedIntegers
pack (const DLTensor *tensor)
{
  if (tensor == NULL)
    return (RwPackedIntegers){ 0 };
  RwIntegerType type = tensor->dtype.bits == 64 ? RW_INTEGER_TYPE_INT64 : RW_INTEGER_TYPE_INT32;
  return (RwPackedIntegers){ type, { tensor->data, rw_tensor_get_n_bytes (tensor) } };
}

static gboolean
list_keys (const RwKeyedJaggedTensor *batch, RwPackedBatch *packed, RwArena *arena, GError **error)
{
  gsize n_keys = rw_kjt_get_n_keys (batch);
  if (!RW_LIST_ALLOCATE (&packed->keys, n_keys, arena, error)
      || !RW_LIST_ALLOCATE (&packed->stride_per_key, n_keys, arena, error)
      || !RW_LIST_ALLOCATE (&packed->inverse_keys, rw_kjt_get_n_inverse_keys (batch), arena, error))
    return FALSE;

  for (gsize i = 0; i < n_keys; i++)
    {
      packed->keys.items[i] = rw_string (rw_kjt_get_key (batch, i));
      packed->stride_per_key.items[i] = (gint32) rw_kjt_get_stride (batch, i);
    }
  for (gsize i = 0; i < packed->inverse_keys.length; i++)
    packed->inverse_keys.items[i] = rw_string (rw_kjt_get_inverse_key (batch, i));
  return TRUE;
}

static RwLookupRequest *
make_request (const RwKeyedJaggedTensor *batch, RwArena *arena, GError **error)
{
  const DLTensor *lengths = rw_kjt_get_lengths (batch, error);
  const DLTensor *inverse = rw_kjt_get_inverse_indices (batch);
  RwPackedIntegers arrays[] = { pack (rw_kjt_get_values (batch)), pack (lengths), pack (inverse) };
  RwPackedBatch packed = {
    .values = &arrays[0],
    .lengths = &arrays[1],
    .inverse_indices = inverse != NULL ? &arrays[2] : NULL,
    .weights = pack (rw_kjt_get_weights (batch)).data,
    .has = { .weights = rw_kjt_get_weights (batch) != NULL,
             .stride_per_key = rw_kjt_has_variable_stride (batch),
             .inverse_keys = inverse != NULL },
  };
  return lengths != NULL && list_keys (batch, &packed, arena, error) ? rw_copy (
             &rw_lookup_request_descriptor, &(RwLookupRequest){ .batch = &packed }, arena, error)
                                                                     : NULL;
}

RwLookupRequest *
rw_json_lookup_read (RwBinary text, RwArena *arena, GError **error)
{
  gboolean is_list;
  g_autoptr (GBytes) json = g_bytes_new_static (text.data, text.length);
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (json, &is_list, error);
  if (batches == NULL)
    return NULL;
  if (is_list)
    return rw_fail_null (error, RW_ERROR_INVALID, "a request holds one batch, and not a list");
  return make_request (batches->pdata[0], arena, error);
}

static double
read_value (const RwPackedMatrix *matrix, gsize index)
{
  if (matrix->layout == RW_ROW_LAYOUT_FP32)
    return ((const float *) matrix->data.data)[index];
  guint16 bits = ((const guint16 *) matrix->data.data)[index];
  return matrix->layout == RW_ROW_LAYOUT_FP16 ? rw_fp16_to_float (bits) : rw_bf16_to_float (bits);
}

static gboolean
list_values (const RwPackedMatrix *matrix, RwOutputValues *output, RwArena *arena, GError **error)
{
  if (!RW_LIST_ALLOCATE (&output->values, matrix->rows, arena, error))
    return FALSE;
  for (gsize i = 0; i < output->values.length; i++)
    {
      RwDoubleList *row = &output->values.items[i];
      if (!RW_LIST_ALLOCATE (row, matrix->columns, arena, error))
        return FALSE;
      for (gsize j = 0; j < row->length; j++)
        row->items[j] = read_value (matrix, i * row->length + j);
    }
  return TRUE;
}

static gboolean
list_lengths (const RwPackedIntegers *lengths, RwOutputValues *output, RwArena *arena,
              GError **error)
{
  output->has.lengths = lengths != NULL;
  if (lengths == NULL)
    return TRUE;

  gboolean is_wide = lengths->type == RW_INTEGER_TYPE_INT64;
  if (!RW_LIST_ALLOCATE (&output->lengths, lengths->data.length / (is_wide ? 8 : 4), arena, error))
    return FALSE;
  for (gsize i = 0; i < output->lengths.length; i++)
    output->lengths.items[i] = is_wide ? ((const gint64 *) lengths->data.data)[i]
                                       : ((const gint32 *) lengths->data.data)[i];
  return TRUE;
}

GBytes *
rw_json_lookup_write (const RwLookupResponse *response, const RwModelDescription *model,
                      RwArena *arena, GError **error)
{
  RwRunResult result = { 0 };
  if (!RW_MAP_ALLOCATE (&result.outputs, response->outputs.length, arena, error))
    return NULL;

  for (gsize i = 0; i < result.outputs.length; i++)
    {
      const RwPackedMatrix *matrix = &response->outputs.items[i];
      RwOutputValues *output = &result.outputs.values[i];
      result.outputs.keys[i] = matrix->name;
      output->keys = model->outputs.items[i].keys;
      output->length_per_key = model->outputs.items[i].length_per_key;
      if (!list_values (matrix, output, arena, error)
          || !list_lengths (matrix->lengths, output, arena, error))
        return NULL;
    }
  return rw_encode (&rw_run_result_descriptor, &result, RW_PROTOCOL_JSON, error);
}
