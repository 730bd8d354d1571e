"""Scores that are equal but for rounding, which PyTorch and ONNX Runtime may rank either way."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_ROUNDING = 16  # units in the last place of the largest score that is ranked


def _count_ties(ranked: Tensor, dim: int) -> int:
    if not ranked.is_floating_point() or ranked.numel() < 2:
        return 0
    scale = ranked.abs().amax(dim, keepdim=True).nan_to_num(0, 0, 0)
    gaps = ranked.diff(dim=dim).abs().nan_to_num(0)
    return int((gaps <= _ROUNDING * torch.finfo(ranked.dtype).eps * scale).sum())


def _in_top(input: Tensor, k: int, dim: int = -1, largest: bool = True, *_: Any, **__: Any) -> int:
    """The first that is left out counts too."""
    if input.dim() == 0:
        return 0
    return _count_ties(input.topk(min(k + 1, input.shape[dim]), dim, largest).values, dim)


def _in_all(input: Tensor, dim: int = -1, *_: Any, **__: Any) -> int:
    return _count_ties(input.sort(dim).values, dim)


_RANKINGS: dict[Any, Callable[..., int]] = {
    **dict.fromkeys([torch.topk, Tensor.topk], _in_top),
    **dict.fromkeys([torch.sort, Tensor.sort, torch.argsort, Tensor.argsort], _in_all),
}


class Ties(TorchFunctionMode):
    """Counts them while it is active."""

    count = 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in _RANKINGS:
            self.count += _RANKINGS[func](*args, **kwargs or {})
        return func(*args, **kwargs or {})
