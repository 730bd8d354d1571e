/* A connection's bytes, with no socket. An input's first byte says who reads the rest: a server,
 * its HTTP port, or a client of some transport. The same messages come out however the bytes are
 * cut up, and each can be answered. */
#include "runtime/rpc/rw-transport.h"
#include "runtime/rpc/rw-zlib.h"
#include "runtime/wire/rw-value.h"
#include "tests/fuzz/fuzz.h"

#define MAX_BYTES 4096

/* The bits of the first byte. Those above give the size of each read. */
enum
{
  TRANSPORT_BITS = 3,
  WITH_ZLIB = 1 << 2,
  AS_CLIENT = 1 << 3,
  AS_WEB_PORT = WITH_ZLIB | RW_TRANSPORT_FRAMED, /* a server needs neither */
  STEP_SHIFT = 4,
};

void
fuzz_set_up (void)
{
}

static RwTransportStack *
new_reader (guint8 choices)
{
  RwRpcClientOptions options = { .transport = choices & TRANSPORT_BITS,
                                 .zlib = (choices & WITH_ZLIB) != 0,
                                 .http_path = "/",
                                 .limits.max_bytes = MAX_BYTES };
  if ((choices & ~(~0U << STEP_SHIFT)) == AS_WEB_PORT)
    return rw_transport_new_for_web (TRUE);
  return choices & AS_CLIENT ? rw_transport_new_for_client (&options, "host:1")
                             : rw_transport_new_for_server (&options.limits);
}

static void
feed (RwTransportStack *reader, RwBinary *bytes, gsize step)
{
  gsize size;
  guint8 *room = rw_transport_reserve (reader, &size, NULL);
  EXPECT (room != NULL && size > 0);
  size = MIN (MIN (size, step), bytes->length);
  memcpy (room, bytes->data, size);
  rw_transport_commit (reader, size);
  *bytes = (RwBinary){ bytes->data + size, bytes->length - size };
}

/* Returns: (element-type GBytes): the messages before the failure that the input's end, if nothing
 * else, must bring. */
static GPtrArray *
read_all (guint8 choices, RwBinary bytes, gsize step)
{
  g_autoptr (RwTransportStack) reader = new_reader (choices);
  GPtrArray *messages = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  GError *error = NULL;
  RwBinary message;
  RwMessagePieces written;
  while (messages->len < 100 && rw_transport_read (reader, &message, &error))
    if (message.data == NULL)
      {
        if (rw_transport_write_prompt (reader, &written))
          EXPECT (!(choices & AS_CLIENT) && !rw_transport_write_prompt (reader, &written));
        feed (reader, &bytes, step);
      }
    else
      {
        const RwPage *page = rw_transport_get_page (reader);
        EXPECT (page != NULL ? strchr (page->path, '?') == NULL : message.length <= MAX_BYTES);
        g_ptr_array_add (messages, g_bytes_new (message.data, message.length));
        EXPECT (rw_transport_write (reader, (RwMessagePieces){ &message, message.length > 0 },
                                    &written, NULL));
        rw_transport_trim (reader);
      }

  if (error != NULL && !(choices & AS_CLIENT))
    EXPECT (rw_transport_write_refusal (
        reader, error, (RwMessagePieces){ &message, message.length > 0 }, &written));
  if (error != NULL)
    fuzz_take_error (&error, G_STRLOC);
  return messages;
}

void
fuzz_one (GBytes *input)
{
  RwBinary bytes = rw_binary_from_bytes (input);
  if (bytes.length == 0)
    return;
  guint8 choices = bytes.data[0];
  bytes = (RwBinary){ bytes.data + 1, bytes.length - 1 };

  g_autoptr (GPtrArray) at_once = read_all (choices, bytes, G_MAXSIZE);
  g_autoptr (GPtrArray) in_steps = read_all (choices, bytes, 1 + (choices >> STEP_SHIFT));

  /* A fault in a zlib stream takes with it the messages that came in the same read. */
  gboolean may_be_stream = choices & AS_CLIENT
                               ? choices & WITH_ZLIB
                               : bytes.length > 0 && bytes.data[0] == RW_ZLIB_FIRST_BYTE;
  EXPECT (at_once->len == in_steps->len || may_be_stream);
  for (guint i = 0; i < MIN (at_once->len, in_steps->len); i++)
    EXPECT (g_bytes_equal (at_once->pdata[i], in_steps->pdata[i]));
}
