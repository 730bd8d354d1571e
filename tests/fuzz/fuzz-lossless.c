/* Lossless and lenient decoding, in the protocol that the first byte names. */
#include "tests/fuzz/any-types.h"

static const RwLimits lenient = { .lenient = TRUE };

void
fuzz_set_up (void)
{
  load_any_types (TRUE);
}

/* Encodes into a buffer of the exact size. */
static GBytes *
encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, GError **error)
{
  gsize size, used;
  if (!rw_encoded_size (type, value, protocol, &lenient, &size, error))
    return NULL;
  gpointer buffer = g_malloc (size);
  EXPECT (rw_encode_into (type, value, protocol, &lenient, buffer, size, &used, NULL));
  EXPECT (used == size);
  return g_bytes_new_take (buffer, size);
}

/* Whatever is written can be read, and is then written the same. */
static void
check_protocol (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, RwArena *arena)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = encode (type, value, protocol, &error);
  if (!SUCCEEDS (bytes, error))
    return;

  /* Unknown fields from JSON may use a known id, or spoil a required field. */
  gconstpointer again = rw_decode (type, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                                   protocol, &lenient, arena, &error);
  if (!SUCCEEDS (again, error) || protocol > RW_PROTOCOL_COMPACT)
    return;
  g_autoptr (GBytes) same = encode (type, again, protocol, &error);
  EXPECT_OK (same, error);
  EXPECT (g_bytes_equal (same, bytes));
}

static void
check_type (const RwDescriptor *type, RwProtocol protocol, const guint8 *data, gsize size)
{
  GError *error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  gconstpointer value = rw_decode (type, data, size, protocol, &lenient, arena, &error);
  if (!SUCCEEDS (value, error))
    return;
  value = rw_copy (type, value, arena, &error);
  EXPECT_OK (value, error);

  if (protocol <= RW_PROTOCOL_COMPACT && (type->flags & RW_DESCRIPTOR_LOSSLESS))
    {
      g_autoptr (GBytes) bytes = encode (type, value, protocol, &error);
      EXPECT_OK (bytes, error);
      EXPECT (g_bytes_get_size (bytes) == size
              && memcmp (g_bytes_get_data (bytes, NULL), data, size) == 0);
    }
  for (RwProtocol other = RW_PROTOCOL_BINARY; other <= RW_PROTOCOL_APACHE_JSON; other++)
    check_protocol (type, value, other, arena);
}

void
fuzz_one (GBytes *input)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (input, &size);
  for (gsize i = 0; i < N_ANY_TYPES && size > 0; i++)
    check_type (any_types[i], data[0] % (RW_PROTOCOL_APACHE_JSON + 1), data + 1, size - 1);
}
