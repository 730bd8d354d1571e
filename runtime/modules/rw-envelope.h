/* Telling what a config's bytes are, and taking a module out of its envelope or putting it in. */
#pragma once

#include "envelope.rw.h"
#include "runtime/wire/rw-json.h"

#include <recwire/rw-serializer.h>

/* A config that is ready to decode. JSON is parsed once, and its parts share the tree. */
typedef struct
{
  RwBinary bytes;
  RwProtocol protocol;
  RwJson *json; /* NULL for Thrift */
  const cJSON *node;
  int first_id; /* of the Thrift field that @bytes start with */
} RwEncoded;

/* Finds the protocol of @bytes, which @self borrows. */
gboolean rw_encoded_init (RwEncoded *self, RwBinary bytes, GError **error);
void rw_encoded_clear (RwEncoded *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RwEncoded, rw_encoded_clear)

/* Whether it is a ModuleSetEnvelope, and not one module. */
gboolean rw_encoded_is_set (const RwEncoded *self);

gconstpointer rw_encoded_decode (const RwEncoded *self, const RwDescriptor *type, RwArena *arena,
                                 GError **error);

/* rw_deserialize(), for bytes that are already parsed. */
RwModule *rw_encoded_to_module (const RwEncoded *self, const RwDevice *device, GError **error);
