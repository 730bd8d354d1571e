"""One call from a model, however it is held, to a model file."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._config import (
    MaxIds,
    Progress,
    StrPath,
    choose,
    encode_bounds,
    encode_config,
    name_device,
    parse_config,
)
from ._draft import draft_of
from ._model import Model, Replay
from ._weights import StateDictSource
from .errors import Error, InvalidError

if TYPE_CHECKING:
    from ._native import _Parts

_DTYPES = ("fp32", "fp16", "bf16", "int8", "int4", "int2")  # as RwRowLayout numbers them


@dataclass(frozen=True)
class TableReport:
    """One stored table. Errors are absolute, against the values that came in."""

    name: str
    rows: int
    dim: int
    dtype: str
    n_bytes: int
    largest_error: float
    mean_error: float


@dataclass(frozen=True)
class ExportReport:
    tables: list[TableReport]
    replay: Replay | None
    """How the file's sample replays on the CPU, if one was given."""


@dataclass(frozen=True)
class _Subject:
    """What is to be written, whatever it came from."""

    model: _native.Model
    tensors: Mapping[str, Any] | None = None  # None: the model's own weights
    label: str = "the model"
    sample: tuple[_Parts, tuple[object, ...]] | None = None


Inputs = Mapping[str, Sequence[str]]


def export(
    source: Any,
    path: StrPath,
    dtype: str | None = None,
    max_batch: int | None = None,
    max_ids: MaxIds | None = None,
    sample: Any = None,
    *,
    exclude: Iterable[str | type] = (),
    inputs: Inputs | None = None,
    weights: Mapping[str, Any] | StrPath | None = None,
    weights_prefix: str | None = None,
    device: object = None,
    metadata: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> ExportReport:
    """Writes the sparse modules of `source` to a model file, a few rows at a time.

    Args:
        source: an nn.Module that holds TorchRec modules; a torch.export program or the path of a
            .pt2 file; a recwire Model or the path of a model file; or a config, with `weights`.
        dtype: how to store every table: fp32, fp16, bf16, int8, int4 or int2.
        max_batch, max_ids: the bounds to store. `max_ids` may map features to their own limits.
        sample: what to call the nn.Module with: one argument, a tuple, or a dict of keywords. The
            batch and TorchRec's outputs are stored, for `verify` to replay.
        exclude: the paths or types of modules to leave out, with everything below them.
        inputs: the paths of the modules that feed each regroup, where no sample shows them.
        weights: to use in place of the source's own: a state_dict, a safetensors file, or a
            torch.distributed.checkpoint folder.
        weights_prefix: what the keys of a state_dict or a checkpoint have before the model's own;
            needed only where several prefixes would fit.
        device: the device to record; by default, where the model is.
        progress: called with the bytes done and their total. An exception from it cancels.
    """
    layout = -1 if dtype is None else choose("dtype", dtype, _DTYPES)
    bounds = encode_bounds(max_batch, max_ids)
    if sample is not None and weights is not None:
        raise ValueError("a sample shows what the module's own weights give, so leave out weights=")
    for read in (source, weights):
        _refuse_overwriting(read, path)

    subject = _read_source(source, sample, exclude, inputs or {}, has_weights=weights is not None)
    weight_source, label = _open_weights(subject, weights, weights_prefix)
    flat = None if metadata is None else tuple(s for pair in metadata.items() for s in pair)

    def write(destination: StrPath) -> list[TableReport]:
        rows = _native.export(
            model=subject.model,
            path=os.fsencode(destination),
            weights=weight_source,
            label=label,
            layout=layout,
            device=name_device(device),
            bounds=bounds,
            metadata=flat,
            sample=subject.sample,
            progress=progress,
        )
        return [TableReport(*row[:3], row[3].lower(), *row[4:]) for row in rows]

    if subject.sample is None:
        return ExportReport(write(path), None)
    with draft_of(path) as draft:
        return ExportReport(write(draft), _replay(draft))


def _refuse_overwriting(read: object, path: StrPath) -> None:
    if not isinstance(read, str | os.PathLike) or not (Path(read).exists() and Path(path).exists()):
        return
    if Path(read).samefile(path):
        raise InvalidError(f"{os.fspath(path)} is an input, so it cannot also be the output")


def _replay(path: StrPath) -> Replay:
    try:
        return Replay(*_native.open_model(os.fsencode(path), "cpu").replay_sample())
    except Error as error:
        raise type(error)(f"{os.fspath(path)} was not written: {error}") from None


def _is_torch(source: object, module: str, name: str) -> bool:
    """Whether `source` is of a PyTorch class. If that was never imported, it cannot be."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _on_meta(modules: Mapping[str, Any], inputs: Inputs) -> _native.Model:
    config = {"modules": dict(modules), "inputs": {path: list(i) for path, i in inputs.items()}}
    return _native.new_model(encode_config(config), "meta")


def _read_source(
    source: Any, sample: Any, exclude: Iterable[str | type], inputs: Inputs, has_weights: bool
) -> _Subject:
    excluded: list[str | type] = [exclude] if isinstance(exclude, str | type) else list(exclude)
    is_path = isinstance(source, str | os.PathLike)
    if _is_torch(source, "torch.nn", "Module"):
        return _read_module(source, sample, excluded, inputs)
    if sample is not None:
        raise ValueError("only an nn.Module can be run for a sample")
    if _is_torch(source, "torch.export", "ExportedProgram") or (
        is_path and Path(source).suffix == ".pt2"
    ):
        from ._torch.program import read_program

        modules, tensors = read_program(source, excluded)
        return _Subject(_on_meta(modules, inputs), tensors, "the program")

    if excluded or inputs:
        raise ValueError("exclude= and inputs= apply only to an nn.Module or a program")
    if isinstance(source, Model):
        return _Subject(source._open.native)
    if is_path:
        return _Subject(_native.open_model(os.fsencode(source), "meta" if has_weights else "cpu"))
    if not isinstance(source, Mapping | bytes):
        raise TypeError(f"cannot export a {type(source).__name__}")
    config = encode_config(parse_config(source))
    if not has_weights:
        raise ValueError("a config holds no weights, so give some with weights=")
    return _Subject(_native.new_model(config, "meta"))


def _read_module(root: Any, sample: Any, exclude: list[str | type], inputs: Inputs) -> _Subject:
    from .torchrec import _discover, _sample

    found = _discover.find_modules(root, exclude)
    modules, tensors = _discover.describe_modules(found), _discover.collect_tensors(found)
    if sample is None:
        return _Subject(_on_meta(modules, inputs), tensors, "the module")

    trace = _sample.Trace(root, found, sample, inputs)
    model = _on_meta(modules, trace.inputs)
    return _Subject(model, tensors, "the module", trace.store(json.loads(model.describe(None))))


def _open_weights(
    subject: _Subject, weights: Mapping[str, Any] | StrPath | None, prefix: str | None
) -> tuple[StateDictSource | bytes | None, str]:
    """What the extension reads weights from, and its name in errors."""
    if weights is None:
        tensors = subject.tensors
        return None if tensors is None else StateDictSource(tensors), subject.label

    if isinstance(weights, Mapping):
        tensors, label = weights, "the state_dict"
    elif Path(weights).is_dir():
        from ._torch.checkpoint import read_checkpoint

        tensors, label = read_checkpoint(Path(weights)), "the checkpoint"
    elif prefix:
        raise ValueError("weights_prefix applies only to a state_dict or a checkpoint folder")
    else:
        return os.fsencode(weights), "the weights"

    if prefix is None:
        names = [blob["name"] for blob in json.loads(subject.model.describe(None))["blobs"]]
        prefix = _find_prefix(names, tensors, label)
    below = {key.removeprefix(prefix): t for key, t in tensors.items() if key.startswith(prefix)}
    return StateDictSource(below), label


def _find_prefix(names: Sequence[str], tensors: Mapping[str, Any], label: str) -> str:
    """Checkpoints often hold a model below a key, such as "model.", beside its optimizer."""
    if not names or all(name in tensors for name in names):
        return ""

    candidates = [key.removesuffix(names[0]) for key in tensors if key.endswith("." + names[0])]
    fits = [prefix for prefix in candidates if all(prefix + name in tensors for name in names)]
    if len(fits) > 1:
        raise InvalidError(f"{label} holds the model below each of {fits}: set weights_prefix")
    return next(iter(fits or candidates), "")
