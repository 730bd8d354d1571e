#include "running.h"

#include <math.h>

#define MAX_PENDING_BYTES ((gsize) 4 << 20)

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
append_json (GString *pending, const char *before, const RwDescriptor *type, gconstpointer value,
             GError **error)
{
  g_autoptr (GBytes) json = rw_encode (type, value, RW_PROTOCOL_JSON, error);
  if (json == NULL)
    return FALSE;
  g_string_append (pending, before);
  g_string_append_len (pending, g_bytes_get_data (json, NULL), (gssize) g_bytes_get_size (json));
  if (pending->len > MAX_PENDING_BYTES)
    {
      fputs (pending->str, stdout);
      g_string_truncate (pending, 0);
    }
  return TRUE;
}

/* The type of a field of OutputValues, by its place. */
#define FIELD_TYPE(index) (rw_output_values_descriptor.fields[index].type)

static gboolean
append_keys (GString *pending, const RwKeyedTensor *tensor, GError **error)
{
  gsize n_keys = rw_keyed_tensor_get_n_keys (tensor);
  g_autofree RwString *keys = g_new (RwString, n_keys);
  g_autofree gint64 *lengths = g_new (gint64, n_keys);
  for (gsize i = 0; i < n_keys; i++)
    {
      keys[i] = rw_string (rw_keyed_tensor_get_key (tensor, i));
      lengths[i] = (gint64) rw_keyed_tensor_get_length (tensor, i);
    }
  return append_json (pending, ": {\"keys\": ", FIELD_TYPE (0), &(RwStringList){ keys, n_keys },
                      error)
         && append_json (pending, ", \"length_per_key\": ", FIELD_TYPE (1),
                         &(RwI64List){ lengths, n_keys }, error);
}

static gboolean
append_rows (GString *pending, const DLTensor *matrix, GError **error)
{
  gsize n_rows = matrix->shape[0], width = matrix->shape[1];
  g_autofree double *values = g_new (double, width);
  g_string_append (pending, ", \"values\": [");
  for (gsize row = 0; row < n_rows; row++)
    {
      for (gsize i = 0; i < width; i++)
        values[i] = read_value (matrix, row * width + i);
      if (!append_json (pending, row > 0 ? ", " : "", FIELD_TYPE (2)->element,
                        &(RwDoubleList){ values, width }, error))
        return FALSE;
    }
  g_string_append (pending, "]");
  return TRUE;
}

static gboolean
append_lengths (GString *pending, const DLTensor *lengths, GError **error)
{
  return lengths == NULL
         || append_json (pending, ", \"lengths\": ", FIELD_TYPE (3),
                         &(RwI64List){ lengths->data, lengths->shape[0] }, error);
}

gboolean
append_result (const Runner *runner, const GPtrArray *outputs, GString *pending, GError **error)
{
  g_string_append (pending, "{\"outputs\": {");
  for (guint i = 0; i < outputs->len; i++)
    {
      RwString name = rw_string (runner->get_output_name (runner->context, i));
      if (!append_json (pending, i > 0 ? ", " : "", &rw_string_descriptor, &name, error)
          || !append_keys (pending, outputs->pdata[i], error)
          || !append_rows (pending, rw_keyed_tensor_get_values (outputs->pdata[i]), error)
          || !append_lengths (pending, rw_keyed_tensor_get_bag_lengths (outputs->pdata[i]), error))
        return FALSE;
      g_string_append (pending, "}");
    }
  g_string_append (pending, "}}");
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
