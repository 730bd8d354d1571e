/* Thrift messages: a header and a struct, which services send as calls and replies. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-codec.h>

/* A server takes no header longer than this, since its reply repeats the method's name. */
#define RW_MAX_MESSAGE_HEADER_BYTES 1024

typedef enum
{
  RW_MESSAGE_CALL = 1,
  RW_MESSAGE_REPLY = 2,
  RW_MESSAGE_EXCEPTION = 3,
  RW_MESSAGE_ONEWAY = 4,
} RwMessageType;

typedef struct
{
  RwString name; /* of the method */
  RwMessageType type;
  gint32 sequence_id;
} RwMessageHeader;

/**
 * rw_encode_message:
 * @body: a struct of @type: the call's arguments, its result, or an exception
 * @protocol: any but %RW_PROTOCOL_JSON; the binary protocol's header is strict
 *
 * Returns: (transfer full) (nullable): the message, unframed, or %NULL with @error set
 */
RW_PRIVATE_EXPORT
GBytes *rw_encode_message (const RwMessageHeader *header, const RwDescriptor *type,
                           gconstpointer body, RwProtocol protocol, GError **error);

/* rw_encode_message(), less the long binaries, which it lists in @gaps unless that is NULL. The
 * nullable @limits are for what is received, so they only loosen the encode's own: by their
 * leniency, and by a depth past the default. */
GBytes *rw_encode_message_with_gaps (const RwMessageHeader *header, const RwDescriptor *type,
                                     gconstpointer body, RwProtocol protocol,
                                     const RwLimits *limits, GArray *gaps, GError **error);

/**
 * rw_decode_message_header:
 * @data: a message; binary headers may be strict or of the old form without a version
 * @header: (out): the header, whose name @arena owns
 * @header_size: (out): where the body starts; rw_decode_message_body() reads it from there
 *
 * Returns: %FALSE with @error set if @data does not start with a whole header
 */
RW_PRIVATE_EXPORT
gboolean rw_decode_message_header (gconstpointer data, gsize size, RwProtocol protocol,
                                   RwArena *arena, RwMessageHeader *header, gsize *header_size,
                                   GError **error);

/* Tells the protocols apart by a message's first byte. What is no other's is taken for binary. */
RW_PRIVATE_EXPORT
RwProtocol rw_message_guess_protocol (RwBinary message);

/* Gives the @size of the header that @start begins with, or 0 if more bytes are needed. */
RW_PRIVATE_EXPORT
gboolean rw_message_measure_header (RwBinary start, RwProtocol protocol, gsize *size,
                                    GError **error);

/* Gives the id of the first field of a @body that is not field 0, or else 0. The body must have
 * been decoded with no error. */
gint16 rw_message_find_nonzero_field (RwBinary body, RwProtocol protocol);

/* rw_decode() for all that follows a message's header. */
RW_PRIVATE_EXPORT
gpointer rw_decode_message_body (const RwDescriptor *type, gconstpointer data, gsize size,
                                 RwProtocol protocol, const RwLimits *limits, RwArena *arena,
                                 GError **error);
