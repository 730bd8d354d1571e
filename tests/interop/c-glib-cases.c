#include "tests/interop/c-glib-cases.h"

#include <string.h>

const CGlibCase *
find_c_glib_case (const char *name)
{
  const CGlibCase *lists[]
      = { c_glib_module_cases, c_glib_everything_cases, c_glib_evolution_cases };
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (const CGlibCase *each = lists[i]; each->name != NULL; each++)
      if (g_str_equal (each->name, name))
        return each;
  g_error ("no case is called %s", name);
}

ThriftStruct *
build_c_glib_case (const CGlibCase *self)
{
  ThriftStruct *value = g_object_new (self->get_type (), NULL);
  self->fill (value);
  return value;
}

gboolean
array_holds (GArray *array, gconstpointer items, gsize size)
{
  return (gsize) array->len * g_array_get_element_size (array) == size
         && memcmp (array->data, items, size) == 0;
}

void
append_strings (GPtrArray *array, const char *const *strings)
{
  for (; *strings != NULL; strings++)
    g_ptr_array_add (array, g_strdup (*strings));
}

gboolean
holds_strings (const GPtrArray *array, const char *const *strings)
{
  for (guint i = 0; i < array->len; i++)
    if (strings[i] == NULL || !is_text (array->pdata[i], strings[i]))
      return FALSE;
  return strings[array->len] == NULL;
}

gpointer
append_new (GPtrArray *array, GType type)
{
  gpointer item = g_object_new (type, NULL);
  g_ptr_array_add (array, item);
  return item;
}

GByteArray *
new_bytes (const char *data, guint size)
{
  return g_byte_array_append (g_byte_array_new (), (const guint8 *) data, size);
}

gboolean
is_bytes (const GByteArray *bytes, const char *data, guint size)
{
  return bytes != NULL && bytes->len == size
         && (size == 0 || memcmp (bytes->data, data, size) == 0);
}

gboolean
is_text (const char *text, const char *expected)
{
  return g_strcmp0 (text, expected) == 0;
}

gpointer
only_value (GHashTable *map, gconstpointer key)
{
  return map != NULL && g_hash_table_size (map) == 1 ? g_hash_table_lookup (map, key) : NULL;
}
