/* A model file's bytes in memory, mapped or copied. */
#pragma once

#include "runtime/file/rw-input-file.h"

#include <recwire/rw-archive.h>

/* Returns: (nullable): the whole file, brought into memory as @load says. It outlives @file. */
GBytes *rw_file_image_new (const RwInputFile *file, RwLoad load, GError **error);
