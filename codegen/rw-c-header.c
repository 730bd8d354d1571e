/* The generated header. Types come in the order that C needs: enums, names of structs, containers
 * (which only point at their items), typedefs, and then the structs themselves. */
#include "codegen/rw-c-emit.h"

typedef void (*EmitFunc) (RwCWriter *self, const RwIdlDefinition *definition);

static void
emit_each (RwCWriter *self, RwIdlDefinitionKind kind, EmitFunc emit)
{
  RW_FOR_EACH (RwIdlDefinition, definition, self->file->definitions)
    if (definition->kind == kind)
      emit (self, definition);
}

static void
emit_preamble (RwCWriter *self)
{
  rw_c_emit_banner (self);
  rw_c_emit_doc (self, "", self->file->doc);
  rw_c_printf (self, "#pragma once\n\n#include <recwire/wire.h>\n");
  if (rw_c_serializers_symbol (self->names, self->file) != NULL)
    rw_c_printf (self, "#include <recwire/rw-serializer.h>\n");

  rw_c_printf (self,
               "\n#if RW_GENERATED_CODE_VERSION < %d || RW_GENERATED_CODE_OLDEST_VERSION > %d\n"
               "#error \"This file does not suit this librecwire-wire: run recwire-gen again.\"\n"
               "#endif\n\n",
               RW_GENERATED_CODE_VERSION, RW_GENERATED_CODE_VERSION);

  if (g_hash_table_contains (self->names->setterless_files, self->file))
    rw_c_printf (self, "/* The name of an included setter means something else here. */\n"
                       "#ifndef RW_WITHOUT_SETTERS\n#define RW_WITHOUT_SETTERS\n#endif\n\n");
  RW_FOR_EACH (RwIdlInclude, include, self->file->includes)
    rw_c_printf (self, "#include \"%s.rw.h\"\n", include->file->unique_name);
  rw_c_printf (self, "%sG_BEGIN_DECLS\n", self->file->includes->len > 0 ? "\n" : "");
}

static void
declare_descriptor (RwCWriter *self, const char *type, const RwIdlDefinition *definition)
{
  rw_c_printf (self, "%s const %s %s;\n", self->export_macro, type,
               rw_c_symbol (self->names, definition, "descriptor"));
}

static void
emit_enum (RwCWriter *self, const RwIdlDefinition *definition)
{
  const char *name = rw_c_type_name (self->names, definition);
  rw_c_printf (self, "\n");
  rw_c_emit_doc (self, "", definition->head.doc);

  if (definition->members->len == 0)
    rw_c_printf (self, "typedef gint32 %s; /* C has no empty enum */\n", name);
  else
    {
      rw_c_printf (self, "typedef enum RW_ENUM_I32\n{\n");
      RW_FOR_EACH (RwIdlEnumMember, member, definition->members)
        {
          rw_c_emit_doc (self, "  ", member->head.doc);
          rw_c_printf (self, "  %s = %d,\n", rw_c_enumerator (self->names, definition, member),
                       (int) member->value);
        }
      rw_c_printf (self, "} %s;\n\n", name);
    }
  declare_descriptor (self, "RwDescriptor", definition);
}

static void
declare_struct (RwCWriter *self, const RwIdlDefinition *definition)
{
  const char *name = rw_c_type_name (self->names, definition);
  rw_c_printf (self, "typedef struct %s %s;\n", name, name);
}

/* The guard spells out the type, so two types that share a name in unrelated headers do not
 * compile, instead of passing for each other. */
static void
emit_container (RwCWriter *self, const RwIdlType *type)
{
  const RwCNames *names = self->names;
  const char *name = rw_c_type (names, type);
  const char *key = rw_c_type_key (names, type, FALSE);
  const char *element = rw_c_type (names, rw_idl_type_resolve (type->element));

  rw_c_printf (self, "\n#ifndef RW_DEFINED_%s\n#define RW_DEFINED_%s\ntypedef struct\n{\n", key,
               key);
  if (type->kind == RW_KIND_MAP)
    rw_c_printf (self, "  %s *keys;\n  %s *values;\n",
                 rw_c_type (names, rw_idl_type_resolve (type->key)), element);
  else
    rw_c_printf (self, "  %s *items;\n", element);
  rw_c_printf (self, "  gsize length;\n} %s;\n#endif\n", name);
}

static void
emit_typedef (RwCWriter *self, const RwIdlDefinition *definition)
{
  if (rw_c_is_repeat (self->names, definition))
    return;

  const char *name = rw_c_type_name (self->names, definition);
  const char *target = rw_c_type (self->names, rw_idl_type_resolve (definition->type));

  rw_c_printf (self, "\n");
  rw_c_emit_doc (self, "", definition->head.doc);
  if (!g_str_equal (name, target))
    rw_c_printf (self, "typedef %s %s;\n", target, name);
  if (rw_idl_type_is_container (definition->type))
    declare_descriptor (self, "RwDescriptor", definition);
}

static void
emit_field (RwCWriter *self, const RwIdlField *field)
{
  static const char *const notes[] = {
    [RW_IDL_DEFAULT_REQUIREDNESS] = "",
    [RW_IDL_REQUIRED] = ", required",
    [RW_IDL_OPTIONAL] = ", optional",
  };
  rw_c_emit_doc (self, "  ", field->head.doc);
  rw_c_printf (self, "  %s %s%s; /* %d%s */\n", rw_c_type (self->names, field->type),
               rw_kind_has_fields (field->type->kind) ? "*" : "",
               rw_c_member (self->names, &field->head), (int) field->id,
               notes[field->requiredness]);
}

/* Writes the struct of bools called `absent`, or else `has`, unless it would be empty. */
static void
emit_flags (RwCWriter *self, const RwIdlDefinition *definition, gboolean for_absent)
{
  guint count = 0;
  RW_FOR_EACH (RwIdlField, field, definition->members)
    if (for_absent ? rw_idl_field_has_absent_flag (self->names->schema, definition, field)
                   : rw_idl_field_has_flag (field))
      rw_c_printf (self, "%s    bool %s;\n", count++ == 0 ? "  struct\n  {\n" : "",
                   rw_c_member (self->names, &field->head));
  if (count > 0)
    rw_c_printf (self, "  } %s;\n", for_absent ? "absent" : "has");
}

static void
emit_struct (RwCWriter *self, const RwIdlDefinition *definition)
{
  rw_c_printf (self, "\n");
  rw_c_emit_doc (self, "", definition->head.doc);
  rw_c_printf (self, "struct %s%s\n{\n", rw_c_type_name (self->names, definition),
               definition->kind == RW_IDL_UNION ? " /* a union: set one member */" : "");
  if (definition->members->len == 0)
    rw_c_printf (self, "  char unused; /* C has no empty struct */\n");
  RW_FOR_EACH (RwIdlField, field, definition->members)
    emit_field (self, field);
  emit_flags (self, definition, FALSE);
  emit_flags (self, definition, TRUE);
  if (rw_idl_is_lossless (self->names->schema, definition))
    rw_c_printf (self, "  RwKept kept;\n");
  rw_c_printf (self, "};\n\n");

  declare_descriptor (self, "RwDescriptor", definition);
  rw_c_emit_struct_functions (self, definition, TRUE);
}

static void
emit_constant (RwCWriter *self, const RwIdlDefinition *constant)
{
  const char *name = rw_c_constant_name (self->names, constant);
  rw_c_printf (self, "\n");
  rw_c_emit_doc (self, "", constant->head.doc);
  if (!rw_c_constant_is_macro (constant))
    {
      rw_c_printf (self, "%s const %s %s;\n", self->export_macro,
                   rw_c_type (self->names, constant->type), name);
      return;
    }

  if (rw_c_is_function_macro (name))
    rw_c_printf (self, "#undef %s\n", name);
  rw_c_printf (self, "#define %s (%s", name,
               constant->type->kind == RW_KIND_I64 ? "(gint64) " : "");
  rw_c_emit_value (self, constant->type, constant->value, 0);
  rw_c_printf (self, ")\n");
}

static void
emit_service (RwCWriter *self, const RwIdlDefinition *service)
{
  rw_c_printf (self, "\n");
  rw_c_emit_handler_type (self, service);
  rw_c_printf (self, "\n");
  declare_descriptor (self, "RwServiceDescriptor", service);
  rw_c_emit_service_functions (self, service, TRUE);
}

void
rw_c_declare_module_class (RwCWriter *self, const RwIdlDefinition *definition)
{
  const char *symbol = rw_c_module_symbol (self->names, definition, "class");
  if (symbol != NULL)
    rw_c_printf (
        self, "\nextern const RwModuleClass %s; /* the module's behaviour: define it yourself */\n",
        symbol);
}

static void
emit_module (RwCWriter *self, const RwIdlDefinition *definition)
{
  if (rw_c_module_symbol (self->names, definition, "class") == NULL)
    return;

  if (rw_c_is_for_library (self))
    rw_c_printf (self, "\n");
  else
    rw_c_declare_module_class (self, definition);
  rw_c_printf (self, "%s const RwSerializerInterface %s;\n", self->export_macro,
               rw_c_module_symbol (self->names, definition, "thrift_serializer"));
  rw_c_printf (self, "%s const RwSerializerInterface %s;\n", self->export_macro,
               rw_c_module_symbol (self->names, definition, "json_serializer"));
}

void
rw_c_emit_header (RwCWriter *self)
{
  const RwIdlFile *file = self->file;
  emit_preamble (self);
  emit_each (self, RW_IDL_ENUM, emit_enum);

  rw_c_printf (self, "%s", file->structs->len > 0 ? "\n" : "");
  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    declare_struct (self, definition);
  emit_each (self, RW_IDL_SERVICE, declare_struct);

  const GPtrArray *containers = g_hash_table_lookup (self->names->containers, file);
  RW_FOR_EACH (RwIdlType, type, containers)
    emit_container (self, type);
  emit_each (self, RW_IDL_TYPEDEF, emit_typedef);
  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    emit_struct (self, definition);
  rw_c_emit_setters (self);
  emit_each (self, RW_IDL_CONSTANT, emit_constant);
  emit_each (self, RW_IDL_SERVICE, emit_service);
  emit_each (self, RW_IDL_STRUCT, emit_module);

  const char *serializers = rw_c_serializers_symbol (self->names, file);
  if (serializers != NULL && !rw_c_is_for_library (self))
    rw_c_printf (self,
                 "\n/** Each serializer above, then NULL. */\nextern const RwSerializerInterface "
                 "*const %s[];\n",
                 serializers);
  rw_c_printf (self, "\nG_END_DECLS\n");
}
