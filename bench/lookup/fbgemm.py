"""FBGEMM's table-batched inference operator, and its permuting and quantising operators."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial

import torch
from fbgemm_gpu.split_embedding_configs import SparseType
from fbgemm_gpu.split_table_batched_embeddings_ops_common import BoundsCheckMode, EmbeddingLocation
from fbgemm_gpu.split_table_batched_embeddings_ops_inference import (
    IntNBitTableBatchedEmbeddingBagsCodegen,
)

from bench.lookup.pages import put_on_huge_pages
from bench.lookup.timing import Call
from bench.lookup.workloads import (
    Model,
    Workload,
    cut_tables,
    make_batches,
    make_matrix,
    make_weights,
)

FLOAT_TYPES = {"fp32": torch.float32, "fp16": torch.float16}
SCALE_BIAS_BYTES = 4
CACHE_LINE = 64

Regroup = Callable[[torch.Tensor], Sequence[torch.Tensor]]


def quantise(values: torch.Tensor, dtype: str) -> torch.Tensor:
    """Rows of codes, each followed by a scale and a bias, which are fp16 unless it is fused."""
    if dtype == "fused int8":
        return torch.ops.fbgemm.FloatToFused8BitRowwiseQuantized(values)
    bits = int(dtype.removeprefix("int"))
    return torch.ops.fbgemm.FloatToFusedNBitRowwiseQuantizedSBHalf(values, bits)


def prepare_quantising(values: torch.Tensor, dtype: str) -> list[Call]:
    return [lambda: [quantise(values, dtype)]]


def make_permutation(order: Sequence[int], n_blocks: int, dim: int) -> Regroup:
    offsets, permute = torch.arange(n_blocks + 1) * dim, torch.tensor(order)
    new_offsets = torch.arange(len(order) + 1) * dim
    inverse = torch.zeros_like(permute)  # only the backward pass reads it
    operator = torch.ops.fbgemm.permute_duplicate_pooled_embs
    return lambda pooled: [operator(pooled, offsets, permute, new_offsets, inverse)]


def make_regroup(order: Sequence[int], n_blocks: int, dim: int) -> Regroup:
    """What TorchRec's KTRegroupAsDict runs."""
    keys, names = [str(block) for block in range(n_blocks)], [list(map(str, order))]
    like = torch.empty(1, n_blocks * dim)
    arguments = torch.ops.fbgemm.kt_regroup_arguments(like, [keys], [[dim] * n_blocks], names)
    return lambda pooled: torch.ops.fbgemm.permute_multi_embedding([pooled], *arguments)


def prepare_permuting(
    make: Callable[..., Regroup], inputs: list[torch.Tensor], order: Sequence[int], dim: int
) -> list[Call]:
    regroup = make(order, inputs[0].shape[1] // dim, dim)
    return [partial(regroup, each) for each in inputs]


def encode(values: torch.Tensor, dtype: str) -> torch.Tensor:
    """The bytes of each row, as the table-batched operator reads them."""
    if dtype in FLOAT_TYPES:
        return values.to(FLOAT_TYPES[dtype]).view(torch.uint8)
    return quantise(values, dtype).roll(SCALE_BIAS_BYTES, 1)


@cache
def make_inputs(workload: Workload) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each batch's ids and offsets, as int32. The batches themselves are not kept."""
    return [(each.ids.int(), each.offsets().int()) for each in make_batches.__wrapped__(workload)]


class Fbgemm:
    """It gets int32 ids and ready offsets, as it likes best."""

    def __init__(self, model: Model, dim: int, dtype: str, pads_rows: bool) -> None:
        matrix = encode(make_matrix(model, dim), dtype)
        row_bytes = matrix.shape[1]
        is_padded = pads_rows and row_bytes < CACHE_LINE
        module = IntNBitTableBatchedEmbeddingBagsCodegen(
            [("", n_rows, dim, SparseType(dtype), EmbeddingLocation.HOST) for n_rows in model.rows],
            device="cpu",
            output_dtype=SparseType.FP32,
            # On a CPU the kernel itself refuses a bad id, so a pass of checks would be wasted.
            bounds_check_mode=BoundsCheckMode.NONE,
            # A short row is padded so that it lies in one cache line.
            row_alignment=1 << (row_bytes - 1).bit_length() if is_padded else 1,
        )
        module.initialize_weights()
        self._tables = [rows for rows, _ in module.split_embedding_weights(False)]
        for rows, table in zip(self._tables, cut_tables(model, matrix), strict=True):
            rows[:, :row_bytes] = table

        # TorchScript halves the cost of a call, though PyTorch warns that it is deprecated.
        with warnings.catch_warnings(action="ignore"):
            self._operator = torch.jit.script(module)
        self._positions = make_weights(model, dim).positions
        make_matrix.cache_clear()  # memory is scarcer than time
        # On a CPU this is the faster of its two ways to regroup, as the permute case shows.
        self._permute = make_permutation(sum(model.outputs, ()), len(model.rows), dim)
        self._widths = [len(group) * dim for group in model.outputs]

    def put_on_huge_pages(self) -> float:
        return put_on_huge_pages(self._tables)

    def prepare_all(self, workload: Workload) -> list[Call]:
        return [self._prepare(*each, workload.batch_size) for each in make_inputs(workload)]

    def _prepare(self, ids: torch.Tensor, offsets: torch.Tensor, batch_size: int) -> Call:
        forward = self._operator.forward
        if not self._positions:
            return lambda: [forward(ids, offsets)]

        counts = offsets[::batch_size].diff().tolist()
        id_weights = torch.empty(len(ids))
        features = list(zip(self._positions, torch.split(id_weights, counts), strict=True))

        def call() -> Sequence[torch.Tensor]:
            places = torch.split(torch.ops.fbgemm.offsets_range(offsets[:-1], len(ids)), counts)
            for (positions, room), its_places in zip(features, places, strict=True):
                torch.index_select(positions, 0, its_places, out=room)
            (permuted,) = self._permute(forward(ids, offsets, id_weights))
            return list(torch.split(permuted, self._widths, dim=1))

        return call
