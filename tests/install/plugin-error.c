/* A plugin that gets an error, whose domain GLib remembers. */
#include <recwire/wire.h>

const char *
describe (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  rw_decode (&rw_i32_descriptor, "?", 1, RW_PROTOCOL_JSON, NULL, arena, &error);
  return g_quark_to_string (error->domain);
}
