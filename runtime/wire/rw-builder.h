/* Building a value in an arena, within limits: what the decoders share. */
#pragma once

#include "runtime/wire/rw-arena-private.h"
#include "runtime/wire/rw-bytes.h"

typedef struct
{
  RwArena *arena;
  gsize memory_left;
  gsize depth_left;
  gsize max_copy; /* a longer binary is borrowed from the input; 0 if none is */
  gboolean is_lenient;
  RwFault fault;
} RwBuilder;

/* Counts @count items of @size bytes against the limit on memory. @total is their size. */
RW_INLINE gboolean
rw_builder_charge (RwBuilder *self, gsize count, gsize size, gsize *total)
{
  if (G_UNLIKELY (!g_size_checked_mul (total, count, size) || *total > self->memory_left))
    return rw_fault (&self->fault, RW_ERROR_LIMIT,
                     "the value needs more memory than the limit allows");

  /* What is left stays a multiple of the alignment, so the padding always fits. */
  self->memory_left -= rw_arena_round_up (*total);
  return TRUE;
}

/* Takes @total bytes that are already charged and are not zeroed. Gives NULL after a fault. */
RW_INLINE gpointer
rw_builder_take_charged (RwBuilder *self, gsize total)
{
  gpointer memory = rw_arena_take (self->arena, total);
  if (G_UNLIKELY (memory == NULL))
    return rw_fault_null (&self->fault, RW_ERROR_NO_MEMORY, "no memory for %zu bytes", total);
  return memory;
}

/* @count items of @size bytes that are not zeroed, or NULL after a fault. */
RW_INLINE gpointer
rw_builder_take (RwBuilder *self, gsize count, gsize size)
{
  gsize total;
  if (G_UNLIKELY (!rw_builder_charge (self, count, size, &total)))
    return NULL;
  return rw_builder_take_charged (self, total);
}

/* Points @bytes, which are in the input, at a copy, unless they are long enough to borrow. */
RW_INLINE gboolean
rw_builder_hold (RwBuilder *self, RwBinary *bytes)
{
  if (self->max_copy != 0 && bytes->length > self->max_copy)
    return TRUE;
  guint8 *copy = rw_builder_take (self, bytes->length, 1);
  if (copy != NULL)
    bytes->data = rw_copy_bytes (copy, bytes->data, bytes->length);
  return copy != NULL;
}

static inline RwBuilder
rw_builder_make (RwArena *arena, gsize max_memory, gsize max_depth)
{
  return (RwBuilder){
    .arena = arena,
    .memory_left = max_memory & ~(RW_ARENA_ALIGNMENT - 1),
    .depth_left = max_depth,
  };
}

/* @limits has its defaults filled in. */
static inline RwBuilder
rw_builder_make_within (RwArena *arena, const RwLimits *limits)
{
  RwBuilder builder = rw_builder_make (arena, limits->max_memory, limits->max_depth);
  builder.max_copy = limits->max_copy;
  builder.is_lenient = limits->lenient;
  return builder;
}

/* Gives a struct its defaults. A union starts empty, or its default would be a second member. */
RW_INLINE void
rw_struct_start (const RwDescriptor *type, guint8 *value)
{
  if (type->defaults != NULL && type->kind == RW_KIND_STRUCT)
    memcpy (value, type->defaults, type->size);
  else
    memset (value, 0, type->size);
}

/* Marks @field, whose kind is @kind, as set, and gives the place for its value; NULL after a fault.
 */
RW_INLINE gpointer
rw_builder_set_field (RwBuilder *self, RwKind kind, const RwField *field, guint8 *owner)
{
  if (rw_kind_has_fields (kind))
    return *(gpointer *) (owner + field->offset) = rw_builder_take (self, 1, field->type->size);
  if (field->flags & RW_FIELD_OPTIONAL)
    owner[field->has_offset] = true;
  return owner + field->offset;
}

/* Keeps the promise that a decoded string is never NULL, for a field that was not read. */
RW_INLINE void
rw_field_fill_empty_string (const RwField *field, guint8 *owner)
{
  if (field->type->kind != RW_KIND_STRING)
    return;
  RwString *string = (RwString *) (owner + field->offset);
  if (string->data == NULL)
    string->data = "";
}

/* Deals with a field that the input lacks. */
RW_INLINE gboolean
rw_builder_omit_field (RwBuilder *self, const RwField *field, guint8 *owner)
{
  if (G_UNLIKELY (field->flags & RW_FIELD_REQUIRED))
    return rw_fault (&self->fault, RW_ERROR_MALFORMED, RW_MISSING_FIELD);
  if (field->absent_offset != 0)
    owner[field->absent_offset] = true;
  rw_field_fill_empty_string (field, owner);
  return TRUE;
}
