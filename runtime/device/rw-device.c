#include "runtime/device/rw-device-private.h"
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

gboolean
rw_device_from_record (const RwDeviceRecord *record, RwDevice *device, GError **error)
{
  *device = (RwDevice){ record->type, record->has.id ? record->id : RW_DEVICE_ANY_ID };
  return rw_device_check (device, error);
}

static gboolean
check_usable (const RwDevice *device, GError **error)
{
  if (!rw_device_check (device, error))
    return FALSE;
  if (device->type != RW_DEVICE_TYPE_CUDA)
    return TRUE;

  g_autofree char *name = rw_device_to_string (device);
  return rw_fail (error, RW_ERROR_DEVICE,
                  "cannot use %s: this build has no CUDA back end; to open on the CPU, ask for "
                  "the device cpu (--device cpu)",
                  name);
}

static char *
warn_if_type_differs (const RwDevice *wanted, const char *recorded)
{
  RwDevice device;
  if (rw_device_parse (recorded, &device, NULL) && device.type == wanted->type)
    return NULL;

  g_autofree char *name = rw_device_to_string (wanted);
  return g_strdup_printf ("using the device %s, though %s was recorded", name, recorded);
}

gboolean
rw_device_choose (const RwDevice *wanted, const char *recorded, RwDevice *chosen, char **warning,
                  GError **error)
{
  gboolean is_recorded = recorded != NULL && *recorded != '\0';

  *chosen = wanted != NULL ? *wanted : rw_device_cpu;
  if (wanted == NULL && is_recorded && !rw_device_parse (recorded, chosen, error))
    return FALSE;
  if (!check_usable (chosen, error))
    return FALSE;

  *warning = wanted != NULL && is_recorded ? warn_if_type_differs (wanted, recorded) : NULL;
  return TRUE;
}
