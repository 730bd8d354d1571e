/* Modules to bytes and back. Every function is safe on any thread. */
#pragma once

#include "rw-module.h"

G_BEGIN_DECLS

typedef enum
{
  RW_SERIALIZER_FORMAT_THRIFT = 0, /* writes the compact protocol; reads that and binary */
  RW_SERIALIZER_FORMAT_JSON = 1,   /* writes TorchRec's JSON; reads its older forms too */
} RwSerializerFormat;

/**
 * RwSerializerInterface:
 *
 * recwire-gen makes two of these for each module in the IDL, such as rw_ebc_thrift_serializer and
 * rw_ebc_json_serializer. The bytes are a ModuleEnvelope, and hold no weights.
 */
struct _RwSerializerInterface
{
  gsize size; /* ignored */
  const char *type_name;
  RwSerializerFormat format;
  const RwDescriptor *config_type;
  const RwModuleClass *module_class;

  /* Returns: (transfer full) (nullable): the bytes, or %NULL with @error set. */
  GBytes *(*serialize) (const RwSerializerInterface *self, RwModule *module, GError **error);

  /* Returns: (transfer full) (nullable): a module on @device, as rw_module_new() makes it. */
  RwModule *(*deserialize) (const RwSerializerInterface *self, GBytes *bytes,
                            const RwDevice *device, GError **error);
};

/**
 * rw_serializer_register:
 * @serializer: must stay valid for the rest of the process; a plugin that holds it is kept loaded
 *
 * Lets configs and model files hold a module kind of your own. It is %RW_ERROR_INVALID if another
 * serializer has the same typename and format; registering one twice is harmless.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_serializer_register (const RwSerializerInterface *serializer, GError **error);

/* Returns: (nullable): the serializer for @type_name, which may be the class's name alone, or %NULL
 * with %RW_ERROR_UNSUPPORTED. It lasts for the rest of the process. */
RW_AVAILABLE_IN_1_0
const RwSerializerInterface *rw_serializer_find (const char *type_name, RwSerializerFormat format,
                                                 GError **error);

/* Returns: (transfer full) (nullable): a module of any registered kind, in @protocol. */
RW_AVAILABLE_IN_1_0
GBytes *rw_serialize (RwModule *module, RwProtocol protocol, GError **error);

/* Returns: (transfer full) (nullable): the module in @bytes, whatever its kind and protocol.
 * @device is nullable, as for rw_module_new(). */
RW_AVAILABLE_IN_1_0
RwModule *rw_deserialize (GBytes *bytes, const RwDevice *device, GError **error);

/* The two functions that generated serializers point to, which one of your own may wrap. */
RW_AVAILABLE_IN_1_0
GBytes *rw_serializer_default_serialize (const RwSerializerInterface *self, RwModule *module,
                                         GError **error);
RW_AVAILABLE_IN_1_0
RwModule *rw_serializer_default_deserialize (const RwSerializerInterface *self, GBytes *bytes,
                                             const RwDevice *device, GError **error);

G_END_DECLS
