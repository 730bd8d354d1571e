/* The lookup service's processor: frames in and frames out, with no socket. */
#pragma once

#include "runtime/rpc/rw-rpc-server.h"
#include "runtime/serve/rw-server-state.h"

/* Its user data is an RwServerState. It answers a frame, which may hold anything, in the protocol
 * that the frame is written in, and fails only if that is not a message. */
extern const RwProcessorClass rw_lookup_processor;

typedef struct _RwLookupProcessor RwLookupProcessor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwLookupProcessor, rw_lookup_processor.close)
