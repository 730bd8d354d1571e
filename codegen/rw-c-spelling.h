/* Identifiers, as C wants them. Free each result with g_free(). */
#pragma once

#include <glib.h>

/* "fp_ebc.config" and "FpEbcConfig" give "FpEbcConfig" and "fp_ebc_config". */
char *rw_c_camel_case (const char *name);
char *rw_c_snake_case (const char *name);

/* Whether C, C++ or a header that generated code includes has a use for @name that rules it out as
 * a struct's member, or at file scope. */
gboolean rw_c_is_reserved_member (const char *name);
gboolean rw_c_is_reserved_global (const char *name);
