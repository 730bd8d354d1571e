"""torch.export programs whose TorchRec modules were encapsulated, in memory or in a .pt2 file.

A file's graph is never loaded, so it does not matter which custom operators that calls.
"""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from .._config import parse_config
from .._errors import Error, FileError, MalformedError, NotFoundError, UnsupportedError
from .stored import Extent, StoredTensor

_BLOB = "ir_metadata"

# The numbers of ScalarType in torch.export's schema, for the types that a table or a blob has.
_DTYPES = {1: torch.uint8, 6: torch.float16, 7: torch.float32, 8: torch.float64, 13: torch.bfloat16}

# How the state_dict of a sparse module with no blob gives it away.
_SPARSE_MARKS = (".embedding_bags.", ".embeddings.", "._managed_collision_collection.")


def read_program(source: Any, exclude: list[str | type]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The config of each module by its path, and the program's tensors by key."""
    if isinstance(source, str | os.PathLike):
        tensors = read_archive(Path(source))
    else:
        tensors = {**source.constants, **source.state_dict}

    for path in exclude:
        if not isinstance(path, str):
            raise ValueError("a program records no types, so exclude its modules by path")
        if not any(_is_below(key, path) for key in tensors):
            raise NotFoundError(f"exclude names '{path}', but the program has nothing there")
        tensors = {key: tensor for key, tensor in tensors.items() if not _is_below(key, path)}

    modules = {
        key.rpartition(".")[0]: _read_blob(key, tensor)
        for key, tensor in tensors.items()
        if key.rpartition(".")[2] == _BLOB
    }
    if not modules:
        raise NotFoundError(
            f"the program has no {_BLOB}; call encapsulate_ir_modules before torch.export.export"
        )
    _refuse_undescribed(tensors, modules)
    return modules, drop_blobs(tensors)


def drop_blobs(tensors: Mapping[str, Any]) -> dict[str, Any]:
    """A program's weights, without its modules' configs."""
    return {key: tensor for key, tensor in tensors.items() if key.rpartition(".")[2] != _BLOB}


def _is_below(key: str, path: str) -> bool:
    return path == "" or key.startswith(path + ".")


def _read_blob(key: str, tensor: Any) -> dict[str, Any]:
    if getattr(tensor, "is_meta", False):
        raise NotFoundError(f"'{key}' is on meta, so the module's config is lost")
    try:
        return parse_config(bytes(tensor[:].tolist()))
    except Error as error:
        raise type(error)(f"'{key}': {error}") from None


def _refuse_undescribed(tensors: Mapping[str, Any], modules: Mapping[str, Any]) -> None:
    paths = {
        f".{key}".partition(mark)[0][1:] or mark.strip(".")  # excluding "" would leave nothing
        for key in tensors
        for mark in _SPARSE_MARKS
        if mark in f".{key}"
        and not any(_is_below(key, path) for path in modules)
        # TorchRec keeps tables in a ModuleDict; a dense layer that is called `embeddings` has none.
        and "." in f".{key}".partition(mark)[2]
    }
    if paths:
        raise UnsupportedError(
            f"the program has sparse modules with no {_BLOB}, which recwire cannot export: "
            f"{', '.join(map(repr, sorted(paths)))}. "
            f"To leave them out, pass exclude={sorted(paths)}"
        )


def read_archive(path: Path) -> dict[str, Any]:
    """The tensors of a .pt2 file by key. None of their values is read yet."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                **_read_payloads(path, archive, "constants"),
                **_read_payloads(path, archive, "weights"),
            }
    except FileNotFoundError:
        raise NotFoundError(f"{path}: there is no such file") from None
    except OSError as error:
        raise FileError(f"{path}: cannot read: {error.strerror}") from None
    except (zipfile.BadZipFile, json.JSONDecodeError, KeyError) as error:
        raise MalformedError(f"{path}: not a .pt2 file, or a damaged one: {error}") from error


def _read_payloads(path: Path, archive: zipfile.ZipFile, kind: str) -> dict[str, Any]:
    """The tensors that the index of data/weights or of data/constants lists."""
    members = {member.filename.partition("/")[2]: member for member in archive.infolist()}
    start, end = f"data/{kind}/", f"_{kind}_config.json"
    names = [n[len(start) : -len(end)] for n in members if n.startswith(start) and n.endswith(end)]
    if len(names) > 1 and "model" not in names:  # the one that torch.export.load takes
        raise UnsupportedError(
            f"{path} holds the programs {sorted(names)}; choose one from "
            "torch.export.pt2_archive._package.load_pt2(path).exported_programs"
        )
    if not names:
        raise MalformedError(
            f"{path}: not a .pt2 file, a damaged one, or one from before PyTorch indexed its "
            f"{kind}; for the last, pass torch.export.load(path)"
        )

    index = members[start + ("model" if "model" in names else names[0]) + end]
    whole = Extent(path, 0, path.stat().st_size)
    tensors: dict[str, Any] = {}
    for key, payload in json.loads(archive.read(index))["config"].items():
        meta = payload["tensor_meta"]
        if payload["use_pickle"] or meta is None or meta["dtype"] not in _DTYPES:
            tensors[key] = None
            continue

        dtype, shape = _DTYPES[meta["dtype"]], [size["as_int"] for size in meta["sizes"]]
        member = members[f"data/{kind}/{payload['path_name']}"]
        if member.file_size == 0:  # a tensor on meta is saved with no bytes
            tensors[key] = torch.empty(shape, dtype=dtype, device="meta")
        else:
            strides = [stride["as_int"] for stride in meta["strides"]]
            offset = meta["storage_offset"]["as_int"]
            tensors[key] = StoredTensor(whole.find_member(member), dtype, shape, strides, offset)
    return tensors
