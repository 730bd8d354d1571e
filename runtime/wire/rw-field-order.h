/* Thrift fields are written by id, whatever order declares them. */
#pragma once

#include "runtime/wire/rw-value.h"

/* What one walk has learnt of its structs. It starts as zeros. */
typedef struct
{
  const RwDescriptor *last_ordered; /* the last struct found to declare its fields in id order */
  GHashTable *sorted_fields;        /* for the other structs: a copy of their fields, by id */
} RwFieldOrder;

const RwField *rw_field_order_sort (RwFieldOrder *self, const RwDescriptor *type);

/* @type's fields by id, valid until @self is cleared. */
RW_INLINE const RwField *
rw_field_order_get (RwFieldOrder *self, const RwDescriptor *type)
{
  if (type == self->last_ordered)
    return type->fields;
  for (guint32 i = 1; i < type->n_fields; i++)
    if (type->fields[i - 1].id > type->fields[i].id)
      return rw_field_order_sort (self, type);
  self->last_ordered = type;
  return type->fields;
}

static inline void
rw_field_order_clear (RwFieldOrder *self)
{
  g_clear_pointer (&self->sorted_fields, g_hash_table_unref);
}
