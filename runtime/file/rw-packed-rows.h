/* A uint8 tensor does not say what its rows are, and padding makes many kinds equally wide. But
 * quantisers leave marks, which tell a wrong reading from the right one. */
#pragma once

#include "runtime/file/rw-packing.h"

/* One way to read the rows of a tensor. */
typedef struct
{
  RwPacking packing;
  RwRowFormat format;
} RwReading;

/* Whether @reading has rows of @width bytes; if so, sets @form. Only quantised rows that are said
 * to be table-batched may have less padding than TorchRec's, since fused rows can be as wide. */
gboolean rw_reading_fits (RwReading reading, gsize dim, gint64 width, RwPackedForm *form);

/* Returns: whether any byte of a packed row's padding is set. TorchRec's is all zeros. */
gboolean rw_packed_row_has_data_in_padding (const RwPackedTensor *tensor, const guint8 *packed);

/* Returns: whether an unpacked row has a scale that no quantiser gives. */
gboolean rw_row_has_negative_scale (RwRowFormat format, gsize dim, const guint8 *row);

/* Looks for a reading that suits some packed rows better than @claimed does, or as well if it has
 * another packing and none was named. A @claimed that is_a_default must beat every other. */
gboolean rw_reading_find_rival (RwReading claimed, gboolean is_a_default, gsize dim, gsize width,
                                const guint8 *packed, gsize n_rows, RwReading *rival);
