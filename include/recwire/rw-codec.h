/* Encoding and decoding any described value. Threads may work at once, each in its own arena. */
#pragma once

#include "rw-arena.h"
#include "rw-descriptor.h"
#include "rw-error.h"

G_BEGIN_DECLS

/* The most input that a decode takes unless RwLimits says otherwise. It is also the limit on a
 * config, a batch file and a manifest. */
#define RW_DEFAULT_MAX_BYTES ((gsize) 100 << 20)

typedef enum
{
  RW_PROTOCOL_BINARY = 0,
  RW_PROTOCOL_COMPACT = 1,
  RW_PROTOCOL_JSON = 2,        /* plain JSON, by field name */
  RW_PROTOCOL_APACHE_JSON = 3, /* Apache's TJSONProtocol, by field id */
} RwProtocol;

/* Limits on one decode or encode. A member left at zero takes its default. */
typedef struct
{
  gsize size;       /* ignored */
  gsize max_depth;  /* of nested structs and containers; default 128 */
  gsize max_bytes;  /* of input, default 100 MiB; or of output, by default none */
  gsize max_memory; /* taken from the arena, so not JSON's tree; by default, no fixed bound */
  gsize max_copy; /* a longer Thrift binary points into the input, unaligned; default: none does */
  gboolean lenient; /* allows strings that are not UTF-8, and elements of another integer width */
} RwLimits;

/* A field that the schema lacks, or has with another type. */
typedef struct
{
  gint16 id;
  RwKind kind;    /* as the wire tells it, so never a binary, an enum or a union */
  RwBinary bytes; /* its value, as an element of a list would be written */
} RwUnknownField;

/* What a lossless struct keeps of its input so that it can be written again. All zeros is nothing.
 */
typedef struct
{
  RwProtocol protocol; /* of the bytes below */
  bool is_empty_union; /* the input was a union with no member */
  struct
  {
    RwUnknownField *items;
    gsize length;
  } unknown;
  RwBinary original; /* the whole input, if recwire would have spelled it otherwise */
} RwKept;

/**
 * rw_encode:
 * @value: a value of @type; for a struct, the struct itself
 *
 * JSON is spelled as Python's json.dumps() spells it, on one line. A value that could not be read
 * back is %RW_ERROR_INVALID, or %RW_ERROR_LIMIT if it is too deep or too long.
 *
 * Returns: (transfer full) (nullable): the bytes, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
GBytes *rw_encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                   GError **error);

/* rw_encode() under the nullable @limits. */
RW_AVAILABLE_IN_1_1
GBytes *rw_encode_with_limits (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                               const RwLimits *limits, GError **error);

/**
 * rw_encode_into:
 * @buffer: any of its @capacity bytes may be overwritten, even past the value's end
 * @size: (out): the size of the encoded value, even if that is past @capacity; else 0 after an
 * error
 *
 * Returns: %FALSE with @error set, to %RW_ERROR_LIMIT if the value does not fit
 */
RW_AVAILABLE_IN_1_1
gboolean rw_encode_into (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                         const RwLimits *limits, gpointer buffer, gsize capacity, gsize *size,
                         GError **error);

/* Gives the exact size that rw_encode_into() needs, in about the time of an encode, or its error.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_encoded_size (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                          const RwLimits *limits, gsize *size, GError **error);

/**
 * rw_decode:
 * @data: exactly one value; nothing points into it afterwards, unless @limits has a max_copy
 * @limits: (nullable): %NULL for the defaults
 *
 * Thrift fields that @type lacks are skipped, unless it is lossless; JSON keys that it lacks are
 * errors. An error names the field's path and the place in the input. Bad input is
 * %RW_ERROR_MALFORMED, or %RW_ERROR_LIMIT.
 *
 * Returns: (transfer none) (nullable): the value, which @arena owns, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
gpointer rw_decode (const RwDescriptor *type, gconstpointer data, gsize size, RwProtocol protocol,
                    const RwLimits *limits, RwArena *arena, GError **error);

/**
 * rw_decode_prefix:
 * @data: a value, and whatever follows it; in JSON, the value must be an object or an array
 * @limits: (nullable): their max_bytes limits the value, and not @size
 * @used: (out): the value's size; after %RW_ERROR_INCOMPLETE, the least size that could hold it
 *
 * As rw_decode(), for a value whose size is not known. If @data ends inside the value, the error is
 * %RW_ERROR_INCOMPLETE. Each call starts again, so use an RwScanner while bytes trickle in.
 *
 * Returns: (transfer none) (nullable): the value, which @arena owns, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_1
gpointer rw_decode_prefix (const RwDescriptor *type, gconstpointer data, gsize size,
                           RwProtocol protocol, const RwLimits *limits, RwArena *arena, gsize *used,
                           GError **error);

/* Finds where each value of a stream ends, in time that is linear however its bytes arrive. One
 * thread may use it at a time. */
typedef struct _RwScanner RwScanner;

/**
 * rw_scanner_new:
 * @type: (nullable): only its kind matters; %NULL stands for any struct
 * @limits: (nullable): on each value
 *
 * Returns: (transfer full): a scanner at the start of a value
 */
RW_AVAILABLE_IN_1_1
RwScanner *rw_scanner_new (const RwDescriptor *type, RwProtocol protocol, const RwLimits *limits);

/* @self is nullable. */
RW_AVAILABLE_IN_1_1
void rw_scanner_free (RwScanner *self);

/* Forgets a value that was begun, or that was refused. */
RW_AVAILABLE_IN_1_1
void rw_scanner_reset (RwScanner *self);

/**
 * rw_scanner_scan:
 * @data: all that has arrived, from the value's first byte; it may move between calls
 * @value_size: (out): the value's size, or 0 if more bytes are needed
 *
 * Goes on from where the last call stopped. Once it has found a value, the next call starts
 * another. In JSON it finds objects and arrays, and leaves their contents for the decoder to check.
 *
 * Returns: %FALSE with @error set if no further bytes could make a value within the limits
 */
RW_AVAILABLE_IN_1_1
gboolean rw_scanner_scan (RwScanner *self, gconstpointer data, gsize size, gsize *value_size,
                          GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwScanner, rw_scanner_free)

/**
 * rw_copy:
 *
 * Returns: (transfer none) (nullable): a deep copy of @value in @arena, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
gpointer rw_copy (const RwDescriptor *type, gconstpointer value, RwArena *arena, GError **error);

G_END_DECLS
