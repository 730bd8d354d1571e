#include "runtime/wire/rw-kept.h"

#include "runtime/wire/rw-apache-json.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-skip.h"

#define ENUM(idl_name, ...)                                                    \
  &(const RwDescriptor)                                                        \
  {                                                                            \
    .name = (idl_name), .kind = RW_KIND_ENUM, .size = sizeof (gint32),         \
    .values = (const RwEnumValue[]){ __VA_ARGS__ },                            \
    .n_values = sizeof ((RwEnumValue[]){ __VA_ARGS__ }) / sizeof (RwEnumValue) \
  }

#define FIELD(Struct, member, number, descriptor, field_flags)                                  \
  {                                                                                             \
    .id = (number), .name = #member, .type = (descriptor), .offset = offsetof (Struct, member), \
    .flags = (field_flags)                                                                      \
  }

static const RwField unknown_fields[] = {
  FIELD (RwUnknownField, id, 1, &rw_i16_descriptor, RW_FIELD_REQUIRED),
  FIELD (RwUnknownField, kind, 2,
         ENUM ("Kind", { "bool", RW_KIND_BOOL }, { "i8", RW_KIND_I8 }, { "i16", RW_KIND_I16 },
               { "i32", RW_KIND_I32 }, { "i64", RW_KIND_I64 }, { "double", RW_KIND_DOUBLE },
               { "string", RW_KIND_STRING }, { "uuid", RW_KIND_UUID }, { "list", RW_KIND_LIST },
               { "set", RW_KIND_SET }, { "map", RW_KIND_MAP }, { "struct", RW_KIND_STRUCT }),
         RW_FIELD_REQUIRED),
  FIELD (RwUnknownField, bytes, 3, &rw_binary_descriptor, RW_FIELD_REQUIRED),
};

static const RwDescriptor unknown_field = {
  .name = "UnknownField",
  .kind = RW_KIND_STRUCT,
  .size = sizeof (RwUnknownField),
  .fields = unknown_fields,
  .n_fields = G_N_ELEMENTS (unknown_fields),
};

static const RwDescriptor unknown_field_list = {
  .name = "list<UnknownField>",
  .kind = RW_KIND_LIST,
  .size = sizeof (RwAnyList),
  .element = &unknown_field,
};

static const RwField kept_fields[] = {
  FIELD (RwKept, protocol, 1,
         ENUM ("Protocol", { "binary", RW_PROTOCOL_BINARY }, { "compact", RW_PROTOCOL_COMPACT },
               { "apache-json", RW_PROTOCOL_APACHE_JSON }),
         RW_FIELD_REQUIRED),
  FIELD (RwKept, unknown, 2, &unknown_field_list, 0),
  FIELD (RwKept, original, 3, &rw_binary_descriptor, 0),
  { .id = 4,
    .name = "is_empty_union",
    .type = &rw_bool_descriptor,
    .offset = offsetof (RwKept, is_empty_union),
    .has_offset = offsetof (RwKept, is_empty_union),
    .flags = RW_FIELD_OPTIONAL },
};

const RwDescriptor rw_kept_descriptor = {
  .name = "Kept",
  .kind = RW_KIND_STRUCT,
  .size = sizeof (RwKept),
  .fields = kept_fields,
  .n_fields = G_N_ELEMENTS (kept_fields),
};

gboolean
rw_kept_add (RwKept *self, RwBuilder *builder, RwProtocol protocol, RwUnknownField field)
{
  /* The array is full whenever its length is a power of two. */
  gsize length = self->unknown.length;
  if ((length & (length - 1)) == 0)
    {
      RwUnknownField *items = rw_builder_take (builder, MAX (2 * length, 1), sizeof *items);
      if (items == NULL)
        return FALSE;
      if (length > 0)
        memcpy (items, self->unknown.items, length * sizeof *items);
      self->unknown.items = items;
    }

  if (!rw_builder_hold (builder, &field.bytes))
    return FALSE;
  self->protocol = protocol;
  self->unknown.items[self->unknown.length++] = field;
  return TRUE;
}

/* Spans are equal if they are the same memory, so this need not look inside a default. */
static gboolean
is_same_slot (const RwDescriptor *type, gconstpointer a, gconstpointer b)
{
  if (rw_kind_has_fields (type->kind))
    return memcmp (a, b, sizeof (gpointer)) == 0;
  if (memcmp (a, b, type->size) == 0)
    return TRUE;
  if (type->kind == RW_KIND_MAP)
    return ((const RwAnyMap *) a)->length == 0 && ((const RwAnyMap *) b)->length == 0;
  return (type->kind == RW_KIND_STRING || type->kind == RW_KIND_BINARY
          || rw_kind_is_nested (type->kind))
         && ((const RwAnyList *) a)->length == 0 && ((const RwAnyList *) b)->length == 0;
}

gboolean
rw_field_is_still_absent (const RwDescriptor *type, const RwField *field, const guint8 *owner)
{
  static const RwAnyMap zeros; /* the largest slot */
  if (field->absent_offset == 0 || !owner[field->absent_offset])
    return FALSE;
  const guint8 *defaults = type->defaults;
  return is_same_slot (field->type, owner + field->offset,
                       defaults != NULL ? defaults + field->offset : (gconstpointer) &zeros);
}

static gboolean
is_replaced (const RwFieldWalk *self, const RwUnknownField *unknown)
{
  if (self->type->kind == RW_KIND_UNION)
    return rw_count_members (self->type, self->owner) > 0;
  const RwField *field = rw_find_field (self->type, unknown->id);
  return field != NULL && rw_field_get (field, self->owner) != NULL
         && !rw_field_is_still_absent (self->type, field, self->owner);
}

gboolean
rw_field_walk_next (RwFieldWalk *self, const RwField **field, const RwUnknownField **unknown)
{
  const RwKept *kept = rw_kept_of (self->type, self->owner);
  for (;;)
    {
      *field = self->n_known < self->type->n_fields ? &self->sorted[self->n_known] : NULL;
      *unknown = kept != NULL && self->n_unknown < kept->unknown.length
                     ? &kept->unknown.items[self->n_unknown]
                     : NULL;
      if (*unknown != NULL && (*field == NULL || (*unknown)->id < (*field)->id))
        {
          *field = NULL;
          self->n_unknown++;
          if (!is_replaced (self, *unknown))
            return TRUE;
          continue;
        }

      if (*field == NULL)
        return FALSE;
      *unknown = NULL;
      self->n_known++;
      if (!rw_field_is_still_absent (self->type, *field, self->owner))
        return TRUE;
    }
}

gboolean
rw_check_unknown_field (RwOutput *output, RwProtocol to, RwProtocol from,
                        const RwUnknownField *field)
{
  /* There a binary is base64, which cannot be told from a string. */
  if (from != to && (rw_protocol_is_text (from) || rw_protocol_is_text (to)))
    return rw_fault (&output->fault, RW_ERROR_UNSUPPORTED,
                     "an unknown field cannot pass between apache-json and another protocol");
  if ((guint) field->kind > RW_KIND_STRUCT || field->kind == RW_KIND_BINARY
      || field->kind == RW_KIND_ENUM)
    return rw_fault (&output->fault, RW_ERROR_INVALID, RW_UNKNOWN_CODE, field->kind);
  if (!rw_check_span (field->bytes.data, field->bytes.length, &output->fault))
    return FALSE;

  RwReader reader = rw_reader_make (rw_builder_make (NULL, 0, output->depth_left),
                                    field->bytes.data, field->bytes.length);
  const guint8 *end
      = from == RW_PROTOCOL_APACHE_JSON
            ? rw_apache_json_skip_value (&reader, reader.start, field->kind)
            : rw_skip_value (&reader, from == RW_PROTOCOL_COMPACT, reader.start, field->kind);
  if (end == NULL)
    {
      output->fault = reader.builder.fault;
      if (output->fault.cause->code == RW_ERROR_MALFORMED)
        output->fault.cause->code = RW_ERROR_INVALID;
      return FALSE;
    }
  return end == reader.end
         || rw_fault (&output->fault, RW_ERROR_INVALID, "trailing bytes follow the value");
}
