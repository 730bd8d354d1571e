/* JSON to the values that hold no others. */
#pragma once

#include "runtime/wire/rw-builder.h"
#include "runtime/wire/rw-json-parse.h"

gboolean rw_json_read_scalar (RwBuilder *builder, const cJSON *node, const RwDescriptor *type,
                              gpointer value);

/* Copies one of the tree's strings or keys, with its NULs restored. */
gboolean rw_json_read_text (RwBuilder *builder, const char *text, RwString *value);

/* Records "expected ..., found ..." and gives FALSE. */
gboolean rw_json_fail_expecting (RwBuilder *builder, const char *expected, const cJSON *node);
