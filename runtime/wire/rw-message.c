/* Message headers:
 *
 *   binary, strict   80 01 00 <type>, name, i32 sequence id
 *   binary, old      name, <type>, i32 sequence id
 *   compact          82, <type and version>, sequence id as a varint with no zigzag, name
 *   Apache's JSON    [1,"name",<type>,<sequence id>, and a ] after the body
 */
#include "runtime/wire/rw-message.h"
#include "runtime/wire/rw-apache-json.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json-print.h"
#include "runtime/wire/rw-limits.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-skip.h"

#define BINARY_VERSION 0x8001u /* the high half of the first word */
#define COMPACT_VERSION 1
#define COMPACT_VERSION_BITS 5
#define JSON_VERSION 1
#define LARGEST_PREFIX 7 /* before the name */

static gboolean
check_protocol (RwProtocol protocol, GError **error)
{
  return protocol == RW_PROTOCOL_BINARY || protocol == RW_PROTOCOL_COMPACT
         || protocol == RW_PROTOCOL_APACHE_JSON
         || rw_fail (error, RW_ERROR_UNSUPPORTED,
                     "messages need the binary, compact or apache-json protocol");
}

static gboolean
is_message_type (guint type)
{
  return type >= RW_MESSAGE_CALL && type <= RW_MESSAGE_ONEWAY;
}

static guint8 *
write_header (RwOutput *output, gboolean compact, guint8 *cursor, const RwMessageHeader *header)
{
  cursor = rw_output_reserve (output, cursor, LARGEST_PREFIX);
  if (cursor == NULL)
    return NULL;

  if (compact)
    {
      *cursor++ = RW_COMPACT_PROTOCOL_ID;
      *cursor++ = header->type << COMPACT_VERSION_BITS | COMPACT_VERSION;
      cursor = rw_put_varint (cursor, (guint32) header->sequence_id);
    }
  else
    {
      guint32 first = BINARY_VERSION << 16 | header->type;
      rw_copy_number (FALSE, cursor, &first, 4);
      cursor += 4;
    }

  cursor = rw_thrift_encode (output, compact, cursor, &rw_string_descriptor, &header->name);
  if (cursor == NULL)
    return rw_fault_in_null (&output->fault, "method name");
  if (compact)
    return cursor;
  return rw_thrift_encode (output, FALSE, cursor, &rw_i32_descriptor, &header->sequence_id);
}

static guint8 *
write_json_message (RwOutput *output, guint8 *cursor, const RwMessageHeader *header,
                    const RwDescriptor *type, gconstpointer body)
{
  cursor = rw_print_text (output, cursor, "[" G_STRINGIFY (JSON_VERSION) ",");
  cursor = rw_apache_json_encode (output, cursor, &rw_string_descriptor, &header->name);
  if (cursor == NULL)
    return rw_fault_in_null (&output->fault, "method name");
  cursor = rw_print_integer (output, rw_print_text (output, cursor, ","), header->type);
  cursor = rw_print_integer (output, rw_print_text (output, cursor, ","), header->sequence_id);
  cursor = rw_apache_json_encode (output, rw_print_text (output, cursor, ","), type, body);
  return rw_print_text (output, cursor, "]");
}

GBytes *
rw_encode_message_with_gaps (const RwMessageHeader *header, const RwDescriptor *type,
                             gconstpointer body, RwProtocol protocol, const RwLimits *limits,
                             GArray *gaps, GError **error)
{
  g_return_val_if_fail (header != NULL && is_message_type (header->type), NULL);
  g_return_val_if_fail (type != NULL && body != NULL, NULL);
  if (!check_protocol (protocol, error))
    return NULL;

  gboolean compact = protocol == RW_PROTOCOL_COMPACT;
  RwOutput output;
  guint8 *cursor = rw_output_open (&output, limits);
  output.max_bytes = G_MAXSIZE;
  output.depth_left = MAX (output.depth_left, RW_DEFAULT_MAX_DEPTH);
  output.gaps = gaps;
  if (protocol == RW_PROTOCOL_APACHE_JSON)
    return rw_output_close (&output, write_json_message (&output, cursor, header, type, body),
                            error);
  if (cursor != NULL)
    cursor = write_header (&output, compact, cursor, header);
  if (cursor != NULL)
    cursor = rw_thrift_encode (&output, compact, cursor, type, body);
  return rw_output_close (&output, cursor, error);
}

GBytes *
rw_encode_message (const RwMessageHeader *header, const RwDescriptor *type, gconstpointer body,
                   RwProtocol protocol, GError **error)
{
  return rw_encode_message_with_gaps (header, type, body, protocol, NULL, NULL, error);
}

static gboolean
store_type (RwReader *self, const guint8 *cursor, guint type, RwMessageHeader *header)
{
  header->type = type;
  if (is_message_type (type))
    return TRUE;
  (void) rw_reader_fail (self, cursor, "message type %u is unknown", type);
  return FALSE;
}

static const guint8 *
read_compact_header (RwReader *self, const guint8 *cursor, RwMessageHeader *header)
{
  if (!rw_reader_has (self, cursor, 2))
    return NULL;
  if (cursor[0] != RW_COMPACT_PROTOCOL_ID)
    return rw_reader_fail (self, cursor, "not the compact protocol: the first byte is 0x%02x",
                           cursor[0]);
  guint version = cursor[1] & ((1 << COMPACT_VERSION_BITS) - 1);
  if (version != COMPACT_VERSION)
    return rw_reader_fail (self, cursor + 1, "compact protocol version %u is unknown", version);
  if (!store_type (self, cursor + 1, cursor[1] >> COMPACT_VERSION_BITS, header))
    return NULL;

  guint64 sequence_id;
  cursor = rw_read_varint (self, cursor + 2, 32, &sequence_id);
  header->sequence_id = (gint32) sequence_id;
  return cursor != NULL ? rw_read_string (self, TRUE, cursor, &header->name) : NULL;
}

static const guint8 *
read_strict_name_and_type (RwReader *self, const guint8 *cursor, RwMessageHeader *header)
{
  guint version = cursor[0] << 8 | cursor[1];
  if (version != BINARY_VERSION)
    return rw_reader_fail (self, cursor, "not the binary protocol: its version is 0x%04x", version);
  if (!store_type (self, cursor + 3, cursor[3], header))
    return NULL;
  return rw_read_string (self, FALSE, cursor + 4, &header->name);
}

static const guint8 *
read_old_name_and_type (RwReader *self, const guint8 *cursor, RwMessageHeader *header)
{
  cursor = rw_read_string (self, FALSE, cursor, &header->name);
  if (cursor == NULL || !rw_reader_has (self, cursor, 1)
      || !store_type (self, cursor, *cursor, header))
    return NULL;
  return cursor + 1;
}

static const guint8 *
read_binary_header (RwReader *self, const guint8 *cursor, RwMessageHeader *header)
{
  if (!rw_reader_has (self, cursor, 4))
    return NULL;
  cursor = *cursor >= 0x80 ? read_strict_name_and_type (self, cursor, header)
                           : read_old_name_and_type (self, cursor, header);
  if (cursor == NULL)
    return NULL;
  return rw_read_number (self, FALSE, cursor, RW_KIND_I32, 4, &header->sequence_id);
}

static const guint8 *
read_json_item (RwReader *self, const guint8 *cursor, const RwDescriptor *type, gpointer value)
{
  return rw_apache_json_expect (self, rw_apache_json_read_scalar (self, cursor, type, value), ',');
}

static const guint8 *
read_json_header (RwReader *self, const guint8 *start, RwMessageHeader *header)
{
  gint32 version = 0, type = 0;
  const guint8 *cursor = rw_apache_json_expect (self, start, '[');
  cursor = read_json_item (self, cursor, &rw_i32_descriptor, &version);
  if (cursor != NULL && version != JSON_VERSION)
    return rw_reader_fail (self, start, "JSON protocol version %d is unknown", version);

  const guint8 *type_start = read_json_item (self, cursor, &rw_string_descriptor, &header->name);
  cursor = read_json_item (self, type_start, &rw_i32_descriptor, &type);
  if (cursor == NULL || !store_type (self, type_start, type, header))
    return NULL;
  return read_json_item (self, cursor, &rw_i32_descriptor, &header->sequence_id);
}

static const guint8 *
read_header (RwReader *self, RwProtocol protocol, RwMessageHeader *header)
{
  if (protocol == RW_PROTOCOL_APACHE_JSON)
    return read_json_header (self, self->start, header);
  return protocol == RW_PROTOCOL_COMPACT ? read_compact_header (self, self->start, header)
                                         : read_binary_header (self, self->start, header);
}

gboolean
rw_decode_message_header (gconstpointer data, gsize size, RwProtocol protocol, RwArena *arena,
                          RwMessageHeader *header, gsize *header_size, GError **error)
{
  g_return_val_if_fail (data != NULL || size == 0, FALSE);
  g_return_val_if_fail (arena != NULL && header != NULL && header_size != NULL, FALSE);
  if (!check_protocol (protocol, error))
    return FALSE;

  RwReader reader = rw_reader_make (rw_builder_make (arena, G_MAXSIZE, 0), data, size);
  const guint8 *cursor = read_header (&reader, protocol, header);
  if (cursor == NULL)
    {
      rw_reader_propagate (&reader, error);
      return rw_fail_in (error, "message header: ");
    }
  *header_size = cursor - reader.start;
  return TRUE;
}

RwProtocol
rw_message_guess_protocol (RwBinary message)
{
  guint8 first = message.length > 0 ? message.data[0] : 0;
  if (first == '[')
    return RW_PROTOCOL_APACHE_JSON;
  return first == RW_COMPACT_PROTOCOL_ID ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY;
}

gboolean
rw_message_measure_header (RwBinary start, RwProtocol protocol, gsize *size, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwReader reader = rw_reader_make (rw_builder_make (arena, G_MAXSIZE, 0), start.data,
                                    MIN (start.length, RW_MAX_MESSAGE_HEADER_BYTES));
  const guint8 *end = read_header (&reader, protocol, &(RwMessageHeader){ 0 });
  *size = end != NULL ? end - reader.start : 0;
  if (end != NULL)
    return TRUE;

  gboolean needs_more = reader.needed != 0 && reader.needed <= RW_MAX_MESSAGE_HEADER_BYTES;
  rw_reader_propagate_prefix (&reader, RW_MAX_MESSAGE_HEADER_BYTES, needs_more ? NULL : error);
  return needs_more || rw_fail_in (error, "message header: ");
}

static gint16
find_nonzero_json_field (RwReader *self)
{
  g_autoptr (RwScanner) scanner
      = rw_scanner_new (NULL, RW_PROTOCOL_APACHE_JSON, &(RwLimits){ .max_bytes = G_MAXSIZE });
  const guint8 *cursor = rw_apache_json_expect (self, self->start, '{');
  for (;;)
    {
      gint16 id = 0;
      gsize size;
      cursor = rw_apache_json_read_scalar (self, cursor, &rw_i16_descriptor, &id);
      cursor = rw_apache_json_expect (self, cursor, ':');
      if (cursor == NULL || id != 0
          || !rw_scanner_scan (scanner, cursor, self->end - cursor, &size, NULL))
        return id;
      cursor = rw_apache_json_expect (self, cursor + size, ',');
    }
}

static gint16
find_nonzero_thrift_field (RwReader *self, gboolean compact)
{
  RwKind kind;
  RwFieldHeader field = { 0 };
  const guint8 *cursor = rw_read_field_header (self, compact, self->start, &field);
  while (cursor != NULL && field.code != RW_THRIFT_STOP && field.id == 0
         && (cursor = rw_skip_field (self, compact, cursor, field.code, &kind)) != NULL)
    cursor = rw_read_field_header (self, compact, cursor, &field);
  return field.id;
}

gint16
rw_message_find_nonzero_field (RwBinary body, RwProtocol protocol)
{
  RwReader reader
      = rw_reader_make (rw_builder_make (NULL, 0, RW_LARGEST_MAX_DEPTH), body.data, body.length);
  gint16 id;
  if (protocol == RW_PROTOCOL_APACHE_JSON)
    id = find_nonzero_json_field (&reader);
  else
    id = find_nonzero_thrift_field (&reader, protocol == RW_PROTOCOL_COMPACT);

  /* In JSON, the closing brace ends the search as a fault. */
  if (reader.failed_at != NULL)
    rw_reader_propagate (&reader, NULL);
  return id;
}

gpointer
rw_decode_message_body (const RwDescriptor *type, gconstpointer data, gsize size,
                        RwProtocol protocol, const RwLimits *limits, RwArena *arena, GError **error)
{
  if (protocol == RW_PROTOCOL_APACHE_JSON)
    {
      const char *text = data;
      while (size > 0 && g_ascii_isspace (text[size - 1]))
        size--;
      if (size == 0 || text[--size] != ']')
        return rw_fail_null (error, RW_ERROR_MALFORMED, "the message does not end with ']'");
    }
  return rw_decode (type, data, size, protocol, limits, arena, error);
}
