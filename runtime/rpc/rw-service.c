#include "runtime/rpc/rw-service-private.h"

static const RwField application_exception_fields[] = {
  { .id = 1,
    .name = "message",
    .type = &rw_string_descriptor,
    .offset = offsetof (RwApplicationException, message) },
  { .id = 2,
    .name = "type",
    .type = &rw_i32_descriptor,
    .offset = offsetof (RwApplicationException, type) },
};

const RwDescriptor rw_application_exception_descriptor = {
  .name = "TApplicationException",
  .kind = RW_KIND_STRUCT,
  .size = sizeof (RwApplicationException),
  .fields = application_exception_fields,
  .n_fields = G_N_ELEMENTS (application_exception_fields),
  .defaults = &(const RwApplicationException){ .message = { "", 0 } },
};

const RwField *
rw_service_find_thrown (const RwDescriptor *result_type, gconstpointer result)
{
  for (guint32 i = 0; i < result_type->n_fields; i++)
    if (result_type->fields[i].id != RW_SUCCESS_ID
        && rw_field_get (&result_type->fields[i], result) != NULL)
      return &result_type->fields[i];
  return NULL;
}

gpointer
rw_service_new_struct (const RwDescriptor *type, RwArena *arena, GError **error)
{
  gpointer value = rw_arena_alloc (arena, 1, type->size, error);
  if (value != NULL && type->defaults != NULL)
    memcpy (value, type->defaults, type->size);
  return value;
}
