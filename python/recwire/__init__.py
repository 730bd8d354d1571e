"""TorchRec's embedding modules, exported to one file and run from C.

Importing this package and running a model need neither PyTorch nor TorchRec. The public names are
those in `__all__`, here, in `recwire.onnx` and in `recwire.torchrec`.

Unless its docstring says otherwise, a function:
- may be called from any number of threads at once;
- changes no argument, and keeps none after it returns;
- gives a result that is the caller's own;
- raises TypeError or ValueError for an argument of the wrong kind, and a subclass of `Error` for
  what the library refuses.
"""

import typing as _typing

from . import _native, _options
from ._config import parse_config, serialize
from ._deltas import DeltaWriter, apply, delta
from ._errors import (
    BadIdError,
    CorruptError,
    DeviceError,
    DeviceWarning,
    Error,
    FileError,
    InvalidError,
    LimitError,
    MalformedError,
    NotFoundError,
    OutOfMemoryError,
    RemoteError,
    RemoteTimeoutError,
    ShapeError,
    UnsupportedError,
)
from ._export import ExportReport, TableReport, export
from ._gpu_memory import release_gpu_memory
from ._model import Model, ReplayReport, deserialize, infer_shapes, open, verify
from ._native import Array
from ._permute import (
    permute_duplicate_pooled_embs,
    permute_multi_embedding,
    permute_pooled_embs,
    regroup,
)
from ._spread import PlanReport, plan, split
from ._tensors import JaggedTensor, KeyedJaggedTensor, KeyedTensor

if _typing.TYPE_CHECKING:
    import torch

    from . import onnx as onnx
    from . import torchrec as torchrec

__version__ = _native.VERSION
__all__ = [
    "Array",
    "BadIdError",
    "CorruptError",
    "DeltaWriter",
    "DeviceError",
    "DeviceWarning",
    "Error",
    "ExportReport",
    "FileError",
    "InvalidError",
    "JaggedTensor",
    "KeyedJaggedTensor",
    "KeyedTensor",
    "LimitError",
    "MalformedError",
    "Model",
    "NotFoundError",
    "OutOfMemoryError",
    "PlanReport",
    "RemoteError",
    "RemoteTimeoutError",
    "ReplayReport",
    "ShapeError",
    "TableReport",
    "UnsupportedError",
    "apply",
    "delta",
    "deserialize",
    "export",
    "infer_shapes",
    "open",
    "parse_config",
    "permute_duplicate_pooled_embs",
    "permute_multi_embedding",
    "permute_pooled_embs",
    "plan",
    "regroup",
    "release_gpu_memory",
    "serialize",
    "split",
    "to_torchrec",
    "verify",
]


def to_torchrec(
    path: _options.StrPath, device: "str | torch.device | None" = None
) -> "torch.nn.Module":
    """Rebuilds a file's TorchRec modules, with their weights, on `device` or the recorded one.

    A lone module comes back as itself, and several in a container that has them at their paths.
    On `meta` nothing is allocated: shard the result, then call `recwire.torchrec.load_weights`.
    The weights are copies. It imports TorchRec.

    Raises what `open` does; DeviceError too if PyTorch cannot use the device, and UnsupportedError
    for a module that TorchRec lacks.
    """
    from .torchrec._restore import restore

    return restore(path, device)


# Tracebacks and pickles then name the package, and not a private module that may move.
for _name in __all__:
    if globals()[_name].__module__ != __name__:
        globals()[_name].__module__ = __name__

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """`recwire.torchrec` needs TorchRec and `recwire.onnx` NumPy, so each loads on use."""
        if name not in ("onnx", "torchrec"):
            raise AttributeError(f"module 'recwire' has no attribute '{name}'")
        from importlib import import_module

        return import_module(f"recwire.{name}")
