/* Loading a schema, and what can be made of one besides C. */
#pragma once

#include "codegen/rw-schema.h"

/* The front ends. Each reports what it cannot read, and its result is then of no use. */
void rw_parse_thrift (RwSchema *schema, RwIdlFile *file);
void rw_parse_json_idl (RwSchema *schema, RwIdlFile *file);
RwIdlType *rw_parse_type (RwSchema *schema, const RwSource *source);

/* The part of a side file that is about one IDL file. */
typedef struct
{
  RwIdlInclude file;
  RwIdlHead head;     /* holds the annotations of the file itself */
  GPtrArray *entries; /* RwIdlHead: a dotted name, and its annotations */
} RwIdlSection;

/* Returns: the RwIdlSections of a side file */
GPtrArray *rw_parse_side_file (RwSchema *schema, const RwSource *source);

/* Gives the annotations of @sections to their files, which are loaded but not yet checked. */
void rw_apply_sections (RwSchema *schema, const GPtrArray *sections);

/* Gives each file a unique_name, once all are loaded. */
void rw_schema_name_files (RwSchema *schema);

typedef struct
{
  char **include_dirs; /* nullable */
  char **side_files;   /* nullable */
  gboolean keeps_low_ids;
} RwLoadOptions;

/* Reads a .thrift or JSON IDL file and all that it includes, and checks them. An include is looked
 * for beside the file that names it, then in the folders of the nullable @options.
 *
 * Returns: (nullable): the schema, or %NULL once the errors are on stderr */
RwSchema *rw_schema_load (const char *path, const RwLoadOptions *options);

/* Reads a type such as `Order` or `list<common.Item>`, as the root file would. Messages name the
 * @text's place as @origin.
 *
 * Returns: (nullable): the checked type, or %NULL once the errors are on stderr */
const RwIdlType *rw_schema_load_type (RwSchema *schema, const char *origin, const char *text);

/* Spells the root file as Apache's `thrift --gen json` does, and adds what that loses: enum types,
 * typedefs, the paths of includes and every annotation. The text belongs to @schema, and is
 * NULL if it would pass 2 GiB. */
const char *rw_json_emit (RwSchema *schema);

/* Returns: a descriptor that behaves as the generated one would. It belongs to @schema. */
const RwDescriptor *rw_describe_type (RwSchema *schema, const RwIdlType *type);

typedef struct
{
  guint n_breaking;      /* in the binary and compact protocols */
  guint n_breaking_json; /* only where values are kept as JSON, which goes by name */
  guint n_additions;     /* harmless until a writer uses one before its readers know it */
} RwComparison;

/* Appends a line to @lines for each change that stored data or an old program would notice. */
RwComparison rw_compare_schemas (RwSchema *before, RwSchema *after, GString *lines);
