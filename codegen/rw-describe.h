/* Descriptors built at run time, equal in behaviour to those that the C emitter writes. */
#pragma once

#include "codegen/rw-schema.h"

/* Returns: a descriptor that belongs to @schema. */
const RwDescriptor *rw_describe_type (RwSchema *schema, const RwIdlType *type);
