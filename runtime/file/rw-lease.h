/* Keeps a mapped file's contents from changing under its reader, as `cp` over the file would do.
 *
 * With a read lease, Linux holds back whoever opens the file for writing, and tells us. A thread
 * then moves a private copy to each mapping's address, and lets the writer go on. Tables that
 * are too large to copy get zeros instead, and their readers are told. */
#pragma once

#include "runtime/file/rw-input-file.h"
#include "runtime/tables/rw-on-demand.h"

typedef struct _RwLease RwLease;

/* It guards nothing unless Linux grants a lease: on a local file that nobody has open for writing,
 * to its owner or to root. An open file can have only one. */
RwLease *rw_lease_new (const RwInputFile *file, gboolean can_copy);
void rw_lease_unref (RwLease *self);

/* For a lease that cannot copy. If it was not granted, the watch goes by the file's time and size.
 * Returns: (transfer none) */
const RwFileWatch *rw_lease_get_watch (const RwLease *self);

/* Whether a lease that was made from @file now guards it. */
gboolean rw_lease_is_held (const RwInputFile *file);

/* @mapping shows the file from @offset on. Returns: (transfer full): the same memory, which keeps
 * the lease for as long as it lives. */
GBytes *rw_lease_guard (RwLease *self, guint64 offset, GBytes *mapping);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwLease, rw_lease_unref)
