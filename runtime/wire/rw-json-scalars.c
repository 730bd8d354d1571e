#include "runtime/wire/rw-json-scalars.h"

#include "runtime/wire/rw-json-print.h"
#include "runtime/wire/rw-text.h"

#define BASE64_ALPHABET G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/"

gboolean
rw_json_fail_expecting (RwBuilder *builder, const char *expected, const cJSON *node)
{
  g_autofree char *found = rw_json_describe (node);
  return rw_fault (&builder->fault, RW_ERROR_MALFORMED, "expected %s, found %s", expected, found);
}

static gboolean
read_bool (RwBuilder *builder, const cJSON *node, bool *value)
{
  *value = cJSON_IsTrue (node);
  return cJSON_IsBool (node) || rw_json_fail_expecting (builder, "true or false", node);
}

static gboolean
read_integer (RwBuilder *builder, const cJSON *node, const RwDescriptor *type, gpointer value)
{
  gint64 integer;
  if (type->kind == RW_KIND_I64 && cJSON_IsString (node))
    {
      if (!g_ascii_string_to_signed (node->valuestring, 10, G_MININT64, G_MAXINT64, &integer, NULL))
        return rw_json_fail_expecting (builder, "an integer of 64 bits", node);
    }
  else if (!rw_json_get_integer (node, &integer, &builder->fault.cause))
    return FALSE;

  rw_integer_store (type->kind, value, integer);
  if (rw_integer_load (type->kind, value) != integer)
    return rw_fault (&builder->fault, RW_ERROR_MALFORMED,
                     "%" G_GINT64_FORMAT " is out of range for %s", integer, type->name);
  return TRUE;
}

static gboolean
read_enum (RwBuilder *builder, const cJSON *node, const RwDescriptor *type, gint32 *value)
{
  if (cJSON_IsString (node))
    return rw_enum_parse (type, node->valuestring, value, &builder->fault.cause);
  if (cJSON_IsNumber (node))
    return read_integer (builder, node, type, value);
  g_autofree char *expected = g_strconcat ("a name or number of ", type->name, NULL);
  return rw_json_fail_expecting (builder, expected, node);
}

gboolean
rw_json_read_text (RwBuilder *builder, const char *text, RwString *value)
{
  char *data = rw_builder_take (builder, strlen (text) + 1, 1);
  if (data == NULL)
    return FALSE;

  gsize length = 0;
  for (; *text != '\0'; length++)
    if (*text == RW_JSON_NUL[0])
      {
        data[length] = '\0';
        text += strlen (RW_JSON_NUL);
      }
    else
      data[length] = *text++;
  data[length] = '\0';
  *value = (RwString){ data, length };
  return TRUE;
}

/* GLib's decoder would pass over anything that is not base64. The padding may be left out. */
static gboolean
read_base64 (RwBuilder *builder, const cJSON *node, RwBinary *value)
{
  static const char *const paddings[] = { "", NULL, "==", "=" };
  if (!cJSON_IsString (node))
    return rw_json_fail_expecting (builder, "base64", node);
  const char *text = node->valuestring;
  gsize n_digits = strspn (text, BASE64_ALPHABET);
  const char *padding = paddings[n_digits % 4];
  if (padding == NULL || (text[n_digits] != '\0' && strcmp (text + n_digits, padding) != 0))
    return rw_json_fail_expecting (builder, "base64", node);

  guint8 *data = rw_builder_take (builder, n_digits / 4 + 1, 3);
  if (data == NULL)
    return FALSE;
  int state = 0;
  guint saved = 0;
  gsize length = g_base64_decode_step (text, n_digits, data, &state, &saved);
  length += g_base64_decode_step (padding, strlen (padding), data + length, &state, &saved);
  *value = (RwBinary){ data, length };
  return TRUE;
}

static gboolean
read_embedded (RwBuilder *builder, const cJSON *node, RwBinary *value)
{
  RwOutput output;
  guint8 *cursor = rw_print_tree (&output, rw_output_open (&output, builder->depth_left), node);
  g_autoptr (GBytes) text = rw_output_close (&output, cursor, &builder->fault.cause);
  if (text == NULL)
    return FALSE;

  gsize length = g_bytes_get_size (text);
  guint8 *data = rw_builder_take (builder, length, 1);
  if (data == NULL)
    return FALSE;
  *value = (RwBinary){ memcpy (data, g_bytes_get_data (text, NULL), length), length };
  return TRUE;
}

static gboolean
read_uuid (RwBuilder *builder, const cJSON *node, RwUuid *value)
{
  return (cJSON_IsString (node) && rw_uuid_parse (node->valuestring, value))
         || rw_json_fail_expecting (builder, "a uuid of 8-4-4-4-12 hex digits", node);
}

gboolean
rw_json_read_scalar (RwBuilder *builder, const cJSON *node, const RwDescriptor *type,
                     gpointer value)
{
  switch (type->kind)
    {
    case RW_KIND_BOOL:
      return read_bool (builder, node, value);
    case RW_KIND_DOUBLE:
      return rw_json_get_double (node, value, &builder->fault.cause);
    case RW_KIND_STRING:
      return cJSON_IsString (node) ? rw_json_read_text (builder, node->valuestring, value)
                                   : rw_json_fail_expecting (builder, "a string", node);
    case RW_KIND_BINARY:
      return type->flags & RW_DESCRIPTOR_JSON_EMBEDDED ? read_embedded (builder, node, value)
                                                       : read_base64 (builder, node, value);
    case RW_KIND_UUID:
      return read_uuid (builder, node, value);
    case RW_KIND_ENUM:
      return read_enum (builder, node, type, value);
    default:
      return read_integer (builder, node, type, value);
    }
}
