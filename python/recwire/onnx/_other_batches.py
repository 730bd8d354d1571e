"""Batches of other sizes and lengths, made from a sample, to check a graph on.

Only the model knows which of them are valid, so the caller leaves out those that it refuses. Ids
and their lengths or offsets always agree, since PyTorch's kernels may crash where they do not.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torchrec import JaggedTensor, KeyedJaggedTensor, KeyedTensor

from ._arguments import Call, with_parts

Relength = Callable[[Tensor], Tensor]
"""Changes a [keys, batch size] matrix of lengths."""


def _vary(lengths: Tensor) -> Tensor:
    """An empty bag, shorter ones and longer ones. Features of equal lengths stay equal."""
    samples = torch.arange(lengths.shape[1])
    return (lengths + samples % 4 * 3 - 1).clamp(min=0) * (samples != 1)


def _shorten(lengths: Tensor) -> Tensor:
    """A model may count on no bag being empty, and on a feature whose length is fixed."""
    is_fixed = (lengths == lengths[:, :1]).all(1, keepdim=True)
    shorter = (lengths - torch.arange(lengths.shape[1]) % 2).clamp(min=1)
    return torch.where(is_fixed, lengths, shorter)


def _select_bags(old: Tensor, rows: Tensor, relength: Relength) -> tuple[Tensor, Tensor]:
    """The new lengths, and where each id comes from. A bag grows by the ids that follow it."""
    totals = old.sum(1)
    lengths = (relength(old[:, rows]) * (totals[:, None] > 0)).flatten()
    bags = torch.repeat_interleave(lengths)
    positions = torch.arange(len(bags)) - (lengths.cumsum(0) - lengths)[bags]
    starts, keys = (old.cumsum(1) - old)[:, rows].flatten(), bags // len(rows)
    return lengths, (totals.cumsum(0) - totals)[keys] + (starts[bags] + positions) % totals[keys]


@dataclass(frozen=True)
class _Bounds:
    """A plain vector that looks like the lengths or the offsets of another's ids."""

    vector: Tensor
    n_ids: int
    are_offsets: bool

    def count_bags(self) -> int:
        return len(self.vector) - int(self.are_offsets and self.vector[-1] == self.n_ids)

    def select(self, size: int, rows: Tensor) -> tuple[Tensor, Tensor] | None:
        """The new vector and where each id comes from, if the batch size may be `size`."""
        n_bags = next((n for n in (self.count_bags(), len(self.vector)) if n % size == 0), 0)
        if n_bags == 0:
            return None
        old = self.vector.long().cpu()
        if self.are_offsets:
            old = old.diff(append=torch.tensor([self.n_ids]))[:n_bags]
        new, places = _select_bags(old.view(-1, size), rows, torch.clone)
        if self.are_offsets:
            has_last = n_bags < len(self.vector)
            new = torch.cat([new.new_zeros(1), new.cumsum(0)])[: len(new) + has_last]
        return new.to(self.vector), places


def _find_bounds(leaves: Sequence[Any]) -> Iterator[_Bounds]:
    tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor) and leaf.dim() == 1]
    vectors = [t for t in tensors if t.dtype in (torch.int32, torch.int64) and len(t)]
    sizes = sorted({len(vector) for vector in vectors})
    for vector in (vector for vector in vectors if vector.min() >= 0):
        total, last = int(vector.sum()), int(vector[-1])
        others = [size for size in sizes if size != len(vector)]
        if vector[0] == 0 and (vector.diff() >= 0).all():
            ends = [last] if last in sizes else [size for size in others if size > last]
            if ends:
                yield _Bounds(vector, ends[0], are_offsets=True)
                continue
        if total in others:
            yield _Bounds(vector, total, are_offsets=False)


def _get_lengths(jagged: Any) -> Tensor:
    n_keys = len(jagged.keys()) if isinstance(jagged, KeyedJaggedTensor) else 1
    return jagged.lengths().view(n_keys, -1).long().cpu()


def _get_size(leaf: Any) -> int:
    if isinstance(leaf, KeyedJaggedTensor | JaggedTensor):
        return int(_get_lengths(leaf).shape[1])
    matrix = leaf.values() if isinstance(leaf, KeyedTensor) else leaf
    return len(matrix) if matrix.dim() > 0 else 0


def _select(leaf: Any, rows: Tensor, relength: Relength) -> Any:
    if isinstance(leaf, Tensor):
        return leaf[rows]
    if isinstance(leaf, KeyedTensor):
        return KeyedTensor(leaf.keys(), leaf.length_per_key(), leaf.values()[rows])
    lengths, places = _select_bags(_get_lengths(leaf), rows, relength)
    weights = leaf.weights_or_none()
    weights = None if weights is None else weights[places]
    return with_parts(leaf, leaf.values()[places], lengths.to(leaf.lengths()), weights)


class OtherBatches:
    """Each of the sample's first dimensions may be a batch size, so each is varied in turn."""

    def __init__(self, sample: Call) -> None:
        self._sample, leaves = sample, sample.list_leaves()
        self._bounds = list(_find_bounds(leaves))
        self._jagged = [x for x in leaves if isinstance(x, KeyedJaggedTensor | JaggedTensor)]
        flat = {bounds.n_ids for bounds in self._bounds}
        others = [leaf for leaf in leaves if not any(leaf is b.vector for b in self._bounds)]
        sizes = [size for size in map(_get_size, others) if size not in flat]
        sizes += [bounds.count_bags() for bounds in self._bounds]
        self._sizes = sorted(set(sizes) - {0})

    def _resize(self, size: int, n_rows: int, relength: Relength = torch.clone) -> Call:
        rows = torch.arange(n_rows) * size // n_rows
        vectors, places = {}, {size: rows}
        for bounds in self._bounds:
            if selected := bounds.select(size, rows):
                vectors[id(bounds.vector)] = selected[0]
                places.setdefault(bounds.n_ids, selected[1])

        def change(leaf: Any) -> Any:
            if id(leaf) in vectors:
                return vectors[id(leaf)]
            chosen = places.get(_get_size(leaf))
            return leaf if chosen is None else _select(leaf, chosen, relength)

        return self._sample.map(change)

    def list_doubled(self) -> Iterator[tuple[str, Call]]:
        for size in self._sizes:
            yield f"a batch of {2 * size}", self._resize(size, 2 * size)

    def list_unusual(self) -> Iterator[tuple[str, Call]]:
        """Of other lengths and of the smallest sizes, where a forward may take another branch."""
        for size in self._sizes:
            yield "a batch of 1", self._resize(size, 1)
        for size in dict.fromkeys(filter(None, map(_get_size, self._jagged))):
            yield "a batch of other lengths", self._resize(size, 9, _vary)
            yield "a batch of shorter bags", self._resize(size, 7, _shorten)
            yield "a batch with no ids", self._resize(size, 2, torch.zeros_like)

    def list_narrower(self, axes: Sequence[Sequence[int]]) -> Iterator[tuple[str, Call]]:
        """With one column fewer on these axes of each leaf."""
        remaining = iter(axes)

        def cut(leaf: Any) -> Any:
            for axis in next(remaining):
                leaf = leaf.narrow(axis, 1, leaf.shape[axis] - 1)
            return leaf

        if any(axes):
            yield "narrower tensors", self._sample.map(cut)
