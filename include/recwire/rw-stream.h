/* Ordering work on CUDA streams, for a program that shares arrays with other libraries and has no
 * CUDA headers. A @gpu is the 1 of "cuda:1". A @stream is a CUstream or cudaStream_t of that GPU,
 * and %NULL is the default stream. Every function is safe on any thread.
 */
#pragma once

#include "rw-error.h"

G_BEGIN_DECLS

/* A point in a stream's work, which other streams can follow and the host can ask about. It never
 * changes, so threads may share one. */
typedef struct _RwFence RwFence;

/* Returns: (transfer full) (nullable): a fence after all that @stream has queued or captured. */
RW_AVAILABLE_IN_1_1
RwFence *rw_fence_new (gint32 gpu, gpointer stream, GError **error);

/* It does not wait, and streams that it holds back stay so. */
RW_AVAILABLE_IN_1_1
void rw_fence_free (RwFence *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwFence, rw_fence_free)

/**
 * rw_fence_is_passed:
 *
 * It does not wait. A captured fence is passed only once its graph, and each instance of that, has
 * been destroyed and has finished.
 *
 * Returns: whether the work before the fence will never again touch its arrays
 */
RW_AVAILABLE_IN_1_1
gboolean rw_fence_is_passed (const RwFence *self);

/**
 * rw_fence_hold_back:
 *
 * Makes the later work of @stream follow the fence. A graph cannot follow work outside it, so if
 * only @stream is being captured, this waits for the fence instead. A captured fence holds back
 * only streams in the same capture: whoever launches the graph orders the rest.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_fence_hold_back (const RwFence *self, gpointer stream, GError **error);

/* Tells whether a graph is being captured from @stream. */
RW_AVAILABLE_IN_1_1
gboolean rw_stream_is_capturing (gint32 gpu, gpointer stream, gboolean *is_capturing,
                                 GError **error);

/* Queues the zeroing of @size bytes of the GPU's memory. */
RW_AVAILABLE_IN_1_1
gboolean rw_stream_zero (gint32 gpu, gpointer stream, gpointer data, gsize size, GError **error);

/* Waits for every stream of @gpu. CUDA forbids that while any thread captures a graph there. */
RW_AVAILABLE_IN_1_1
gboolean rw_wait_for_gpu (gint32 gpu, GError **error);

G_END_DECLS
