/* An operator is never told where its graph is. But ONNX Runtime finds external data beside the
 * graph and maps it, and the kernel knows which file each mapping is of. */
#include "runtime/onnx/rw-model-file.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

struct _ModelFile
{
  RwModel *model;
  RwLoad load;
  struct stat status;
  guint n_users;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *open_files;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)

/* A line is "START-END MODE OFFSET DEVICE INODE PATH", and escapes only the path's newlines. */
static char *
parse_path (const char *line)
{
  const char *start = strchr (line, '/');
  if (start == NULL)
    return NULL;

  GString *path = g_string_new_len (start, (gssize) strcspn (start, "\n"));
  g_string_replace (path, "\\012", "\n", 0);
  return g_string_free (path, FALSE);
}

static char *
find_mapped_file (gconstpointer address, GError **error)
{
  g_autoptr (FILE) maps = fopen ("/proc/self/maps", "re");
  if (maps == NULL)
    {
      g_set_error (error, RW_ERROR, RW_ERROR_IO,
                   "cannot find the model file without /proc/self/maps: %s", g_strerror (errno));
      return NULL;
    }

  g_autofree char *line = NULL;
  char *path = NULL, *rest;
  for (gsize room = 0; path == NULL && getline (&line, &room, maps) > 0;)
    if (g_ascii_strtoull (line, &rest, 16) <= (guintptr) address
        && (guintptr) address < g_ascii_strtoull (rest + 1, NULL, 16))
      path = parse_path (line);

  if (path == NULL)
    g_set_error_literal (error, RW_ERROR, RW_ERROR_NOT_FOUND,
                         "the input 'file' is not mapped from a model file: load the graph by its "
                         "path, as it was exported, with its external data left outside it");
  return path;
}

/* A file that was overwritten keeps its inode, but not its time. */
static gboolean
is_same_file (const struct stat *a, const struct stat *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_mtim.tv_sec == b->st_mtim.tv_sec
         && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* A delta keeps a file's model id, but the graph was checked against the values from before it. */
static gboolean
has_id (const RwModel *model, const char *model_id)
{
  return g_str_equal (rw_model_get_revision (model).id, model_id);
}

static ModelFile *
find_or_open (const char *path, RwLoad load, const char *model_id, GError **error)
{
  struct stat status = { 0 };
  if (stat (path, &status) == 0) /* if not, opening it says why */
    for (const GSList *link = open_files; link != NULL; link = link->next)
      {
        ModelFile *file = link->data;
        if (file->load == load && is_same_file (&file->status, &status)
            && has_id (file->model, model_id))
          return file;
      }

  RwOpenOptions options = { .device = &rw_device_cpu, .load = load };
  g_autoptr (RwModel) model = rw_model_open_with_options (path, &options, error);
  if (model == NULL)
    return NULL;
  if (!has_id (model, model_id))
    {
      g_set_error (error, RW_ERROR, RW_ERROR_INVALID,
                   "%s and this graph were not exported together: the file's revision is %s, and "
                   "the graph's is %s",
                   path, rw_model_get_revision (model).id, model_id);
      return NULL;
    }

  ModelFile *file = g_new (ModelFile, 1);
  *file = (ModelFile){ .model = g_steal_pointer (&model), .load = load, .status = status };
  open_files = g_slist_prepend (open_files, file);
  return file;
}

ModelFile *
model_file_acquire (gconstpointer address, RwLoad load, const char *model_id, GError **error)
{
  g_autofree char *path = find_mapped_file (address, error);
  if (path == NULL)
    return NULL;

  pthread_mutex_lock (&lock);
  ModelFile *self = find_or_open (path, load, model_id, error);
  if (self != NULL)
    self->n_users++;
  pthread_mutex_unlock (&lock);
  return self;
}

void
model_file_release (ModelFile *self)
{
  pthread_mutex_lock (&lock);
  gboolean is_last = --self->n_users == 0;
  if (is_last)
    open_files = g_slist_remove (open_files, self);
  pthread_mutex_unlock (&lock);

  if (is_last)
    {
      rw_model_unref (self->model);
      g_free (self);
    }
}

RwModel *
model_file_get_model (const ModelFile *self)
{
  return self->model;
}
