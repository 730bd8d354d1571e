/* The JSON IDL emitter. */
#pragma once

#include "codegen/rw-schema.h"

/* Spells the root file as Apache's `thrift --gen json` does, and adds what that loses: enum types,
 * typedefs, the paths of includes and every annotation. The text belongs to @schema, and is
 * NULL if it would pass 2 GiB. */
const char *rw_json_emit (RwSchema *schema);
