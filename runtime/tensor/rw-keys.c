#include "runtime/tensor/rw-keys.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <string.h>

gsize
rw_keys_measure (RwKeys self)
{
  gsize text_size = 0;
  for (gsize i = 0; i < self.length; i++)
    text_size += strlen (self.names[i]) + 1;
  return (self.length + (text_size + sizeof (char *) - 1) / sizeof (char *)) * sizeof (char *);
}

RwKeys
rw_keys_copy (RwKeys self, gpointer storage)
{
  const char **names = storage;
  char *text = (char *) (names + self.length);
  for (gsize i = 0; i < self.length; i++)
    {
      names[i] = text;
      text = stpcpy (text, self.names[i]) + 1;
    }
  return (RwKeys){ names, self.length };
}

gboolean
rw_keys_equal (RwKeys a, RwKeys b)
{
  if (a.length != b.length)
    return FALSE;
  for (gsize i = 0; i < a.length; i++)
    if (strcmp (a.names[i], b.names[i]) != 0)
      return FALSE;
  return TRUE;
}

gboolean
rw_keys_find (RwKeys self, const char *name, gsize *place)
{
  for (gsize i = self.length; i-- > 0;)
    if (strcmp (self.names[i], name) == 0)
      {
        *place = i;
        return TRUE;
      }
  return FALSE;
}

gboolean
rw_keys_require (RwKeys self, const char *name, gsize *place, GError **error)
{
  if (rw_keys_find (self, name, place))
    return TRUE;

  RwSuggestion suggestion = { .word = name };
  for (gsize i = 0; i < self.length; i++)
    rw_suggestion_consider (&suggestion, self.names[i]);
  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  return rw_fail (error, RW_ERROR_NOT_FOUND, "there is no key '%s'%s", name, hint);
}

GTree *
rw_keys_index (RwKeys self)
{
  GTree *index = g_tree_new ((GCompareFunc) strcmp);
  for (gsize i = 0; i < self.length; i++)
    g_tree_insert (index, (gpointer) self.names[i], (gpointer) &self.names[i]);
  return index;
}
