/* Setting an error and returning, in one statement. */
#pragma once

#include <recwire/rw-error.h>

/* Sets @error and gives FALSE: `return rw_fail (error, RW_ERROR_INVALID, "...", ...);`.
 * These are macros so that compilers and analysers see the value. */
#define rw_fail(error, code, ...) (g_set_error (error, RW_ERROR, code, __VA_ARGS__), FALSE)
#define rw_fail_null(error, code, ...) (g_set_error (error, RW_ERROR, code, __VA_ARGS__), NULL)

/* Says where an error that is already set happened, and gives FALSE or NULL. */
#define rw_fail_in(error, ...) (g_prefix_error (error, __VA_ARGS__), FALSE)
#define rw_fail_in_null(error, ...) (g_prefix_error (error, __VA_ARGS__), NULL)
