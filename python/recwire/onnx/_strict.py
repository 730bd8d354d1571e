"""Operators as PyTorch has them, where their ONNX forms differ on only some batches.

Those count a negative index from the end, drop assertions, divide and sum integers as floats,
lose sums to other threads, and attend to masked keys. A sample need not show any of that.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

MESSAGE_KEY = "recwire.message"
"""In the metadata of a node that fails on purpose."""

_INVALID, _BAD_ID = 2, 9  # as RwError has them
_LIBRARIES = {"onnx_ir", "onnxscript", "recwire", "torch", "torchrec", *sys.stdlib_module_names}


def is_library(module_name: str) -> bool:
    return module_name.partition(".")[0] in _LIBRARIES


def _is_called_by_user() -> bool:
    """Of the function that asks."""
    return not is_library(sys._getframe(2).f_globals.get("__name__", ""))


def _list_spellings(*names: str) -> list[Any]:
    spellings = [
        (owner, n + tail) for n in names for owner in (torch, Tensor) for tail in ("", "_")
    ]
    return [getattr(*spelling) for spelling in spellings if hasattr(*spelling)]


def fail_if(is_bad: Tensor, message: str, code: int = _INVALID) -> Tensor:
    """A zero, or else an error. ONNX has no assertion, but a Gather out of bounds is one."""
    return torch.onnx.ops.symbolic(
        "Gather",
        [torch.zeros(1, dtype=torch.long), is_bad.long().sum()],
        dtype=torch.long,
        shape=[],
        metadata_props={MESSAGE_KEY: f"recwire error {code}: {message}"},
    )


def _bound(ids: Tensor, size: int, what: str) -> Tensor:
    return ids + fail_if((ids < 0) | (ids >= size), what, _BAD_ID)


def _is_integer(value: Any) -> bool:
    if isinstance(value, Tensor):
        return not value.is_floating_point()
    return isinstance(value, int | torch.SymInt)


def _index(func: Any, input: Tensor, dim: int, index: Tensor, *rest: Any, **named: Any) -> Any:
    size = input.shape[dim] if input.dim() else 1
    index = _bound(index, size, f"the forward's {func.__name__} got an index out of range")
    return func(input, dim, index, *rest, **named)


def _store(func: Any, input: Tensor, result: Tensor) -> Tensor:
    return input.copy_(result) if func.__name__.endswith("_") else result


def _index_add(
    func: Any, input: Tensor, dim: int, index: Tensor, source: Tensor, alpha: float = 1
) -> Any:
    """As a ScatterElements. ScatterND's threads lose sums where an index repeats."""
    index = _bound(index, input.shape[dim], "the forward's index_add got an index out of range")
    places = index.long().view(-1, *[1] * (input.dim() - 1 - dim % input.dim())).expand_as(source)
    return _store(func, input, input.scatter_add(dim, places, source * alpha))


def _index_put(
    func: Any, input: Tensor, indices: Any, values: Tensor, accumulate: bool = False
) -> Any:
    """As a ScatterElements too."""
    if not accumulate:
        return func(input, indices, values)
    places = torch.arange(input.numel()).view_as(input)[tuple(indices)]
    sums = input.flatten().scatter_add(0, places.flatten(), values.expand_as(places).flatten())
    return _store(func, input, sums.view_as(input))


def _scatter_reduce(
    func: Any,
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    include_self: bool = True,
) -> Any:
    """ONNX has no mean, and would keep one of the values."""
    if reduce != "mean":
        return _index(func, input, dim, index, src, reduce, include_self=include_self)
    sums = _index(torch.scatter_reduce, input, dim, index, src, "sum", include_self=include_self)
    counts = torch.full_like(input, include_self).scatter_add(dim, index, torch.ones_like(src))
    counts = counts.clamp(min=1)
    return _store(func, input, sums // counts if _is_integer(sums) else sums / counts)


def _attend(
    func: Any, query: Any, key: Any, value: Any, attn_mask: Any = None, *rest: Any, **named: Any
) -> Any:
    """A query whose keys are all masked, as by an empty history, gets zeros."""
    attended = func(query, key, value, attn_mask, *rest, **named)
    if attn_mask is None:
        return attended
    is_open = attn_mask if attn_mask.dtype == torch.bool else attn_mask > -torch.inf
    return attended.masked_fill(is_open.int().sum(-1, keepdim=True) == 0, 0)


def _one_hot(func: Any, input: Tensor, num_classes: int = -1) -> Any:
    size = input.max() + 1 if num_classes == -1 else num_classes
    return func(_bound(input, size, "the forward's one_hot got a class out of range"), num_classes)


def _divide(func: Any, input: Any, other: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode is None or not (_is_integer(input) and _is_integer(other)):
        return func(input, other, rounding_mode=rounding_mode)
    quotient = input // other
    if rounding_mode == "trunc":
        quotient = quotient + ((quotient < 0) & (quotient * other != input))
    return _store(func, input, quotient)


def _sum(func: Any, input: Tensor, *rest: Any, **named: Any) -> Any:
    """A double holds the sum of each half exactly."""
    if input.dtype != torch.long or named.get("dtype") not in (None, torch.long):
        return func(input, *rest, **named)
    low, high = (func(half, *rest, **named) for half in (input % 2**32, input // 2**32))
    return high * 2**32 + low


def _multiply(func: Any, input: Tensor, *rest: Any, **named: Any) -> Any:
    product = func(input, *rest, **named)
    if product.dtype != torch.long:
        return product
    is_inexact = (product >= 2**53) | (product <= -(2**53))
    return product + fail_if(
        is_inexact, "ONNX Runtime cannot give a product or a power of 2**53 or more"
    )


class StrictOperators(TorchFunctionMode):
    """While `model` is traced."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self._names = {id(weight): name for name, weight in model.named_parameters()}
        self._zeros: list[Tensor] = []
        self._forms: dict[Any, Callable[..., Any]] = {
            **dict.fromkeys(_list_spellings("gather", "index_copy", "index_select"), _index),
            **dict.fromkeys(_list_spellings("scatter", "scatter_add"), _index),
            **dict.fromkeys(_list_spellings("index_add"), _index_add),
            **dict.fromkeys(_list_spellings("index_put"), _index_put),
            **dict.fromkeys(_list_spellings("scatter_reduce"), _scatter_reduce),
            **dict.fromkeys(_list_spellings("div", "divide"), _divide),
            **dict.fromkeys(_list_spellings("prod", "pow", "__pow__", "__rpow__"), _multiply),
            **dict.fromkeys([functional.embedding, functional.embedding_bag], self._look_up),
            **dict.fromkeys([torch._assert, torch._assert_async], self._assert),
            functional.one_hot: _one_hot,
            functional.scaled_dot_product_attention: _attend,
            Tensor.__lshift__: lambda _, *args: torch.bitwise_left_shift(*args),
            Tensor.__rshift__: lambda _, *args: torch.bitwise_right_shift(*args),
        }
        # The libraries sum only lengths, which are small.
        self._users_forms = self._forms | dict.fromkeys(_list_spellings("sum"), _sum)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        form = (self._users_forms if _is_called_by_user() else self._forms).get(func)
        return func(*args, **kwargs or {}) if form is None else form(func, *args, **kwargs or {})

    def _look_up(self, func: Any, input: Tensor, weight: Tensor, *rest: Any, **named: Any) -> Any:
        table = repr(self._names[id(weight)]) if id(weight) in self._names else "a table"
        ids = _bound(input, weight.shape[0], f"an id is outside {table}, which is in the graph")
        return func(ids, weight, *rest, **named)

    def _assert(self, _: Any, condition: Any, message: Any = None) -> None:
        if not isinstance(condition, Tensor):
            condition = torch.scalar_tensor(condition, dtype=torch.bool)
        why = f": {message}" if isinstance(message, str) else ""
        self._zeros.append(fail_if(~condition.bool(), f"an assertion of the forward failed{why}"))

    @contextmanager
    def applying(self) -> Iterator[None]:
        """No mode sees torch._check, nor the attention inside nn.MultiheadAttention."""
        check, attend = torch._check, partial(_attend, functional.scaled_dot_product_attention)

        def keep(cond: Any, message: Any = None) -> None:
            if isinstance(cond, torch.SymBool) and _is_called_by_user():
                self._assert(None, cond)
            check(cond, message)

        with (
            self,
            mock.patch.object(torch, "_check", keep),
            mock.patch.object(functional, "scaled_dot_product_attention", attend),
        ):
            yield

    def wait_for_assertions(self, output: Tensor) -> Tensor:
        """A graph drops what no output needs."""
        if not self._zeros:
            return output
        return output[None].index_select(0, torch.stack(self._zeros).sum()[None])[0]
