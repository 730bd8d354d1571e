/* The checker: resolves names, numbers fields, evaluates constants and reports what is wrong. */
#pragma once

#include "codegen/rw-schema.h"

/* Completes @file, whose includes are already checked. */
void rw_check_file (RwSchema *schema, RwIdlFile *file);

/* Resolves a type as if it stood in @file, which is already checked. */
gboolean rw_check_type (RwSchema *schema, RwIdlFile *file, RwIdlType *type);

/* rw_check_file()'s later steps, which follow the resolving of types. */
void rw_check_values (RwSchema *schema, RwIdlFile *file);
void rw_check_annotations (RwSchema *schema, const RwIdlFile *file);

/* Returns: (nullable): the type or service that `Name` or `include.Name` means in @file. */
RwIdlDefinition *rw_idl_lookup (const RwIdlFile *file, const char *name);
RwIdlDefinition *rw_idl_lookup_constant (const RwIdlFile *file, const char *name);

/* Fills in what @file can see, once its includes are loaded. */
void rw_idl_index_includes (RwSchema *schema, RwIdlFile *file);

typedef enum
{
  RW_IDL_WANT_TYPE,
  RW_IDL_WANT_VALUE,
  RW_IDL_WANT_SERVICE,
} RwIdlWant;

/* "; did you mean 'name'?" for a name that @file lacks, or "". */
const char *rw_idl_suggest (RwSchema *schema, const RwIdlFile *file, const char *name,
                            RwIdlWant want);
