/* transcode reals|texts|document FROM TO: converts stdin to stdout, for the Python tests. */
#include "samples.rw.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static RwProtocol
parse_protocol (const char *name)
{
  return g_str_equal (name, "json") ? RW_PROTOCOL_JSON : RW_PROTOCOL_BINARY;
}

static GBytes *
transcode (const RwDescriptor *type, RwProtocol from, RwProtocol to, GError **error)
{
  g_autofree char *input = NULL;
  gsize size;
  if (!g_file_get_contents ("/dev/stdin", &input, &size, error))
    return NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  gpointer value = rw_decode (type, input, size, from, NULL, arena, error);
  return value != NULL ? rw_encode (type, value, to, error) : NULL;
}

int
main (int argc, char **argv)
{
  if (argc != 4 || setlocale (LC_ALL, "") == NULL)
    return 2;

  const RwDescriptor *type = g_str_equal (argv[1], "reals")   ? &sample_reals_descriptor
                             : g_str_equal (argv[1], "texts") ? &sample_texts_descriptor
                                                              : &rw_embedded_descriptor;
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) output
      = transcode (type, parse_protocol (argv[2]), parse_protocol (argv[3]), &error);
  if (output == NULL)
    {
      g_printerr ("%s\n", error->message);
      return EXIT_FAILURE;
    }
  gsize size = g_bytes_get_size (output);
  return fwrite (g_bytes_get_data (output, NULL), 1, size, stdout) == size ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE;
}
