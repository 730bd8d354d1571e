/* Numbers as Python prints them, whatever the locale. Part of `text_dep`. */
#pragma once

#include <glib.h>

#define RW_DECIMAL_MAX_SIZE 32

/* Each needs RW_DECIMAL_MAX_SIZE bytes at @text, and gives the end of what it wrote, with no NUL.
 */
char *rw_put_integer (char *text, gint64 value);

/* The fewest digits that read back as @value: 0.1, 1.0, 1e-05, 1e+16, Infinity, NaN. */
char *rw_put_double (char *text, double value);
