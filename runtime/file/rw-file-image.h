/* A whole file in memory, for reading. */
#pragma once

#include "runtime/file/rw-input-file.h"

#include <recwire/rw-archive.h>

/* Returns: (nullable): the bytes of @file, which they outlive. */
GBytes *rw_file_image_new (const RwInputFile *file, RwLoad load, GError **error);
