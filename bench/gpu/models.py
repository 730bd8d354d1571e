"""Making the models, ahead of their turn, and putting them on the GPU."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from ctypes import c_void_p
from functools import cached_property, partial
from itertools import islice
from tempfile import TemporaryDirectory

import torch

from bench.gpu.id_maps import MAP_PATH, IdMap, MappedModel
from bench.gpu.native import DIM, Native, name_tables
from bench.gpu.plan import Group
from bench.gpu.tables import Tables

# A model takes seconds to make, so other threads make this many while the GPU is busy.
MODELS_AHEAD = 3
N_READERS = 8


class Loaded:
    """A group's model. Each part of it waits, or is made, when it is first asked for."""

    def __init__(self, native: Native, device: str, group: Group, pool: ThreadPoolExecutor) -> None:
        self._native, self._device, self.group = native, device, group
        self._owner = ExitStack()
        self._on_host: Future[tuple[c_void_p, IdMap | None]] = pool.submit(self._make)

    def _make(self) -> tuple[c_void_p, IdMap | None]:
        model = self.group.model
        handle = self._native.new_model(self._owner, model, self.group.dtype)
        id_map = model.fill() if isinstance(model, MappedModel) else None
        for name, ids in id_map.vectors.items() if id_map else ():
            self._native.call("bench_fill_id_map", handle, f"{MAP_PATH}.{name}".encode(), ids)
        return handle, id_map

    @property
    def id_map(self) -> IdMap | None:
        return self._on_host.result()[1]

    @cached_property
    def handle(self) -> c_void_p:
        """Of the model on the GPU."""
        new = partial(self._native.new, self._owner, "model")
        if not self.group.is_in_host_memory:
            return new("bench_put_on_gpu", self._on_host.result()[0])
        with TemporaryDirectory() as folder:
            return new("bench_pin", self._on_host.result()[0], f"{folder}/model.rwm".encode())

    @cached_property
    def tables(self) -> Tables:
        """The same values, for the rivals and the reference."""
        model = self.group.model
        values = torch.empty(sum(model.rows), DIM, device=self._device)
        read = partial(self._native.read_table, self._on_host.result()[0])
        with ThreadPoolExecutor(N_READERS) as pool:
            tables = pool.map(read, name_tables(model), model.rows)
            for target, table in zip(values.split(list(model.rows)), tables, strict=True):
                target.copy_(table)
        return Tables(values, model.rows, self.group.dtype)

    def close(self) -> None:
        self._on_host.exception()  # waits
        self.__dict__.pop("tables", None)
        self._owner.close()


def load_in_turn(native: Native, device: str, groups: list[Group]) -> Iterator[Loaded]:
    """It starts on the first models at once, and frees each when the next is asked for."""
    pool = ThreadPoolExecutor(MODELS_AHEAD + 1)
    starting = (Loaded(native, device, group, pool) for group in groups)
    started = deque(islice(starting, MODELS_AHEAD))

    def take_turns() -> Iterator[Loaded]:
        while started:
            started.extend(islice(starting, 1))
            with closing(started.popleft()) as loaded:
                yield loaded

    return take_turns()
