/* Structs that start with their size, so that they can grow from one release to the next. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <string.h>

/* Whether a caller's struct is NULL, or has a size that some release could have given it. The size
 * of a pointer is not one: `options->size = sizeof options` would silently drop every option. */
static inline gboolean
rw_size_is_set (gconstpointer theirs)
{
  const gsize *size = theirs;
  return size == NULL || (*size > sizeof (gsize) && *size % sizeof (gsize) == 0);
}

static inline gboolean
rw_check_sized (gconstpointer theirs, const char *name, GError **error)
{
  return rw_size_is_set (theirs)
         || rw_fail (error, RW_ERROR_INVALID, "set the size member to sizeof (%s)", name);
}

/* Copies a caller's struct, or NULL, into ours. Members that the caller's lacks become zero. */
static inline gboolean
rw_read_sized (gpointer ours, gsize our_size, gconstpointer theirs, const char *name,
               GError **error)
{
  memset (ours, 0, our_size);
  if (!rw_check_sized (theirs, name, error))
    return FALSE;
  if (theirs != NULL)
    memcpy (ours, theirs, MIN (our_size, *(const gsize *) theirs));
  return TRUE;
}

#define RW_CHECK_SIZED(Type, theirs, error) rw_check_sized (theirs, #Type, error)
#define RW_READ_SIZED(Type, ours, theirs, error) \
  rw_read_sized (ours, sizeof (Type), theirs, #Type, error)
