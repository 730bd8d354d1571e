#include "runtime/program/rw-options.h"

gboolean
parse_choice (const char *option, const char *text, const char *const *choices, int *choice,
              GError **error)
{
  if (text == NULL)
    return TRUE;

  for (int i = 0; choices[i] != NULL; i++)
    if (g_ascii_strcasecmp (text, choices[i]) == 0)
      {
        *choice = i;
        return TRUE;
      }

  g_autofree char *list = g_strjoinv (", ", (char **) choices);
  return usage_error (error, "%s takes one of %s, not '%s'", option, list, text);
}
