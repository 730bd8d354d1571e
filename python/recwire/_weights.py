"""A state_dict, lent to the C library a few rows at a time."""

import math
from collections.abc import Mapping
from typing import Any

from .errors import DeviceError

_ITEM_SIZES = {"float32": 4, "float16": 2, "bfloat16": 2, "uint8": 1}


def _name_dtype(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


class StateDictSource:
    """Its values have `shape` and `dtype`, and give an array of rows when they are sliced.

    NumPy arrays, torch tensors on any device and tensors that are still in files all do.
    """

    def __init__(self, tensors: Mapping[str, Any]) -> None:
        self._tensors = tensors

    def describe(self, name: str) -> tuple[str, tuple[int, ...]] | None:
        tensor = self._tensors.get(name)
        if tensor is None:
            return None
        if not hasattr(tensor, "dtype"):
            raise TypeError(f"the weight '{name}' is a {type(tensor).__name__}, not an array")
        if getattr(tensor, "is_meta", False):
            raise DeviceError(
                f"the weight '{name}' is on meta, and so has no values; name a checkpoint "
                "with weights="
            )
        return _name_dtype(tensor), tuple(tensor.shape)

    def read(self, name: str, offset: int, size: int) -> Any:
        """The whole rows that take `size` bytes from `offset`."""
        tensor = self._tensors[name]
        row_bytes = math.prod(tensor.shape[1:]) * _ITEM_SIZES[_name_dtype(tensor)]
        rows = tensor[offset // row_bytes : (offset + size) // row_bytes]
        return rows.detach().cpu() if hasattr(rows, "detach") else rows
