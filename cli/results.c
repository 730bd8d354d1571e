#include "running.h"

#include <math.h>

static double
widen_fp16 (guint16 bits)
{
  int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
  double magnitude = exponent == 0x1f ? (fraction != 0 ? NAN : INFINITY)
                     : exponent == 0  ? ldexp (fraction, -24)
                                      : ldexp (0x400 | fraction, exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

static double
widen_bf16 (guint16 bits)
{
  guint32 wide = (guint32) bits << 16;
  float value;
  memcpy (&value, &wide, sizeof value);
  return value;
}

static double
read_value (const DLTensor *matrix, gsize index)
{
  if (matrix->dtype.bits == 32)
    return ((const float *) matrix->data)[index];

  guint16 bits = ((const guint16 *) matrix->data)[index];
  return matrix->dtype.code == kDLBfloat ? widen_bf16 (bits) : widen_fp16 (bits);
}

static gboolean
collect_values (const DLTensor *matrix, RwArena *arena, RwDoubleListList *rows, GError **error)
{
  gsize n_rows = matrix->shape[0], width = matrix->shape[1];
  double *values;
  if (!ALLOCATE (rows->items, n_rows) || !ALLOCATE (values, n_rows * width))
    return FALSE;

  rows->length = n_rows;
  for (gsize i = 0; i < n_rows * width; i++)
    values[i] = read_value (matrix, i);
  for (gsize row = 0; row < n_rows; row++)
    rows->items[row] = (RwDoubleList){ values + row * width, width };
  return TRUE;
}

static gboolean
collect_keys (const RwKeyedTensor *tensor, RwArena *arena, RwOutputValues *output, GError **error)
{
  gsize n_keys = rw_keyed_tensor_get_n_keys (tensor);
  if (!ALLOCATE (output->keys.items, n_keys) || !ALLOCATE (output->length_per_key.items, n_keys))
    return FALSE;

  output->keys.length = output->length_per_key.length = n_keys;
  for (gsize i = 0; i < n_keys; i++)
    {
      RwString key = rw_string (rw_keyed_tensor_get_key (tensor, i));
      const RwString *copy = rw_copy (&rw_string_descriptor, &key, arena, error);
      if (copy == NULL)
        return FALSE;
      output->keys.items[i] = *copy;
      output->length_per_key.items[i] = (gint64) rw_keyed_tensor_get_length (tensor, i);
    }
  return TRUE;
}

gboolean
collect_result (const RwModel *model, const GPtrArray *outputs, RwArena *arena, RwRunResult *result,
                GError **error)
{
  if (!ALLOCATE (result->outputs.keys, outputs->len)
      || !ALLOCATE (result->outputs.values, outputs->len))
    return FALSE;

  result->outputs.length = outputs->len;
  for (guint i = 0; i < outputs->len; i++)
    {
      const RwKeyedTensor *tensor = outputs->pdata[i];
      RwOutputValues *output = &result->outputs.values[i];
      result->outputs.keys[i] = rw_string (rw_model_get_output_name (model, i));
      if (!collect_keys (tensor, arena, output, error)
          || !collect_values (rw_keyed_tensor_get_values (tensor), arena, &output->values, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
print_json (const RwDescriptor *type, gconstpointer value, GError **error)
{
  g_autoptr (GBytes) json = rw_encode (type, value, RW_PROTOCOL_JSON, error);
  if (json == NULL)
    return FALSE;
  fwrite (g_bytes_get_data (json, NULL), 1, g_bytes_get_size (json), stdout);
  putchar ('\n');
  return TRUE;
}
