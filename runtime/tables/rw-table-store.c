/* Replacing rows while passes run, with no pass waiting for it and no second copy of a table.
 *
 * The rows that are about to change are first saved in overlays, where passes read them from then
 * on. Once the passes from before that have ended, no pass reads those rows in the tables, and they
 * are written in place. The next revision needs no overlay. The one before it stays readable for as
 * long as its overlays are kept.
 *
 * Id maps and position weights are small, and a search may read any slot, so a revision that
 * changes one has a new copy of it instead. */
#include "runtime/tables/rw-table-store.h"

#include <pthread.h>

typedef struct
{
  RwRevision name;
  GPtrArray *weights;  /* the store's own tables, and @vectors */
  GPtrArray *vectors;  /* its own copies of the other weights, which come first */
  GPtrArray *overlays; /* nullable: for each weight, what the next revision replaced, or NULL */
} Revision;

struct _RwRevisions
{
  pthread_rwlock_t direct; /* a writer holds it throughout, and direct readers share it */
  guint n_kept;

  pthread_mutex_t lock; /* for the rest; never held for long */
  pthread_cond_t is_drained;
  GPtrArray *kept; /* Revision, oldest first */
  guint n_holders[2], epoch;
};

static void
free_revision (gpointer data)
{
  g_autofree Revision *self = data;
  g_ptr_array_unref (self->weights);
  g_ptr_array_unref (self->vectors);
  g_clear_pointer (&self->overlays, g_ptr_array_unref);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Revision, free_revision)

static Revision *
new_revision (const RwTableStore *store, RwRevision name)
{
  Revision *self = g_new (Revision, 1);
  *self = (Revision){
    .name = name,
    .weights = g_ptr_array_copy (store->weights, NULL, NULL),
    .vectors = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_weight_free),
  };
  for (guint i = 0; i < self->weights->len; i++)
    {
      const RwWeight *weight = self->weights->pdata[i];
      if (weight->kind == RW_WEIGHT_KIND_TABLE)
        break;
      RwWeight *copy = g_new (RwWeight, 1);
      *copy = (RwWeight){ .name = g_strdup (weight->name), .kind = weight->kind, .place = i };
      rw_weight_share (copy, weight);
      g_ptr_array_add (self->vectors, self->weights->pdata[i] = copy);
    }
  return self;
}

void
rw_table_store_init (RwTableStore *self)
{
  *self = (RwTableStore){ .weights = g_ptr_array_new () };
}

void
rw_table_store_clear (RwTableStore *self)
{
  g_autofree RwRevisions *revisions = self->revisions;
  if (revisions != NULL)
    {
      for (guint i = 0; i < self->weights->len; i++)
        ((RwWeight *) self->weights->pdata[i])->change_lock = NULL;
      g_ptr_array_unref (revisions->kept);
      pthread_cond_destroy (&revisions->is_drained);
      pthread_mutex_destroy (&revisions->lock);
      pthread_rwlock_destroy (&revisions->direct);
    }
  g_ptr_array_unref (self->weights);
}

gboolean
rw_table_store_allow_changes (RwTableStore *self, GError **error)
{
  /* A block that has changed no longer matches its checksum. */
  for (guint i = 0; i < self->weights->len; i++)
    {
      RwWeight *weight = self->weights->pdata[i];
      if (!rw_weight_check_rows (weight, 0, weight->rows.n_rows, error))
        return FALSE;
      g_clear_pointer (&weight->checks, rw_checks_unref);
    }

  self->revisions = g_new (RwRevisions, 1);
  *self->revisions = (RwRevisions){
    .direct = PTHREAD_RWLOCK_INITIALIZER,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .is_drained = PTHREAD_COND_INITIALIZER,
    .kept = g_ptr_array_new_with_free_func (free_revision),
  };
  g_ptr_array_add (self->revisions->kept, new_revision (self, self->revision));
  for (guint i = 0; i < self->weights->len; i++)
    ((RwWeight *) self->weights->pdata[i])->change_lock = &self->revisions->direct;
  return TRUE;
}

void
rw_table_store_keep_earlier_revisions (RwTableStore *self)
{
  self->revisions->n_kept = RW_EARLIER_REVISIONS;
}

RwChangeLock *
rw_table_store_stop_changes (const RwTableStore *self)
{
  return rw_change_lock_share (self->revisions != NULL ? &self->revisions->direct : NULL);
}

static Revision *
get_latest (const RwRevisions *self)
{
  return self->kept->pdata[self->kept->len - 1];
}

RwRevision
rw_table_store_get_revision (const RwTableStore *self)
{
  if (self->revisions == NULL)
    return self->revision;

  pthread_mutex_lock (&self->revisions->lock);
  RwRevision name = get_latest (self->revisions)->name;
  pthread_mutex_unlock (&self->revisions->lock);
  return name;
}

static guint
find_revision (const GPtrArray *kept, const char *wanted)
{
  for (guint i = kept->len; wanted != NULL && i-- > 0;)
    if (g_str_equal (((const Revision *) kept->pdata[i])->name.id, wanted))
      return i;
  return kept->len - 1;
}

void
rw_table_store_hold (const RwTableStore *self, const char *wanted, RwTableStore *snapshot)
{
  RwRevisions *revisions = self->revisions;
  if (revisions == NULL)
    return;

  pthread_mutex_lock (&revisions->lock);
  Revision **kept = (Revision **) revisions->kept->pdata;
  guint first = find_revision (revisions->kept, wanted);
  snapshot->weights = kept[first]->weights;
  snapshot->revision = kept[first]->name;
  snapshot->n_overlays = 0;
  for (guint i = first; i < revisions->kept->len && kept[i]->overlays != NULL; i++)
    snapshot->overlays[snapshot->n_overlays++] = kept[i]->overlays;
  revisions->n_holders[snapshot->epoch = revisions->epoch]++;
  pthread_mutex_unlock (&revisions->lock);
}

void
rw_table_store_release (const RwTableStore *self, RwTableStore *snapshot)
{
  RwRevisions *revisions = self->revisions;
  if (revisions == NULL)
    return;

  snapshot->weights = self->weights;
  snapshot->n_overlays = 0;
  pthread_mutex_lock (&revisions->lock);
  if (--revisions->n_holders[snapshot->epoch] == 0 && snapshot->epoch != revisions->epoch)
    pthread_cond_signal (&revisions->is_drained);
  pthread_mutex_unlock (&revisions->lock);
}

/* Unlocks once every pass that began before now has ended. Later ones count in the other epoch. */
static void
drain_and_unlock (RwRevisions *self)
{
  self->epoch = !self->epoch;
  while (self->n_holders[!self->epoch] > 0)
    pthread_cond_wait (&self->is_drained, &self->lock);
  pthread_mutex_unlock (&self->lock);
}

static gboolean
patch_copy (RwWeight *vector, const RwPatch *patch, RwPace pace, GError **error)
{
  gsize size = rw_weight_get_n_bytes (vector);
  GBytes *storage = NULL;
  guint8 *copy = rw_try_allocate_owned (size, 1, &storage, error);
  if (copy == NULL)
    return FALSE;
  for (gsize done = 0; done < size; done += RW_STEP_BYTES, rw_pace_give_way (pace))
    memcpy (copy + done, vector->rows.data + done, MIN (RW_STEP_BYTES, size - done));
  rw_patch_write (patch, copy, 0, vector->rows.stride, pace);
  rw_weight_take_storage (vector, storage);
  return TRUE;
}

/* Does all that can fail. Returns: (nullable): the overlays of the revision before @next. */
static GPtrArray *
prepare (Revision *next, const RwPatch *patches, RwPace pace, GError **error)
{
  g_autoptr (GPtrArray) overlays
      = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_overlay_free);
  g_ptr_array_set_size (overlays, (gint) next->weights->len);
  for (guint i = 0; i < next->weights->len; i++)
    {
      RwWeight *weight = next->weights->pdata[i];
      if (patches[i].rows.n_rows == 0)
        continue;
      if (i < next->vectors->len
              ? !patch_copy (weight, &patches[i], pace, error)
              : (overlays->pdata[i] = rw_overlay_new (&weight->rows, &patches[i], pace, error))
                    == NULL)
        return rw_fail_in_null (error, "weight '%s': ", weight->name);
    }
  return g_steal_pointer (&overlays);
}

/* Passes read the revisions' copies of the vectors, and direct readers the store's own. */
static void
write_in_place (RwTableStore *self, const Revision *next, const RwPatch *patches, RwPace pace)
{
  for (guint i = 0; i < self->weights->len; i++)
    {
      RwWeight *weight = self->weights->pdata[i];
      if (i < next->vectors->len)
        rw_weight_take_storage (weight,
                                g_bytes_ref (((RwWeight *) next->vectors->pdata[i])->storage));
      else
        rw_patch_write (&patches[i], (guint8 *) weight->rows.data, 0, weight->rows.stride, pace);
    }
}

static gboolean
make_revision (RwTableStore *self, const RwChange *change, GError **error)
{
  RwRevisions *revisions = self->revisions;
  Revision *latest = get_latest (revisions);
  RwRevision name = latest->name;
  if (!rw_revision_advance (&name, change->follows, change->makes, error))
    return FALSE;

  g_autoptr (Revision) next = new_revision (self, name);
  GPtrArray *overlays = prepare (next, change->patches, change->pace, error);
  if (overlays == NULL)
    return FALSE;

  pthread_mutex_lock (&revisions->lock);
  latest->overlays = overlays;
  drain_and_unlock (revisions);
  write_in_place (self, next, change->patches, change->pace);

  pthread_mutex_lock (&revisions->lock);
  G_GNUC_UNUSED g_autoptr (Revision) oldest = revisions->kept->len > revisions->n_kept
                                                  ? g_ptr_array_steal_index (revisions->kept, 0)
                                                  : NULL;
  g_ptr_array_add (revisions->kept, g_steal_pointer (&next));
  drain_and_unlock (revisions);
  return TRUE;
}

gboolean
rw_table_store_change (RwTableStore *self, const RwChange *change, GError **error)
{
  pthread_rwlock_wrlock (&self->revisions->direct);
  gboolean ok = make_revision (self, change, error);
  pthread_rwlock_unlock (&self->revisions->direct);
  return ok;
}

gboolean
rw_revision_advance (RwRevision *self, const char *follows, const char *makes, GError **error)
{
  if (g_str_equal (makes, self->id))
    return rw_fail (error, RW_ERROR_INVALID,
                    "it is a repeat: the model is already at the revision %s", self->id);
  if (!g_str_equal (follows, self->id))
    return rw_fail (error, RW_ERROR_INVALID,
                    "it follows the revision %s, but the model is at %s: a delta before it is "
                    "missing, or it is an old one, or another model's",
                    follows, self->id);

  g_strlcpy (self->id, makes, sizeof self->id);
  self->number += self->number < G_MAXINT64;
  return TRUE;
}
