"""Tables and batches as the rivals hold them, and the reference that every output must match."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import torch

from bench.lookup.workloads import Batch

BITS = {"fp32": 32, "fp16": 16, "int8": 8, "int4": 4}


class Bags(NamedTuple):
    """A batch on a device."""

    ids: torch.Tensor
    offsets: torch.Tensor  # of all the bags, and their end
    size: int
    counts: list[int]  # of each table's ids

    @staticmethod
    def of(batch: Batch, device: str) -> "Bags":
        ids, offsets = batch.ids.to(device), batch.offsets().to(device)
        return Bags(ids, offsets, batch.lengths.shape[1], batch.lengths.sum(1).tolist())

    def by_table(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Each table's ids, and offsets of its own."""
        edges = self.offsets.unfold(0, self.size + 1, self.size)
        return list(zip(self.ids.split(self.counts), edges - edges[:, :1], strict=True))


class Packed(NamedTuple):
    """All the tables in one matrix."""

    rows: torch.Tensor
    first_rows: torch.Tensor
    dtype: str
    dim: int


def quantise(values: torch.Tensor, bits: int, pair_type: torch.dtype) -> torch.Tensor:
    """Rows of codes, then scale and bias. Values that recwire has quantised lose nothing more."""
    low, high = values.aminmax(dim=1, keepdim=True)
    scales = ((high - low) / (2**bits - 1)).half().float()
    codes = ((values - low) / scales).round_().to(torch.uint8)
    if bits == 4:
        codes = codes[:, 0::2] | codes[:, 1::2] << 4
    pairs = torch.cat([scales, low], 1).to(pair_type)
    return torch.cat([codes, pairs.view(torch.uint8)], 1)


class Tables:
    """The values of a model's tables. Each other form is made when a rival first asks for it."""

    def __init__(self, values: torch.Tensor, n_rows: Sequence[int], dtype: str) -> None:
        self._values, self._n_rows, self.dtype = values, list(n_rows), dtype
        self.floats = values.split(self._n_rows)

    @cached_property
    def halves(self) -> Sequence[torch.Tensor]:
        return tuple(self._values.half().split(self._n_rows))

    @cached_property
    def fused(self) -> Sequence[torch.Tensor]:
        """As PyTorch's quantised operators take them."""
        pair_type = torch.float32 if self.dtype == "int8" else torch.float16
        return [quantise(table, BITS[self.dtype], pair_type) for table in self.floats]

    @cached_property
    def packed(self) -> Packed:
        """A quantised row is padded so that a thread can load 16 of its values at once."""
        bits, dim = BITS[self.dtype], self._values.shape[1]
        if bits > 8:
            rows = self._values.half() if bits == 16 else self._values
        else:
            rows = torch.cat([quantise(table, bits, torch.float16) for table in self.floats])
            rows = torch.nn.functional.pad(rows, (0, -rows.shape[1] % (2 * bits)))
        first_rows = torch.tensor([0, *accumulate(self._n_rows)], device=rows.device)
        return Packed(rows, first_rows, self.dtype, dim)

    def look_up(self, bags: Bags, pools: bool) -> torch.Tensor:
        """The reference, which shares no kernel with any contender that pools."""
        blocks = []
        for table, (ids, offsets) in zip(self.floats, bags.by_table(), strict=True):
            block = table[ids].double()
            if pools:
                samples = torch.repeat_interleave(offsets.diff())
                block = block.new_zeros(bags.size, block.shape[1]).index_add_(0, samples, block)
            blocks.append(block.float())
        return torch.cat(blocks, 1 if pools else 0)

    def count_bytes(self, bags: Bags) -> int:
        """That a lookup must read. A row counts once, so that no cache can pass for bandwidth."""
        bits = BITS[self.dtype]
        row_bytes = self._values.shape[1] * bits // 8 + (4 if bits <= 8 else 0)
        n_rows = sum(len(ids.unique()) for ids in bags.ids.split(bags.counts))
        return int(n_rows * row_bytes + bags.ids.nbytes + bags.offsets.nbytes)
