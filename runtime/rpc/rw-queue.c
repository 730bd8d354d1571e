#include "runtime/rpc/rw-queue.h"

#include "runtime/wire/rw-fail.h"

void
rw_queue_clear (RwQueue *self)
{
  g_free (self->data);
  *self = (RwQueue){ 0 };
}

guint8 *
rw_queue_reserve (RwQueue *self, gsize size, GError **error)
{
  gsize length = self->end - self->start;
  if (size > rw_queue_get_room (self) && self->start > 0)
    {
      memmove (self->data, self->data + self->start, length);
      self->start = 0;
      self->end = length;
    }
  if (size <= rw_queue_get_room (self) && self->data != NULL)
    return self->data + self->end;

  gsize capacity = length + MAX (MAX (size, length), 1);
  guint8 *data = g_try_realloc (self->data, capacity);
  if (data == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for a message of %zu bytes",
                         length + size);
  self->data = data;
  self->capacity = capacity;
  return data + self->end;
}

gboolean
rw_queue_append (RwQueue *self, RwBinary bytes, GError **error)
{
  guint8 *room = rw_queue_reserve (self, bytes.length, error);
  if (room == NULL)
    return FALSE;
  memcpy (room, bytes.data, bytes.length);
  self->end += bytes.length;
  return TRUE;
}
