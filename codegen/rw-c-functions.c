/* Typed functions over the descriptors, for structs and for services. */
#include "codegen/rw-c-emit.h"

#define LINE_WIDTH 100
#define INPUT_PARAMETERS \
  "gconstpointer data, gsize size, RwProtocol protocol, const RwLimits *limits"

/* Writes "@start (@parameters)", wrapping under the first parameter. */
static void
emit_wrapped (RwCWriter *self, const char *start, const char *parameters)
{
  g_auto (GStrv) parts = g_strsplit (parameters, ", ", -1);
  int indent = (int) strlen (start) + 2;
  gsize column = indent + strlen (parts[0]);

  rw_c_printf (self, "%s (%s", start, parts[0]);
  for (char **part = parts + 1; *part != NULL; part++)
    {
      gboolean fits = column + strlen (*part) + 4 <= LINE_WIDTH;
      rw_c_printf (self, ",%s%*s%s", fits ? " " : "\n", fits ? 0 : indent, "", *part);
      column = (fits ? column + 2 : (gsize) indent) + strlen (*part);
    }
  rw_c_printf (self, ")");
}

#define format(self, ...) rw_schema_printf ((self)->names->schema, __VA_ARGS__)

/* Starts a function. Returns whether its body is to follow, or it was only declared. */
static gboolean
start_function (RwCWriter *self, gboolean is_declaration, const char *returns, const char *name,
                const char *parameters)
{
  if (is_declaration)
    {
      const char *space = g_str_has_suffix (returns, "*") ? "" : " ";
      emit_wrapped (self, format (self, "%s %s%s%s", self->export_macro, returns, space, name),
                    parameters);
      rw_c_printf (self, ";\n");
      return FALSE;
    }

  rw_c_printf (self, "\n%s\n", returns);
  emit_wrapped (self, name, parameters);
  rw_c_printf (self, "\n{\n");
  return TRUE;
}

static void
end_with_call (RwCWriter *self, const char *callee, const char *arguments)
{
  emit_wrapped (self, format (self, "  return %s", callee), arguments);
  rw_c_printf (self, ";\n}\n");
}

void
rw_c_emit_struct_functions (RwCWriter *self, const RwIdlDefinition *definition,
                            gboolean is_declaration)
{
  const RwCNames *names = self->names;
  const char *type = rw_c_type_name (names, definition);
  const char *descriptor = rw_c_symbol (names, definition, "descriptor");

  if (start_function (self, is_declaration, "void", rw_c_symbol (names, definition, "init"),
                      format (self, "%s *value", type)))
    {
      if (rw_c_has_defaults (definition))
        rw_c_printf (self, "  *value = %s;\n}\n", rw_c_symbol (names, definition, "defaults"));
      else
        rw_c_printf (self, "  memset (value, 0, sizeof *value);\n}\n");
    }
  if (definition->function != NULL)
    return;

  if (start_function (self, is_declaration, "GBytes *", rw_c_symbol (names, definition, "encode"),
                      format (self, "const %s *value, RwProtocol protocol, GError **error", type)))
    end_with_call (self, "rw_encode", format (self, "&%s, value, protocol, error", descriptor));
  if (start_function (self, is_declaration, format (self, "%s *", type),
                      rw_c_symbol (names, definition, "decode"),
                      INPUT_PARAMETERS ", RwArena *arena, GError **error"))
    end_with_call (self, "rw_decode",
                   format (self, "&%s, data, size, protocol, limits, arena, error", descriptor));
}

/* The parameters that a client's call and a handler's function both end with. */
static const char *
call_parameters (RwCWriter *self, const RwIdlFunction *function)
{
  const char *args = rw_c_type_name (self->names, function->args);
  if (function->is_oneway)
    return format (self, "const %s *args, GError **error", args);
  return format (self, "const %s *args, %s *result, RwArena *arena, GError **error", args,
                 rw_c_type_name (self->names, function->result));
}

void
rw_c_emit_handler_type (RwCWriter *self, const RwIdlDefinition *service)
{
  const char *type = rw_c_type_name (self->names, service);
  rw_c_emit_doc (self, "", service->head.doc);
  rw_c_printf (self, "struct %s\n{\n  gsize size; /* ignored */\n", type);
  if (service->base != NULL)
    rw_c_printf (self, "  const %s *base;\n", rw_c_type_name (self->names, service->base));

  RW_FOR_EACH (RwIdlFunction, function, service->members)
    {
      rw_c_emit_doc (self, "  ", function->head.doc);
      emit_wrapped (self,
                    format (self, "  gboolean (*%s)", rw_c_member (self->names, &function->head)),
                    format (self, "gpointer user_data, %s", call_parameters (self, function)));
      rw_c_printf (self, ";\n");
    }
  rw_c_printf (self, "};\n");
}

void
rw_c_emit_service_functions (RwCWriter *self, const RwIdlDefinition *service,
                             gboolean is_declaration)
{
  const RwCNames *names = self->names;
  if (start_function (self, is_declaration, "GBytes *", rw_c_symbol (names, service, "dispatch"),
                      format (self,
                              "const %s *handler, gpointer user_data, " INPUT_PARAMETERS
                              ", GError **error",
                              rw_c_type_name (names, service))))
    end_with_call (self, "rw_service_dispatch",
                   format (self, "&%s, handler, user_data, data, size, protocol, limits, error",
                           rw_c_symbol (names, service, "descriptor")));

  for (guint i = 0; i < service->members->len; i++)
    {
      const RwIdlFunction *function = service->members->pdata[i];
      if (is_declaration)
        rw_c_emit_doc (self, "", function->head.doc);
      if (start_function (
              self, is_declaration, "gboolean", rw_c_function_symbol (names, function, "call"),
              format (self, "RwServiceClient *client, %s", call_parameters (self, function))))
        end_with_call (self, "rw_service_client_call",
                       format (self, "client, &%s[%u], args, %s, error",
                               rw_c_symbol (names, service, "methods"), i,
                               function->is_oneway ? "NULL, NULL" : "result, arena"));
    }
}

/* C may call a function only through its own type, so each has a thunk of the common one. */
static void
emit_thunk (RwCWriter *self, const RwIdlFunction *function)
{
  start_function (self, FALSE, "static gboolean",
                  rw_c_function_symbol (self->names, function, "invoke"),
                  "gconstpointer handler, gpointer user_data, gconstpointer args, gpointer result, "
                  "RwArena *arena, GError **error");
  if (function->is_oneway)
    rw_c_printf (self, "  (void) result;\n  (void) arena;\n");
  rw_c_printf (self, "  const %s *self = handler;\n",
               rw_c_type_name (self->names, function->args->service));
  end_with_call (self, format (self, "(self->%s)", rw_c_member (self->names, &function->head)),
                 function->is_oneway ? "user_data, args, error"
                                     : "user_data, args, result, arena, error");
}

static void
emit_method (RwCWriter *self, const RwIdlFunction *function)
{
  const RwCNames *names = self->names;
  rw_c_printf (self, "  {\n    .name = \"%s\",\n", function->head.name);
  rw_c_printf (self, "    .args = &%s,\n", rw_c_symbol (names, function->args, "descriptor"));
  if (!function->is_oneway)
    rw_c_printf (self, "    .result = &%s,\n", rw_c_symbol (names, function->result, "descriptor"));
  rw_c_printf (self, "    .handler_offset = offsetof (%s, %s),\n",
               rw_c_type_name (names, function->args->service),
               rw_c_member (names, &function->head));
  rw_c_printf (self, "    .invoke = %s,\n  },\n", rw_c_function_symbol (names, function, "invoke"));
}

void
rw_c_emit_service_descriptor (RwCWriter *self, const RwIdlDefinition *service)
{
  const char *methods = rw_c_symbol (self->names, service, "methods");
  RW_FOR_EACH (RwIdlFunction, function, service->members)
    emit_thunk (self, function);
  if (service->members->len > 0)
    {
      rw_c_printf (self, "\nstatic const RwServiceMethod %s[] = {\n", methods);
      RW_FOR_EACH (RwIdlFunction, function, service->members)
        emit_method (self, function);
      rw_c_printf (self, "};\n");
    }

  rw_c_printf (self, "\nconst RwServiceDescriptor %s = {\n  .name = \"%s\",\n",
               rw_c_symbol (self->names, service, "descriptor"), service->head.name);
  if (service->base != NULL)
    rw_c_printf (self, "  .base = &%s,\n", rw_c_symbol (self->names, service->base, "descriptor"));
  if (service->members->len > 0)
    rw_c_printf (self, "  .methods = %s,\n  .n_methods = %u,\n", methods, service->members->len);
  rw_c_printf (self, "};\n");
}
