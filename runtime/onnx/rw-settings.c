#include "runtime/onnx/rw-settings.h"
#include "runtime/onnx/rw-ort-status.h"

/* Returns: (transfer full) (nullable): the entry, or @fallback if there is none. */
static char *
read_entry (const OrtApi *ort, const OrtSessionOptions *options, const char *key,
            const char *fallback, GError **error)
{
  int is_set = 0;
  if (!ort_check (ort, ort->HasSessionConfigEntry (options, key, &is_set), error))
    return NULL;
  if (!is_set)
    return g_strdup (fallback);

  size_t size = 0;
  if (!ort_check (ort, ort->GetSessionConfigEntry (options, key, NULL, &size), error))
    return NULL;
  g_autofree char *text = g_malloc (size);
  if (!ort_check (ort, ort->GetSessionConfigEntry (options, key, text, &size), error))
    return NULL;
  return g_steal_pointer (&text);
}

/* Sets @place to that of the entry among @choices, whose first is the default. */
static gboolean
read_choice (const OrtApi *ort, const OrtSessionOptions *options, const char *key,
             const char *const *choices, int *place, GError **error)
{
  g_autofree char *text = read_entry (ort, options, key, choices[0], error);
  if (text == NULL)
    return FALSE;

  for (*place = 0; choices[*place] != NULL; ++*place)
    if (g_str_equal (choices[*place], text))
      return TRUE;

  g_autofree char *list = g_strjoinv (", ", (char **) choices);
  g_set_error (error, RW_ERROR, RW_ERROR_INVALID, "%s is '%s', but must be one of: %s", key, text,
               list);
  return FALSE;
}

static gboolean
read_threads (const OrtApi *ort, const OrtSessionOptions *options, guint64 *n_threads,
              GError **error)
{
  g_autofree char *text = read_entry (ort, options, "recwire.threads", "1", error);
  if (text == NULL)
    return FALSE;
  if (g_ascii_string_to_unsigned (text, 10, 1, RW_MAX_THREADS, n_threads, NULL))
    return TRUE;

  g_set_error (error, RW_ERROR, RW_ERROR_INVALID,
               "recwire.threads is '%s', but must be from 1 to %d", text, RW_MAX_THREADS);
  return FALSE;
}

gboolean
settings_read (Settings *self, const OrtApi *ort, const OrtSessionOptions *options, GError **error)
{
  /* In the order of RwLoad and RwBadIds. */
  static const char *const loads[] = { "auto", "prefault", "huge-pages", "map", "on-demand", NULL };
  static const char *const policies[] = { "error", "skip", "row0", NULL };
  static const char *const flags[] = { "0", "1", NULL };

  guint64 n_threads;
  int load, bad_ids, truncate;
  if (!read_threads (ort, options, &n_threads, error)
      || !read_choice (ort, options, "recwire.load", loads, &load, error)
      || !read_choice (ort, options, "recwire.bad_ids", policies, &bad_ids, error)
      || !read_choice (ort, options, "recwire.truncate", flags, &truncate, error))
    return FALSE;

  *self = (Settings){ (guint) n_threads, (RwLoad) load, (RwBadIds) bad_ids, truncate };
  return TRUE;
}
