"""The two ways to pool a batch. Each turns a batch into a call, and only that call is timed."""

import ctypes
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch

from bench.lookup.workloads import N_TABLES, Batch

Call = Callable[[], torch.Tensor]

ROW_LAYOUTS = {"fp32": 0, "fp16": 1, "int8": 3, "int4": 4}  # RowLayout in idl/weights.thrift
NAMES = [f"t{table}" for table in range(N_TABLES)]


class PyTorch:
    """What TorchRec's EmbeddingBagCollection runs, less its work of splitting the batch by key."""

    def __init__(self, tables: list[torch.Tensor], dtype: str) -> None:
        quantized = torch.ops.quantized
        store, self._pool = {
            "fp32": (torch.clone, self._pool_floats),
            "fp16": (torch.Tensor.half, self._pool_floats),
            "int8": (
                quantized.embedding_bag_byte_prepack,
                quantized.embedding_bag_byte_rowwise_offsets,
            ),
            "int4": (
                quantized.embedding_bag_4bit_prepack,
                quantized.embedding_bag_4bit_rowwise_offsets,
            ),
        }[dtype]
        self._tables = [store(table) for table in tables]

    @staticmethod
    def _pool_floats(
        table: torch.Tensor, ids: torch.Tensor, offsets: torch.Tensor, include_last_offset: bool
    ) -> torch.Tensor:
        pooled = torch.embedding_bag(table, ids, offsets, include_last_offset=include_last_offset)
        return pooled[0].float()

    def prepare(self, batch: Batch) -> Call:
        offsets = torch.nn.functional.pad(batch.lengths.cumsum(1), (1, 0))
        features = list(zip(self._tables, batch.ids, offsets, strict=True))
        return lambda: torch.cat(
            [self._pool(*feature, include_last_offset=True) for feature in features], dim=1
        )


class GError(ctypes.Structure):
    _fields_ = (("domain", ctypes.c_uint32), ("code", ctypes.c_int), ("message", ctypes.c_char_p))


def c_strings(strings: list[str]) -> ctypes.Array[ctypes.c_char_p]:
    """An array that ends with NULL."""
    return (ctypes.c_char_p * (len(strings) + 1))(*(string.encode() for string in strings))


def ebc_json(n_rows: int, dim: int) -> bytes:
    table = {
        "num_embeddings": n_rows,
        "embedding_dim": dim,
        "data_type": "FP32",
        "weight_init_max": None,
        "weight_init_min": None,
        "need_pos": False,
        "pooling": "SUM",
    }
    tables = [{**table, "name": name, "feature_names": [name]} for name in NAMES]
    config = {
        "typename": "torchrec.modules.embedding_modules.EmbeddingBagCollection",
        "metadata_dict": {"tables": tables, "is_weighted": False, "device": "meta"},
    }
    return json.dumps(config).encode()


class Shim:
    """The library that shim.c is built into."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.bench_open.restype = ctypes.c_void_p
        self.library.rw_context_get_kernel_name.restype = ctypes.c_char_p
        self._error = ctypes.POINTER(GError)()
        self._error_location = ctypes.byref(self._error)

    def call(self, name: str, *arguments: object) -> int:
        result: int = getattr(self.library, name)(*arguments, self._error_location)
        if not result:
            raise SystemExit(f"recwire: {self._error.contents.message.decode()}")
        return result

    def export(self, tables: list[torch.Tensor], dtype: str, path: Path) -> None:
        n_rows, dim = tables[0].shape
        self.call(
            "bench_export",
            ebc_json(n_rows, dim),
            c_strings([f"embedding_bags.{name}.weight" for name in NAMES]),
            (ctypes.c_void_p * N_TABLES)(*(table.data_ptr() for table in tables)),
            ctypes.c_int64(n_rows),
            ctypes.c_int64(dim),
            ROW_LAYOUTS[dtype],
            bytes(path),
        )

    @contextmanager
    def open(self, path: Path, dim: int, n_threads: int) -> Iterator["Recwire"]:
        context = ctypes.c_void_p(self.call("bench_open", bytes(path), n_threads))
        try:
            yield Recwire(self, context, dim)
        finally:
            self.library.rw_context_unref(context)


class Recwire:
    """A model file opened with default options. A call makes the KeyedJaggedTensor too."""

    def __init__(self, shim: Shim, context: ctypes.c_void_p, dim: int) -> None:
        self._forward = partial(shim.call, "bench_forward", context, c_strings(NAMES))
        self._width = N_TABLES * dim
        self._outputs: dict[int, torch.Tensor] = {}
        self.kernels: str = shim.library.rw_context_get_kernel_name(context).decode()

    def prepare(self, batch: Batch) -> Call:
        batch_size = batch.lengths.shape[1]
        output = self._outputs.setdefault(batch_size, torch.empty(batch_size, self._width))
        arguments = (
            ctypes.c_int64(N_TABLES),
            ctypes.c_void_p(batch.ids.data_ptr()),
            ctypes.c_int64(batch.ids.numel()),
            ctypes.c_void_p(batch.lengths.data_ptr()),
            ctypes.c_void_p(output.data_ptr()),
            ctypes.c_int64(batch_size),
            ctypes.c_int64(self._width),
        )

        def call() -> torch.Tensor:
            self._forward(*arguments)
            return output

        return call
