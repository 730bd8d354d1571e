/* Apache's c_glib, on the cheapest transport that can be written: its own ThriftMemoryBuffer takes
 * quadratic time to read. One output buffer serves every encode. */
#include "contender.h"
#include "footer_footer_types.h"
#include "recwire_batch_types.h"
#include "recwire_modules_types.h"

#include <string.h>
#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

typedef struct
{
  ThriftTransport parent;
  guint8 *next;
  const guint8 *end;
} SpanTransport;

typedef struct
{
  const Input *input;
  SpanTransport *transport;
  ThriftProtocol *protocol;
  ThriftStruct *value;
  guint8 *output;
} State;

static guint8 *
span_advance (ThriftTransport *transport, guint32 size)
{
  SpanTransport *self = (SpanTransport *) transport;
  if (size > self->end - self->next)
    g_error ("c_glib went past the end of the message");
  self->next += size;
  return self->next - size;
}

static gint32
span_read (ThriftTransport *self, gpointer data, guint32 size, G_GNUC_UNUSED GError **error)
{
  memcpy (data, span_advance (self, size), size);
  return (gint32) size;
}

static gboolean
span_write (ThriftTransport *self, gpointer data, guint32 size, G_GNUC_UNUSED GError **error)
{
  memcpy (span_advance (self, size), data, size);
  return TRUE;
}

static gboolean
span_allow (G_GNUC_UNUSED ThriftTransport *self, G_GNUC_UNUSED glong size,
            G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static void
span_class_init (gpointer type_class, G_GNUC_UNUSED gpointer data)
{
  ThriftTransportClass *transport_class = type_class;
  transport_class->read = span_read;
  transport_class->read_all = span_read;
  transport_class->write = span_write;
  transport_class->checkReadBytesAvailable = span_allow;
}

static SpanTransport *
span_transport_new (void)
{
  static GType type;
  if (type == G_TYPE_INVALID)
    type = g_type_register_static_simple (THRIFT_TYPE_TRANSPORT, "SpanTransport",
                                          sizeof (ThriftTransportClass), span_class_init,
                                          sizeof (SpanTransport), NULL, 0);
  return g_object_new (type, NULL);
}

static void
rewind_to (const State *self, const guint8 *data)
{
  self->transport->next = (guint8 *) data;
  self->transport->end = data + self->input->size;
}

static ThriftStruct *
read_value (const State *self)
{
  GType types[N_MESSAGES] = { RECWIRE_TYPE_EBC_CONFIG, RECWIRE_TYPE_BATCH, FOOTER_TYPE_FILE };
  ThriftStruct *value = g_object_new (types[self->input->message], NULL);
  GError *error = NULL;
  rewind_to (self, self->input->data);
  if (thrift_struct_read (value, self->protocol, &error) < 0)
    g_error ("c_glib: %s", error->message);
  return value;
}

static gpointer
state_open (const Input *input)
{
  State *self = g_new0 (State, 1);
  self->input = input;
  self->transport = span_transport_new ();
  self->protocol
      = g_object_new (input->compact ? THRIFT_TYPE_COMPACT_PROTOCOL : THRIFT_TYPE_BINARY_PROTOCOL,
                      "transport", self->transport, NULL);
  self->output = g_malloc (input->size);
  self->value = read_value (self);
  return self;
}

static const guint8 *
state_encode (gpointer state, gsize *size)
{
  State *self = state;
  GError *error = NULL;
  rewind_to (self, self->output);
  if (thrift_struct_write (self->value, self->protocol, &error) < 0)
    g_error ("c_glib: %s", error->message);
  *size = self->transport->next - self->output;
  return self->output;
}

static void
state_decode (gpointer state)
{
  g_object_unref (read_value (state));
}

static void
state_close (gpointer state)
{
  State *self = state;
  g_object_unref (self->value);
  g_object_unref (self->protocol);
  g_object_unref (self->transport);
  g_free (self->output);
  g_free (self);
}

const Contender apache_c_glib_contender
    = { "c_glib", state_open, state_encode, state_decode, state_close };
