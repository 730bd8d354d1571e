"""The contenders that are written in C: recwire, and the limit."""

import ctypes
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path

import torch

from bench.lookup.binding import Library, c_strings
from bench.lookup.timing import Call, giving, median_seconds
from bench.lookup.workloads import Batch, Model

LOADS = {"map": 3, "prefault": 1, "huge-pages": 2}  # RwLoad

# The limit is the fastest of these: how many rows ahead it first asks for a row, how many times it
# asks, and the pages of how many rows it touches in one burst before that.
LIMIT_SETTINGS = (
    (0, 0, 0),
    *itertools.product((8, 16, 32, 64), (1,), (0, 64)),
    *itertools.product((24, 48, 96), (2, 3), (0,)),
    (48, 3, 64),
)
LIMIT_READS_AHEAD = 128
LIMIT_FINALISTS = 3
LIMIT_TURN_SECONDS = 0.005


class Recwire:
    """An open model. A call makes the KeyedJaggedTensor too, and writes into buffers it is lent."""

    def __init__(self, library: Library, handle: ctypes.c_void_p, model: Model, dim: int) -> None:
        self.library, self.handle, self.model, self.dim = library, handle, model, dim
        self._keys = c_strings(model.names)
        self._widths = torch.tensor([len(group) * dim for group in model.outputs])
        self.outputs = cache(self._allocate_outputs)

    def _allocate_outputs(self, batch_size: int) -> list[torch.Tensor]:
        return [torch.zeros(batch_size, width) for width in self._widths.tolist()]

    @cached_property
    def tables(self) -> list[torch.Tensor]:
        """The bytes of each table's rows, in place. They last only while the model is open."""
        places = torch.zeros(2, len(self.model.rows), dtype=torch.int64)
        self.library.call("limit_find_tables", self.handle, *places)
        arrays = (
            (ctypes.c_uint8 * (n_rows * stride)).from_address(address)
            for n_rows, address, stride in zip(self.model.rows, *places.tolist(), strict=True)
        )
        pairs = zip(arrays, self.model.rows, strict=True)
        return [
            torch.frombuffer(each, dtype=torch.uint8).view(n_rows, -1) for each, n_rows in pairs
        ]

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

    def check_tables(self, step: int = 8, length: int = 256) -> None:
        """Pools a row of every block, since the first lookup in a block also verifies it."""
        batch_size = max(self.model.rows) // (step * length) + 1
        rows = torch.arange(batch_size * length) * step
        ids = torch.cat([rows.clamp(max=n_rows - 1) for n_rows in self.model.rows])
        lengths = torch.full((len(self.model.rows), batch_size), length, dtype=torch.int32)
        with self.context(1) as context:
            self.prepare(context, Batch(ids, lengths))()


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
        self._threads = self._library.new("limit_new", recwire.handle, n_threads)

    def close(self) -> None:
        self._library.functions.limit_free(self._threads)

    def _find_rows(self, batch: Batch) -> torch.Tensor:
        """Zeros follow the addresses, for the last prefetches to read."""
        tables = self._recwire.tables
        starts = torch.tensor([table.data_ptr() for table in tables])
        rows = starts.repeat_interleave(batch.lengths.sum(1)).add_(
            batch.ids, alpha=tables[0].shape[1]
        )
        return torch.nn.functional.pad(rows, (0, LIMIT_READS_AHEAD))

    def prepare_fastest(self, batches: list[Batch]) -> list[Call]:
        batch_size = batches[0].lengths.shape[1]
        outputs = self._recwire.outputs(batch_size)
        addresses = torch.tensor([output.data_ptr() for output in outputs])
        inputs = [(self._find_rows(batch), len(batch.ids), batch_size) for batch in batches]
        bind = partial(self._library.bind, "limit_run", self._threads)
        candidates = {
            str(setting): [giving(outputs, bind(*each, addresses, *setting)) for each in inputs]
            for setting in LIMIT_SETTINGS
        }
        for n_rounds, n_kept in ((1, LIMIT_FINALISTS), (3, 1)):
            seconds = median_seconds(candidates, n_rounds, turn_seconds=LIMIT_TURN_SECONDS)
            fastest = sorted(seconds, key=seconds.__getitem__)[:n_kept]
            candidates = {name: candidates[name] for name in fastest}
        return candidates[fastest[0]]
