/* Revisions put the deltas in order. A rollback makes a revision come round again, and only then do
 * the files' times matter: the oldest delta that fits goes first, and none goes twice. */
#include "runtime/file/rw-delta-folder.h"

#include "runtime/file/rw-delta.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

typedef struct
{
  char *name, *path;
  struct stat status;
  guint last_seen;
  char *follows, *makes; /* NULL unless it has a delta's manifest */
  GError *refusal;       /* nullable */
  gboolean is_past;      /* applied, or part of the model's history, or a whole model */
} Entry;

struct _RwDeltaFolder
{
  char *path;
  RwRevision revision;
  GHashTable *by_name; /* owns each Entry */
  GPtrArray *by_age;
  guint n_looks;
};

static void
free_entry (gpointer data)
{
  g_autofree Entry *self = data;
  g_free (self->name);
  g_free (self->path);
  g_free (self->follows);
  g_free (self->makes);
  g_clear_error (&self->refusal);
}

RwDeltaFolder *
rw_delta_folder_new (const char *path)
{
  RwDeltaFolder *self = g_new (RwDeltaFolder, 1);
  *self = (RwDeltaFolder){
    .path = g_strdup (path),
    .by_name = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_entry),
    .by_age = g_ptr_array_new (),
  };
  return self;
}

void
rw_delta_folder_free (RwDeltaFolder *self)
{
  g_ptr_array_unref (self->by_age);
  g_hash_table_unref (self->by_name);
  g_free (self->path);
  g_free (self);
}

static Entry *
read_entry (const RwDeltaFolder *folder, const char *name, const struct stat *status)
{
  Entry *self = g_new (Entry, 1);
  *self
      = (Entry){ g_strdup (name), g_build_filename (folder->path, name, NULL), .status = *status };
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwManifest *manifest = rw_read_manifest (self->path, arena, NULL, &self->refusal);
  if (manifest == NULL)
    rw_prefix_error (&self->refusal, "%s: ", self->path);
  else if (!(self->is_past = manifest->delta == NULL))
    {
      self->follows = g_strdup (manifest->delta->follows.data);
      self->makes = g_strdup (manifest->revision.data);
    }
  return self;
}

static int
compare_times (struct timespec a, struct timespec b)
{
  return a.tv_sec != b.tv_sec ? (a.tv_sec > b.tv_sec) - (a.tv_sec < b.tv_sec)
                              : (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static int
compare_ages (gconstpointer first, gconstpointer second)
{
  const Entry *a = *(Entry *const *) first, *b = *(Entry *const *) second;
  int order = compare_times (a->status.st_mtim, b->status.st_mtim);
  return order != 0 ? order : strverscmp (a->name, b->name);
}

/* A file that was still being copied, or that met a passing shortage, gets another try. */
static gboolean
is_known (const Entry *self, const struct stat *status)
{
  if (self == NULL || self->status.st_ino != status->st_ino
      || self->status.st_size != status->st_size
      || compare_times (self->status.st_mtim, status->st_mtim) != 0)
    return FALSE;
  return self->is_past || self->refusal == NULL
         || (self->refusal->code != RW_ERROR_IO && self->refusal->code != RW_ERROR_NO_MEMORY);
}

/* rsync, browsers and object stores' tools use these for a file that is not yet whole. */
static gboolean
is_temporary (const char *name)
{
  return *name == '.' || g_str_has_suffix (name, ".tmp") || g_str_has_suffix (name, ".part")
         || g_str_has_suffix (name, ".partial");
}

static gboolean
is_gone (G_GNUC_UNUSED gpointer name, gpointer entry, gpointer folder)
{
  return ((Entry *) entry)->last_seen != ((RwDeltaFolder *) folder)->n_looks;
}

static void
append_entry (G_GNUC_UNUSED gpointer name, gpointer entry, gpointer entries)
{
  g_ptr_array_add (entries, entry);
}

static gboolean
look (RwDeltaFolder *self, GError **error)
{
  DIR *folder = opendir (self->path);
  int cause = errno;
  if (folder == NULL)
    return rw_fail (error, cause == ENOENT ? RW_ERROR_NOT_FOUND : RW_ERROR_IO,
                    "%s: cannot read the folder of deltas: %s", self->path, g_strerror (cause));

  self->n_looks++;
  gboolean has_news = FALSE;
  for (const struct dirent *file; (file = readdir (folder)) != NULL;)
    {
      struct stat status;
      if (is_temporary (file->d_name) || fstatat (dirfd (folder), file->d_name, &status, 0) != 0
          || !S_ISREG (status.st_mode))
        continue;
      Entry *entry = g_hash_table_lookup (self->by_name, file->d_name);
      if (!is_known (entry, &status))
        {
          entry = read_entry (self, file->d_name, &status);
          g_hash_table_replace (self->by_name, entry->name, entry);
          has_news = TRUE;
        }
      entry->last_seen = self->n_looks;
    }
  closedir (folder);

  if (g_hash_table_foreach_remove (self->by_name, is_gone, self) > 0 || has_news)
    {
      g_ptr_array_set_size (self->by_age, 0);
      g_hash_table_foreach (self->by_name, append_entry, self->by_age);
      g_ptr_array_sort (self->by_age, compare_ages);
    }
  return TRUE;
}

/* Of the @n_entries oldest, those that lead to the current revision are history. */
static void
mark_history (RwDeltaFolder *self, guint n_entries)
{
  g_autoptr (GHashTable) earlier = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_add (earlier, self->revision.id);
  for (guint n_known = 0; n_known < g_hash_table_size (earlier);)
    {
      n_known = g_hash_table_size (earlier);
      for (guint i = n_entries; i-- > 0;)
        {
          Entry *entry = self->by_age->pdata[i];
          if (entry->makes == NULL || !g_hash_table_contains (earlier, entry->makes))
            continue;
          entry->is_past = TRUE;
          g_hash_table_add (earlier, entry->follows);
        }
    }
}

static gboolean
follows_on (const RwDeltaFolder *self, const Entry *entry)
{
  return !entry->is_past && entry->refusal == NULL
         && g_str_equal (entry->follows, self->revision.id);
}

/* Returns: whether it applied one. */
static gboolean
take_next (RwDeltaFolder *self, RwDeltaFunc apply, gpointer user_data)
{
  gboolean has_passed_some = FALSE;
  for (guint i = 0; i < self->by_age->len; i++)
    {
      Entry *entry = self->by_age->pdata[i];
      if (follows_on (self, entry)
          && apply (entry->path, &self->revision, user_data, &entry->refusal))
        {
          entry->is_past = TRUE;
          if (has_passed_some)
            mark_history (self, i + 1);
          return TRUE;
        }
      has_passed_some |= !entry->is_past;
    }
  return FALSE;
}

gboolean
rw_delta_folder_catch_up (RwDeltaFolder *self, RwRevision revision, RwDeltaFunc apply,
                          gpointer user_data, GError **error)
{
  self->revision = revision;
  if (!look (self, error))
    return FALSE;
  while (take_next (self, apply, user_data))
    continue;

  /* The model's file may already hold the folder's first deltas. */
  if (self->n_looks == 1)
    mark_history (self, self->by_age->len);
  return TRUE;
}

gboolean
rw_delta_folder_check_is_spent (const RwDeltaFolder *self, GError **error)
{
  const Entry *found = NULL;
  for (guint i = 0; i < self->by_age->len; i++)
    {
      /* The newest damaged delta that would have fitted is the likeliest cause of all the rest. */
      const Entry *entry = self->by_age->pdata[i];
      if (!entry->is_past
          && (found == NULL || entry->refusal != NULL || found->refusal == NULL
              || found->follows == NULL))
        found = entry;
    }
  if (found == NULL)
    return TRUE;
  if (found->refusal != NULL)
    return rw_fail (error, found->refusal->code, "%s", found->refusal->message);

  RwRevision revision = self->revision;
  return rw_revision_advance (&revision, found->follows, found->makes, error)
         || rw_fail_in (error, "%s: ", found->path);
}
