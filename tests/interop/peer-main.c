#include "tests/interop/peer-main.h"

#include <stdio.h>

static gboolean
write_file (const char *path, const char *name, gboolean compact, GError **error)
{
  g_autoptr (GBytes) bytes = write_case (name, compact, error);
  return bytes != NULL
         && g_file_set_contents_full (path, g_bytes_get_data (bytes, NULL),
                                      (gssize) g_bytes_get_size (bytes), G_FILE_SET_CONTENTS_NONE,
                                      0644, error);
}

static gboolean
check_file (const char *path, const char *name, gboolean compact, GError **error)
{
  char *data;
  gsize size;
  if (!g_file_get_contents (path, &data, &size, error))
    return FALSE;
  g_autoptr (GBytes) bytes = g_bytes_new_take (data, size);
  return check_case (name, compact, bytes, error);
}

int
main (int argc, char **argv)
{
  for (int i = 2; i < argc; i++)
    {
      g_autofree char *file_name = g_path_get_basename (argv[i]);
      g_auto (GStrv) parts = g_strsplit (file_name, ".", -1);
      g_autoptr (GError) error = NULL;
      gboolean passed = (g_str_equal (argv[1], "write") ? write_file : check_file) (
          argv[i], parts[0], g_strcmp0 (parts[1], "compact") == 0, &error);
      puts (passed ? "ok" : error != NULL ? error->message : "differs");
    }
  return 0;
}
