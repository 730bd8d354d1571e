/* Splits IDL text into tokens. It has no keywords, so the parser can take any word as a name. */
#pragma once

#include "codegen/rw-schema.h"

typedef enum
{
  RW_TOKEN_END,
  RW_TOKEN_INVALID, /* already reported */
  RW_TOKEN_NAME,
  RW_TOKEN_INTEGER,
  RW_TOKEN_DOUBLE,
  RW_TOKEN_STRING,
  RW_TOKEN_PUNCTUATION,
} RwTokenKind;

typedef struct
{
  RwTokenKind kind;
  RwLocation at;
  gboolean starts_line;
  const char *text; /* as written, except for a string, whose escapes are decoded */
  gsize length;
  gint64 integer;
  double real;
  const char *doc;         /* the doc comment just before it; nullable */
  const char *earlier_doc; /* the first one, if there were several; nullable */
} RwToken;

typedef struct
{
  RwSchema *schema;
  const RwSource *source;
  const char *next;
  RwToken token; /* the current one */
} RwLexer;

/* Starts at the first token. */
void rw_lexer_init (RwLexer *self, RwSchema *schema, const RwSource *source);
void rw_lexer_advance (RwLexer *self);

/* Whether the current token is this word or punctuation; rw_lexer_accept() then moves past it. */
gboolean rw_lexer_is_at (const RwLexer *self, const char *text);
gboolean rw_lexer_accept (RwLexer *self, const char *text);

/* Moves past @text, or reports that it is missing. */
gboolean rw_lexer_expect (RwLexer *self, const char *text);

/* Reports "expected @what, found ...". */
void rw_lexer_report_expected (RwLexer *self, const char *what);
