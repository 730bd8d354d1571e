#include "runtime/cuda/rw-device-private.h"
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/cuda/rw-gpu.h"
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

RwDeviceRecord
rw_device_describe (const RwDevice *self)
{
  RwDeviceRecord record = rw_device_to_record (self);
  const RwGpuInfo *gpu = self->type == RW_DEVICE_TYPE_CUDA ? rw_get_gpu_info (self->id) : NULL;
  if (gpu != NULL)
    {
      record.capability = (RwCapability *) &gpu->capability;
      record.name = rw_string (gpu->name);
      record.has.name = true;
    }
  return record;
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

/* Gives @device, which is a GPU, the id of a usable one. The caller's id is an order, and a
 * record is a preference. */
static gboolean
find_gpu (RwDevice *device, gboolean is_wanted, const RwDeviceRecord *record, char **warning,
          GError **error)
{
  gboolean is_gpu_record = record != NULL && record->type == RW_DEVICE_TYPE_CUDA;
  const RwGpuInfo *gpu = is_wanted && device->id != RW_DEVICE_ANY_ID
                             ? rw_gpu_require (device->id, error)
                             : rw_gpu_choose (is_gpu_record ? record : NULL, warning, error);
  if (gpu != NULL)
    {
      device->id = gpu->id;
      return TRUE;
    }

  g_autofree char *name = rw_device_to_string (device);
  return rw_fail_in (error, "cannot use %s: ", name);
}

static gboolean
offer_cpu (GError **error)
{
  if (error != NULL)
    {
      g_autoptr (GError) cause = g_steal_pointer (error);
      rw_set_error (error, cause->code, "%s; to open on the CPU, ask for the device cpu",
                    cause->message);
    }
  return FALSE;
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

/* @recorded is the text of @record. Text that names no device of ours has no record. */
static gboolean
choose (const RwDevice *wanted, const RwDeviceRecord *record, const char *recorded,
        RwDevice *chosen, char **warning, GError **error)
{
  *warning = NULL;
  *chosen = wanted != NULL ? *wanted : rw_device_cpu;
  if ((wanted == NULL && recorded != NULL && !rw_device_parse (recorded, chosen, error))
      || !rw_device_check (chosen, error))
    return FALSE;
  if (chosen->type == RW_DEVICE_TYPE_CUDA
      && !find_gpu (chosen, wanted != NULL, record, warning, error))
    return offer_cpu (error);

  if (wanted != NULL)
    {
      g_free (*warning);
      *warning = recorded != NULL ? warn_if_type_differs (chosen, recorded) : NULL;
    }
  return TRUE;
}

gboolean
rw_device_choose (const RwDevice *wanted, const char *recorded, RwDevice *chosen, char **warning,
                  GError **error)
{
  RwDevice device;
  if (recorded == NULL || *recorded == '\0')
    return choose (wanted, NULL, NULL, chosen, warning, error);
  if (!rw_device_parse (recorded, &device, NULL))
    return choose (wanted, NULL, recorded, chosen, warning, error);

  RwDeviceRecord record = rw_device_to_record (&device);
  return choose (wanted, &record, recorded, chosen, warning, error);
}

gboolean
rw_device_choose_by_record (const RwDevice *wanted, const RwDeviceRecord *record, RwDevice *chosen,
                            char **warning, GError **error)
{
  RwDevice device;
  if (!rw_device_from_record (record, &device, error))
    return FALSE;

  g_autofree char *recorded = rw_device_to_string (&device);
  return choose (wanted, record, recorded, chosen, warning, error);
}

gboolean
rw_device_resolve (const RwDevice *self, RwDevice *resolved, GError **error)
{
  g_autofree char *warning = NULL;
  *resolved = *self;
  return rw_device_check (self, error)
         && (self->type != RW_DEVICE_TYPE_CUDA || find_gpu (resolved, TRUE, NULL, &warning, error));
}
