/* Seeded random types and values. They follow rw-descriptor.h's account of the layout, and share
 * no code with the codecs. */
#pragma once

#include <recwire/wire.h>

/* A type with at most @depth levels of structs and containers. @arena owns it. */
const RwDescriptor *random_type (RwArena *arena, guint depth);
const RwDescriptor *random_struct_type (RwArena *arena, guint depth);

/* A lossless @type that lacks some fields at each level, and has another type for a few. */
const RwDescriptor *random_lossless_part (RwArena *arena, const RwDescriptor *type);

gpointer random_value (RwArena *arena, const RwDescriptor *type);

/* Whether @actual is @expected, bit for bit, with a NUL after each of its strings. */
gboolean values_match (const RwDescriptor *type, gconstpointer actual, gconstpointer expected);
