#include "codegen/rw-schema.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_TEXT_SIZE ((gsize) 256 << 20)

RwSchema *
rw_schema_new (void)
{
  RwSchema *self = g_new0 (RwSchema, 1);
  self->blocks = g_ptr_array_new_with_free_func (g_free);
  self->arrays = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  self->tables = g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref);
  self->files = rw_schema_new_array (self);
  self->side_files = rw_schema_new_array (self);
  return self;
}

void
rw_schema_free (RwSchema *self)
{
  g_ptr_array_unref (self->tables);
  g_ptr_array_unref (self->arrays);
  g_ptr_array_unref (self->blocks);
  g_free (self);
}

gpointer
rw_schema_keep (RwSchema *self, gpointer block)
{
  g_ptr_array_add (self->blocks, block);
  return block;
}

const char *
rw_schema_keep_text (RwSchema *self, char *text)
{
  rw_schema_keep (self, text);
  self->text_size += strlen (text);
  if (self->text_size > MAX_TEXT_SIZE)
    {
      fprintf (stderr, "recwire-gen: spelling out this schema's names takes more than %zu MiB\n",
               MAX_TEXT_SIZE >> 20);
      exit (EXIT_FAILURE);
    }
  return text;
}

const char *
rw_schema_printf (RwSchema *self, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return rw_schema_keep_text (self, text);
}

GPtrArray *
rw_schema_new_array (RwSchema *self)
{
  GPtrArray *array = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  g_ptr_array_add (self->arrays, array);
  return array;
}

GHashTable *
rw_schema_new_table (RwSchema *self, GHashFunc hash, GEqualFunc equal)
{
  GHashTable *table = g_hash_table_new (hash, equal);
  g_ptr_array_add (self->tables, table);
  return table;
}

RwIdlDefinition *
rw_schema_add_definition (RwSchema *self, RwIdlFile *file, RwIdlDefinitionKind kind)
{
  RwIdlDefinition *definition = rw_schema_new_node (self, RwIdlDefinition);
  definition->kind = kind;
  definition->file = file;
  definition->members = rw_schema_new_array (self);
  g_ptr_array_add (file->definitions, definition);
  return definition;
}

const char *
rw_idl_definition_kind_name (RwIdlDefinitionKind kind)
{
  static const char *const names[] = {
    [RW_IDL_CONSTANT] = "const",  [RW_IDL_TYPEDEF] = "typedef", [RW_IDL_ENUM] = "enum",
    [RW_IDL_STRUCT] = "struct",   [RW_IDL_UNION] = "union",     [RW_IDL_EXCEPTION] = "exception",
    [RW_IDL_SERVICE] = "service",
  };
  return names[kind];
}

gboolean
rw_idl_parse_kind (const char *name, RwKind *kind)
{
  if (g_str_equal (name, "byte"))
    name = "i8";
  for (RwKind candidate = RW_KIND_BOOL; candidate <= RW_KIND_MAP; candidate++)
    if (candidate != RW_KIND_ENUM && g_str_equal (name, rw_kind_get_name (candidate)))
      {
        *kind = candidate;
        return TRUE;
      }
  return FALSE;
}

gboolean
rw_idl_is_identifier (const char *text)
{
  gsize length = strspn (text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
  return length > 0 && length <= RW_IDL_MAX_NAME_LENGTH && text[length] == '\0'
         && !g_ascii_isdigit (text[0]);
}

const RwIdlAnnotation *
rw_idl_find_annotation (const GPtrArray *annotations, const char *name)
{
  if (annotations == NULL)
    return NULL;
  RW_FOR_EACH (RwIdlAnnotation, annotation, annotations)
    if (g_str_equal (annotation->name, name))
      return annotation;
  return NULL;
}

const char *
rw_idl_annotation (const RwIdlHead *head, const char *name)
{
  const RwIdlAnnotation *annotation = rw_idl_find_annotation (head->annotations, name);
  return annotation != NULL ? annotation->value : NULL;
}

const RwIdlType *
rw_idl_type_resolve (const RwIdlType *type)
{
  while (type->definition != NULL && type->definition->kind == RW_IDL_TYPEDEF)
    type = type->definition->type;
  return type;
}

gboolean
rw_idl_type_is_container (const RwIdlType *type)
{
  return type->kind == RW_KIND_LIST || type->kind == RW_KIND_SET || type->kind == RW_KIND_MAP;
}

gboolean
rw_idl_type_is_embedded (const RwIdlType *type)
{
  return rw_idl_find_annotation (rw_idl_type_resolve (type)->annotations, "json.embedded") != NULL;
}

gboolean
rw_idl_definition_is_struct (const RwIdlDefinition *definition)
{
  return definition->kind == RW_IDL_STRUCT || definition->kind == RW_IDL_UNION
         || definition->kind == RW_IDL_EXCEPTION;
}

gboolean
rw_idl_definition_is_tuple (const RwIdlDefinition *definition)
{
  return rw_idl_annotation (&definition->head, "json.tuple") != NULL;
}

const char *
rw_idl_type_to_string (RwSchema *schema, const RwIdlType *type)
{
  type = rw_idl_type_resolve (type);
  if (type->definition != NULL)
    return type->definition->head.name;
  if (type->element == NULL)
    return rw_kind_get_name (type->kind);

  const char *element = rw_idl_type_to_string (schema, type->element);
  if (type->key == NULL)
    return rw_schema_printf (schema, "%s<%s>", rw_kind_get_name (type->kind), element);
  return rw_schema_printf (schema, "map<%s, %s>", rw_idl_type_to_string (schema, type->key),
                           element);
}

gboolean
rw_idl_field_has_flag (const RwIdlField *field)
{
  return field->requiredness == RW_IDL_OPTIONAL && !rw_kind_has_fields (field->type->kind);
}

const char *
rw_idl_field_json_key (const RwIdlField *field)
{
  const char *renamed = rw_idl_annotation (&field->head, "json.name");
  return renamed != NULL ? renamed : field->head.name;
}

gboolean
rw_idl_field_has_absent_flag (const RwSchema *schema, const RwIdlDefinition *owner,
                              const RwIdlField *field)
{
  if (!rw_idl_is_lossless (schema, owner) || owner->kind == RW_IDL_UNION
      || field->requiredness == RW_IDL_REQUIRED)
    return FALSE;
  return field->default_value != NULL
         || (field->requiredness != RW_IDL_OPTIONAL && !rw_kind_has_fields (field->type->kind));
}

guint16
rw_idl_field_flags (const RwIdlField *field)
{
  return (field->requiredness == RW_IDL_REQUIRED ? RW_FIELD_REQUIRED : 0)
         | (field->requiredness == RW_IDL_OPTIONAL ? RW_FIELD_OPTIONAL : 0)
         | (rw_idl_annotation (&field->head, "json.null") != NULL ? RW_FIELD_JSON_NULL : 0)
         | (rw_idl_annotation (&field->head, "json.pairs") != NULL ? RW_FIELD_JSON_PAIRS : 0)
         | (rw_idl_annotation (&field->head, "c.set_if_true") != NULL ? RW_FIELD_SET_IF_TRUE : 0);
}

const RwIdlEnumMember *
rw_idl_enum_find_value (const RwIdlDefinition *definition, gint64 value)
{
  return g_hash_table_lookup (definition->members_by_value, &value);
}
