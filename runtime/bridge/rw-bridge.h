/* Where descriptors and c_glib meet: its type codes, its errors, and what it lacks. */
#pragma once

#include "runtime/wire/rw-output.h"
#include "runtime/wire/rw-thrift-format.h"

#include <recwire/rw-thrift-bridge.h>
#include <recwire/rw-thrift-buffer.h>

#define RW_NO_UUID "Apache's c_glib has no uuid type"

/* The bounded protocols read its input in place. */
struct _RwThriftBuffer
{
  ThriftTransport parent;

  GBytes *input;
  const guint8 *start; /* never NULL */
  const guint8 *next;
  const guint8 *end;

  RwOutput output; /* unopened until the first write */
  gsize n_written;
  gsize max_output;
};

/* c_glib names types by the binary protocol's codes. */
static inline ThriftType
rw_kind_to_thrift_type (RwKind kind)
{
  return (ThriftType) rw_wire_type (FALSE, kind).code;
}

/* Finds the first kind that is written as @code, and that c_glib can read. */
gboolean rw_bridge_find_kind (gboolean compact, guint code, RwKind *kind, RwFault *fault);

/* Refuses a type that holds a uuid at any depth, naming the path to it. */
gboolean rw_bridge_check_type (const RwDescriptor *type, GError **error);

/* Judges a call that gave @result and was handed `&fault->cause`. Its error moves to RW_ERROR. */
gboolean rw_bridge_check_call (gint32 result, RwFault *fault);

/* Apache's compact protocol would leak what it keeps for each struct that a failure left open. */
guint rw_bridge_count_open_structs (ThriftProtocol *protocol);
void rw_bridge_drop_open_structs (ThriftProtocol *protocol, guint n_kept);
