/* Memory that is handed out piece by piece and freed at once. */
#pragma once

#include "rw-version.h"

#include <glib.h>

G_BEGIN_DECLS

/* Holds decoded values. One thread may use an arena at a time. */
typedef struct _RwArena RwArena;

/* Returns: (transfer full): an empty arena. */
RW_AVAILABLE_IN_1_0
RwArena *rw_arena_new (void);

/* Frees the arena and every value in it. @self is nullable. */
RW_AVAILABLE_IN_1_0
void rw_arena_free (RwArena *self);

/* Drops every value, but keeps memory for the next ones. */
RW_AVAILABLE_IN_1_0
void rw_arena_reset (RwArena *self);

/**
 * rw_arena_alloc:
 *
 * Returns: (transfer none) (nullable): @count zeroed items of @size bytes, aligned for any
 *   generated type, or %NULL with %RW_ERROR_NO_MEMORY. Zero items are not a failure.
 */
RW_AVAILABLE_IN_1_0
gpointer rw_arena_alloc (RwArena *self, gsize count, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwArena, rw_arena_free)

G_END_DECLS
