/* A model file's bytes in memory, mapped or copied. */
#pragma once

#include "runtime/file/rw-lease.h"

#include <recwire/rw-archive.h>

/* Returns: (nullable): the whole file, brought into memory as @load says. It outlives @file.
 * On demand, and only then, it sets @watch. */
GBytes *rw_file_image_new (const RwInputFile *file, RwLoad load, const RwFileWatch **watch,
                           GError **error);

/* Returns: @wanted, or what %RW_LOAD_AUTO means for tables of @n_bytes. */
RwLoad rw_load_choose (RwLoad wanted, guint64 n_bytes);

/* Tells Linux how a mapping of a file will be read. */
void rw_load_advise (RwLoad load, gpointer mapping, gsize size);
