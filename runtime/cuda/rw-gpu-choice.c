#include "runtime/cuda/rw-gpu-choice.h"

#include "runtime/cuda/rw-gpu.h"
#include "runtime/wire/rw-fail.h"

/* How well a GPU matches a record, from worst to best. */
typedef enum
{
  MATCH_UNUSABLE,
  MATCH_USABLE,
  MATCH_CAPABILITY,
  MATCH_MODEL,
} Match;

static gboolean
has_recorded_id (const RwGpuInfo *gpu, const RwDeviceRecord *record)
{
  return record != NULL && record->has.id && record->id == gpu->id;
}

static Match
match (const RwGpuInfo *gpu, const RwDeviceRecord *record)
{
  if (gpu->problem != NULL)
    return MATCH_UNUSABLE;

  /* A record that describes no GPU is met by its id, or by any if it has none. */
  if (record == NULL || record->capability == NULL)
    return record == NULL || !record->has.id || has_recorded_id (gpu, record) ? MATCH_MODEL
                                                                              : MATCH_USABLE;

  if (gpu->capability.major != record->capability->major
      || gpu->capability.minor != record->capability->minor)
    return MATCH_USABLE;
  return g_str_equal (gpu->name, record->name.data) ? MATCH_MODEL : MATCH_CAPABILITY;
}

static char *
warn_of_unlike (const RwGpuInfo *gpu, const RwDeviceRecord *record)
{
  if (record->capability == NULL)
    return g_strdup_printf ("using cuda:%d (%s), since the recorded cuda:%d is missing or unusable",
                            gpu->id, gpu->name, record->id);
  return g_strdup_printf (
      "using cuda:%d (%s, capability %d.%d), though %s, capability %d.%d, was recorded", gpu->id,
      gpu->name, gpu->capability.major, gpu->capability.minor, record->name.data,
      record->capability->major, record->capability->minor);
}

/* Gives the usable GPU that is most like @record, which is nullable, and a warning if none is. */
static const RwGpuInfo *
find_best_gpu (const RwDeviceRecord *record, char **warning, GError **error)
{
  gint32 n_gpus = (gint32) rw_get_n_gpus (error);
  if (n_gpus == 0)
    return NULL;

  /* Among equals the recorded id wins, and then the lowest. */
  const RwGpuInfo *best = rw_get_gpu_info (0);
  for (gint32 id = 1; id < n_gpus; id++)
    {
      const RwGpuInfo *gpu = rw_get_gpu_info (id);
      int lead = (int) match (gpu, record) - (int) match (best, record);
      if (lead > 0 || (lead == 0 && has_recorded_id (gpu, record)))
        best = gpu;
    }

  if (best->problem != NULL)
    return rw_fail_null (error, RW_ERROR_DEVICE, "no GPU is usable: cuda:%d is a %s, and %s",
                         best->id, best->name, best->problem);
  gboolean is_unlike = record != NULL && match (best, record) == MATCH_USABLE;
  *warning = is_unlike ? warn_of_unlike (best, record) : NULL;
  return best;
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
                             : find_best_gpu (is_gpu_record ? record : NULL, warning, error);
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

  if (wanted == NULL)
    return TRUE;

  /* A caller who names the device needs to hear only that another type of device was recorded. */
  g_clear_pointer (warning, g_free);
  g_autofree char *name = rw_device_to_string (chosen);
  if (recorded != NULL && (record == NULL || record->type != chosen->type))
    *warning = g_strdup_printf ("using the device %s, though %s was recorded", name, recorded);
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
rw_device_choose_gpu (const RwDevice *wanted, int *gpu, GError **error)
{
  g_autofree char *warning = NULL;
  RwDevice device = *wanted;
  if (!rw_device_check (&device, error)
      || (device.type == RW_DEVICE_TYPE_CUDA && !find_gpu (&device, TRUE, NULL, &warning, error)))
    return FALSE;
  if (device.type == RW_DEVICE_TYPE_META)
    return rw_fail (error, RW_ERROR_DEVICE, "a tensor cannot be on meta");
  *gpu = device.type == RW_DEVICE_TYPE_CUDA ? device.id : RW_HOST;
  return TRUE;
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
