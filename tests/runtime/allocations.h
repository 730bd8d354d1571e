/* Counts every heap allocation in the process, on any thread. */
#pragma once

#include <glib.h>

guint64 count_allocations (void);
