/* Takes a struct of visit.thrift to Thrift's compact protocol and back, and prints it as JSON. */
#include "visit.rw.h"

#include <stdio.h>

int
main (void)
{
  SiteVisit visit;
  site_visit_init (&visit);
  visit.user = 7;
  visit.pages = (RwStringList){ (RwString[]){ rw_string ("/"), rw_string ("/tea") }, 2 };

  g_autoptr (GError) error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new (); /* owns all that is decoded */
  g_autoptr (GBytes) bytes = site_visit_encode (&visit, RW_PROTOCOL_COMPACT, &error);
  const SiteVisit *copy = NULL;
  if (bytes != NULL)
    copy = site_visit_decode (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                              RW_PROTOCOL_COMPACT, NULL, arena, &error);
  g_autoptr (GBytes) json = copy ? site_visit_encode (copy, RW_PROTOCOL_JSON, &error) : NULL;
  if (json == NULL)
    {
      fprintf (stderr, "%s\n", error->message);
      return 1;
    }

  printf ("%zu bytes: %.*s\n", g_bytes_get_size (bytes), (int) g_bytes_get_size (json),
          (const char *) g_bytes_get_data (json, NULL));
  return 0;
}
