/* The types that the codecs' targets decode. */
#pragma once

#include "codegen/rw-generator.h"
#include "tests/fuzz/fuzz.h"

#define N_ANY_TYPES 4

static const RwDescriptor *any_types[N_ANY_TYPES];

static inline void
load_any_types (gboolean is_lossless)
{
  /* The second knows none of what it meets, and the others are not structs. */
  static const char *const names[N_ANY_TYPES] = { "Any", "samples.Empty", "list<i64>", "string" };
  static RwSchema *schema;
  schema = rw_schema_load (SOURCE_DIR "/tests/fuzz/any.thrift", NULL);
  EXPECT (schema != NULL);
  schema->is_lossless = is_lossless;
  for (gsize i = 0; i < N_ANY_TYPES; i++)
    any_types[i] = rw_describe_type (schema, rw_schema_load_type (schema, "type", names[i]));
  g_free (fuzz_take_printed ()); /* warnings about implicit ids */
}
