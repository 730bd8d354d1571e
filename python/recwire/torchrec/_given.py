"""What a model was given in a sample, to tell whether its forward has changed that."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from operator import setitem
from typing import Any

import numpy as np
import torch
from torch import nn
from torchrec import JaggedTensor, KeyedJaggedTensor
from torchrec.sparse.tensor_dict import maybe_td_to_kjt

from ._bags import Bags, read_batch, snapshot


def is_batch(value: object) -> bool:
    """TorchRec also takes a TensorDict of nested tensors."""
    if type(value).__name__ == "TensorDict" and isinstance(value, Mapping):
        return all(getattr(item, "is_nested", False) for item in value.values())
    return isinstance(value, KeyedJaggedTensor)


def _list_parts(value: Any) -> dict[Any, Any]:
    """The items of a container, or the attributes of any other object that may hold ids."""
    if isinstance(value, type | nn.Module | torch.Tensor | KeyedJaggedTensor | JaggedTensor):
        return {}
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, Mapping):
        return dict(value.items())
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return {**getattr(value, "__dict__", {}), **slots}


def _replace_parts(value: Any, parts: Mapping[Any, Any]) -> Any:
    if isinstance(value, tuple):
        items = [parts.get(place, item) for place, item in enumerate(value)]
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, Mapping) and not isinstance(value, dict):
        return value  # a copy might share its items with the user's
    changed = copy.copy(value)
    assign: Any = setitem if isinstance(value, list | dict) else object.__setattr__
    for key, part in parts.items():
        assign(changed, key, part)
    return changed


def map_arguments(change: Callable[[Any], Any], sample: Any) -> Any:
    """Changes whatever a sample holds, at any depth, in copies of the objects around it."""
    results: dict[int, tuple[Any, Any]] = {}  # each keeps its value, lest the id be used again

    def visit(value: Any) -> Any:
        if id(value) not in results:
            results[id(value)] = (value, change(value))
            parts = {k: new for k, v in _list_parts(value).items() if (new := visit(v)) is not v}
            if parts:
                results[id(value)] = (value, _replace_parts(value, parts))
        return results[id(value)][1]

    return visit(sample)


class Given:
    """Copies of what a sample holds, at any depth, from before the model can change it."""

    def __init__(self, sample: Any) -> None:
        self._batches: list[dict[str, Bags]] = []
        self._tensors: list[torch.Tensor] = []
        self._seen: dict[int, object] = {}
        self._visit(sample)

    def _visit(self, value: Any) -> None:
        if id(value) in self._seen:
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
                self._tensors.append(snapshot(torch.atleast_1d(value)))
        elif isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
            self._visit(
                torch.from_numpy(value.astype(np.float64 if value.dtype.kind == "f" else np.int64))
            )
        else:
            for part in _list_parts(value).values():
                self._visit(part)

    def find_change(self, feature: str, bags: Bags) -> str | None:
        """Which part of a feature's bags the model was not given."""
        named = [bags.find_difference(b[feature]) for b in self._batches if feature in b]
        if named:
            return named[0] if all(named) else None

        part = self._find_missing(bags)  # a forward may build its batch out of plain tensors
        return "keys" if part == "ids" and self._batches else part

    def find_plain_change(self, bags: Bags, is_jagged: bool) -> str | None:
        """The same for a plain table, which has no key and so may take any feature of a batch."""
        alike = self._bags_by_ids.get(bags.ids.numpy().tobytes())
        if alike is not None and (is_jagged or not all(map(bags.find_difference, alike))):
            return None
        return self._find_missing(bags)

    @cached_property
    def _bags_by_ids(self) -> dict[bytes, list[Bags]]:
        """The ids of a whole batch are listed too, with no bags."""
        found: dict[bytes, list[Bags]] = {}
        for batch in self._batches:
            runs = [bags.ids.numpy().tobytes() for bags in batch.values()]
            found.setdefault(b"".join(runs), [])
            for run, bags in zip(runs, batch.values(), strict=True):
                found.setdefault(run, []).append(bags)
        return found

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
        """Each tensor along its first, second and last axes, or else as the offsets of lengths."""
        tensors = [tensor.double() for tensor in self._tensors]
        tensors += [tensor for tensor in self._tensors if tensor.dtype == torch.int64]
        tensors += [
            *(t.diff() if t.dim() == 1 else t.transpose(0, 1) for t in tensors),
            *(t.movedim(-1, 0) for t in tensors if t.dim() > 2),
        ]
        return [tensor.numpy().tobytes() for tensor in tensors]
