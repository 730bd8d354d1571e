#include "codegen/rw-front-ends.h"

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
      if (!rw_lexer_accept (lexer, ","))
        rw_lexer_accept (lexer, ";");
    }
  return TRUE;
}

static RwIdlValue *
parse_value (RwLexer *lexer, guint depth)
{
  RwToken token = lexer->token;
  if (depth > RW_IDL_MAX_NESTING)
    return rw_reject_null (&lexer->schema->diagnostics, token.at, "values nest more than %d deep",
                           RW_IDL_MAX_NESTING);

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

RwIdlValue *
rw_parse_value (RwLexer *lexer)
{
  return parse_value (lexer, 0);
}
