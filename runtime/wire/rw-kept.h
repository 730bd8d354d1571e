/* What a lossless struct keeps of its input, and which of any struct's fields get written. */
#pragma once

#include "runtime/wire/rw-builder.h"
#include "runtime/wire/rw-output.h"

/* The key of an RwKept in JSON. No IDL's identifier has a $. */
#define RW_KEPT_KEY "$kept"

/* An RwKept is a value like any other, so that JSON and rw_copy() need no code for it. */
extern const RwDescriptor rw_kept_descriptor;
#define RW_KEPT_DEPTH 3 /* its own levels, which do not count against the limit */

/* Returns: (nullable): %NULL unless @type is lossless. */
RW_INLINE RwKept *
rw_kept_of (const RwDescriptor *type, gconstpointer value)
{
  return type->flags & RW_DESCRIPTOR_LOSSLESS ? (RwKept *) ((guint8 *) value + type->kept_offset)
                                              : NULL;
}

/* Appends @field, whose bytes are in @protocol and still in the input, to a struct being read. */
gboolean rw_kept_add (RwKept *self, RwBuilder *builder, RwProtocol protocol, RwUnknownField field);

/* For a struct or a union whose input had no field at all. */
static inline void
rw_kept_note_no_fields (const RwDescriptor *type, gpointer value)
{
  if (type->kind == RW_KIND_UNION && (type->flags & RW_DESCRIPTOR_LOSSLESS))
    rw_kept_of (type, value)->is_empty_union = true;
}

static inline gboolean
rw_kept_is_empty (const RwKept *self)
{
  return self == NULL
         || (self->unknown.length == 0 && self->original.length == 0 && !self->is_empty_union);
}

/* Whether the input lacked @field, and nobody has changed it since. */
gboolean rw_field_is_still_absent (const RwDescriptor *type, const RwField *field,
                                   const guint8 *owner);

/* Goes through a struct's fields, known and unknown, by id. */
typedef struct
{
  const RwDescriptor *type;
  const guint8 *owner;
  const RwField *sorted;    /* @type's fields */
  gsize n_known, n_unknown; /* passed so far */
} RwFieldWalk;

/* Sets one of @field and @unknown, and the other to NULL, or gives FALSE at the end. It leaves out
 * a field that is still absent, and an unknown one that a known one has replaced. */
gboolean rw_field_walk_next (RwFieldWalk *self, const RwField **field,
                             const RwUnknownField **unknown);

/* Adds the step to what the walk last gave, and gives NULL. */
static inline gpointer
rw_field_walk_add_step (RwFault *fault, const RwField *field, const RwUnknownField *unknown)
{
  return field != NULL ? rw_fault_in_null (fault, ".%s", field->name)
                       : rw_fault_in_null (fault, ".(field %d)", unknown->id);
}

/* Checks that @field, which may have come from JSON or from the program, is one value in the
 * protocol @from, and can be written in @to. */
gboolean rw_check_unknown_field (RwOutput *output, RwProtocol to, RwProtocol from,
                                 const RwUnknownField *field);
