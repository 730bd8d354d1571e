/* Making a connection's transports, and writing through them. */
#include "runtime/rpc/rw-transport-private.h"

#define MAX_WEB_BODY_BYTES (1 << 20)

static RwTransportStack *
new_stack (const RwLimits *limits)
{
  RwTransportStack *self = g_new (RwTransportStack, 1);
  *self = (RwTransportStack){ .limits = *limits,
                              .prefix = g_string_new (NULL),
                              .pieces = g_array_new (FALSE, FALSE, sizeof (RwBinary)) };
  return self;
}

RwTransportStack *
rw_transport_new_for_server (const RwLimits *limits)
{
  return new_stack (limits);
}

RwTransportStack *
rw_transport_new_for_web (gboolean is_local)
{
  RwTransportStack *self = new_stack (&(RwLimits){ .max_bytes = MAX_WEB_BODY_BYTES });
  self->is_known = TRUE;
  self->transport = RW_TRANSPORT_HTTP;
  self->http = rw_http_new_for_web (MAX_WEB_BODY_BYTES, is_local);
  return self;
}

RwTransportStack *
rw_transport_new_for_client (const RwRpcClientOptions *options, const char *host)
{
  static const RwZlibPlace zlib_places[] = {
    [RW_TRANSPORT_FRAMED] = RW_ZLIB_INSIDE,
    [RW_TRANSPORT_UNFRAMED] = RW_ZLIB_AROUND,
    [RW_TRANSPORT_HEADER] = RW_ZLIB_NOWHERE,
    [RW_TRANSPORT_HTTP] = RW_ZLIB_INSIDE,
  };
  RwTransportStack *self = new_stack (&options->limits);
  self->is_client = self->is_known = TRUE;
  self->transport = options->transport;
  self->zlib_place = options->zlib ? zlib_places[options->transport] : RW_ZLIB_NOWHERE;
  self->header = (RwFrameHeader){ .protocol = options->protocol, .is_deflated = options->zlib };
  if (self->transport == RW_TRANSPORT_HTTP)
    self->http = rw_http_new_for_client (self->limits.max_bytes, host, options->http_path);
  return self;
}

void
rw_transport_free (RwTransportStack *self)
{
  g_clear_pointer (&self->zlib, rw_zlib_free);
  g_clear_pointer (&self->http, rw_http_free);
  rw_scanner_free (self->scanner);
  rw_queue_clear (&self->received);
  rw_queue_clear (&self->inflated);
  rw_queue_clear (&self->deflated);
  g_string_free (self->prefix, TRUE);
  g_array_unref (self->pieces);
  g_free (self);
}

void
rw_transport_trim (RwTransportStack *self)
{
  if (self->zlib_place != RW_ZLIB_AROUND)
    rw_queue_drop_all (&self->inflated);
  rw_queue_trim (&self->received);
  rw_queue_trim (&self->inflated);
  rw_queue_clear (&self->deflated);
  if (self->http != NULL)
    rw_http_trim (self->http);
}

gsize
rw_transport_measure_memory (const RwTransportStack *self)
{
  return self->received.capacity + self->inflated.capacity + self->deflated.capacity
         + (self->zlib != NULL ? RW_ZLIB_STATE_BYTES : 0)
         + (self->http != NULL ? rw_http_measure_memory (self->http) : 0);
}

RwPage *
rw_transport_get_page (RwTransportStack *self)
{
  return self->http != NULL ? rw_http_get_page (self->http) : NULL;
}

void
rw_transport_set_max_bytes (RwTransportStack *self, gsize max_bytes)
{
  self->limits.max_bytes = max_bytes;
}

gboolean
rw_transport_is_last (const RwTransportStack *self)
{
  return self->http != NULL && rw_http_is_last (self->http);
}

RwZlib *
rw_transport_get_zlib (RwTransportStack *self, GError **error)
{
  if (self->zlib == NULL)
    self->zlib = rw_zlib_new (error);
  return self->zlib;
}

static gboolean
has_transform (const RwTransportStack *self)
{
  return self->transport == RW_TRANSPORT_HEADER && self->header.is_deflated;
}

gboolean
rw_transport_is_framed (const RwTransportStack *self)
{
  return (self->transport == RW_TRANSPORT_FRAMED || self->transport == RW_TRANSPORT_HEADER)
         && self->zlib_place != RW_ZLIB_INSIDE && !has_transform (self);
}

/* Puts the result in @whole, and makes that the only one of @pieces. */
static gboolean
deflate_pieces (RwTransportStack *self, RwMessagePieces *pieces, RwBinary *whole, GError **error)
{
  RwZlib *zlib = rw_transport_get_zlib (self, error);
  rw_queue_drop_all (&self->deflated);
  if (zlib == NULL
      || !rw_zlib_deflate (zlib, *pieces, has_transform (self), &self->deflated, error))
    return FALSE;
  *whole = rw_queue_peek (&self->deflated);
  *pieces = (RwMessagePieces){ whole, 1 };
  return TRUE;
}

static void
write_frame_start (RwTransportStack *self, gsize size)
{
  guint8 start[RW_FRAME_LENGTH_SIZE + RW_FRAME_HEADER_SIZE];
  gsize header_size = 0;
  if (self->transport == RW_TRANSPORT_HEADER)
    {
      header_size = RW_FRAME_HEADER_SIZE;
      rw_frame_header_write (&self->header, start + RW_FRAME_LENGTH_SIZE);
      self->header.sequence_id++;
    }
  memcpy (start, &(guint32){ GUINT32_TO_BE (header_size + size) }, RW_FRAME_LENGTH_SIZE);
  g_string_append_len (self->prefix, (char *) start, (gssize) (RW_FRAME_LENGTH_SIZE + header_size));
}

static void
write_prefix (RwTransportStack *self, gsize size)
{
  g_string_truncate (self->prefix, 0);
  if (self->transport == RW_TRANSPORT_HTTP)
    {
      if (size > 0 || rw_http_reads_oneway_response (self->http))
        rw_http_write_head (self->http, size, self->prefix);
    }
  else if (self->transport != RW_TRANSPORT_UNFRAMED && size > 0)
    write_frame_start (self, size);
}

/* Gives the prefix and @payload, as they go to the peer. */
static gboolean
list_bytes (RwTransportStack *self, RwMessagePieces payload, RwMessagePieces *bytes, GError **error)
{
  RwBinary prefix = { (const guint8 *) self->prefix->str, self->prefix->len };
  g_array_set_size (self->pieces, 0);
  g_array_append_vals (self->pieces, &prefix, prefix.length > 0);
  g_array_append_vals (self->pieces, payload.items, payload.length);

  RwBinary *items = (RwBinary *) self->pieces->data;
  *bytes = (RwMessagePieces){ items, self->pieces->len };
  return self->zlib_place != RW_ZLIB_AROUND || bytes->length == 0
         || deflate_pieces (self, bytes, items, error);
}

gboolean
rw_transport_write (RwTransportStack *self, RwMessagePieces message, RwMessagePieces *bytes,
                    GError **error)
{
  gsize size = rw_pieces_measure (message);
  RwBinary deflated;
  if (size <= G_MAXINT32 && size > 0
      && (self->zlib_place == RW_ZLIB_INSIDE || has_transform (self)))
    {
      if (!deflate_pieces (self, &message, &deflated, error))
        return FALSE;
      size = deflated.length;
    }
  if (size > G_MAXINT32 - RW_FRAME_HEADER_SIZE)
    return rw_fail (error, RW_ERROR_LIMIT, "a message of %zu bytes is past Thrift's limit of 2 GiB",
                    size);

  write_prefix (self, size);
  return list_bytes (self, message, bytes, error);
}

gboolean
rw_transport_write_prompt (RwTransportStack *self, RwMessagePieces *bytes)
{
  g_string_truncate (self->prefix, 0);
  return self->http != NULL && rw_http_write_prompt (self->http, self->prefix)
         && list_bytes (self, (RwMessagePieces){ 0 }, bytes, NULL);
}

gboolean
rw_transport_write_refusal (RwTransportStack *self, const GError *cause, RwMessagePieces message,
                            RwMessagePieces *bytes)
{
  if (self->transport != RW_TRANSPORT_HTTP)
    return rw_transport_write (self, message, bytes, NULL);

  g_string_truncate (self->prefix, 0);
  rw_http_write_refusal (self->http, cause, self->prefix);
  return list_bytes (self, (RwMessagePieces){ 0 }, bytes, NULL);
}
