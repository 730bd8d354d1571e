/* c_glib protocols for untrusted bytes. */
#pragma once

#include "rw-codec.h"
#include "rw-thrift-buffer.h"

#include <thrift/c_glib/protocol/thrift_protocol.h>

G_BEGIN_DECLS

/**
 * rw_thrift_protocol_new:
 * @buffer: (transfer none): its transport; referenced
 * @protocol: %RW_PROTOCOL_BINARY or %RW_PROTOCOL_COMPACT
 * @limits: (nullable): %NULL for the defaults. @max_bytes bounds the buffer's input, to 2 GiB at
 *   most. @max_memory does not apply, because a protocol cannot see what its caller allocates.
 *
 * Makes a #ThriftBinaryProtocol or #ThriftCompactProtocol that writes as Apache's does, and checks
 * all that it reads, whether for rw_thrift_read(), Apache's generated code or
 * thrift_protocol_skip(). It refuses, in %RW_ERROR and with the byte offset:
 *
 * - a length that the rest of the input cannot hold, before anything is allocated;
 * - nesting past the depth limit, a bad varint or bool, an unknown type, and uuid;
 * - an element that is read as another type than its container declared;
 * - a field that a struct repeats, which corrupts the heap in Apache's generated code;
 * - in thrift_protocol_read_string(), invalid UTF-8, or a NUL that would cut the string short.
 *
 * After an error it can still write, but not read. One thread may use it at a time.
 *
 * Returns: (transfer full) (nullable): the protocol, for g_object_unref(), or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
ThriftProtocol *rw_thrift_protocol_new (RwThriftBuffer *buffer, RwProtocol protocol,
                                        const RwLimits *limits, GError **error);

G_END_DECLS
