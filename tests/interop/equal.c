#include "tests/interop/equal.h"

#include "runtime/wire/rw-value.h"

static gboolean
equal_at (const RwDescriptor *type, const guint8 *a, gsize i, const guint8 *b, gsize j)
{
  return equal (type, a + i * type->size, b + j * type->size);
}

static gboolean
lists_equal (const RwDescriptor *type, const RwAnyList *a, const RwAnyList *b)
{
  for (gsize i = 0; i < MIN (a->length, b->length); i++)
    if (!equal_at (type->element, a->items, i, b->items, i))
      return FALSE;
  return a->length == b->length;
}

/* In any order. A set is a map with no @value type. The keys of @a are distinct. */
static gboolean
maps_equal (const RwDescriptor *key, const RwDescriptor *value, RwAnyMap a, RwAnyMap b)
{
  for (gsize i = 0; i < a.length; i++)
    {
      gsize j = 0;
      while (j < b.length && !equal_at (key, a.keys, i, b.keys, j))
        j++;
      if (j == b.length || (value != NULL && !equal_at (value, a.values, i, b.values, j)))
        return FALSE;
    }
  return a.length == b.length;
}

static RwAnyMap
as_map (const RwAnyList *set)
{
  return (RwAnyMap){ .keys = set->items, .length = set->length };
}

static gboolean
structs_equal (const RwDescriptor *type, gconstpointer a, gconstpointer b)
{
  for (guint32 i = 0; i < type->n_fields; i++)
    {
      const RwField *field = &type->fields[i];
      gconstpointer in_a = rw_field_get (field, a), in_b = rw_field_get (field, b);
      if (in_a == NULL || in_b == NULL ? in_a != in_b : !equal (field->type, in_a, in_b))
        return FALSE;
    }
  return TRUE;
}

static gboolean
spans_equal (gconstpointer a, gsize a_size, gconstpointer b, gsize b_size)
{
  return a_size == b_size && (a_size == 0 || memcmp (a, b, a_size) == 0);
}

gboolean
equal (const RwDescriptor *type, gconstpointer a, gconstpointer b)
{
  const RwString *a_text = a, *b_text = b;
  const RwBinary *a_bytes = a, *b_bytes = b;
  switch (type->kind)
    {
    case RW_KIND_STRING:
      return spans_equal (a_text->data, a_text->length, b_text->data, b_text->length);
    case RW_KIND_BINARY:
      return spans_equal (a_bytes->data, a_bytes->length, b_bytes->data, b_bytes->length);
    case RW_KIND_LIST:
      return lists_equal (type, a, b);
    case RW_KIND_SET:
      return maps_equal (type->element, NULL, as_map (a), as_map (b));
    case RW_KIND_MAP:
      return maps_equal (type->key, type->element, *(const RwAnyMap *) a, *(const RwAnyMap *) b);
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      return structs_equal (type, a, b);
    default:
      return memcmp (a, b, type->size) == 0;
    }
}
