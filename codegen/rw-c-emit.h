/* The C emitter: a header and a source for each file of a schema. */
#pragma once

#include "codegen/rw-c-names.h"

typedef struct
{
  const RwCNames *names;
  const RwIdlFile *file;
  const char *export_macro; /* what starts each declaration: "extern", unless the user says */
  GString *out;
} RwCWriter;

/* A library's header declares only what it exports, so not a module's class or the list of
 * serializers. */
static inline gboolean
rw_c_is_for_library (const RwCWriter *self)
{
  return !g_str_equal (self->export_macro, "extern");
}

/* Writes NAME.rw.c and NAME.rw.h, and what else @options ask for. If names collide, it says so on
 * stderr and sets no @error. */
gboolean rw_c_write_files (RwSchema *schema, const RwCOptions *options, GError **error);

void rw_c_emit_header (RwCWriter *self);
void rw_c_emit_source (RwCWriter *self);

/* The rest is shared by the emitter's files. */

#define rw_c_printf(self, ...) g_string_append_printf ((self)->out, __VA_ARGS__)

void rw_c_emit_banner (RwCWriter *self);

/* Declares the RwModuleClass of @definition, if that is a module. */
void rw_c_declare_module_class (RwCWriter *self, const RwIdlDefinition *definition);

/* A comment, if there is a @doc. Nothing in it can end the comment. */
void rw_c_emit_doc (RwCWriter *self, const char *indent, const char *doc);

/* The initialiser of a checked @value, whose further lines start at column @indent. */
void rw_c_emit_value (RwCWriter *self, const RwIdlType *type, const RwIdlValue *value, int indent);

/* The initialiser of a struct that no one has set, and whether that is anything but zeros. */
void rw_c_emit_defaults (RwCWriter *self, const RwIdlDefinition *definition);
gboolean rw_c_has_defaults (const RwIdlDefinition *definition);

const char *rw_c_string_literal (RwCWriter *self, const char *text);

/* Functions that both files have: declared in the header, defined in the source. */
void rw_c_emit_struct_functions (RwCWriter *self, const RwIdlDefinition *definition,
                                 gboolean is_declaration);
void rw_c_emit_service_functions (RwCWriter *self, const RwIdlDefinition *service,
                                  gboolean is_declaration);

void rw_c_emit_setters (RwCWriter *self);
void rw_c_emit_handler_type (RwCWriter *self, const RwIdlDefinition *service);
void rw_c_emit_service_descriptor (RwCWriter *self, const RwIdlDefinition *service);
