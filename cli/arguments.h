/* Reading the values of options. A value that is NULL was not given, and changes nothing. */
#pragma once

#include "cli.h"

/* These two point @given at @storage, if there was a value. */
gboolean parse_device (const char *text, RwDevice *storage, const RwDevice **given, GError **error);
gboolean parse_dtype (const char *text, RwRowLayout *storage, const RwRowLayout **given,
                      GError **error);

/* clang-format off */
#define GPU_MEMORY_OPTION(text)                 \
  TEXT_OPTION ("gpu-memory", 0, &(text), "SIZE", \
               "The most GPU memory for tables; the rest stay in pinned host memory")
/* clang-format on */

/* Gives what RwOpenOptions takes. */
gboolean parse_gpu_memory (const char *text, guint64 *gpu_memory, GError **error);

gboolean parse_packing (const char *text, RwPacking *packing, GError **error);

typedef struct
{
  char *max_batch;
  char **max_ids;
} BoundsOptions;

/* clang-format off */
#define BOUNDS_OPTIONS(bounds)                                                           \
  TEXT_OPTION ("max-batch", 0, &(bounds).max_batch, "B", "The most samples in a batch"), \
  LIST_OPTION ("max-ids", 0, &(bounds).max_ids, "[FEATURE=]S",                           \
               "The most ids a sample: of every feature, or of one")
/* clang-format on */

/* Sets @bounds to the options laid over @stored, which is nullable. They live in @arena. */
gboolean parse_bounds (const BoundsOptions *options, const RwBounds *stored, RwArena *arena,
                       const RwBounds **bounds, GError **error);
