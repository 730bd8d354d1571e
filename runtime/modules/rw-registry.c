/* Finding the serializer for a typename: ours, or one that the user registered. */
#include "modules.rw.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <dlfcn.h>
#include <pthread.h>

/* modules.rw.c defines it. Its header is public, and so leaves it out. */
extern const RwSerializerInterface *const rw_modules_serializers[];

/* Not a GMutex, which ThreadSanitizer cannot follow. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static GPtrArray *registry;

static void
lock_registry (void)
{
  pthread_mutex_lock (&registry_lock);
  if (registry != NULL)
    return;

  registry = g_ptr_array_new ();
  for (const RwSerializerInterface *const *ours = rw_modules_serializers; *ours != NULL; ours++)
    g_ptr_array_add (registry, (gpointer) *ours);
}

gboolean
rw_serializer_has_type_name (const RwSerializerInterface *self, const char *name)
{
  const char *last_dot = strrchr (self->type_name, '.');
  return g_str_equal (name, self->type_name)
         || (last_dot != NULL && g_str_equal (name, last_dot + 1));
}

/* A full typename beats a class name; between class names, the first registered wins. */
static const RwSerializerInterface *
find_locked (const char *type_name, RwSerializerFormat format)
{
  const RwSerializerInterface *by_class_name = NULL;
  for (guint i = 0; i < registry->len; i++)
    {
      const RwSerializerInterface *serializer = registry->pdata[i];
      if (serializer->format != format || !rw_serializer_has_type_name (serializer, type_name))
        continue;
      if (g_str_equal (serializer->type_name, type_name))
        return serializer;
      if (by_class_name == NULL)
        by_class_name = serializer;
    }
  return by_class_name;
}

static char *
hint_locked (const char *type_name, RwSerializerFormat format)
{
  RwSuggestion suggestion = { .word = type_name };
  for (guint i = 0; i < registry->len; i++)
    {
      const RwSerializerInterface *serializer = registry->pdata[i];
      const char *last_dot = strrchr (serializer->type_name, '.');
      if (serializer->format != format)
        continue;
      rw_suggestion_consider (&suggestion, serializer->type_name);
      if (last_dot != NULL)
        rw_suggestion_consider (&suggestion, last_dot + 1);
    }
  return rw_suggestion_to_hint (&suggestion);
}

const RwSerializerInterface *
rw_serializer_find (const char *type_name, RwSerializerFormat format, GError **error)
{
  g_return_val_if_fail (type_name != NULL, NULL);

  lock_registry ();
  const RwSerializerInterface *serializer = find_locked (type_name, format);
  g_autofree char *hint = serializer == NULL ? hint_locked (type_name, format) : NULL;
  pthread_mutex_unlock (&registry_lock);

  if (serializer == NULL)
    return rw_fail_null (error, RW_ERROR_UNSUPPORTED, "unknown typename '%s'%s", type_name, hint);
  return serializer;
}

static gboolean
is_complete (const RwSerializerInterface *serializer)
{
  return serializer->type_name != NULL && serializer->config_type != NULL
         && serializer->module_class != NULL && serializer->module_class->declare != NULL
         && serializer->serialize != NULL && serializer->deserialize != NULL;
}

/* The registry lasts as long as the process, so a plugin that it points into must never be
 * unmapped. An address on the heap or in the program itself finds no library, and needs nothing. */
static void
keep_loaded (gconstpointer address)
{
  Dl_info info;
  if (dladdr (address, &info) == 0)
    return;
  gpointer library = dlopen (info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (library != NULL)
    dlclose (library);
}

gboolean
rw_serializer_register (const RwSerializerInterface *serializer, GError **error)
{
  g_return_val_if_fail (serializer != NULL && is_complete (serializer), FALSE);

  lock_registry ();
  const RwSerializerInterface *known = find_locked (serializer->type_name, serializer->format);
  if (known == NULL)
    g_ptr_array_add (registry, (gpointer) serializer);
  pthread_mutex_unlock (&registry_lock);

  if (known != NULL && known != serializer)
    return rw_fail (error, RW_ERROR_INVALID, "the typename '%s' already has a serializer",
                    serializer->type_name);

  keep_loaded (serializer);
  keep_loaded (serializer->config_type);
  keep_loaded (serializer->module_class);
  return TRUE;
}
