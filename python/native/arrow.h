/* Arrow's C data and stream interfaces, and the reading of a column through them. Arrow fixes the
 * layout of these structs, so that a consumer needs none of its headers or libraries. */
#pragma once

#include <recwire/recwire.h>

/* In all three, `release` is NULL once it has been called. */
typedef struct ArrowSchema
{
  const char *format, *name, *metadata;
  gint64 flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release) (struct ArrowSchema *self);
  gpointer private_data;
} ArrowSchema;

typedef struct ArrowArray
{
  gint64 length, null_count, offset, n_buffers, n_children;
  gconstpointer *buffers;
  struct ArrowArray **children, *dictionary;
  void (*release) (struct ArrowArray *self);
  gpointer private_data;
} ArrowArray;

typedef struct ArrowArrayStream
{
  int (*get_schema) (struct ArrowArrayStream *self, ArrowSchema *schema);
  int (*get_next) (struct ArrowArrayStream *self, ArrowArray *chunk);
  const char *(*get_last_error) (struct ArrowArrayStream *self);
  void (*release) (struct ArrowArrayStream *self);
  gpointer private_data;
} ArrowArrayStream;

/* arrow-column.c, which needs no GIL. */

/* A vector that grows. Unlike a GArray, it reports a lack of memory. */
typedef struct
{
  gpointer data;
  gsize length, capacity;
} Vector;

typedef enum
{
  LAYOUT_SCALAR,
  LAYOUT_LIST,
  LAYOUT_LIST_VIEW,
  LAYOUT_FIXED_LIST,
} Layout;

/* How the cells of an array lie. A number's type is Arrow's letter for it. */
typedef struct
{
  Layout layout;
  char type;       /* of a scalar, or of a list's offsets */
  char index_type; /* 0, unless the cells are in a dictionary */
  gint64 size;     /* of a fixed list */
} Encoding;

typedef struct
{
  const char *name; /* the schema's; NULL if there is no such column */
  gsize place;      /* among the table's */
  Encoding rows, items;
} Column;

/* One key's columns, and the bags that have been read from them. */
typedef struct
{
  Column id_column, weight_column;
  Vector ids, lengths; /* of gint64 */
  Vector weights;      /* of float */
} ArrowFeature;

/* Fails unless the column at @place holds numbers, or lists of them. */
gboolean column_init (Column *self, const ArrowSchema *table, gsize place, GError **error);

/* Appends a bag for each row of @chunk, a struct array of the table's schema. */
gboolean arrow_feature_append (ArrowFeature *self, const ArrowArray *chunk, GError **error);

void arrow_feature_clear (ArrowFeature *self);
