"""recwire on a GPU, through the library that shim.c is built into."""

import ctypes
import json
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_int64, c_void_p
from pathlib import Path

import torch

from bench.lookup.contenders import NAMES, GError, c_strings, ebc_json
from bench.lookup.workloads import N_TABLES, Batch

# Makes this many calls back to back, and waits for the GPU.
Repeat = Callable[[int], object]


def pass_in_c(argument: object) -> object:
    if isinstance(argument, torch.Tensor):
        return c_void_p(argument.data_ptr())
    return c_int64(argument) if isinstance(argument, int) else argument


class Native:
    """Tensors that go in and out are on the host. What it makes lasts as long as an `owner`."""

    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))

    def _call(self, name: str, *arguments: object, gives: type = ctypes.c_int) -> int:
        function = getattr(self._library, name)
        function.restype = gives
        error = ctypes.POINTER(GError)()
        result: int = function(*map(pass_in_c, arguments), ctypes.byref(error))
        if not result:
            raise SystemExit(f"recwire: {error.contents.message.decode()}")
        return result

    def _new(self, owner: ExitStack, kind: str, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p(self._call(name, *arguments, gives=c_void_p))
        owner.callback(getattr(self._library, f"rw_{kind}_unref"), handle)
        return handle

    def gpu_name(self) -> str:
        return ctypes.string_at(self._call("bench_get_gpu_name", gives=c_void_p)).decode()

    def new_model(self, owner: ExitStack, dtype: str, n_rows: int, dim: int) -> c_void_p:
        config = json.loads(ebc_json(n_rows, dim))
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
        offsets = torch.nn.functional.pad(batch.lengths.flatten().cumsum(0), (1, 0))
        arrays = (batch.ids, batch.ids.numel(), offsets, offsets.numel())
        return self._new(owner, "kjt", "bench_new_batch", c_strings(NAMES), N_TABLES, *arrays)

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
