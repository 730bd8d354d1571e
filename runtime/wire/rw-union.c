#include "runtime/wire/rw-union.h"

/* Whether @value has no member, known or kept, and is not a lossless one that was read so. Apache's
 * Java refuses such a union, so a field that holds one counts as unset. */
static gboolean
is_empty (const RwDescriptor *type, gconstpointer value)
{
  const RwKept *kept = rw_kept_of (type, value);
  return rw_count_members (type, value) == 0
         && (kept == NULL || (kept->unknown.length == 0 && !kept->is_empty_union));
}

gboolean
rw_union_is_left_out (const RwField *field, gconstpointer value)
{
  return !(field->flags & RW_FIELD_REQUIRED) && is_empty (field->type, value);
}

static gboolean
fail_empty (const RwDescriptor *type, RwFault *fault)
{
  return rw_fault (fault, RW_ERROR_INVALID,
                   "union %s has no member; set one, or keep unknown ones with the lossless option",
                   type->name);
}

gboolean
rw_check_one_member (const RwDescriptor *type, const guint8 *value, RwFault *fault)
{
  const RwKept *kept = rw_kept_of (type, value);
  if (kept != NULL && kept->unknown.length > 1)
    return rw_fault (fault, RW_ERROR_INVALID, RW_SECOND_MEMBER, type->name);
  if (is_empty (type, value))
    return fail_empty (type, fault);

  for (const RwField *field = type->fields; field != type->fields + type->n_fields; field++)
    {
      gconstpointer member = rw_field_get (field, value);
      if (member != NULL && rw_field_is_left_out (field, member))
        return fail_empty (field->type, fault) || rw_fault_in (fault, ".%s", field->name);
    }
  return rw_check_union (type, value, fault);
}
