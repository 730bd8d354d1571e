/* Structs that start with their size, so that they can grow from one release to the next. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <string.h>

/* Copies a caller's struct, or NULL, into ours. Members that the caller's lacks become zero. */
static inline gboolean
rw_read_sized (gpointer ours, gsize our_size, gconstpointer theirs, const char *name,
               GError **error)
{
  memset (ours, 0, our_size);
  if (theirs == NULL)
    return TRUE;

  gsize their_size = *(const gsize *) theirs;
  if (their_size < sizeof (gsize))
    return rw_fail (error, RW_ERROR_INVALID, "set the size member to sizeof (%s)", name);
  memcpy (ours, theirs, MIN (our_size, their_size));
  return TRUE;
}

#define RW_READ_SIZED(Type, ours, theirs, error) \
  rw_read_sized (ours, sizeof (Type), theirs, #Type, error)
