/* librecwire: TorchRec's embedding modules, from C.
 *
 * docs/c-api.md has the conventions on ownership, errors and threads that all headers follow. */
#pragma once

#include "modules.rw.h"
#include "rw-archive.h"
#include "rw-context.h"
#include "rw-delta.h"
#include "rw-device.h"
#include "rw-keyed-tensor.h"
#include "rw-kjt.h"
#include "rw-model-config.h"
#include "rw-model.h"
#include "rw-module.h"
#include "rw-permute.h"
#include "rw-plan.h"
#include "rw-remote.h"
#include "rw-serializer.h"
#include "rw-server.h"
#include "rw-shard.h"
#include "rw-sharded-context.h"
#include "rw-stream.h"
#include "rw-tensor.h"
#include "rw-weight-source.h"
#include "rw-weight.h"
#include "wire.h"
