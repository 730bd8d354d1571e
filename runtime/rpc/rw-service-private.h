/* What a service's two sides share. */
#pragma once

#include "runtime/wire/rw-message.h"
#include "runtime/wire/rw-value.h"

#include <recwire/rw-service.h>

/* Apache's TApplicationException. */
typedef struct
{
  RwString message;
  gint32 type; /* RwApplicationFault */
} RwApplicationException;

typedef enum
{
  RW_APPLICATION_UNKNOWN_METHOD = 1,
  RW_APPLICATION_INVALID_MESSAGE_TYPE = 2,
  RW_APPLICATION_INTERNAL_ERROR = 6,
  RW_APPLICATION_PROTOCOL_ERROR = 7,
} RwApplicationFault;

extern const RwDescriptor rw_application_exception_descriptor;

/* The id of a result's field for the returned value. A void method has none. */
#define RW_SUCCESS_ID 0

/* Returns: (nullable): the field of the exception that @result holds. */
const RwField *rw_service_find_thrown (const RwDescriptor *result_type, gconstpointer result);

/* Returns: (nullable): a struct of @type in @arena, with its defaults. */
gpointer rw_service_new_struct (const RwDescriptor *type, RwArena *arena, GError **error);
