"""Arrays on a GPU: borrowing, making and lending them in the order of a stream's work."""

from __future__ import annotations

import math
import operator
import string
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _native
from ._gpu_memory import Pool, get_pool, hold, let_go
from ._native import Array, Fence
from ._streams import DEFAULT_STREAM, Stream, check_handle, choose_stream, find_gpu, on_its_gpu

_NO_ORDERING = -1  # as DLPack's `stream` says it


class Origin:
    """What must come before a use of an Array on a GPU. Its views share this."""

    __slots__ = ("fence", "gpu", "source")

    def __init__(self, gpu: int, source: Any = None) -> None:
        self.gpu = gpu
        self.source = source  # another library's array, whose work only that library knows
        self.fence: Fence | None = None  # after recwire's last write

    def hold_back(self, stream: int) -> None:
        if self.source is not None:
            _borrow_foreign(self.source, "the array", self.gpu, stream)
        if self.fence is not None:
            self.fence.hold_back(stream)


class _Lease(Origin):
    """The origin of a result, which retires its memory once no view or consumer has it."""

    __slots__ = ("entry", "pool")

    def __init__(self, pool: Pool, block: Array, size: int, is_reusable: bool) -> None:
        self.pool, self.entry = pool, (block, size, is_reusable)
        super().__init__(pool.gpu)

    def __del__(self) -> None:
        self.pool.retired.append(self.entry)


def _borrow_foreign(data: Any, what: str, gpu: int, stream: int) -> Array:
    with on_its_gpu(data, gpu):
        return _native.as_array(data, what, stream)


def _measure(shape: tuple[int, ...], dtype: str) -> int:
    bits = int(dtype.lstrip(string.ascii_lowercase))
    return math.prod(map(operator.index, shape)) * bits // 8


def borrow(data: Any, what: str, gpu: int, stream: int) -> Array:
    """An array that is on `gpu`, as an Array that the later work of `stream` can use."""
    if isinstance(data, Array):
        data._origin.hold_back(stream)
        return data
    return _native.view_whole(_borrow_foreign(data, what, gpu, stream), Origin(gpu, data))


def view(data: Any, what: str) -> Array:
    """An array, wherever it is, as an Array."""
    gpu = find_gpu(data)
    if gpu is None:
        return _native.as_array(data, what)
    if isinstance(data, Array):
        return data
    # A producer is never told to skip the ordering, since some take -1 for a stream's address.
    return borrow(data, what, gpu, choose_stream(None, gpu, data))


def adopt(array: Array, gpu: int) -> Array:
    """A result that the library allocated on `gpu`, and has finished writing."""
    pool = get_pool(gpu)
    pool.tidy()
    return _native.view_whole(array, _Lease(pool, array, _measure(array.shape, array.dtype), False))


class Call:
    """One call's work on a stream, and the arrays that it uses."""

    def __init__(self, gpu: int, stream: Stream, first_array: Any) -> None:
        self.gpu = gpu
        self.stream = choose_stream(stream, gpu, first_array)
        self.is_captured = _native.is_capturing(gpu, self.stream)
        self.pool = get_pool(gpu)
        self.used: list[object] = []
        self.written: list[Array] = []
        self.fence: Fence | None = None
        if not self.is_captured:
            let_go()

    def read(self, data: Any, what: str) -> Any:
        """An array in CPU memory is left as it is."""
        gpu = find_gpu(data)
        if gpu is None:
            return data
        # The library copies from another GPU at once, after the work on its default stream.
        array = borrow(data, what, gpu, self.stream if gpu == self.gpu else DEFAULT_STREAM)
        self.used.append(array)
        # A producer whose own stream is being captured has now drawn this one into that graph.
        self.is_captured = self.is_captured or _native.is_capturing(self.gpu, self.stream)
        return array

    def write(self, data: Any, what: str) -> Any:
        array = self.read(data, what)
        if find_gpu(array) == self.gpu:
            self.written.append(array)
        return array

    def new_array(self, shape: tuple[int, ...], dtype: str) -> Array:
        """Its values are left for the call to write."""
        block, size = self.pool.take(_measure(shape, dtype), may_wait=not self.is_captured)
        array = _native.view_part(block, _Lease(self.pool, block, size, True), dtype, shape, 0)
        self.written.append(array)
        if self.is_captured:  # a wait for the GPU does not cover a graph's later launches
            self.used.append(array)
        return array

    def hand_over(self) -> None:
        """Lets the library's blocking functions, which use the default stream, take the arrays."""
        if self.stream != DEFAULT_STREAM:
            Fence(self.gpu, self.stream).hold_back(DEFAULT_STREAM)

    @contextmanager
    def queueing(self) -> Iterator[int]:
        """For work that is not waited for. Some may have been queued even if the block fails."""
        try:
            yield self.stream
        finally:
            try:
                self.fence = Fence(self.gpu, self.stream)
            except BaseException:
                _native.wait_for_gpu(self.gpu)
                raise
            hold(self.used, self.fence, self.is_captured)
            for array in self.written:
                array._origin.fence = self.fence


def copy(array: Array, stream: Stream) -> Array:
    """A compact copy on the same GPU."""
    call = Call(array._origin.gpu, stream, array._origin.source)
    source, target = call.read(array, "the array"), call.new_array(array.shape, array.dtype)
    with call.queueing() as handle:
        _native.copy_on_stream(source, target, handle)
    return target


def to_host(array: Array) -> Array:
    """A compact copy in CPU memory, after the work on the caller's current stream too."""
    call = Call(array._origin.gpu, None, array._origin.source)
    if call.is_captured:
        raise BufferError("an array cannot be copied to the CPU while a graph is being captured")
    call.read(array, "the array")
    call.hand_over()
    return _native.copy_to_host(array)


def lend(array: Array, stream: object, must_copy: bool) -> Array:
    """What Array.__dlpack__() gives to a consumer that will work on `stream`."""
    _native.require_gpus()
    if stream == _NO_ORDERING and not must_copy:
        return array
    handle = DEFAULT_STREAM if stream in (None, _NO_ORDERING) else check_handle(stream)
    if must_copy:
        return copy(array, handle)
    array._origin.hold_back(handle)
    return array
