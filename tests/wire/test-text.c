#include "runtime/wire/rw-text.h"
#include "tests/support/rw-test.h"

#include <string.h>

static const char *
suggest (const char *word)
{
  const char *names[] = { "id", "name", "names", "pooling", "embedding_dim" };
  RwSuggestion suggestion = { .word = word };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    rw_suggestion_consider (&suggestion, names[i]);
  return suggestion.best;
}

static void
the_nearest_name_is_suggested_if_it_is_near (void)
{
  CHECK_STR (suggest ("nmae"), "name");
  CHECK_STR (suggest ("namess"), "names");
  CHECK_STR (suggest ("POOLING"), "pooling");
  CHECK_STR (suggest ("embeddingDim"), "embedding_dim");
  CHECK_STR (suggest ("dim"), "embedding_dim");
  CHECK_STR (suggest ("pooling_type"), "pooling");
  CHECK_STR (suggest ("table.NAME"), "name");
  CHECK_STR (suggest ("bed"), NULL);
  CHECK_STR (suggest ("weights"), NULL);
  CHECK_STR (suggest (""), NULL);

  g_autofree char *endless = g_strnfill (100000, 'n');
  CHECK_STR (suggest (endless), NULL);
}

static void
quotes_are_short_printable_text (void)
{
  g_autofree char *mixed = rw_text_quote ("é\n\0\xff\xc3", 6);
  CHECK_STR (mixed, "'é\\x0a\\x00\\xff\\xc3'");

  g_autofree char *endless = g_strnfill (100000, 'a');
  g_autofree char *cut = rw_text_quote (endless, 100000);
  CHECK (strlen (cut) < 100 && g_str_has_suffix (cut, "a...'"));
}

RW_TEST_MAIN (RW_TEST (the_nearest_name_is_suggested_if_it_is_near),
              RW_TEST (quotes_are_short_printable_text))
