#include "runtime/file/rw-input-file.h"

#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

RwInputFile *
rw_input_file_open (const char *path, GError **error)
{
  /* Without O_NONBLOCK, a pipe with no writer would hang here instead of being refused. */
  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0)
    {
      int cause = errno;
      return rw_fail_null (error, cause == ENOENT ? RW_ERROR_NOT_FOUND : RW_ERROR_IO,
                           "cannot open: %s", g_strerror (cause));
    }

  g_autoptr (RwInputFile) self = g_new (RwInputFile, 1);
  self->fd = fd;
  struct stat status;
  if (fstat (fd, &status) != 0 || !S_ISREG (status.st_mode))
    return rw_fail_null (error, RW_ERROR_IO, "not a regular file");
  self->size = status.st_size;
  return g_steal_pointer (&self);
}

void
rw_input_file_close (RwInputFile *self)
{
  close (self->fd);
  g_free (self);
}

gboolean
rw_input_file_check_size (const RwInputFile *self, guint64 size, GError **error)
{
  if (self->size != size)
    return rw_fail (error, RW_ERROR_CORRUPT,
                    "%s: it has %" G_GUINT64_FORMAT " bytes, and should have %" G_GUINT64_FORMAT,
                    self->size < size ? "truncated" : "too long", self->size, size);
  return TRUE;
}

gboolean
rw_input_file_read (const RwInputFile *self, guint64 offset, gsize size, gpointer buffer,
                    GError **error)
{
  for (gsize done = 0; done < size;)
    {
      gssize n_read = TEMP_FAILURE_RETRY (
          pread (self->fd, (guint8 *) buffer + done, size - done, (off_t) (offset + done)));
      if (n_read < 0)
        return rw_fail (error, RW_ERROR_IO, "cannot read: %s", g_strerror (errno));
      if (n_read == 0)
        return rw_fail (error, RW_ERROR_CORRUPT,
                        "truncated: it ends before byte %" G_GUINT64_FORMAT, offset + size);
      done += n_read;
    }
  return TRUE;
}

GBytes *
rw_input_file_load (const RwInputFile *self, guint64 offset, gsize size, GError **error)
{
  g_autofree gpointer data = rw_try_allocate (size, 1, error);
  if (data == NULL || !rw_input_file_read (self, offset, size, data, error))
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&data), size);
}
