#include "batch.rw.h"
#include "contender.h"
#include "footer.rw.h"
#include "modules.rw.h"

typedef struct
{
  const Input *input;
  const RwDescriptor *type;
  RwProtocol protocol;
  RwArena *arena;
  gpointer value;
  GBytes *encoded;
} State;

static gpointer
decode_into (const State *self, RwArena *arena)
{
  GError *error = NULL;
  gpointer value = rw_decode (self->type, self->input->data, self->input->size, self->protocol,
                              NULL, arena, &error);
  if (value == NULL)
    g_error ("recwire: %s", error->message);
  return value;
}

static gpointer
state_open (const Input *input)
{
  static const RwDescriptor *const types[N_MESSAGES]
      = { &rw_ebc_config_descriptor, &rw_batch_descriptor, &footer_file_descriptor };
  State *self = g_new0 (State, 1);
  self->input = input;
  self->type = types[input->message];
  self->protocol = input->compact ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY;
  self->arena = rw_arena_new ();
  self->value = decode_into (self, self->arena);
  return self;
}

static const guint8 *
state_encode (gpointer state, gsize *size)
{
  State *self = state;
  GError *error = NULL;
  g_clear_pointer (&self->encoded, g_bytes_unref);
  self->encoded = rw_encode (self->type, self->value, self->protocol, &error);
  if (self->encoded == NULL)
    g_error ("recwire: %s", error->message);
  return g_bytes_get_data (self->encoded, size);
}

static void
state_decode (gpointer state)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  decode_into (state, arena);
}

static void
state_close (gpointer state)
{
  State *self = state;
  g_clear_pointer (&self->encoded, g_bytes_unref);
  rw_arena_free (self->arena);
  g_free (self);
}

const Contender recwire_contender
    = { "recwire", state_open, state_encode, state_decode, state_close };
