/* How a row's bytes are spread over the tensors of a state_dict. Reading and writing share it. */
#pragma once

#include "runtime/tables/rw-row-stream.h"

#include <recwire/rw-archive.h>

#define RW_MAX_PACKED_TENSORS 3

/* TorchRec pads table-batched rows to this, on every device. */
#define RW_ROW_ALIGNMENT 16

/* Bytes that stay together. */
typedef struct
{
  gsize in_row, in_tensor, size;
} RwSpan;

typedef struct
{
  const char *suffix; /* after the weight's name */
  DLDataType dtype;
  gsize row_bytes; /* any that no span covers are padding */
  RwSpan spans[2]; /* the second may be empty */
} RwPackedTensor;

typedef struct
{
  RwPackedTensor tensors[RW_MAX_PACKED_TENSORS];
  gsize n_tensors;
} RwPackedForm;

/* Float rows, as a tensor of their own type. */
RwPackedForm rw_packed_form_plain (RwRowFormat format, gsize dim);

/* Rows as uint8. Float rows are the same in every packing, and the fused packing of 8-bit rows is
 * a format of its own: see rw_packing_adjust_format(). */
RwPackedForm rw_packed_form_bytes (RwPacking packing, RwRowFormat format, gsize dim);

/* Of the two 8-bit formats, the one that @packing holds. Other formats are left as they are. */
RwRowFormat rw_packing_adjust_format (RwPacking packing, RwRowFormat format);

gboolean rw_packing_check (RwPacking packing, GError **error);

static inline gsize
rw_packed_tensor_get_n_columns (const RwPackedTensor *self)
{
  return self->row_bytes / (self->dtype.bits / 8);
}

/* Copies this tensor's part of @n_rows rows, to it or from it. Rows are @stride bytes apart. */
void rw_packed_tensor_pack (const RwPackedTensor *self, const guint8 *rows, gsize stride,
                            gsize n_rows, guint8 *tensor);
void rw_packed_tensor_unpack (const RwPackedTensor *self, const guint8 *tensor, gsize n_rows,
                              guint8 *rows, gsize stride);

/* Checks that @source holds @weight at @key in its shape. A uint8 tensor does not
 * say what its rows are, so the config's type or @asked_format, which is nullable, must.
 * Free the reader with g_free(); it borrows the weight, the source and the key. */
RwRowReader *rw_row_reader_new_from_source (const RwWeight *weight, RwWeightSource *source,
                                            const char *key, RwPacking packing,
                                            const RwRowFormat *asked_format, GError **error);
