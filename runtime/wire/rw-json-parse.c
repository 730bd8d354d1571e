/* cJSON rounds numbers to doubles, has no Infinity or NaN, and ends a string at \u0000 or at a \u
 * that is not hex. So it parses a copy of the text in which those are masked, byte for byte. It
 * also takes a repeated key, keeps no places, and says where it stopped but not why. */
#include "runtime/wire/rw-json.h"
#include "runtime/wire/rw-text.h"

#include <errno.h>
#include <stdlib.h>

/* Put in place of a byte to make cJSON stop there. */
#define STOP '?'

/* cJSON takes any control character for white space. */
static const char *
skip_blanks (const char *text)
{
  while (*text != '\0' && (guchar) *text <= ' ')
    text++;
  return text;
}

/* Skips a string, a word or one character. A string that does not end on its line is one quote. */
static const char *
skip_token (const char *token)
{
  const char *next = token;
  if (*token == '"')
    {
      for (next++; *next != '"'; next++)
        {
          next += *next == '\\';
          if (*next == '\0' || *next == '\n' || *next == '\r')
            return token + 1;
        }
      return next + 1;
    }
  while (rw_json_is_word_character (*next))
    next++;
  return next > token || *token == '\0' ? next : g_utf8_next_char (token);
}

typedef enum
{
  JOINS_RUNS = 1 << 0,
  IS_LENIENT = 1 << 1,
} Manner;

static void
mask_byte (char *escape, guint8 byte)
{
  memcpy (escape, RW_JSON_NUL, sizeof RW_JSON_NUL - 1);
  escape[4] = (char) (0x80 | byte >> 6);
  escape[5] = (char) (0x80 | (byte & 0x3f));
}

/* The code unit of a \u escape, or -1 if it has not four hex digits. */
static int
read_unit (const char *escape)
{
  int unit = 0;
  for (int i = 2; i < 6; i++)
    {
      if (!g_ascii_isxdigit (escape[i]))
        return -1;
      unit = 16 * unit + g_ascii_xdigit_value (escape[i]);
    }
  return unit;
}

static void
mask_string (char *token, gsize length, Manner manner)
{
  const char *second_half = NULL;
  for (char *next = token; (next = memchr (next, '\\', token + length - next)) != NULL; next += 2)
    {
      if (next[1] != 'u')
        continue;
      int unit = read_unit (next);
      if (unit < 0)
        next[1] = STOP;
      else if (unit >= 0xd800 && unit < 0xdc00)
        second_half = next + 6;
      else if (unit == 0
               || ((manner & IS_LENIENT) && unit >= 0xdc80 && unit <= 0xdcff
                   && next != second_half))
        mask_byte (next, unit & 0xff);
    }
}

/* The length of the run of numbers that @text starts with, or 0 if there are fewer than two. */
static gsize
measure_run (const char *text)
{
  gsize length = 0;
  for (const char *item = text;;)
    {
      const char *end = item
                        + (*item == '"' ? rw_json_measure_quoted_integer (item)
                                        : rw_json_measure_number (item));
      if (end == item || rw_json_is_word_character (*end))
        return length;
      length = item > text ? end - text : 0;
      if (*(end = skip_blanks (end)) != ',')
        return length;
      item = skip_blanks (end + 1);
    }
}

/* Each number becomes a 0, and with JOINS_RUNS each run of them after a comma becomes a 1. Masking
 * ends at a string with no end, or at a false number such as 010. */
static void
mask (char *text, Manner manner)
{
  gboolean follows_comma = FALSE;
  for (gsize length; *(text = (char *) skip_blanks (text)) != '\0'; text += length)
    {
      gsize run = (manner & JOINS_RUNS) && follows_comma ? measure_run (text) : 0;
      length = run > 0 ? run : (gsize) (skip_token (text) - text);
      follows_comma = *text == ',';
      if (run > 0)
        *(char *) memset (text, ' ', length) = '1';
      else if (*text == '"' && length > 1)
        mask_string (text, length, manner);
      else if (rw_json_measure_number (text) == length)
        *(char *) memset (text, ' ', length) = '0';
      else if (*text == '"' || *text == '-' || g_ascii_isdigit (*text))
        {
          *text = STOP;
          return;
        }
    }
}

static const char *
hint_for (const char *text, gsize depth)
{
  gunichar first = g_utf8_get_char (text);
  if (first == '\'')
    return "; JSON strings take double quotes";
  if (rw_text_is_curly_quote (first))
    return "; JSON strings take straight double quotes";
  if (first >= 0x80 && (g_unichar_isspace (first) || g_unichar_iszerowidth (first)))
    return "; delete this invisible character";
  if (strncmp (text, "```", 3) == 0)
    return "; delete the Markdown fence";
  if (first == '"' && skip_token (text) == text + 1)
    return "; this string has no closing quote on its line";
  if (first == '{' && depth == 0)
    return "; several values go in one array, not one on each line";
  if (text[0] == '#' || (text[0] == '/' && (text[1] == '/' || text[1] == '*')))
    return "; JSON has no comments";
  if (strncmp (text, "True", 4) == 0 || strncmp (text, "False", 5) == 0
      || strncmp (text, "None", 4) == 0)
    return "; JSON has true, false and null";
  return "";
}

typedef struct
{
  const char *token, *previous; /* in the masked text */
  const char *expected;
  gsize depth;
} Stop;

/* Finds the token that cJSON stopped in, and what should have stood there. */
static Stop
find_stop (const char *masked, const char *place)
{
  g_autoptr (GString) openers = g_string_new (" ");
  Stop stop = { skip_blanks (masked), "", "a JSON value", 0 };
  for (gboolean is_key = FALSE; *stop.token != '\0' && skip_token (stop.token) <= place;)
    {
      /* At a key that is no string, cJSON reports the byte after its first. */
      char first = *stop.token;
      if (is_key && first != '"' && !(first == '}' && *stop.previous == '{'))
        break;
      if (first == '[' || first == '{')
        g_string_append_c (openers, first);
      else if (first == ']' || first == '}')
        g_string_truncate (openers, openers->len - 1);

      gsize depth = openers->len - 1;
      gboolean in_object = openers->str[depth] == '{', follows_key = is_key && first == '"';
      is_key = in_object && (first == '{' || first == ',');
      const char *expected = is_key                          ? "a key in double quotes"
                             : follows_key                   ? "':'"
                             : strchr ("[,:", first) != NULL ? "a JSON value"
                             : depth == 0                    ? "nothing after the JSON value"
                             : in_object                     ? "',' or '}'"
                                                             : "',' or ']'";
      stop = (Stop){ skip_blanks (skip_token (stop.token)), stop.token, expected, depth };
    }
  return stop;
}

/* Sets @error, and gives its offset. */
static gsize
explain (const char *text, const char *masked, const char *place, GError **error)
{
  Stop stop = find_stop (masked, place);
  const char *token = text + (stop.token - masked);
  if (*token == '"' && *place == '\\')
    {
      rw_set_error (error, RW_ERROR_MALFORMED,
                    "invalid escape, or half of a surrogate pair; a backslash is written \\\\");
      return place - masked;
    }
  if (*stop.previous == ',' && (*token == ']' || *token == '}'))
    {
      rw_set_error (error, RW_ERROR_MALFORMED, "JSON allows no trailing comma");
      return stop.previous - masked;
    }

  g_autofree char *found = *token != '\0' ? rw_text_quote (token, skip_token (token) - token)
                                          : g_strdup ("the end of the text");
  if (stop.depth == CJSON_NESTING_LIMIT && (*token == '[' || *token == '{'))
    rw_set_error (error, RW_ERROR_LIMIT, "values are nested deeper than the depth limit");
  else
    rw_set_error (error, RW_ERROR_MALFORMED, "expected %s, found %s%s", stop.expected, found,
                  hint_for (token, stop.depth));
  return token - text;
}

static int
compare_members (gconstpointer a, gconstpointer b)
{
  const cJSON *left = *(const cJSON *const *) a, *right = *(const cJSON *const *) b;
  int order = strcmp (left->string, right->string);
  return order != 0 ? order : left->valueint - right->valueint;
}

/* By sorting, because keys can be chosen to collide in a hash table. */
static gboolean
check_keys_differ (const cJSON *object, gsize *offset, GError **error)
{
  gsize count = rw_json_count_children (object);
  if (count < 2)
    return TRUE;

  g_autofree const cJSON **members = g_try_new (const cJSON *, count);
  if (members == NULL)
    return rw_fail (error, RW_ERROR_NO_MEMORY, "no memory for %zu keys", count);
  count = 0;
  for (const cJSON *member = object->child; member != NULL; member = member->next)
    members[count++] = member;
  qsort (members, count, sizeof (const cJSON *), compare_members);

  for (gsize i = 1; i < count; i++)
    if (strcmp (members[i - 1]->string, members[i]->string) == 0)
      {
        g_autofree char *key = rw_text_quote (members[i]->string, strlen (members[i]->string));
        *offset = members[i]->valueint;
        return rw_fail (error, RW_ERROR_MALFORMED, "duplicate key %s", key);
      }
  return TRUE;
}

/* Skips to the next key or value. */
static const char *
skip_punctuation (const char *text)
{
  for (text = skip_blanks (text); *text == ',' || *text == ':' || *text == ']' || *text == '}';)
    text = skip_blanks (text + 1);
  return text;
}

const char *
rw_json_find_value (const char *text, const cJSON *node)
{
  const char *start = text + node->valueint;
  return node->string != NULL ? skip_punctuation (skip_token (start)) : start;
}

const char *
rw_json_skip_item (const char *item)
{
  const char *next = skip_blanks (skip_token (item));
  return *next == ',' ? skip_blanks (next + 1) : next;
}

/* Counts the run at @start into @node, and gives its end. */
static const char *
finish_run (cJSON *node, const char *start)
{
  const char *end = start + measure_run (start);
  for (const char *next = start; next < end; next++)
    node->valuedouble += *next == ',';
  node->type = cJSON_Raw | cJSON_IsReference;
  return end;
}

/* Gives each node its place, and each number its spelling. @offset moves through @text. */
static gboolean
finish_node (cJSON *node, const char *text, gsize *offset, GError **error)
{
  node->valueint = (int) (skip_punctuation (text + *offset) - text);
  const char *value = rw_json_find_value (text, node);
  *offset = skip_token (value) - text;
  if (cJSON_IsNumber (node))
    {
      node->valuestring = (char *) value;
      node->type |= cJSON_IsReference; /* so that cJSON does not free it */
      if (node->valuedouble == 1)
        *offset = finish_run (node, value) - text;
    }
  for (cJSON *child = node->child; child != NULL; child = child->next)
    if (!finish_node (child, text, offset, error))
      return FALSE;
  return !cJSON_IsObject (node) || check_keys_differ (node, offset, error);
}

/* Parses @text from @offset. */
static cJSON *
parse (const char *text, Manner manner, gsize *offset, GError **error)
{
  const char *start = text + *offset;
  gsize size = strlen (start) + 1;
  if (*offset + size > G_MAXINT)
    return rw_fail_null (error, RW_ERROR_LIMIT, "JSON text is limited to 2 GiB");
  g_autofree char *masked = g_try_malloc (size);
  if (masked == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for %zu bytes of JSON", size);
  mask (memcpy (masked, start, size), manner);

  /* cJSON fails alike for bad text and for want of memory, but malloc() sets errno. */
  errno = 0;
  const char *place;
  g_autoptr (cJSON) root = cJSON_ParseWithLengthOpts (masked, size, &place, TRUE);
  if (root == NULL && errno == ENOMEM)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory to parse %zu bytes of JSON", size);
  if (root == NULL)
    *offset += explain (start, masked, place, error);
  return root != NULL && finish_node (root, text, offset, error) ? g_steal_pointer (&root) : NULL;
}

cJSON *
rw_json_parse_text (const char *text, gsize *offset, GError **error)
{
  *offset = 0;
  return parse (text, 0, offset, error);
}

static cJSON *
parse_or_locate (const char *text, Manner manner, gsize offset, GError **error)
{
  cJSON *root = parse (text, manner, &offset, error);
  if (root != NULL)
    return root;
  g_autofree char *position = rw_text_describe_position (text, offset);
  return rw_fail_in_null (error, "%s: ", position);
}

cJSON *
rw_json_parse_bulk (const char *text, gsize start, GError **error)
{
  return parse_or_locate (text, JOINS_RUNS, start, error);
}

const char *
rw_json_find_cut (const char *text)
{
  for (gsize depth = 1; depth > 0 && *(text += strcspn (text, "\"[]{}")) != '\0';)
    {
      char first = *text;
      if (first == '"' && skip_token (text) == text + 1)
        break; /* each later quote on the line would be searched as far */
      depth += (first == '[' || first == '{') - (first == ']' || first == '}');
      text = skip_blanks (skip_token (text));
      if (depth == 1 && first == '}' && *text == ',' && *skip_blanks (text + 1) == '{')
        return text;
    }
  return text + strlen (text);
}

static RwJson *
parse_bytes (gconstpointer data, gsize size, Manner manner, GError **error)
{
  g_autofree char *text = rw_text_new (data, size, error);
  cJSON *root = text != NULL ? parse_or_locate (text, manner, 0, error) : NULL;
  return root != NULL ? g_memdup2 (&(RwJson){ g_steal_pointer (&text), root }, sizeof (RwJson))
                      : NULL;
}

RwJson *
rw_json_parse (gconstpointer data, gsize size, GError **error)
{
  return parse_bytes (data, size, 0, error);
}

RwJson *
rw_json_parse_leniently (gconstpointer data, gsize size, GError **error)
{
  return parse_bytes (data, size, IS_LENIENT, error);
}

void
rw_json_free (RwJson *self)
{
  cJSON_Delete (self->root);
  g_free (self->text);
  g_free (self);
}

gsize
rw_json_copy_string (char *copy, const char *string)
{
  gsize length = 0;
  for (; *string != '\0'; length++)
    {
      gboolean is_masked = *string == RW_JSON_NUL[0];
      copy[length] = (char) (is_masked ? rw_json_unmask_byte (string) : *string);
      string += is_masked ? sizeof RW_JSON_NUL - 1 : 1;
    }
  copy[length] = '\0';
  return length;
}
