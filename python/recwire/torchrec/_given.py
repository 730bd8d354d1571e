"""What a model was given in a sample, to tell whether its forward has changed that."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_map
from torchrec import JaggedTensor, KeyedJaggedTensor
from torchrec.sparse.tensor_dict import maybe_td_to_kjt

from ._bags import Bags, read_batch, snapshot


def is_batch(value: object) -> bool:
    """TorchRec also takes a TensorDict of nested tensors."""
    if type(value).__name__ == "TensorDict" and isinstance(value, Mapping):
        return all(getattr(item, "is_nested", False) for item in value.values())
    return isinstance(value, KeyedJaggedTensor)


def map_arguments(change: Callable[[Any], Any], sample: Any) -> Any:
    """Changes whatever a sample has in its plain dicts, lists and tuples."""
    return tree_map(change, sample, is_leaf=lambda value: type(value) not in (dict, list, tuple))


class Given:
    """Copies of what a sample holds, at any depth, from before the model can change it."""

    def __init__(self, sample: Any) -> None:
        self._batches: list[dict[str, Bags]] = []
        self._tensors: list[torch.Tensor] = []
        self._seen: dict[int, object] = {}
        self._visit(sample)

    def _visit(self, value: Any) -> None:
        if id(value) in self._seen or isinstance(value, type | nn.Module):
            return
        self._seen[id(value)] = value
        if is_batch(value):
            self._batches.append(read_batch(maybe_td_to_kjt(value)))
        elif isinstance(value, JaggedTensor):
            self._visit([value.values(), value.lengths(), value.weights_or_none()])
        elif isinstance(value, torch.Tensor):
            if value.is_nested:
                self._visit([value.values(), value.offsets()])
            elif value.layout == torch.strided:
                self._tensors.append(snapshot(value))
        elif isinstance(value, list | tuple):
            for item in value:
                self._visit(item)
        elif isinstance(value, Mapping):
            self._visit(list(value.values()))
        else:
            slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
            self._visit([*getattr(value, "__dict__", {}).values(), *slots])

    def find_change(self, feature: str, bags: Bags) -> str | None:
        """Which part of a feature's bags the model was not given."""
        named = [bags.find_difference(b[feature]) for b in self._batches if feature in b]
        if named:
            return named[0] if all(named) else None

        part = self._find_missing(bags)  # a forward may build its batch out of plain tensors
        return "keys" if part == "ids" and self._batches else part

    def find_plain_change(self, bags: Bags, is_jagged: bool) -> str | None:
        """The same for a plain table, which has no key and so may take any feature of a batch."""
        for batch in filter(None, self._batches):
            ids = [theirs.ids for theirs in batch.values()]
            if is_jagged and any(torch.equal(bags.ids, run) for run in [*ids, torch.cat(ids)]):
                return None
            if not all(map(bags.find_difference, batch.values())):
                return None
        return self._find_missing(bags)

    def _find_missing(self, bags: Bags) -> str | None:
        """Which part no plain tensor holds. Bags may come with lengths, offsets or neither."""
        if not self._holds(bags.ids):
            return "ids"
        is_fixed = len(bags.lengths.unique()) <= 1
        starts = bags.lengths.cumsum(0) - bags.lengths
        if not (is_fixed or self._holds(bags.lengths) or self._holds(starts)):
            return "lengths"
        if bags.weights is not None and not self._holds(bags.weights):
            return "weights"
        return None

    def _holds(self, part: torch.Tensor) -> bool:
        """Raw ids may be too large for a float to tell apart."""
        is_large = not part.is_floating_point() and bool((part.double().abs() >= 2**53).any())
        wanted = (part.long() if is_large else part.double()).numpy().tobytes()
        return not wanted or any(wanted in run for run in self._runs)

    @cached_property
    def _runs(self) -> list[bytes]:
        """Each tensor along its first and its second axis, or else as the offsets of lengths."""
        tensors = [tensor.double() for tensor in self._tensors if tensor.dim() > 0]
        tensors += [t for t in self._tensors if t.dim() > 0 and t.dtype == torch.int64]
        tensors += [t.diff() if t.dim() == 1 else t.transpose(0, 1) for t in tensors]
        return [tensor.numpy().tobytes() for tensor in tensors]
