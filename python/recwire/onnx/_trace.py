"""Tracing a forward with torch.export, for batches of any size and any lengths."""

from __future__ import annotations

import builtins
import io
import logging
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch import nn
from torch.export import Dim
from torch.fx.experimental import _config as shape_config
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torchrec import KeyedTensor

from .._errors import Error, UnsupportedError
from ._arguments import Call, with_parts
from ._fbgemm import PlainOperators
from ._recurrent import keeping_recurrences
from ._signature import Layout, flatten, list_leaves, name_arrays
from ._strict import StrictOperators, is_library

_LARGEST_SIZE = 2**31  # a bound past this is one of PyTorch's own
_TRIED_SIZES = (*range(2, 1025), *(1 << bits for bits in range(11, 31)))


class _Branch(NamedTuple):
    condition: Any
    where: str


class Input(NamedTuple):
    name: str
    tensor: torch.Tensor
    axes: list[int]
    """Those whose size may vary."""


def _len(value: Any, python_len: Any = len) -> Any:
    is_tensor = isinstance(value, torch.Tensor) and value.dim() > 0
    return value.shape[0] if is_tensor else python_len(value)


class _IntType(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, int | torch.SymInt)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], torch.Tensor | torch.SymInt | torch.SymFloat):
            return torch.sym_int(args[0].item() if isinstance(args[0], torch.Tensor) else args[0])
        return int(*args, **kwargs)


class _Int(int, metaclass=_IntType):
    pass


@contextmanager
def _keeping_sizes_free(model: nn.Module) -> Iterator[None]:
    """Python's len() and int() would fix a size at the sample's, as in `int(lengths.max())`.

    torch.export replaces min() and max() in the same way. PyTorch compares types with `int`, so
    that changes only in the files that define the user's modules.
    """
    names = {kind.__module__ for module in model.modules() for kind in type(module).__mro__}
    with ExitStack() as stack:
        for name in names & sys.modules.keys():
            if not is_library(name) and not hasattr(sys.modules[name], "int"):
                stack.enter_context(mock.patch.object(sys.modules[name], "int", _Int, create=True))
        stack.enter_context(mock.patch.object(builtins, "len", _len))
        yield


@contextmanager
def _avoiding_untraceable_code(model: nn.Module) -> Iterator[None]:
    with keeping_recurrences(), ExitStack() as stack:
        # A transformer reads its mask's values only to choose a faster way to the same result.
        stack.enter_context(
            mock.patch.object(
                nn.modules.transformer, "_detect_is_causal_mask", lambda _, hint, *__: bool(hint)
            )
        )
        # FBGEMM's quantised kernels hold these, and a trace never runs those kernels.
        for module in model.modules():
            for name in [k for k, v in vars(module).items() if isinstance(v, torch.ScriptObject)]:
                stack.enter_context(mock.patch.object(module, name, None))
        yield


class _Flat(nn.Module):
    """The model, with only tensors for its arguments and its result."""

    def __init__(self, model: nn.Module, call: Call, result: Layout) -> None:
        super().__init__()
        self.model, self._call, self._result = model, call, result

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        remaining = iter(tensors)

        def take(leaf: Any) -> Any:
            first = next(remaining)
            if isinstance(leaf, torch.Tensor):
                return first
            if isinstance(leaf, KeyedTensor):
                return KeyedTensor(leaf.keys(), leaf.length_per_key(), first)
            lengths = next(remaining).flatten()
            weights = None if leaf.weights_or_none() is None else next(remaining)
            return with_parts(leaf, first, lengths, weights)

        strict = StrictOperators(self.model)
        with PlainOperators(), strict.applying(), _keeping_sizes_free(self.model):
            first, *rest = flatten(self._result, self._call.map(take).run(self.model)).values()
        return strict.wait_for_assertions(first), *rest


def list_inputs(arguments: Layout, call: Call) -> Iterator[Input]:
    """A batch's ids and lengths are int64, whatever the sample's are."""
    for layout, leaf in list_leaves(arguments, call.arguments):
        for name, given in name_arrays(layout, leaf).items():
            tensor, axes = given.clone(memory_format=torch.contiguous_format), [0]
            if layout["kind"] == "tensor":
                # An axis of 1 may be there to broadcast.
                axes = [axis for axis, size in enumerate(tensor.shape) if size > 1]
            elif layout["kind"] == "batch" and name.endswith(".lengths"):
                tensor, axes = tensor.view(len(layout["keys"]), -1), [1]
            is_index = layout["kind"] != "tensor" and not tensor.is_floating_point()
            yield Input(name, tensor.long() if is_index else tensor, axes)


def _find_users_line(error: BaseException) -> str:
    steps = traceback.walk_tb(error.__traceback__)
    ours = [step for step in steps if not is_library(step[0].f_globals.get("__name__", ""))]
    frames = traceback.StackSummary.extract(iter(ours[-1:]))
    return "".join(f" at {f.filename}:{f.lineno}, `{f.line}`" for f in frames if f.line)


@contextmanager
def _quietly() -> Iterator[None]:
    """PyTorch warns of its own internals, and prints the graph that it has when a trace fails."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.enter_context(redirect_stderr(io.StringIO()))
        # TorchRec's logging.warning() would otherwise give the root a handler on that stream.
        stack.enter_context(mock.patch.object(logging, "basicConfig", lambda **_: None))
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        yield


@contextmanager
def explaining(what: str) -> Iterator[None]:
    """PyTorch's own errors run to pages, and stay as the cause."""
    try:
        with _quietly():
            yield
    except Error:
        raise
    except GuardOnDataDependentSymNode as error:
        raise UnsupportedError(
            f"the forward branches or loops on a batch's values{_find_users_line(error)}, and a "
            "graph holds one path. Write that step with tensor operations, such as torch.where, "
            "and an assertion as torch._assert_async"
        ) from error
    except Exception as error:  # the user's code may raise anything
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        summary = str(cause).strip().partition("\n")[0]
        raise UnsupportedError(f"{what}{_find_users_line(error)}: {summary}") from error


@contextmanager
def _noting_branches(branches: list[_Branch]) -> Iterator[None]:
    """The user's own tests of sizes. PyTorch's choose among ways to the same result."""
    decide = torch.SymBool.__bool__

    def note(condition: Any) -> bool:
        caller, is_true = sys._getframe(1), bool(decide(condition))
        if caller.f_code is torch.SymInt.__bool__.__code__:
            caller = sys._getframe(2)
        if not is_library(caller.f_globals.get("__name__", "")):
            expression = condition.node.expr if is_true else ~condition.node.expr
            branches.append(
                _Branch(expression, f" at {caller.f_code.co_filename}:{caller.f_lineno}")
            )
        return is_true

    with mock.patch.object(torch.SymBool, "__bool__", note):
        yield


class Trace:
    """`program` holds only for the sizes that take its branches, and ONNX forgets which those are.

    So a batch's size may have no bearing on them, and any other size that has must be `fixed`.
    """

    def __init__(self, model: nn.Module, call: Call, inputs: list[Input], result: Layout) -> None:
        tensors = tuple(given.tensor for given in inputs)
        shapes = tuple(dict.fromkeys(given.axes, Dim.AUTO) or None for given in inputs)
        self._branches: list[_Branch] = []
        with (
            explaining("PyTorch cannot trace the forward"),
            shape_config.patch(backed_size_oblivious=True),
            _noting_branches(self._branches),
            _avoiding_untraceable_code(model),
        ):
            flat = _Flat(model, call, result)
            self.program = torch.export.export(
                flat, tensors, dynamic_shapes=(shapes,), strict=False
            )
        self.fixed = list(self._list_fixed_axes(inputs))

    def _list_fixed_axes(self, inputs: list[Input]) -> Iterator[tuple[Input, int]]:
        names = self.program.graph_signature.user_inputs
        nodes = [node for node in self.program.graph.nodes if node.name in names]
        for given, node in zip(inputs, nodes, strict=True):
            for axis, size in enumerate(node.meta["val"].shape):
                if not isinstance(size, torch.SymInt) or (where := self._find_limit(size)) is None:
                    continue
                if axis == 0 or given.name.endswith(".lengths"):
                    raise UnsupportedError(
                        f"the forward branches or loops on the size of '{given.name}'{where}, so "
                        "a graph would not hold for every batch"
                    )
                yield given, axis

    def _find_limit(self, size: Any) -> str | None:
        """Where the trace stops holding for some values of `size`, above those that are checked."""
        shapes, symbols = size.node.shape_env, size.node.expr.free_symbols
        for branch in self._branches:
            condition = shapes.simplify(branch.condition)
            if condition.free_symbols & symbols and not _always_holds(condition):
                return branch.where
        bounds = shapes.bound_sympy(size.node.expr)
        return None if bounds.lower <= 2 and bounds.upper > _LARGEST_SIZE else ""


def _always_holds(condition: Any) -> bool:
    symbol, *others = condition.free_symbols
    return not others and all(condition.subs(symbol, size) for size in _TRIED_SIZES)
