/* Finds the changes to a schema that break stored data or programs built from the old one. */
#pragma once

#include "codegen/rw-schema.h"

typedef struct
{
  guint n_breaking;      /* in the binary and compact protocols */
  guint n_breaking_json; /* only where values are kept as JSON, which goes by name */
  guint n_additions;     /* harmless until a writer uses one before its readers know it */
} RwComparison;

/* Appends a line to @lines for each change. */
RwComparison rw_compare_schemas (RwSchema *before, RwSchema *after, GString *lines);
