/* The scanner and prefix decoding, in the protocol that the first byte names. */
#include "tests/fuzz/any-types.h"

void
fuzz_set_up (void)
{
  load_any_types (FALSE);
}

/* Gives the value's size, 0 if it needs more, or -1 if it is refused. */
static gssize
scan (const RwDescriptor *type, RwProtocol protocol, const guint8 *data, gsize size, gsize step)
{
  g_autoptr (RwScanner) scanner = rw_scanner_new (type, protocol, NULL);
  gsize found = 0;
  for (gsize fed = 0; found == 0 && fed < size;)
    {
      GError *error = NULL;
      fed = MIN (fed + step, size);
      if (!SUCCEEDS (rw_scanner_scan (scanner, data, fed, &found, &error), error))
        return -1;
    }
  return (gssize) found;
}

static void
check_type (const RwDescriptor *type, RwProtocol protocol, const guint8 *data, gsize size)
{
  gssize found = scan (type, protocol, data, size, size);
  EXPECT (scan (type, protocol, data, size, 1 + size % 5) == found);

  gsize used;
  g_autoptr (GError) error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  if (rw_decode_prefix (type, data, size, protocol, NULL, arena, &used, &error) != NULL)
    EXPECT ((gssize) used == found && rw_decode (type, data, used, protocol, NULL, arena, NULL));
  else if (error->code == RW_ERROR_INCOMPLETE)
    EXPECT (found <= 0 && used > size);
  else if (found > 0)
    EXPECT (rw_decode (type, data, found, protocol, NULL, arena, NULL) == NULL);
}

void
fuzz_one (GBytes *input)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (input, &size);
  for (gsize i = 0; i < N_ANY_TYPES && size > 0; i++)
    check_type (any_types[i], data[0] % (RW_PROTOCOL_APACHE_JSON + 1), data + 1, size - 1);
}
