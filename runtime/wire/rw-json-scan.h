/* The scan that comes before cJSON. */
#pragma once

#include "runtime/wire/rw-json-parse.h"

/* Opens a string that the scan has put in place of a number. No valid UTF-8 holds this byte. */
#define RW_JSON_NUMBER_MARK '\xff'

/* Checks that @text, which is valid UTF-8 with a NUL at its end, is one JSON value. Gives the same
 * value in a form that cJSON cannot misread: \u0000 is RW_JSON_NUL, and each number but a short
 * integer is a marked string. Free it with g_free(). */
char *rw_json_scan (const char *text, gsize length, RwJsonFlags flags, GError **error);
