#include "runtime/serve/rw-model-keeper.h"

#include "runtime/file/rw-delta-folder.h"
#include "runtime/file/rw-open.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-delta.h>
#include <signal.h>
#include <sys/stat.h>

#define DEFAULT_GRACE_MS 300000

/* The folder is polled, since inotify misses what other machines write to a shared one. A look at
 * very many files is followed by a longer pause. */
#define SHORTEST_PAUSE (25 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (500 * G_TIME_SPAN_MILLISECOND)
#define PAUSE_PER_LOOK 20

struct _RwModelKeeper
{
  char *path, *deltas_path; /* the second is nullable */
  RwOpenOptions open;
  RwDevice device;
  RwContextOptions context;
  RwArena *arena; /* holds the context's bounds */
  RwProgressFunc progress;
  gpointer user_data;
  gboolean allows_new_identity;
  gint64 grace; /* in microseconds, as all times here are */

  RwServerState *state; /* set once the thread runs */
  RwRpcServer *rpc;
  pthread_t thread;
  pthread_mutex_t lock; /* held to change the state's models, and for what follows */
  pthread_cond_t wake;
  RwDeltaFolder *deltas; /* nullable: what the current model has had of the folder */
  gint64 grace_end;
  gboolean is_ending;
};

static gboolean
keep_loading_options (RwModelKeeper *self, const RwServerOptions *options, GError **error)
{
  self->open = options->open != NULL ? *options->open : (RwOpenOptions){ 0 };
  self->context = options->context != NULL ? *options->context : (RwContextOptions){ 0 };
  self->open.takes_deltas |= options->deltas != NULL;
  self->progress = options->progress;
  self->user_data = options->user_data;
  if (self->open.device != NULL)
    {
      self->device = *self->open.device;
      self->open.device = &self->device;
    }
  if (self->context.bounds == NULL)
    return TRUE;
  self->context.bounds = rw_copy (&rw_bounds_descriptor, self->context.bounds, self->arena, error);
  return self->context.bounds != NULL;
}

RwModelKeeper *
rw_model_keeper_new (const char *path, const RwServerOptions *options, GError **error)
{
  g_autoptr (RwModelKeeper) self = g_new (RwModelKeeper, 1);
  *self = (RwModelKeeper){
    .path = g_strdup (path),
    .deltas_path = g_strdup (options->deltas),
    .arena = rw_arena_new (),
    .allows_new_identity = options->allows_new_identity,
    .grace
    = (options->grace_ms > 0 ? options->grace_ms : DEFAULT_GRACE_MS) * G_TIME_SPAN_MILLISECOND,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .wake = PTHREAD_COND_INITIALIZER,
    .grace_end = G_MAXINT64,
  };
  return keep_loading_options (self, options, error) ? g_steal_pointer (&self) : NULL;
}

void
rw_model_keeper_free (RwModelKeeper *self)
{
  pthread_mutex_lock (&self->lock);
  self->is_ending = TRUE;
  pthread_cond_signal (&self->wake);
  pthread_mutex_unlock (&self->lock);
  if (self->state != NULL)
    pthread_join (self->thread, NULL);

  pthread_cond_destroy (&self->wake);
  pthread_mutex_destroy (&self->lock);
  rw_arena_free (self->arena);
  g_clear_pointer (&self->deltas, rw_delta_folder_free);
  g_free (self->deltas_path);
  g_free (self->path);
  g_free (self);
}

static gboolean
check_same_file (const char *path, const struct stat *before, GError **error)
{
  struct stat now;
  if (stat (path, &now) != 0 || now.st_dev != before->st_dev || now.st_ino != before->st_ino)
    return rw_fail (error, RW_ERROR_IO, "it was replaced while it was being checked");
  return TRUE;
}

/* The file has passed, so this costs little, and it spares the first requests the work. */
static gboolean
check_tables (const RwModel *model, GError **error)
{
  for (guint i = 0; i < model->tables.weights->len; i++)
    {
      const RwWeight *weight = model->tables.weights->pdata[i];
      if (!rw_weight_check_rows (weight, 0, weight->rows.n_rows, error))
        return FALSE;
    }
  return TRUE;
}

/* Opening comes first, since it finds most faults at once. */
static RwServedModel *
load_file (const RwModelKeeper *self, GError **error)
{
  struct stat before = { 0 };
  stat (self->path, &before);
  guint64 in_use = self->state != NULL ? rw_server_state_measure_copies (self->state) : 0;
  g_autoptr (RwModel) model = rw_model_open_to_serve (self->path, &self->open, in_use, error);
  if (model == NULL)
    return NULL;
  if (self->open.takes_deltas)
    rw_table_store_keep_earlier_revisions (&model->tables);
  g_autoptr (RwServedModel) served = rw_served_model_new (model, &self->context, error);
  if (served == NULL)
    return rw_fail_in_null (error, "%s: ", self->path);

  /* Tables that do not stay in memory are checked each time that they are read instead. */
  gboolean checks_all = model->load != RW_LOAD_ON_DEMAND;
  if (checks_all && !rw_verify_model_file (self->path, self->progress, self->user_data, error))
    return NULL;
  RwReplayReport report = { 0 };
  if (!check_same_file (self->path, &before, error) || (checks_all && !check_tables (model, error))
      || (rw_model_has_sample (model) && !rw_model_replay_sample (model, &report, error)))
    return rw_fail_in_null (error, "%s: ", self->path);
  return g_steal_pointer (&served);
}

typedef struct
{
  const RwModelKeeper *keeper;
  RwModel *model;
  gboolean is_served;
  guint n_applied;
} Follower;

static gboolean
apply_delta (const char *path, RwRevision *revision, gpointer follower, GError **error)
{
  Follower *self = follower;
  if (!rw_model_apply_delta (self->model, path, error))
    return FALSE;

  *revision = rw_model_get_revision (self->model);
  self->n_applied++;
  if (self->is_served)
    {
      rw_server_state_count (self->keeper->state, (RwCounters){ .deltas = 1 });
      rw_rpc_server_log (self->keeper->rpc, "info", "delta_applied", "file", path, "revision",
                         revision->id);
    }
  return TRUE;
}

static gboolean
catch_up (Follower *self, RwDeltaFolder *deltas, GError **error)
{
  return deltas == NULL
         || rw_delta_folder_catch_up (deltas, rw_model_get_revision (self->model), apply_delta,
                                      self, error);
}

/* A delta that is refused stops no load: the revision before it is the latest that there is. */
static RwServedModel *
load (const RwModelKeeper *self, RwDeltaFolder **deltas, GError **error)
{
  if (self->deltas_path != NULL && !g_file_test (self->deltas_path, G_FILE_TEST_IS_DIR))
    return rw_fail_null (error, RW_ERROR_NOT_FOUND, "%s: there is no such folder of deltas",
                         self->deltas_path);

  *deltas = self->deltas_path != NULL ? rw_delta_folder_new (self->deltas_path) : NULL;
  g_autoptr (RwServedModel) served = load_file (self, error);
  return served != NULL && catch_up (&(Follower){ self, .model = served->model }, *deltas, error)
             ? g_steal_pointer (&served)
             : NULL;
}

RwServedModel *
rw_model_keeper_load (RwModelKeeper *self, GError **error)
{
  return load (self, &self->deltas, error);
}

static gint64
read_thread_time (void)
{
  struct timespec time;
  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Returns: when to look again. */
static gint64
take_deltas (RwModelKeeper *self)
{
  gint64 start = read_thread_time ();
  g_autoptr (RwServedModel) served = rw_server_state_ref_model (self->state);
  Follower follower = { self, served->model, .is_served = TRUE };
  g_autoptr (GError) cause = NULL;
  if (catch_up (&follower, self->deltas, &cause))
    rw_delta_folder_check_is_spent (self->deltas, &cause);
  if (rw_server_state_set_delta_error (self->state, cause))
    rw_rpc_server_log (self->rpc, "error", "delta_refused", "message", cause->message);

  gint64 idle_work = follower.n_applied == 0 ? read_thread_time () - start : 0;
  return g_get_monotonic_time ()
         + CLAMP (PAUSE_PER_LOOK * idle_work, SHORTEST_PAUSE, LONGEST_PAUSE);
}

static void
sleep_until (RwModelKeeper *self, gint64 time)
{
  struct timespec end = { time / G_USEC_PER_SEC, time % G_USEC_PER_SEC * 1000 };
  pthread_cond_clockwait (&self->wake, &self->lock, CLOCK_MONOTONIC, &end);
}

static void *
keep (void *data)
{
  RwModelKeeper *self = data;
  pthread_mutex_lock (&self->lock);
  while (!self->is_ending)
    {
      if (g_get_monotonic_time () >= self->grace_end)
        {
          rw_server_state_drop_previous_model (self->state);
          self->grace_end = G_MAXINT64;
        }
      gint64 next_look = self->deltas != NULL ? take_deltas (self) : G_MAXINT64;
      sleep_until (self, MIN (next_look, self->grace_end));
    }
  pthread_mutex_unlock (&self->lock);
  return NULL;
}

gboolean
rw_model_keeper_start (RwModelKeeper *self, RwServerState *state, RwRpcServer *rpc, GError **error)
{
  sigset_t all, before;
  sigfillset (&all);
  self->state = state;
  self->rpc = rpc;
  pthread_sigmask (SIG_SETMASK, &all, &before);
  int cause = pthread_create (&self->thread, NULL, keep, self);
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  if (cause == 0)
    return TRUE;

  self->state = NULL;
  return rw_fail (error, RW_ERROR_NO_MEMORY, "cannot start a thread: %s", g_strerror (cause));
}

/* Clients that expect outputs cannot use blocks, nor the other way round. */
static gboolean
check_same_part (const RwModelDescription *old, const RwModelDescription *new, GError **error)
{
  gboolean is_whole = new->part == RW_MODEL_PART_WHOLE;
  return new->part == old->part
         || rw_fail (error, RW_ERROR_INVALID, "it is %s, and cannot take the place of %s",
                     is_whole ? "a whole model" : "a remote part",
                     is_whole ? "a remote part" : "a whole model");
}

static const char *
get_shard_id (const RwModelDescription *description)
{
  return description->shard != NULL ? description->shard->id.data : "all the tables";
}

static gboolean
check_successor (const RwModelKeeper *self, const RwServedModel *model, GError **error)
{
  g_autoptr (RwServedModel) served = rw_server_state_ref_model (self->state);
  const RwModelDescription *old = served->description, *new = model->description;
  if (!check_same_part (old, new, error))
    return FALSE;
  if (!self->allows_new_identity && !g_str_equal (get_shard_id (old), get_shard_id (new)))
    return rw_fail (error, RW_ERROR_INVALID,
                    "it holds another shard than clients expect here, and the server was not "
                    "started to allow a new identity (%s, after %s)",
                    get_shard_id (new), get_shard_id (old));
  return self->allows_new_identity || g_str_equal (old->identity.data, new->identity.data)
         || rw_fail (error, RW_ERROR_INVALID,
                     "its features, outputs or columns are not those that clients have now, and "
                     "the server was not started to allow a new identity (%s, after %s)",
                     new->identity.data, old->identity.data);
}

/* That would be a file from which the deltas since have been deleted. After a rollback, fewer
 * deltas may lead to the same revision. */
static gboolean
check_is_not_behind (const RwModelKeeper *self, const RwModel *model, GError **error)
{
  g_autoptr (RwServedModel) served = rw_server_state_ref_model (self->state);
  RwRevision had = rw_model_get_revision (served->model), has = rw_model_get_revision (model);
  return self->deltas == NULL || has.number >= had.number || g_str_equal (has.id, had.id)
         || !g_str_equal (rw_model_get_id (model), rw_model_get_id (served->model))
         || rw_fail (
             error, RW_ERROR_INVALID,
             "with the deltas that are left, it reaches only revision number %" G_GINT64_FORMAT
             ", and the server is at %" G_GINT64_FORMAT,
             has.number, had.number);
}

/* The current model has gone on taking deltas during the load. This exchanges @deltas for its. */
static gboolean
swap_in (RwModelKeeper *self, RwServedModel *served, RwDeltaFolder **deltas, GError **error)
{
  pthread_mutex_lock (&self->lock);
  gboolean ok = check_successor (self, served, error)
                && catch_up (&(Follower){ self, .model = served->model }, *deltas, error)
                && check_is_not_behind (self, served->model, error);
  if (ok)
    {
      RwDeltaFolder *old = self->deltas;
      self->deltas = *deltas;
      *deltas = old;
      if (rw_server_state_swap_model (self->state, served))
        self->grace_end = g_get_monotonic_time () + self->grace;
      pthread_cond_signal (&self->wake);
    }
  pthread_mutex_unlock (&self->lock);
  return ok || rw_fail_in (error, "%s: ", self->path);
}

gboolean
rw_model_keeper_reload (RwModelKeeper *self, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (RwDeltaFolder) deltas = NULL;
  g_autoptr (RwServedModel) model = load (self, &deltas, &cause);
  if (model != NULL && swap_in (self, model, &deltas, &cause))
    return TRUE;

  rw_server_state_note_failed_reload (self->state, cause);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}
