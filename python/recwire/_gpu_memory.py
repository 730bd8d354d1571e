"""Keeps a GPU's memory from being freed or reused while queued work may still use it.

What recwire's own work uses is held until a fence after that work has been passed. The work of a
result's consumers cannot be fenced: they may use any stream, and DLPack does not tell of it. So the
memory of a dropped result is retired, and is used again only after a wait for the whole GPU. One
such wait serves many results.

Finalisers come here at any moment, even during a capture. So nothing takes a lock, each step is
one atomic operation on a deque or a list, and retiring makes no call to the driver.
"""

from collections import deque
from collections.abc import Iterator
from typing import TypeVar

from . import _native
from ._errors import OutOfMemoryError
from ._native import Array, Fence

_T = TypeVar("_T")
_MOST_RETIRED_BLOCKS = 64
_MOST_RETIRED_BYTES = 256 << 20
_LEAST_BLOCK_BYTES = 512

_held_by_streams: deque[tuple[Fence, object]] = deque()
_held_by_graphs: deque[tuple[Fence, object]] = deque()


def _take(items: deque[_T], most: int) -> Iterator[_T]:
    for _ in range(most):
        try:
            yield items.popleft()
        except IndexError:
            return


def hold(objects: object, fence: Fence, is_captured: bool) -> None:
    (_held_by_graphs if is_captured else _held_by_streams).append((fence, objects))


def let_go(thoroughly: bool = False) -> None:
    """Drops what finished work held."""
    for entry in _take(_held_by_streams, len(_held_by_streams)):
        if not entry[0].is_passed():
            _held_by_streams.append(entry)
            if not thoroughly:
                break

    # Graphs last long, so a call looks only at the next two in turn.
    for entry in _take(_held_by_graphs, len(_held_by_graphs) if thoroughly else 2):
        if not entry[0].is_passed():
            _held_by_graphs.append(entry)


def _round_up(size: int) -> int:
    """To one of eight sizes between each power of two and the next, so that blocks are reused."""
    step = max(1 << size.bit_length() >> 4, _LEAST_BLOCK_BYTES)
    return max(-(-size // step), 1) * step


class Pool:
    """The blocks of one GPU's memory that no result has now, each with its size in bytes."""

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu
        self.retired: deque[tuple[Array, int, bool]] = deque()  # and whether take() made it
        self.free: dict[int, list[Array]] = {}

    def take(self, size: int, may_wait: bool) -> tuple[Array, int]:
        size = _round_up(size)
        if may_wait and not self.free.get(size):
            self.tidy()
        try:
            return self.free[size].pop(), size
        except LookupError:
            pass

        try:
            return _native.allocate_on_gpu(self.gpu, size), size
        except OutOfMemoryError:
            if not may_wait:
                raise
        self.empty()
        return _native.allocate_on_gpu(self.gpu, size), size

    def tidy(self) -> None:
        """Waits for the GPU if that would bring enough back. Blocks that lay unused are freed."""
        retired = self.retired.copy()
        n_bytes = sum(size for _, size, _ in retired)
        if len(retired) >= _MOST_RETIRED_BLOCKS or n_bytes >= _MOST_RETIRED_BYTES:
            self.free = self._reclaim()

    def empty(self) -> None:
        _native.wait_for_gpu(self.gpu)
        let_go(thoroughly=True)
        self._reclaim()
        self.free = {}

    def _reclaim(self) -> dict[int, list[Array]]:
        # A block that is retired during the wait may have later work, so these are taken first.
        blocks = list(_take(self.retired, len(self.retired)))
        try:
            _native.wait_for_gpu(self.gpu)
        except BaseException:
            self.retired.extend(blocks)
            raise

        by_size: dict[int, list[Array]] = {}
        for block, size, is_reusable in blocks:
            if is_reusable:
                by_size.setdefault(size, []).append(block)
        return by_size


_pools: dict[int, Pool] = {}


def get_pool(gpu: int) -> Pool:
    return _pools.get(gpu) or _pools.setdefault(gpu, Pool(gpu))


def release_gpu_memory() -> None:
    """Frees the GPU memory that recwire keeps for later results, and arrays that it need not hold.

    It waits for each GPU that recwire has had arrays on, so no thread may be capturing a graph.
    """
    for pool in list(_pools.values()):
        pool.empty()
