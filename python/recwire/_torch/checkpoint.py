"""torch.distributed.checkpoint folders, from any number of ranks, read in one process.

PyTorch's own reader loads a whole shard at once, and a shard may be the largest table. Each shard
is a `torch.save` archive inside its rank's file, so this finds its bytes and reads rows in place.
"""

import io
import math
import pickle
import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch.distributed.checkpoint import FileSystemReader
from torch.distributed.checkpoint.metadata import MetadataIndex, TensorStorageMetadata

from .._errors import CorruptError, NotFoundError, UnsupportedError
from .stored import Extent, ExtentFile, StoredTensor


class _LayoutUnpickler(pickle.Unpickler):
    """Reads a pickled tensor as (storage key, offset, shape, strides), running none of its code."""

    def persistent_load(self, identity: Any) -> Any:
        return identity[2]

    def find_class(self, module: str, name: str) -> Any:
        if name in ("_rebuild_tensor_v2", "_rebuild_tensor_v3"):
            return lambda *arguments: arguments[:4]
        return lambda *arguments: None


def _open_shard(archive: Extent, dtype: torch.dtype) -> StoredTensor:
    try:
        archive.read(archive.size - 1, 1)  # zipfile would hide why a read failed
        file: Any = ExtentFile(archive)
        with zipfile.ZipFile(file) as members:
            by_name = {member.filename.partition("/")[2]: member for member in members.infolist()}
            pickled = io.BytesIO(members.read(by_name["data.pkl"]))
        key, offset, shape, strides = _LayoutUnpickler(pickled).load()
        storage = archive.find_member(by_name[f"data/{key}"])
    except FileNotFoundError:
        raise NotFoundError(f"{archive.path}: this file of the checkpoint is missing") from None
    except (zipfile.BadZipFile, pickle.UnpicklingError, KeyError, TypeError) as error:
        raise CorruptError(
            f"{archive.path}: byte {archive.offset} does not start a tensor from torch.save"
        ) from error
    return StoredTensor(storage, dtype, shape, strides, offset)


class _ShardedTensor:
    """One entry of a checkpoint. Slicing it gathers those rows from the shards that hold them."""

    def __init__(self, folder: Path, name: str, metadata: Any) -> None:
        self._folder, self._name, self._places = folder, name, metadata.storage_data
        self._entry = metadata.state_dict_metadata[name]
        self.dtype = self._entry.properties.dtype
        self.shape = tuple(self._entry.size)

    @cached_property
    def _shards(self) -> list[tuple[tuple[int, ...], StoredTensor]]:
        """Each shard that holds anything, after the place of its first element."""
        shards = []
        for chunk in self._entry.chunks:
            if math.prod(chunk.sizes) == 0:
                continue
            place = self._places[MetadataIndex(self._name, chunk.offsets)]
            if getattr(place, "transform_descriptors", None):
                raise UnsupportedError(f"{self._folder}: '{self._name}' is compressed or encoded")
            archive = Extent(self._folder / place.relative_path, place.offset, place.length)
            shards.append((tuple(chunk.offsets), _open_shard(archive, self.dtype)))

        if sum(math.prod(shard.shape) for _, shard in shards) != math.prod(self.shape):
            raise CorruptError(f"{self._folder}: the shards of '{self._name}' do not cover it")
        return shards

    def __getitem__(self, rows: slice) -> torch.Tensor:
        first, end, _ = rows.indices(self.shape[0])
        shape = (end - first, *self.shape[1:])
        pieces = []
        for (top, *corner), shard in self._shards:
            low, high = max(first, top), min(end, top + shard.shape[0])
            if low < high:
                pieces.append(((low - first, *corner), shard[low - top : high - top]))
        if len(pieces) == 1 and pieces[0][1].shape == shape:
            return pieces[0][1]

        gathered = torch.zeros(shape, dtype=self.dtype, device="cpu")
        for place, piece in pieces:
            gathered[*(slice(i, i + n) for i, n in zip(place, piece.shape, strict=True))] = piece
        return gathered


def read_checkpoint(folder: Path) -> dict[str, Any]:
    """The checkpoint's tensors by key. None of their values is read yet."""
    if not (folder / ".metadata").is_file():
        raise NotFoundError(f"{folder} has no .metadata, so it is not a finished checkpoint")
    try:
        metadata = FileSystemReader(folder).read_metadata()
    except (pickle.UnpicklingError, EOFError) as error:
        raise CorruptError(f"{folder}: its .metadata is damaged: {error}") from error
    return {
        name: _ShardedTensor(folder, name, metadata)
        for name, entry in metadata.state_dict_metadata.items()
        if isinstance(entry, TensorStorageMetadata)
    }
