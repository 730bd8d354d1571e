/* Where a node stands in the text that rw_json_parse() read. The tree keeps no places, so these
 * functions read the text again: they are for explaining a fault. Part of `text_dep`. */
#pragma once

#include "runtime/wire/rw-fault.h"

#include <cJSON.h>

/* As rw_fault_propagate(), with the line and column of the fault's node first. A text of one line
 * gets none: a program wrote it, often from a part of the file that the user has. */
void rw_json_propagate_fault (RwFault *fault, gconstpointer data, gsize size, const cJSON *root,
                              GError **error);

/* The value that the NULL-terminated @keys lead to, after blanks that keep it on its line and in
 * its column. NULL if there is no such value, or no memory. */
GBytes *rw_json_isolate (gconstpointer data, gsize size, const char *const *keys);
