/* Thrift's rule that a union has one member. */
#pragma once

#include "runtime/wire/rw-kept.h"

#include <recwire/rw-writer.h>

/* Checks, before writing one of Apache's protocols, that exactly one member will be written. */
gboolean rw_check_one_member (const RwDescriptor *type, const guint8 *value, RwFault *fault);

/* Whether @field, which is set to @value, is left out of Apache's protocols all the same. */
RW_INLINE gboolean
rw_field_is_left_out (const RwField *field, gconstpointer value)
{
  return field->type->kind == RW_KIND_UNION && rw_union_is_left_out (field, value);
}
