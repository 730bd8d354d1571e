"""torch.distributed.checkpoint folders, from any number of ranks, read in one process.

PyTorch's own reader loads a whole shard at once, and a shard may be the largest table. Each shard
is a `torch.save` archive or a safetensors entry inside its rank's file, so this finds its bytes and
reads rows in place.
"""

import io
import json
import math
import os
import pickle
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp
from typing import Any, TypeAlias

import torch
from torch.distributed.checkpoint.metadata import MetadataIndex, TensorStorageMetadata

from .._errors import CorruptError, InvalidError, NotFoundError, UnsupportedError
from .saved import load_metadata
from .stored import Extent, ExtentFile, StoredTensor

_Corner: TypeAlias = tuple[int, ...]

_DTYPES = {
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "U8": torch.uint8,
    "I64": torch.int64,
}
_MAX_HEADER_BYTES = 100_000_000


class _LayoutUnpickler(pickle.Unpickler):
    """Reads a pickled tensor as (storage key, offset, shape, strides), running none of its code."""

    def persistent_load(self, identity: Any) -> Any:
        return identity[2]

    def find_class(self, module: str, name: str) -> Any:
        if name in ("_rebuild_tensor_v2", "_rebuild_tensor_v3"):
            return lambda *arguments: arguments[:4]
        return lambda *arguments: None


def _open_archive(archive: Extent, dtype: torch.dtype) -> StoredTensor:
    try:
        archive.read(archive.size - 1, 1)  # zipfile would hide why a read failed
        file: Any = ExtentFile(archive)
        with zipfile.ZipFile(file) as members:
            by_name = {member.filename.partition("/")[2]: member for member in members.infolist()}
            pickled = io.BytesIO(members.read(by_name["data.pkl"]))
        key, offset, shape, strides = _LayoutUnpickler(pickled).load()
        storage = archive.find_member(by_name[f"data/{key}"])
    except (zipfile.BadZipFile, pickle.UnpicklingError, KeyError, TypeError) as error:
        raise CorruptError(
            f"{archive.path}: byte {archive.offset} does not start a tensor from torch.save"
        ) from error
    return StoredTensor(storage, dtype, shape, strides, offset)


def _read_safetensors(path: Path, start: int) -> dict[str, tuple[_Corner, StoredTensor | None]]:
    """Each shard in the safetensors at `start`, after its place; None if it is of another type."""
    file = Extent(path, start, path.stat().st_size - start)
    length = int.from_bytes(file.read(0, 8), "little")
    shards = {}
    try:
        header = json.loads(file.read(8, length) if length <= _MAX_HEADER_BYTES else b"")
        places = json.loads((header.pop("__metadata__", None) or {}).get("DCP_SHARDING_INFO", "{}"))
        for name, entry in header.items():
            shape, (begin, end) = entry["shape"], entry["data_offsets"]
            corner = tuple(places[name]["saved_offsets"] if places else [0] * len(shape))
            strides = [math.prod(shape[i + 1 :]) for i in range(len(shape))]
            data = Extent(path, start + 8 + length + begin, end - begin)
            dtype = _DTYPES.get(entry["dtype"])
            shards[name] = corner, dtype and StoredTensor(data, dtype, shape, strides, 0)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise CorruptError(f"{path}: byte {start} does not start a tensor") from error
    return shards


class _Files:
    """Opens the shards in the ranks' files."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read_safetensors = cache(_read_safetensors)

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="recwire-")

    def _decode(self, encoded: Extent, descriptors: list[str]) -> Extent:
        """A compressed shard cannot be read in pieces, so it is expanded into a temporary file."""
        from torch.distributed.checkpoint._extension import ExtensionRegistry

        try:
            extensions = ExtensionRegistry().from_descriptor_list(descriptors)
        except ValueError as error:
            raise UnsupportedError(f"{encoded.path} is encoded as {descriptors}: {error}") from None
        stream: Any = ExtentFile(encoded)
        for extension in extensions:
            stream = extension.transform_from(stream)
        descriptor, path = mkstemp(dir=self._scratch.name)
        with os.fdopen(descriptor, "wb") as file:
            shutil.copyfileobj(stream, file)
            return Extent(Path(path), 0, file.tell())

    def open_shard(
        self, name: str, corner: _Corner, dtype: torch.dtype, place: Any
    ) -> StoredTensor:
        extent = Extent(self._folder / place.relative_path, place.offset, place.length)
        if not extent.path.exists():
            raise NotFoundError(f"{extent.path}: this file of the checkpoint is missing")
        if descriptors := getattr(place, "transform_descriptors", None):
            extent = self._decode(extent, descriptors)
        if Extent(extent.path, extent.offset, 9).read(8, 1) != b"{":
            return _open_archive(extent, dtype)

        found, shard = self._read_safetensors(extent.path, extent.offset).get(name, ((), None))
        if shard is None or found != corner:
            raise CorruptError(
                f"{extent.path} lacks the shard of '{name}' at {list(corner)}; as safetensors, "
                "PyTorch keeps only one shard of a tensor from each rank"
            )
        return shard


@dataclass
class _ShardedTensor:
    """One entry of a checkpoint. Slicing it gathers those rows from the shards that hold them."""

    label: str
    dtype: torch.dtype
    shape: tuple[int, ...]
    openers: dict[_Corner, Callable[[], StoredTensor]] = field(default_factory=dict)

    @cached_property
    def _shards(self) -> list[tuple[_Corner, StoredTensor]]:
        """Each shard, after the place of its first element."""
        shards = [(corner, open_shard()) for corner, open_shard in self.openers.items()]
        if sum(math.prod(shard.shape) for _, shard in shards) != math.prod(self.shape):
            raise CorruptError(f"{self.label}: its shards do not cover it; is a rank's file lost?")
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


def _read_indexed(folder: Path, indexes: list[Path]) -> dict[str, Any]:
    files = _Files(folder)
    tensors: dict[str, _ShardedTensor] = {}
    for index in indexes:
        try:
            with index.open("rb") as file:
                metadata = load_metadata(file)
            entries = metadata.state_dict_metadata
        except (pickle.UnpicklingError, EOFError, AttributeError, ValueError, TypeError) as error:
            raise CorruptError(f"{folder}: its {index.name} is damaged: {error}") from error

        for name, entry in entries.items():
            if not isinstance(entry, TensorStorageMetadata):
                continue
            new = _ShardedTensor(f"{folder}: '{name}'", entry.properties.dtype, tuple(entry.size))
            tensor = tensors.setdefault(name, new)
            for corner in (tuple(c.offsets) for c in entry.chunks if math.prod(c.sizes) > 0):
                place = metadata.storage_data[MetadataIndex(name, corner)]
                opener = partial(files.open_shard, name, corner, tensor.dtype, place)
                tensor.openers.setdefault(corner, opener)
    return tensors


def _read_unindexed(folder: Path, paths: list[Path]) -> dict[str, Any]:
    """HuggingFaceStorageWriter leaves no index when each rank saves its own shards."""
    tensors: dict[str, Any] = {}
    for path in paths:
        for name, (corner, shard) in _read_safetensors(path, 0).items():
            if shard is None:
                tensors[name] = None
            elif math.prod(shard.shape) > 0:
                reach = tuple(i + n for i, n in zip(corner, shard.shape, strict=True))
                new = _ShardedTensor(f"{folder}: '{name}'", shard.dtype, reach)
                tensor = tensors.setdefault(name, new)
                if corner in tensor.openers:
                    raise InvalidError(
                        f"{folder}: several safetensors files hold '{name}'; name one"
                    )
                tensor.shape = tuple(map(max, tensor.shape, reach))
                tensor.openers[corner] = partial(lambda opened: opened, shard)
    return tensors


def read_checkpoint(folder: Path) -> dict[str, Any]:
    """The checkpoint's tensors by key. None of their values is read yet."""
    # With use_collectives=False, each rank writes an index of its own.
    if indexes := [*folder.glob(".metadata")] or sorted(folder.glob("__*.metadata")):
        return _read_indexed(folder, indexes)
    if paths := sorted(folder.glob("[!.]*.safetensors")):
        return _read_unindexed(folder, paths)
    raise NotFoundError(
        f"{folder} has no .metadata and no safetensors, so it is not a finished checkpoint"
    )
