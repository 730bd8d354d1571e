"""Running a model that is on a GPU: at once, queued on a stream, or captured in a graph."""

from __future__ import annotations

import copy
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from . import _gpu, _native
from ._errors import DeviceError, Error
from ._gpu_memory import let_go
from ._gpu_outputs import GpuOutputs
from ._native import Context, Fence
from ._runner import Buffers, Chosen, Runner, list_buffers
from ._streams import Stream, choose_stream, find_gpu
from ._tensors import Parts, map_arrays

if TYPE_CHECKING:
    from ._native import _Parts

_MAX_QUEUED_CONTEXTS = 64  # past that, further streams share one and take turns


class _Queue(NamedTuple):
    """A context with calls that nobody has waited for, and the threads that made them."""

    context: Context
    callers: WeakSet[threading.Thread]


class GpuRunner(Runner):
    """It also takes and gives arrays on a GPU.

    A context that has calls not yet waited for is kept apart, so that no other call reports their
    faults. A graph uses the workspace of the context that it captured, so it has that to itself.
    """

    def __init__(self, native: _native.Model, *options: Any) -> None:
        super().__init__(native, *options)
        self.gpu = int(native.device().removeprefix("cuda:"))
        self.queued: dict[tuple[Chosen, int | None], _Queue] = {}
        self.captured: list[tuple[Fence, Context]] = []
        self.queueing = threading.Lock()  # for those two
        self.owed: WeakKeyDictionary[threading.Thread, Error] = WeakKeyDictionary()
        self.waiting = threading.Lock()  # for that one, and throughout a wait

    def run(
        self, parts: _Parts, out: Buffers, chosen: Chosen, stream: Stream, wait: bool
    ) -> dict[str, Any]:
        given = [parts[1], *(out.values() if isinstance(out, Mapping) else ())]
        on_gpu = [array for array in given if find_gpu(array) is not None]
        if not on_gpu and stream is None:
            return super().run(parts, out, chosen, stream, wait)

        call = _gpu.Call(self.gpu, stream, on_gpu[0] if on_gpu else None)
        batch = map_arrays(parts, call.read)
        has_host_outputs = any(find_gpu(array) is None for array in given[1:])
        if call.is_captured and (wait or has_host_outputs):
            raise DeviceError(
                "a graph can capture only a call with wait=False and its outputs on the GPU; "
                "model.wait() then reports a bad id, after the graph has run"
            )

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
            outputs, before = self._prepare(call, batch, out, context), context.counts()
            if has_host_outputs:
                call.hand_over()
            stream = None if has_host_outputs else call.stream
            results = context.run_into(batch, outputs.buffers, stream)
            self.count(before, context.counts())
            return outputs.add_boundaries(self.wrap(context.output_names(), results))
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
                self.queued[key] = _Queue(self.take_context(chosen), WeakSet())
            self.queued[key].callers.add(threading.current_thread())
            return self._submit(call, batch, out, self.queued[key].context)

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
            outputs = self._prepare(call, batch, out, context)
            results = context.run_into(batch, outputs.buffers, stream, False)
        return outputs.add_boundaries(self.wrap(context.output_names(), results))

    def _prepare(self, call: _gpu.Call, batch: Parts, out: Buffers, context: Context) -> GpuOutputs:
        names = context.output_names()
        given = None if out is None else list_buffers(out, names)
        return GpuOutputs(call, batch, context, [self.outputs[name] for name in names], given)

    def wait(self, stream: Stream) -> None:
        handle = choose_stream(stream, self.gpu)
        if _native.is_capturing(self.gpu, handle):
            raise DeviceError(
                "a graph cannot capture model.wait(); call it after the graph has run"
            )

        with self.waiting:
            with self.queueing:
                queued, self.queued = self.queued, {}
                graphs = [_Queue(context, WeakSet()) for _, context in self.captured]
                self.captured = [each for each in self.captured if not each[0].is_passed()]
            faults = [self._find_fault(queue, handle) for queue in (*queued.values(), *graphs)]
            faults.insert(0, self.owed.pop(threading.current_thread(), None))

        for (chosen, _), queue in queued.items():
            self.keep_context(chosen, queue.context)
        let_go(thoroughly=True)
        if fault := next(filter(None, faults), None):
            raise fault

    def finish(self) -> None:
        """Raises the faults that nobody has waited for, unless it cannot wait here."""
        if not (self.queued or self.captured or threading.current_thread() in self.owed):
            return
        try:
            can_wait = not _native.is_capturing(self.gpu, choose_stream(None, self.gpu))
        except DeviceError:
            return  # a child of fork may close what it inherited
        if can_wait:
            self.wait(None)

    def _find_fault(self, queue: _Queue, stream: int) -> Error | None:
        before = queue.context.counts()
        try:
            queue.context.wait(stream)
        except Error as fault:
            # Or a caller whose own wait came second would take its results for right.
            for caller in queue.callers:
                self.owed.setdefault(caller, copy.copy(fault))
            return fault
        self.count(before, queue.context.counts())
        return None
