#include "runtime/file/rw-packed-rows.h"

#include "runtime/base/rw-kernels.h"

#include <math.h>

gboolean
rw_reading_fits (RwReading reading, gsize dim, gint64 width, RwPackedForm *form)
{
  *form = rw_packed_form_bytes (reading.packing, reading.format, dim);
  gsize most = form->tensors[0].row_bytes;
  gboolean may_have_less
      = reading.packing == RW_PACKING_TABLE_BATCHED || !rw_row_format_is_quantised (reading.format);
  gsize least = may_have_less ? rw_row_bytes (reading.format, dim) : most;
  if (width < (gint64) least || width > (gint64) most)
    return FALSE;
  form->tensors[0].row_bytes = width;
  return TRUE;
}

static gboolean
is_zero (const guint8 *bytes, gsize size)
{
  return size == 0 || (bytes[0] == 0 && memcmp (bytes, bytes + 1, size - 1) == 0);
}

gboolean
rw_packed_row_has_data_in_padding (const RwPackedTensor *tensor, const guint8 *packed)
{
  gsize used = tensor->spans[0].size + tensor->spans[1].size;
  return !is_zero (packed + used, tensor->row_bytes - used);
}

static void
decode (RwRowFormat format, gsize dim, const guint8 *row, float *values)
{
  rw_cpu_kernels_get ()->decode_rows (&(RwRows){ row, 1, dim, rw_row_bytes (format, dim), format },
                                      values);
}

static void
read_scale_and_bias (RwRowFormat format, gsize dim, const guint8 *row, float pair[2])
{
  if (format == RW_ROW_INT8_FUSED)
    memcpy (pair, row + dim, 2 * sizeof *pair);
  else
    decode (RW_ROW_FP16, 2, row, pair);
}

static guint
get_top_code (RwRowFormat format)
{
  return (1U << rw_row_value_bits (format)) - 1;
}

gboolean
rw_row_has_negative_scale (RwRowFormat format, gsize dim, const guint8 *row)
{
  /* Rounding to fp16 can lift the bias of a nearly constant row a little above its maximum. */
  float pair[2];
  read_scale_and_bias (format, dim, row, pair);
  return -pair[0] > fabsf (pair[1]) * 0x1p-10F / (float) get_top_code (format) + 0x1p-23F;
}

/* How well a row suits a reading. Almost any bytes are floats, so those count for less. */
enum
{
  IMPOSSIBLE = -1,
  POSSIBLE,
  FILLS_ITS_FLOATS,
  SPANS_ITS_CODES,
};

static int
judge_floats (RwRowFormat format, gsize dim, const guint8 *row)
{
  g_autofree float *values = g_new (float, dim);
  decode (format, dim, row, values);
  for (gsize i = 0; i < dim; i++)
    if (!isfinite (values[i]))
      return IMPOSSIBLE;
  return values[dim - 1] != 0 ? FILLS_ITS_FLOATS : POSSIBLE;
}

/* A quantiser gives a row's minimum the code 0, and its maximum the top code. */
static int
judge_codes (RwRowFormat format, gsize dim, const guint8 *row)
{
  const guint8 *codes = format == RW_ROW_INT8_FUSED ? row : row + rw_row_scale_bias_bytes (format);
  guint top = get_top_code (format), least = top, most = 0;
  for (gsize bit = 0; bit < dim * rw_row_value_bits (format); bit += rw_row_value_bits (format))
    {
      guint code = (codes[bit / 8] >> (bit % 8)) & top;
      least = MIN (least, code);
      most = MAX (most, code);
    }

  float pair[2];
  read_scale_and_bias (format, dim, row, pair);
  if (!isfinite (pair[0]) || !isfinite (pair[1]) || (pair[0] == 0 && most > 0)
      || rw_row_has_negative_scale (format, dim, row))
    return IMPOSSIBLE;
  return least == 0 && most == top ? SPANS_ITS_CODES : POSSIBLE;
}

/* Rows of zeros mean the same in every reading, and are not counted. */
typedef struct
{
  gsize n_rows, n_impossible, n_typical, score;
} Evidence;

static Evidence
weigh (RwRowFormat format, const RwPackedTensor *tensor, gsize dim, const guint8 *packed,
       gsize n_rows)
{
  Evidence evidence = { 0 };
  gsize row_bytes = rw_row_bytes (format, dim);
  g_autofree guint8 *row = g_malloc (row_bytes);
  for (gsize i = 0; i < n_rows; i++, packed += tensor->row_bytes)
    {
      if (is_zero (packed, tensor->row_bytes))
        continue;
      rw_packed_tensor_unpack (tensor, packed, 1, row, row_bytes);
      int verdict = rw_row_format_is_quantised (format) ? judge_codes (format, dim, row)
                                                        : judge_floats (format, dim, row);
      if (rw_packed_row_has_data_in_padding (tensor, packed))
        verdict = IMPOSSIBLE;

      evidence.n_rows++;
      evidence.n_impossible += verdict == IMPOSSIBLE;
      evidence.n_typical += verdict > POSSIBLE;
      evidence.score += MAX (verdict, 0);
    }
  return evidence;
}

gboolean
rw_reading_find_rival (RwReading claimed, gboolean is_a_default, gsize dim, gsize width,
                       const guint8 *packed, gsize n_rows, RwReading *rival)
{
  static const RwReading readings[] = {
    { RW_PACKING_TABLE_BATCHED, RW_ROW_INT8 }, { RW_PACKING_TABLE_BATCHED, RW_ROW_INT4 },
    { RW_PACKING_TABLE_BATCHED, RW_ROW_INT2 }, { RW_PACKING_FUSED, RW_ROW_INT8_FUSED },
    { RW_PACKING_FUSED, RW_ROW_INT4 },         { RW_PACKING_FUSED, RW_ROW_INT2 },
    { RW_PACKING_TABLE_BATCHED, RW_ROW_FP16 }, { RW_PACKING_TABLE_BATCHED, RW_ROW_FP32 },
  };
  RwPackedForm form;
  rw_reading_fits (claimed, dim, (gint64) width, &form);
  Evidence own = weigh (claimed.format, &form.tensors[0], dim, packed, n_rows);
  gboolean is_named = claimed.packing != RW_PACKING_AUTO;

  for (gsize i = 0; own.n_rows > 0 && i < G_N_ELEMENTS (readings); i++)
    {
      *rival = readings[i];
      gboolean is_fused = rival->packing == RW_PACKING_FUSED;
      gboolean is_float = !rw_row_format_is_quantised (rival->format);
      gboolean is_claimed = rival->format == claimed.format
                            && (is_float || is_fused == (claimed.packing == RW_PACKING_FUSED));
      if (is_claimed || (is_float && is_named && rw_row_format_is_quantised (claimed.format))
          || !rw_reading_fits (*rival, dim, (gint64) width, &form))
        continue;

      Evidence other = weigh (rival->format, &form.tensors[0], dim, packed, n_rows);
      gboolean is_other_packing
          = is_fused && rw_row_value_bits (rival->format) == rw_row_value_bits (claimed.format);
      gboolean wins_ties = is_a_default || (is_other_packing && !is_named);
      if (other.n_impossible == 0
          && (wins_ties ? other.score >= own.score
                        : other.score > own.score && 2 * other.n_typical > other.n_rows))
        return TRUE;
    }
  return FALSE;
}
