#pragma once

#include <glib.h>

/* The bytes that this process can have resident: the machine's, or less if a control group of
 * either version says so. @root is the folder that holds proc/ and sys/, which is "/". */
guint64 rw_find_memory_limit (const char *root);

/* The bytes that the machine can still give out without swapping, or the most that a guint64 holds
 * if Linux does not say. */
guint64 rw_find_available_memory (const char *root);
