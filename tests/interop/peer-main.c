#include "tests/interop/peer-main.h"

#include <stdio.h>

static gboolean
write_file (const char *path, const char *name, RwProtocol protocol, GError **error)
{
  g_autoptr (GBytes) bytes = write_case (name, protocol, error);
  return bytes != NULL
         && g_file_set_contents_full (path, g_bytes_get_data (bytes, NULL),
                                      (gssize) g_bytes_get_size (bytes), G_FILE_SET_CONTENTS_NONE,
                                      0644, error);
}

static gboolean
check_file (const char *path, const char *name, RwProtocol protocol, GError **error)
{
  char *data;
  gsize size;
  if (!g_file_get_contents (path, &data, &size, error))
    return FALSE;
  g_autoptr (GBytes) bytes = g_bytes_new_take (data, size);
  return check_case (name, protocol, bytes, error);
}

static RwProtocol
find_protocol (const char *name)
{
  return g_str_equal (name, "apache-json") ? RW_PROTOCOL_APACHE_JSON
         : g_str_equal (name, "compact")   ? RW_PROTOCOL_COMPACT
                                           : RW_PROTOCOL_BINARY;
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
          argv[i], parts[0], find_protocol (parts[1]), &error);
      puts (passed ? "ok" : error != NULL ? error->message : "differs");
    }
  return 0;
}
