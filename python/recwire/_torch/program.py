"""torch.export programs whose TorchRec modules were encapsulated, in memory or in a .pt2 file.

A file's graph is never loaded, so it does not matter which custom operators that calls.
"""

import json
import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from .._config import parse_config
from .._errors import Error, FileError, MalformedError, NotFoundError, UnsupportedError
from .._wiring import refuse_ambiguous_keys, unwrap_path
from .graph import Graph, read_graph, read_stored_graphs
from .omissions import is_below, refuse_omissions
from .stored import Extent, StoredTensor

_BLOB = "ir_metadata"

# The numbers of ScalarType in torch.export's schema, for the types that a weight or a blob has.
_DTYPES = {
    1: torch.uint8,
    5: torch.int64,
    6: torch.float16,
    7: torch.float32,
    8: torch.float64,
    13: torch.bfloat16,
}


def read_program(
    source: Any, exclude: list[str | type], inputs: Mapping[str, Sequence[str]]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The config of each module by its path, and the program's tensors by key."""
    if isinstance(source, str | os.PathLike):
        everything, graphs = read_archive(Path(source))
    else:
        everything, graphs = {**source.constants, **source.state_dict}, [read_graph(source)]
    everything = {unwrap_path(key): tensor for key, tensor in everything.items()}

    paths = [path for path in exclude if isinstance(path, str)]
    if paths != exclude:
        raise ValueError("a program records no types, so exclude its modules by path")
    for path in paths:
        if not any(is_below(key, path) for key in everything):
            raise NotFoundError(f"exclude names '{path}', but the program has nothing there")
    tensors = {k: t for k, t in everything.items() if not any(is_below(k, p) for p in paths)}

    modules = {
        key.rpartition(".")[0]: _read_blob(key, tensor)
        for key, tensor in tensors.items()
        if key.rpartition(".")[2] == _BLOB
    }
    if not modules:
        raise NotFoundError(
            f"the program has no {_BLOB}; call encapsulate_ir_modules before torch.export.export"
        )
    refuse_omissions(everything, graphs, modules, paths)
    for path in (path for graph in graphs for path in graph.list_weighted() & modules.keys()):
        modules[path]["metadata_dict"]["is_weighted"] = True

    # An excluded module may give the same keys as one that is kept.
    for path, config in modules.items() if paths else ():
        if "groups" in config["metadata_dict"] and path not in inputs:
            _refuse_guess(path, config, everything)
    return modules, drop_blobs(tensors)


def drop_blobs(tensors: Mapping[str, Any]) -> dict[str, Any]:
    """A program's weights, without its modules' configs."""
    return {key: tensor for key, tensor in tensors.items() if key.rpartition(".")[2] != _BLOB}


def _refuse_guess(path: str, regroup: Mapping[str, Any], tensors: Mapping[str, Any]) -> None:
    keys = {}
    for key, tensor in tensors.items():
        if key.rpartition(".")[2] == _BLOB:
            tables = _read_blob(key, tensor)["metadata_dict"].get("tables", ())
            keys[key.rpartition(".")[0]] = {
                name
                for table in tables
                for feature in table["feature_names"]
                for name in (feature, f"{feature}@{table['name']}")
            }
    refuse_ambiguous_keys(path, regroup["metadata_dict"]["groups"], keys)


def _read_blob(key: str, tensor: Any) -> dict[str, Any]:
    if getattr(tensor, "is_meta", False):
        raise NotFoundError(f"'{key}' is on meta, so the module's config is lost")
    try:
        return parse_config(bytes(tensor[:].tolist()))
    except Error as error:
        raise type(error)(f"'{key}': {error}") from None


def read_archive(path: Path) -> tuple[dict[str, Any], list[Graph]]:
    """The tensors of a .pt2 file by key, none of whose values is read yet, and its graphs."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                **_read_payloads(path, archive, "constants"),
                **_read_payloads(path, archive, "weights"),
            }, read_stored_graphs(archive)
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
