#include "tests/wire/random-schema.h"

#include "tests/support/rw-test.h"

#include <math.h>

typedef struct
{
  guint8 *items;
  gsize length;
} List;

typedef struct
{
  guint8 *keys, *values;
  gsize length;
} Map;

static const RwEnumValue enum_values[] = { { "ZERO", 0 }, { "zero", 1 }, { "MINUS", -1 } };
static const RwDescriptor enum_type
    = { .name = "Enum", .kind = RW_KIND_ENUM, .size = 4, .values = enum_values, .n_values = 3 };

static const RwDescriptor *const leaves[] = {
  &rw_bool_descriptor,   &rw_i8_descriptor,
  &rw_i16_descriptor,    &rw_i32_descriptor,
  &rw_i64_descriptor,    &rw_double_descriptor,
  &rw_string_descriptor, &rw_binary_descriptor,
  &rw_uuid_descriptor,   &enum_type,
};

static guint32
below (guint32 limit)
{
  return g_rand_int_range (rw_test_rand (), 0, (gint32) limit);
}

static guint64
random_bits (void)
{
  guint64 high = g_rand_int (rw_test_rand ());
  return high << 32 | g_rand_int (rw_test_rand ());
}

static gpointer
allocate (RwArena *arena, gsize count, gsize size)
{
  gpointer memory = rw_arena_alloc (arena, count, size, NULL);
  REQUIRE (memory != NULL);
  return memory;
}

static gboolean
is_pointer (const RwField *field)
{
  return field->type->kind == RW_KIND_STRUCT || field->type->kind == RW_KIND_UNION;
}

/* Distinct ids with small and large steps, sometimes from below zero, and sometimes shuffled. */
static void
assign_ids (RwField *fields, guint32 n_fields)
{
  int id = below (4) == 0 ? -(int) below (40) : 0;
  gboolean shuffled = below (3) == 0;
  for (guint32 i = 0; i < n_fields; i++)
    {
      id += 1 + (int) (below (4) > 0 ? 0 : below (below (4) > 0 ? 20 : 200));
      guint32 place = shuffled ? below (i + 1) : i;
      fields[i].id = fields[place].id;
      fields[place].id = (gint16) id;
    }
}

static guint16
random_flags (RwKind owner_kind)
{
  static const guint16 needs[]
      = { 0, RW_FIELD_REQUIRED, RW_FIELD_OPTIONAL, RW_FIELD_OPTIONAL | RW_FIELD_JSON_NULL };
  guint16 need = needs[owner_kind == RW_KIND_UNION ? 2 + below (2) : below (4)];
  return need | (below (2) ? RW_FIELD_JSON_PAIRS : 0);
}

const RwDescriptor *
random_struct_type (RwArena *arena, guint depth)
{
  gboolean is_wide = below (30) == 0;
  guint32 n_fields = is_wide ? 60 + below (80) : below (7);
  RwField *fields = allocate (arena, n_fields, sizeof (RwField));
  RwDescriptor *type = allocate (arena, 1, sizeof *type);
  *type = (RwDescriptor){ .name = "Struct", .fields = fields, .n_fields = n_fields };
  type->kind = n_fields > 0 && below (5) == 0 ? RW_KIND_UNION : RW_KIND_STRUCT;
  type->flags = below (5) == 0 ? RW_DESCRIPTOR_JSON_TUPLE : 0;

  assign_ids (fields, n_fields);
  for (guint32 i = 0; i < n_fields; i++)
    {
      char *name = allocate (arena, 16, 1);
      g_snprintf (name, 16, "f%u", i);
      fields[i].name = name;
      fields[i].type = random_type (arena, is_wide ? 0 : depth - 1);
      fields[i].flags = random_flags (type->kind);
      fields[i].offset = type->size;
      type->size += is_pointer (&fields[i]) ? sizeof (gpointer) : (fields[i].type->size + 7) & ~7u;
    }
  for (guint32 i = 0; i < n_fields; i++)
    fields[i].has_offset = type->size++;
  type->size = (type->size + 8) & ~7u;
  return type;
}

const RwDescriptor *
random_type (RwArena *arena, guint depth)
{
  if (depth == 0 || below (3) == 0)
    return leaves[below (G_N_ELEMENTS (leaves))];
  if (below (3) == 0)
    return random_struct_type (arena, depth);

  RwDescriptor *type = allocate (arena, 1, sizeof *type);
  *type = (RwDescriptor){ .name = "container", .kind = RW_KIND_LIST + below (3) };
  type->size = type->kind == RW_KIND_MAP ? sizeof (Map) : sizeof (List);
  type->element = random_type (arena, depth - 1);
  if (type->kind == RW_KIND_MAP)
    type->key = below (2) ? &rw_string_descriptor : random_type (arena, depth - 1);
  return type;
}

static void
make_lossless (RwArena *arena, RwDescriptor *part)
{
  RwField *fields = allocate (arena, part->n_fields, sizeof (RwField));
  guint32 n_kept = 0;
  part->size = 0;
  for (guint32 i = 0; i < part->n_fields; i++)
    {
      RwField field = part->fields[i];
      if (below (2))
        continue;
      field.type = random_lossless_part (arena, field.type);
      if (field.type->kind != RW_KIND_UUID && !(field.flags & RW_FIELD_REQUIRED) && below (8) == 0)
        field.type = &rw_uuid_descriptor;

      /* Each has room for the largest slot, and then its flags. */
      field.offset = part->size;
      field.has_offset = field.offset + sizeof (Map);
      if (!(field.flags & (RW_FIELD_REQUIRED | RW_FIELD_OPTIONAL)) && !is_pointer (&field))
        field.absent_offset = field.has_offset + 1;
      part->size = field.has_offset + 8;
      fields[n_kept++] = field;
    }

  part->fields = fields;
  part->n_fields = n_kept;
  part->flags |= RW_DESCRIPTOR_LOSSLESS;
  part->kept_offset = part->size;
  part->size += sizeof (RwKept);
}

const RwDescriptor *
random_lossless_part (RwArena *arena, const RwDescriptor *type)
{
  RwDescriptor *part = memcpy (allocate (arena, 1, sizeof *part), type, sizeof *part);
  if (type->key != NULL)
    part->key = random_lossless_part (arena, type->key);
  if (type->element != NULL)
    part->element = random_lossless_part (arena, type->element);
  if (type->kind == RW_KIND_STRUCT || type->kind == RW_KIND_UNION)
    make_lossless (arena, part);
  return part;
}

static void fill (RwArena *arena, const RwDescriptor *type, gpointer value);

/* Its first character is @first, if that is not NUL. */
static RwString
random_string (RwArena *arena, char first)
{
  static const guint32 limits[] = { 0x80, 0x80, 0x800, 0x110000 };
  guint32 limit = limits[below (G_N_ELEMENTS (limits))], n_characters = below (20);
  char *data = allocate (arena, 4 * n_characters + 2, 1);
  gsize length = first != '\0';
  data[0] = first;
  for (guint32 i = 0; i < n_characters; i++)
    {
      gunichar character = below (limit);
      length += g_unichar_to_utf8 (g_unichar_validate (character) ? character : 0, data + length);
    }
  return (RwString){ data, length };
}

static guint8 *
random_array (RwArena *arena, const RwDescriptor *type, gsize length)
{
  guint8 *items = allocate (arena, length, type->size);
  for (gsize i = 0; i < length; i++)
    fill (arena, type, items + i * type->size);
  return items;
}

static void
fill_map (RwArena *arena, const RwDescriptor *type, Map *map)
{
  map->length = below (4);
  map->keys = random_array (arena, type->key, map->length);
  map->values = random_array (arena, type->element, map->length);

  /* A JSON object's keys must differ. */
  for (gsize i = 0; type->key->kind == RW_KIND_STRING && i < map->length; i++)
    ((RwString *) map->keys)[i] = random_string (arena, (char) ('z' - i));
}

static void
fill_struct (RwArena *arena, const RwDescriptor *type, guint8 *value)
{
  guint32 member = below (MAX (type->n_fields, 1));
  for (guint32 i = 0; i < type->n_fields; i++)
    {
      const RwField *field = &type->fields[i];
      gboolean is_set = type->kind == RW_KIND_UNION
                            ? i == member
                            : !(field->flags & RW_FIELD_OPTIONAL) || below (2);
      if (is_set && is_pointer (field))
        *(gpointer *) (value + field->offset) = random_value (arena, field->type);
      else if (is_set)
        fill (arena, field->type, value + field->offset);
      if ((field->flags & RW_FIELD_OPTIONAL) && !is_pointer (field))
        value[field->has_offset] = is_set;
    }
}

/* Every magnitude is as likely as any other, so every size of varint comes up. */
static void
fill_integer (gsize size, gpointer value)
{
  gint64 integer = (gint64) random_bits () >> (63 - below (8 * size));
  memcpy (value, (guint8 *) &integer + (G_BYTE_ORDER == G_BIG_ENDIAN ? 8 - size : 0), size);
}

static void
fill_double (double *value)
{
  guint64 bits = random_bits ();
  memcpy (value, &bits, sizeof bits);
  if (isnan (*value))
    *value = -INFINITY;
}

static void
fill (RwArena *arena, const RwDescriptor *type, gpointer value)
{
  gsize length = 0;
  switch (type->kind)
    {
    case RW_KIND_BOOL:
      *(bool *) value = below (2);
      break;
    case RW_KIND_DOUBLE:
      fill_double (value);
      break;
    case RW_KIND_STRING:
      *(RwString *) value = random_string (arena, '\0');
      break;
    case RW_KIND_BINARY:
      length = below (20);
      *(RwBinary *) value = (RwBinary){ random_array (arena, &rw_i8_descriptor, length), length };
      break;
    case RW_KIND_UUID:
      memcpy (value, random_array (arena, &rw_i64_descriptor, 2), sizeof (RwUuid));
      break;
    case RW_KIND_LIST:
    case RW_KIND_SET:
      length = below (type->element->kind <= RW_KIND_DOUBLE && below (3) == 0 ? 100 : 4);
      *(List *) value = (List){ random_array (arena, type->element, length), length };
      break;
    case RW_KIND_MAP:
      fill_map (arena, type, value);
      break;
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      fill_struct (arena, type, value);
      break;
    default:
      fill_integer (type->size, value);
    }
}

gpointer
random_value (RwArena *arena, const RwDescriptor *type)
{
  return random_array (arena, type, 1);
}

static gboolean
lists_match (const RwDescriptor *element, List actual, List expected)
{
  if (actual.length != expected.length)
    return FALSE;
  for (gsize i = 0; i < actual.length; i++)
    if (!values_match (element, actual.items + i * element->size,
                       expected.items + i * element->size))
      return FALSE;
  return TRUE;
}

static gboolean
maps_match (const RwDescriptor *type, const Map *actual, const Map *expected)
{
  return lists_match (type->key, (List){ actual->keys, actual->length },
                      (List){ expected->keys, expected->length })
         && lists_match (type->element, (List){ actual->values, actual->length },
                         (List){ expected->values, expected->length });
}

static gboolean
fields_match (const RwField *field, const guint8 *actual, const guint8 *expected)
{
  gconstpointer left = actual + field->offset, right = expected + field->offset;
  if (is_pointer (field))
    {
      left = *(const gconstpointer *) left;
      right = *(const gconstpointer *) right;
      return left != NULL && right != NULL ? values_match (field->type, left, right)
                                           : left == right;
    }

  if (field->type->kind == RW_KIND_STRING && ((const RwString *) left)->data == NULL)
    return FALSE;
  if (!(field->flags & RW_FIELD_OPTIONAL))
    return values_match (field->type, left, right);
  gboolean is_set = expected[field->has_offset];
  return actual[field->has_offset] == is_set
         && (!is_set || values_match (field->type, left, right));
}

static gboolean
structs_match (const RwDescriptor *type, const guint8 *actual, const guint8 *expected)
{
  for (guint32 i = 0; i < type->n_fields; i++)
    if (!fields_match (&type->fields[i], actual, expected))
      return FALSE;
  return TRUE;
}

static gboolean
bytes_match (const RwBinary *actual, const RwBinary *expected)
{
  return actual->length == expected->length
         && (actual->length == 0 || memcmp (actual->data, expected->data, actual->length) == 0);
}

gboolean
values_match (const RwDescriptor *type, gconstpointer actual, gconstpointer expected)
{
  const RwString *string = actual;
  switch (type->kind)
    {
    case RW_KIND_STRING:
      return bytes_match (actual, expected) && string->data[string->length] == '\0';
    case RW_KIND_BINARY:
      return bytes_match (actual, expected);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return lists_match (type->element, *(const List *) actual, *(const List *) expected);
    case RW_KIND_MAP:
      return maps_match (type, actual, expected);
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      return structs_match (type, actual, expected);
    default:
      return memcmp (actual, expected, type->size) == 0;
    }
}
