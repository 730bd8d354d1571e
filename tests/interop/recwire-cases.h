/* The values that every peer builds, in recwire-gen's types. conftest.py says what each is for. */
#pragma once

#include <recwire/wire.h>

typedef struct
{
  const RwDescriptor *type;
  gconstpointer value;
} RecwireCase;

/* The case called @name, or zeros. @arena owns what is not constant. An envelope's content is in
 * @protocol. */
RecwireCase build_recwire_case (const char *name, RwProtocol protocol, RwArena *arena);
