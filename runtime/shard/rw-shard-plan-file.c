#include "runtime/program/rw-output-file.h"
#include "runtime/program/rw-program.h"

#include <recwire/rw-shard.h>

/* Starts a line for each object in a list, and for the end of such a list. @json is one line from
 * our own encoder. */
static GBytes *
break_lines (GBytes *json)
{
  gsize size;
  const char *text = g_bytes_get_data (json, &size);
  GString *lines = g_string_sized_new (size);
  gboolean is_in_string = FALSE;
  int depth = 0;

  for (gsize i = 0; i < size; i++)
    {
      if (is_in_string && text[i] == '\\')
        g_string_append_c (lines, text[i++]);
      else if (text[i] == '"')
        is_in_string = !is_in_string;
      else if (!is_in_string && text[i] == '}')
        depth--;
      else if (!is_in_string && text[i] == ']' && text[i - 1] == '}')
        g_string_append_printf (lines, "\n%*s", 2 * (depth - 1), "");
      else if (!is_in_string && text[i] == '{' && depth++ > 0)
        {
          g_string_truncate (lines, lines->len - (text[i - 1] == ' '));
          g_string_append_printf (lines, "\n%*s", 2 * (depth - 1), "");
        }
      g_string_append_c (lines, text[i]);
    }
  return g_string_free_to_bytes (g_string_append_c (lines, '\n'));
}

static gboolean
is_plan_file (const char *path)
{
  g_autoptr (GBytes) json = rw_read_file (path, RW_DEFAULT_MAX_BYTES, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  return json != NULL
         && rw_shard_plan_decode (g_bytes_get_data (json, NULL), g_bytes_get_size (json),
                                  RW_PROTOCOL_JSON, NULL, arena, NULL)
                != NULL;
}

gboolean
rw_shard_plan_save (const RwShardPlan *self, const char *path, GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL, FALSE);

  g_autoptr (GBytes) json = rw_shard_plan_encode (self, RW_PROTOCOL_JSON, error);
  if (json == NULL)
    return FALSE;

  g_autoptr (GBytes) lines = break_lines (json);
  static const RwFileKind kind = { "a shard plan", NULL, is_plan_file };
  return rw_output_file_save (path, &kind, lines, error);
}
