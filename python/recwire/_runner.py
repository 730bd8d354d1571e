"""The contexts of an open model, and running a batch in one of them."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._native import Context
from ._options import describe
from ._streams import Stream
from ._tensors import ArrayLike, JaggedTensor, KeyedTensor, detached

if TYPE_CHECKING:
    from ._native import _Output, _Parts

Chosen: TypeAlias = tuple[str, ...] | None  # the outputs that a context gives
Buffers: TypeAlias = Mapping[str, ArrayLike] | None

_MAX_KEPT_CHOICES = 16  # of outputs, each of which keeps its contexts and their threads


def list_buffers(out: Mapping[str, ArrayLike], names: list[str]) -> tuple[object, ...]:
    if not isinstance(out, Mapping):
        raise TypeError(f"out is a dict with a matrix for each of {names}")
    if set(out) != set(names):
        raise ValueError(f"out names {list(out)}, but the outputs are {names}")
    given = (out[name] for name in names)
    results = (KeyedTensor, JaggedTensor)
    return tuple(each.values() if isinstance(each, results) else detached(each) for each in given)


class Runner:
    """An open model, and a context for each choice of outputs and each thread that is running it.

    A call holds its own reference to this, so closing the Model frees nothing that is in use.
    """

    def __init__(
        self, native: _native.Model, threads: int, bad_ids: int, truncate: bool, bounds: str | None
    ) -> None:
        self.native = native
        self.options = (threads, bad_ids, truncate, bounds)
        description = describe(native, bounds)
        # The two parts of a split model have its revision too.
        self.identity = (description.get("revision"), description.get("part"))
        self.outputs = {output["name"]: output for output in description["outputs"]}
        self.columns = {
            name: (tuple(output["keys"]), tuple(output["length_per_key"]))
            for name, output in self.outputs.items()
        }
        self.idle: dict[Chosen, list[Context]] = {}
        self.n_bad_ids = self.n_truncated_bags = 0
        self.counting = threading.Lock()

    def take_context(self, chosen: Chosen) -> Context:
        # list.pop() and list.append() are atomic, so no two threads get one context.
        try:
            return self.idle[chosen].pop()
        except LookupError:
            pass
        return Context(self.native, *self.options, chosen)

    def keep_context(self, chosen: Chosen, context: Context) -> None:
        if chosen not in self.idle and len(self.idle) >= _MAX_KEPT_CHOICES:
            self.idle = {}
        self.idle.setdefault(chosen, []).append(context)

    def count(self, before: tuple[int, int], after: tuple[int, int]) -> None:
        if after != before:
            with self.counting:
                self.n_bad_ids += after[0] - before[0]
                self.n_truncated_bags += after[1] - before[1]

    def wrap(self, names: list[str], results: list[_Output]) -> dict[str, Any]:
        return {
            name: KeyedTensor._wrap((*self.columns[name], values))
            if lengths is None
            else JaggedTensor._wrap(values, lengths)
            for name, (values, lengths) in zip(names, results, strict=True)
        }

    def run(
        self, parts: _Parts, out: Buffers, chosen: Chosen, stream: Stream, wait: bool
    ) -> dict[str, Any]:
        """With arrays in CPU memory, so it always waits."""
        if stream is not None:
            raise ValueError("the model is not on a GPU, so leave out stream=")
        context = self.take_context(chosen)
        try:
            names, before = context.output_names(), context.counts()
            if out is None:
                results = context.run(parts)
            else:
                results = context.run_into(parts, list_buffers(out, names))
            self.count(before, context.counts())
        finally:
            self.keep_context(chosen, context)
        return self.wrap(names, results)

    def wait(self, stream: Stream) -> None:
        """Every call has ended."""

    def finish(self) -> None:
        """Before the model closes."""
