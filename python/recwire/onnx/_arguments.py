"""The arguments and the result of a live model: what they hold, and swapping what they hold."""

from __future__ import annotations

import copy
import dataclasses
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import nn
from torchrec import JaggedTensor, KeyedJaggedTensor, KeyedTensor

from .._errors import UnsupportedError
from ._signature import Layout, list_leaves

_LEAVES = (torch.Tensor, KeyedJaggedTensor, JaggedTensor, KeyedTensor)
_CONSTANTS = (type(None), bool, int, float, str)
_DEEPEST = 32


@dataclasses.dataclass(frozen=True)
class Call:
    """A forward's arguments by name, of which the first few go by position."""

    arguments: dict[str, Any]
    n_positional: int

    @classmethod
    def bind(cls, model: nn.Module, sample: Any) -> Call:
        is_tuple = isinstance(sample, tuple) and not hasattr(sample, "_fields")
        signature = inspect.signature(model.forward)
        if type(sample) is dict and _are_keywords(signature, sample):
            bound = signature.bind(**sample)
        else:
            bound = signature.bind(*sample) if is_tuple else signature.bind(sample)
        parameters = signature.parameters.values()
        names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        names += [f"args.{place}" for place in range(len(names), len(bound.args))]
        return cls(dict(zip(names, bound.args, strict=False)) | bound.kwargs, len(bound.args))

    @property
    def positional(self) -> list[str]:
        return list(self.arguments)[: self.n_positional]

    @property
    def args(self) -> list[Any]:
        return list(self.arguments.values())[: self.n_positional]

    @property
    def kwargs(self) -> dict[str, Any]:
        return dict(list(self.arguments.items())[self.n_positional :])

    def map(self, change: Callable[[Any], Any]) -> Call:
        """Another call, with each tensor and batch changed."""
        return Call(_map_leaves(change, self.arguments), self.n_positional)

    def list_leaves(self) -> list[Any]:
        leaves: list[Any] = []
        self.map(leaves.append)
        return leaves

    def run(self, model: nn.Module) -> Any:
        """On copies, since a forward may write to its arguments."""
        copied = self.map(_copy_leaf)
        return model(*copied.args, **copied.kwargs)


def _are_keywords(signature: inspect.Signature, sample: Mapping[str, Any]) -> bool:
    """Otherwise the dict is the forward's one argument."""
    try:
        signature.bind(**sample)
    except TypeError:
        return False
    return True


def _copy_leaf(leaf: Any) -> Any:
    if isinstance(leaf, torch.Tensor):
        return leaf.clone()
    if isinstance(leaf, KeyedTensor):
        return KeyedTensor(leaf.keys(), leaf.length_per_key(), leaf.values().clone())
    weights = leaf.weights_or_none()
    weights = None if weights is None else weights.clone()
    return with_parts(leaf, leaf.values().clone(), leaf.lengths().clone(), weights)


def with_parts(like: Any, values: Any, lengths: Any, weights: Any) -> Any:
    """A batch or a JaggedTensor."""
    if isinstance(like, JaggedTensor):
        return JaggedTensor(values, weights, lengths)
    return KeyedJaggedTensor(list(like.keys()), values, weights, lengths)


def _get_members(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value._asdict() if hasattr(value, "_fields") else vars(value))


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) and not hasattr(value, "_fields")


def _map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, _LEAVES):
        return change(value)
    if type(value) in _CONSTANTS:
        return value
    if _is_sequence(value):
        return type(value)(_map_leaves(change, item) for item in value)
    members = {key: _map_leaves(change, item) for key, item in _get_members(value).items()}
    if isinstance(value, tuple):
        return type(value)(**members)
    changed = copy.copy(value)
    for key, member in members.items():
        if isinstance(value, Mapping):
            changed[key] = member
        else:
            object.__setattr__(changed, key, member)  # a dataclass may be frozen
    return changed


def describe(name: str, value: Any, depth: int = 0) -> Layout:
    """The layout of `value`, whose leaves are named by their paths below `name`."""
    if isinstance(value, _LEAVES):
        return {"name": name} | _describe_leaf(name, value)
    if type(value) in _CONSTANTS:
        return {"name": name, "kind": "constant", "value": value}
    if depth > _DEEPEST:
        raise UnsupportedError(f"'{name}' is nested more than {_DEEPEST} deep, or holds itself")

    def below(key: object, member: Any) -> Layout:
        return describe(f"{name}.{key}" if name else str(key), member, depth + 1)

    if _is_sequence(value):
        kind = "list" if isinstance(value, list) else "tuple"
        return {"name": name, "kind": kind, "items": [below(*pair) for pair in enumerate(value)]}
    members = _get_members(value) if _has_members(value) else None
    if members is None or not all(isinstance(key, str) for key in members):
        raise UnsupportedError(
            f"'{name}' is a {type(value).__module__}.{type(value).__name__}. A graph takes and "
            "gives PyTorch's tensors and TorchRec's, in lists, tuples, dicts with string keys "
            "and plain objects"
        )
    kind = "dict" if isinstance(value, Mapping) else "object"
    return {"name": name, "kind": kind, "items": {k: below(k, v) for k, v in members.items()}}


def describe_result(result: Any) -> Layout:
    layout = describe("output", result)
    for leaf, value in list_leaves(layout, result):
        if leaf["kind"] == "jagged" and (
            leaf["is_weighted"]
            or value.values().dim() != 2
            or value.values().dtype != torch.float32
        ):
            raise UnsupportedError(
                f"'{leaf['name']}' is a JaggedTensor of something other than float32 rows. Return "
                "its values and its lengths as tensors"
            )
    return layout


def _has_members(value: Any) -> bool:
    if callable(value) or isinstance(value, np.ndarray):
        return False
    is_record = isinstance(value, Mapping | tuple) or dataclasses.is_dataclass(value)
    return is_record or hasattr(value, "__dict__")


def _describe_leaf(name: str, leaf: Any) -> Layout:
    if isinstance(leaf, torch.Tensor):
        if leaf.is_nested or leaf.layout != torch.strided or leaf.dtype == torch.bfloat16:
            what = "nested or sparse" if leaf.dtype != torch.bfloat16 else "bfloat16"
            raise UnsupportedError(f"'{name}' is a {what} tensor, which ONNX Runtime cannot pass")
        return {"kind": "tensor"}
    if isinstance(leaf, KeyedTensor):
        return {"kind": "keyed", "keys": leaf.keys(), "length_per_key": leaf.length_per_key()}
    is_weighted = leaf.weights_or_none() is not None
    if isinstance(leaf, JaggedTensor):
        return {"kind": "jagged", "is_weighted": is_weighted}
    if leaf.variable_stride_per_key() or not leaf.keys():
        raise UnsupportedError(f"'{name}' must have features, and one batch size for them all")
    return {"kind": "batch", "keys": list(leaf.keys()), "is_weighted": is_weighted}
