/* A module's tables and vectors. */
#pragma once

#include "weights.rw.h"

G_BEGIN_DECLS

/* The widest row, and the longest vector. */
#define RW_MAX_DIM (1 << 20)

/* Rows of numbers: a table, or a vector held as one row. It lives as long as its module, and any
 * number of threads may read it. */
typedef struct _RwWeight RwWeight;

/* Returns: its state_dict key, which in a model starts with its module's path. */
RW_AVAILABLE_IN_1_0
const char *rw_weight_get_name (const RwWeight *self);

/* Its shape, and how a row is stored. */
RW_AVAILABLE_IN_1_0
guint64 rw_weight_get_n_rows (const RwWeight *self);
RW_AVAILABLE_IN_1_0
gsize rw_weight_get_dim (const RwWeight *self);
RW_AVAILABLE_IN_1_0
RwRowLayout rw_weight_get_layout (const RwWeight *self);

/**
 * rw_weight_read_rows:
 * @values: (out caller-allocates): room for @n_rows rows of floats
 *
 * Widens or dequantises rows. On `meta` that is %RW_ERROR_DEVICE, and rows outside the weight are
 * %RW_ERROR_SHAPE.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_weight_read_rows (const RwWeight *self, guint64 first_row, gsize n_rows, float *values,
                              GError **error);

/* rw_weight_read_rows() for a vector of an id map, whose layout is %RW_ROW_LAYOUT_INT64. Either
 * function is %RW_ERROR_INVALID on the other's weights. */
RW_AVAILABLE_IN_1_1
gboolean rw_weight_read_ids (const RwWeight *self, guint64 first_row, gsize n_rows, gint64 *ids,
                             GError **error);

G_END_DECLS
