/* Lists of key names. Where a name repeats, the last one counts, as in TorchRec. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *const *names;
  gsize length;
} RwKeys;

/* The bytes that rw_keys_copy() takes: a multiple of a pointer's size. */
gsize rw_keys_measure (RwKeys self);

/* Copies the list and its names to @storage, which is aligned for a pointer. */
RwKeys rw_keys_copy (RwKeys self, gpointer storage);

gboolean rw_keys_equal (RwKeys a, RwKeys b);

gboolean rw_keys_find (RwKeys self, const char *name, gsize *place);

/* As rw_keys_find(), with an error that suggests a near name. */
gboolean rw_keys_require (RwKeys self, const char *name, gsize *place, GError **error);

/* For many searches of one list. The index borrows the names; it is a tree and not a hash table
 * because they come from outside, and could be made to collide. */
GTree *rw_keys_index (RwKeys self);
gboolean rw_keys_index_find (GTree *index, const char *name, gsize *place);
