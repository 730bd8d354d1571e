/* The schema that front ends build, the checker completes, and emitters read.
 *
 * Members marked "checked" are valid once rw_schema_load() has succeeded. The RwSchema owns every
 * node, string, array and table, and no array is NULL unless it says so.
 */
#pragma once

#include "codegen/rw-diagnostics.h"
#include "runtime/wire/rw-value.h"

#define RW_IDL_MAX_NAME_LENGTH 255
#define RW_IDL_MAX_NAMESPACES 64
#define RW_IDL_MAX_ANNOTATIONS 256

/* Walks an array from rw_schema_new_array(), which must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its arguments */
#define RW_FOR_EACH(Type, item, array)                              \
  for (Type *item = NULL, **item##_slot = (Type **) (array)->pdata; \
       item##_slot != NULL && (item = *item##_slot) != NULL; item##_slot++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct _RwIdlDefinition RwIdlDefinition;
typedef struct _RwIdlFile RwIdlFile;
typedef struct _RwIdlType RwIdlType;

typedef struct
{
  RwLocation at;
  const char *name;
  const char *value; /* "1" when the IDL gives none */
  gboolean is_from_side_file;
} RwIdlAnnotation;

/* What everything with a name has. */
typedef struct
{
  RwLocation at;
  const char *name;
  const char *doc;        /* nullable */
  GPtrArray *annotations; /* RwIdlAnnotation; nullable */
} RwIdlHead;

struct _RwIdlType
{
  RwLocation at;
  RwKind kind;            /* checked for a named type, where it looks through typedefs */
  const char *name;       /* of a definition, as written; NULL for a built-in type */
  RwIdlType *key;         /* map */
  RwIdlType *element;     /* list, set, and a map's values */
  GPtrArray *annotations; /* nullable */

  RwIdlDefinition *definition; /* checked: what @name names */
  gboolean is_valid;           /* FALSE while checking a file with errors: skip the type */
  guint n_parts;               /* checked: its nodes, with typedefs spelled out */
};

typedef enum
{
  RW_IDL_VALUE_INTEGER,
  RW_IDL_VALUE_DOUBLE,
  RW_IDL_VALUE_STRING,
  RW_IDL_VALUE_NAME,
  RW_IDL_VALUE_LIST,
  RW_IDL_VALUE_MAP,
} RwIdlValueKind;

/* A checked value fits its type and holds no name. Bools and enums are integers, and a uuid is a
 * string of 16 bytes. A struct is a list that follows @fields, with its defaults filled in. */
typedef struct
{
  RwLocation at;
  RwIdlValueKind kind;
  gint64 integer;
  double real;
  const char *text; /* string or name; NUL-terminated, but a string may hold NULs */
  gsize length;
  GPtrArray *items;          /* RwIdlValue: a list's items or a map's values */
  GPtrArray *keys;           /* RwIdlValue: a map's keys */
  GPtrArray *fields;         /* RwIdlField: those that a checked struct sets, in declared order */
  const GPtrArray *declared; /* RwIdlField: all that a checked struct has, set or not */
} RwIdlValue;

typedef enum
{
  RW_IDL_DEFAULT_REQUIREDNESS,
  RW_IDL_REQUIRED,
  RW_IDL_OPTIONAL,
} RwIdlRequiredness;

typedef struct
{
  RwIdlHead head;
  gint64 id;
  gboolean has_id; /* otherwise the checker numbers it */
  RwIdlRequiredness requiredness;
  RwIdlType *type;
  const RwIdlValue *written_default; /* nullable */
  const RwIdlValue *default_value;   /* checked; nullable */
} RwIdlField;

typedef struct
{
  RwIdlHead head;
  gint64 value;
  gboolean has_value; /* otherwise the checker numbers it */
} RwIdlEnumMember;

typedef struct
{
  RwIdlHead head;
  gboolean is_oneway;
  RwIdlType *returns; /* NULL for void */
  GPtrArray *arguments;
  GPtrArray *exceptions;

  RwIdlDefinition *args;   /* checked: the struct that a call carries */
  RwIdlDefinition *result; /* checked: the struct that a reply carries; NULL if oneway */
} RwIdlFunction;

typedef enum
{
  RW_IDL_CONSTANT,
  RW_IDL_TYPEDEF,
  RW_IDL_ENUM,
  RW_IDL_STRUCT,
  RW_IDL_UNION,
  RW_IDL_EXCEPTION,
  RW_IDL_SERVICE,
} RwIdlDefinitionKind;

typedef enum
{
  RW_IDL_UNVISITED,
  RW_IDL_VISITING,
  RW_IDL_VALID,
  RW_IDL_INVALID,
} RwIdlState;

struct _RwIdlDefinition
{
  RwIdlHead head;
  RwIdlDefinitionKind kind;
  RwIdlFile *file;
  RwIdlState state; /* finds cycles of typedefs, constants and services */

  /* An enum's RwIdlEnumMembers, a struct's RwIdlFields or a service's RwIdlFunctions. */
  GPtrArray *members;
  GHashTable *members_by_name;  /* checked */
  GHashTable *members_by_value; /* checked; enums only */

  RwIdlType *type;                 /* constant, typedef */
  const RwIdlValue *written_value; /* constant */
  const RwIdlValue *value;         /* checked */

  const char *base_name; /* the service that this one extends; nullable */
  RwLocation base_at;
  RwIdlDefinition *base; /* checked */

  /* Checked: set in the structs that the checker makes for a function. */
  const RwIdlDefinition *service;
  const RwIdlFunction *function;
};

typedef struct
{
  RwIdlHead head; /* its name is the language */
  const char *value;
} RwIdlNamespace;

typedef struct
{
  RwLocation at;
  const char *path;
  RwIdlFile *file; /* checked */
} RwIdlInclude;

struct _RwIdlFile
{
  RwSource source;
  const char *name;        /* the file's name less its extension: the `a` of `a.Type` */
  const char *real_folder; /* absolute, with no links */
  const char *unique_name; /* @name, led by its folders' if another file of the schema shares it */
  const char *doc;         /* nullable */
  GPtrArray *namespaces;
  GPtrArray *includes;
  GPtrArray *definitions;

  GHashTable *definitions_by_name; /* checked: types and services */
  GHashTable *constants_by_name;   /* checked */
  GHashTable *visible_files;       /* checked: the set of all that it includes, directly or not */
  GHashTable *scopes; /* checked: arrays of those files by name, the one that counts first */
  GPtrArray *structs; /* checked: structs, unions, exceptions, then those of functions */
};

typedef struct
{
  RwDiagnostics diagnostics;
  GPtrArray *files; /* each after those that it includes */
  RwIdlFile *root;
  gboolean is_lossless;   /* the user's choice, for the C and the descriptors made from it */
  GPtrArray *side_files;  /* RwSource: the files of annotations */
  gboolean keeps_low_ids; /* a field id below 1 stands as written */
  gsize value_cost;       /* of the constants spelled out so far */
  gsize type_cost;        /* the parts of the types checked so far */
  gsize text_size;        /* of the strings made so far */

  GPtrArray *blocks;
  GPtrArray *arrays;
  GPtrArray *tables;
} RwSchema;

RwSchema *rw_schema_new (void);
void rw_schema_free (RwSchema *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwSchema, rw_schema_free)

/* Memory that lives as long as the schema. rw_schema_keep() takes over a g_malloc() block. */
gpointer rw_schema_keep (RwSchema *self, gpointer block);
#define rw_schema_new_node(self, Type) ((Type *) rw_schema_keep (self, g_new0 (Type, 1)))
GPtrArray *rw_schema_new_array (RwSchema *self);
GHashTable *rw_schema_new_table (RwSchema *self, GHashFunc hash, GEqualFunc equal);

/* Long names in large types can multiply past any memory, so these count what they hold and, past a
 * limit, end the program with an error. No command has written anything by then. */
const char *rw_schema_keep_text (RwSchema *self, char *text);
const char *rw_schema_printf (RwSchema *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Makes a definition with no members, and appends it to @file. */
RwIdlDefinition *rw_schema_add_definition (RwSchema *self, RwIdlFile *file,
                                           RwIdlDefinitionKind kind);

/* The IDL's keyword: "const", "exception". */
const char *rw_idl_definition_kind_name (RwIdlDefinitionKind kind);

/* Finds the built-in type that @name spells, containers included. */
gboolean rw_idl_parse_kind (const char *name, RwKind *kind);

/* Whether @text is letters, digits and underscores, not led by a digit. */
gboolean rw_idl_is_identifier (const char *text);

const RwIdlAnnotation *rw_idl_find_annotation (const GPtrArray *annotations, const char *name);

/* Returns: (nullable): the value of an annotation. */
const char *rw_idl_annotation (const RwIdlHead *head, const char *name);

/* Looks through typedefs. */
const RwIdlType *rw_idl_type_resolve (const RwIdlType *type);

gboolean rw_idl_type_is_container (const RwIdlType *type);
gboolean rw_idl_type_is_embedded (const RwIdlType *type);
gboolean rw_idl_definition_is_struct (const RwIdlDefinition *definition);
gboolean rw_idl_definition_is_tuple (const RwIdlDefinition *definition); /* in JSON */

/* Spells a type with typedefs looked through: "map<string, list<Table>>". */
const char *rw_idl_type_to_string (RwSchema *schema, const RwIdlType *type);

/* Whether the field has a bool in its struct's `has`. */
gboolean rw_idl_field_has_flag (const RwIdlField *field);

/* Whether a struct has an RwKept. Those that carry a call or a reply have none. */
static inline gboolean
rw_idl_is_lossless (const RwSchema *schema, const RwIdlDefinition *definition)
{
  return schema->is_lossless && definition->function == NULL;
}

/* Whether the field has a bool in its struct's `absent`: it looks set even if the input lacks it.
 */
gboolean rw_idl_field_has_absent_flag (const RwSchema *schema, const RwIdlDefinition *owner,
                                       const RwIdlField *field);

/* Its key in JSON. */
const char *rw_idl_field_json_key (const RwIdlField *field);

/* RwFieldFlags */
guint16 rw_idl_field_flags (const RwIdlField *field);

/* Returns: (nullable): the first member of an enum that has @value. */
const RwIdlEnumMember *rw_idl_enum_find_value (const RwIdlDefinition *definition, gint64 value);
