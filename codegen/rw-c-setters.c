/* An inline function for each field, which stores a value and marks it as present. */
#include "codegen/rw-c-emit.h"

static void
emit_setter (RwCWriter *self, const RwIdlDefinition *owner, const RwIdlField *field)
{
  const RwCNames *names = self->names;
  const char *member = rw_c_member (names, &field->head);
  rw_c_printf (self, "static inline void %s (%s *self, %s %svalue)\n  {",
               rw_c_setter (names, field), rw_c_type_name (names, owner),
               rw_c_type (names, field->type), rw_kind_has_fields (field->type->kind) ? "*" : "");
  if (owner->kind == RW_IDL_UNION)
    rw_c_printf (self, " memset (self, 0, sizeof *self);");
  rw_c_printf (self, " self->%s = value;", member);
  if (rw_idl_field_has_flag (field))
    rw_c_printf (self, " self->has.%s = true;", member);
  if (rw_idl_field_has_absent_flag (names->schema, owner, field))
    rw_c_printf (self, " self->absent.%s = false;", member);
  rw_c_printf (self, " }\n");
}

void
rw_c_emit_setters (RwCWriter *self)
{
  guint count = 0;
  RW_FOR_EACH (RwIdlDefinition, definition, self->file->structs)
    {
      if (definition->members->len > 0)
        rw_c_printf (self, "\n%s", count++ == 0 ? "#ifndef RW_WITHOUT_SETTERS\n" : "");
      RW_FOR_EACH (RwIdlField, field, definition->members)
        emit_setter (self, definition, field);
    }
  if (count > 0)
    rw_c_printf (self, "#endif\n");
}
