/* One of the generator's front ends, which EXTENSION names. A file is refused with a message that
 * a terminal can show, or else every emitter takes it, and its JSON IDL is the same schema. */
#include "codegen/rw-c-emit.h"
#include "codegen/rw-generator.h"
#include "tests/fuzz/fuzz.h"

gboolean __real_g_file_test (const char *path, GFileTest test);
gboolean __wrap_g_file_test (const char *path, GFileTest test);

/* An input may include the scratch folder's files, and no others. */
gboolean
__wrap_g_file_test (const char *path, GFileTest test)
{
  return strchr (path, '/') == NULL && __real_g_file_test (path, test);
}

void
fuzz_set_up (void)
{
  g_autoptr (GBytes) common = fuzz_read_file (SOURCE_DIR "/tests/codegen/common.thrift");
  fuzz_write_file ("common.thrift", common);
}

static void
check_messages (gboolean succeeded)
{
  g_autofree char *text = fuzz_take_printed ();
  EXPECT (succeeded || *text != '\0');
  EXPECT (g_utf8_validate (text, -1, NULL));
  for (const char *p = text; *p != '\0'; p = g_utf8_next_char (p))
    EXPECT (*p == '\n' || *p == '\t' || !g_unichar_iscntrl (g_utf8_get_char (p)));
}

static void
check_c (RwSchema *schema, const RwCOptions *options)
{
  RwCNames names;
  gboolean is_named = rw_c_names_init (&names, schema, options);
  check_messages (is_named);
  schema->diagnostics.n_errors = 0; /* a collision leaves the schema sound */
  if (!is_named)
    return;

  g_autoptr (GString) code = g_string_new (NULL);
  rw_c_emit_header (&(RwCWriter){ &names, schema->root, "extern", code });
  rw_c_emit_source (&(RwCWriter){ &names, schema->root, "extern", code });
  EXPECT (g_utf8_validate_len (code->str, code->len, NULL));
}

/* An empty message leaves each struct with its defaults, which must be sound values. */
static void
check_defaults (RwSchema *schema)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RW_FOR_EACH (RwIdlDefinition, definition, schema->root->definitions)
    {
      if (!rw_idl_definition_is_struct (definition))
        continue;
      const RwIdlType *type = rw_schema_load_type (schema, "type", definition->head.name);
      EXPECT (type != NULL);
      const RwDescriptor *descriptor = rw_describe_type (schema, type);

      GError *error = NULL;
      gconstpointer value = rw_decode (descriptor, "", 1, RW_PROTOCOL_COMPACT, NULL, arena, &error);
      if (!SUCCEEDS (value, error))
        continue;
      g_autoptr (GBytes) json = rw_encode (descriptor, value, RW_PROTOCOL_JSON, &error);
      MAY_FAIL (json, error);
    }
}

static void
check_json_idl (RwSchema *schema)
{
  const char *json = rw_json_emit (schema);
  g_autoptr (GBytes) bytes = g_bytes_new_static (json, strlen (json));
  const char *copy = rw_schema_printf (schema, "%s.copy", schema->root->name);
  g_autoptr (RwSchema) again = rw_schema_load (fuzz_write_file (copy, bytes), NULL);
  EXPECT (again != NULL);
  check_messages (TRUE);

  g_autoptr (GString) changes = g_string_new (NULL);
  rw_compare_schemas (schema, again, changes);
  rw_compare_schemas (again, schema, changes);
  if (changes->len > 0)
    fuzz_fail ("its JSON IDL differs: %s", changes->str);
  EXPECT (g_str_equal (rw_json_emit (again), json));
}

/* An input that starts as a side file does is one, for common.thrift. */
static RwSchema *
load (GBytes *input)
{
  static const char keyword[] = "annotate";
  const char *path = fuzz_write_file ("input" EXTENSION, input);
  if (g_bytes_get_size (input) < strlen (keyword)
      || memcmp (g_bytes_get_data (input, NULL), keyword, strlen (keyword)) != 0)
    return rw_schema_load (path, NULL);
  return rw_schema_load ("common.thrift",
                         &(RwLoadOptions){ .side_files = (char *[]){ (char *) path, NULL } });
}

void
fuzz_one (GBytes *input)
{
  g_autoptr (RwSchema) schema = load (input);
  check_messages (schema != NULL);
  if (schema == NULL)
    return;

  check_c (schema, &(RwCOptions){ 0 });
  check_c (schema, &(RwCOptions){ .qualifies = TRUE, .recurses = TRUE });
  check_json_idl (schema);
  check_defaults (schema);
}
