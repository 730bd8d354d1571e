#include "arguments.h"

gboolean
parse_device (const char *text, RwDevice *storage, const RwDevice **given, GError **error)
{
  if (text == NULL)
    return TRUE;

  *given = storage;
  return rw_device_parse (text, storage, NULL)
         || usage_error (error, "--device takes cpu, cuda, cuda:N or meta, not '%s'", text);
}

gboolean
parse_dtype (const char *text, RwRowLayout *storage, const RwRowLayout **given, GError **error)
{
  static const char *const names[] = {
    [RW_ROW_LAYOUT_FP32] = "fp32",
    [RW_ROW_LAYOUT_FP16] = "fp16",
    [RW_ROW_LAYOUT_BF16] = "bf16",
    [RW_ROW_LAYOUT_INT8] = "int8",
    [RW_ROW_LAYOUT_INT4] = "int4",
    [RW_ROW_LAYOUT_INT2] = "int2",
    NULL,
  };
  int choice = RW_ROW_LAYOUT_FP32;
  if (!parse_choice ("--dtype", text, names, &choice, error))
    return FALSE;

  *storage = choice;
  *given = text != NULL ? storage : NULL;
  return TRUE;
}

#define LEAST_GPU_TABLE_BYTES 256

gboolean
parse_gpu_memory (const char *text, guint64 *gpu_memory, GError **error)
{
  if (text == NULL)
    return TRUE;

  /* The library takes 0 as its default, and no table fits in one byte either. */
  if (g_regex_match_simple ("^0+(\\.0+)? ?([KMGTP]i?)?B?$", text, G_REGEX_CASELESS, 0))
    {
      *gpu_memory = 1;
      return TRUE;
    }

  /* Whoever types 40 or 0.9 means gigabytes or a share, and would get a slow model unawares. */
  return parse_size ("--gpu-memory", text, G_MAXINT64, gpu_memory, error)
         && (*gpu_memory >= LEAST_GPU_TABLE_BYTES
             || usage_error (error,
                             "--gpu-memory counts bytes, and no table fits in %s; give a unit, as "
                             "in 40GB, or 0 to keep every table in host memory",
                             text));
}

gboolean
parse_packing (const char *text, RwPacking *packing, GError **error)
{
  static const char *const names[] = {
    [RW_PACKING_AUTO] = "auto",
    [RW_PACKING_TABLE_BATCHED] = "table-batched",
    [RW_PACKING_SPLIT] = "split",
    [RW_PACKING_FUSED] = "fused",
    NULL,
  };
  int choice = (int) *packing;
  gboolean ok = parse_choice ("--packing", text, names, &choice, error);
  *packing = choice;
  return ok;
}

static gboolean
parse_limit (const char *option, const char *text, gint64 *limit, GError **error)
{
  guint64 number = *limit;
  gboolean ok = parse_number (option, text, 1, G_MAXINT32, &number, error);
  *limit = (gint64) number;
  return ok;
}

/* @limits has room for one more. */
static gint64 *
ensure_limit (RwStringI64Map *limits, RwString feature)
{
  for (gsize i = 0; i < limits->length; i++)
    if (limits->keys[i].length == feature.length
        && memcmp (limits->keys[i].data, feature.data, feature.length) == 0)
      return &limits->values[i];

  limits->keys[limits->length] = feature;
  return &limits->values[limits->length++];
}

static gboolean
parse_max_ids (const char *text, RwBounds *bounds, GError **error)
{
  const char *equals = strrchr (text, '=');
  if (equals == NULL)
    {
      bounds->has.max_ids = true;
      return parse_limit ("--max-ids", text, &bounds->max_ids, error);
    }

  gint64 *limit = ensure_limit (&bounds->max_ids_by_feature, (RwString){ text, equals - text });
  return parse_limit ("--max-ids", equals + 1, limit, error);
}

gboolean
parse_bounds (const BoundsOptions *options, const RwBounds *stored, RwArena *arena,
              const RwBounds **bounds, GError **error)
{
  *bounds = stored;
  if (options->max_batch == NULL && options->max_ids == NULL)
    return TRUE;
  if (options->max_batch == NULL && stored == NULL)
    return usage_error (error, "--max-ids needs --max-batch");

  RwBounds merged = stored != NULL ? *stored : (RwBounds){ 0 };
  RwStringI64Map old = merged.max_ids_by_feature;
  gsize n_given = options->max_ids != NULL ? g_strv_length (options->max_ids) : 0;
  g_autofree RwString *features = g_new (RwString, old.length + n_given + 1);
  g_autofree gint64 *limits = g_new0 (gint64, old.length + n_given + 1);
  for (gsize i = 0; i < old.length; i++)
    {
      features[i] = old.keys[i];
      limits[i] = old.values[i];
    }
  merged.max_ids_by_feature = (RwStringI64Map){ features, limits, old.length };

  gboolean ok = parse_limit ("--max-batch", options->max_batch, &merged.max_batch, error);
  for (gsize i = 0; ok && i < n_given; i++)
    ok = parse_max_ids (options->max_ids[i], &merged, error);
  return ok && (*bounds = rw_copy (&rw_bounds_descriptor, &merged, arena, error)) != NULL;
}
