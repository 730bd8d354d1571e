/* rw_decode()'s reader, for a caller that pulls one piece at a time and checks nothing. It keeps
 * what the decoder keeps on its stack: which structs and containers are open.
 *
 * Each function takes the cursor and gives the one after what it read, or NULL after a fault. */
#pragma once

#include "runtime/bridge/rw-bridge.h"
#include "runtime/wire/rw-thrift-reader.h"

#define RW_NUL_IN_STRING "the string holds a NUL, at which c_glib would cut it"

typedef struct
{
  RwReader reader;
  gboolean compact;
  GArray *levels;        /* the open structs and containers, the innermost last */
  GArray *fields;        /* those that the open structs have had, in order */
  GHashTable *field_set; /* the same, to look up */
} RwBoundedReader;

void rw_bounded_reader_init (RwBoundedReader *self, gboolean compact, const guint8 *data,
                             gsize size, gsize max_depth);
void rw_bounded_reader_clear (RwBoundedReader *self);

/* Reads a number, or a bool into a `bool`. */
const guint8 *rw_bounded_read_scalar (RwBoundedReader *self, const guint8 *cursor, RwKind kind,
                                      gpointer value);

/* Reads a binary, or a string that C can hold, into a NUL-terminated copy for g_free(). */
const guint8 *rw_bounded_read_bytes (RwBoundedReader *self, const guint8 *cursor, RwKind kind,
                                     gpointer *copy, guint32 *length);

const guint8 *rw_bounded_begin_struct (RwBoundedReader *self, const guint8 *cursor);
const guint8 *rw_bounded_begin_field (RwBoundedReader *self, const guint8 *cursor, ThriftType *type,
                                      gint16 *id);

/* Only a map has a @key. */
const guint8 *rw_bounded_begin_container (RwBoundedReader *self, const guint8 *cursor, RwKind kind,
                                          ThriftType *key, ThriftType *element, guint32 *length);

/* Closes the innermost struct or container. */
void rw_bounded_end (RwBoundedReader *self);
