/* Protocols over memory, ours and Apache's. */
#pragma once

#include "tests/wire/wire-checks.h"

#include <recwire/thrift.h>
#include <thrift/c_glib/thrift_struct.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ThriftProtocol, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ThriftStruct, g_object_unref)

typedef struct
{
  RwProtocol protocol;
  gboolean is_bounded; /* or else it is Apache's own class */
} Flavour;

#define N_FLAVOURS 4
extern const Flavour flavours[N_FLAVOURS];

ThriftProtocol *open_apache (RwProtocol protocol, gpointer transport);

/* These read @input, which may be NULL, from an RwThriftBuffer. */
ThriftProtocol *open_bounded (RwProtocol protocol, GBytes *input);
ThriftProtocol *open_flavour (const Flavour *flavour, GBytes *input);

gsize get_position (ThriftProtocol *protocol);
GBytes *take_output (ThriftProtocol *protocol);

GBytes *must_encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol);

/* Checks that the next value on @protocol is @expected. */
void check_read (const RwDescriptor *type, gconstpointer expected, ThriftProtocol *protocol);

/* Copies, so that a sanitizer sees any read past the end. */
GBytes *copy_prefix (GBytes *bytes, gsize size);
GBytes *copy_with_damage (GBytes *bytes);
