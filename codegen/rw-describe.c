#include "codegen/rw-generator.h"

typedef struct
{
  RwSchema *schema;
  GHashTable *by_definition;
  GHashTable *by_container;
} Builder;

static gpointer
allocate (const Builder *self, gsize count, gsize size)
{
  return rw_schema_keep (self->schema, g_malloc0_n (count, size));
}

static const RwDescriptor *
describe (const Builder *self, const RwIdlType *type)
{
  static const RwDescriptor *const built_in[] = {
    [RW_KIND_BOOL] = &rw_bool_descriptor,     [RW_KIND_I8] = &rw_i8_descriptor,
    [RW_KIND_I16] = &rw_i16_descriptor,       [RW_KIND_I32] = &rw_i32_descriptor,
    [RW_KIND_I64] = &rw_i64_descriptor,       [RW_KIND_DOUBLE] = &rw_double_descriptor,
    [RW_KIND_STRING] = &rw_string_descriptor, [RW_KIND_BINARY] = &rw_binary_descriptor,
    [RW_KIND_UUID] = &rw_uuid_descriptor,
  };
  type = rw_idl_type_resolve (type);
  if (type->definition != NULL)
    return g_hash_table_lookup (self->by_definition, type->definition);
  if (!rw_idl_type_is_container (type))
    return rw_idl_type_is_embedded (type) ? &rw_embedded_descriptor : built_in[type->kind];

  RwDescriptor *descriptor = g_hash_table_lookup (self->by_container, type);
  if (descriptor != NULL)
    return descriptor;

  descriptor = rw_schema_new_node (self->schema, RwDescriptor);
  *descriptor = (RwDescriptor){
    .name = rw_idl_type_to_string (self->schema, type),
    .kind = type->kind,
    .size = type->kind == RW_KIND_MAP ? sizeof (RwAnyMap) : sizeof (RwAnyList),
    .key = type->key != NULL ? describe (self, type->key) : NULL,
    .element = describe (self, type->element),
  };
  g_hash_table_insert (self->by_container, (gpointer) type, descriptor);
  return descriptor;
}

static void
start_definition (const Builder *self, const RwIdlDefinition *definition)
{
  RwDescriptor *descriptor = rw_schema_new_node (self->schema, RwDescriptor);
  descriptor->name = definition->head.name;
  g_hash_table_insert (self->by_definition, (gpointer) definition, descriptor);
  if (definition->kind != RW_IDL_ENUM)
    return;

  RwEnumValue *values = allocate (self, definition->members->len, sizeof *values);
  descriptor->kind = RW_KIND_ENUM;
  descriptor->size = sizeof (gint32);
  descriptor->values = values;
  RW_FOR_EACH (RwIdlEnumMember, member, definition->members)
    values[descriptor->n_values++] = (RwEnumValue){ member->head.name, (gint32) member->value };
}

/* No C code sees these structs, so each field simply gets an aligned slot, its flags after it. */
static void
lay_out_struct (const Builder *self, const RwIdlDefinition *definition)
{
  const guint32 alignment = sizeof (gint64);
  RwDescriptor *descriptor = g_hash_table_lookup (self->by_definition, definition);
  RwField *fields = allocate (self, definition->members->len, sizeof *fields);
  guint32 offset = 0;

  RW_FOR_EACH (RwIdlField, field, definition->members)
    {
      const RwDescriptor *type = describe (self, field->type);
      guint32 size = rw_kind_has_fields (field->type->kind) ? sizeof (gpointer) : type->size;
      gboolean may_be_absent = rw_idl_field_has_absent_flag (self->schema, definition, field);
      guint32 n_flags = rw_idl_field_has_flag (field) + may_be_absent;
      fields[descriptor->n_fields++] = (RwField){
        .name = field->head.name,
        .json_name = rw_idl_annotation (&field->head, "json.name"),
        .type = type,
        .offset = offset,
        .has_offset = offset + size,
        .id = (gint16) field->id,
        .flags = rw_idl_field_flags (field),
        .absent_offset = may_be_absent ? offset + size + n_flags - 1 : 0,
      };
      offset += (size + n_flags + alignment - 1) / alignment * alignment;
    }

  descriptor->kind = definition->kind == RW_IDL_UNION ? RW_KIND_UNION : RW_KIND_STRUCT;
  descriptor->flags = rw_idl_definition_is_tuple (definition) ? RW_DESCRIPTOR_JSON_TUPLE : 0;
  if (rw_idl_is_lossless (self->schema, definition))
    {
      descriptor->flags |= RW_DESCRIPTOR_LOSSLESS;
      descriptor->kept_offset = offset;
      offset += sizeof (RwKept);
    }
  descriptor->size = MAX (offset, 1);
  descriptor->fields = fields;
}

static void store (const Builder *self, const RwDescriptor *type, const RwIdlValue *value,
                   gpointer slot);

static gpointer
store_array (const Builder *self, const RwDescriptor *type, const GPtrArray *values)
{
  char *items = allocate (self, values->len, type->size);
  for (gsize i = 0; i < values->len; i++)
    store (self, type, values->pdata[i], items + i * type->size);
  return items;
}

static void
store_field (const Builder *self, const RwField *field, const RwIdlValue *value, char *owner)
{
  gpointer slot = owner + field->offset;
  if (rw_field_is_pointer (field))
    slot = *(gpointer *) slot = allocate (self, 1, field->type->size);
  else if ((field->flags & RW_FIELD_OPTIONAL) != 0)
    owner[field->has_offset] = true;
  store (self, field->type, value, slot);
}

static void
store_struct (const Builder *self, const RwDescriptor *type, const RwIdlValue *value, char *owner)
{
  const RwField *field = type->fields;
  for (guint i = 0; i < value->fields->len; i++)
    {
      while (field->id != ((RwIdlField *) value->fields->pdata[i])->id)
        field++;
      store_field (self, field, value->items->pdata[i], owner);
    }
}

static void
store (const Builder *self, const RwDescriptor *type, const RwIdlValue *value, gpointer slot)
{
  switch (type->kind)
    {
    case RW_KIND_BOOL:
      *(bool *) slot = value->integer != 0;
      break;
    case RW_KIND_I8:
    case RW_KIND_I16:
    case RW_KIND_I32:
    case RW_KIND_I64:
    case RW_KIND_ENUM:
      rw_integer_store (type->kind, slot, value->integer);
      break;
    case RW_KIND_DOUBLE:
      *(double *) slot = value->real;
      break;
    case RW_KIND_STRING:
      *(RwString *) slot = (RwString){ value->text, value->length };
      break;
    case RW_KIND_BINARY:
      *(RwBinary *) slot = (RwBinary){ (const guint8 *) value->text, value->length };
      break;
    case RW_KIND_UUID:
      memcpy (slot, value->text, sizeof (RwUuid));
      break;
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      store_struct (self, type, value, slot);
      break;
    case RW_KIND_MAP:
      *(RwAnyMap *) slot
          = (RwAnyMap){ store_array (self, type->key, value->keys),
                        store_array (self, type->element, value->items), value->items->len };
      break;
    default:
      *(RwAnyList *) slot
          = (RwAnyList){ store_array (self, type->element, value->items), value->items->len };
    }
}

static void
fill_defaults (const Builder *self, const RwIdlDefinition *definition)
{
  RwDescriptor *descriptor = g_hash_table_lookup (self->by_definition, definition);
  char *defaults = allocate (self, 1, descriptor->size);
  for (guint i = 0; i < definition->members->len; i++)
    {
      const RwIdlField *field = definition->members->pdata[i];
      if (field->default_value != NULL)
        store_field (self, &descriptor->fields[i], field->default_value, defaults);
    }
  descriptor->defaults = defaults;
}

const RwDescriptor *
rw_describe_type (RwSchema *schema, const RwIdlType *type)
{
  Builder builder = { schema, rw_schema_new_table (schema, NULL, NULL),
                      rw_schema_new_table (schema, NULL, NULL) };

  /* Pass by pass, since following references could recurse once for each struct in the schema. */
  RW_FOR_EACH (RwIdlFile, file, schema->files)
    {
      RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
        if (definition->kind == RW_IDL_ENUM)
          start_definition (&builder, definition);
      RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
        start_definition (&builder, definition);
      RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
        lay_out_struct (&builder, definition);
      RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
        if (definition->kind != RW_IDL_UNION)
          fill_defaults (&builder, definition);
    }
  return describe (&builder, type);
}
