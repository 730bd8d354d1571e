/* An error inside a nested value. Its path is gathered while the walk unwinds, so that success
 * pays nothing for it. */
#pragma once

#include <recwire/rw-error.h>

#define RW_COLD __attribute__ ((cold))

typedef struct
{
  GError *cause;
  GString *path;
  gboolean has_place;
  gsize place; /* in JSON, the offset of the innermost value that is at fault */
} RwFault;

/* Records the cause and gives FALSE or NULL, as rw_fail() does. */
#define rw_fault(self, code, ...) (rw_fault_set (self, code, __VA_ARGS__), FALSE)
#define rw_fault_null(self, code, ...) (rw_fault_set (self, code, __VA_ARGS__), NULL)

/* Puts a step such as ".name" or "[3]" before the path, and gives FALSE or NULL. */
#define rw_fault_in(self, ...) (rw_fault_add_step (self, __VA_ARGS__), FALSE)
#define rw_fault_in_null(self, ...) (rw_fault_add_step (self, __VA_ARGS__), NULL)

RW_COLD void rw_fault_set (RwFault *self, RwError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
RW_COLD void rw_fault_add_step (RwFault *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Adds the step "['key']". */
RW_COLD void rw_fault_add_key (RwFault *self, const char *key, gsize length);

/* Moves the fault into @error, as "path: cause". */
RW_COLD void rw_fault_propagate (RwFault *self, GError **error);
