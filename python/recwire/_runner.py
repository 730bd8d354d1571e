"""The contexts of an open model, and running a batch in one of them."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _gpu, _native
from ._errors import DeviceError, Error
from ._gpu_memory import let_go
from ._native import Array, Context, Fence
from ._options import describe
from ._streams import Stream, choose_stream, find_gpu
from ._tensors import ArrayLike, JaggedTensor, KeyedTensor, Parts, count_bags, detached, map_arrays

if TYPE_CHECKING:
    from ._native import _Output, _Parts

Chosen: TypeAlias = tuple[str, ...] | None  # the outputs that a context gives
Buffers: TypeAlias = Mapping[str, ArrayLike] | None

_MAX_KEPT_CHOICES = 16  # of outputs, each of which keeps its contexts and their threads
_MAX_QUEUED_CONTEXTS = 64  # past that, further streams share one and take turns


def _list_buffers(out: Mapping[str, ArrayLike], names: list[str]) -> tuple[object, ...]:
    if not isinstance(out, Mapping):
        raise TypeError(f"out is a dict with a matrix for each of {names}")
    if set(out) != set(names):
        raise ValueError(f"out names {list(out)}, but the outputs are {names}")
    given = (out[name] for name in names)
    return tuple(each.values() if type(each) is KeyedTensor else detached(each) for each in given)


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
                results = context.run_into(parts, _list_buffers(out, names))
            self.count(before, context.counts())
        finally:
            self.keep_context(chosen, context)
        return self.wrap(names, results)

    def wait(self, stream: Stream) -> None:
        """Every call has ended."""

    def finish(self) -> None:
        """Before the model closes."""


class GpuRunner(Runner):
    """It also takes and gives arrays on a GPU.

    A context that has calls not yet waited for is kept apart, so that no other call reports their
    faults. A graph uses the workspace of the context that it captured, so it has that to itself.
    """

    def __init__(self, native: _native.Model, *options: Any) -> None:
        super().__init__(native, *options)
        self.gpu = int(native.device().removeprefix("cuda:"))
        self.queued: dict[tuple[Chosen, int | None], Context] = {}
        self.captured: list[tuple[Fence, Context]] = []
        self.queueing = threading.Lock()  # for those two
        self.waiting = threading.Lock()

    def run(
        self, parts: _Parts, out: Buffers, chosen: Chosen, stream: Stream, wait: bool
    ) -> dict[str, Any]:
        given = [parts[1], *(out.values() if isinstance(out, Mapping) else ())]
        on_gpu = [array for array in given if find_gpu(array) is not None]
        if not on_gpu and stream is None:
            return super().run(parts, out, chosen, stream, wait)

        call = _gpu.Call(self.gpu, stream, on_gpu[0] if on_gpu else None)
        has_host_outputs = any(find_gpu(array) is None for array in given[1:])
        if call.is_captured and (wait or has_host_outputs):
            raise DeviceError(
                "a graph can capture only a call with wait=False and its outputs on the GPU; "
                "model.wait() then reports a bad id, after the graph has run"
            )

        batch = map_arrays(parts, call.read)
        if call.is_captured:
            return self._capture(call, batch, out, chosen)
        if wait or has_host_outputs:
            return self._run_now(call, batch, out, chosen, has_host_outputs)
        return self._queue(call, batch, out, chosen)

    def _run_now(
        self, call: _gpu.Call, batch: Parts, out: Buffers, chosen: Chosen, has_host_outputs: bool
    ) -> dict[str, Any]:
        context = self.take_context(chosen)
        try:
            buffers, before = self._find_buffers(call, batch, out, context), context.counts()
            if has_host_outputs:
                call.hand_over()
            results = context.run_into(batch, buffers, None if has_host_outputs else call.stream)
            self.count(before, context.counts())
            return self._wrap_on_gpu(call, batch, context, results)
        except DeviceError:
            with call.queueing():  # it may be the waiting that failed
                raise
        finally:
            self.keep_context(chosen, context)

    def _queue(self, call: _gpu.Call, batch: Parts, out: Buffers, chosen: Chosen) -> dict[str, Any]:
        with self.queueing:
            key: tuple[Chosen, int | None] = (chosen, call.stream)
            if key not in self.queued and len(self.queued) >= _MAX_QUEUED_CONTEXTS:
                key = (chosen, None)
            if key not in self.queued:
                self.queued[key] = self.take_context(chosen)
            return self._submit(call, batch, out, self.queued[key])

    def _capture(
        self, call: _gpu.Call, batch: Parts, out: Buffers, chosen: Chosen
    ) -> dict[str, Any]:
        # Even after a failure it must stay, because freeing it would spoil the capture.
        context = self.take_context(chosen)
        call.used.append(context)
        try:
            return self._submit(call, batch, out, context)
        finally:
            if call.fence is not None:
                with self.queueing:
                    self.captured.append((call.fence, context))

    def _submit(
        self, call: _gpu.Call, batch: Parts, out: Buffers, context: Context
    ) -> dict[str, Any]:
        with call.queueing() as stream:
            buffers = self._find_buffers(call, batch, out, context)
            results = context.run_into(batch, buffers, stream, False)
        return self._wrap_on_gpu(call, batch, context, results)

    def _find_buffers(
        self, call: _gpu.Call, batch: Parts, out: Buffers, context: Context
    ) -> tuple[object, ...]:
        names = context.output_names()
        if out is not None:
            return tuple(call.write(buffer, "out") for buffer in _list_buffers(out, names))

        batch_size, buffers = _native.get_batch_size(batch), []
        for output in (self.outputs[name] for name in names):
            feature = output.get("jagged_feature")
            n_rows = batch_size if feature is None else _count_ids(call, batch, feature)
            buffers.append(call.new_array((n_rows, sum(output["length_per_key"])), output["dtype"]))
        return tuple(buffers)

    def _wrap_on_gpu(
        self, call: _gpu.Call, batch: Parts, context: Context, results: list[_Output]
    ) -> dict[str, Any]:
        names = context.output_names()
        outputs = self.wrap(names, results)
        for name, (values, lengths) in zip(names, results, strict=True):
            feature = self.outputs[name].get("jagged_feature")
            if feature is not None and lengths is None:
                # The caller may refill the batch.
                boundaries = _view_boundaries(batch, feature)
                kept = _gpu.copy(
                    boundaries, call.stream if find_gpu(boundaries) == self.gpu else None
                )
                outputs[name] = JaggedTensor._wrap(values, kept, batch.lengths is None)
        return outputs

    def wait(self, stream: Stream) -> None:
        handle = choose_stream(stream, self.gpu)
        if _native.is_capturing(self.gpu, handle):
            raise DeviceError(
                "a graph cannot capture model.wait(); call it after the graph has run"
            )

        with self.waiting:
            with self.queueing:
                queued, self.queued = self.queued, {}
                contexts = [*queued.values(), *(context for _, context in self.captured)]
                self.captured = [each for each in self.captured if not each[0].is_passed()]
            faults = [self._find_fault(context, handle) for context in contexts]

        for (chosen, _), context in queued.items():
            self.keep_context(chosen, context)
        let_go(thoroughly=True)
        if fault := next(filter(None, faults), None):
            raise fault

    def finish(self) -> None:
        """Raises the faults that nobody has waited for, unless it cannot wait here."""
        try:
            can_wait = self.queued and not _native.is_capturing(
                self.gpu, choose_stream(None, self.gpu)
            )
        except DeviceError:
            return  # a child of fork may close what it inherited
        if can_wait:
            self.wait(None)

    def _find_fault(self, context: Context, stream: int) -> Error | None:
        before = context.counts()
        try:
            context.wait(stream)
        except Error as fault:
            return fault
        self.count(before, context.counts())
        return None


def _view_boundaries(batch: Parts, feature: str) -> Array:
    """A feature's lengths, or else its offsets, in a checked batch on a GPU."""
    key, strides = batch.keys.index(feature), count_bags(batch)
    whole = batch.offsets if batch.lengths is None else batch.lengths
    length = strides[key] + (batch.lengths is None)
    return _native.view_part(whole, whole._origin, whole.dtype, (length,), sum(strides[:key]))


def _count_ids(call: _gpu.Call, batch: Parts, feature: str) -> int:
    """For a bad batch any number will do, since the model refuses it."""
    if feature not in batch.keys:
        return 0
    if find_gpu(batch.values) is None:
        return int(_native.view_batch_key(batch, feature)[1].shape[0])

    n_all: int = batch.values.shape[0]
    if len(batch.keys) == 1:
        return n_all
    if call.is_captured:
        raise DeviceError(
            f"only the GPU knows how many ids '{feature}' has, so a graph needs out= for its rows"
        )
    call.hand_over()
    numbers = memoryview(_native.copy_to_host(_view_boundaries(batch, feature)))
    n_ids = numbers[-1] - numbers[0] if batch.lengths is None else sum(numbers)
    return min(max(n_ids, 0), n_all)
