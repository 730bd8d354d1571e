/* A weight's rows, a chunk at a time, converted on the way: nothing holds a whole table. */
#pragma once

#include "kernels/cpu/rw-cpu.h"
#include "runtime/tables/rw-weight-private.h"

/* Where rows come from. Each kind of reader puts this first in a struct of its own. */
typedef struct _RwRowReader RwRowReader;
struct _RwRowReader
{
  const RwWeight *weight;
  const char *origin; /* nullable: names the file in errors */
  RwRowFormat format; /* of the rows that it gives, which have no padding */
  gboolean (*read) (const RwRowReader *self, guint64 first_row, gsize n_rows, guint8 *rows,
                    GError **error);
  const gint64 *row_numbers; /* nullable: what errors call each row */

  /* Nullable: see RwWeightSource. */
  gboolean (*expect) (const RwRowReader *self, const gint64 *rows, gsize n_rows, GError **error);
};

/* Free either reader with g_free(). */

/* Reads the values that @weight holds. */
RwRowReader *rw_row_reader_new_stored (const RwWeight *weight, GError **error);

/* Makes initial values, which depend only on @seed, the weight's name and their place. */
RwRowReader *rw_row_reader_new_initial (const RwWeight *weight, guint64 seed, GError **error);

/* Widens the @n_rows rows that are listed in @rows into @values. */
gboolean rw_row_reader_gather (const RwRowReader *self, const guint64 *rows, gsize n_rows,
                               float *values, GError **error);

/* Takes the next chunk. Its rows have no padding. */
typedef gboolean (*RwRowSink) (const RwRows *chunk, gpointer user_data, GError **error);

/* Gives every row of @reader to @sink, in @format. Rows that are already in it keep their bits.
 * A NaN or an infinity is refused by row. @errors is nullable. */
gboolean rw_row_stream (const RwRowReader *reader, RwRowFormat format, RwRowErrors *errors,
                        RwRowSink sink, gpointer user_data, GError **error);

/* Gives a weight on `meta` memory of its own, and its initial values. */
gboolean rw_weight_initialise (RwWeight *self, GError **error);
