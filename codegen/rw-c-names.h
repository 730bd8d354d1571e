/* What each part of a schema is called in C. Every const string belongs to the schema. */
#pragma once

#include "codegen/rw-schema.h"

typedef struct
{
  const char *folder;
  const char *depfile;      /* nullable */
  const char *export_macro; /* what starts each declaration: "extern", unless the user says */
  gboolean recurses;        /* the includes are generated too */
  gboolean qualifies; /* a file's name stands in for a prefix, and names that collide give way */
} RwCOptions;

typedef struct
{
  RwSchema *schema;
  const RwCOptions *options;
  GHashTable *claims;           /* each name at file scope, in any of the schema's files */
  GHashTable *numbered;         /* by RwIdlHead: the name that it took when its own collided */
  GHashTable *members;          /* the name of each field and function, by its RwIdlHead */
  GHashTable *setters;          /* the name of each, by its RwIdlField */
  GHashTable *setterless_files; /* those that see a setter and another thing of its name */
  GHashTable *repeats;          /* the typedefs whose C name already means their type */
  GHashTable *container_names;  /* by rw_c_type_key() */
  GHashTable *containers; /* by file: an array of the RwIdlTypes that it uses, inner ones first */
} RwCNames;

/* Names everything in @schema. Returns %FALSE once it has reported names that collide. */
gboolean rw_c_names_init (RwCNames *self, RwSchema *schema, const RwCOptions *options);

/* The word that @head gives to its C names. */
const char *rw_c_own_name (const RwCNames *self, const RwIdlHead *head);

/* What a container is called unless something else has taken that name. */
const char *rw_c_natural_container_name (const RwCNames *self, const RwIdlType *type);

/* Whether a typedef needs no C, as `typedef base.Item Item` does if both have one prefix. */
static inline gboolean
rw_c_is_repeat (const RwCNames *self, const RwIdlDefinition *definition)
{
  return g_hash_table_contains (self->repeats, definition);
}

/* RwTableConfig; for a service, its handler. */
const char *rw_c_type_name (const RwCNames *self, const RwIdlDefinition *definition);

/* rw_table_config_<suffix> */
const char *rw_c_symbol (const RwCNames *self, const RwIdlDefinition *definition,
                         const char *suffix);

/* rw_lookup_<verb>_<function> */
const char *rw_c_function_symbol (const RwCNames *self, const RwIdlFunction *function,
                                  const char *verb);

/* rw_ebc_<suffix>, or NULL if @definition is not a module. */
const char *rw_c_module_symbol (const RwCNames *self, const RwIdlDefinition *definition,
                                const char *suffix);

/* rw_<file>_serializers, or NULL if @file has no module. */
const char *rw_c_serializers_symbol (const RwCNames *self, const RwIdlFile *file);

/* RW_MAX_RANK and RW_DATA_TYPE_FP32 */
const char *rw_c_constant_name (const RwCNames *self, const RwIdlDefinition *constant);
const char *rw_c_enumerator (const RwCNames *self, const RwIdlDefinition *owner,
                             const RwIdlEnumMember *member);

/* A field's name in its struct, or a function's in its handler. */
const char *rw_c_member (const RwCNames *self, const RwIdlHead *head);

/* rw_table_config_set_name */
static inline const char *
rw_c_setter (const RwCNames *self, const RwIdlField *field)
{
  return g_hash_table_lookup (self->setters, field);
}

/* The C type of a value, by its typedef's name if it has one. */
const char *rw_c_type (const RwCNames *self, const RwIdlType *type);

/* An identifier that differs for different types, such as map_string_list_RwTable. Embedded and
 * plain binary are one type in C, but have different descriptors. */
const char *rw_c_type_key (const RwCNames *self, const RwIdlType *type, gboolean for_descriptor);

/* Numbers, bools and enums are macros; other constants are objects. */
gboolean rw_c_constant_is_macro (const RwIdlDefinition *constant);

/* "fp_ebc.config" and "FpEbcConfig" give "FpEbcConfig" and "fp_ebc_config", for g_free(). */
char *rw_c_camel_case (const char *name);
char *rw_c_snake_case (const char *name);

/* Whether C, C++ or a header that generated code includes has a use for @name that rules it out as
 * a struct's member, or at file scope. */
gboolean rw_c_is_reserved_member (const char *name);
gboolean rw_c_is_reserved_global (const char *name);

/* Whether those headers may define @name as a macro with arguments, which a constant replaces. */
gboolean rw_c_is_function_macro (const char *name);
