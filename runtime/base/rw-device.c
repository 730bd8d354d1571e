#include "runtime/base/rw-device-private.h"
#include "runtime/wire/rw-fail.h"

const RwDevice rw_device_cpu = { RW_DEVICE_TYPE_CPU, RW_DEVICE_ANY_ID };
const RwDevice rw_device_meta = { RW_DEVICE_TYPE_META, RW_DEVICE_ANY_ID };

gboolean
rw_device_parse (const char *text, RwDevice *device, GError **error)
{
  g_return_val_if_fail (text != NULL && device != NULL, FALSE);

  const char *colon = strchrnul (text, ':');
  g_autofree char *name = g_strndup (text, colon - text);
  gint32 type;
  guint64 id = 0;
  if (!rw_enum_parse (&rw_device_type_descriptor, name, &type, NULL)
      || (*colon == ':' && !g_ascii_string_to_unsigned (colon + 1, 10, 0, G_MAXINT32, &id, NULL)))
    return rw_fail (error, RW_ERROR_DEVICE, "the device '%s' is not cpu, cuda, cuda:N or meta",
                    text);

  *device = (RwDevice){ type, *colon == ':' ? (gint32) id : RW_DEVICE_ANY_ID };
  return TRUE;
}

char *
rw_device_to_string (const RwDevice *self)
{
  g_return_val_if_fail (self != NULL && rw_device_check (self, NULL), NULL);

  g_autofree char *name
      = g_ascii_strdown (rw_enum_get_name (&rw_device_type_descriptor, self->type), -1);
  if (self->id == RW_DEVICE_ANY_ID)
    return g_steal_pointer (&name);
  return g_strdup_printf ("%s:%d", name, self->id);
}

gboolean
rw_device_check (const RwDevice *self, GError **error)
{
  if (rw_enum_get_name (&rw_device_type_descriptor, self->type) == NULL)
    return rw_fail (error, RW_ERROR_DEVICE, "%d is not a type of device", (int) self->type);
  if (self->id < RW_DEVICE_ANY_ID)
    return rw_fail (error, RW_ERROR_DEVICE, "the device id %d is negative", self->id);
  return TRUE;
}

RwDeviceRecord
rw_device_to_record (const RwDevice *self)
{
  return (RwDeviceRecord){
    .type = self->type,
    .id = self->id,
    .has.id = self->id != RW_DEVICE_ANY_ID,
  };
}

static gboolean
check_description (const RwDeviceRecord *record, GError **error)
{
  const RwCapability *capability = record->capability;
  if (record->has.name != (capability != NULL))
    return rw_fail (error, RW_ERROR_DEVICE, "the recorded device has %s",
                    capability != NULL ? "a capability but no name" : "a name but no capability");
  if (capability == NULL)
    return TRUE;

  if (record->type != RW_DEVICE_TYPE_CUDA)
    return rw_fail (error, RW_ERROR_DEVICE, "the recorded device has a capability, but is no GPU");
  if (record->name.length == 0 || capability->major < 1 || capability->minor < 0)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "the recorded GPU cannot have the name '%s' and the capability %d.%d",
                    record->name.data, capability->major, capability->minor);
  return TRUE;
}

gboolean
rw_device_from_record (const RwDeviceRecord *record, RwDevice *device, GError **error)
{
  if (record->has.id && record->id < 0)
    return rw_fail (error, RW_ERROR_DEVICE, "the device id %d is negative", record->id);

  *device = (RwDevice){ record->type, record->has.id ? record->id : RW_DEVICE_ANY_ID };
  return rw_device_check (device, error) && check_description (record, error);
}
