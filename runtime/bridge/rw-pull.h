/* The pieces of a value, pulled from any c_glib protocol within the limits on depth and bytes.
 *
 * Each function gives FALSE after a fault. */
#pragma once

#include "runtime/bridge/rw-bridge.h"
#include "runtime/wire/rw-builder.h"

typedef struct
{
  ThriftProtocol *protocol;
  RwBuilder builder;
  gsize offset; /* from the start of an RwThriftBuffer's input, or else of the value */
  gsize bytes_left;
  gsize failed_at;
  gboolean fault_has_offset; /* it came from our own protocol or buffer */
} RwPull;

typedef struct
{
  ThriftType key; /* of a map */
  ThriftType element;
  guint32 length;
} RwPullHeader;

/* A fault lies at the start of the last piece pulled, unless it is given a @place. */
#define rw_pull_fail(self, code, ...) rw_fault (&(self)->builder.fault, code, __VA_ARGS__)
#define rw_pull_fail_at(self, place, code, ...) \
  ((self)->failed_at = (place), rw_pull_fail (self, code, __VA_ARGS__))
#define rw_pull_fail_in(self, ...) rw_fault_in (&(self)->builder.fault, __VA_ARGS__)

/* @kind is a bool's or a number's. */
gboolean rw_pull_scalar (RwPull *self, RwKind kind, gpointer value);

/* @data is for g_free(), even after a fault. */
gboolean rw_pull_bytes (RwPull *self, gpointer *data, guint32 *length);

/* Opens a struct or a container. A struct's @header is zeros. */
gboolean rw_pull_begin (RwPull *self, RwKind kind, RwPullHeader *header);
gboolean rw_pull_end (RwPull *self, RwKind kind);

gboolean rw_pull_begin_field (RwPull *self, ThriftType *code, gint16 *id);
gboolean rw_pull_end_field (RwPull *self);

/* Passes over a field's value. thrift_protocol_skip() would, with no limit on depth. */
gboolean rw_pull_skip_field (RwPull *self, ThriftType code, gint16 id);
