/* Rearranging the blocks of columns in matrices of pooled values.
 *
 * Inputs and outputs are fp32, fp16 or bf16 matrices with equally many rows. An output has the type
 * of the inputs that it takes from, or narrows fp32 to nearest even. It is the caller's buffer,
 * and shares no memory with an input or another output. A call that fails writes nothing. Every
 * function is safe on any thread.
 *
 * The matrices of a call are all on the CPU or all on one GPU, where they are used in place, on
 * its default stream, and waited for; a failure of the GPU itself may leave them partly written.
 * Offsets and permutations are always on the CPU.
 */
#pragma once

#include "rw-keyed-tensor.h"

G_BEGIN_DECLS

/**
 * rw_permute_duplicate_pooled_embs:
 * @offsets: int32 or int64; the running sum from 0 of the widths of the blocks of @input
 * @permute: int32 or int64; block i of @output is block permute[i] of @input. A block may be taken
 *   several times, or left out.
 * @output: as wide as the blocks taken
 */
RW_AVAILABLE_IN_1_0
gboolean rw_permute_duplicate_pooled_embs (const DLTensor *input, const DLTensor *offsets,
                                           const DLTensor *permute, const DLTensor *output,
                                           GError **error);

/* As rw_permute_duplicate_pooled_embs(), but a block that is taken twice is an error. */
RW_AVAILABLE_IN_1_0
gboolean rw_permute_pooled_embs (const DLTensor *input, const DLTensor *offsets,
                                 const DLTensor *permute, const DLTensor *output, GError **error);

/**
 * rw_permute_multi_embedding:
 * @permutes: an int32 or int64 matrix with a row for each block: input, output, first column in
 *   the input, first column in the output, width. FBGEMM's sixth column may follow, and is ignored.
 *
 * Copies blocks from many matrices to many. Columns that no block lands on keep their values, and
 * two blocks that land on the same column are an error.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_permute_multi_embedding (const DLTensor *const *inputs, gsize n_inputs,
                                     const DLTensor *permutes, const DLTensor *const *outputs,
                                     gsize n_outputs, GError **error);

/**
 * rw_regroup:
 * @groups: for each output, its keys in order, ending with %NULL. A key may be used several times,
 *   or not at all; each that is used must be in exactly one of @inputs.
 * @outputs: a matrix for each group, as wide as rw_regroup_get_widths() says
 *
 * TorchRec's KeyedTensor.regroup().
 */
RW_AVAILABLE_IN_1_0
gboolean rw_regroup (const RwKeyedTensor *const *inputs, gsize n_inputs,
                     const char *const *const *groups, gsize n_groups,
                     const DLTensor *const *outputs, GError **error);

/* Sets each of @widths to the columns that rw_regroup() writes for that group. */
RW_AVAILABLE_IN_1_0
gboolean rw_regroup_get_widths (const RwKeyedTensor *const *inputs, gsize n_inputs,
                                const char *const *const *groups, gsize n_groups, gsize *widths,
                                GError **error);

/* These queue a GPU's work on @stream, a CUstream or cudaStream_t of that GPU, and do not wait. The
 * matrices must last until the stream gets there. The first also does what rw_permute_pooled_embs()
 * does, without its check for repeats. */
RW_AVAILABLE_IN_1_0
gboolean rw_permute_duplicate_pooled_embs_on_stream (const DLTensor *input, const DLTensor *offsets,
                                                     const DLTensor *permute,
                                                     const DLTensor *output, gpointer stream,
                                                     GError **error);
RW_AVAILABLE_IN_1_0
gboolean rw_permute_multi_embedding_on_stream (const DLTensor *const *inputs, gsize n_inputs,
                                               const DLTensor *permutes,
                                               const DLTensor *const *outputs, gsize n_outputs,
                                               gpointer stream, GError **error);
RW_AVAILABLE_IN_1_0
gboolean rw_regroup_on_stream (const RwKeyedTensor *const *inputs, gsize n_inputs,
                               const char *const *const *groups, gsize n_groups,
                               const DLTensor *const *outputs, gpointer stream, GError **error);

G_END_DECLS
