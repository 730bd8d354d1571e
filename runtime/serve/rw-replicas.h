/* Servers that hold the same tables, and what a model's contexts have learnt of their health. Any
 * threads may share them. */
#pragma once

#include "runtime/rpc/rw-rpc-client.h"

#include <stdatomic.h>

#define RW_MAX_REPLICAS RW_RPC_MAX_AWAITED

typedef struct
{
  char *address;
  _Atomic gint64 failing_since; /* or 0, if it answered its last call */
  _Atomic gint64 avoided_until;
} RwReplica;

typedef struct
{
  char *addresses; /* as they were given */
  atomic_uint next_home;
  gsize length;
  RwReplica items[];
} RwReplicas;

/* @addresses are separated by commas. */
RwReplicas *rw_replicas_new (const char *addresses, GError **error);
void rw_replicas_free (RwReplicas *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwReplicas, rw_replicas_free)

/* Deals the replicas out to clients in turn. Returns: the one that a new client should prefer. */
gsize rw_replicas_deal (RwReplicas *self);

/* Whether a call should go to it. For one that has failed, this is true for one caller now and
 * then, who finds out for the others whether it is back. */
gboolean rw_replica_claim (RwReplica *self);

void rw_replica_note_success (RwReplica *self);
void rw_replica_note_failure (RwReplica *self);
