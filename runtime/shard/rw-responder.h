/* Answering requests. A holder's pieces make a plan of their own, which the usual executors run. */
#pragma once

#include "runtime/shard/rw-model-shard-private.h"
#include "runtime/shard/rw-parcels.h"

typedef struct _RwResponder RwResponder;

/* Takes the pieces of @partition that are on @shard, with the replicated ones or without. Both are
 * borrowed. */
RwResponder *rw_responder_new (const RwModelShard *shard, const RwPartition *partition,
                               gboolean with_replicas, guint n_threads, GError **error);
void rw_responder_free (RwResponder *self);

/* What it is to those who ask. */
const RwHolder *rw_responder_get_holder (const RwResponder *self);

gboolean rw_responder_answer (RwResponder *self, RwRequestSize size, gpointer request, float *reply,
                              GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwResponder, rw_responder_free)
