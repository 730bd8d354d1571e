/* Telling what a config's bytes are, and taking a module out of its envelope or putting it in. */
#pragma once

#include "envelope.rw.h"

#include <recwire/rw-serializer.h>

typedef enum
{
  RW_CONFIG_FORM_MODULE,     /* a ModuleEnvelope */
  RW_CONFIG_FORM_MODULE_SET, /* a ModuleSetEnvelope */
  RW_CONFIG_FORM_BARE,       /* a module's fields alone: TorchRec's JSON until June 2024 */
} RwConfigForm;

RwProtocol rw_envelope_detect_protocol (RwBinary bytes);
gboolean rw_envelope_detect_form (RwBinary bytes, RwConfigForm *form, GError **error);

/* Refuses a config that looks bare only because an envelope's key is misspelt. */
gboolean rw_envelope_check_spelling (RwBinary bare, GError **error);

/* Returns: (nullable): the envelope, in @arena. That of a bare config has an empty type_name. */
const RwModuleEnvelope *rw_envelope_open (RwBinary bytes, RwArena *arena, GError **error);

GBytes *rw_envelope_seal (const RwModule *module, RwProtocol protocol, GError **error);

/* Whether @name is the serializer's typename, or the class's name alone, as TorchRec 0.8 to 1.2
 * wrote it. */
gboolean rw_serializer_has_type_name (const RwSerializerInterface *self, const char *name);

static inline RwSerializerFormat
rw_protocol_get_serializer_format (RwProtocol protocol)
{
  return protocol == RW_PROTOCOL_JSON ? RW_SERIALIZER_FORMAT_JSON : RW_SERIALIZER_FORMAT_THRIFT;
}
