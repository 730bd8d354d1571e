/* Loads a plugin, prints what its describe() returns, and unloads it; twice. It links neither GLib
 * nor recwire, so that nothing but the plugin holds them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static int
use_plugin (const char *path)
{
  void *plugin = dlopen (path, RTLD_NOW);
  void *symbol = plugin != NULL ? dlsym (plugin, "describe") : NULL;
  if (symbol == NULL)
    return fprintf (stderr, "%s\n", dlerror ());

  const char *(*describe) (void);
  memcpy (&describe, &symbol, sizeof describe);
  puts (describe ());
  return dlclose (plugin);
}

int
main (int argc, char **argv)
{
  if (argc != 2 || use_plugin (argv[1]) != 0)
    return 1;

  /* Fills the addresses that were freed, as other libraries would, so that nothing can come back in
   * its old place and a stale pointer faults. */
  for (int i = 0; i < 8192; i++)
    if (mmap (NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
      return 1;

  return use_plugin (argv[1]) != 0;
}
