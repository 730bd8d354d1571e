"""recwire on a GPU, through the library that shim.c is built into."""

import ctypes
import json
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_void_p
from pathlib import Path

import torch

from bench.lookup.binding import Library
from bench.lookup.workloads import Model

DIM = 128


def name_tables(model: Model) -> list[bytes]:
    return [f"{model.tables_path}.{name}.weight".encode() for name in model.names]


class Native:
    """What a method makes lasts as long as its `owner`."""

    def __init__(self, path: Path) -> None:
        self._library = Library(path)
        self.call, self.bind = self._library.call, self._library.bind
        names = self.call("bench_list_variants", gives=c_void_p)
        self.variants = ctypes.string_at(names).decode().split()
        # Adding a variable to the environment is safe only before other threads read it.
        self.call("bench_choose_variant", b"")

    def new(self, owner: ExitStack, kind: str, name: str, *arguments: object) -> c_void_p:
        handle = self._library.new(name, *arguments)
        unref: Callable[[c_void_p], object] = getattr(self._library.functions, f"rw_{kind}_unref")
        owner.callback(unref, handle)
        return handle

    def new_model(self, owner: ExitStack, model: Model, dtype: str) -> c_void_p:
        """On the CPU, with values between -1 and 1."""
        config = model.config(DIM)
        for module in config.get("modules", {"": config}).values():
            for table in module["metadata_dict"].get("tables", ()):
                table.update(data_type=dtype.upper(), weight_init_min=-1.0, weight_init_max=1.0)
        return self.new(owner, "model", "bench_new_model", json.dumps(config).encode())

    def new_context(self, owner: ExitStack, model: c_void_p, variant: str) -> c_void_p:
        self.call("bench_choose_variant", variant.encode())
        return self.new(owner, "context", "rw_context_new", model, None)

    def read_table(self, model: c_void_p, name: bytes, n_rows: int) -> torch.Tensor:
        values = torch.empty(n_rows, DIM)
        self.call("bench_read_table", model, name, values)
        return values

    def locate_table(self, model: c_void_p, name: bytes) -> tuple[int, int]:
        """The address of its first row on the GPU, and the bytes from row to row."""
        place = torch.empty(2, dtype=torch.int64)
        self.call("bench_locate_table", model, name, place)
        return int(place[0]), int(place[1])
