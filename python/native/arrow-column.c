/* Bags from the columns of an Arrow table. Its producer vouches for the sizes of its buffers, which
 * the interface does not give. Offsets and indices may have come from a file, and are checked. */
#include "native.h"

#include "arrow.h"

#define INTEGER_TYPES "cCsSiIlL"
#define FLOAT_TYPES "efg"
#define NULL_TYPE "n"

#define fail(error, code, ...) (g_set_error (error, RW_ERROR, code, __VA_ARGS__), FALSE)

static gboolean
is_one_of (const char *format, const char *types)
{
  return strlen (format) == 1 && strchr (types, format[0]) != NULL;
}

/* Returns: (nullable): the schema behind any dictionary, or NULL if it is of no numbers or lists.
 */
static const ArrowSchema *
read_encoding (const ArrowSchema *schema, Encoding *encoding)
{
  static const struct
  {
    const char *format;
    Layout layout;
    char type;
  } lists[] = { { "+l", LAYOUT_LIST, 'i' },
                { "+L", LAYOUT_LIST, 'l' },
                { "+vl", LAYOUT_LIST_VIEW, 'i' },
                { "+vL", LAYOUT_LIST_VIEW, 'l' } };

  if (schema->dictionary != NULL)
    {
      encoding->index_type = schema->format[0];
      schema = schema->dictionary;
    }
  if (schema->dictionary != NULL)
    return NULL;

  encoding->type = schema->format[0];
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    if (g_str_equal (schema->format, lists[i].format))
      {
        encoding->layout = lists[i].layout;
        encoding->type = lists[i].type;
      }
  if (g_str_has_prefix (schema->format, "+w:")
      && g_ascii_string_to_signed (schema->format + 3, 10, 0, G_MAXINT32, &encoding->size, NULL))
    encoding->layout = LAYOUT_FIXED_LIST;

  gboolean is_number = is_one_of (schema->format, INTEGER_TYPES FLOAT_TYPES NULL_TYPE);
  return is_number || encoding->layout != LAYOUT_SCALAR ? schema : NULL;
}

static const char *
name_contents (const ArrowSchema *schema)
{
  static const char *const names[][2] = {
    { "b", "booleans" }, { "u", "text" },     { "U", "text" },     { "vu", "text" },
    { "z", "bytes" },    { "Z", "bytes" },    { "vz", "bytes" },   { "w", "bytes" },
    { "t", "times" },    { "d", "decimals" }, { "+s", "structs" }, { "+m", "maps" },
    { "+l", "lists" },   { "+L", "lists" },   { "+v", "lists" },   { "+w", "lists" },
  };
  const char *format = (schema->dictionary != NULL ? schema->dictionary : schema)->format;
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_has_prefix (format, names[i][0]))
      return names[i][1];
  return "values of a type that recwire does not read";
}

gboolean
column_init (Column *self, const ArrowSchema *table, gsize place, GError **error)
{
  const ArrowSchema *schema = table->children[place];
  *self = (Column){ .name = schema->name != NULL ? schema->name : "", .place = place };
  const ArrowSchema *rows = read_encoding (schema, &self->rows);
  gboolean is_list = self->rows.layout != LAYOUT_SCALAR;
  const ArrowSchema *items = is_list ? rows->children[0] : schema;
  if (read_encoding (items, &self->items) != NULL && self->items.layout == LAYOUT_SCALAR)
    return TRUE;
  return fail (error, RW_ERROR_SHAPE,
               "the column '%s' holds %s%s, not ids or weights; convert it, or choose other "
               "columns with keys=",
               self->name, is_list ? "lists of " : "", name_contents (items));
}

/* A cell's place counts from the start of its array's buffers. */
typedef struct
{
  const ArrowArray *array; /* NULL for a null */
  gint64 place;
} Cell;

/* Buffers need not be aligned. */
#define LOAD(type, buffer, place)                                                     \
  (*(type *) memcpy (&(type){ 0 }, (const char *) (buffer) + (place) * sizeof (type), \
                     sizeof (type)))

/* A uint64 past int64 comes out negative. */
static inline gint64
load_integer (gconstpointer buffer, char type, gint64 place)
{
  switch (type)
    {
    case 'c':
      return LOAD (gint8, buffer, place);
    case 'C':
      return LOAD (guint8, buffer, place);
    case 's':
      return LOAD (gint16, buffer, place);
    case 'S':
      return LOAD (guint16, buffer, place);
    case 'i':
      return LOAD (gint32, buffer, place);
    case 'I':
      return LOAD (guint32, buffer, place);
    default:
      return LOAD (gint64, buffer, place);
    }
}

static inline gboolean
is_float (char type)
{
  return type == 'e' || type == 'f' || type == 'g';
}

/* A null is NaN. */
static inline double
load_number (Cell cell, char type)
{
  if (cell.array == NULL)
    return NAN;

  gconstpointer buffer = cell.array->buffers[1];
  switch (type)
    {
    case 'e':
      return PyFloat_Unpack2 ((const char *) buffer + 2 * cell.place, TRUE);
    case 'f':
      return LOAD (float, buffer, cell.place);
    case 'g':
      return LOAD (double, buffer, cell.place);
    case 'L':
      return (double) LOAD (guint64, buffer, cell.place);
    default:
      return (double) load_integer (buffer, type, cell.place);
    }
}

static inline gboolean
is_valid (const ArrowArray *array, gint64 place)
{
  const guint8 *bitmap = array->null_count != 0 ? array->buffers[0] : NULL;
  return bitmap == NULL || (bitmap[place / 8] >> place % 8 & 1);
}

static inline gboolean
check_range (const ArrowArray *array, gint64 first, gint64 length, GError **error)
{
  return (first >= 0 && length >= 0 && length <= array->length - first)
         || fail (error, RW_ERROR_MALFORMED, "an offset or an index points outside its array");
}

/* Follows any dictionary. NaN is null too, as it is to pandas. */
static inline gboolean
find_cell (const ArrowArray *array, const Encoding *encoding, gint64 index, Cell *cell,
           GError **error)
{
  *cell = (Cell){ 0 };
  if (encoding->type == NULL_TYPE[0]) /* which has no bitmap */
    return TRUE;
  if (encoding->index_type != 0)
    {
      if (!is_valid (array, array->offset + index))
        return TRUE;
      index = load_integer (array->buffers[1], encoding->index_type, array->offset + index);
      array = array->dictionary;
      if (!check_range (array, index, 1, error))
        return FALSE;
    }

  Cell found = { array, array->offset + index };
  if (is_valid (array, found.place)
      && !(is_float (encoding->type) && isnan (load_number (found, encoding->type))))
    *cell = found;
  return TRUE;
}

typedef struct
{
  const ArrowArray *items; /* NULL for a null */
  gint64 first, length;
} Bag;

static gboolean
find_bag (const Column *column, const ArrowArray *chunk, gint64 row, Bag *bag, GError **error)
{
  const ArrowArray *array = chunk->children[column->place];
  const Encoding *rows = &column->rows;
  gint64 index = chunk->offset + row;
  Cell cell = { 0 };
  *bag = (Bag){ 0 };
  if (is_valid (chunk, index)
      && !(check_range (array, index, 1, error) && find_cell (array, rows, index, &cell, error)))
    return FALSE;
  if (cell.array == NULL)
    return TRUE;

  if (rows->layout == LAYOUT_SCALAR)
    *bag = (Bag){ array, index, 1 };
  else if (rows->layout == LAYOUT_FIXED_LIST)
    *bag = (Bag){ cell.array->children[0], cell.place * rows->size, rows->size };
  else
    {
      gconstpointer *buffers = cell.array->buffers;
      gint64 first = load_integer (buffers[1], rows->type, cell.place);
      gint64 length
          = rows->layout == LAYOUT_LIST_VIEW
                ? load_integer (buffers[2], rows->type, cell.place)
                : (gint64) ((guint64) load_integer (buffers[1], rows->type, cell.place + 1)
                            - first);
      *bag = (Bag){ cell.array->children[0], first, length };
    }
  return check_range (bag->items, bag->first, bag->length, error);
}

/* pandas turns integers into floats to hold a null. From 2^digits on, that may have rounded them.
 */
static gboolean
read_float_id (double value, char type, gint64 *id, GError **error)
{
  int digits = type == 'g' ? DBL_MANT_DIG : type == 'f' ? FLT_MANT_DIG : 11;
  if (fabs (value) >= (double) (G_GINT64_CONSTANT (1) << digits))
    return fail (error, RW_ERROR_INVALID,
                 "the float %.17g may be a rounded id; keep the column as integers, as pandas' "
                 "Int64 does, or choose other columns with keys=",
                 value);
  *id = (gint64) value;
  return (double) *id == value
         || fail (error, RW_ERROR_INVALID,
                  "%.17g is not an id; choose the columns of ids with keys=", value);
}

static inline gboolean
read_id (Cell cell, char type, gint64 *id, GError **error)
{
  if (is_float (type))
    return read_float_id (load_number (cell, type), type, id, error);

  *id = load_integer (cell.array->buffers[1], type, cell.place);
  return type != 'L' || *id >= 0
         || fail (error, RW_ERROR_INVALID,
                  "the id %" G_GUINT64_FORMAT
                  " does not fit in an int64; convert the column as you "
                  "did for training",
                  (guint64) *id);
}

static gboolean
append_weight (ArrowFeature *self, const Bag *bag, gint64 index, GError **error)
{
  const Column *column = &self->weight_column;
  Cell cell;
  if (!find_cell (bag->items, &column->items, bag->first + index, &cell, error))
    return FALSE;

  float weight = (float) load_number (cell, column->items.type);
  ((float *) self->weights.data)[self->weights.length++] = weight;
  return isfinite (weight)
         || fail (error, RW_ERROR_INVALID,
                  "a weight in '%s' is null, or is not finite as a float32", column->name);
}

static gboolean
reserve (Vector *self, gsize n_more, gsize item_size, GError **error)
{
  if (n_more <= self->capacity - self->length)
    return TRUE;

  gsize capacity = MAX (self->length + n_more, 2 * self->capacity);
  gpointer data = g_try_realloc_n (self->data, capacity, item_size);
  if (data == NULL)
    return fail (error, RW_ERROR_NO_MEMORY, "there is no memory for %zu elements", capacity);
  *self = (Vector){ data, self->length, capacity };
  return TRUE;
}

/* The weights of a null bag are not read. */
static gboolean
find_weights (ArrowFeature *self, const ArrowArray *chunk, gint64 row, const Bag *ids, Bag *weights,
              GError **error)
{
  if (self->weight_column.name == NULL || ids->items == NULL)
    return TRUE;
  if (!find_bag (&self->weight_column, chunk, row, weights, error))
    return FALSE;
  if (weights->length != ids->length)
    return fail (error, RW_ERROR_SHAPE,
                 "it has %" G_GINT64_FORMAT " ids, but '%s' has %" G_GINT64_FORMAT " weights",
                 ids->length, self->weight_column.name, weights->length);
  return reserve (&self->weights, weights->length, sizeof (float), error);
}

static gboolean
append_bag (ArrowFeature *self, const ArrowArray *chunk, gint64 row, GError **error)
{
  Bag bag, weights = { 0 };
  if (!find_bag (&self->id_column, chunk, row, &bag, error)
      || !find_weights (self, chunk, row, &bag, &weights, error)
      || !reserve (&self->ids, bag.length, sizeof (gint64), error))
    return FALSE;

  const Encoding items = self->id_column.items;
  gint64 *ids = self->ids.data;
  gsize end = self->ids.length;
  for (gint64 i = 0; i < bag.length; i++)
    {
      Cell cell;
      if (!find_cell (bag.items, &items, bag.first + i, &cell, error))
        return FALSE;
      if (cell.array != NULL
          && (!read_id (cell, items.type, &ids[end++], error)
              || (weights.items != NULL && !append_weight (self, &weights, i, error))))
        return FALSE;
    }
  ((gint64 *) self->lengths.data)[self->lengths.length++] = (gint64) (end - self->ids.length);
  self->ids.length = end;
  return TRUE;
}

gboolean
arrow_feature_append (ArrowFeature *self, const ArrowArray *chunk, GError **error)
{
  gboolean ok = reserve (&self->lengths, chunk->length, sizeof (gint64), error);
  for (gint64 row = 0; ok && row < chunk->length; row++)
    ok = append_bag (self, chunk, row, error);
  if (!ok)
    g_prefix_error (error, "row %zu of the column '%s': ", self->lengths.length,
                    self->id_column.name);
  return ok;
}

void
arrow_feature_clear (ArrowFeature *self)
{
  g_free (self->ids.data);
  g_free (self->lengths.data);
  g_free (self->weights.data);
}
