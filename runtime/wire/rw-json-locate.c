#include "runtime/wire/rw-json-locate.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json-parse.h"
#include "runtime/wire/rw-text.h"

#include <string.h>

#define BLANKS " \t\r\n"

typedef struct
{
  const char *start; /* of the key, if there is one */
  const char *value;
  const char *end;
} Span;

static const char *
skip_separators (const char *text)
{
  return text + strspn (text, BLANKS ",:");
}

static const char *
skip_scalar (const char *text)
{
  if (*text != '"')
    return text + strcspn (text, BLANKS ",]}");
  for (text++; *text != '"'; text++)
    text += *text == '\\';
  return text + 1;
}

/* Walks @node beside its @text. @span becomes that of @wanted if it is found, else of @node. */
static gboolean
find_span (const cJSON *node, const char *text, const cJSON *wanted, Span *span)
{
  const char *start = skip_separators (text);
  const char *value = node->string != NULL ? skip_separators (skip_scalar (start)) : start;
  gboolean is_container = *value == '[' || *value == '{';

  span->end = value + 1;
  for (const cJSON *child = node->child; child != NULL; child = child->next)
    if (find_span (child, span->end, wanted, span))
      return TRUE;
  *span = (Span){ start, value,
                  is_container ? skip_separators (span->end) + 1 : skip_scalar (value) };
  return node == wanted;
}

static gboolean
has_several_lines (const char *text)
{
  const char *line_end = text + strcspn (text, "\r\n");
  return line_end[strspn (line_end, BLANKS)] != '\0';
}

void
rw_json_propagate_fault (RwFault *fault, gconstpointer data, gsize size, const cJSON *root,
                         GError **error)
{
  rw_fault_propagate (fault, error);

  Span span;
  g_autofree char *text = rw_text_to_utf8 (data, size, NULL, NULL);
  if (text != NULL && has_several_lines (text) && find_span (root, text, fault->node, &span))
    {
      g_autofree char *position = rw_text_describe_position (text, span.start - text);
      rw_prefix_error (error, "%s: ", position);
    }
}

/* Makes a space of each character before @end, but for line ends. Gives the new length. */
static gsize
blank_out (char *text, const char *end)
{
  gsize length = 0;
  for (const char *next = text; next < end; next++)
    if (*next == '\r' || *next == '\n')
      text[length++] = *next;
    else if ((*next & 0xc0) != 0x80)
      text[length++] = ' ';
  return length;
}

GBytes *
rw_json_isolate (gconstpointer data, gsize size, const char *const *keys)
{
  g_autoptr (cJSON) root = rw_json_parse (data, size, RW_JSON_ALLOW_NUL, NULL);
  const cJSON *node = root;
  for (; node != NULL && *keys != NULL; keys++)
    node = cJSON_GetObjectItemCaseSensitive (node, *keys);

  Span span;
  g_autofree char *text = node != NULL ? rw_text_to_utf8 (data, size, NULL, NULL) : NULL;
  if (text == NULL || !find_span (root, text, node, &span))
    return NULL;

  gsize n_blanks = blank_out (text, span.value), length = span.end - span.value;
  memmove (text + n_blanks, span.value, length);
  return g_bytes_new_take (g_steal_pointer (&text), n_blanks + length);
}
