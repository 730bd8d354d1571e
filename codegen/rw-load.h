/* From a path to a checked schema. */
#pragma once

#include "codegen/rw-schema.h"

/* Reads a .thrift or JSON IDL file and all that it includes, and checks them. An include is looked
 * for beside the file that names it, then in the nullable @include_dirs.
 *
 * Returns: (nullable): the schema, or %NULL once the errors are on stderr */
RwSchema *rw_schema_load (const char *path, const char *const *include_dirs);

/* Reads a type such as `Order` or `list<common.Item>`, as the root file would. Messages name the
 * @text's place as @origin.
 *
 * Returns: (nullable): the checked type, or %NULL once the errors are on stderr */
const RwIdlType *rw_schema_load_type (RwSchema *schema, const char *origin, const char *text);
