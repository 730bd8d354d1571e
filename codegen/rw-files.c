#include "codegen/rw-files.h"

#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

gboolean
rw_write_stdout (gconstpointer data, gsize size, GError **error)
{
  if ((size > 0 && fwrite (data, 1, size, stdout) != size) || fflush (stdout) != 0)
    return rw_fail (error, RW_ERROR_IO, "cannot write the output: %s", g_strerror (errno));
  return TRUE;
}

static gboolean
fail_to_write (const RwGeneratedFile *file, int code, GError **error)
{
  return rw_fail (error, RW_ERROR_IO, "cannot write %s: %s", file->path, g_strerror (code));
}

/* Writes @file under a temporary name, which it adds to @drafts. */
static gboolean
write_draft (const RwGeneratedFile *file, GPtrArray *drafts, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (file->path);
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return fail_to_write (file, errno, error);
  if (g_file_test (file->path, G_FILE_TEST_IS_DIR))
    return fail_to_write (file, EISDIR, error);

  g_autofree char *draft = g_strconcat (file->path, ".XXXXXX", NULL);
  int descriptor = g_mkstemp_full (draft, O_WRONLY, 0666);
  if (descriptor < 0)
    return fail_to_write (file, errno, error);
  g_ptr_array_add (drafts, g_steal_pointer (&draft));

  int code = 0;
  for (gsize done = 0; code == 0 && done < file->contents->len;)
    {
      gssize count = write (descriptor, file->contents->str + done, file->contents->len - done);
      if (count >= 0)
        done += count;
      else if (errno != EINTR)
        code = errno;
    }
  if (close (descriptor) != 0 && code == 0)
    code = errno;
  return code == 0 || fail_to_write (file, code, error);
}

gboolean
rw_write_files (const RwGeneratedFile *files, gsize n_files, GError **error)
{
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func (g_free);
  gboolean ok = TRUE;

  for (gsize i = 0; ok && i < n_files; i++)
    ok = write_draft (&files[i], drafts, error);
  for (guint i = 0; i < drafts->len; i++)
    {
      if (ok && g_rename (drafts->pdata[i], files[i].path) != 0)
        ok = fail_to_write (&files[i], errno, error);
      if (!ok)
        g_unlink (drafts->pdata[i]);
    }
  return ok;
}
