/* Keeps a mapped file's contents from changing under its reader, as `cp` over the file would do.
 *
 * With a read lease, Linux holds back whoever opens the file for writing, and tells us. A thread
 * then moves a private copy to the mapping's address, and lets the writer go on. */
#pragma once

#include "runtime/file/rw-input-file.h"

/* @mapping is all of @file. Returns: (transfer full): the same memory, guarded if Linux grants a
 * lease: on a local file that nobody has open for writing, to its owner or to root. */
GBytes *rw_lease_guard (const RwInputFile *file, GBytes *mapping);
