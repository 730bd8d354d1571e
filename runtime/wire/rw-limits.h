/* The limits on one decode or encode, and their defaults. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-codec.h>

/* Apache's C++ takes 64 levels but counts only structs, and a tree has a list between each two. */
#define RW_DEFAULT_MAX_DEPTH 128
#define RW_LARGEST_MAX_DEPTH 1000 /* it bounds the stack, and is cJSON's own limit */

/* Copies @given, or NULL, with the default in place of each zero. */
static inline void
rw_limits_read (const RwLimits *given, RwLimits *limits)
{
  *limits = given != NULL ? *given : (RwLimits){ 0 };
  if (limits->max_depth == 0)
    limits->max_depth = RW_DEFAULT_MAX_DEPTH;
  limits->max_depth = MIN (limits->max_depth, RW_LARGEST_MAX_DEPTH);
  if (limits->max_bytes == 0)
    limits->max_bytes = RW_DEFAULT_MAX_BYTES;

  /* The default multiple needs no counter: a decoder takes memory only for a value that has a byte
   * of the input to itself. See rw_reader_claim(). */
  if (limits->max_memory == 0)
    limits->max_memory = G_MAXSIZE;
}

static inline gboolean
rw_limits_check_size (gsize size, gsize max_bytes, GError **error)
{
  return size <= max_bytes
         || rw_fail (error, RW_ERROR_LIMIT, "the input has %zu bytes, past the limit of %zu", size,
                     max_bytes);
}

/* For a value that is still arriving, and is known to have at least @needed bytes. */
static inline gboolean
rw_limits_check_needed (gsize needed, gsize max_bytes, GError **error)
{
  return needed <= max_bytes
         || rw_fail (error, RW_ERROR_LIMIT,
                     "the value has at least %zu bytes, past the limit of %zu", needed, max_bytes);
}

/* Fails with RW_ERROR_INCOMPLETE, unless more input would be past the limit. */
static inline gboolean
rw_limits_want_more (gsize needed, gsize max_bytes, GError **error)
{
  return rw_limits_check_needed (needed, max_bytes, error)
         && rw_fail (error, RW_ERROR_INCOMPLETE,
                     "the input ends inside a value, which needs at least %zu bytes", needed);
}
