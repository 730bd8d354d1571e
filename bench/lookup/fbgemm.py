"""FBGEMM's table-batched inference operator, and its permutation operators. All use one thread."""

from collections.abc import Callable, Sequence

import torch
from fbgemm_gpu.split_embedding_configs import SparseType
from fbgemm_gpu.split_table_batched_embeddings_ops_common import EmbeddingLocation
from fbgemm_gpu.split_table_batched_embeddings_ops_inference import (
    IntNBitTableBatchedEmbeddingBagsCodegen,
)

from bench.lookup.timing import Call
from bench.lookup.workloads import Batch, Model, Weights

FLOAT_TYPES = {"fp32": torch.float32, "fp16": torch.float16}
SCALE_BIAS_BYTES = 4

Regroup = Callable[[torch.Tensor], Sequence[torch.Tensor]]


def quantise(values: torch.Tensor, dtype: str) -> torch.Tensor:
    """Rows of codes, each followed by an fp16 scale and bias."""
    bits = int(dtype.removeprefix("int"))
    rows: torch.Tensor = torch.ops.fbgemm.FloatToFusedNBitRowwiseQuantizedSBHalf(values, bits)
    return rows


def make_permutation(order: Sequence[int], n_blocks: int, dim: int) -> Regroup:
    offsets, permute = torch.arange(n_blocks + 1) * dim, torch.tensor(order)
    new_offsets = torch.arange(len(order) + 1) * dim
    inverse = torch.zeros_like(permute)  # only the backward pass reads it
    operator = torch.ops.fbgemm.permute_duplicate_pooled_embs
    return lambda pooled: [operator(pooled, offsets, permute, new_offsets, inverse)]


def make_regroup(groups: Sequence[Sequence[int]], n_blocks: int, dim: int) -> Regroup:
    """What TorchRec's KTRegroupAsDict runs."""
    keys, names = [str(block) for block in range(n_blocks)], [list(map(str, g)) for g in groups]
    like = torch.empty(1, n_blocks * dim)
    arguments = torch.ops.fbgemm.kt_regroup_arguments(like, [keys], [[dim] * n_blocks], names)
    return lambda pooled: torch.ops.fbgemm.permute_multi_embedding([pooled], *arguments)


class Fbgemm:
    """With its default check of the ids. It gets int32 ids and ready offsets, as it likes best."""

    def __init__(self, model: Model, weights: Weights, dtype: str) -> None:
        dim = weights.tables[0].shape[1]
        self._operator = IntNBitTableBatchedEmbeddingBagsCodegen(
            [("", n_rows, dim, SparseType(dtype), EmbeddingLocation.HOST) for n_rows in model.rows],
            device="cpu",
            output_dtype=SparseType.FP32,
        )
        self._operator.initialize_weights()
        stored = [rows for rows, _ in self._operator.split_embedding_weights(False)]
        if dtype in FLOAT_TYPES:
            stored = [rows.view(FLOAT_TYPES[dtype]) for rows in stored]
        for rows, table in zip(stored, weights.tables, strict=True):
            is_float = rows.is_floating_point()
            rows.copy_(table if is_float else quantise(table, dtype).roll(SCALE_BIAS_BYTES, 1))

        # PyTorch can read float tables where they are, which saves gigabytes.
        self.weights = Weights(
            stored if dtype in FLOAT_TYPES else weights.tables, weights.positions
        )
        # On a CPU this is the faster of its two ways to regroup, as the permute case shows.
        self._permute = make_permutation(sum(model.outputs, ()), len(stored), dim)
        self._widths = [len(group) * dim for group in model.outputs]

    def prepare(self, batch: Batch) -> Call:
        ids, offsets = batch.ids.int(), batch.offsets().int()
        if not self.weights.positions:
            return lambda: [self._operator(ids, offsets)]

        counts = batch.lengths.sum(1).tolist()
        id_weights = torch.empty(len(ids))
        features = list(zip(self.weights.positions, torch.split(id_weights, counts), strict=True))

        def call() -> Sequence[torch.Tensor]:
            places = torch.split(torch.ops.fbgemm.offsets_range(offsets[:-1], len(ids)), counts)
            for (positions, room), its_places in zip(features, places, strict=True):
                torch.index_select(positions, 0, its_places, out=room)
            (permuted,) = self._permute(self._operator(ids, offsets, id_weights))
            return list(torch.split(permuted, self._widths, dim=1))

        return call
