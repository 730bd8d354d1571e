#include "runtime/program/rw-output-file.h"

#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Writing whole, aligned huge pages lets the page cache hold the file in them. */
#define BUFFER_SIZE ((gsize) 2 << 20)

/* As many as Linux follows. */
#define MAX_LINKS 40

#define ACL_ATTRIBUTE "system.posix_acl_access"

struct _RwOutputFile
{
  char *path;      /* as given, for errors */
  char *real_path; /* behind any symbolic link, which is kept */
  char *temporary_path;
  gboolean is_linked; /* at temporary_path */
  int fd;

  guint64 size, n_flushed;
  guint8 *buffer;
  gsize n_buffered;

  RwWriteProgressFunc progress;
  gpointer user_data;
};

static gboolean
fail_with_errno (const RwOutputFile *self, const char *action, GError **error)
{
  return rw_fail (error, RW_ERROR_IO, "%s: cannot %s: %s", self->path, action, g_strerror (errno));
}

/* /dev/stdout and /dev/fd/3 lead to a link in /proc, and that to a file that a shell has opened. */
static gboolean
is_descriptor (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  struct statfs system;
  return statfs (folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static gboolean
create_temporary (RwOutputFile *self, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (self->real_path);
  g_autofree char *unique = g_uuid_string_random ();
  self->temporary_path = g_strdup_printf ("%s/.recwire-%s.tmp", folder, unique);

  /* A file with no name leaves nothing behind if the process is killed. Naming it needs /proc. */
  if (g_file_test ("/proc/self/fd", G_FILE_TEST_IS_DIR))
    self->fd = open (folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (self->fd < 0)
    {
      self->fd = open (self->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
      self->is_linked = self->fd >= 0;
    }
  return self->fd >= 0 || fail_with_errno (self, "create", error);
}

static gboolean
check_replaceable (const RwOutputFile *self, const RwFileKind *kind, const struct stat *old,
                   GError **error)
{
  if (!S_ISREG (old->st_mode))
    return rw_fail (error, RW_ERROR_IO, "%s: not a regular file, so it will not be replaced",
                    self->path);
  if (old->st_size == 0
      || (kind->suffix != NULL && g_str_has_suffix (self->real_path, kind->suffix))
      || kind->is_at (self->real_path))
    return TRUE;
  return rw_fail (error, RW_ERROR_IO,
                  "%s: not %s, so it will not be replaced; name another file, or delete this one",
                  self->path, kind->name);
}

/* Without the list, its mask would become the rights of the file's group. */
static gboolean
keep_acl (const RwOutputFile *self)
{
  g_autofree char *acl = g_malloc (XATTR_SIZE_MAX);
  gssize size = getxattr (self->real_path, ACL_ATTRIBUTE, acl, XATTR_SIZE_MAX);
  if (size >= 0)
    return fsetxattr (self->fd, ACL_ATTRIBUTE, acl, size, 0) == 0;

  fremovexattr (self->fd, ACL_ATTRIBUTE); /* any that came from the folder */
  return TRUE;
}

/* Only root can give a file away. Anyone else takes over another's file only if they may write to
 * it, and no other group inherits the rights of the old one. */
static gboolean
keep_access (const RwOutputFile *self, const struct stat *old, GError **error)
{
  if (fchown (self->fd, old->st_uid, -1) != 0
      && faccessat (AT_FDCWD, self->real_path, W_OK, AT_EACCESS) != 0)
    return fail_with_errno (self, "keep its owner", error);

  mode_t mode = old->st_mode & ACCESSPERMS;
  if (fchown (self->fd, -1, old->st_gid) != 0)
    mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  return (keep_acl (self) && (fchmod (self->fd, mode) == 0 || errno == EPERM))
         || fail_with_errno (self, "keep its permissions", error);
}

static gboolean
create (RwOutputFile *self, const RwFileKind *kind, GError **error)
{
  if (is_descriptor (self->real_path))
    return rw_fail (error, RW_ERROR_IO,
                    "%s: an open stream, not a regular file, so it will not be replaced",
                    self->path);

  struct stat old;
  gboolean replaces = stat (self->real_path, &old) == 0;
  if (!replaces && errno != ENOENT)
    return fail_with_errno (self, "create", error);
  if ((replaces && !check_replaceable (self, kind, &old, error)) || !create_temporary (self, error)
      || (replaces && !keep_access (self, &old, error)))
    return FALSE;

  /* A full disk is better found now than after minutes of writing. */
  if (TEMP_FAILURE_RETRY (fallocate (self->fd, 0, 0, (off_t) self->size)) != 0
      && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
    return rw_fail (error, RW_ERROR_IO, "%s: cannot write %" G_GUINT64_FORMAT " bytes: %s",
                    self->path, self->size, g_strerror (errno));
  return TRUE;
}

/* Unlike realpath(), this also follows a link to a file that is not there yet. */
static char *
follow_links (const char *path)
{
  char *current = g_strdup (path);
  for (int i = 0; i < MAX_LINKS && !is_descriptor (current); i++)
    {
      g_autofree char *target = g_file_read_link (current, NULL);
      if (target == NULL)
        break;
      g_autofree char *link = current;
      g_autofree char *folder = g_path_get_dirname (link);
      current = g_path_is_absolute (target) ? g_steal_pointer (&target)
                                            : g_build_filename (folder, target, NULL);
    }
  return current;
}

RwOutputFile *
rw_output_file_new (const char *path, const RwFileKind *kind, guint64 size,
                    RwWriteProgressFunc progress, gpointer user_data, GError **error)
{
  g_autoptr (RwOutputFile) self = g_new (RwOutputFile, 1);
  *self = (RwOutputFile){
    .path = g_strdup (path),
    .real_path = follow_links (path),
    .fd = -1,
    .size = size,
    .buffer = g_malloc (BUFFER_SIZE),
    .progress = progress,
    .user_data = user_data,
  };
  return create (self, kind, error) ? g_steal_pointer (&self) : NULL;
}

void
rw_output_file_free (RwOutputFile *self)
{
  if (self->fd >= 0)
    close (self->fd);
  if (self->is_linked)
    g_unlink (self->temporary_path);
  g_free (self->buffer);
  g_free (self->temporary_path);
  g_free (self->real_path);
  g_free (self->path);
  g_free (self);
}

/* The file need not exist, so only its folder can be resolved. */
static char *
locate (const char *real_path)
{
  g_autofree char *folder = g_path_get_dirname (real_path), *name = g_path_get_basename (real_path);
  g_autofree char *resolved = realpath (folder, NULL);
  return g_build_filename (resolved != NULL ? resolved : folder, name, NULL);
}

gboolean
rw_output_file_is_at (const RwOutputFile *self, const char *path)
{
  g_autofree char *real_path = follow_links (path);
  g_autofree char *ours = locate (self->real_path), *theirs = locate (real_path);
  return g_str_equal (ours, theirs);
}

static gboolean
write_at (RwOutputFile *self, guint64 offset, const guint8 *data, gsize size, GError **error)
{
  for (gsize done = 0; done < size;)
    {
      gssize n_written = TEMP_FAILURE_RETRY (
          pwrite (self->fd, data + done, size - done, (off_t) (offset + done)));
      if (n_written < 0)
        return fail_with_errno (self, "write", error);
      done += n_written;
    }
  return TRUE;
}

static gboolean
flush (RwOutputFile *self, GError **error)
{
  if (!write_at (self, self->n_flushed, self->buffer, self->n_buffered, error))
    return FALSE;

  /* Only a hint: the disk works while we convert, and the final sync has little left to do. */
  sync_file_range (self->fd, (off_t) self->n_flushed, (off_t) self->n_buffered,
                   SYNC_FILE_RANGE_WRITE);
  self->n_flushed += self->n_buffered;
  self->n_buffered = 0;

  if (self->progress != NULL && !self->progress (self->n_flushed, self->size, self->user_data))
    return rw_fail (error, RW_ERROR_CANCELLED, "%s: cancelled", self->path);
  return TRUE;
}

/* Appends zeros if @data is NULL. */
gboolean
rw_output_file_append (RwOutputFile *self, gconstpointer data, gsize size, GError **error)
{
  for (gsize done = 0; done < size;)
    {
      if (self->n_buffered == BUFFER_SIZE && !flush (self, error))
        return FALSE;

      gsize n_bytes = MIN (size - done, BUFFER_SIZE - self->n_buffered);
      if (data != NULL)
        memcpy (self->buffer + self->n_buffered, (const guint8 *) data + done, n_bytes);
      else
        memset (self->buffer + self->n_buffered, 0, n_bytes);
      self->n_buffered += n_bytes;
      done += n_bytes;
    }
  return TRUE;
}

gboolean
rw_output_file_pad (RwOutputFile *self, guint64 offset, GError **error)
{
  return rw_output_file_append (self, NULL, offset - self->n_flushed - self->n_buffered, error);
}

static gboolean
link_temporary (RwOutputFile *self)
{
  g_autofree char *descriptor = g_strdup_printf ("/proc/self/fd/%d", self->fd);
  self->is_linked
      = self->is_linked
        || linkat (AT_FDCWD, descriptor, AT_FDCWD, self->temporary_path, AT_SYMLINK_FOLLOW) == 0;
  return self->is_linked;
}

/* The new file is in place by now, so a folder that cannot be synced is not a failure. */
static void
sync_folder (const RwOutputFile *self)
{
  g_autofree char *folder = g_path_get_dirname (self->real_path);
  int fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd >= 0)
    {
      fsync (fd);
      close (fd);
    }
}

gboolean
rw_output_file_finish (RwOutputFile *self, GBytes *head, GError **error)
{
  if (!flush (self, error))
    return FALSE;
  if (head != NULL
      && !write_at (self, 0, g_bytes_get_data (head, NULL), g_bytes_get_size (head), error))
    return FALSE;

  if (fsync (self->fd) != 0)
    return fail_with_errno (self, "write", error);
  return link_temporary (self) || fail_with_errno (self, "put the new file in place", error);
}

const char *
rw_output_file_get_temporary_path (const RwOutputFile *self)
{
  return self->temporary_path;
}

gboolean
rw_output_file_put_in_place (RwOutputFile *self, GError **error)
{
  if (g_rename (self->temporary_path, self->real_path) != 0)
    return fail_with_errno (self, "put the new file in place", error);
  self->is_linked = FALSE;
  sync_folder (self);
  return TRUE;
}

gboolean
rw_output_file_commit (RwOutputFile *self, GBytes *head, GError **error)
{
  return rw_output_file_finish (self, head, error) && rw_output_file_put_in_place (self, error);
}

gboolean
rw_output_file_save (const char *path, const RwFileKind *kind, GBytes *contents, GError **error)
{
  g_autoptr (RwOutputFile) file
      = rw_output_file_new (path, kind, g_bytes_get_size (contents), NULL, NULL, error);
  return file != NULL && rw_output_file_commit (file, contents, error);
}
