"""What TorchRec's EmbeddingBagCollection runs, less its work of splitting the batch by key."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch

from bench.lookup.timing import Call
from bench.lookup.workloads import Batch, Model, Weights

Tensors = Sequence[torch.Tensor]

QUANTISERS = {
    "int8": torch.ops.quantized.embedding_bag_byte_prepack,
    "int4": torch.ops.quantized.embedding_bag_4bit_prepack,
}
QUANTISED_POOLS = {
    "int8": torch.ops.quantized.embedding_bag_byte_rowwise_offsets.default,
    "int4": torch.ops.quantized.embedding_bag_4bit_rowwise_offsets.default,
}


def store(values: torch.Tensor, dtype: str) -> torch.Tensor:
    """Rows that are stored as `dtype` already are not copied."""
    if dtype in QUANTISERS:
        return QUANTISERS[dtype](values) if values.is_floating_point() else values
    return values.half() if dtype == "fp16" else values


def pool_floats(
    table: torch.Tensor,
    ids: torch.Tensor,
    offsets: torch.Tensor,
    per_sample_weights: torch.Tensor | None,
    include_last_offset: bool,
) -> torch.Tensor:
    weights = None if per_sample_weights is None else per_sample_weights.to(table.dtype)
    pooled = torch.embedding_bag(
        table, ids, offsets, per_sample_weights=weights, include_last_offset=include_last_offset
    )
    return pooled[0].float()


def split_by_table(batch: Batch) -> tuple[Tensors, Tensors]:
    """Each table's ids, and the offsets of its bags and their end. All are int32."""
    offsets = torch.nn.functional.pad(batch.lengths.cumsum(1), (1, 0)).int()
    return batch.ids.int().split(offsets[:, -1].tolist()), offsets.unbind()


def weigh(positions: Tensors, ids: Tensors, offsets: Tensors) -> list[torch.Tensor | None]:
    """Each table's weights for its ids."""
    if not positions:
        return [None] * len(ids)
    return [
        weights.index_select(0, torch.ops.fbgemm.offsets_range(starts[:-1], len(its_ids)))
        for weights, its_ids, starts in zip(positions, ids, offsets, strict=True)
    ]


def join(blocks: Tensors, outputs: Sequence[Sequence[int]]) -> list[torch.Tensor]:
    return [torch.cat([blocks[table] for table in group], 1) for group in outputs]


def look_up(
    dtype: str, outputs: Sequence[Sequence[int]], weights: Weights, ids: Tensors, offsets: Tensors
) -> list[torch.Tensor]:
    pool = QUANTISED_POOLS.get(dtype, pool_floats)
    id_weights = weigh(weights.positions, ids, offsets)
    blocks = [
        pool(table, its_ids, starts, per_sample_weights=each, include_last_offset=True)
        for table, its_ids, starts, each in zip(
            weights.tables, ids, offsets, id_weights, strict=True
        )
    ]
    return join(blocks, outputs)


class PyTorch:
    """An embedding_bag for each table, or its quantised operator, and then cat."""

    def __init__(self, model: Model, weights: Weights, dtype: str) -> None:
        stored = Weights([store(table, dtype) for table in weights.tables], weights.positions)
        self._arguments = (dtype, model.outputs, stored)

    def prepare(self, batch: Batch) -> Call:
        return partial(look_up, *self._arguments, *split_by_table(batch))


@cache
def compile_look_up() -> Any:
    torch._dynamo.config.recompile_limit = 256  # each model and type has a graph of its own
    return torch.compile(look_up, dynamic=True, fullgraph=True)


class Compiled(PyTorch):
    """The same, as one graph for batches of any shape."""

    def prepare(self, batch: Batch) -> Call:
        return partial(compile_look_up(), *self._arguments, *split_by_table(batch))
