/* The .thrift front end: recursive descent. A function that gives FALSE has reported why. */
#include "codegen/rw-generator.h"
#include "codegen/rw-lexer.h"
#include "runtime/wire/rw-text.h"

/* Types and values nest no deeper than this. */
#define MAX_NESTING 200

typedef gboolean (*ParseMemberFunc) (RwLexer *lexer, GPtrArray *members);

static const char *const header_keywords[] = { "include", "cpp_include", "namespace", NULL };

static void
skip_separator (RwLexer *lexer)
{
  if (!rw_lexer_accept (lexer, ","))
    rw_lexer_accept (lexer, ";");
}

static gboolean
parse_token (RwLexer *lexer, RwTokenKind kind, const char *what, const char **text)
{
  const RwToken *token = &lexer->token;
  if (token->kind != kind)
    {
      rw_lexer_report_expected (lexer, what);
      return FALSE;
    }
  if (!g_utf8_validate_len (token->text, token->length, NULL))
    return rw_reject (&lexer->schema->diagnostics, token->at, "%s must be UTF-8 with no NUL", what);
  *text = token->text;
  rw_lexer_advance (lexer);
  return TRUE;
}

static gboolean
parse_name (RwLexer *lexer, const char *what, RwIdlHead *head)
{
  head->at = lexer->token.at;
  return parse_token (lexer, RW_TOKEN_NAME, what, &head->name);
}

static gboolean
parse_annotations (RwLexer *lexer, GPtrArray **annotations)
{
  if (!rw_lexer_accept (lexer, "("))
    return TRUE;

  *annotations = rw_schema_new_array (lexer->schema);
  while (!rw_lexer_accept (lexer, ")"))
    {
      RwIdlAnnotation *annotation = rw_schema_new_node (lexer->schema, RwIdlAnnotation);
      *annotation = (RwIdlAnnotation){ .at = lexer->token.at, .value = "1" };
      if (!parse_token (lexer, RW_TOKEN_NAME, "an annotation or ')'", &annotation->name))
        return FALSE;
      if (rw_lexer_accept (lexer, "=")
          && !parse_token (lexer, RW_TOKEN_STRING, "a quoted value", &annotation->value))
        return FALSE;
      g_ptr_array_add (*annotations, annotation);
      skip_separator (lexer);
    }
  return TRUE;
}

/* The annotations and the separator that may end any declaration. */
static gboolean
parse_ending (RwLexer *lexer, RwIdlHead *head)
{
  if (!parse_annotations (lexer, &head->annotations))
    return FALSE;
  skip_separator (lexer);
  return TRUE;
}

static gboolean
skip_cpp_type (RwLexer *lexer)
{
  const char *ignored;
  return !rw_lexer_accept (lexer, "cpp_type")
         || parse_token (lexer, RW_TOKEN_STRING, "a quoted C++ type", &ignored);
}

static gboolean
parse_type (RwLexer *lexer, guint depth, RwIdlType **result)
{
  RwIdlType *type = *result = rw_schema_new_node (lexer->schema, RwIdlType);
  type->at = lexer->token.at;
  if (depth > MAX_NESTING)
    return rw_reject (&lexer->schema->diagnostics, type->at, "types nest more than %d deep",
                      MAX_NESTING);

  const char *name;
  if (!parse_token (lexer, RW_TOKEN_NAME, "a type", &name))
    return FALSE;
  if (!rw_idl_parse_kind (name, &type->kind))
    {
      type->name = name;
      return TRUE;
    }

  if (rw_idl_type_is_container (type))
    {
      if (!skip_cpp_type (lexer) || !rw_lexer_expect (lexer, "<"))
        return FALSE;
      if (type->kind == RW_KIND_MAP
          && !(parse_type (lexer, depth + 1, &type->key) && rw_lexer_expect (lexer, ",")))
        return FALSE;
      if (!parse_type (lexer, depth + 1, &type->element) || !rw_lexer_expect (lexer, ">")
          || !skip_cpp_type (lexer))
        return FALSE;
    }
  return parse_annotations (lexer, &type->annotations);
}

RwIdlType *
rw_parse_type (RwSchema *schema, const RwSource *source)
{
  RwLexer lexer;
  RwIdlType *type;
  rw_lexer_init (&lexer, schema, source);
  if (parse_type (&lexer, 0, &type) && lexer.token.kind != RW_TOKEN_END)
    rw_lexer_report_expected (&lexer, "the end of the type");
  return type;
}

static RwIdlValue *parse_value (RwLexer *lexer, guint depth);

static gboolean
append_value (RwLexer *lexer, GPtrArray *values, guint depth)
{
  RwIdlValue *value = parse_value (lexer, depth + 1);
  if (value != NULL)
    g_ptr_array_add (values, value);
  return value != NULL;
}

/* Reads what follows an opening bracket or brace. */
static gboolean
parse_items (RwLexer *lexer, RwIdlValue *value, const char *closer, guint depth)
{
  value->items = rw_schema_new_array (lexer->schema);
  while (!rw_lexer_accept (lexer, closer))
    {
      if (value->keys != NULL
          && !(append_value (lexer, value->keys, depth) && rw_lexer_expect (lexer, ":")))
        return FALSE;
      if (!append_value (lexer, value->items, depth))
        return FALSE;
      skip_separator (lexer);
    }
  return TRUE;
}

static RwIdlValue *
parse_value (RwLexer *lexer, guint depth)
{
  RwToken token = lexer->token;
  if (depth > MAX_NESTING)
    return rw_reject_null (&lexer->schema->diagnostics, token.at, "values nest more than %d deep",
                           MAX_NESTING);

  RwIdlValue *value = rw_schema_new_node (lexer->schema, RwIdlValue);
  *value = (RwIdlValue){
    .at = token.at,
    .integer = token.integer,
    .real = token.real,
    .text = token.text,
    .length = token.length,
  };

  if (rw_lexer_accept (lexer, "["))
    {
      value->kind = RW_IDL_VALUE_LIST;
      return parse_items (lexer, value, "]", depth) ? value : NULL;
    }
  if (rw_lexer_accept (lexer, "{"))
    {
      value->kind = RW_IDL_VALUE_MAP;
      value->keys = rw_schema_new_array (lexer->schema);
      return parse_items (lexer, value, "}", depth) ? value : NULL;
    }

  if (token.kind == RW_TOKEN_INTEGER)
    value->kind = RW_IDL_VALUE_INTEGER;
  else if (token.kind == RW_TOKEN_DOUBLE)
    value->kind = RW_IDL_VALUE_DOUBLE;
  else if (token.kind == RW_TOKEN_STRING)
    value->kind = RW_IDL_VALUE_STRING;
  else if (token.kind == RW_TOKEN_NAME)
    value->kind = RW_IDL_VALUE_NAME;
  else
    {
      rw_lexer_report_expected (lexer, "a value");
      return NULL;
    }
  rw_lexer_advance (lexer);
  return value;
}

static gboolean
is_at_definition (const RwLexer *lexer, RwIdlDefinitionKind *kind)
{
  for (*kind = RW_IDL_CONSTANT; *kind <= RW_IDL_SERVICE; (*kind)++)
    if (rw_lexer_is_at (lexer, rw_idl_definition_kind_name (*kind)))
      return TRUE;
  return FALSE;
}

/* Whether a new top-level declaration seems to start here, which is where errors stop spreading. */
static gboolean
is_at_top_level (const RwLexer *lexer)
{
  const RwToken *token = &lexer->token;
  RwIdlDefinitionKind kind;
  if (token->kind == RW_TOKEN_END)
    return TRUE;
  return token->starts_line && token->kind == RW_TOKEN_NAME
         && (is_at_definition (lexer, &kind) || g_strv_contains (header_keywords, token->text));
}

/* After an error in the member that began at @start, moves to the next line or to @closer. */
static void
skip_member (RwLexer *lexer, gsize start, const char *closer)
{
  guint open = 0;
  while (!is_at_top_level (lexer))
    {
      if (open == 0 && lexer->token.at.offset > start
          && (lexer->token.starts_line || rw_lexer_is_at (lexer, closer)))
        return;
      if (rw_lexer_is_at (lexer, "{") || rw_lexer_is_at (lexer, "("))
        open++;
      else if (open > 0 && (rw_lexer_is_at (lexer, "}") || rw_lexer_is_at (lexer, ")")))
        open--;
      rw_lexer_advance (lexer);
    }
}

static gboolean
parse_members (RwLexer *lexer, const char *opener, const char *closer, ParseMemberFunc parse_member,
               GPtrArray *members)
{
  if (!rw_lexer_expect (lexer, opener))
    return FALSE;

  while (!rw_lexer_accept (lexer, closer))
    {
      /* A keyword in the margin most likely starts the next definition, after a lost brace. */
      gboolean is_in_margin = lexer->token.at.source->text[lexer->token.at.offset - 1] == '\n';
      if (lexer->token.kind == RW_TOKEN_END || (is_in_margin && is_at_top_level (lexer)))
        return rw_lexer_expect (lexer, closer);

      gsize start = lexer->token.at.offset;
      if (parse_member (lexer, members))
        continue;
      if (*closer == ')')
        return FALSE;
      skip_member (lexer, start, closer);
      if (is_at_top_level (lexer))
        return FALSE;
    }
  return TRUE;
}

/* Apache's compiler reads true and false as 1 and 0 wherever they stand. */
static gboolean
accept_integer (RwLexer *lexer, gint64 *integer)
{
  gboolean is_true = rw_lexer_is_at (lexer, "true");
  if (lexer->token.kind != RW_TOKEN_INTEGER && !is_true && !rw_lexer_is_at (lexer, "false"))
    return FALSE;
  *integer = is_true ? 1 : lexer->token.integer;
  rw_lexer_advance (lexer);
  return TRUE;
}

static gboolean
parse_field_id (RwLexer *lexer, RwIdlField *field)
{
  RwLocation at = lexer->token.at;
  if (!accept_integer (lexer, &field->id))
    return TRUE;

  field->has_id = field->id > 0 || lexer->schema->keeps_low_ids;
  if (!field->has_id)
    rw_diagnostics_warning (&lexer->schema->diagnostics, at,
                            "an id below 1 is ignored without --allow-neg-keys: such fields are "
                            "numbered -1, -2, ...");
  return rw_lexer_expect (lexer, ":");
}

/* Options for Apache's XSD generator, which mean nothing on the wire. */
static gboolean
skip_xsd_options (RwLexer *lexer)
{
  rw_lexer_accept (lexer, "xsd_optional");
  rw_lexer_accept (lexer, "xsd_nillable");
  if (!rw_lexer_accept (lexer, "xsd_attrs"))
    return TRUE;
  if (!rw_lexer_expect (lexer, "{"))
    return FALSE;

  for (gsize open = 1; open > 0; rw_lexer_advance (lexer))
    if (lexer->token.kind == RW_TOKEN_END)
      return rw_lexer_expect (lexer, "}");
    else if (rw_lexer_is_at (lexer, "{"))
      open++;
    else if (rw_lexer_is_at (lexer, "}"))
      open--;
  return TRUE;
}

/* `1: optinal i32 a` reads as a field called i32, and then as the start of one with no id. */
static gboolean
check_requiredness (RwLexer *lexer, const RwIdlField *field)
{
  gboolean goes_on = !lexer->token.starts_line
                     && (lexer->token.kind == RW_TOKEN_NAME || rw_lexer_is_at (lexer, "<"));
  if (!goes_on || !field->has_id || field->type->name == NULL
      || field->requiredness != RW_IDL_DEFAULT_REQUIREDNESS)
    return TRUE;

  /* But `1: Options a i32 b` is just that. */
  RwKind kind;
  if (g_ascii_isupper (*field->type->name) && !rw_idl_parse_kind (field->head.name, &kind))
    return TRUE;

  RwSuggestion suggestion = { .word = field->type->name };
  rw_suggestion_consider (&suggestion, "required");
  rw_suggestion_consider (&suggestion, "optional");
  return suggestion.best == NULL || suggestion.distance > 2
         || rw_reject (&lexer->schema->diagnostics, field->type->at,
                       "unknown keyword '%s'; did you mean '%s'?", suggestion.word,
                       suggestion.best);
}

static gboolean
parse_field (RwLexer *lexer, GPtrArray *fields)
{
  RwIdlField *field = rw_schema_new_node (lexer->schema, RwIdlField);
  g_ptr_array_add (fields, field);
  field->head.doc = lexer->token.doc;
  if (!parse_field_id (lexer, field))
    return FALSE;

  if (rw_lexer_accept (lexer, "required"))
    field->requiredness = RW_IDL_REQUIRED;
  else if (rw_lexer_accept (lexer, "optional"))
    field->requiredness = RW_IDL_OPTIONAL;

  if (!parse_type (lexer, 0, &field->type))
    return FALSE;
  rw_lexer_accept (lexer, "&"); /* asks for a pointer, which every struct field is */
  if (!parse_name (lexer, "the field's name", &field->head) || !check_requiredness (lexer, field))
    return FALSE;
  if (rw_lexer_accept (lexer, "=") && (field->written_default = parse_value (lexer, 0)) == NULL)
    return FALSE;
  return skip_xsd_options (lexer) && parse_ending (lexer, &field->head);
}

static gboolean
parse_enum_member (RwLexer *lexer, GPtrArray *members)
{
  RwIdlEnumMember *member = rw_schema_new_node (lexer->schema, RwIdlEnumMember);
  g_ptr_array_add (members, member);
  member->head.doc = lexer->token.doc;
  if (!parse_name (lexer, "a name", &member->head))
    return FALSE;

  member->has_value = rw_lexer_accept (lexer, "=");
  if (member->has_value && !accept_integer (lexer, &member->value))
    {
      rw_lexer_report_expected (lexer, "an integer");
      return FALSE;
    }
  return parse_ending (lexer, &member->head);
}

static gboolean
parse_function (RwLexer *lexer, GPtrArray *functions)
{
  RwIdlFunction *function = rw_schema_new_node (lexer->schema, RwIdlFunction);
  g_ptr_array_add (functions, function);
  function->head.doc = lexer->token.doc;
  function->arguments = rw_schema_new_array (lexer->schema);
  function->exceptions = rw_schema_new_array (lexer->schema);
  function->is_oneway = rw_lexer_accept (lexer, "oneway") || rw_lexer_accept (lexer, "async");

  if (!rw_lexer_accept (lexer, "void") && !parse_type (lexer, 0, &function->returns))
    return FALSE;
  if (!parse_name (lexer, "the function's name", &function->head)
      || !parse_members (lexer, "(", ")", parse_field, function->arguments))
    return FALSE;
  if (rw_lexer_accept (lexer, "throws")
      && !parse_members (lexer, "(", ")", parse_field, function->exceptions))
    return FALSE;
  return parse_ending (lexer, &function->head);
}

/* What follows a definition's name. */
static gboolean
parse_body (RwLexer *lexer, RwIdlDefinition *definition)
{
  switch (definition->kind)
    {
    case RW_IDL_TYPEDEF:
      return TRUE;
    case RW_IDL_CONSTANT:
      return rw_lexer_expect (lexer, "=")
             && (definition->written_value = parse_value (lexer, 0)) != NULL;
    case RW_IDL_ENUM:
      return parse_members (lexer, "{", "}", parse_enum_member, definition->members);
    case RW_IDL_SERVICE:
      if (rw_lexer_accept (lexer, "extends"))
        {
          definition->base_at = lexer->token.at;
          if (!parse_token (lexer, RW_TOKEN_NAME, "a service", &definition->base_name))
            return FALSE;
        }
      return parse_members (lexer, "{", "}", parse_function, definition->members);
    default:
      rw_lexer_accept (lexer, "xsd_all");
      return parse_members (lexer, "{", "}", parse_field, definition->members);
    }
}

static gboolean
parse_definition (RwLexer *lexer, RwIdlFile *file, RwIdlDefinitionKind kind)
{
  RwIdlDefinition *definition = rw_schema_add_definition (lexer->schema, file, kind);
  definition->head.doc = lexer->token.doc;
  rw_lexer_advance (lexer);

  if ((kind == RW_IDL_CONSTANT || kind == RW_IDL_TYPEDEF)
      && !parse_type (lexer, 0, &definition->type))
    return FALSE;
  return parse_name (lexer, "a name", &definition->head) && parse_body (lexer, definition)
         && parse_ending (lexer, &definition->head);
}

static gboolean
parse_namespace (RwLexer *lexer, RwIdlFile *file)
{
  RwIdlNamespace *entry = rw_schema_new_node (lexer->schema, RwIdlNamespace);
  g_ptr_array_add (file->namespaces, entry);
  entry->head = (RwIdlHead){ .at = lexer->token.at, .name = "*" };

  if (!rw_lexer_accept (lexer, "*") && !parse_name (lexer, "a language or '*'", &entry->head))
    return FALSE;
  RwTokenKind kind = lexer->token.kind == RW_TOKEN_STRING ? RW_TOKEN_STRING : RW_TOKEN_NAME;
  return parse_token (lexer, kind, "a namespace", &entry->value)
         && parse_ending (lexer, &entry->head);
}

static gboolean
parse_include (RwLexer *lexer, GPtrArray *includes)
{
  RwIdlInclude *include = rw_schema_new_node (lexer->schema, RwIdlInclude);
  include->at = lexer->token.at;
  if (!parse_token (lexer, RW_TOKEN_STRING, "a quoted path", &include->path))
    return FALSE;
  if (includes != NULL)
    g_ptr_array_add (includes, include);
  skip_separator (lexer);
  return TRUE;
}

static void
report_stray_token (RwLexer *lexer)
{
  const RwToken *token = &lexer->token;
  if (token->kind != RW_TOKEN_NAME)
    {
      rw_lexer_report_expected (lexer, "a definition");
      return;
    }

  RwSuggestion suggestion = { .word = token->text };
  for (RwIdlDefinitionKind kind = RW_IDL_CONSTANT; kind <= RW_IDL_SERVICE; kind++)
    rw_suggestion_consider (&suggestion, rw_idl_definition_kind_name (kind));
  for (const char *const *keyword = header_keywords; *keyword != NULL; keyword++)
    rw_suggestion_consider (&suggestion, *keyword);

  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  rw_diagnostics_error (&lexer->schema->diagnostics, token->at,
                        "expected a definition, found '%s'%s", token->text, hint);
}

static gboolean
parse_top_level (RwLexer *lexer, RwIdlFile *file)
{
  RwIdlDefinitionKind kind;
  if (is_at_definition (lexer, &kind))
    return parse_definition (lexer, file, kind);
  if (rw_lexer_accept (lexer, "namespace"))
    return parse_namespace (lexer, file);
  if (rw_lexer_accept (lexer, "include"))
    return parse_include (lexer, file->includes);
  if (rw_lexer_accept (lexer, "cpp_include"))
    return parse_include (lexer, NULL);

  report_stray_token (lexer);
  rw_lexer_advance (lexer);
  return FALSE;
}

void
rw_parse_thrift (RwSchema *schema, RwIdlFile *file)
{
  RwLexer lexer;
  rw_lexer_init (&lexer, schema, &file->source);

  /* The first doc comment is the file's, unless a definition needs it. */
  RwIdlDefinitionKind kind;
  file->doc = lexer.token.earlier_doc;
  if (file->doc == NULL && !is_at_definition (&lexer, &kind))
    file->doc = lexer.token.doc;

  while (lexer.token.kind != RW_TOKEN_END)
    if (!parse_top_level (&lexer, file))
      while (!is_at_top_level (&lexer))
        rw_lexer_advance (&lexer);
}

static gboolean
parse_section (RwLexer *lexer, GPtrArray *sections)
{
  RwIdlSection *section = rw_schema_new_node (lexer->schema, RwIdlSection);
  section->entries = rw_schema_new_array (lexer->schema);
  if (!rw_lexer_expect (lexer, "annotate"))
    return FALSE;
  section->file.at = lexer->token.at;
  if (!parse_token (lexer, RW_TOKEN_STRING, "a quoted path", &section->file.path)
      || !parse_ending (lexer, &section->head))
    return FALSE;
  g_ptr_array_add (sections, section);

  while (lexer->token.kind != RW_TOKEN_END && !rw_lexer_is_at (lexer, "annotate"))
    {
      RwIdlHead *entry = rw_schema_new_node (lexer->schema, RwIdlHead);
      if (!parse_name (lexer, "a name such as Order or Order.id", entry))
        return FALSE;
      if (!rw_lexer_is_at (lexer, "("))
        return rw_lexer_expect (lexer, "(");
      if (!parse_ending (lexer, entry))
        return FALSE;
      g_ptr_array_add (section->entries, entry);
    }
  return TRUE;
}

GPtrArray *
rw_parse_side_file (RwSchema *schema, const RwSource *source)
{
  RwLexer lexer;
  GPtrArray *sections = rw_schema_new_array (schema);
  rw_lexer_init (&lexer, schema, source);
  while (lexer.token.kind != RW_TOKEN_END && parse_section (&lexer, sections))
    continue;
  return sections;
}
