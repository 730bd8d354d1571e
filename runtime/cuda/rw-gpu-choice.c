#include "runtime/cuda/rw-gpu-choice.h"

#include "runtime/wire/rw-fail.h"

/* From worst to best. */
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

const RwGpuInfo *
rw_gpu_choose (const RwDeviceRecord *record, char **warning, GError **error)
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
  *warning = match (best, record) == MATCH_USABLE ? warn_of_unlike (best, record) : NULL;
  return best;
}
