#pragma once

#include "kernels/cuda/rw-cuda.h"
#include "runtime/base/rw-kernels.h"
#include "runtime/tables/rw-checksums.h"
#include "runtime/wire/rw-fail.h"

#include <pthread.h>
#include <recwire/rw-weight.h>

/* Also the most that all the weights of a model may take, so that their sums cannot overflow. */
#define RW_MAX_WEIGHT_BYTES (G_GUINT64_CONSTANT (1) << 50)

/* What a vector of an id map has beside its rows, each of which is one int64. */
typedef struct
{
  gint64 initial, initial_step;  /* slot i starts as `initial + i * initial_step` */
  const gint64 *sorted_segments; /* nullable: it must be sorted from each of these to the next */
  gboolean is_column;            /* its tensor's shape is [n, 1], and not [n] */
} RwIdVector;

/* While it is held, no delta replaces a model's rows. Any number of threads may hold it. */
typedef pthread_rwlock_t RwChangeLock;

/* @self is nullable, and is returned for g_autoptr(). */
static inline RwChangeLock *
rw_change_lock_share (RwChangeLock *self)
{
  if (self != NULL)
    pthread_rwlock_rdlock (self);
  return self;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwChangeLock, pthread_rwlock_unlock)

struct _RwWeight
{
  char *name;
  char *alias; /* nullable: its key in the state_dict of TorchRec's quantised module */
  RwWeightKind kind;
  double init_min, init_max;
  RwIdVector ids;
  guint place; /* in its table store */

  /* Nullable: the table that it is a shard of, and where in that it starts. */
  const RwWeight *whole;
  guint64 first_row;
  gsize first_column;

  RwRows rows;               /* with no data on `meta` */
  GBytes *storage;           /* nullable; owns rows.data */
  RwChecks *checks;          /* nullable; rows from a file must pass them before they are used */
  RwChangeLock *change_lock; /* set if its rows may be replaced */

  /* On a GPU, kernels read this copy. Everything else still reads @rows. */
  RwCudaTable gpu_table;
  GBytes *gpu_storage; /* nullable; owns gpu_table.data */
  int gpu;
  gboolean is_pinned; /* that copy is, or will be, in host memory */
};

/* A weight on `meta`. */
RwWeight *rw_weight_new (const char *name, RwWeightKind kind, gint64 n_rows, gint64 dim,
                         RwRowLayout layout, GError **error);
void rw_weight_free (RwWeight *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwWeight, rw_weight_free)

static inline guint64
rw_weight_get_n_bytes (const RwWeight *self)
{
  return self->rows.n_rows * self->rows.stride;
}

static inline const RwWeight *
rw_weight_get_whole (const RwWeight *self)
{
  return self->whole != NULL ? self->whole : self;
}

/* Maps tables to a GPtrArray that owns some shards of them. */
GHashTable *rw_table_shards_new (void);

/* Takes @shard, and makes it the part of @whole that starts there. */
void rw_table_shards_add (GHashTable *self, RwWeight *shard, const RwWeight *whole,
                          guint64 first_row, gsize first_column);

/* Writes @n_columns of each of @rows to @target, with no padding. Each quantised row takes its own
 * copy of its scale and bias. */
void rw_rows_cut_columns (const RwRows *rows, gsize first_column, gsize n_columns, guint8 *target);

/* Fails on `meta`. */
gboolean rw_weight_check_has_values (const RwWeight *self, GError **error);

/* Fails if these rows are not those that their file was written with. */
gboolean rw_weight_check_rows (const RwWeight *self, guint64 first_row, guint64 n_rows,
                               GError **error);

/* Fails if rw_checks_are_void(). */
gboolean rw_weight_check_file (const RwWeight *self, GError **error);

/* Takes @storage, which holds rw_weight_get_n_bytes() bytes, or is NULL to drop the rows. */
void rw_weight_take_storage (RwWeight *self, GBytes *storage);

/* Makes @self hold the same values as @other, which has the same shape. */
void rw_weight_share (RwWeight *self, const RwWeight *other);

/* Says which weight an error is about, and gives FALSE. */
#define rw_fail_in_weight(error, weight) \
  (rw_prefix_error (error, "weight '%s': ", (weight)->name), FALSE)
