/* One codec, which PROTOCOL names. What it accepts must survive a copy and every protocol. */
#include "tests/fuzz/any-types.h"

void
fuzz_set_up (void)
{
  load_any_types (FALSE);
}

static gpointer
decode (const RwDescriptor *type, GBytes *bytes, RwProtocol protocol, const RwLimits *limits,
        RwArena *arena, GError **error)
{
  return rw_decode (type, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), protocol,
                    limits, arena, error);
}

static void
expect_encoding (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                 GBytes *expected)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = rw_encode (type, value, protocol, &error);
  EXPECT_OK (bytes, error);
  EXPECT (g_bytes_equal (bytes, expected));
}

static void
check_round_trip (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                  GBytes *as_binary, RwArena *arena)
{
  /* JSON cannot say all that Thrift can: a repeated key, a NaN's payload, embedded Thrift. */
  gboolean is_lossy = protocol >= RW_PROTOCOL_JSON && protocol != PROTOCOL;
  GError *error = NULL;
  g_autoptr (GBytes) bytes = rw_encode (type, value, protocol, &error);
  if (is_lossy && protocol == RW_PROTOCOL_JSON && !SUCCEEDS (bytes, error))
    return;
  EXPECT_OK (bytes, error);

  gconstpointer again = decode (type, bytes, protocol, NULL, arena, &error);
  EXPECT_OK (again, error);
  expect_encoding (type, again, protocol, bytes);
  if (!is_lossy)
    expect_encoding (type, again, RW_PROTOCOL_BINARY, as_binary);
}

/* Tight limits may refuse a value, but never change it. */
static void
check_limits (const RwDescriptor *type, GBytes *input, GBytes *as_binary, RwArena *arena)
{
  gsize size = g_bytes_get_size (input);
  const RwLimits limits = { sizeof limits, .max_depth = 1 + size % 8, .max_memory = 1 + 16 * size };
  g_autoptr (GError) error = NULL;
  gconstpointer value = decode (type, input, PROTOCOL, &limits, arena, &error);
  if (value != NULL)
    expect_encoding (type, value, RW_PROTOCOL_BINARY, as_binary);
  else
    EXPECT (g_error_matches (error, RW_ERROR, RW_ERROR_LIMIT));
}

static void
check_type (const RwDescriptor *type, GBytes *input)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  gconstpointer value = decode (type, input, PROTOCOL, NULL, arena, &error);
  EXPECT (!g_error_matches (error, RW_ERROR, RW_ERROR_NO_MEMORY));
  if (!SUCCEEDS (value, error))
    return;

  g_autoptr (GBytes) as_binary = rw_encode (type, value, RW_PROTOCOL_BINARY, &error);
  if (as_binary == NULL && strstr (error->message, "has no member") != NULL)
    {
      g_error_free (error);
      return;
    }
  EXPECT_OK (as_binary, error);
  gconstpointer copy = rw_copy (type, value, arena, &error);
  EXPECT_OK (copy, error);
  for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_APACHE_JSON; protocol++)
    check_round_trip (type, copy, protocol, as_binary, arena);
  check_limits (type, input, as_binary, arena);
}

void
fuzz_one (GBytes *input)
{
  for (gsize i = 0; i < N_ANY_TYPES; i++)
    check_type (any_types[i], input);
}
