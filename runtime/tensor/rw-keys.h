/* Lists of key names. Where a name repeats, the last one counts, as in TorchRec. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *const *names;
  gsize length;
} RwKeys;

/* Gives the bytes that rw_keys_copy() takes, which are a multiple of a pointer's size. */
gsize rw_keys_measure (RwKeys self);

/* Copies the list and its names to @storage, which is aligned for a pointer. */
RwKeys rw_keys_copy (RwKeys self, gpointer storage);

gboolean rw_keys_equal (RwKeys a, RwKeys b);

gboolean rw_keys_find (RwKeys self, const char *name, gsize *place);

/* As rw_keys_find(), with an error that suggests a near name. */
gboolean rw_keys_require (RwKeys self, const char *name, gsize *place, GError **error);

/* Maps each name to its element of the list, for many searches. The index borrows the list. It is
 * a tree and not a hash table because the names come from outside, and could be made to collide. */
GTree *rw_keys_index (RwKeys self);
