/* A deep copy: copy the bytes, then replace each pointer in them with one to a copy. */
#include "runtime/wire/rw-kept.h"

#include <recwire/rw-codec.h>

static gboolean detach (RwBuilder *self, const RwDescriptor *type, gpointer value);

static guint8 *
copy_array (RwBuilder *self, const RwDescriptor *type, gconstpointer items, gsize length)
{
  if (!rw_check_span (items, length, &self->fault))
    return NULL;
  guint8 *copy = rw_builder_take (self, length, type->size);
  if (copy != NULL && length > 0)
    memcpy (copy, items, length * type->size);
  return copy;
}

static guint8 *
copy_value (RwBuilder *self, const RwDescriptor *type, gconstpointer value)
{
  guint8 *copy = copy_array (self, type, value, 1);
  return copy != NULL && detach (self, type, copy) ? copy : NULL;
}

static gboolean
detach_elements (RwBuilder *self, const RwDescriptor *type, guint8 **items, gsize length)
{
  *items = copy_array (self, type, *items, length);
  if (*items == NULL)
    return FALSE;

  gboolean may_hold_pointers = type->kind > RW_KIND_DOUBLE;
  for (gsize i = 0; may_hold_pointers && i < length; i++)
    if (!detach (self, type, *items + i * type->size))
      return rw_fault_in (&self->fault, "[%zu]", i);
  return TRUE;
}

static gboolean
detach_string (RwBuilder *self, RwString *string)
{
  if (!rw_check_span (string->data, string->length, &self->fault))
    return FALSE;
  char *copy = rw_builder_take (self, MIN (string->length, G_MAXSSIZE) + 1, 1);
  if (copy == NULL)
    return FALSE;
  if (string->length > 0)
    memcpy (copy, string->data, string->length);
  copy[string->length] = '\0';
  string->data = copy;
  return TRUE;
}

static gboolean
detach_bytes (RwBuilder *self, RwBinary *bytes)
{
  bytes->data = copy_array (self, &rw_i8_descriptor, bytes->data, bytes->length);
  return bytes->data != NULL;
}

/* An unset field may hold anything, so it goes back to what a decoder would leave there. */
static void
reset_field (const RwDescriptor *type, const RwField *field, guint8 *owner)
{
  if (type->defaults != NULL && type->kind == RW_KIND_STRUCT)
    memcpy (owner + field->offset, (const guint8 *) type->defaults + field->offset,
            field->type->size);
  else
    memset (owner + field->offset, 0, field->type->size);
  rw_field_fill_empty_string (field, owner);
}

static gboolean
detach_field (RwBuilder *self, const RwDescriptor *type, const RwField *field, guint8 *owner)
{
  if (rw_field_is_still_absent (type, field, owner))
    return TRUE; /* its default is a constant, and a copy would count as a change */

  gconstpointer value = rw_field_get (field, owner);
  if (rw_field_is_pointer (field))
    return value == NULL
           || (*(gpointer *) (owner + field->offset) = copy_value (self, field->type, value))
                  != NULL;
  if (field->flags & RW_FIELD_SET_IF_TRUE)
    owner[field->has_offset] = value != NULL;
  if (value != NULL)
    return detach (self, field->type, owner + field->offset);
  reset_field (type, field, owner);
  return TRUE;
}

static gboolean
detach_children (RwBuilder *self, const RwDescriptor *type, gpointer value)
{
  if (type->kind == RW_KIND_MAP)
    {
      RwAnyMap *map = value;
      return detach_elements (self, type->key, &map->keys, map->length)
             && detach_elements (self, type->element, &map->values, map->length);
    }
  if (!rw_kind_has_fields (type->kind))
    {
      RwAnyList *list = value;
      return detach_elements (self, type->element, &list->items, list->length);
    }

  for (guint32 i = 0; i < type->n_fields; i++)
    if (!detach_field (self, type, &type->fields[i], value))
      return rw_fault_in (&self->fault, ".%s", type->fields[i].name);
  RwKept *kept = rw_kept_of (type, value);
  if (kept == NULL)
    return TRUE;
  self->depth_left += RW_KEPT_DEPTH;
  gboolean is_done = detach (self, &rw_kept_descriptor, kept);
  self->depth_left -= RW_KEPT_DEPTH;
  return is_done;
}

static gboolean
detach (RwBuilder *self, const RwDescriptor *type, gpointer value)
{
  if (type->kind == RW_KIND_STRING)
    return detach_string (self, value);
  if (type->kind == RW_KIND_BINARY)
    return detach_bytes (self, value);
  if (!rw_kind_is_nested (type->kind))
    return TRUE;

  if (!rw_descend (&self->depth_left, &self->fault) || !detach_children (self, type, value))
    return FALSE;
  self->depth_left++;
  return TRUE;
}

gpointer
rw_copy (const RwDescriptor *type, gconstpointer value, RwArena *arena, GError **error)
{
  g_return_val_if_fail (type != NULL && value != NULL && arena != NULL, NULL);

  RwBuilder builder = rw_builder_make (arena, G_MAXSIZE, RW_LARGEST_MAX_DEPTH);
  gpointer copy = copy_value (&builder, type, value);
  if (copy == NULL)
    rw_fault_propagate (&builder.fault, error);
  return copy;
}
