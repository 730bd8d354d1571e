/* Setting an error and returning, in one statement. */
#pragma once

#include "runtime/wire/rw-printable.h"

#include <recwire/rw-error.h>

/* As GLib's, but the message stays one printable line whatever names it quotes. */
#define rw_set_error(error, code, ...) \
  (g_set_error (error, RW_ERROR, code, __VA_ARGS__), rw_error_make_printable (error))
#define rw_prefix_error(error, ...) \
  (g_prefix_error (error, __VA_ARGS__), rw_error_make_printable (error))

/* Sets @error and gives FALSE: `return rw_fail (error, RW_ERROR_INVALID, "...", ...);`.
 * These are macros so that compilers and analysers see the value. */
#define rw_fail(error, code, ...) (rw_set_error (error, code, __VA_ARGS__), FALSE)
#define rw_fail_null(error, code, ...) (rw_set_error (error, code, __VA_ARGS__), NULL)

/* Says where an error that is already set happened, and gives FALSE or NULL. */
#define rw_fail_in(error, ...) (rw_prefix_error (error, __VA_ARGS__), FALSE)
#define rw_fail_in_null(error, ...) (rw_prefix_error (error, __VA_ARGS__), NULL)
