/* Our types and Apache's generated ones, side by side on one protocol. */
#include "tests/interop/c-glib-cases.h"
#include "tests/interop/recwire-cases.h"
#include "tests/thrift/bridge-checks.h"

/* The fields of one struct, which each generator's code writes and reads in turn. */
static const char *const field_cases[] = { "ebc", "everything", "pea", "new" };

static void
write_mixed_struct (ThriftProtocol *protocol, gsize ours)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  REQUIRE (thrift_protocol_write_struct_begin (protocol, "Mixed", NULL) >= 0);
  for (gsize i = 0; i < G_N_ELEMENTS (field_cases); i++)
    {
      RecwireCase built = build_recwire_case (field_cases[i], BINARY, arena);
      g_autoptr (ThriftStruct) theirs = build_c_glib_case (find_c_glib_case (field_cases[i]));
      REQUIRE (thrift_protocol_write_field_begin (protocol, "f", T_STRUCT, i + 1, NULL) >= 0);
      REQUIRE (i % 2 == ours ? rw_thrift_write (built.type, built.value, protocol, NULL)
                             : thrift_struct_write (theirs, protocol, NULL) >= 0);
      REQUIRE (thrift_protocol_write_field_end (protocol, NULL) >= 0);
    }
  REQUIRE (thrift_protocol_write_field_stop (protocol, NULL) >= 0);
  REQUIRE (thrift_protocol_write_struct_end (protocol, NULL) >= 0);
}

static void
read_mixed_struct (ThriftProtocol *protocol, gsize ours)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  char *name = NULL;
  ThriftType code;
  gint16 id;
  REQUIRE (thrift_protocol_read_struct_begin (protocol, &name, NULL) >= 0);
  for (gsize i = 0; i < G_N_ELEMENTS (field_cases); i++)
    {
      RecwireCase built = build_recwire_case (field_cases[i], BINARY, arena);
      const CGlibCase *apache = find_c_glib_case (field_cases[i]);
      g_autoptr (ThriftStruct) theirs = g_object_new (apache->get_type (), NULL);
      REQUIRE (thrift_protocol_read_field_begin (protocol, &name, &code, &id, NULL) >= 0);
      CHECK (code == T_STRUCT && (gsize) id == i + 1);
      if (i % 2 == ours)
        check_read (built.type, built.value, protocol);
      else
        CHECK (thrift_struct_read (theirs, protocol, NULL) >= 0 && apache->check (theirs));
      REQUIRE (thrift_protocol_read_field_end (protocol, NULL) >= 0);
    }
  CHECK (thrift_protocol_read_field_begin (protocol, &name, &code, &id, NULL) >= 0
         && code == T_STOP);
  CHECK (thrift_protocol_read_struct_end (protocol, NULL) >= 0);
}

static void
our_structs_share_a_stream_with_apaches (void)
{
  for (const Flavour *flavour = flavours; flavour < flavours + N_FLAVOURS; flavour++)
    {
      g_autoptr (ThriftProtocol) out = open_flavour (flavour, NULL);
      write_mixed_struct (out, 0);
      write_mixed_struct (out, 1);
      g_autoptr (GBytes) stream = take_output (out);

      g_autoptr (ThriftProtocol) in = open_flavour (flavour, stream);
      read_mixed_struct (in, 1);
      read_mixed_struct (in, 0);
      CHECK_INT (get_position (in), g_bytes_get_size (stream));
    }
}

RW_TEST_MAIN (RW_TEST (our_structs_share_a_stream_with_apaches))
