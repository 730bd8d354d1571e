/* Bytes that are added at one end and taken from the other. It reports a failed allocation, where
 * GByteArray would abort. All zeros is an empty queue. */
#pragma once

#include <recwire/rw-descriptor.h>

typedef struct
{
  guint8 *data;
  gsize start, end, capacity;
} RwQueue;

void rw_queue_clear (RwQueue *self);

/* Makes room for at least @size bytes, which may move those that are there. Whoever fills the room
 * adds to `end`.
 * Returns: (nullable): the room, whose size rw_queue_get_room() gives. */
guint8 *rw_queue_reserve (RwQueue *self, gsize size, GError **error);

gboolean rw_queue_append (RwQueue *self, RwBinary bytes, GError **error);

static inline gsize
rw_queue_get_room (const RwQueue *self)
{
  return self->capacity - self->end;
}

/* Its `data` is never NULL. */
static inline RwBinary
rw_queue_peek (const RwQueue *self)
{
  return (RwBinary){ self->data != NULL ? self->data + self->start : (const guint8 *) "",
                     self->end - self->start };
}

/* The bytes stay where they are until more are added. */
static inline void
rw_queue_drop (RwQueue *self, gsize size)
{
  self->start += size;
  if (self->start == self->end)
    self->start = self->end = 0;
}

static inline void
rw_queue_drop_all (RwQueue *self)
{
  self->start = self->end = 0;
}

/* Frees its memory, if it is empty. */
static inline void
rw_queue_trim (RwQueue *self)
{
  if (self->start == self->end)
    rw_queue_clear (self);
}

/* The first @size of @bytes, or all if there are fewer. */
static inline RwBinary
rw_binary_head (RwBinary bytes, gsize size)
{
  return (RwBinary){ bytes.data, MIN (bytes.length, size) };
}

static inline RwBinary
rw_binary_after (RwBinary bytes, gsize size)
{
  return (RwBinary){ bytes.data + size, bytes.length - size };
}
