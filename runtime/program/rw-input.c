#include "runtime/program/rw-program.h"

#include "runtime/wire/rw-fail.h"

#include <errno.h>

GBytes *
rw_read_stream (FILE *stream, const char *name, gsize max_size, GError **error)
{
  g_autoptr (GByteArray) contents = g_byte_array_new ();
  guint8 block[16384];
  gsize count;

  while ((count = fread (block, 1, sizeof block, stream)) > 0)
    {
      if (count > max_size - contents->len)
        return rw_fail_null (error, RW_ERROR_LIMIT, "%s: larger than the limit of %zu MiB", name,
                             max_size >> 20);
      g_byte_array_append (contents, block, count);
    }
  if (ferror (stream))
    return rw_fail_null (error, RW_ERROR_IO, "%s: %s", name, g_strerror (errno));
  if (contents->len == 0)
    return g_bytes_new_static ("", 0);
  return g_byte_array_free_to_bytes (g_steal_pointer (&contents));
}

GBytes *
rw_read_file (const char *path, gsize max_size, GError **error)
{
  FILE *stream = fopen (path, "rb");
  if (stream == NULL)
    return rw_fail_null (error, RW_ERROR_IO, "%s: %s", path, g_strerror (errno));

  GBytes *contents = rw_read_stream (stream, path, max_size, error);
  fclose (stream);
  return contents;
}
