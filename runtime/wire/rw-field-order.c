#include "runtime/wire/rw-field-order.h"

#include <stdlib.h>

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return ((const RwField *) a)->id - ((const RwField *) b)->id;
}

const RwField *
rw_field_order_sort (RwFieldOrder *self, const RwDescriptor *type)
{
  if (self->sorted_fields == NULL)
    self->sorted_fields = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  RwField *fields = g_hash_table_lookup (self->sorted_fields, type);
  if (fields == NULL)
    {
      fields = g_memdup2 (type->fields, type->n_fields * sizeof (RwField));
      qsort (fields, type->n_fields, sizeof (RwField), compare_ids);
      g_hash_table_insert (self->sorted_fields, (gpointer) type, fields);
    }
  return fields;
}
