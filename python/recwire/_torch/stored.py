"""Tensors that stay in PyTorch's uncompressed zip files, and are read a few rows at a time."""

import os
import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from .._errors import CorruptError, UnsupportedError

# A zip member's own header, of which only the lengths of the name and the extra field matter.
_MEMBER_HEADER = struct.Struct("<26xHH")


@dataclass(frozen=True)
class Extent:
    """A run of bytes in a file."""

    path: Path
    offset: int
    size: int

    def read(self, start: int, size: int) -> bytearray:
        data = bytearray(size if 0 <= start <= self.size - size else 0)
        with self.path.open("rb") as file:
            file.seek(self.offset + start)
            if file.readinto(data) != size:
                raise CorruptError(f"{self.path}: truncated: a tensor runs past its end")
        return data

    def find_member(self, member: zipfile.ZipInfo) -> "Extent":
        """Where a member's bytes lie, if this is a zip archive."""
        if member.compress_type != zipfile.ZIP_STORED:
            raise UnsupportedError(f"{self.path}: '{member.filename}' is compressed")
        lengths = _MEMBER_HEADER.unpack(self.read(member.header_offset, _MEMBER_HEADER.size))
        start = member.header_offset + _MEMBER_HEADER.size + sum(lengths)
        return Extent(self.path, self.offset + start, member.file_size)


class ExtentFile:
    """An Extent as the little of a file that `zipfile` needs."""

    def __init__(self, extent: Extent) -> None:
        self._extent = extent
        self._position = 0

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._extent.size)[whence], 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(self._extent.size - self._position, 0)
        data = self._extent.read(self._position, left if size < 0 else min(size, left))
        self._position += len(data)
        return bytes(data)


@dataclass(frozen=True)
class StoredTensor:
    """A strided tensor over a storage in a file. Slicing it reads those rows alone."""

    storage: Extent
    dtype: torch.dtype
    shape: Sequence[int]
    strides: Sequence[int]
    storage_offset: int

    def __getitem__(self, rows: slice) -> torch.Tensor:
        first, end, _ = rows.indices(self.shape[0])
        shape = (end - first, *self.shape[1:])
        n_items = 1 + sum((n - 1) * step for n, step in zip(shape, self.strides, strict=True))
        start = self.storage_offset + first * self.strides[0]
        data = self.storage.read(start * self.dtype.itemsize, n_items * self.dtype.itemsize)
        return torch.frombuffer(data, dtype=self.dtype).as_strided(shape, self.strides)
