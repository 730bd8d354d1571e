/* Reads batch files, which are JSON with the schema of idl/batch.thrift. */
#include "batch.rw.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json.h"
#include "runtime/wire/rw-limits.h"
#include "runtime/wire/rw-text.h"

#include <math.h>
#include <recwire/rw-kjt.h>

static const char *const *
read_keys (const RwString *strings, gsize n_keys, const char *what, RwArena *arena, GError **error)
{
  const char **names = rw_arena_alloc (arena, n_keys, sizeof (char *), error);
  if (names == NULL)
    return NULL;

  for (gsize i = 0; i < n_keys; i++)
    {
      names[i] = strings[i].data;
      if (strlen (names[i]) != strings[i].length)
        return rw_fail_null (error, RW_ERROR_INVALID, "%s[%zu] holds a NUL, after '%s'", what, i,
                             names[i]);
    }
  return names;
}

static gboolean
read_weights (const RwBatch *batch, DLTensor *tensor, RwArena *arena, GError **error)
{
  float *weights = rw_arena_alloc (arena, batch->weights.length, sizeof (float), error);
  if (weights == NULL)
    return FALSE;

  for (gsize i = 0; i < batch->weights.length; i++)
    {
      weights[i] = (float) batch->weights.items[i];
      if (!isfinite (weights[i]))
        return rw_fail (error, RW_ERROR_INVALID,
                        "weights[%zu] is %g, which is not a finite float32", i,
                        batch->weights.items[i]);
    }
  tensor->data = weights;
  return TRUE;
}

static gboolean
read_strides (const RwBatch *batch, RwKjtParts *parts, RwArena *arena, GError **error)
{
  if (batch->stride_per_key_per_rank.length != parts->n_keys)
    return rw_fail (error, RW_ERROR_SHAPE, "stride_per_key_per_rank has %zu lists for %zu keys",
                    batch->stride_per_key_per_rank.length, parts->n_keys);

  gsize *strides = rw_arena_alloc (arena, parts->n_keys, sizeof (gsize), error);
  if (strides == NULL)
    return FALSE;

  for (gsize key = 0; key < parts->n_keys; key++)
    for (gsize rank = 0; rank < batch->stride_per_key_per_rank.items[key].length; rank++)
      {
        gint32 stride = batch->stride_per_key_per_rank.items[key].items[rank];
        if (stride < 0 || !g_size_checked_add (&strides[key], strides[key], stride))
          return rw_fail (error, RW_ERROR_INVALID,
                          "key '%s' cannot have a stride of %d on rank %zu", parts->keys[key],
                          stride, rank);
      }
  parts->stride_per_key = strides;
  return TRUE;
}

/* Sets the data and shape of @matrix, and the inverse keys of @parts. */
static gboolean
read_inverse_indices (const RwInverseIndices *inverse, DLTensor *matrix, RwKjtParts *parts,
                      RwArena *arena, GError **error)
{
  gsize n_rows = inverse->rows.length, width = n_rows > 0 ? inverse->rows.items[0].length : 0;
  for (gsize row = 1; row < n_rows; row++)
    if (inverse->rows.items[row].length != width)
      return rw_fail (error, RW_ERROR_SHAPE,
                      "row %zu of the inverse indices is %zu long, but row 0 is %zu", row,
                      inverse->rows.items[row].length, width);

  gint32 *indices = rw_arena_alloc (arena, n_rows, width * sizeof (gint32), error);
  if (indices == NULL)
    return FALSE;
  for (gsize row = 0; width > 0 && row < n_rows; row++)
    memcpy (indices + row * width, inverse->rows.items[row].items, width * sizeof (gint32));

  matrix->data = indices;
  matrix->shape[0] = (int64_t) n_rows;
  matrix->shape[1] = (int64_t) width;
  parts->n_inverse_keys = inverse->keys.length;
  parts->inverse_keys
      = read_keys (inverse->keys.items, inverse->keys.length, "inverse keys", arena, error);
  return parts->inverse_keys != NULL;
}

/* Takes @arena, which then lives as long as the result. It holds @batch, unless that outlives both.
 */
static RwKeyedJaggedTensor *
read_batch (const RwBatch *batch, RwArena *arena, GError **error)
{
  g_autoptr (RwArena) owner = arena;
  DLTensor *weights = RW_TENSOR_OF (RW_DTYPE_FP32, NULL, batch->weights.length);
  DLTensor *inverse_indices = RW_TENSOR_OF (RW_DTYPE_INT32, NULL, 0, 0);
  RwKjtParts parts = {
    .keys = read_keys (batch->keys.items, batch->keys.length, "keys", arena, error),
    .n_keys = batch->keys.length,
    .values = RW_TENSOR (batch->values.items, batch->values.length),
    .lengths = batch->has.lengths ? RW_TENSOR (batch->lengths.items, batch->lengths.length) : NULL,
    .offsets = batch->has.offsets ? RW_TENSOR (batch->offsets.items, batch->offsets.length) : NULL,
    .weights = batch->has.weights ? weights : NULL,
    .inverse_indices = batch->inverse_indices != NULL ? inverse_indices : NULL,
  };

  if (parts.keys == NULL || (batch->has.weights && !read_weights (batch, weights, arena, error))
      || (batch->has.stride_per_key_per_rank && !read_strides (batch, &parts, arena, error))
      || (batch->inverse_indices != NULL
          && !read_inverse_indices (batch->inverse_indices, inverse_indices, &parts, arena, error)))
    return NULL;

  parts.owner = g_steal_pointer (&owner);
  parts.release = (GDestroyNotify) rw_arena_free;
  return rw_kjt_new (&parts, error);
}

static RwKeyedJaggedTensor *
read_joined_batch (const RwJoinedBatch *joined, GError **error)
{
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_kjt_unref);
  for (gsize i = 0; i < joined->join.length; i++)
    {
      RwKeyedJaggedTensor *input = read_batch (&joined->join.items[i], rw_arena_new (), error);
      if (input == NULL)
        {
          g_prefix_error (error, "join[%zu]: ", i);
          return NULL;
        }
      g_ptr_array_add (inputs, input);
    }
  return rw_kjt_join ((const RwKeyedJaggedTensor *const *) inputs->pdata, inputs->len, error);
}

struct _RwBatchReader
{
  char *text; /* NULL once a lone batch is decoded */
  gboolean is_list;
  gsize n_read;

  /* A list is parsed a piece at a time, and each piece is a list of one batch, if it is valid. */
  cJSON *piece;
  const cJSON *next; /* in the piece */
  char *cut;         /* where the piece ends */
};

/* Parses from @start, the text's or a cut, with brackets in place of the commas around the piece.
 */
static gboolean
parse_piece (RwBatchReader *self, char *start, GError **error)
{
  *start = '[';
  self->cut = (char *) rw_json_find_cut (start + 1);
  gsize n_hidden = *self->cut != '\0' ? 2 : 0;
  char hidden[2];
  memcpy (hidden, self->cut, n_hidden);
  memcpy (self->cut, "]", n_hidden);

  cJSON_Delete (self->piece);
  self->piece = rw_json_parse_bulk (self->text, start - self->text, error);
  self->next = self->piece != NULL ? self->piece->child : NULL;
  memcpy (self->cut, hidden, n_hidden);
  return self->piece != NULL;
}

RwBatchReader *
rw_batch_reader_new (GBytes *json, GError **error)
{
  g_return_val_if_fail (json != NULL, NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  gsize size;
  gconstpointer data = g_bytes_get_data (json, &size);
  g_autoptr (RwBatchReader) self = g_new0 (RwBatchReader, 1);
  if (!rw_limits_check_size (size, RW_DEFAULT_MAX_BYTES, error)
      || (self->text = rw_text_new (data, size, error)) == NULL)
    return NULL;

  char *start = self->text + strspn (self->text, " \t\r\n");
  self->is_list = *start == '[';
  if (self->is_list)
    parse_piece (self, start, error);
  else
    self->next = self->piece = rw_json_parse_bulk (self->text, 0, error);
  return self->piece != NULL ? g_steal_pointer (&self) : NULL;
}

void
rw_batch_reader_free (RwBatchReader *self)
{
  if (self == NULL)
    return;
  cJSON_Delete (self->piece);
  g_free (self->text);
  g_free (self);
}

gboolean
rw_batch_reader_is_list (const RwBatchReader *self)
{
  g_return_val_if_fail (self != NULL, FALSE);
  return self->is_list;
}

gboolean
rw_batch_reader_next (RwBatchReader *self, RwKeyedJaggedTensor **batch, GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL, FALSE);

  *batch = NULL;
  if (self->next == NULL && self->is_list && *self->cut != '\0'
      && !parse_piece (self, self->cut, error))
    return FALSE;
  if (self->next == NULL)
    return TRUE;

  g_autoptr (RwArena) arena = rw_arena_new ();
  gboolean is_joined = cJSON_IsObject (self->next)
                       && cJSON_GetObjectItemCaseSensitive (self->next, "join") != NULL;
  gconstpointer decoded
      = rw_decode_json_node (is_joined ? &rw_joined_batch_descriptor : &rw_batch_descriptor,
                             &(RwJson){ self->text, self->piece }, self->next, arena, error);
  self->next = self->next->next;
  if (!self->is_list)
    g_clear_pointer (&self->text, g_free);

  gsize index = self->n_read++;
  if (decoded != NULL)
    *batch = is_joined ? read_joined_batch (decoded, error)
                       : read_batch (decoded, g_steal_pointer (&arena), error);
  return *batch != NULL || (self->is_list && rw_fail_in (error, "batch %zu: ", index));
}

GPtrArray *
rw_kjt_parse_batches (GBytes *json, gboolean *is_list, GError **error)
{
  g_autoptr (RwBatchReader) reader = rw_batch_reader_new (json, error);
  if (reader == NULL)
    return NULL;
  if (is_list != NULL)
    *is_list = reader->is_list;

  g_autoptr (GPtrArray) batches = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_kjt_unref);
  for (RwKeyedJaggedTensor *batch; rw_batch_reader_next (reader, &batch, error);
       g_ptr_array_add (batches, batch))
    if (batch == NULL)
      return g_steal_pointer (&batches);
  return NULL;
}
