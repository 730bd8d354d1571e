/* Each front end fills a file from its source text, and reports what it cannot read. */
#pragma once

#include "codegen/rw-lexer.h"

/* Types and values nest no deeper than this in Thrift's syntax. */
#define RW_IDL_MAX_NESTING 200

void rw_parse_thrift (RwSchema *schema, RwIdlFile *file);
void rw_parse_json_idl (RwSchema *schema, RwIdlFile *file);

/* Returns: (nullable): a type in Thrift's syntax, or %NULL once an error is reported. */
RwIdlType *rw_parse_type (RwLexer *lexer);

/* Returns: (nullable): a Thrift constant, or %NULL once an error is reported. */
RwIdlValue *rw_parse_value (RwLexer *lexer);
