/* A back end pools bags. It is built from a plan, and knows no modules and no tensors.
 * The CPU, a GPU, a server and the ranks of an MPI job each stand behind this interface. */
#pragma once

#include "kernels/rw-pool.h"
#include "runtime/backend/rw-thread-pool.h"
#include "runtime/base/rw-integers.h"
#include "runtime/base/rw-matrix.h"
#include "runtime/base/rw-memory.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/tables/rw-table-store.h"

typedef struct
{
  gsize n_bags;
  const gint64 *offsets; /* on the host: n_bags + 1 rising places in the ids */
  gsize first_bag;       /* on a GPU: the place of its first bag in the boundaries */
  gboolean is_expanded;  /* inverse indices say which of its bags each sample reads */
  gsize inverse_row;
} RwFeatureBags;

/* A borrowed view of a batch. On the host, all but the ids have been checked. On a GPU, nothing
 * has: the kernels check what they load. */
typedef struct
{
  int gpu; /* that holds the arrays, or RW_HOST */
  RwIntegers ids;
  const float *weights; /* nullable; one for each id */

  RwIntegers boundaries; /* on a GPU: the offsets of the bags of every key, or else their lengths */
  gboolean has_offsets;

  RwIntegers inverse_indices;   /* rows of @batch_size; its data is NULL if there are none */
  gboolean has_variable_stride; /* or inverse indices: a bag need not be a sample */
  gsize batch_size;
  gsize most_bags;             /* of any feature that may be expanded */
  RwFeatureBags *features;     /* as the plan lists them; a shard's share has none */
  const RwFeatureBags *inputs; /* likewise, once the ids are remapped: what the lookups read */
} RwBags;

/* One forward pass. */
typedef struct
{
  const RwBags *bags;
  const RwMatrix *outputs; /* as the plan lists them */
  RwPoolPolicy policy;

  /* The pass is queued on @stream, and the caller waits for it later. */
  gboolean is_on_stream;
  gpointer stream;
} RwPass;

/* Some or all columns of a lookup's result: fp32, with a row for each bag and no padding. */
typedef struct
{
  gsize lookup;
  gsize first_column, n_columns;
  const guint8 *data;
  gboolean is_partial; /* it pools other ids of the same bags as the block before it */
} RwPooledBlock;

typedef struct
{
  RwPoolReport report;
  gboolean has_variable_stride; /* of the batch at fault; on a stream, that may not be the last */

  const RwRevision *revision; /* nullable: that of tables in another process */

  /* What the back end could not write in place. It lasts until the next pass. */
  const RwPooledBlock *blocks;
  gsize n_blocks;
  gboolean
      are_sums; /* a mean or a largest value is left to finish, and the blocks may be written to */
  gboolean are_divided; /* each sum of a mean has been divided already */
} RwOutcome;

/* Each back end puts this first in a struct of its own. */
typedef struct _RwBackend RwBackend;
struct _RwBackend
{
  const char *name;
  gboolean has_streams;   /* only such a back end reads a batch on a GPU */
  gboolean takes_raw_ids; /* it reads the features, and they are remapped where the tables are */

  /* Starts @pass, and may finish it. */
  gboolean (*submit) (RwBackend *self, const RwPass *pass, GError **error);

  /* Ends the work that was submitted. A bad id is not an error here, but a part of @outcome. */
  gboolean (*wait) (RwBackend *self, const RwPass *pass, RwOutcome *outcome, GError **error);

  void (*free) (RwBackend *self);
};

/* What a back end is built from. All of it outlasts the back end. */
typedef struct
{
  const RwPlan *plan;
  const RwPlan *whole_plan; /* that @plan was selected from; or the same */
  const RwPlanBounds *bounds;
  const RwTableStore *tables;
  int gpu; /* that holds the tables, and may hold the outputs; or RW_HOST */
  RwThreadPool *threads;
} RwBackendSetup;

/* Makes the back ends of a model whose tables are in another process. */
typedef struct _RwBackendFactory RwBackendFactory;
struct _RwBackendFactory
{
  RwBackend *(*new_backend) (const RwBackendFactory *self, const RwBackendSetup *setup,
                             GError **error);
  void (*free) (RwBackendFactory *self);
};

static inline void
rw_backend_free (RwBackend *self)
{
  self->free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwBackend, rw_backend_free)

/* The bag that each sample reads of a feature that is expanded. */
static inline RwIntegers
rw_bags_get_inverse_row (const RwBags *self, const RwFeatureBags *feature)
{
  return rw_integers_slice (self->inverse_indices, feature->inverse_row * self->batch_size,
                            self->batch_size);
}

/* How many ids a feature has. The bags are on the host. */
static inline gsize
rw_feature_bags_count_ids (const RwFeatureBags *self)
{
  return self->offsets[self->n_bags] - self->offsets[0];
}

/* How many of a bag's ids @lookup pools: those past its position weights are truncated. */
static inline gsize
rw_feature_bags_get_length (const RwFeatureBags *self, const RwPlanLookup *lookup, gsize bag)
{
  gsize length = self->offsets[bag + 1] - self->offsets[bag];
  return lookup->position_weights != NULL ? MIN (length, lookup->position_weights->rows.dim)
                                          : length;
}

/* Where a destination starts in its output. */
static inline RwPoolTarget
rw_pool_target_in (const RwMatrix *output, gsize column)
{
  gsize skipped = output->n_rows > 0 ? column * rw_matrix_get_value_size (output) : 0;
  return (RwPoolTarget){ output->data + skipped, output->stride, output->format };
}

RwBackend *rw_cpu_backend_new (const RwBackendSetup *setup, GError **error);

/* For a plan whose tables are shards. It picks each one's ids out of the bags, and has a back end
 * from @new_local pool those. */
RwBackend *rw_shard_backend_new (const RwBackendSetup *setup,
                                 RwBackend *(*new_local) (const RwBackendSetup *, GError **),
                                 GError **error);

/* Makes the back end for part @index. It gives a block for each lookup, and reports no fault. */
typedef RwBackend *(*RwNewPartFunc) (const RwBackendSetup *setup, gsize index, gpointer user_data);

/* Holds a back end for each of @shares, which it borrows. Each is the whole plan, selected by some
 * shards of its tables, and together they cover them. */
RwBackend *rw_routed_backend_new (const RwBackendSetup *setup, RwPlan *const *shares,
                                  gsize n_shares, RwNewPartFunc new_part, gpointer user_data);

/* Points each of @blocks at room in @values for its rows. */
gboolean rw_pooled_blocks_lay_out (const RwPlan *plan, const RwBags *bags, RwPooledBlock *blocks,
                                   gsize n_blocks, RwScratch *values, GError **error);

/* Gives the report that pooling @pass would, and reads no table. @lookups is room for the plan's.
 * A table's first shard answers for all of it, so that nothing is counted twice. */
gboolean rw_cpu_check_ids (const RwBackendSetup *setup, const RwPass *pass, RwPoolLookup *lookups,
                           RwPoolReport *report, GError **error);
