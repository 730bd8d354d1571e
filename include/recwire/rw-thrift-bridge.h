/* Any described value, read from or written to any c_glib protocol.
 *
 * Strings move as binary, so their NULs survive. A type that holds a uuid anywhere is refused with
 * %RW_ERROR_UNSUPPORTED, because c_glib has none. Every error is in %RW_ERROR, the protocol's own
 * too, and names the field's path. Separate protocols may be used on separate threads. */
#pragma once

#include "rw-codec.h"

#include <thrift/c_glib/protocol/thrift_protocol.h>

G_BEGIN_DECLS

/**
 * rw_thrift_write:
 * @value: a value of @type; for a struct, the struct itself
 *
 * Writes what rw_encode() would, and does not flush. Nothing is written of a value that
 * rw_encode() refuses.
 *
 * Returns: %FALSE with @error set on failure
 */
RW_AVAILABLE_IN_1_0
gboolean rw_thrift_write (const RwDescriptor *type, gconstpointer value, ThriftProtocol *protocol,
                          GError **error);

/**
 * rw_thrift_read:
 * @limits: (nullable): on this one value; %NULL for the defaults
 *
 * Reads one value with rw_decode()'s checks, and leaves what follows it. After an error the stream
 * stands inside the value, and cannot be read further.
 *
 * c_glib's own protocols allocate whatever length a string declares, before @limits can apply:
 * read untrusted bytes through rw_thrift_protocol_new().
 *
 * Returns: (transfer none) (nullable): the value, which @arena owns, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
gpointer rw_thrift_read (const RwDescriptor *type, ThriftProtocol *protocol, const RwLimits *limits,
                         RwArena *arena, GError **error);

G_END_DECLS
