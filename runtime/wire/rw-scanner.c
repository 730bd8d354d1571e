/* Finding where a value ends, while its bytes arrive. */
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-skip.h"

typedef struct
{
  gsize offset;
  gsize depth;
  gboolean is_in_string;
} JsonScan;

struct _RwScanner
{
  RwKind kind;
  RwProtocol protocol;
  RwLimits limits;
  gsize needed; /* with fewer bytes than this, the next step would fail again */
  union
  {
    RwSkip thrift;
    JsonScan json;
  };
};

RwScanner *
rw_scanner_new (const RwDescriptor *type, RwProtocol protocol, const RwLimits *limits)
{
  RwScanner *self = g_new (RwScanner, 1);
  self->kind = type != NULL ? type->kind : RW_KIND_STRUCT;
  self->protocol = protocol;
  rw_limits_read (limits, &self->limits);
  rw_scanner_reset (self);
  return self;
}

void
rw_scanner_free (RwScanner *self)
{
  g_free (self);
}

void
rw_scanner_reset (RwScanner *self)
{
  g_return_if_fail (self != NULL);

  self->needed = 1;
  if (rw_protocol_is_text (self->protocol))
    self->json = (JsonScan){ 0 };
  else
    rw_skip_begin (&self->thrift, 0, self->kind);
}

static gboolean
scan_thrift (RwScanner *self, const guint8 *data, gsize size, gsize *value_size, GError **error)
{
  gsize depth_left = self->limits.max_depth - self->thrift.depth;
  RwReader reader = rw_reader_make (rw_builder_make (NULL, 0, depth_left), data, size);
  reader.unclaimed = G_MAXSIZE; /* no memory is taken */

  const guint8 *end
      = rw_skip_resume (&self->thrift, &reader, self->protocol == RW_PROTOCOL_COMPACT);
  if (end != NULL)
    *value_size = end - data;
  else if (reader.needed != 0)
    {
      self->needed = reader.needed;
      g_clear_error (&reader.builder.fault.cause);
    }
  else
    {
      rw_skip_add_path (&self->thrift, &reader.builder.fault);
      rw_reader_propagate (&reader, error);
      return FALSE;
    }
  return TRUE;
}

/* Only brackets and quotes are followed. The decoder finds every other fault. */
static gboolean
scan_json (RwScanner *self, const guint8 *text, gsize size, gsize *value_size, GError **error)
{
  JsonScan *scan = &self->json;
  while (scan->offset < size)
    {
      guint8 byte = text[scan->offset++];
      if (scan->is_in_string)
        {
          scan->offset += byte == '\\';
          scan->is_in_string = byte != '"';
        }
      else if (byte == '[' || byte == '{')
        scan->depth++;
      else if (scan->depth == 0 && !g_ascii_isspace (byte)
               && !(scan->offset <= 3 && byte == (guint8) RW_BYTE_ORDER_MARK[scan->offset - 1]))
        return rw_fail (error, RW_ERROR_MALFORMED, "expected a JSON object or array" RW_AT_OFFSET,
                        scan->offset - 1);
      else if (byte == '"')
        scan->is_in_string = TRUE;
      else if ((byte == ']' || byte == '}') && --scan->depth == 0)
        {
          *value_size = scan->offset;
          return TRUE;
        }
    }
  self->needed = size + 1;
  return TRUE;
}

gboolean
rw_scanner_scan (RwScanner *self, gconstpointer data, gsize size, gsize *value_size, GError **error)
{
  g_return_val_if_fail (self != NULL && value_size != NULL, FALSE);
  g_return_val_if_fail (data != NULL || size == 0, FALSE);

  *value_size = 0;
  size = MIN (size, self->limits.max_bytes);
  if (size >= self->needed
      && !(rw_protocol_is_text (self->protocol) ? scan_json : scan_thrift) (self, data, size,
                                                                            value_size, error))
    return FALSE;
  if (*value_size == 0)
    return rw_limits_check_needed (self->needed, self->limits.max_bytes, error);
  rw_scanner_reset (self);
  return TRUE;
}
