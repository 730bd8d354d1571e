#include "runtime/bridge/rw-bridge.h"

typedef struct
{
  ThriftTransportClass parent;
} RwThriftBufferClass;

G_DEFINE_FINAL_TYPE (RwThriftBuffer, rw_thrift_buffer, THRIFT_TYPE_TRANSPORT)

static gsize
count_unread (ThriftTransport *transport)
{
  const RwThriftBuffer *self = (RwThriftBuffer *) transport;
  return self->end - self->next;
}

static gboolean
check_available (ThriftTransport *transport, glong size, GError **error)
{
  return size <= (glong) count_unread (transport)
         || rw_fail (error, RW_ERROR_MALFORMED, "the input is truncated" RW_AT_OFFSET,
                     rw_thrift_buffer_get_position ((RwThriftBuffer *) transport));
}

static gint32
read_all (ThriftTransport *transport, gpointer data, guint32 size, GError **error)
{
  RwThriftBuffer *self = (RwThriftBuffer *) transport;
  if (size > G_MAXINT32)
    {
      rw_set_error (error, RW_ERROR_LIMIT, "c_glib cannot read %u bytes at once", size);
      return -1;
    }
  if (!check_available (transport, size, error))
    return -1;
  if (size > 0)
    memcpy (data, self->next, size);
  self->next += size;
  return (gint32) size;
}

/* The end is an error, because c_glib's transports answer a read of nothing by trying again. */
static gint32
read_some (ThriftTransport *transport, gpointer data, guint32 size, GError **error)
{
  gsize most = CLAMP (count_unread (transport), 1, G_MAXINT32);
  return read_all (transport, data, MIN (size, most), error);
}

static gboolean
write_all (ThriftTransport *transport, gpointer data, guint32 size, GError **error)
{
  RwThriftBuffer *self = (RwThriftBuffer *) transport;
  if (size > self->max_output - self->n_written)
    return rw_fail (error, RW_ERROR_LIMIT, "the output would pass its limit of %zu bytes",
                    self->max_output);
  if (size == 0)
    return TRUE;

  RwOutput *output = &self->output;
  guint8 *cursor
      = output->start != NULL ? output->start + self->n_written : rw_output_open (output, NULL);
  if (cursor == NULL || (cursor = rw_output_reserve (output, cursor, size)) == NULL)
    {
      rw_fault_propagate (&output->fault, error);
      return FALSE;
    }
  memcpy (cursor, data, size);
  self->n_written += size;
  return TRUE;
}

static gboolean
peek (ThriftTransport *transport, G_GNUC_UNUSED GError **error)
{
  return count_unread (transport) > 0;
}

static gboolean
is_open (G_GNUC_UNUSED ThriftTransport *transport)
{
  return TRUE;
}

static gboolean
do_nothing (G_GNUC_UNUSED ThriftTransport *transport, G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static void
finalize (GObject *object)
{
  RwThriftBuffer *self = (RwThriftBuffer *) object;
  g_clear_pointer (&self->input, g_bytes_unref);
  g_free (self->output.start);
  G_OBJECT_CLASS (rw_thrift_buffer_parent_class)->finalize (object);
}

static void
rw_thrift_buffer_class_init (RwThriftBufferClass *buffer_class)
{
  G_OBJECT_CLASS (buffer_class)->finalize = finalize;

  ThriftTransportClass *transport = &buffer_class->parent;
  transport->is_open = is_open;
  transport->peek = peek;
  transport->open = do_nothing;
  transport->close = do_nothing;
  transport->read = read_some;
  transport->read_all = read_all;
  transport->read_end = do_nothing;
  transport->write = write_all;
  transport->write_end = do_nothing;
  transport->flush = do_nothing;
  transport->checkReadBytesAvailable = check_available;
}

static void
rw_thrift_buffer_init (RwThriftBuffer *self)
{
  self->start = self->next = self->end = (const guint8 *) "";
  self->max_output = (gsize) DEFAULT_MAX_MESSAGE_SIZE;
}

RwThriftBuffer *
rw_thrift_buffer_new (GBytes *input, gsize max_output)
{
  RwThriftBuffer *self = g_object_new (RW_TYPE_THRIFT_BUFFER, NULL);
  if (input != NULL && g_bytes_get_size (input) > 0)
    {
      self->input = g_bytes_ref (input);
      self->start = self->next = g_bytes_get_data (input, NULL);
      self->end = self->start + g_bytes_get_size (input);
    }
  if (max_output > 0)
    self->max_output = max_output;
  return self;
}

gsize
rw_thrift_buffer_get_position (RwThriftBuffer *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->next - self->start;
}

GBytes *
rw_thrift_buffer_take_output (RwThriftBuffer *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  GBytes *output = g_bytes_new_take (self->output.start, self->n_written);
  self->output = (RwOutput){ 0 };
  self->n_written = 0;
  return output;
}
