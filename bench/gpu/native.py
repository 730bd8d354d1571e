"""recwire on a GPU, through the library that shim.c is built into."""

import ctypes
import json
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_void_p
from pathlib import Path

import torch

from bench.lookup.binding import Library, c_strings
from bench.lookup.workloads import LARGE, N_TABLES, Batch, Model

# Makes this many calls back to back, and waits for the GPU.
Repeat = Callable[[int], object]


class Native:
    """Tensors that go in and out are on the host. What it makes lasts as long as an `owner`."""

    def __init__(self, path: Path) -> None:
        self._library = Library(path)
        self._call = self._library.call

    def _new(self, owner: ExitStack, kind: str, name: str, *arguments: object) -> c_void_p:
        handle = self._library.new(name, *arguments)
        owner.callback(getattr(self._library.functions, f"rw_{kind}_unref"), handle)
        return handle

    def gpu_name(self) -> str:
        return ctypes.string_at(self._call("bench_get_gpu_name", gives=c_void_p)).decode()

    def new_model(self, owner: ExitStack, dtype: str, n_rows: int, dim: int) -> c_void_p:
        config = Model((n_rows,) * N_TABLES).config(dim)
        for table in config["metadata_dict"]["tables"]:
            table.update(data_type=dtype.upper(), weight_init_min=-1.0, weight_init_max=1.0)
        return self._new(owner, "model", "bench_new_model", json.dumps(config).encode())

    def read_table(self, model: c_void_p, table: int, values: torch.Tensor) -> torch.Tensor:
        self._call("bench_read_table", model, table, values)
        return values

    def new_matrix(self, owner: ExitStack, values: torch.Tensor) -> c_void_p:
        return self._new(owner, "keyed_tensor", "bench_new_matrix", values, *values.shape)

    def read_matrix(self, matrix: c_void_p, like: torch.Tensor) -> torch.Tensor:
        values = torch.empty(like.shape)
        self._call("bench_read_matrix", matrix, values)
        return values

    def _new_batch(self, owner: ExitStack, batch: Batch) -> c_void_p:
        offsets, keys = batch.offsets(), c_strings(LARGE.names)
        arrays = (batch.ids, batch.ids.numel(), offsets, offsets.numel())
        return self._new(owner, "kjt", "bench_new_batch", keys, N_TABLES, *arrays)

    def prepare_forward(
        self, owner: ExitStack, model: c_void_p, batches: list[Batch], output: c_void_p
    ) -> Repeat:
        handles = (c_void_p * len(batches))(*(self._new_batch(owner, each) for each in batches))
        context = self._new(owner, "context", "rw_context_new", model, None)
        return lambda count: self._call(
            "bench_forward", context, handles, len(handles), output, count
        )

    def prepare_permute(
        self, source: c_void_p, order: torch.Tensor, dim: int, output: c_void_p
    ) -> Repeat:
        offsets = torch.arange(len(order) + 1) * dim
        return lambda count: self._call(
            "bench_permute", source, offsets, order, len(order), output, count
        )
