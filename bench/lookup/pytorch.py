"""What TorchRec's EmbeddingBagCollection runs, less its work of splitting the batch by key."""

from functools import partial

import torch

from bench.lookup.timing import Call
from bench.lookup.workloads import Batch, Model, Weights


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


class PyTorch:
    """An embedding_bag for each table, or its quantised operator, and then cat."""

    def __init__(self, model: Model, weights: Weights, dtype: str) -> None:
        """It copies only the tables that are not of `dtype` already."""
        quantized = torch.ops.quantized
        store, pool = {
            "fp32": (torch.Tensor.float, pool_floats),
            "fp16": (torch.Tensor.half, pool_floats),
            "int8": (
                quantized.embedding_bag_byte_prepack,
                quantized.embedding_bag_byte_rowwise_offsets,
            ),
            "int4": (
                quantized.embedding_bag_4bit_prepack,
                quantized.embedding_bag_4bit_rowwise_offsets,
            ),
        }[dtype]
        self._pool = partial(pool, include_last_offset=True)
        self._tables = [store(table) for table in weights.tables]
        self._positions = weights.positions
        self._outputs = model.outputs

    def _pool_table(self, table: int, ids: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
        weights = None
        if self._positions:
            places = torch.ops.fbgemm.offsets_range(offsets[:-1], len(ids))
            weights = self._positions[table].index_select(0, places)
        return self._pool(self._tables[table], ids, offsets, per_sample_weights=weights)

    def prepare(self, batch: Batch) -> Call:
        offsets = torch.nn.functional.pad(batch.lengths.cumsum(1), (1, 0))
        features = list(zip(range(len(offsets)), batch.ids_by_table(), offsets, strict=True))

        def call() -> list[torch.Tensor]:
            blocks = [self._pool_table(*feature) for feature in features]
            return [torch.cat([blocks[table] for table in group], 1) for group in self._outputs]

        return call
