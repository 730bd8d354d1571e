"""PyTorch's pickles, read without running any code that they name."""

import pickle
import zipfile
from collections import OrderedDict
from enum import EnumMeta
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import torch

from .._errors import CorruptError, UnsupportedError
from .._weights import Unread

_CODE_TENSORS = ("torchrec.tensor_types.UInt4Tensor", "torchrec.tensor_types.UInt2Tensor")

_METADATA_MODULE = "torch.distributed.checkpoint.metadata"
_METADATA_NAMES = {
    "torch.Size",
    "torch.serialization._get_layout",
    "torch.distributed.checkpoint.filesystem._StorageInfo",
    "collections.OrderedDict",
}


def _stand_in(name: str) -> type:
    """PyTorch puts items only into the standard dicts, so one of those stands for any other."""
    if name.lower().endswith("dict"):
        return type(name, (), {"__new__": lambda *_: OrderedDict()})
    return type(name, (Unread,), {})


def _get_member(kind: Any, name: str) -> Any:
    """Some versions of Python pickle an enum's member as a call of getattr."""
    return kind[name] if isinstance(kind, EnumMeta) else Unread()


class _MetadataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("builtins", "getattr"):
            return _get_member
        if module in ("torch", _METADATA_MODULE) or f"{module}.{name}" in _METADATA_NAMES:
            found = vars(import_module(module)).get(name)
            is_record = isinstance(found, type) and found.__module__ == _METADATA_MODULE
            if is_record or isinstance(found, torch.dtype) or f"{module}.{name}" in _METADATA_NAMES:
                return found
        return _stand_in(f"{module}.{name}")


def load_metadata(file: IO[bytes]) -> Any:
    """A checkpoint's `.metadata`. PyTorch's own reader would run whatever that names."""
    return _MetadataUnpickler(file).load()


def _allow(name: str) -> tuple[Any, str]:
    module, _, attribute = name.rpartition(".")
    is_tensor = name in _CODE_TENSORS
    return getattr(import_module(module), attribute) if is_tensor else _stand_in(name), name


def load_saved(path: Path) -> Any:
    """What `torch.save` wrote, with stand-ins for objects such as a run's arguments.

    Tensors are mapped, unless the file is in the format from before PyTorch 1.6.
    """
    try:
        is_zip = zipfile.is_zipfile(path)
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if is_zip else []
        with torch.serialization.safe_globals([_allow(name) for name in names]):
            return torch.load(path, map_location="cpu", weights_only=True, mmap=is_zip)
    except (pickle.UnpicklingError, ValueError, TypeError, AttributeError) as error:
        raise UnsupportedError(
            f"{path}: torch.load cannot read this without running code from it; if you trust it, "
            "load it yourself and give its state_dict as weights="
        ) from error
    except (RuntimeError, EOFError, OSError) as error:
        raise CorruptError(f"{path}: not a whole file from torch.save: {error}") from error
