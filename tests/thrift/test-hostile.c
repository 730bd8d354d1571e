/* Bad bytes through the bridge. rw_decode() says what the answer must be. */
#include "everything.rw.h"
#include "samples.rw.h"
#include "tests/interop/recwire-cases.h"
#include "tests/thrift/bridge-checks.h"
#include "tests/wire/random-schema.h"

#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

static GError *
bridge_error (const RwDescriptor *type, const Flavour *flavour, GBytes *input,
              const RwLimits *limits)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (ThriftProtocol) protocol = open_flavour (flavour, input);
  GError *error = NULL;
  gpointer value = rw_thrift_read (type, protocol, limits, arena, &error);
  REQUIRE ((value == NULL) == (error != NULL));
  return error;
}

static void
check_same_error (const RwDescriptor *type, const Flavour *flavour, GBytes *input)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) expected = NULL;
  g_autoptr (GError) error = bridge_error (type, flavour, input, NULL);
  REQUIRE (decode_bytes (type, flavour->protocol, input, NULL, arena, &expected) == NULL);
  REQUIRE (error != NULL);
  CHECK (g_error_matches (error, RW_ERROR, expected->code));
  CHECK_STR (error->message, expected->message);
}

static void
truncation_at_every_offset_is_refused (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
    {
      RecwireCase built = build_recwire_case ("beyond-c-glib", flavour->protocol, arena);
      g_autoptr (GBytes) whole = must_encode (built.type, built.value, flavour->protocol);
      for (gsize size = 0; size < g_bytes_get_size (whole); size++)
        {
          g_autoptr (GBytes) input = copy_prefix (whole, size);
          if (flavour->is_bounded)
            check_same_error (built.type, flavour, input);

          const RwDescriptor *known_and_skipped[] = { built.type, &every_empty_descriptor };
          for (gsize i = 0; i < G_N_ELEMENTS (known_and_skipped); i++)
            {
              GError *error = bridge_error (known_and_skipped[i], flavour, input, NULL);
              CHECK_ERROR (error, RW_ERROR_MALFORMED, "truncated", "at byte offset");
            }
        }
    }
}

typedef struct
{
  const RwDescriptor *type;
  const char *hex[2]; /* binary and compact */
} BadInput;

static void
check_bad_inputs (const BadInput *inputs, gsize n_inputs, gboolean needs_bounded)
{
  for (gsize i = 0; i < n_inputs; i++)
    for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
      {
        g_autoptr (GBytes) input
            = parse_input (flavour->protocol, inputs[i].hex[flavour->protocol]);
        if (flavour->is_bounded || !needs_bounded)
          check_same_error (inputs[i].type, flavour, input);
      }
}

static void
leniency_holds_on_any_protocol (void)
{
  const char *inputs[]
      = { "0b 0007 00000001 ff 0f 000f 03 00000001 f9 00", "78 01 ff 89 13 f9 00" };
  for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
    {
      /* The bridge takes no type that has a uuid. */
      const RwField fields[]
          = { sample_all_descriptor.fields[6], sample_all_descriptor.fields[14] };
      RwDescriptor type = sample_all_descriptor;
      type.fields = fields;
      type.n_fields = G_N_ELEMENTS (fields);

      GError *error = NULL;
      g_autoptr (RwArena) arena = rw_arena_new ();
      g_autoptr (GBytes) input = parse_input (flavour->protocol, inputs[flavour->protocol]);
      g_autoptr (ThriftProtocol) protocol = open_flavour (flavour, input);
      SampleAll *all
          = rw_thrift_read (&type, protocol, &(RwLimits){ .lenient = TRUE }, arena, &error);
      REQUIRE_OK (all, error);
      CHECK (g_str_equal (all->text.data, "\xff") && all->larges.items[0] == -7);

      type.flags = RW_DESCRIPTOR_LOSSLESS;
      error = bridge_error (&type, flavour, input, NULL);
      CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "All is lossless");
    }
}

static void
the_schema_is_enforced_on_any_protocol (void)
{
  const BadInput inputs[] = {
    /* Invalid UTF-8, in a field and under a map's key. */
    { &every_scalars_descriptor, { "0b 0007 00000002 c328 00", "78 02 c328 00" } },
    { &every_containers_descriptor,
      { "0d 000a 0b 08 00000001 00000001 ff 00000000 00", "ab 01 85 01 ff 00 00" } },
    /* A required field that is missing, and one of the wrong type. */
    { &every_everything_descriptor, { "0c 0001 00 0c 0003 00 00", "1c 00 2c 00 00" } },
    { &every_defaults_descriptor, { "03 0001 07 00", "13 07 00" } },
    /* A union with two members. */
    { &every_shape_descriptor, { "0c 0002 00 0b 0004 00000000 00", "2c 00 28 00 00" } },
    /* Elements, keys and values of the wrong type. */
    { &every_containers_descriptor, { "0f 0004 03 00000001 07 00", "49 13 07 00" } },
    { &every_containers_descriptor,
      { "0d 000a 03 08 00000001 07 00000000 00", "ab 01 35 07 00 00" } },
    { &every_containers_descriptor,
      { "0d 000f 0b 0f 00000001 00000001 61 03 00000001 07 00", "fb 01 89 01 61 13 07 00" } },
  };
  check_bad_inputs (inputs, G_N_ELEMENTS (inputs), FALSE);
}

static void
the_bounded_protocols_enforce_the_format (void)
{
  const BadInput inputs[] = {
    /* 2 GB of string, known and skipped, and a negative length. */
    { &every_scalars_descriptor, { "0b 0007 7fffffff 00", "78 ffffffff07 00" } },
    { &every_empty_descriptor, { "0b 0007 7fffffff 00", "78 ffffffff07 00" } },
    { &every_scalars_descriptor, { "0b 0008 ffffffff 00", "88 ffffffff0f 00" } },
    /* A huge list, set and map. */
    { &every_containers_descriptor, { "0f 0011 0c 7fffffff 00", "09 22 fc ffffffff07 00" } },
    { &every_containers_descriptor, { "0e 0008 0b 7fffffff 00", "8a f8 ffffffff07 00" } },
    { &every_containers_descriptor, { "0d 000a 0b 08 7fffffff 00", "ab ffffffff07 85 00" } },
    /* Bytes that are no bool; a varint too long, and one too wide. */
    { &every_containers_descriptor, { "0f 0001 02 00000001 07 00", "19 11 07 00" } },
    { &every_scalars_descriptor, { "02 0001 07 00", "45 808080808000 00" } },
    { &every_scalars_descriptor, { "02 0001 02 00", "34 ffff07 00" } },
  };
  check_bad_inputs (inputs, G_N_ELEMENTS (inputs), TRUE);
}

static void
deep_nesting_is_refused_whether_known_or_skipped (void)
{
  const char *twin[] = { [BINARY] = "0c 0003 ", [COMPACT] = "3c " };
  for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
    {
      g_autofree char *hex = repeat ("", twin[flavour->protocol], 100000, "");
      g_autoptr (GBytes) input = parse_input (flavour->protocol, hex);
      check_same_error (&every_tree_descriptor, flavour, input);
      check_same_error (&every_empty_descriptor, flavour, input);
    }
}

static void
a_uuid_in_an_unknown_field_is_refused_by_name (void)
{
  const char *header[] = { [BINARY] = "10 0001", [COMPACT] = "1d" };
  for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
    {
      g_autofree char *hex = repeat (header[flavour->protocol], "00", 16, "00");
      g_autoptr (GBytes) input = parse_input (flavour->protocol, hex);
      GError *error = bridge_error (&every_empty_descriptor, flavour, input, NULL);
      if (flavour->is_bounded || flavour->protocol == BINARY)
        CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "no uuid type");
      else
        CHECK_ERROR (error, RW_ERROR_MALFORMED, "unrecognized type"); /* Apache's own words */
    }
}

/* The smallest value of @limit, a member of @limits, with which rw_decode() takes @input. */
static void
tighten (RecwireCase built, RwProtocol protocol, GBytes *input, RwLimits *limits, gsize *limit)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  for (*limit = 1; !decode_bytes (built.type, protocol, input, limits, arena, NULL); ++*limit)
    rw_arena_reset (arena);
}

static void
each_limit_bites_where_the_decoders_does (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwLimits limits;
  gsize *members[] = { &limits.max_depth, &limits.max_bytes, &limits.max_memory };
  for (gsize i = 0; i < G_N_ELEMENTS (members); i++)
    for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
      {
        RecwireCase built = build_recwire_case ("everything", flavour->protocol, arena);
        g_autoptr (GBytes) input = must_encode (built.type, built.value, flavour->protocol);
        limits = (RwLimits){ .size = sizeof limits };
        tighten (built, flavour->protocol, input, &limits, members[i]);
        REQUIRE (bridge_error (built.type, flavour, input, &limits) == NULL);

        --*members[i];
        GError *error = bridge_error (built.type, flavour, input, &limits);
        CHECK_ERROR (error, RW_ERROR_LIMIT, "limit", "at byte offset");
      }
}

static void
open_containers_count_against_the_memory_limit (void)
{
  /* Two lists of ten trees, one inside the other. The limit has room for only one of them. */
  g_autofree char *hex = repeat ("29 ac 29 ac", "00", 10, "");
  g_autoptr (GBytes) input = parse_input (COMPACT, hex);
  RwLimits limits = { .size = sizeof limits, .max_memory = 15 * sizeof (SampleTree) };
  Flavour flavour = { COMPACT, FALSE };

  GError *error = bridge_error (&sample_tree_descriptor, &flavour, input, &limits);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "children[0].children: ", "memory", "offset 4");
}

static void
a_string_ends_in_a_nul_in_a_used_arena (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  memset (rw_arena_alloc (arena, 64, 1, NULL), 'x', 64);
  rw_arena_reset (arena);

  g_autoptr (GBytes) input = parse_input (COMPACT, "02 6162");
  g_autoptr (ThriftProtocol) protocol = open_bounded (COMPACT, input);
  g_autoptr (GError) error = NULL;
  const RwString *string = rw_thrift_read (&rw_string_descriptor, protocol, NULL, arena, &error);
  REQUIRE_OK (string, error);
  CHECK_STR (string->data, "ab");
}

static void
apaches_own_limit_is_reported_as_a_limit (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GBytes) input = parse_input (COMPACT, "78 02 6162 00");
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (input, 0);
  g_autoptr (ThriftProtocol) protocol
      = g_object_new (THRIFT_TYPE_COMPACT_PROTOCOL, "transport", buffer, "string_limit", 1, NULL);
  GError *error = NULL;
  CHECK (rw_thrift_read (&every_scalars_descriptor, protocol, NULL, arena, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "text: ", "(at byte offset 1)");
}

static gboolean
agrees_with_the_decoder (const RwDescriptor *type, RwProtocol format, GBytes *input)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (ThriftProtocol) protocol = open_bounded (format, input);
  g_autoptr (GError) error = NULL;
  gpointer value = rw_thrift_read (type, protocol, NULL, arena, &error);

  /* The bridge leaves trailing bytes, which the decoder would refuse. */
  g_autoptr (GBytes) taken
      = copy_prefix (input, value != NULL ? get_position (protocol) : g_bytes_get_size (input));
  gpointer expected = decode_bytes (type, format, taken, NULL, arena, NULL);
  if (value != NULL)
    return expected != NULL && values_match (type, value, expected);
  return expected == NULL || error->code == RW_ERROR_UNSUPPORTED
         || strstr (error->message, "is repeated") != NULL;
}

static void
damaged_bytes_get_the_decoders_verdict (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  for (RwProtocol protocol = BINARY; protocol <= COMPACT; protocol++)
    {
      RecwireCase built = build_recwire_case ("beyond-c-glib", protocol, arena);
      g_autoptr (GBytes) whole = must_encode (built.type, built.value, protocol);
      for (int i = 0; i < 5000; i++)
        {
          g_autoptr (GBytes) input = copy_with_damage (whole);
          REQUIRE (agrees_with_the_decoder (built.type, protocol, input));
        }
    }
}

RW_TEST_MAIN (RW_TEST (truncation_at_every_offset_is_refused),
              RW_TEST (the_schema_is_enforced_on_any_protocol),
              RW_TEST (leniency_holds_on_any_protocol),
              RW_TEST (the_bounded_protocols_enforce_the_format),
              RW_TEST (deep_nesting_is_refused_whether_known_or_skipped),
              RW_TEST (a_uuid_in_an_unknown_field_is_refused_by_name),
              RW_TEST (each_limit_bites_where_the_decoders_does),
              RW_TEST (open_containers_count_against_the_memory_limit),
              RW_TEST (a_string_ends_in_a_nul_in_a_used_arena),
              RW_TEST (apaches_own_limit_is_reported_as_a_limit),
              RW_TEST (damaged_bytes_get_the_decoders_verdict))
