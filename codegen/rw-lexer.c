#include "codegen/rw-lexer.h"

#include "runtime/wire/rw-text.h"

#include <errno.h>
#include <math.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_."
#define BYTE_ORDER_MARK 0xfeff
#define NOT_UTF8 "this is not UTF-8 text; save the file as UTF-8"

static RwLocation
locate (const RwLexer *self, const char *position)
{
  return (RwLocation){ self->source, (gsize) (position - self->source->text) };
}

/* Reports an error and gives the kind of token that results. */
#define invalid_token(self, position, ...)                                                    \
  (rw_diagnostics_error (&(self)->schema->diagnostics, locate (self, position), __VA_ARGS__), \
   RW_TOKEN_INVALID)

static gboolean
was_not_utf8 (const RwLexer *self, const char *position)
{
  return self->source->is_repaired && strncmp (position, "\xef\xbf\xbd", 3) == 0;
}

/* The text of a doc comment, less its stars and outer blank space; NULL if nothing is left. */
static const char *
clean_doc (RwLexer *self, const char *start, const char *end)
{
  while (start < end && *start == '*')
    start++;
  while (end > start && end[-1] == '*')
    end--;

  g_autofree char *comment = g_strndup (start, end - start);
  g_auto (GStrv) lines = g_strsplit_set (comment, "\n", -1);
  GString *doc = g_string_new (NULL);
  for (char **line = lines; *line != NULL; line++)
    {
      const char *words = g_strstrip (*line);
      if (*words == '*')
        words += words[1] == ' ' ? 2 : 1;
      g_string_append_printf (doc, "%s\n", words);
    }
  char *text = rw_schema_keep (self->schema, g_string_free (doc, FALSE));
  g_strstrip (text);
  return *text != '\0' ? text : NULL;
}

static gboolean
skip_block_comment (RwLexer *self)
{
  const char *start = self->next;
  const char *end = start + 2;
  while (*end != '\0' && !(end[0] == '*' && end[1] == '/'))
    end++;
  self->next = *end != '\0' ? end + 2 : end;
  if (*end == '\0')
    return rw_reject (&self->schema->diagnostics, locate (self, start), "this comment never ends");

  if (start[2] == '*')
    {
      if (self->token.earlier_doc == NULL)
        self->token.earlier_doc = self->token.doc;
      self->token.doc = clean_doc (self, start + 2, end);
    }
  return TRUE;
}

static gboolean
skip_blank (RwLexer *self)
{
  for (;;)
    {
      const char *p = self->next;
      /* Text pasted from a page or a chat often has no-break spaces, and joined files have a BOM
       * in the middle. */
      gunichar c = g_utf8_get_char (p);
      if (g_ascii_isspace (*p) || g_unichar_isspace (c) || c == BYTE_ORDER_MARK)
        {
          self->token.starts_line |= *p == '\n';
          self->next = g_utf8_next_char (p);
        }
      else if (p[0] == '#' || (p[0] == '/' && p[1] == '/'))
        self->next = strchrnul (p, '\n');
      else if (p[0] != '/' || p[1] != '*')
        return TRUE;
      else if (!skip_block_comment (self))
        return FALSE;
    }
}

static void
take_text (RwLexer *self, const char *end)
{
  self->token.length = end - self->next;
  self->token.text = rw_schema_keep (self->schema, g_strndup (self->next, self->token.length));
  self->next = end;
}

static RwTokenKind
scan_name (RwLexer *self)
{
  const char *start = self->next;
  take_text (self, start + strspn (start, NAME_CHARACTERS));
  if (self->token.length > RW_IDL_MAX_NAME_LENGTH)
    return invalid_token (self, start, "a name may have at most %d characters",
                          RW_IDL_MAX_NAME_LENGTH);
  return RW_TOKEN_NAME;
}

static RwTokenKind
scan_number (RwLexer *self)
{
  const char *start = self->next;
  const char *digits = start + (*start == '+' || *start == '-');
  gboolean is_hex = digits[0] == '0' && g_ascii_tolower (digits[1]) == 'x';
  const char *end = digits + strspn (digits, NAME_CHARACTERS);
  if (!is_hex && (*end == '+' || *end == '-') && g_ascii_tolower (end[-1]) == 'e')
    end += 1 + strspn (end + 1, NAME_CHARACTERS);
  take_text (self, end);

  RwToken *token = &self->token;
  char *rest;
  errno = 0;
  token->integer = g_ascii_strtoll (token->text, &rest, is_hex ? 16 : 10);
  if (*rest == '\0' && errno == 0)
    return RW_TOKEN_INTEGER;
  if (*rest == '\0' && is_hex)
    return invalid_token (self, start, "%.40s does not fit an i64", token->text);

  /* A decimal integer past 64 bits can still be a double's value. */
  token->real = g_ascii_strtod (token->text, &rest);
  if (is_hex || *rest != '\0' || g_ascii_isalpha (*digits))
    return invalid_token (self, start, "'%.40s' is not a number", token->text);
  if (isinf (token->real))
    return invalid_token (self, start, "%.40s does not fit a double", token->text);
  return RW_TOKEN_DOUBLE;
}

static gboolean
scan_hex_digits (RwLexer *self, int count, gunichar *value)
{
  *value = 0;
  for (int i = 0; i < count; i++, self->next++)
    {
      if (!g_ascii_isxdigit (*self->next))
        return FALSE;
      *value = *value * 16 + g_ascii_xdigit_value (*self->next);
    }
  return TRUE;
}

static gboolean
scan_unicode_escape (RwLexer *self, GString *out)
{
  gunichar c, low;
  if (!scan_hex_digits (self, 4, &c))
    return FALSE;
  if (c >= 0xd800 && c < 0xdc00 && self->next[0] == '\\' && self->next[1] == 'u')
    {
      self->next += 2;
      if (!scan_hex_digits (self, 4, &low) || low < 0xdc00 || low > 0xdfff)
        return FALSE;
      c = 0x10000 + ((c - 0xd800) << 10) + (low - 0xdc00);
    }
  g_string_append_unichar (out, c);
  return g_unichar_validate (c);
}

/* Reads what follows a backslash: Thrift's escapes, JSON's, and \xHH for binary. */
static gboolean
scan_escape (RwLexer *self, GString *out)
{
  static const char letters[] = "\"'\\/bfnrt";
  static const char meanings[] = "\"'\\/\b\f\n\r\t";

  char letter = *self->next;
  if (letter == '\0' || strchr ("ux\"'\\/bfnrt", letter) == NULL)
    return FALSE;
  self->next++;
  if (letter == 'u')
    return scan_unicode_escape (self, out);

  gunichar byte;
  if (letter != 'x')
    byte = (guchar) meanings[strchr (letters, letter) - letters];
  else if (!scan_hex_digits (self, 2, &byte))
    return FALSE;
  g_string_append_c (out, (char) byte);
  return TRUE;
}

static RwTokenKind
scan_string (RwLexer *self)
{
  const char *start = self->next++;
  RwTokenKind kind = RW_TOKEN_STRING;
  g_autoptr (GString) text = g_string_new (NULL);

  while (*self->next != *start)
    {
      const char *p = self->next;
      if (*p == '\0' || *p == '\n')
        return invalid_token (self, start, "this string does not end on its line");
      self->next++;
      if (was_not_utf8 (self, p) && kind == RW_TOKEN_STRING)
        kind = invalid_token (self, p, NOT_UTF8);
      else if (*p != '\\')
        g_string_append_c (text, *p);
      else if (!scan_escape (self, text))
        kind = invalid_token (self, p, "bad escape; write \\\\ for a backslash");
    }
  self->next++;
  self->token.length = text->len;
  self->token.text = rw_schema_keep (self->schema, g_memdup2 (text->str, text->len + 1));
  return kind;
}

static RwTokenKind
scan_token (RwLexer *self)
{
  const char *start = self->next;
  if (*start == '\0')
    return RW_TOKEN_END;
  if (g_ascii_isalpha (*start) || *start == '_')
    return scan_name (self);
  if (g_ascii_isdigit (*start) || strchr ("+-.", *start) != NULL)
    return scan_number (self);
  if (*start == '"' || *start == '\'')
    return scan_string (self);

  take_text (self, g_utf8_next_char (start));
  if (strchr ("{}[]()<>,;:=*&", *start) != NULL)
    return RW_TOKEN_PUNCTUATION;
  if (was_not_utf8 (self, start))
    return invalid_token (self, start, NOT_UTF8);
  gunichar c = g_utf8_get_char (start);
  return invalid_token (self, start, "unexpected character '%s' (U+%04X)%s", self->token.text, c,
                        rw_text_is_curly_quote (c) ? "; strings take straight quotes" : "");
}

void
rw_lexer_advance (RwLexer *self)
{
  self->token = (RwToken){ .text = "", .starts_line = self->next == self->source->text };
  if (rw_diagnostics_is_full (&self->schema->diagnostics))
    self->next = self->source->text + self->source->length;

  gboolean is_clean = skip_blank (self);
  self->token.at = locate (self, self->next);
  self->token.kind = is_clean ? scan_token (self) : RW_TOKEN_INVALID;
}

void
rw_lexer_init (RwLexer *self, RwSchema *schema, const RwSource *source)
{
  *self = (RwLexer){ .schema = schema, .source = source, .next = source->text };
  rw_lexer_advance (self);
}

gboolean
rw_lexer_is_at (const RwLexer *self, const char *text)
{
  return (self->token.kind == RW_TOKEN_NAME || self->token.kind == RW_TOKEN_PUNCTUATION)
         && g_str_equal (self->token.text, text);
}

gboolean
rw_lexer_accept (RwLexer *self, const char *text)
{
  if (!rw_lexer_is_at (self, text))
    return FALSE;
  rw_lexer_advance (self);
  return TRUE;
}

gboolean
rw_lexer_expect (RwLexer *self, const char *text)
{
  if (rw_lexer_accept (self, text))
    return TRUE;
  rw_lexer_report_expected (self, rw_schema_printf (self->schema, "'%s'", text));
  return FALSE;
}

void
rw_lexer_report_expected (RwLexer *self, const char *what)
{
  const RwToken *token = &self->token;
  RwDiagnostics *diagnostics = &self->schema->diagnostics;

  if (token->kind == RW_TOKEN_END)
    rw_diagnostics_error (diagnostics, token->at, "expected %s, but the file ends", what);
  else if (token->kind == RW_TOKEN_STRING)
    rw_diagnostics_error (diagnostics, token->at, "expected %s, found a string", what);
  else if (token->kind != RW_TOKEN_INVALID)
    rw_diagnostics_error (diagnostics, token->at, "expected %s, found '%.40s'", what, token->text);
}
