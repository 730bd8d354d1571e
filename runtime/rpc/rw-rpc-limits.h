/* The limits that a client and a server share. They are tighter than the codecs' own, since the
 * peer may be anyone. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-rpc.h>

#define RW_DEFAULT_MESSAGE_BYTES ((gsize) 64 << 20)

/* What a message of that size takes if each of its bytes is an i64. */
#define RW_DEFAULT_MESSAGE_MEMORY ((gsize) 512 << 20)

/* Apache Thrift's libraries refuse a larger frame. */
#define RW_APACHE_MAX_FRAME_BYTES 16384000

#define RW_DEFAULT_TIMEOUT_MS 10000

#define RW_OR_DEFAULT(member, default) ((member) = (member) ? (member) : (default))

static inline gboolean
rw_rpc_limits_fill (RwLimits *limits, GError **error)
{
  RW_OR_DEFAULT (limits->max_bytes, RW_DEFAULT_MESSAGE_BYTES);
  RW_OR_DEFAULT (limits->max_memory, RW_DEFAULT_MESSAGE_MEMORY);
  return limits->max_bytes <= RW_MAX_MESSAGE_BYTES
         || rw_fail (error, RW_ERROR_LIMIT, "a message may be allowed 1 GiB at most");
}
