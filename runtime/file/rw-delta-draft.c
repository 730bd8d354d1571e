#include "runtime/file/rw-delta-draft.h"

#include "runtime/file/rw-blob.h"

/* A read from a source may cross into Python or reach a GPU, so rows that lie near one another are
 * read together, with those between them. */
#define LONGEST_GAP_BYTES ((gsize) 32 << 10)
#define LONGEST_READ_BYTES ((gsize) 1 << 20)

/* Holds the room of a revision that is not yet known. */
#define UNNAMED "00000000000000000000000000000000"

static gsize
count_words (const RwWeight *weight)
{
  return rw_divide_up (weight->rows.n_rows, 64);
}

RwDeltaDraft *
rw_delta_draft_new (const RwModel *model, GError **error)
{
  const GPtrArray *weights = model->tables.weights;
  g_autoptr (RwDeltaDraft) self = g_new (RwDeltaDraft, 1);
  *self = (RwDeltaDraft){ model, g_new0 (guint64 *, weights->len) };
  for (guint i = 0; i < weights->len; i++)
    if ((self->marks[i] = g_try_new0 (guint64, count_words (weights->pdata[i]))) == NULL)
      return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory to note which rows change");
  return g_steal_pointer (&self);
}

void
rw_delta_draft_free (RwDeltaDraft *self)
{
  for (guint i = 0; i < self->model->tables.weights->len; i++)
    g_free (self->marks[i]);
  g_free ((gpointer) self->marks);
  g_free (self);
}

void
rw_delta_draft_compare (RwDeltaDraft *self, const RwWeight *weight, const RwRows *old,
                        const RwRows *new)
{
  gsize row_bytes = rw_row_bytes (old->format, old->dim);
  for (guint64 row = 0; row < old->n_rows; row++)
    if (memcmp (old->data + row * old->stride, new->data + row *new->stride, row_bytes) != 0)
      rw_delta_draft_mark (self, weight, row);
}

static gsize
count_marks (const RwDeltaDraft *self, const RwWeight *weight)
{
  gsize count = 0;
  for (gsize i = 0; i < count_words (weight); i++)
    count += __builtin_popcountll (self->marks[weight->place][i]);
  return count;
}

static void
list_marks (const RwDeltaDraft *self, const RwWeight *weight, gint64 *ids)
{
  for (gsize i = 0; i < count_words (weight); i++)
    for (guint64 word = self->marks[weight->place][i]; word != 0; word &= word - 1)
      *ids++ = (gint64) (i * 64 + __builtin_ctzll (word));
}

/* Reads the rows that are in `row_numbers`, as if they were a weight of their own. */
typedef struct
{
  RwRowReader parent;
  const RwRowReader *all;
  guint8 *span;
} MarkedReader;

static gboolean
read_marked_rows (const RwRowReader *reader, guint64 first_row, gsize n_rows, guint8 *rows,
                  GError **error)
{
  const MarkedReader *self = (const MarkedReader *) reader;
  gsize row_bytes = rw_row_bytes (reader->format, reader->weight->rows.dim);
  for (const gint64 *id = reader->row_numbers + first_row, *end = id + n_rows; id < end;)
    {
      const gint64 first = *id, *last = id;
      while (last + 1 < end && (last[1] - *last) * row_bytes <= LONGEST_GAP_BYTES
             && (last[1] - first) * row_bytes <= LONGEST_READ_BYTES)
        last++;
      if (!self->all->read (self->all, first, *last - first + 1, self->span, error))
        return FALSE;
      for (; id <= last; id++)
        rows = mempcpy (rows, self->span + (*id - first) * row_bytes, row_bytes);
    }
  return TRUE;
}

static gboolean
give_ids (gpointer ids, RwRowSink sink, gpointer sink_data, GError **error)
{
  return sink (ids, sink_data, error);
}

static gboolean
write_pair (const RwDeltaDraft *self, const RwWeight *weight, RwBlob *pair, const RwRowReader *all,
            RwOutputFile *file, GError **error)
{
  RwWeight marked
      = { .name = weight->name, .rows = { .n_rows = pair->rows, .dim = weight->rows.dim } };
  g_autofree gint64 *ids = rw_try_allocate (pair->rows, sizeof *ids, error);
  if (ids == NULL)
    return FALSE;
  list_marks (self, weight, ids);
  if (all->expect != NULL && !all->expect (all, ids, pair->rows, error))
    return FALSE;

  /* RW_MAX_DIM bounds this. */
  g_autofree guint8 *span
      = g_malloc (LONGEST_READ_BYTES + rw_row_bytes (all->format, marked.rows.dim));
  MarkedReader reader
      = { { &marked, all->origin, all->format, read_marked_rows, ids, NULL }, all, span };
  RwRows id_rows = { (const guint8 *) ids, pair->rows, 1, sizeof *ids, RW_ROW_INT64 };
  return rw_blob_write_from (&pair[0], give_ids, &id_rows, file, error)
         && rw_blob_write (&pair[1], &reader.parent, NULL, file, error);
}

static RwBlob
describe_rows (const char *name, RwWeightKind kind, gsize n_rows, gsize dim, RwRowFormat format)
{
  gint64 stride = (gint64) rw_row_bytes (format, dim);
  return (RwBlob){
    .name = rw_string (name),
    .kind = kind,
    .rows = (gint64) n_rows,
    .dim = (gint32) dim,
    .layout = (RwRowLayout) format,
    .row_stride = stride,
    .bytes = (gint64) n_rows * stride,
  };
}

/* @changed gains the weight of each pair of blobs. */
static gboolean
plan_pairs (const RwDeltaDraft *self, RwBlobList *blobs, GPtrArray *changed, RwArena *arena,
            GError **error)
{
  const GPtrArray *weights = self->model->tables.weights;
  if (!RW_LIST_ALLOCATE (blobs, (gsize) 2 * weights->len, arena, error))
    return FALSE;

  blobs->length = 0;
  for (guint i = 0; i < weights->len; i++)
    {
      RwWeight *weight = weights->pdata[i];
      gsize count = count_marks (self, weight);
      if (count == 0)
        continue;
      blobs->items[blobs->length++]
          = describe_rows (weight->name, RW_WEIGHT_KIND_ID_MAP, count, 1, RW_ROW_INT64);
      blobs->items[blobs->length++] = describe_rows (weight->name, weight->kind, count,
                                                     weight->rows.dim, weight->rows.format);
      g_ptr_array_add (changed, weight);
    }
  return TRUE;
}

gboolean
rw_delta_draft_write (RwDeltaDraft *self, const char *path, RwDeltaContents *contents,
                      GError **error)
{
  const RwManifest *base = self->model->manifest;
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GPtrArray) changed = g_ptr_array_new ();
  RwDelta delta = { .follows = rw_string (contents->follows) };
  RwManifest manifest = {
    .model_id = base->model_id,
    .config = base->config,
    .recorded_device = base->recorded_device,
    .part = RW_MODEL_PART_DELTA,
    .delta = &delta,
    .revision = rw_string (UNNAMED),
    .has = { .part = true, .revision = true },
  };
  if (!rw_model_list_blobs (self->model, arena, &manifest.blobs, error)
      || !plan_pairs (self, &delta.blobs, changed, arena, error)
      || !rw_format_lay_out (&manifest, error))
    return FALSE;

  g_autoptr (RwOutputFile) file
      = rw_output_file_new (path, &rw_model_file_kind, manifest.file_bytes, contents->progress,
                            contents->user_data, error);
  gboolean ok = file != NULL;
  for (gsize i = 0; ok && i < changed->len; i++)
    {
      const RwWeight *weight = changed->pdata[i];
      ok = write_pair (self, weight, &delta.blobs.items[2 * i],
                       contents->readers->pdata[weight->place], file, error);
    }
  if (!ok || (*contents->makes.id == '\0' && !rw_format_hash (&manifest, &contents->makes, error)))
    return FALSE;

  manifest.revision = rw_string (contents->makes.id);
  g_autoptr (GBytes) head = rw_format_encode_head (&manifest, error);
  if (head == NULL || !rw_output_file_pad (file, manifest.file_bytes, error)
      || !rw_output_file_commit (file, head, error))
    return FALSE;

  for (guint i = 0; i < changed->len; i++)
    memset (self->marks[((RwWeight *) changed->pdata[i])->place], 0,
            count_words (changed->pdata[i]) * sizeof (guint64));
  return TRUE;
}
