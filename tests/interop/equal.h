#pragma once

#include <recwire/wire.h>

/* Whether two values of @type are the same, with their sets and maps in any order. */
gboolean equal (const RwDescriptor *type, gconstpointer a, gconstpointer b);
