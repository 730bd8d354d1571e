/* The values that every peer builds, in Apache's c_glib types. conftest.py says what each is for.
 */
#pragma once

#include <thrift/c_glib/thrift_struct.h>

/* One value, and a check of each of its fields. */
typedef struct
{
  const char *name;
  GType (*get_type) (void);
  void (*fill) (gpointer value); /* NULL for a case that is only read */
  gboolean (*check) (gconstpointer value);
} CGlibCase;

/* Each list ends with a NULL name. */
extern const CGlibCase c_glib_module_cases[];
extern const CGlibCase c_glib_everything_cases[];
extern const CGlibCase c_glib_evolution_cases[];

const CGlibCase *find_c_glib_case (const char *name);
ThriftStruct *build_c_glib_case (const CGlibCase *self);

/* For the cases themselves. */

/* Sets a field that is written only if it is marked as set. */
#define SET(owner, field, value) ((owner)->field = (value), (owner)->__isset_##field = TRUE)

/* A value on the heap, as c_glib keeps a map's numbers. */
#define BOX(Type, value) g_memdup2 (&(Type){ value }, sizeof (Type))

#define APPEND(array, Type, ...)                       \
  g_array_append_vals (array, (Type[]){ __VA_ARGS__ }, \
                       sizeof ((Type[]){ __VA_ARGS__ }) / sizeof (Type))
#define HOLDS(array, Type, ...) \
  array_holds (array, (Type[]){ __VA_ARGS__ }, sizeof ((Type[]){ __VA_ARGS__ }))
#define APPEND_STRINGS(array, ...) append_strings (array, (const char *[]){ __VA_ARGS__, NULL })
#define HOLDS_STRINGS(array, ...) holds_strings (array, (const char *[]){ __VA_ARGS__, NULL })

gboolean array_holds (GArray *array, gconstpointer items, gsize size);
void append_strings (GPtrArray *array, const char *const *strings);
gboolean holds_strings (const GPtrArray *array, const char *const *strings);
gpointer append_new (GPtrArray *array, GType type);
GByteArray *new_bytes (const char *data, guint size);
gboolean is_bytes (const GByteArray *bytes, const char *data, guint size);
gboolean is_text (const char *text, const char *expected);

/* The value at @key, if that is the only key of @map. */
gpointer only_value (GHashTable *map, gconstpointer key);
