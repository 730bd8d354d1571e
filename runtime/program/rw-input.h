/* Reading the whole of a file or a pipe, up to a limit. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* @max_size is a whole number of MiB. Errors name @path, or @name for a stream. */
GBytes *rw_read_file (const char *path, gsize max_size, GError **error);
GBytes *rw_read_stream (FILE *stream, const char *name, gsize max_size, GError **error);
