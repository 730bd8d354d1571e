/* The way of opening that librecwire-thrift needs. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-model.h>

/* Opens a compute part, or the same of a whole model. It is on `meta` until it has its tables. */
RW_PRIVATE_EXPORT
RwModel *rw_model_open_without_tables (const char *path, GError **error);
