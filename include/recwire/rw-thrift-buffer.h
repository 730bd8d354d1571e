/* A c_glib transport in memory that takes linear time, and fails where its input ends. */
#pragma once

#include "rw-error.h"

#include <thrift/c_glib/transport/thrift_transport.h>

G_BEGIN_DECLS

/* A #ThriftTransport that reads from one piece of memory and writes to another, so that it can hold
 * a request and its reply. Its errors are in %RW_ERROR. One thread may use it at a time. */
typedef struct _RwThriftBuffer RwThriftBuffer;

#define RW_TYPE_THRIFT_BUFFER (rw_thrift_buffer_get_type ())

/* Returns: its GType; write RW_TYPE_THRIFT_BUFFER for it. */
RW_AVAILABLE_IN_1_0
GType rw_thrift_buffer_get_type (void);

/**
 * rw_thrift_buffer_new:
 * @input: (transfer none) (nullable): what there is to read; referenced, not copied
 * @max_output: a write that would pass this many bytes fails; zero means 100 MiB
 *
 * Returns: (transfer full): the buffer, for g_object_unref()
 */
RW_AVAILABLE_IN_1_0
RwThriftBuffer *rw_thrift_buffer_new (GBytes *input, gsize max_output);

/* How many bytes of the input have been read. */
RW_AVAILABLE_IN_1_0
gsize rw_thrift_buffer_get_position (RwThriftBuffer *self);

/* Returns: (transfer full): what has been written since the last call. */
RW_AVAILABLE_IN_1_0
GBytes *rw_thrift_buffer_take_output (RwThriftBuffer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwThriftBuffer, g_object_unref)

G_END_DECLS
