"""Finding a model's weights, and lending them to the C library a few rows at a time."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import DeviceError, InvalidError, UnsupportedError
from ._options import StrPath

Weights: TypeAlias = Mapping[str, Any] | StrPath

_ITEM_SIZES = {"float32": 4, "float16": 2, "bfloat16": 2, "uint8": 1, "int64": 8}

# TorchRec's tensors of narrow codes. Their type is uint8, though their shape counts values.
_CODE_TYPES = {"UInt4Tensor": "uint4", "UInt2Tensor": "uint2"}

# How a file from torch.save starts: as a zip archive, or with the magic number of the older format.
_SAVED_STARTS = (b"PK\x03\x04", b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46")

_MAX_DEPTH = 64


class Unread:
    """Stands for an object in a pickle that only running its code could rebuild."""

    def __new__(cls, *_: object) -> "Unread":
        return super().__new__(cls)

    def __setstate__(self, _: object) -> None:
        pass


def _name_dtype(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


class StateDictSource:
    """Its values have `shape` and `dtype`, and give an array of rows when they are sliced.

    NumPy arrays, torch tensors on any device and tensors that are still in files all do.
    """

    def __init__(self, tensors: Mapping[str, Any]) -> None:
        self._tensors = tensors
        self.keys = tuple(tensors)

    def _find(self, name: str) -> Any:
        tensor = self._tensors.get(name)
        if tensor is None:
            return None
        if (
            hasattr(tensor, "local_shards")
            or hasattr(tensor, "device_mesh")
            or isinstance(tensor, Unread)
        ):
            raise UnsupportedError(
                f"the weight '{name}' is sharded; save a torch.distributed.checkpoint, and name "
                "its folder with weights="
            )
        if not hasattr(tensor, "dtype"):
            raise TypeError(f"the weight {name!r} is a {type(tensor).__name__}, not an array")
        if getattr(tensor, "is_meta", False):
            raise DeviceError(
                f"the weight '{name}' is on meta, and so has no values; name a checkpoint "
                "with weights="
            )
        is_packed = _name_dtype(tensor) == "uint8" and hasattr(tensor, "view")
        return tensor.view(tensor.dtype) if is_packed else tensor

    def describe(self, name: str) -> tuple[str, tuple[int, ...]] | None:
        tensor = self._find(name)
        if tensor is None:
            return None
        codes = _CODE_TYPES.get(type(self._tensors[name]).__name__)
        return codes or _name_dtype(tensor), tuple(tensor.shape)

    def expect_rows(self, name: str, rows: bytes) -> None:
        """Only these rows, which are int64, will matter in what is read of the tensor."""
        if hasattr(tensor := self._tensors[name], "expect_rows"):
            tensor.expect_rows(rows)

    def read(self, name: str, offset: int, size: int) -> Any:
        """The whole rows that take `size` bytes from `offset`."""
        tensor = self._find(name)
        row_bytes = math.prod(tensor.shape[1:]) * _ITEM_SIZES[_name_dtype(tensor)]
        rows = tensor[offset // row_bytes : (offset + size) // row_bytes]
        return rows.detach().cpu() if hasattr(rows, "detach") else rows


def _flatten(state: Any, path: str = "", above: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Training loops nest a model's state_dict in a dict of their own, beside its optimiser's."""
    if not isinstance(state, Mapping):
        yield path.removesuffix("."), state
    elif len(above) == _MAX_DEPTH:
        raise InvalidError(f"the weights are nested more than {_MAX_DEPTH} dicts deep")
    elif id(state) not in above:
        for key, value in state.items():
            yield from _flatten(value, f"{path}{key}.", (*above, id(state)))


def _is_saved(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(8).startswith(_SAVED_STARTS)


def _read_file(path: Path) -> Mapping[str, Any]:
    from ._torch import program, saved

    if path.suffix == ".pt2":
        return program.drop_blobs(program.read_archive(path)[0])
    state = saved.load_saved(path)
    if not isinstance(state, Mapping):
        raise UnsupportedError(
            f"{path}: torch.save wrote a {type(state).__name__} here, and not a state_dict"
        )
    return state


def _read_folder(folder: Path) -> Mapping[str, Any] | None:
    """Gives None for safetensors that hold whole tensors, which the C library reads."""
    n_safetensors = len(list(folder.glob("[!.]*.safetensors")))
    saved = sorted(folder.glob("checkpoint_*.pt"))
    if not any(folder.glob("*.metadata")):
        if n_safetensors == 1 or any(folder.glob("*.safetensors.index.json")):
            return None
        if len(saved) > 1:
            raise InvalidError(f"{folder} has a torch.save file for each rank; name one of them")
        if saved:
            return _read_file(saved[0])

    from ._torch.checkpoint import read_checkpoint

    return read_checkpoint(folder)


def open_weights(weights: Weights, prefix: str | None) -> tuple[StateDictSource | bytes, str]:
    """What the extension reads `weights` from, and its name in errors."""
    state: Mapping[str, Any] | None
    if isinstance(weights, Mapping):
        state, label = weights, "the state_dict"
    elif isinstance(weights, str | os.PathLike):
        path, label = Path(weights), "the checkpoint"
        state = (
            _read_folder(path) if path.is_dir() else _read_file(path) if _is_saved(path) else None
        )
        if state is None:
            return os.fsencode(weights), label
    else:
        raise TypeError(f"weights are a state_dict or a path, not a {type(weights).__name__}")

    source = StateDictSource(dict(_flatten(state)))
    return source, f"{label}, below '{prefix}'" if prefix else label


def list_left_out(source: Any, exclude: Sequence[str | type]) -> tuple[str, ...]:
    """The paths that a checkpoint of `source` may have, though the file will not.

    A live model accounts for all that it holds: its export has refused what must not be left out.
    """
    paths = [path for path in exclude if isinstance(path, str)]
    if hasattr(source, "named_modules"):
        types = tuple(kind for kind in exclude if isinstance(kind, type))
        modules = source.named_modules(remove_duplicate=False)
        paths += [path for path, module in modules if isinstance(module, types)]
        paths += [key for key, _ in source.named_parameters(remove_duplicate=False)]
        paths += [key for key, _ in source.named_buffers(remove_duplicate=False)]
    return tuple(paths)
