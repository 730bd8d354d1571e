/* Running a model. */
#pragma once

#include "rw-kjt.h"
#include "rw-model.h"

G_BEGIN_DECLS

#define RW_MAX_THREADS 256

/* The workspace and threads that run a model. One thread may use a context at a time. */
typedef struct _RwContext RwContext;

/* What to do with an id that is outside its table. */
typedef enum
{
  RW_BAD_IDS_ERROR = 0,
  RW_BAD_IDS_SKIP = 1, /* it adds nothing, but MEAN still counts it */
  RW_BAD_IDS_ROW0 = 2, /* it reads row 0, as FBGEMM does by default */
} RwBadIds;

/* A member left at zero takes its default. */
typedef struct
{
  gsize size;        /* ignored */
  guint n_threads;   /* the caller's included; default 1 */
  RwBadIds bad_ids;  /* default: an error */
  gboolean truncate; /* cut a bag that is longer than its position weights; default: an error */
  const RwBounds *bounds; /* default: the model's */

  /* Ends with NULL. The context gives only these outputs, in this order, and needs only the
   * features that they read. A module's path stands for all of its outputs. Default: all of the
   * model's. */
  const char *const *outputs;
} RwContextOptions;

/**
 * rw_context_new:
 * @model: referenced; on `meta` it is %RW_ERROR_DEVICE
 * @options: (nullable)
 *
 * With bounds, a larger batch is refused, and the workspace for tables in this process is allocated
 * now. With none, the workspace grows to fit the largest batch so far.
 *
 * Returns: (transfer full) (nullable): the context, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwContext *rw_context_new (RwModel *model, const RwContextOptions *options, GError **error);

RW_AVAILABLE_IN_1_0
RwContext *rw_context_ref (RwContext *self);

RW_AVAILABLE_IN_1_0
void rw_context_unref (RwContext *self);

/**
 * rw_context_forward:
 * @batch: holds every feature that the model reads, in any order; other keys are ignored
 * @outputs: (array length=n_outputs): a [batch size, width] matrix for each output. A jagged
 *   output has a row for each id of its feature instead.
 *
 * Pools @batch into the caller's buffers. After a failure, the buffers' contents are unspecified
 * and the context can go on.
 *
 * If the tables are in this process and on the CPU, a call that succeeds allocates nothing once the
 * context has bounds, or has run a batch at least as large. Any other call may allocate, and so may
 * every call on a model from rw_model_open_remote().
 *
 * A missing feature is %RW_ERROR_NOT_FOUND, a batch past the bounds %RW_ERROR_LIMIT, a wrong output
 * %RW_ERROR_SHAPE, and an id outside its table %RW_ERROR_BAD_ID.
 *
 * With a model on a GPU, @batch may be anywhere, and each output on that GPU or on the CPU. The
 * call follows the work on the default stream, and does what rw_context_wait() does too.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_context_forward (RwContext *self, const RwKeyedJaggedTensor *batch,
                             const DLTensor *outputs, gsize n_outputs, GError **error);

/**
 * rw_context_forward_on_stream:
 * @outputs: (array length=n_outputs): on the model's GPU
 * @stream: (nullable): a CUstream or cudaStream_t of that GPU; %NULL is the default stream
 *
 * Queues rw_context_forward(), and does not wait. A batch on the model's GPU is used in place: it
 * must last, like the outputs, until the stream gets there, and a CUDA graph can capture the call.
 * Any other batch has been copied when this returns. What only the GPU can find, such as a bad id
 * or a sequence whose output has the wrong number of rows, is left for rw_context_wait().
 */
RW_AVAILABLE_IN_1_0
gboolean rw_context_forward_on_stream (RwContext *self, const RwKeyedJaggedTensor *batch,
                                       const DLTensor *outputs, gsize n_outputs, gpointer stream,
                                       GError **error);

/**
 * rw_context_wait:
 * @stream: (nullable): the stream of the last call, or the one on which its graph was launched
 *
 * Waits for @stream and for all that the context has queued. Fails with the first fault since the
 * last wait, and forgets it; if there is none, counts those calls' bad ids and truncated bags.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_context_wait (RwContext *self, gpointer stream, GError **error);

/**
 * rw_context_run:
 *
 * Like rw_context_forward(), into new buffers: on the CPU if @batch is, else on the model's device.
 *
 * Returns: (transfer full) (nullable) (element-type RwKeyedTensor): the outputs, in order
 */
RW_AVAILABLE_IN_1_0
GPtrArray *rw_context_run (RwContext *self, const RwKeyedJaggedTensor *batch, GError **error);

/* The outputs that it gives, in order: those of its options, or else all of the model's. */
RW_AVAILABLE_IN_1_1
gsize rw_context_get_n_outputs (const RwContext *self);
RW_AVAILABLE_IN_1_1
const char *rw_context_get_output_name (const RwContext *self, gsize index);

/* Returns: (nullable): if the output is jagged, the feature for each of whose ids it has a row. */
RW_AVAILABLE_IN_1_1
const char *rw_context_get_jagged_feature (const RwContext *self, gsize index);

/* Gives the rows that each pooled output has for @batch. Unlike rw_kjt_get_batch_size(), it allows
 * unequal strides in keys that the context does not pool. It reads no array, so it never waits. */
RW_AVAILABLE_IN_1_1
gboolean rw_context_find_batch_size (RwContext *self, const RwKeyedJaggedTensor *batch,
                                     gsize *batch_size, GError **error);

/* Whether its batches need @feature. */
RW_AVAILABLE_IN_1_1
gboolean rw_context_reads_feature (const RwContext *self, const char *feature);

/* Returns: the revision that the last call read. If the tables are on servers, it is theirs. */
RW_AVAILABLE_IN_1_1
RwRevision rw_context_get_revision (const RwContext *self);

/* Returns: how many ids all successful calls so far have skipped or read as row 0. */
RW_AVAILABLE_IN_1_0
guint64 rw_context_get_n_bad_ids (const RwContext *self);

/* Returns: how many bags all successful calls so far have truncated. */
RW_AVAILABLE_IN_1_0
guint64 rw_context_get_n_truncated_bags (const RwContext *self);

/* Returns: the kernels in use, such as "avx2" or "cuda". */
RW_AVAILABLE_IN_1_0
const char *rw_context_get_kernel_name (const RwContext *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwContext, rw_context_unref)

G_END_DECLS
