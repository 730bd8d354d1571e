/* The one pipeline that every forward pass takes, whether its tables are on the CPU, on a GPU, in
 * a server or spread over ranks. */
#pragma once

#include "runtime/forward/rw-binding.h"
#include "runtime/forward/rw-placer.h"
#include "runtime/forward/rw-remap.h"
#include "runtime/model/rw-model-private.h"

#include <recwire/rw-context.h>

/* A plan with its back end and its workspace. One thread may use it at a time. */
typedef struct
{
  RwBackendSetup setup;
  const RwTableStore *store;
  RwTableStore snapshot; /* the tables in @setup; its revision is that of the last pass */
  RwPoolPolicy policy;   /* that its options named */
  RwBackend *backend;
  RwPlan *selected; /* nullable: the plan in @setup, if its options named outputs */
  RwBinding binding;
  RwRemapper *remapper;
  RwMatrix *outputs;
  RwPlacer *placer;
} RwForward;

/* Gives memory to each of @outputs, which come compact, in the shape and type that they need. */
typedef gboolean (*RwOutputsFunc) (const RwForward *forward, RwMatrix *outputs, gpointer user_data,
                                   GError **error);

typedef struct
{
  const RwKeyedJaggedTensor *batch;
  RwOutputsFunc find_outputs;
  gpointer user_data;
  RwPoolPolicy policy;
  gboolean is_on_stream;
  gpointer stream;
  const char *revision; /* nullable: no other will do */
} RwForwardCall;

/* What a policy let pass. */
typedef struct
{
  guint64 n_bad_ids, n_truncated_bags;
} RwCounts;

/* All but @options is borrowed. With no @factory, the back end is that of @gpu. */
RwForward *rw_forward_new (const RwPlan *plan, const RwTableStore *tables, int gpu,
                           const RwBackendFactory *factory, const RwContextOptions *options,
                           GError **error);

/* Runs @plan, which is one of those of @model, where that model has its tables. */
RwForward *rw_forward_new_for_model (const RwModel *model, const RwPlan *plan,
                                     const RwContextOptions *options, GError **error);
void rw_forward_free (RwForward *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwForward, rw_forward_free)

/* Checks @given, which is nullable, and fills in the defaults of @model. */
gboolean rw_context_options_read (const RwModel *model, const RwContextOptions *given,
                                  RwContextOptions *options, GError **error);
gboolean rw_policy_init (RwPoolPolicy *policy, RwBadIds bad_ids, gboolean truncate, GError **error);

/* Each of these adds to @counts if it succeeds. */

/* A whole pass. On a stream, it stops once the pass is submitted. */
gboolean rw_forward (RwForward *self, const RwForwardCall *call, RwCounts *counts, GError **error);

/* The steps before a pass is submitted, for a batch of no samples. */
gboolean rw_forward_nothing (RwForward *self, const RwForwardCall *call, GError **error);

/* A pass whose bags and outputs are bound already. */
gboolean rw_forward_pass (RwForward *self, const RwPass *pass, RwCounts *counts, GError **error);

/* The rest of the passes that were submitted on streams. */
gboolean rw_forward_wait (RwForward *self, gpointer stream, RwCounts *counts, GError **error);

/* Finds how many rows each sequence of a batch on a GPU has. It takes the word of the caller's
 * buffers, which the GPU then checks. With none, it waits for the bags' offsets, and binds them. */
gboolean rw_forward_count_sequences (RwForward *self, const RwForwardCall *call, GError **error);

/* The two RwOutputsFunc of the public API, and what each takes as its user data. */

typedef struct
{
  const DLTensor *tensors;
  gsize length;
} RwGivenOutputs;

gboolean rw_use_given_outputs (const RwForward *forward, RwMatrix *outputs, gpointer given,
                               GError **error);

typedef struct
{
  gboolean on_gpu;    /* that of the tables, if they are on one */
  GPtrArray *tensors; /* RwKeyedTensor: the caller's to free, after a failure too; nullable */
} RwNewOutputs;

gboolean rw_make_new_outputs (const RwForward *forward, RwMatrix *outputs, gpointer made,
                              GError **error);

/* A whole pass into new tensors: on the CPU if @batch is, else beside the tables.
 * Returns: (nullable) (element-type RwKeyedTensor) */
GPtrArray *rw_forward_to_new_outputs (RwForward *self, const RwKeyedJaggedTensor *batch,
                                      RwCounts *counts, GError **error);
