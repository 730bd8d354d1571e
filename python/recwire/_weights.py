"""Finding a model's weights, and lending them to the C library a few rows at a time."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._errors import DeviceError, InvalidError, UnsupportedError
from ._options import StrPath, describe

Weights: TypeAlias = Mapping[str, Any] | StrPath

_ITEM_SIZES = {"float32": 4, "float16": 2, "bfloat16": 2, "uint8": 1}


def _name_dtype(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


class StateDictSource:
    """Its values have `shape` and `dtype`, and give an array of rows when they are sliced.

    NumPy arrays, torch tensors on any device and tensors that are still in files all do.
    """

    def __init__(self, tensors: Mapping[str, Any]) -> None:
        self._tensors = tensors

    def _find(self, name: str) -> Any:
        tensor = self._tensors.get(name)
        if tensor is None:
            return None
        if hasattr(tensor, "local_shards") or hasattr(tensor, "device_mesh"):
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
        # The shape of TorchRec's int4 and int2 tensors counts values, though their type is uint8.
        is_packed = _name_dtype(tensor) == "uint8" and hasattr(tensor, "view")
        return tensor.view(tensor.dtype) if is_packed else tensor

    def describe(self, name: str) -> tuple[str, tuple[int, ...]] | None:
        tensor = self._find(name)
        return None if tensor is None else (_name_dtype(tensor), tuple(tensor.shape))

    def read(self, name: str, offset: int, size: int) -> Any:
        """The whole rows that take `size` bytes from `offset`."""
        tensor = self._find(name)
        row_bytes = math.prod(tensor.shape[1:]) * _ITEM_SIZES[_name_dtype(tensor)]
        rows = tensor[offset // row_bytes : (offset + size) // row_bytes]
        return rows.detach().cpu() if hasattr(rows, "detach") else rows


def open_weights(
    weights: Weights, prefix: str | None, model: _native.Model
) -> tuple[StateDictSource | bytes, str]:
    """What the extension reads the weights of `model` from, and its name in errors."""
    if isinstance(weights, Mapping):
        tensors = {key: tensor for key, tensor in weights.items() if isinstance(key, str)}
        label = "the state_dict"
    elif not isinstance(weights, str | os.PathLike):
        raise TypeError(f"weights are a state_dict or a path, not a {type(weights).__name__}")
    elif Path(weights).is_dir():
        from ._torch.checkpoint import read_checkpoint

        tensors, label = read_checkpoint(Path(weights)), "the checkpoint"
    elif prefix:
        raise ValueError("weights_prefix applies only to a state_dict or a checkpoint folder")
    else:
        return os.fsencode(weights), "the weights"

    if prefix is None:
        names = [blob["name"] for blob in describe(model)["blobs"]]
        prefix = _find_prefix(names, tensors, label)
    below = {key.removeprefix(prefix): t for key, t in tensors.items() if key.startswith(prefix)}
    return StateDictSource(below), f"{label}, below '{prefix}'" if prefix else label


def _find_prefix(names: Sequence[str], tensors: Mapping[str, Any], label: str) -> str:
    """Checkpoints often hold a model below a key, such as "model.", beside its optimizer."""
    if not names or all(name in tensors for name in names):
        return ""

    candidates = [key.removesuffix(names[0]) for key in tensors if key.endswith("." + names[0])]
    fits = [prefix for prefix in candidates if all(prefix + name in tensors for name in names)]
    if len(fits) > 1:
        raise InvalidError(f"{label} holds the model below each of {fits}: set weights_prefix")
    return next(iter(fits or candidates), "")
