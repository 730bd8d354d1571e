/* Subclasses of Apache's binary and compact protocols, whose reading is an RwBoundedReader's. */
#include "runtime/bridge/rw-bounded-reader.h"
#include "runtime/bridge/rw-buffer-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-message.h"

#include <recwire/rw-thrift-protocol.h>
#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

/* An instance of either subclass. */
typedef struct
{
  union
  {
    ThriftBinaryProtocol binary;
    ThriftCompactProtocol compact;
  } parent;
  RwBoundedReader reader;
} BoundedProtocol;

static RwBoundedReader *
get_reader (ThriftProtocol *protocol)
{
  return &((BoundedProtocol *) protocol)->reader;
}

static RwThriftBuffer *
get_buffer (ThriftProtocol *protocol)
{
  return (RwThriftBuffer *) protocol->transport;
}

/* Moves the buffer to @cursor and gives the distance, as c_glib's calls do, or reports a fault. */
static gint32
finish (ThriftProtocol *protocol, const guint8 *cursor, GError **error)
{
  if (cursor == NULL)
    {
      rw_reader_propagate (&get_reader (protocol)->reader, error);
      return -1;
    }
  RwThriftBuffer *buffer = get_buffer (protocol);
  gint32 distance = (gint32) (cursor - buffer->next);
  buffer->next = cursor;
  return distance;
}

/* Runs one of rw-bounded-reader.h's functions where the buffer stands. */
#define STEP(protocol, error, function, ...)                                                    \
  finish (protocol, function (get_reader (protocol), get_buffer (protocol)->next, __VA_ARGS__), \
          error)

static gint32
read_message_begin (ThriftProtocol *protocol, char **name, ThriftMessageType *type,
                    gint32 *sequence_id, GError **error)
{
  RwBoundedReader *reader = get_reader (protocol);
  const RwThriftBuffer *buffer = get_buffer (protocol);
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwMessageHeader header;
  gsize size;

  *name = NULL;
  if (!rw_decode_message_header (buffer->next, buffer->end - buffer->next,
                                 reader->compact ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY, arena,
                                 &header, &size, error))
    return -1;
  if (strlen (header.name.data) != header.name.length)
    return finish (protocol,
                   rw_reader_fail (&reader->reader, buffer->next, "method name: " RW_NUL_IN_STRING),
                   error);

  *name = g_try_malloc (header.name.length + 1);
  if (*name == NULL)
    {
      rw_set_error (error, RW_ERROR_NO_MEMORY, "no memory for the method's name");
      return -1;
    }
  memcpy (*name, header.name.data, header.name.length + 1);
  *type = (ThriftMessageType) header.type;
  *sequence_id = header.sequence_id;
  return finish (protocol, buffer->next + size, error);
}

static gint32
read_struct_begin (ThriftProtocol *protocol, char **name, GError **error)
{
  *name = NULL;
  return finish (protocol,
                 rw_bounded_begin_struct (get_reader (protocol), get_buffer (protocol)->next),
                 error);
}

static gint32
read_field_begin (ThriftProtocol *protocol, G_GNUC_UNUSED char **name, ThriftType *type, gint16 *id,
                  GError **error)
{
  return STEP (protocol, error, rw_bounded_begin_field, type, id);
}

static gint32
read_map_begin (ThriftProtocol *protocol, ThriftType *key, ThriftType *element, guint32 *length,
                GError **error)
{
  return STEP (protocol, error, rw_bounded_begin_container, RW_KIND_MAP, key, element, length);
}

static gint32
read_list_begin (ThriftProtocol *protocol, ThriftType *element, guint32 *length, GError **error)
{
  return STEP (protocol, error, rw_bounded_begin_container, RW_KIND_LIST, NULL, element, length);
}

static gint32
read_set_begin (ThriftProtocol *protocol, ThriftType *element, guint32 *length, GError **error)
{
  return STEP (protocol, error, rw_bounded_begin_container, RW_KIND_SET, NULL, element, length);
}

static gint32
read_end (ThriftProtocol *protocol, G_GNUC_UNUSED GError **error)
{
  rw_bounded_end (get_reader (protocol));
  return 0;
}

static gint32
read_bool (ThriftProtocol *protocol, gboolean *value, GError **error)
{
  bool truth = false;
  gint32 result = STEP (protocol, error, rw_bounded_read_scalar, RW_KIND_BOOL, &truth);
  *value = truth;
  return result;
}

static gint32
read_byte (ThriftProtocol *protocol, gint8 *value, GError **error)
{
  return STEP (protocol, error, rw_bounded_read_scalar, RW_KIND_I8, value);
}

static gint32
read_i16 (ThriftProtocol *protocol, gint16 *value, GError **error)
{
  return STEP (protocol, error, rw_bounded_read_scalar, RW_KIND_I16, value);
}

static gint32
read_i32 (ThriftProtocol *protocol, gint32 *value, GError **error)
{
  return STEP (protocol, error, rw_bounded_read_scalar, RW_KIND_I32, value);
}

static gint32
read_i64 (ThriftProtocol *protocol, gint64 *value, GError **error)
{
  return STEP (protocol, error, rw_bounded_read_scalar, RW_KIND_I64, value);
}

static gint32
read_double (ThriftProtocol *protocol, double *value, GError **error)
{
  return STEP (protocol, error, rw_bounded_read_scalar, RW_KIND_DOUBLE, value);
}

static gint32
read_string (ThriftProtocol *protocol, char **string, GError **error)
{
  gpointer copy = NULL;
  guint32 length;
  gint32 result = STEP (protocol, error, rw_bounded_read_bytes, RW_KIND_STRING, &copy, &length);
  *string = copy;
  return result;
}

static gint32
read_binary (ThriftProtocol *protocol, gpointer *data, guint32 *length, GError **error)
{
  /* thrift_protocol_skip() frees @data even after a failure. */
  *data = NULL;
  *length = 0;
  return STEP (protocol, error, rw_bounded_read_bytes, RW_KIND_BINARY, data, length);
}

static void
finalize (GObject *object)
{
  ThriftProtocol *protocol = THRIFT_PROTOCOL (object);
  rw_bridge_drop_open_structs (protocol, 0);
  rw_bounded_reader_clear (get_reader (protocol));

  GObjectClass *parent_class = g_type_class_peek_parent (G_OBJECT_GET_CLASS (object));
  parent_class->finalize (object);
}

static void
class_init (gpointer type_class, G_GNUC_UNUSED gpointer data)
{
  G_OBJECT_CLASS (type_class)->finalize = finalize;

  ThriftProtocolClass *protocol = type_class;
  protocol->read_message_begin = read_message_begin;
  protocol->read_struct_begin = read_struct_begin;
  protocol->read_struct_end = read_end;
  protocol->read_field_begin = read_field_begin;
  protocol->read_map_begin = read_map_begin;
  protocol->read_map_end = read_end;
  protocol->read_list_begin = read_list_begin;
  protocol->read_list_end = read_end;
  protocol->read_set_begin = read_set_begin;
  protocol->read_set_end = read_end;
  protocol->read_bool = read_bool;
  protocol->read_byte = read_byte;
  protocol->read_i16 = read_i16;
  protocol->read_i32 = read_i32;
  protocol->read_i64 = read_i64;
  protocol->read_double = read_double;
  protocol->read_string = read_string;
  protocol->read_binary = read_binary;
}

static GType
register_subclass (GType parent, const char *name)
{
  GTypeQuery query;
  g_type_query (parent, &query);
  return g_type_register_static_simple (parent, name, query.class_size, class_init,
                                        sizeof (BoundedProtocol), NULL, G_TYPE_FLAG_FINAL);
}

static GType
get_type (gboolean compact)
{
  static gsize registered;
  static GType binary_type, compact_type;
  if (g_once_init_enter (&registered))
    {
      binary_type = register_subclass (THRIFT_TYPE_BINARY_PROTOCOL, "RwThriftBinaryProtocol");
      compact_type = register_subclass (THRIFT_TYPE_COMPACT_PROTOCOL, "RwThriftCompactProtocol");
      g_once_init_leave (&registered, TRUE);
    }
  return compact ? compact_type : binary_type;
}

ThriftProtocol *
rw_thrift_protocol_new (RwThriftBuffer *buffer, RwProtocol protocol, const RwLimits *limits,
                        GError **error)
{
  g_return_val_if_fail (G_TYPE_CHECK_INSTANCE_TYPE (buffer, RW_TYPE_THRIFT_BUFFER), NULL);
  if (protocol != RW_PROTOCOL_BINARY && protocol != RW_PROTOCOL_COMPACT)
    return rw_fail_null (error, RW_ERROR_UNSUPPORTED,
                         "c_glib has only the binary and compact protocols");

  RwLimits filled;
  rw_limits_read (limits, &filled);

  /* c_glib counts bytes in a gint32. */
  gsize size = buffer->end - buffer->start;
  if (!rw_limits_check_size (size, MIN (filled.max_bytes, G_MAXINT32), error))
    return NULL;

  gboolean compact = protocol == RW_PROTOCOL_COMPACT;
  ThriftProtocol *self = g_object_new (get_type (compact), "transport", buffer, NULL);
  rw_bounded_reader_init (get_reader (self), compact, buffer->start, size, filled.max_depth);
  return self;
}
