#include "runtime/file/rw-safetensors-file.h"

#include "runtime/base/rw-memory.h"
#include "runtime/base/rw-names.h"

/* A file may hold tensors of other types too; they are placed, but never read. */
static const struct
{
  const char *name;
  DLDataType dtype;
} weight_dtypes[] = {
  { "F32", { kDLFloat, 32, 1 } }, { "F16", { kDLFloat, 16, 1 } }, { "BF16", { kDLBfloat, 16, 1 } },
  { "U8", { kDLUInt, 8, 1 } },    { "I64", { kDLInt, 64, 1 } },
};

gboolean
rw_safetensors_dtype_parse (const char *name, DLDataType *dtype)
{
  for (gsize i = 0; i < G_N_ELEMENTS (weight_dtypes); i++)
    if (g_str_equal (name, weight_dtypes[i].name))
      {
        *dtype = weight_dtypes[i].dtype;
        return TRUE;
      }
  return FALSE;
}

const char *
rw_safetensors_dtype_get_name (DLDataType dtype)
{
  for (gsize i = 0; i < G_N_ELEMENTS (weight_dtypes); i++)
    if (dtype.code == weight_dtypes[i].dtype.code && dtype.bits == weight_dtypes[i].dtype.bits)
      return weight_dtypes[i].name;
  g_return_val_if_reached (NULL);
}

static gboolean
check_entry (const RwSafetensorsEntry *entry, GError **error)
{
  const gint64 *offsets = entry->data_offsets.items;
  if (entry->data_offsets.length != 2 || offsets[0] < 0 || offsets[1] < offsets[0])
    return rw_fail (error, RW_ERROR_MALFORMED, "data_offsets is not a begin and an end");

  DLDataType dtype;
  if (!rw_safetensors_dtype_parse (entry->dtype.data, &dtype))
    return TRUE;

  gint64 n_bytes = dtype.bits / 8;
  for (gsize i = 0; i < entry->shape.length; i++)
    if (entry->shape.items[i] < 0
        || __builtin_mul_overflow (n_bytes, entry->shape.items[i], &n_bytes))
      return rw_fail (error, RW_ERROR_MALFORMED, "its shape is negative or too large");
  if (n_bytes != offsets[1] - offsets[0])
    return rw_fail (error, RW_ERROR_MALFORMED,
                    "its shape takes %" G_GINT64_FORMAT
                    " bytes, but its data_offsets span %" G_GINT64_FORMAT,
                    n_bytes, offsets[1] - offsets[0]);
  return TRUE;
}

static gboolean
read_header_length (const RwInputFile *file, guint64 *length, GError **error)
{
  char start[sizeof *length + 1];
  if (!rw_input_file_read (file, 0, sizeof start, start, error))
    return FALSE;

  memcpy (length, start, sizeof *length);
  char first = start[sizeof *length];
  if (*length > RW_SAFETENSORS_MAX_HEADER_BYTES || (first != '{' && !g_ascii_isspace (first)))
    return rw_fail (error, RW_ERROR_MALFORMED, "not a safetensors file%s",
                    *start == '{'
                        ? "; an index's name must end in .json"
                        : "; if torch.save wrote it, give it to recwire.export in Python");
  if (*length > file->size - sizeof *length)
    return rw_fail (error, RW_ERROR_CORRUPT, "truncated: it ends inside its header");
  return TRUE;
}

void
rw_safetensors_drop_unknown_keys (cJSON *object, const char *const *known)
{
  for (cJSON *member = cJSON_IsObject (object) ? object->child : NULL, *next; member != NULL;
       member = next)
    {
      next = member->next;
      if (!g_strv_contains (known, member->string))
        cJSON_Delete (cJSON_DetachItemViaPointer (object, member));
    }
}

static gboolean
read_entries (RwSafetensorsFile *self, const RwJson *json, GError **error)
{
  for (cJSON *entry = json->root->child; entry != NULL; entry = entry->next)
    rw_safetensors_drop_unknown_keys (entry,
                                      (const char *[]){ "dtype", "shape", "data_offsets", NULL });
  const RwSafetensorsHeader *header = rw_decode_json_node (&rw_safetensors_header_descriptor, json,
                                                           json->root, self->arena, error);
  if (header == NULL || !rw_names_check (&rw_safetensors_header_descriptor, header, error))
    return rw_fail_in (error, "header: ");

  for (gsize i = 0; i < header->length; i++)
    {
      if (!check_entry (&header->values[i], error))
        return rw_fail_in (error, "tensor '%s': ", header->keys[i].data);
      g_hash_table_insert (self->entries, (gpointer) header->keys[i].data, &header->values[i]);
    }
  return TRUE;
}

static int
compare_places (gconstpointer first, gconstpointer second)
{
  const gint64 *a = ((const RwSafetensorsEntry *) first)->data_offsets.items;
  const gint64 *b = ((const RwSafetensorsEntry *) second)->data_offsets.items;
  int deciding = a[0] != b[0] ? 0 : 1;
  return (a[deciding] > b[deciding]) - (a[deciding] < b[deciding]);
}

static gboolean
check_tiling (const RwSafetensorsFile *self, GError **error)
{
  g_autoptr (GList) entries = g_list_sort (g_hash_table_get_values (self->entries), compare_places);
  gint64 end = 0;
  for (const GList *link = entries; link != NULL; link = link->next)
    {
      const gint64 *offsets = ((const RwSafetensorsEntry *) link->data)->data_offsets.items;
      if (offsets[0] != end)
        return rw_fail (error, RW_ERROR_MALFORMED,
                        "its tensors %s at data offset %" G_GINT64_FORMAT,
                        offsets[0] < end ? "overlap" : "leave a gap", MIN (offsets[0], end));
      end = offsets[1];
    }

  return rw_input_file_check_size (self->file, self->data_start + end, error);
}

/* Of tensors that are tied, a writer keeps one, and gives its name as the metadata of the others.
 */
static gboolean
add_tied_entries (RwSafetensorsFile *self, const cJSON *metadata, GError **error)
{
  for (const cJSON *note = cJSON_IsObject (metadata) ? metadata->child : NULL; note != NULL;
       note = note->next)
    {
      gpointer kept
          = cJSON_IsString (note) ? g_hash_table_lookup (self->entries, note->valuestring) : NULL;
      if (kept == NULL || g_hash_table_contains (self->entries, note->string))
        continue;
      RwString name;
      if (!rw_arena_format (self->arena, &name, error, "%s", note->string))
        return FALSE;
      g_hash_table_insert (self->entries, (gpointer) name.data, kept);
    }
  return TRUE;
}

static gboolean
read_header (RwSafetensorsFile *self, GError **error)
{
  guint64 length;
  if (!read_header_length (self->file, &length, error))
    return FALSE;
  self->data_start = sizeof length + length;

  g_autoptr (GBytes) text = rw_input_file_load (self->file, sizeof length, length, error);
  if (text == NULL)
    return FALSE;
  g_autoptr (RwJson) json = rw_json_parse (g_bytes_get_data (text, NULL), length, error);
  if (json == NULL)
    return rw_fail_in (error, "header: ");

  cJSON *metadata = cJSON_DetachItemFromObjectCaseSensitive (json->root, "__metadata__");
  gboolean ok = read_entries (self, json, error) && check_tiling (self, error)
                && add_tied_entries (self, metadata, error);
  cJSON_Delete (metadata);
  return ok;
}

RwSafetensorsFile *
rw_safetensors_file_open (const char *path, GError **error)
{
  g_autoptr (RwSafetensorsFile) self = g_new (RwSafetensorsFile, 1);
  *self = (RwSafetensorsFile){
    .path = g_strdup (path),
    .file = rw_input_file_open (path, error),
    .arena = rw_arena_new (),
    .entries = g_hash_table_new (g_str_hash, g_str_equal),
  };
  if (self->file == NULL || !read_header (self, error))
    return rw_fail_in_null (error, "%s: ", path);
  return g_steal_pointer (&self);
}

void
rw_safetensors_file_close (RwSafetensorsFile *self)
{
  g_hash_table_unref (self->entries);
  rw_arena_free (self->arena);
  g_clear_pointer (&self->file, rw_input_file_close);
  g_free (self->path);
  g_free (self);
}
