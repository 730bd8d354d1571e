#include "runtime/base/rw-names.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"
#include "runtime/wire/rw-value.h"

static gboolean
check_string (const RwString *string, GError **error)
{
  if (string->length > 0 && memchr (string->data, '\0', string->length) != NULL)
    return rw_fail (error, RW_ERROR_INVALID, "the name '%s...' holds a NUL character",
                    string->data);
  return TRUE;
}

static gboolean
check_each (const RwDescriptor *type, const guint8 *items, gsize length, GError **error)
{
  for (gsize i = 0; i < length; i++)
    if (!rw_names_check (type, items + i * type->size, error))
      return FALSE;
  return TRUE;
}

static gboolean
check_fields (const RwDescriptor *type, const guint8 *value, GError **error)
{
  for (const RwField *field = type->fields; field < type->fields + type->n_fields; field++)
    {
      gconstpointer member = rw_field_get (field, value);
      if (member != NULL && !rw_names_check (field->type, member, error))
        return rw_fail_in (error, "%s: ", field->name);
    }
  return TRUE;
}

gboolean
rw_names_check (const RwDescriptor *type, gconstpointer value, GError **error)
{
  const RwAnyList *list = value;
  const RwAnyMap *map = value;

  switch (type->kind)
    {
    case RW_KIND_STRING:
      return check_string (value, error);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return check_each (type->element, list->items, list->length, error);
    case RW_KIND_MAP:
      return check_each (type->key, map->keys, map->length, error)
             && check_each (type->element, map->values, map->length, error);
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      return check_fields (type, value, error);
    default:
      return TRUE;
    }
}

char *
rw_names_join (const char *path, const char *name)
{
  return g_strconcat (path, *path != '\0' && *name != '\0' ? "." : "", name, NULL);
}

char *
rw_names_hint (GHashTable *names, const char *word)
{
  RwSuggestion suggestion = { .word = word };
  GHashTableIter iter;
  gpointer name;
  g_hash_table_iter_init (&iter, names);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    rw_suggestion_consider (&suggestion, name);
  return rw_suggestion_to_hint (&suggestion);
}
