/* Tells apart the files of a schema that have one name, by their folders. */
#include "codegen/rw-generator.h"

/* The folders of @file below the last that it shares with all its namesakes. Those above must stay
 * out of its name, or that would change with the place of the checkout. */
static char **
find_own_folders (const RwSchema *schema, const RwIdlFile *file)
{
  g_autofree char *common = g_strconcat (file->real_folder, "/", NULL);
  RW_FOR_EACH (RwIdlFile, other, schema->files)
    if (g_str_equal (other->name, file->name))
      {
        g_autofree char *theirs = g_strconcat (other->real_folder, "/", NULL);
        gsize length = 0;
        for (gsize i = 0; common[i] != '\0' && common[i] == theirs[i]; i++)
          length = common[i] == '/' ? i + 1 : length;
        common[length] = '\0';
      }
  return g_strsplit (file->real_folder + MIN (strlen (common), strlen (file->real_folder)), "/",
                     -1);
}

/* "types" in idl/orders gives "orders_types", then "idl_orders_types". Out of folders, it waits a
 * round for the others to change, and then ends in @index. */
static const char *
lengthen_name (RwSchema *schema, const RwIdlFile *file, guint round, guint index)
{
  g_auto (GStrv) folders = find_own_folders (schema, file);
  guint depth = g_strv_length (folders);
  if (round == depth + 1)
    return file->unique_name;
  if (round > depth)
    return rw_schema_printf (schema, "%s_%u", file->unique_name, index);
  return rw_schema_printf (schema, "%s_%s", folders[depth - round], file->unique_name);
}

/* The root keeps its name, since a build has to know what will be written for it. */
void
rw_schema_name_files (RwSchema *schema)
{
  for (guint round = 1;; round++)
    {
      g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
      g_autoptr (GHashTable) shared = g_hash_table_new (g_str_hash, g_str_equal);
      RW_FOR_EACH (RwIdlFile, file, schema->files)
        if (!g_hash_table_add (seen, (gpointer) file->unique_name))
          g_hash_table_add (shared, (gpointer) file->unique_name);
      if (g_hash_table_size (shared) == 0)
        return;

      for (guint i = 0; i < schema->files->len; i++)
        {
          RwIdlFile *file = schema->files->pdata[i];
          if (file != schema->root && g_hash_table_contains (shared, file->unique_name))
            file->unique_name = lengthen_name (schema, file, round, i);
        }
    }
}
