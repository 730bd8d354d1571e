/* From a path to a checked schema. */
#pragma once

#include "codegen/rw-schema.h"

/* Reads a .thrift or JSON IDL file and all that it includes, and checks them. An include is looked
 * for beside the file that names it, then in the nullable @include_dirs.
 *
 * Returns: (nullable): the schema, or %NULL once the errors are on stderr */
RwSchema *rw_schema_load (const char *path, const char *const *include_dirs);
