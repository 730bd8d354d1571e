"""TorchRec's embedding modules, exported to one file and run from C.

Importing this package and running a model need neither PyTorch nor TorchRec.
"""

from typing import TYPE_CHECKING

from ._config import StrPath, parse_config, serialize
from ._export import ExportReport, TableReport, export
from ._model import Model, Replay, deserialize, infer_shapes, open, verify
from ._native import VERSION, Array
from ._permute import (
    permute_duplicate_pooled_embs,
    permute_multi_embedding,
    permute_pooled_embs,
    regroup,
)
from ._tensors import KeyedJaggedTensor, KeyedTensor
from .errors import (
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
    ShapeError,
    UnsupportedError,
)

if TYPE_CHECKING:
    import torch

    from . import torchrec as torchrec

__version__ = VERSION
__all__ = [
    "Array",
    "BadIdError",
    "CorruptError",
    "DeviceError",
    "DeviceWarning",
    "Error",
    "ExportReport",
    "FileError",
    "InvalidError",
    "KeyedJaggedTensor",
    "KeyedTensor",
    "LimitError",
    "MalformedError",
    "Model",
    "NotFoundError",
    "OutOfMemoryError",
    "Replay",
    "ShapeError",
    "TableReport",
    "UnsupportedError",
    "deserialize",
    "export",
    "infer_shapes",
    "open",
    "parse_config",
    "permute_duplicate_pooled_embs",
    "permute_multi_embedding",
    "permute_pooled_embs",
    "regroup",
    "serialize",
    "to_torchrec",
    "verify",
]


def to_torchrec(path: StrPath, device: "str | torch.device | None" = None) -> "torch.nn.Module":
    """Rebuilds a file's TorchRec modules, with their weights, on `device` or the recorded one.

    A lone module comes back as itself, and several in a container that has them at their paths.
    On `meta` nothing is allocated: shard the result, then call `recwire.torchrec.load_weights`.
    """
    from .torchrec._restore import restore

    return restore(path, device)


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """`recwire.torchrec` imports TorchRec, so it is loaded on first use."""
        if name != "torchrec":
            raise AttributeError(f"module 'recwire' has no attribute '{name}'")
        from importlib import import_module

        return import_module("recwire.torchrec")
