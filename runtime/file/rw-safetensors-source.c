/* A safetensors file, or a sharded set of them, as a source of weights. */

#include "runtime/base/rw-names.h"
#include "runtime/file/rw-safetensors-file.h"
#include "runtime/wire/rw-fail.h"

/* A set may have more shards than a process may have open files. */
#define MAX_OPEN_SHARDS 64

typedef struct
{
  RwWeightSource parent;
  char *path;
  GHashTable *paths_by_tensor;
  GHashTable *files_by_path; /* those that are open */
} SafetensorsSource;

/* The file lasts until the next call. */
static RwSafetensorsFile *
ensure_file (SafetensorsSource *self, const char *path, GError **error)
{
  RwSafetensorsFile *file = g_hash_table_lookup (self->files_by_path, path);
  if (file != NULL)
    return file;

  if (g_hash_table_size (self->files_by_path) == MAX_OPEN_SHARDS)
    g_hash_table_remove_all (self->files_by_path);
  file = rw_safetensors_file_open (path, error);
  if (file != NULL)
    g_hash_table_insert (self->files_by_path, file->path, file);
  return file;
}

static const RwSafetensorsEntry *
find_entry (SafetensorsSource *self, const char *name, RwSafetensorsFile **file, GError **error)
{
  const char *path = g_hash_table_lookup (self->paths_by_tensor, name);
  if (path == NULL)
    return rw_fail_null (error, RW_ERROR_NOT_FOUND, "%s: the weight '%s' is missing", self->path,
                         name);

  *file = ensure_file (self, path, error);
  if (*file == NULL)
    return NULL;
  const RwSafetensorsEntry *entry = g_hash_table_lookup ((*file)->entries, name);
  if (entry == NULL)
    return rw_fail_null (error, RW_ERROR_NOT_FOUND,
                         "%s: the weight '%s' is missing, though %s puts it there", path, name,
                         self->path);
  return entry;
}

static gboolean
describe_tensor (RwWeightSource *source, const char *name, RwTensorInfo *info, GError **error)
{
  RwSafetensorsFile *file;
  const RwSafetensorsEntry *entry = find_entry ((SafetensorsSource *) source, name, &file, error);
  if (entry == NULL)
    return FALSE;
  if (!rw_safetensors_dtype_parse (entry->dtype.data, &info->dtype))
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%s: the weight '%s' is %s, not F32, F16, BF16, U8 or I64", file->path, name,
                    entry->dtype.data);

  info->n_dims = entry->shape.length;
  for (gsize i = 0; i < MIN (info->n_dims, G_N_ELEMENTS (info->dims)); i++)
    info->dims[i] = entry->shape.items[i];
  return TRUE;
}

static gboolean
read_tensor (RwWeightSource *source, const char *name, guint64 offset, gsize size, gpointer buffer,
             GError **error)
{
  RwSafetensorsFile *file;
  const RwSafetensorsEntry *entry = find_entry ((SafetensorsSource *) source, name, &file, error);
  if (entry == NULL)
    return FALSE;

  guint64 begin = entry->data_offsets.items[0], n_bytes = entry->data_offsets.items[1] - begin;
  if (offset > n_bytes || size > n_bytes - offset)
    return rw_fail (error, RW_ERROR_SHAPE, "%s: cannot read past the end of '%s'", file->path,
                    name);
  return rw_input_file_read (file->file, file->data_start + begin + offset, size, buffer, error)
         || rw_fail_in (error, "%s: ", file->path);
}

static void
free_source (RwWeightSource *source)
{
  SafetensorsSource *self = (SafetensorsSource *) source;
  g_hash_table_unref (self->files_by_path);
  g_hash_table_unref (self->paths_by_tensor);
  g_free ((gpointer) source->keys);
  g_free (self->path);
  g_free (self);
}

static void
list_tensors (SafetensorsSource *self, const RwSafetensorsFile *file)
{
  GHashTableIter iter;
  gpointer name;
  g_hash_table_iter_init (&iter, file->entries);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    if (!g_hash_table_contains (self->paths_by_tensor, name))
      g_hash_table_insert (self->paths_by_tensor, g_strdup (name), g_strdup (file->path));
}

static gboolean
list_own_tensors (SafetensorsSource *self, GError **error)
{
  const RwSafetensorsFile *file = ensure_file (self, self->path, error);
  if (file != NULL)
    list_tensors (self, file);
  return file != NULL;
}

static const RwSafetensorsIndex *
read_index (const char *path, RwArena *arena, GError **error)
{
  g_autoptr (RwInputFile) file = rw_input_file_open (path, error);
  if (file == NULL)
    return NULL;
  if (file->size > RW_SAFETENSORS_MAX_HEADER_BYTES)
    return rw_fail_null (error, RW_ERROR_LIMIT, "an index is limited to %d MB",
                         RW_SAFETENSORS_MAX_HEADER_BYTES / 1000000);

  g_autoptr (GBytes) text = rw_input_file_load (file, 0, file->size, error);
  if (text == NULL)
    return NULL;
  g_autoptr (RwJson) json = rw_json_parse (g_bytes_get_data (text, NULL), file->size, error);
  if (json == NULL)
    return NULL;

  rw_safetensors_drop_unknown_keys (json->root, (const char *[]){ "weight_map", NULL });
  const RwSafetensorsIndex *index
      = rw_decode_json_node (&rw_safetensors_index_descriptor, json, json->root, arena, error);
  return index != NULL && rw_names_check (&rw_safetensors_index_descriptor, index, error) ? index
                                                                                          : NULL;
}

/* An index lists only one name of tied tensors. The shard that holds that one knows the others. */
static void
list_tied_tensors (SafetensorsSource *self)
{
  g_autoptr (GHashTable) paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GList) listed = g_hash_table_get_values (self->paths_by_tensor);
  for (const GList *link = listed; link != NULL; link = link->next)
    {
      /* A shard that cannot be read is reported if a weight in it is needed. */
      const RwSafetensorsFile *file = g_hash_table_add (paths, g_strdup (link->data))
                                          ? ensure_file (self, link->data, NULL)
                                          : NULL;
      if (file != NULL)
        list_tensors (self, file);
    }
}

static gboolean
list_indexed_tensors (SafetensorsSource *self, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwSafetensorsIndex *index = read_index (self->path, arena, error);
  if (index == NULL)
    return rw_fail_in (error, "%s: ", self->path);

  g_autofree char *folder = g_path_get_dirname (self->path);
  for (gsize i = 0; i < index->weight_map.length; i++)
    {
      const char *shard = index->weight_map.values[i].data;
      g_auto (GStrv) steps = g_strsplit (shard, "/", -1);
      if (g_path_is_absolute (shard) || g_strv_contains ((const char *const *) steps, ".."))
        return rw_fail (error, RW_ERROR_INVALID, "%s: the shard '%s' is outside the index's folder",
                        self->path, shard);
      g_hash_table_insert (self->paths_by_tensor, g_strdup (index->weight_map.keys[i].data),
                           g_build_filename (folder, shard, NULL));
    }
  list_tied_tensors (self);
  return TRUE;
}

/* Returns: (nullable): the index in @folder, or else its only safetensors file. */
static char *
find_in_folder (const char *folder, GError **error)
{
  static const char *const endings[] = { ".safetensors.index.json", ".safetensors" };
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  for (gsize i = 0; listing != NULL && i < G_N_ELEMENTS (endings); i++)
    {
      g_autofree char *found = NULL;
      g_dir_rewind (listing);
      for (const char *name; (name = g_dir_read_name (listing)) != NULL;)
        {
          if (*name == '.' || !g_str_has_suffix (name, endings[i]))
            continue;
          if (found != NULL)
            return rw_fail_null (error, RW_ERROR_INVALID,
                                 "%s has several %s files; name one, or if ranks wrote them, give "
                                 "the folder to recwire.export in Python",
                                 folder, endings[i]);
          found = g_build_filename (folder, name, NULL);
        }
      if (found != NULL)
        return g_steal_pointer (&found);
    }
  return rw_fail_null (error, RW_ERROR_NOT_FOUND,
                       "%s is a directory with no safetensors; if it is a "
                       "torch.distributed.checkpoint, give it to recwire.export in Python",
                       folder);
}

RwWeightSource *
rw_safetensors_open (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autofree char *found = NULL;
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      path = found = find_in_folder (path, error);
      if (found == NULL)
        return NULL;
    }

  SafetensorsSource *self = g_new (SafetensorsSource, 1);
  self->path = g_strdup (path);
  self->paths_by_tensor = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->files_by_path = g_hash_table_new_full (g_str_hash, g_str_equal, NULL,
                                               (GDestroyNotify) rw_safetensors_file_close);
  self->parent = (RwWeightSource){
    .label = self->path, .describe = describe_tensor, .read = read_tensor, .free = free_source
  };
  g_autoptr (RwWeightSource) source = &self->parent;

  const char *extension = strrchr (path, '.');
  gboolean is_index = extension != NULL && g_ascii_strcasecmp (extension, ".json") == 0;
  if (!(is_index ? list_indexed_tensors (self, error) : list_own_tensors (self, error)))
    return NULL;
  source->keys = (const char **) g_hash_table_get_keys_as_array (self->paths_by_tensor, NULL);
  return g_steal_pointer (&source);
}

GHashTable *
rw_safetensors_source_get_tensors (RwWeightSource *source)
{
  return source->describe == describe_tensor ? ((SafetensorsSource *) source)->paths_by_tensor
                                             : NULL;
}
