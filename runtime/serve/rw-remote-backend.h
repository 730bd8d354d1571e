/* The back end of a model whose tables are on one server or on a fleet. It cuts a pass that is too
 * large for a frame into pieces, and sees that one revision answers them all. */
#pragma once

#include "runtime/serve/rw-tcp-backend.h"

/* A model's servers. They outlast its back ends. */
typedef struct
{
  RwServedPart *parts;
  gsize n_parts;
  RwPlan **shares;   /* nullable: in a fleet, the plan of each part */
  guint most_shards; /* of one table on one server */
} RwServers;

RwBackend *rw_remote_backend_new (const RwBackendSetup *setup, const RwServers *servers);
