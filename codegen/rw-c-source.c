/* The generated source: descriptors, defaults, constants and serializers. */
#include "codegen/rw-c-emit.h"

static const char *
kind_enumerator (RwCWriter *self, RwKind kind)
{
  g_autofree char *upper = g_ascii_strup (rw_kind_get_name (kind), -1);
  return rw_schema_printf (self->names->schema, "RW_KIND_%s", upper);
}

/* A container's descriptor is private to the source, and named by its key. */
static const char *
descriptor_of (RwCWriter *self, const RwIdlType *type)
{
  type = rw_idl_type_resolve (type);
  if (type->definition != NULL)
    return rw_c_symbol (self->names, type->definition, "descriptor");

  const char *key = rw_c_type_key (self->names, type, TRUE);
  return rw_idl_type_is_container (type)
             ? key
             : rw_schema_printf (self->names->schema, "rw_%s_descriptor", key);
}

static void
start_descriptor (RwCWriter *self, const char *storage, const char *symbol, const char *name,
                  RwKind kind, const char *c_type)
{
  rw_c_printf (self,
               "\n%sconst RwDescriptor %s = {\n  .name = \"%.4000s\",\n  .kind = %s,\n  .size = "
               "sizeof (%s),\n",
               storage, symbol, name, kind_enumerator (self, kind), c_type);
}

static void define_containers (RwCWriter *self, const RwIdlType *type, GHashTable *defined);

static void
emit_container (RwCWriter *self, const char *storage, const char *symbol, const RwIdlType *type,
                GHashTable *defined)
{
  type = rw_idl_type_resolve (type);
  define_containers (self, type->key, defined);
  define_containers (self, type->element, defined);
  start_descriptor (self, storage, symbol, rw_idl_type_to_string (self->names->schema, type),
                    type->kind, rw_c_type (self->names, type));
  if (type->key != NULL)
    rw_c_printf (self, "  .key = &%s,\n", descriptor_of (self, type->key));
  rw_c_printf (self, "  .element = &%s,\n};\n", descriptor_of (self, type->element));
}

/* Defines the private descriptors that @type needs and that are not yet in @defined. */
static void
define_containers (RwCWriter *self, const RwIdlType *type, GHashTable *defined)
{
  if (type != NULL && rw_idl_type_is_container (type)
      && g_hash_table_add (defined, (gpointer) descriptor_of (self, type)))
    emit_container (self, "static ", descriptor_of (self, type), type, defined);
}

static void
emit_enum (RwCWriter *self, const RwIdlDefinition *definition)
{
  const char *type = rw_c_type_name (self->names, definition);
  const char *values = rw_c_symbol (self->names, definition, "values");

  rw_c_printf (self, "\nG_STATIC_ASSERT (sizeof (%s) == sizeof (gint32));\n", type);
  if (definition->members->len > 0)
    {
      rw_c_printf (self, "\nstatic const RwEnumValue %s[] = {\n", values);
      RW_FOR_EACH (RwIdlEnumMember, member, definition->members)
        rw_c_printf (self, "  { \"%s\", %s },\n", member->head.name,
                     rw_c_enumerator (self->names, definition, member));
      rw_c_printf (self, "};\n");
    }

  start_descriptor (self, "", rw_c_symbol (self->names, definition, "descriptor"),
                    definition->head.name, RW_KIND_ENUM, type);
  if (definition->members->len > 0)
    rw_c_printf (self, "  .values = %s,\n  .n_values = %u,\n", values, definition->members->len);
  rw_c_printf (self, "};\n");
}

static void
emit_field_flags (RwCWriter *self, guint16 flags)
{
  static const char *const names[]
      = { "REQUIRED", "OPTIONAL", "JSON_NULL", "JSON_PAIRS", "SET_IF_TRUE" };
  const char *separator = ",\n    .flags = ";
  for (gsize bit = 0; bit < G_N_ELEMENTS (names); bit++)
    if ((flags >> bit & 1) != 0)
      {
        rw_c_printf (self, "%sRW_FIELD_%s", separator, names[bit]);
        separator = " | ";
      }
}

static void
emit_field (RwCWriter *self, const RwIdlDefinition *definition, const RwIdlField *field)
{
  const char *owner = rw_c_type_name (self->names, definition);
  const char *member = rw_c_member (self->names, &field->head);
  const char *json_name = rw_idl_annotation (&field->head, "json.name");

  rw_c_printf (self, "  { .id = %d, .name = \"%s\", .type = &%s,\n", (int) field->id,
               field->head.name, descriptor_of (self, field->type));
  if (json_name != NULL)
    rw_c_printf (self, "    .json_name = %s,\n", rw_c_string_literal (self, json_name));
  rw_c_printf (self, "    .offset = offsetof (%s, %s)", owner, member);
  if (rw_idl_field_has_flag (field))
    rw_c_printf (self, ",\n    .has_offset = offsetof (%s, has.%s)", owner, member);
  if (rw_idl_field_has_absent_flag (self->names->schema, definition, field))
    rw_c_printf (self, ",\n    .absent_offset = offsetof (%s, absent.%s)", owner, member);
  emit_field_flags (self, rw_idl_field_flags (field));
  rw_c_printf (self, " },\n");
}

/* Past this many fields, a writer costs the compiler much and gains little. */
#define MOST_FIELDS_IN_A_WRITER 64

static gboolean
has_writers (RwCWriter *self, const RwIdlDefinition *definition)
{
  return definition->kind != RW_IDL_UNION && definition->function == NULL
         && !rw_idl_is_lossless (self->names->schema, definition) && definition->members->len > 0
         && definition->members->len <= MOST_FIELDS_IN_A_WRITER;
}

/* "rw_binary_X, rw_compact_X". They are private, and under the library's prefix to claim no name.
 */
static const char *
writers_of (RwCWriter *self, const RwIdlDefinition *definition)
{
  const char *stem = rw_c_symbol (self->names, definition, "fields");
  return rw_schema_printf (self->names->schema, "rw_binary_%s_writer, rw_compact_%s_writer", stem,
                           stem);
}

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return (int) ((*(const RwIdlField *const *) a)->id - (*(const RwIdlField *const *) b)->id);
}

static void
emit_writers (RwCWriter *self, const RwIdlDefinition *definition)
{
  g_autoptr (GPtrArray) sorted = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  RW_FOR_EACH (RwIdlField, field, definition->members)
    g_ptr_array_add (sorted, field);
  g_ptr_array_sort (sorted, compare_ids);

  rw_c_printf (self, "\nRW_DEFINE_WRITERS (%s, %s,", writers_of (self, definition),
               rw_c_symbol (self->names, definition, "fields"));
  RW_FOR_EACH (RwIdlField, field, sorted)
    {
      guint index;
      g_ptr_array_find (definition->members, field, &index);
      rw_c_printf (self, "\n  RW_WRITE (%u, %s)", index,
                   kind_enumerator (self, rw_idl_type_resolve (field->type)->kind));
    }
  rw_c_printf (self, ")\n");
}

static void
emit_struct (RwCWriter *self, const RwIdlDefinition *definition, GHashTable *defined)
{
  const char *type = rw_c_type_name (self->names, definition);
  const char *fields = rw_c_symbol (self->names, definition, "fields");
  const char *defaults = rw_c_symbol (self->names, definition, "defaults");
  gboolean is_union = definition->kind == RW_IDL_UNION;

  RW_FOR_EACH (RwIdlField, field, definition->members)
    define_containers (self, field->type, defined);
  if (definition->members->len > 0)
    {
      rw_c_printf (self, "\nstatic const RwField %s[] = {\n", fields);
      RW_FOR_EACH (RwIdlField, field, definition->members)
        emit_field (self, definition, field);
      rw_c_printf (self, "};\n");
    }
  if (rw_c_has_defaults (definition))
    {
      rw_c_printf (self, "\nstatic const %s %s = ", type, defaults);
      rw_c_emit_defaults (self, definition);
      rw_c_printf (self, ";\n");
    }

  if (has_writers (self, definition))
    emit_writers (self, definition);

  start_descriptor (self, "", rw_c_symbol (self->names, definition, "descriptor"),
                    definition->head.name, is_union ? RW_KIND_UNION : RW_KIND_STRUCT, type);
  if (rw_idl_is_lossless (self->names->schema, definition))
    rw_c_printf (
        self, "  .flags = RW_DESCRIPTOR_LOSSLESS%s,\n  .kept_offset = offsetof (%s, kept),\n",
        rw_idl_definition_is_tuple (definition) ? " | RW_DESCRIPTOR_JSON_TUPLE" : "", type);
  else if (rw_idl_definition_is_tuple (definition))
    rw_c_printf (self, "  .flags = RW_DESCRIPTOR_JSON_TUPLE,\n");
  if (definition->members->len > 0)
    rw_c_printf (self, "  .fields = %s,\n  .n_fields = %u,\n", fields, definition->members->len);

  /* A union's default is for _init() alone: in a decoded value it would be a second member. */
  if (rw_c_has_defaults (definition) && !is_union)
    rw_c_printf (self, "  .defaults = &%s,\n", defaults);
  if (has_writers (self, definition))
    rw_c_printf (self, "  .writers = { %s },\n", writers_of (self, definition));
  rw_c_printf (self, "};\n");
  rw_c_emit_struct_functions (self, definition, FALSE);
}

static void
emit_constant (RwCWriter *self, const RwIdlDefinition *constant)
{
  rw_c_printf (self, "\nconst %s %s = ", rw_c_type (self->names, constant->type),
               rw_c_constant_name (self->names, constant));
  rw_c_emit_value (self, constant->type, constant->value, 0);
  rw_c_printf (self, ";\n");
}

static void
emit_serializer (RwCWriter *self, const RwIdlDefinition *definition, const char *suffix,
                 const char *format, GString *list)
{
  const char *symbol = rw_c_module_symbol (self->names, definition, suffix);
  if (symbol == NULL)
    return;

  g_string_append_printf (list, "  &%s,\n", symbol);
  rw_c_printf (
      self,
      "\nconst RwSerializerInterface %s = {\n"
      "  .type_name = %s,\n"
      "  .format = RW_SERIALIZER_FORMAT_%s,\n"
      "  .config_type = &%s,\n"
      "  .module_class = &%s,\n"
      "  .serialize = rw_serializer_default_serialize,\n"
      "  .deserialize = rw_serializer_default_deserialize,\n"
      "};\n",
      symbol, rw_c_string_literal (self, rw_idl_annotation (&definition->head, "recwire.typename")),
      format, rw_c_symbol (self->names, definition, "descriptor"),
      rw_c_module_symbol (self->names, definition, "class"));
}

static void
emit_serializers (RwCWriter *self)
{
  g_autoptr (GString) list = g_string_new (NULL);
  RW_FOR_EACH (RwIdlDefinition, definition, self->file->structs)
    {
      if (rw_c_is_for_library (self))
        rw_c_declare_module_class (self, definition);
      emit_serializer (self, definition, "thrift_serializer", "THRIFT", list);
      emit_serializer (self, definition, "json_serializer", "JSON", list);
    }
  if (list->len > 0)
    rw_c_printf (self, "\nconst RwSerializerInterface *const %s[] = {\n%s  NULL,\n};\n",
                 rw_c_serializers_symbol (self->names, self->file), list->str);
}

void
rw_c_emit_source (RwCWriter *self)
{
  const GPtrArray *definitions = self->file->definitions;
  g_autoptr (GHashTable) defined = g_hash_table_new (g_str_hash, g_str_equal);

  rw_c_emit_banner (self);
  rw_c_printf (self, "#include <recwire/rw-writer.h>\n\n"); /* before the schema's macros */
  rw_c_printf (self, "#include \"%s.rw.h\"\n", self->file->unique_name);

  RW_FOR_EACH (RwIdlDefinition, definition, definitions)
    if (definition->kind == RW_IDL_ENUM)
      emit_enum (self, definition);
  RW_FOR_EACH (RwIdlDefinition, definition, definitions)
    if (definition->kind == RW_IDL_TYPEDEF && rw_idl_type_is_container (definition->type)
        && !rw_c_is_repeat (self->names, definition))
      emit_container (self, "", rw_c_symbol (self->names, definition, "descriptor"),
                      definition->type, defined);
  RW_FOR_EACH (RwIdlDefinition, definition, self->file->structs)
    emit_struct (self, definition, defined);
  RW_FOR_EACH (RwIdlDefinition, definition, definitions)
    if (definition->kind == RW_IDL_CONSTANT && !rw_c_constant_is_macro (definition))
      emit_constant (self, definition);
  RW_FOR_EACH (RwIdlDefinition, definition, definitions)
    if (definition->kind == RW_IDL_SERVICE)
      {
        rw_c_emit_service_descriptor (self, definition);
        rw_c_emit_service_functions (self, definition, FALSE);
      }
  emit_serializers (self);
}
