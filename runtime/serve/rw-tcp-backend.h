/* The back end for one server, or for the replicas of one. */
#pragma once

#include "runtime/backend/rw-backend.h"
#include "runtime/serve/rw-lookup-client.h"

#include <recwire/rw-revision.h>

/* What some replicas serve. It is immutable, but for their health. */
typedef struct
{
  RwReplicas *replicas;
  const RwRemoteOptions *options;
  const char *model_id;
  char *shard_id; /* nullable */
  gboolean is_whole;
} RwServedPart;

/* What the requests that make one answer share. */
typedef struct
{
  gint64 deadline;
  gboolean wants_blocks; /* of a whole model too */
  RwRevision wanted;     /* or with no id, for each server's latest */

  /* The back ends set these. */
  gsize n_responses;
  RwRevision oldest, newest;
  gboolean is_mixed, lacks_wanted;
} RwRemoteCall;

/* All three are borrowed. */
RwBackend *rw_tcp_backend_new (const RwBackendSetup *setup, const RwServedPart *part,
                               RwRemoteCall *call);
