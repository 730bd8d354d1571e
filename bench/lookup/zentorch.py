"""AMD's zentorch, through the grouped operators that its torch.compile backend rewrites to."""

from functools import cache

import torch
import zentorch  # noqa: F401 (it registers the operators)

from bench.lookup.pytorch import join, split_by_table, weigh
from bench.lookup.timing import Call
from bench.lookup.workloads import Batch, Model, Weights

POOL_FLOATS = torch.ops.zentorch.zentorch_horizontal_embedding_bag_group.default
POOL_INT4 = torch.ops.zentorch.zentorch_horizontal_quant_embedding_bag_group


class Zentorch:
    def __init__(self, model: Model, weights: Weights, dtype: str) -> None:
        """Its int4 rows are PyTorch's, taken as words."""
        self._model, self._positions, self._is_int4 = model, weights.positions, dtype == "int4"
        self._tables = [t.view(torch.int32) if self._is_int4 else t for t in weights.tables]
        self._output = cache(self._allocate_output)

    def _allocate_output(self, batch_size: int) -> tuple[torch.Tensor, list[torch.Tensor]]:
        dim = (self._tables[0].shape[1] - 1) * 8  # a word has 8 codes, or the scale and the bias
        output = torch.zeros(batch_size, len(self._tables) * dim)
        return output, list(output.split(dim, dim=1))

    def prepare(self, batch: Batch) -> Call:
        ids, offsets = split_by_table(batch)
        # The lists are for: no scaling by frequency, sums, and dense; a last offset; no padding.
        zeros, ones, nones = [0] * len(ids), [1] * len(ids), [-1] * len(ids)
        inputs = (self._tables, ids, offsets, *((4, torch.float32) if self._is_int4 else ()))

        def arguments() -> tuple[object, ...]:
            return (*inputs, zeros, zeros, zeros, weigh(self._positions, ids, offsets), ones, nones)

        if not self._is_int4 or self._model.groups:
            pool = POOL_INT4.default if self._is_int4 else POOL_FLOATS
            return lambda: join(pool(*arguments()), self._model.outputs)

        # Only the quantised operator can write straight into the columns of the output.
        output, blocks = self._output(batch.lengths.shape[1])

        def call() -> list[torch.Tensor]:
            POOL_INT4.out(blocks, *arguments())
            return [output]

        return call
