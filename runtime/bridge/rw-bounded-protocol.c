/* Subclasses of Apache's binary and compact protocols that read with rw_decode()'s reader, for a
 * caller that pulls one piece at a time and checks nothing. They keep what the decoder keeps on its
 * stack: which structs and containers are open. */
#include "runtime/bridge/rw-bridge.h"
#include "runtime/wire/rw-message.h"
#include "runtime/wire/rw-thrift-reader.h"

#include <recwire/rw-thrift-protocol.h>
#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

#define NUL_IN_STRING "the string holds a NUL, at which c_glib would cut it"

typedef struct
{
  const guint8 *start; /* of a struct; NULL for a container */
  RwFieldHeader field; /* a struct's latest */
  guint codes[2];      /* of a container's next element, and of the one after */
} Level;

/* An instance of either subclass. */
typedef struct
{
  union
  {
    ThriftProtocol protocol;
    ThriftBinaryProtocol binary;
    ThriftCompactProtocol compact;
  } parent;
  RwReader reader;
  gboolean compact;
  GArray *levels;     /* the open structs and containers, the innermost last */
  GHashTable *owners; /* for a depth and a field's id: the start of the last struct that had it */
} Protocol;

static RwThriftBuffer *
get_buffer (const Protocol *self)
{
  return (RwThriftBuffer *) self->parent.protocol.transport;
}

/* Moves the buffer to @cursor and gives the distance, as c_glib's calls do. NULL reports a fault.
 */
static gint32
finish (Protocol *self, const guint8 *cursor, GError **error)
{
  if (cursor == NULL)
    {
      rw_reader_propagate (&self->reader, error);
      return -1;
    }
  gint32 distance = (gint32) (cursor - get_buffer (self)->next);
  get_buffer (self)->next = cursor;
  return distance;
}

/* Runs @function where the buffer stands. It gives the cursor after what it read, or NULL. */
#define STEP(protocol, error, function, ...)                                                       \
  finish (                                                                                         \
      (Protocol *) (protocol),                                                                     \
      function ((Protocol *) (protocol), get_buffer ((Protocol *) (protocol))->next, __VA_ARGS__), \
      error)

static Level *
get_innermost (Protocol *self)
{
  guint depth = self->levels->len;
  return depth > 0 ? &g_array_index (self->levels, Level, depth - 1) : NULL;
}

/* Apache's generated code ignores the types that a container declares, and would misread it. */
static gboolean
expect (Protocol *self, const guint8 *cursor, RwKind kind)
{
  Level *level = get_innermost (self);
  if (level == NULL || level->start != NULL)
    return TRUE;

  guint code = level->codes[0];
  level->codes[0] = level->codes[1];
  level->codes[1] = code;
  if (rw_wire_code_is (self->compact, code, kind))
    return TRUE;
  (void) rw_reader_fail (&self->reader, cursor, RW_WRONG_ELEMENT_TYPE,
                         rw_wire_code_get_name (FALSE, rw_kind_to_thrift_type (kind)),
                         rw_wire_code_get_name (self->compact, code));
  return FALSE;
}

static const guint8 *
read_scalar (Protocol *self, const guint8 *cursor, RwKind kind, gpointer value)
{
  if (!expect (self, cursor, kind))
    return NULL;

  const Level *level = get_innermost (self);
  if (kind == RW_KIND_BOOL && self->compact && level != NULL && level->start != NULL)
    {
      *(bool *) value = level->field.code == RW_COMPACT_TRUE;
      return cursor;
    }
  if (kind == RW_KIND_BOOL)
    return rw_read_bool (&self->reader, self->compact, cursor, value);

  gsize size = MIN (rw_wire_type (FALSE, kind).smallest_size, sizeof (gint64));
  return rw_read_number (&self->reader, self->compact, cursor, kind, size, value);
}

/* Reads a binary, or a string that C can hold, into a NUL-terminated copy for g_free(). */
static const guint8 *
read_bytes (Protocol *self, const guint8 *cursor, RwKind kind, gpointer *copy, guint32 *length)
{
  RwReader *reader = &self->reader;
  gsize size;
  if (!expect (self, cursor, kind)
      || (cursor = rw_read_byte_count (reader, self->compact, cursor, &size)) == NULL)
    return NULL;

  if (kind == RW_KIND_STRING && !reader->builder.is_lenient
      && !rw_utf8_is_valid ((const char *) cursor, size))
    return rw_reader_fail (reader, cursor, RW_INVALID_UTF8);
  if (kind == RW_KIND_STRING && memchr (cursor, '\0', size) != NULL)
    return rw_reader_fail (reader, cursor, NUL_IN_STRING);

  guint8 *data = g_try_malloc (size + 1);
  if (data == NULL)
    {
      rw_fault_set (&reader->builder.fault, RW_ERROR_NO_MEMORY, "no memory for %zu bytes", size);
      return rw_reader_fail_at (reader, cursor);
    }
  data[size] = '\0';
  *copy = memcpy (data, cursor, size);
  *length = size;
  return cursor + size;
}

static gboolean
find_kind (Protocol *self, const guint8 *cursor, guint code, RwKind *kind)
{
  self->reader.failed_at = cursor;
  return rw_bridge_find_kind (self->compact, code, kind, &self->reader.builder.fault);
}

/* Apache's generated code hands the first value of a repeated binary field, a GByteArray, to
 * g_free(). It appends a repeated list to the first. */
static gboolean
is_repeated (Protocol *self, const Level *level)
{
  gpointer place = GUINT_TO_POINTER (self->levels->len << 16 | (guint16) level->field.id);
  gboolean was_seen = g_hash_table_lookup (self->owners, place) == level->start;
  g_hash_table_insert (self->owners, place, (gpointer) level->start);
  return was_seen;
}

static const guint8 *
begin_field (Protocol *self, const guint8 *cursor, ThriftType *type, gint16 *id)
{
  Level *level = get_innermost (self);
  if (level == NULL || level->start == NULL)
    return rw_reader_fail (&self->reader, cursor, "a field was read outside any struct");

  *type = T_STOP;
  *id = 0;
  const guint8 *next = rw_read_field_header (&self->reader, self->compact, cursor, &level->field);
  if (next == NULL || level->field.code == RW_THRIFT_STOP)
    return next;

  RwKind kind;
  if (!find_kind (self, cursor, level->field.code, &kind))
    return NULL;
  if (is_repeated (self, level))
    return rw_reader_fail (&self->reader, cursor, "field %d is repeated", level->field.id);
  *type = rw_kind_to_thrift_type (kind);
  *id = level->field.id;
  return next;
}

/* Checks a container's elements, or a map's keys, against its header from @start to @cursor. */
static gboolean
claim_elements (Protocol *self, const guint8 *start, const guint8 *cursor, guint code, gsize length,
                ThriftType *type)
{
  *type = T_STOP;
  if (code == RW_THRIFT_STOP && length == 0)
    return TRUE;

  RwKind kind;
  if (!find_kind (self, start, code, &kind))
    return FALSE;
  *type = rw_kind_to_thrift_type (kind);
  return rw_reader_claim (&self->reader, cursor, length,
                          rw_wire_type (self->compact, kind).smallest_size);
}

static gboolean
open_level (Protocol *self, const guint8 *cursor, Level level)
{
  if (!rw_reader_descend (&self->reader, cursor))
    return FALSE;
  g_array_append_val (self->levels, level);
  return TRUE;
}

/* Only a map has a @key. */
static const guint8 *
begin_container (Protocol *self, const guint8 *cursor, RwKind kind, ThriftType *key,
                 ThriftType *element, guint32 *length)
{
  if (!expect (self, cursor, kind))
    return NULL;

  RwContainerHeader header = { 0 };
  gboolean is_map = kind == RW_KIND_MAP;
  const guint8 *next = is_map ? rw_read_map_header (&self->reader, self->compact, cursor, &header)
                              : rw_read_list_header (&self->reader, self->compact, cursor, &header);
  if (next == NULL)
    return NULL;

  Level level
      = { .codes = { is_map ? header.key_code : header.element_code, header.element_code } };
  if (!open_level (self, cursor, level)
      || (is_map && !claim_elements (self, cursor, next, header.key_code, header.length, key))
      || !claim_elements (self, cursor, next, header.element_code, header.length, element))
    return NULL;
  *length = header.length;
  return next;
}

static gint32
read_message_begin (ThriftProtocol *protocol, char **name, ThriftMessageType *type,
                    gint32 *sequence_id, GError **error)
{
  Protocol *self = (Protocol *) protocol;
  const RwThriftBuffer *buffer = get_buffer (self);
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwMessageHeader header;
  gsize size;

  *name = NULL;
  if (!rw_decode_message_header (buffer->next, buffer->end - buffer->next,
                                 self->compact ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY, arena,
                                 &header, &size, error))
    return -1;
  if (strlen (header.name.data) != header.name.length)
    return finish (
        self, rw_reader_fail (&self->reader, buffer->next, "method name: " NUL_IN_STRING), error);

  *name = g_try_malloc (header.name.length + 1);
  if (*name == NULL)
    {
      rw_set_error (error, RW_ERROR_NO_MEMORY, "no memory for the method's name");
      return -1;
    }
  memcpy (*name, header.name.data, header.name.length + 1);
  *type = (ThriftMessageType) header.type;
  *sequence_id = header.sequence_id;
  return finish (self, buffer->next + size, error);
}

static gint32
read_struct_begin (ThriftProtocol *protocol, char **name, GError **error)
{
  Protocol *self = (Protocol *) protocol;
  const guint8 *start = get_buffer (self)->next;
  *name = NULL;
  gboolean ok
      = expect (self, start, RW_KIND_STRUCT) && open_level (self, start, (Level){ .start = start });
  return finish (self, ok ? start : NULL, error);
}

static gint32
read_field_begin (ThriftProtocol *protocol, G_GNUC_UNUSED char **name, ThriftType *type, gint16 *id,
                  GError **error)
{
  return STEP (protocol, error, begin_field, type, id);
}

static gint32
read_map_begin (ThriftProtocol *protocol, ThriftType *key, ThriftType *element, guint32 *length,
                GError **error)
{
  return STEP (protocol, error, begin_container, RW_KIND_MAP, key, element, length);
}

static gint32
read_list_begin (ThriftProtocol *protocol, ThriftType *element, guint32 *length, GError **error)
{
  return STEP (protocol, error, begin_container, RW_KIND_LIST, NULL, element, length);
}

static gint32
read_set_begin (ThriftProtocol *protocol, ThriftType *element, guint32 *length, GError **error)
{
  return STEP (protocol, error, begin_container, RW_KIND_SET, NULL, element, length);
}

static gint32
read_end (ThriftProtocol *protocol, G_GNUC_UNUSED GError **error)
{
  Protocol *self = (Protocol *) protocol;
  g_return_val_if_fail (self->levels->len > 0, 0);
  g_array_set_size (self->levels, self->levels->len - 1);
  self->reader.builder.depth_left++;
  return 0;
}

static gint32
read_bool (ThriftProtocol *protocol, gboolean *value, GError **error)
{
  bool truth = false;
  gint32 result = STEP (protocol, error, read_scalar, RW_KIND_BOOL, &truth);
  *value = truth;
  return result;
}

static gint32
read_byte (ThriftProtocol *protocol, gint8 *value, GError **error)
{
  return STEP (protocol, error, read_scalar, RW_KIND_I8, value);
}

static gint32
read_i16 (ThriftProtocol *protocol, gint16 *value, GError **error)
{
  return STEP (protocol, error, read_scalar, RW_KIND_I16, value);
}

static gint32
read_i32 (ThriftProtocol *protocol, gint32 *value, GError **error)
{
  return STEP (protocol, error, read_scalar, RW_KIND_I32, value);
}

static gint32
read_i64 (ThriftProtocol *protocol, gint64 *value, GError **error)
{
  return STEP (protocol, error, read_scalar, RW_KIND_I64, value);
}

static gint32
read_double (ThriftProtocol *protocol, double *value, GError **error)
{
  return STEP (protocol, error, read_scalar, RW_KIND_DOUBLE, value);
}

static gint32
read_string (ThriftProtocol *protocol, char **string, GError **error)
{
  gpointer copy = NULL;
  guint32 length;
  gint32 result = STEP (protocol, error, read_bytes, RW_KIND_STRING, &copy, &length);
  *string = copy;
  return result;
}

static gint32
read_binary (ThriftProtocol *protocol, gpointer *data, guint32 *length, GError **error)
{
  /* thrift_protocol_skip() frees @data even after a failure. */
  *data = NULL;
  *length = 0;
  return STEP (protocol, error, read_bytes, RW_KIND_BINARY, data, length);
}

static void
finalize (GObject *object)
{
  Protocol *self = (Protocol *) object;
  rw_bridge_drop_open_structs (&self->parent.protocol, 0);
  g_clear_pointer (&self->levels, g_array_unref);
  g_clear_pointer (&self->owners, g_hash_table_unref);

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
                                        sizeof (Protocol), NULL, G_TYPE_FLAG_FINAL);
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
  Protocol *self = g_object_new (get_type (compact), "transport", buffer, NULL);
  self->reader = rw_reader_make (rw_builder_make_within (NULL, &filled), buffer->start, size);
  self->compact = compact;
  self->levels = g_array_new (FALSE, FALSE, sizeof (Level));
  self->owners = g_hash_table_new (NULL, NULL);
  return &self->parent.protocol;
}
