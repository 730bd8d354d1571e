"""The contenders that are written in C: recwire, and the limit."""

import ctypes
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

from bench.lookup.binding import Library, c_strings
from bench.lookup.timing import Call, median_seconds
from bench.lookup.workloads import Batch, Model

LOADS = {"map": 3, "prefault": 1, "huge-pages": 2}  # RwLoad

# The limit is the fastest of these: how many rows ahead it prefetches, and the pages of how many
# rows it first touches in one burst.
LIMIT_SETTINGS = tuple(itertools.product((8, 16, 32, 64), (0, 64)))
LIMIT_READS_AHEAD = 128


def giving(outputs: Sequence[torch.Tensor], work: Callable[[], object]) -> Call:
    def call() -> Sequence[torch.Tensor]:
        work()
        return outputs

    return call


class Recwire:
    """An open model. A call makes the KeyedJaggedTensor too, and writes into buffers it is lent."""

    def __init__(self, library: Library, handle: ctypes.c_void_p, model: Model, dim: int) -> None:
        self.library, self.handle, self.model, self.dim = library, handle, model, dim
        self._keys = c_strings(model.names)
        self._widths = torch.tensor([len(group) * dim for group in model.outputs])
        self.outputs = cache(self._allocate_outputs)

    def _allocate_outputs(self, batch_size: int) -> list[torch.Tensor]:
        return [torch.zeros(batch_size, width) for width in self._widths.tolist()]

    @contextmanager
    def context(self, n_threads: int) -> Iterator[ctypes.c_void_p]:
        context = self.library.new("bench_new_context", self.handle, n_threads)
        try:
            yield context
        finally:
            self.library.functions.rw_context_unref(context)

    def prepare(self, context: ctypes.c_void_p, batch: Batch, n_rows: int = 0) -> Call:
        """Each output has a row for each sample, unless `n_rows` says otherwise."""
        outputs = self.outputs(n_rows or batch.lengths.shape[1])
        addresses = torch.tensor([output.data_ptr() for output in outputs])
        arrays = (self._keys, batch.ids, len(batch.ids), batch.lengths, *batch.lengths.shape)
        buffers = (addresses, len(outputs[0]), self._widths, len(outputs))
        return giving(outputs, self.library.bind("bench_forward", context, *arrays, *buffers))


@contextmanager
def open_model(
    library: Library, path: Path, load: str, model: Model, dim: int
) -> Iterator[Recwire]:
    handle = library.new("bench_open", bytes(path), LOADS[load])
    try:
        yield Recwire(library, handle, model, dim)
    finally:
        library.functions.rw_model_unref(handle)


class Limit:
    """A loop that is given the addresses of recwire's rows, touches them and fills the outputs."""

    def __init__(self, recwire: Recwire, n_threads: int) -> None:
        self._recwire, self._library = recwire, recwire.library
        self._n_threads = n_threads
        self._threads = self._library.new("limit_new", recwire.handle, n_threads)

    def close(self) -> None:
        self._library.functions.limit_free(self._threads)

    def _prepare(self, batch: Batch, rows: torch.Tensor, lookahead: int, burst: int) -> Call:
        outputs = self._recwire.outputs(batch.lengths.shape[1])
        addresses = torch.tensor([output.data_ptr() for output in outputs])
        bags = (batch.lengths[:, 0].long(), batch.lengths.shape[1])
        run = self._library.bind(
            "limit_run", self._threads, rows, *bags, addresses, lookahead, burst
        )
        return giving(outputs, run)

    def _find_rows(self, batch: Batch) -> torch.Tensor:
        """Zeros follow the addresses, for the last prefetches to read."""
        rows = torch.nn.functional.pad(batch.ids, (0, LIMIT_READS_AHEAD))
        self._library.call("limit_find_rows", self._threads, rows, batch.lengths.sum(1))
        return rows

    def prepare_fastest(self, batches: list[Batch]) -> list[Call]:
        rows = [self._find_rows(batch) for batch in batches]
        candidates = {
            str(setting): [
                self._prepare(*pair, *setting) for pair in zip(batches, rows, strict=True)
            ]
            for setting in LIMIT_SETTINGS
        }
        seconds = median_seconds(candidates, 2, self._n_threads)
        return candidates[min(seconds, key=seconds.__getitem__)]
