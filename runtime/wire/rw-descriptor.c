#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <recwire/rw-descriptor.h>

#define MOST_NAMES_LISTED 16

#define BASE_TYPE(idl_name, type_kind, CType)                        \
  {                                                                  \
    .name = (idl_name), .kind = (type_kind), .size = sizeof (CType), \
  }

const RwDescriptor rw_bool_descriptor = BASE_TYPE ("bool", RW_KIND_BOOL, bool);
const RwDescriptor rw_i8_descriptor = BASE_TYPE ("i8", RW_KIND_I8, gint8);
const RwDescriptor rw_i16_descriptor = BASE_TYPE ("i16", RW_KIND_I16, gint16);
const RwDescriptor rw_i32_descriptor = BASE_TYPE ("i32", RW_KIND_I32, gint32);
const RwDescriptor rw_i64_descriptor = BASE_TYPE ("i64", RW_KIND_I64, gint64);
const RwDescriptor rw_double_descriptor = BASE_TYPE ("double", RW_KIND_DOUBLE, double);
const RwDescriptor rw_string_descriptor = BASE_TYPE ("string", RW_KIND_STRING, RwString);
const RwDescriptor rw_binary_descriptor = BASE_TYPE ("binary", RW_KIND_BINARY, RwBinary);
const RwDescriptor rw_uuid_descriptor = BASE_TYPE ("uuid", RW_KIND_UUID, RwUuid);

const RwDescriptor rw_embedded_descriptor = {
  .name = "binary",
  .kind = RW_KIND_BINARY,
  .flags = RW_DESCRIPTOR_JSON_EMBEDDED,
  .size = sizeof (RwBinary),
};

const char *
rw_enum_get_name (const RwDescriptor *type, gint32 value)
{
  g_return_val_if_fail (type != NULL && type->kind == RW_KIND_ENUM, NULL);

  for (guint32 i = 0; i < type->n_values; i++)
    if (type->values[i].value == value)
      return type->values[i].name;
  return NULL;
}

/* An exact match wins, because two names may differ only in case. */
static const RwEnumValue *
find_enum_value (const RwDescriptor *type, const char *name)
{
  for (guint32 i = 0; i < type->n_values; i++)
    if (strcmp (type->values[i].name, name) == 0)
      return &type->values[i];
  for (guint32 i = 0; i < type->n_values; i++)
    if (g_ascii_strcasecmp (type->values[i].name, name) == 0)
      return &type->values[i];
  return NULL;
}

static char *
list_enum_names (const RwDescriptor *type)
{
  GString *names = g_string_new (NULL);
  for (guint32 i = 0; i < MIN (type->n_values, MOST_NAMES_LISTED); i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", type->values[i].name);
  if (type->n_values > MOST_NAMES_LISTED)
    g_string_append (names, ", ...");
  return g_string_free (names, FALSE);
}

gboolean
rw_enum_parse (const RwDescriptor *type, const char *name, gint32 *value, GError **error)
{
  g_return_val_if_fail (type != NULL && type->kind == RW_KIND_ENUM, FALSE);
  g_return_val_if_fail (name != NULL && value != NULL, FALSE);

  const RwEnumValue *found = find_enum_value (type, name);
  if (found != NULL)
    {
      *value = found->value;
      return TRUE;
    }

  RwSuggestion suggestion = { .word = name };
  for (guint32 i = 0; i < type->n_values; i++)
    rw_suggestion_consider (&suggestion, type->values[i].name);
  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  g_autofree char *quoted = rw_text_quote (name, strlen (name));
  g_autofree char *names = list_enum_names (type);
  return rw_fail (error, RW_ERROR_MALFORMED, "%s is not a value of %s (%s)%s", quoted, type->name,
                  names, hint);
}
