#include "runtime/wire/rw-text.h"

#include <string.h>

#define LONGEST_SUGGESTION 128 /* bytes; it bounds the quadratic edit distance */
#define SHORTEST_PART 3        /* bytes of a name that are enough to suggest it */

static gboolean
same_letter (char a, char b)
{
  return g_ascii_tolower (a) == g_ascii_tolower (b);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static guint
edit_distance (const char *a, guint a_length, const char *b, guint b_length)
{
  guint rows[3][LONGEST_SUGGESTION + 1] = { { 0 } };
  for (guint j = 0; j <= b_length; j++)
    rows[0][j] = j;

  for (guint i = 1; i <= a_length; i++)
    {
      guint *row = rows[i % 3];
      const guint *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
      row[0] = i;
      for (guint j = 1; j <= b_length; j++)
        {
          guint replace = above[j - 1] + !same_letter (a[i - 1], b[j - 1]);
          guint insert_or_delete = MIN (above[j], row[j - 1]) + 1;
          row[j] = MIN (replace, insert_or_delete);
          if (i > 1 && j > 1 && same_letter (a[i - 1], b[j - 2])
              && same_letter (a[i - 2], b[j - 1]))
            row[j] = MIN (row[j], two_above[j - 2] + 1);
        }
    }
  return rows[a_length % 3][b_length];
}

/* Whether @part is the first or last words of @whole, as `dim` is of `embedding_dim`. */
static gboolean
is_end_of (const char *part, guint part_length, const char *whole, guint whole_length)
{
  static const char separators[] = "_.- ";
  if (part_length < SHORTEST_PART || part_length >= whole_length)
    return FALSE;
  const char *tail = whole + whole_length - part_length;
  return (strchr (separators, whole[part_length]) != NULL
          && g_ascii_strncasecmp (whole, part, part_length) == 0)
         || (strchr (separators, tail[-1]) != NULL && g_ascii_strcasecmp (tail, part) == 0);
}

void
rw_suggestion_consider (RwSuggestion *self, const char *name)
{
  guint word_length = strnlen (self->word, LONGEST_SUGGESTION + 1);
  guint name_length = strnlen (name, LONGEST_SUGGESTION + 1);
  guint longer = MAX (word_length, name_length);
  if (longer > LONGEST_SUGGESTION)
    return;

  guint distance = edit_distance (self->word, word_length, name, name_length);
  gboolean is_near = distance <= (longer + 1) / 3
                     || is_end_of (self->word, word_length, name, name_length)
                     || is_end_of (name, name_length, self->word, word_length);
  if (is_near && (self->best == NULL || distance < self->distance))
    {
      self->best = name;
      self->distance = distance;
    }
}

char *
rw_suggestion_to_hint (const RwSuggestion *self)
{
  return self->best != NULL ? g_strdup_printf ("; did you mean '%s'?", self->best) : g_strdup ("");
}
