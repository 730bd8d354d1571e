/* Initial weights: TorchRec's distribution, from a generator that can start at any place. */
#include "runtime/base/rw-memory.h"
#include "runtime/tables/rw-row-stream.h"
#include "runtime/wire/rw-fail.h"

#include <float.h>
#include <stdlib.h>
#include <xxhash.h>

typedef struct
{
  RwRowReader parent;
  guint64 key;
} InitialReader;

/* SplitMix64's output at @place, as a number in [0, 1). */
static double
uniform_at (guint64 key, guint64 place)
{
  guint64 bits = key + (place + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return (gint32) (bits >> 40) * 0x1p-24;
}

static gboolean
read_initial_rows (const RwRowReader *reader, guint64 first_row, gsize n_rows, guint8 *rows,
                   G_GNUC_UNUSED GError **error)
{
  const RwWeight *weight = reader->weight;
  guint64 key = ((const InitialReader *) reader)->key;
  guint64 first = first_row * weight->rows.dim;
  double low = weight->init_min, range = weight->init_max - low;

  float *values = (float *) rows;
  for (gsize i = 0; i < n_rows * weight->rows.dim; i++)
    values[i] = (float) (low + range * uniform_at (key, first + i));
  return TRUE;
}

static gboolean
read_initial_ids (const RwRowReader *reader, guint64 first_row, gsize n_rows, guint8 *rows,
                  G_GNUC_UNUSED GError **error)
{
  RwIdVector ids = reader->weight->ids;
  for (gsize i = 0; i < n_rows; i++)
    ((gint64 *) rows)[i] = ids.initial + (gint64) (first_row + i) * ids.initial_step;
  return TRUE;
}

RwRowReader *
rw_row_reader_new_initial (const RwWeight *weight, guint64 seed, GError **error)
{
  if (!(-FLT_MAX <= weight->init_min && weight->init_min <= weight->init_max
        && weight->init_max <= FLT_MAX))
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "weight '%s': cannot draw initial values from weight_init_min %g to "
                         "weight_init_max %g",
                         weight->name, weight->init_min, weight->init_max);

  InitialReader reader = {
    .parent = { .weight = weight, .format = RW_ROW_FP32, .read = read_initial_rows },
    .key = XXH3_64bits_withSeed (weight->name, strlen (weight->name), seed),
  };
  if (weight->kind == RW_WEIGHT_KIND_ID_MAP)
    reader.parent = (RwRowReader){ weight, .format = RW_ROW_INT64, .read = read_initial_ids };
  return g_memdup2 (&reader, sizeof reader);
}

static gboolean
append_chunk (const RwRows *chunk, gpointer user_data, G_GNUC_UNUSED GError **error)
{
  guint8 **end = user_data;
  *end = mempcpy (*end, chunk->data, chunk->n_rows * chunk->stride);
  return TRUE;
}

gboolean
rw_weight_initialise (RwWeight *self, GError **error)
{
  g_autofree RwRowReader *reader = rw_row_reader_new_initial (self, 0, error);
  if (reader == NULL)
    return FALSE;

  guint8 *data = rw_try_allocate (self->rows.n_rows, self->rows.stride, error);
  if (data == NULL)
    return rw_fail_in_weight (error, self);
  g_autoptr (GBytes) storage
      = g_bytes_new_with_free_func (data, rw_weight_get_n_bytes (self), free, data);

  if (!rw_row_stream (reader, self->rows.format, NULL, append_chunk, &data, error))
    return FALSE;
  rw_weight_take_storage (self, g_steal_pointer (&storage));
  return TRUE;
}
