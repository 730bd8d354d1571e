/* Finding the messages in a connection's bytes, in time that is linear however they arrive. */
#include "runtime/rpc/rw-transport-private.h"

#define SMALLEST_READ (16 << 10)
#define GROWTH 4

#define TLS_HANDSHAKE_START 0x1603

/* What zlib's blocks or HTTP's headers and chunks may add to a message, beyond its size again.
 * Without a bound, they could go on for ever with no message in them. */
#define MAX_PADDING_BYTES (1 << 20)

/* Where the frames, bodies or unframed messages are. */
static RwQueue *
get_input (RwTransportStack *self)
{
  return self->zlib_place == RW_ZLIB_AROUND ? &self->inflated : &self->received;
}

/* A server's room grows with what has come, so that a length that is only declared costs little. */
static gsize
choose_room (const RwTransportStack *self)
{
  if (self->n_wanted == 0 || self->zlib_place == RW_ZLIB_AROUND)
    return SMALLEST_READ;
  gsize most = MAX (SMALLEST_READ, GROWTH * rw_queue_peek (&self->received).length);
  if (self->is_client || self->n_wanted <= most)
    return self->n_wanted;
  return rw_queue_get_room (&self->received) > 0 ? 1 : most;
}

guint8 *
rw_transport_reserve (RwTransportStack *self, gsize *size, GError **error)
{
  guint8 *room = rw_queue_reserve (&self->received, choose_room (self), error);
  *size = rw_queue_get_room (&self->received);
  return room;
}

void
rw_transport_commit (RwTransportStack *self, gsize size)
{
  self->received.end += size;
  self->n_received += size;
  self->has_ended = size == 0;
}

static gboolean
can_inflate (const RwTransportStack *self, RwBinary input)
{
  return input.length > 0 || (self->zlib != NULL && rw_zlib_has_output (self->zlib));
}

gboolean
rw_transport_has_input (const RwTransportStack *self)
{
  RwBinary received = rw_queue_peek (&self->received);
  if (self->zlib_place != RW_ZLIB_AROUND)
    return received.length > 0;
  return can_inflate (self, received) || rw_queue_peek (&self->inflated).length > 0;
}

gboolean
rw_transport_is_refusing (const RwTransportStack *self)
{
  return self->is_refusing;
}

static gboolean
fail_for_size (const RwTransportStack *self, const char *what, GError **error)
{
  return rw_fail (error, RW_ERROR_LIMIT, "%s is past the limit of %zu bytes", what,
                  self->limits.max_bytes);
}

static gboolean
inflate_payload (RwTransportStack *self, RwBinary payload, RwBinary *message, GError **error)
{
  RwZlib *zlib = rw_transport_get_zlib (self, error);
  gboolean ok = zlib != NULL;
  rw_queue_drop_all (&self->inflated);
  while (ok && can_inflate (self, payload))
    ok = rw_zlib_inflate_some (zlib, &payload, &self->inflated, error)
         && (rw_queue_peek (&self->inflated).length <= self->limits.max_bytes
             || fail_for_size (self, "what zlib makes of a message", error));
  *message = rw_queue_peek (&self->inflated);
  return ok;
}

/* Gives the message in a plain frame or an HTTP body. */
static gboolean
open_payload (RwTransportStack *self, RwBinary payload, RwBinary *message, GError **error)
{
  if (!self->is_client && rw_transport_get_page (self) == NULL
      && self->zlib_place == RW_ZLIB_NOWHERE && payload.length > 0
      && payload.data[0] == RW_ZLIB_FIRST_BYTE)
    self->zlib_place = RW_ZLIB_INSIDE;
  *message = payload;
  return self->zlib_place != RW_ZLIB_INSIDE || inflate_payload (self, payload, message, error);
}

/* Each frame says for itself whether it is deflated. A server's reply repeats its header. */
static gboolean
open_header_frame (RwTransportStack *self, RwBinary frame, RwBinary *message, GError **error)
{
  RwFrameHeader header;
  if (!rw_frame_header_read (&header, &frame, error))
    return FALSE;
  if (header.is_deflated && self->zlib_place == RW_ZLIB_AROUND)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "a frame is deflated twice");
  if (!self->is_client)
    {
      self->transport = RW_TRANSPORT_HEADER;
      self->header = header;
    }

  *message = frame;
  return !header.is_deflated
         || (inflate_payload (self, frame, message, error)
             && (rw_zlib_has_ended (self->zlib)
                 || rw_fail (error, RW_ERROR_MALFORMED, "zlib: a frame's stream is truncated")));
}

static gboolean
open_frame (RwTransportStack *self, RwBinary frame, RwBinary *message, GError **error)
{
  gboolean may_have_header = self->is_client ? self->transport == RW_TRANSPORT_HEADER
                                             : self->zlib_place != RW_ZLIB_INSIDE;
  if (may_have_header && rw_frame_has_header (frame))
    return open_header_frame (self, frame, message, error);
  if (self->transport == RW_TRANSPORT_HEADER)
    return rw_fail (error, RW_ERROR_MALFORMED, "a frame lacks the header transport's header");
  return open_payload (self, frame, message, error);
}

/* A server waits for the frame's start, since a reply must name the call. */
static gboolean
refuse_frame (RwTransportStack *self, RwBinary start, gsize size, RwBinary *message, GError **error)
{
  if (size > RW_MAX_MESSAGE_BYTES)
    return rw_fail (error, RW_ERROR_MALFORMED,
                    "it declares a frame of %zu bytes; is it Thrift, and framed?", size);

  gsize n_wanted = MIN (size, RW_MAX_MESSAGE_HEADER_BYTES);
  self->is_refusing = !self->is_client && !self->has_ended && start.length < n_wanted;
  if (self->is_refusing)
    return TRUE;
  open_frame (self, rw_binary_head (start, n_wanted), message, NULL);
  return rw_fail (error, RW_ERROR_LIMIT, "a frame of %zu bytes is past the limit of %zu%s", size,
                  self->limits.max_bytes, size >> 16 == TLS_HANDSHAKE_START ? "; is it TLS?" : "");
}

RwBinary
rw_transport_peek_start (RwTransportStack *self)
{
  RwBinary bytes = rw_queue_peek (get_input (self)), start = { 0 };
  if (self->is_known && self->transport == RW_TRANSPORT_UNFRAMED)
    return bytes;
  if (self->is_known && self->transport != RW_TRANSPORT_HTTP && bytes.length > RW_FRAME_LENGTH_SIZE)
    open_frame (
        self,
        rw_binary_head (rw_binary_after (bytes, RW_FRAME_LENGTH_SIZE), RW_MAX_MESSAGE_HEADER_BYTES),
        &start, NULL);
  return start;
}

gboolean
rw_transport_can_skip (const RwTransportStack *self)
{
  RwBinary bytes = rw_queue_peek (&self->received);
  if (self->transport != RW_TRANSPORT_FRAMED || self->zlib_place != RW_ZLIB_NOWHERE
      || self->n_wanted == 0 || bytes.length < RW_FRAME_LENGTH_SIZE + RW_MAX_MESSAGE_HEADER_BYTES)
    return FALSE;
  RwBinary frame = rw_binary_after (bytes, RW_FRAME_LENGTH_SIZE);
  return frame.data[0] != RW_ZLIB_FIRST_BYTE && !rw_frame_has_header (frame);
}

gsize
rw_transport_skip (RwTransportStack *self)
{
  gsize n_left = self->n_wanted;
  rw_queue_clear (&self->received);
  self->n_received = self->n_wanted = 0;
  return n_left;
}

static gboolean
read_frame (RwTransportStack *self, RwQueue *input, RwBinary *message, GError **error)
{
  RwBinary bytes = rw_queue_peek (input);
  guint32 size;
  if (bytes.length < sizeof size)
    return TRUE;
  memcpy (&size, bytes.data, sizeof size);
  size = GUINT32_FROM_BE (size);
  bytes = rw_binary_after (bytes, sizeof size);
  if (size > self->limits.max_bytes)
    return refuse_frame (self, bytes, size, message, error);

  self->n_wanted = size - MIN (size, bytes.length);
  if (self->n_wanted > 0)
    return TRUE;
  rw_queue_drop (input, sizeof size + size);
  return open_frame (self, rw_binary_head (bytes, size), message, error);
}

static gboolean
read_http_body (RwTransportStack *self, RwQueue *input, RwBinary *message, GError **error)
{
  RwBinary body = { 0 };
  gboolean has_ended = self->has_ended && self->is_client;
  return rw_http_read (self->http, input, has_ended, &body, error)
         && (body.data == NULL || open_payload (self, body, message, error));
}

/* Makes the scanner, once it is known where the part that it follows starts. */
static gboolean
start_scanning (RwTransportStack *self, RwQueue *input, GError **error)
{
  /* A person's JSON may end in a newline. No message starts with one. */
  RwBinary bytes;
  while ((bytes = rw_queue_peek (input)).length > 0 && g_ascii_isspace (bytes.data[0]))
    rw_queue_drop (input, 1);
  if (bytes.length == 0)
    return TRUE;

  RwProtocol protocol = rw_message_guess_protocol (bytes);
  self->body_offset = 0;
  if (protocol != RW_PROTOCOL_APACHE_JSON)
    {
      if (!rw_message_measure_header (bytes, protocol, &self->body_offset, error))
        return FALSE;
      if (self->body_offset == 0)
        return TRUE;
    }
  self->scanner = rw_scanner_new (NULL, protocol, &self->limits);
  return TRUE;
}

static gboolean
read_unframed (RwTransportStack *self, RwQueue *input, RwBinary *message, GError **error)
{
  if (self->scanner == NULL && !start_scanning (self, input, error))
    return FALSE;
  if (self->scanner == NULL)
    return TRUE;

  RwBinary bytes = rw_queue_peek (input), body = rw_binary_after (bytes, self->body_offset);
  gsize body_size;
  gboolean ok = rw_scanner_scan (self->scanner, body.data, body.length, &body_size, error);
  if (ok && body_size == 0)
    return TRUE;

  g_clear_pointer (&self->scanner, rw_scanner_free);
  *message = ok ? rw_binary_head (bytes, self->body_offset + body_size) : bytes;
  rw_queue_drop (input, message->length);
  return ok
         && (message->length <= self->limits.max_bytes || fail_for_size (self, "a message", error));
}

/* A frame has at most 1 GiB, so its first byte is at most 0x40. That leaves the capital letters of
 * HTTP's methods, JSON's bracket, zlib's byte and the two protocols' marks. */
static gboolean
detect_transport (RwTransportStack *self, guint8 first, GError **error)
{
  if (first == RW_ZLIB_FIRST_BYTE && self->zlib_place == RW_ZLIB_NOWHERE)
    {
      self->zlib_place = RW_ZLIB_AROUND;
      return TRUE;
    }

  if (first <= RW_MAX_MESSAGE_BYTES >> 24)
    self->transport = RW_TRANSPORT_FRAMED;
  else if (g_ascii_isupper (first))
    {
      self->transport = RW_TRANSPORT_HTTP;
      self->http = rw_http_new_for_server (self->limits.max_bytes);
    }
  else if (first == '[' || first >= 0x80)
    self->transport = RW_TRANSPORT_UNFRAMED;
  else
    return rw_fail (error, RW_ERROR_MALFORMED, "no Thrift transport starts with 0x%02x", first);
  self->is_known = TRUE;
  return TRUE;
}

static gboolean
read_from_input (RwTransportStack *self, RwBinary *message, GError **error)
{
  RwQueue *input = get_input (self);
  RwBinary bytes = rw_queue_peek (input);
  if (!self->is_known && bytes.length > 0 && !detect_transport (self, bytes.data[0], error))
    return FALSE;
  if (!self->is_known)
    return TRUE;

  if (self->transport == RW_TRANSPORT_UNFRAMED)
    return read_unframed (self, input, message, error);
  if (self->transport == RW_TRANSPORT_HTTP)
    return read_http_body (self, input, message, error);
  return read_frame (self, input, message, error);
}

static gboolean
inflate_input (RwTransportStack *self, GError **error)
{
  RwZlib *zlib = rw_transport_get_zlib (self, error);
  RwBinary received = rw_queue_peek (&self->received), rest = received;
  gsize n_before = rw_queue_peek (&self->inflated).length;
  if (zlib == NULL || !rw_zlib_inflate_some (zlib, &rest, &self->inflated, error))
    return FALSE;
  rw_queue_drop (&self->received, received.length - rest.length);
  self->n_inflated += rw_queue_peek (&self->inflated).length - n_before;
  return TRUE;
}

static gboolean
check_padding (const RwTransportStack *self, gsize n_bytes, GError **error)
{
  return n_bytes <= 2 * self->limits.max_bytes + MAX_PADDING_BYTES
         || fail_for_size (self, "what surrounds a message", error);
}

gboolean
rw_transport_read (RwTransportStack *self, RwBinary *message, GError **error)
{
  *message = (RwBinary){ 0 };
  while (read_from_input (self, message, error))
    {
      if (message->data != NULL)
        {
          self->n_received = self->n_inflated = 0;
          return TRUE;
        }
      if (self->zlib_place != RW_ZLIB_AROUND
          || !can_inflate (self, rw_queue_peek (&self->received)))
        return self->has_ended ? rw_fail (error, RW_ERROR_IO, "the connection was closed")
                               : check_padding (self, self->n_received, error);
      if (!check_padding (self, self->n_inflated, error) || !inflate_input (self, error))
        return FALSE;
    }
  return FALSE;
}
