/* What every pooled permutation comes down to: a list of blocks of columns to move. */
#pragma once

#include "runtime/tensor/rw-tensor-private.h"

typedef struct
{
  gsize input, output;
  gsize input_column, output_column;
  gsize width;
} RwMove;

/* The matrices of one call. */
typedef struct
{
  RwMatrix *inputs, *outputs;
  gsize n_inputs, n_outputs;
  const gpointer *stream; /* nullable: where to queue the moves, instead of waiting for them */
} RwMover;

/* Checks each tensor, that they share a device and a number of rows, and that no output shares
 * memory. @self starts zeroed but for its stream, and is cleared whether or not this fails. */
gboolean rw_mover_init (RwMover *self, const DLTensor *const *inputs, gsize n_inputs,
                        const DLTensor *const *outputs, gsize n_outputs, GError **error);
void rw_mover_clear (RwMover *self);

/* Makes all of @moves, which the caller knows to lie inside the matrices, or none if their types do
 * not allow one. */
gboolean rw_mover_run (const RwMover *self, const RwMove *moves, gsize n_moves, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RwMover, rw_mover_clear)
