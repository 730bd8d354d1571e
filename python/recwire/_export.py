"""One call from a model, however it is held, to a model file."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._config import encode_config, is_config
from ._errors import InvalidError
from ._model import Model, ReplayReport, load_on_meta
from ._options import MaxIds, Progress, StrPath, choose, encode_bounds, name_device
from ._tensors import as_keys
from ._weights import StateDictSource, Weights, list_left_out, open_weights
from ._wiring import unwrap_path

if TYPE_CHECKING:
    from ._native import _Parts
    from .torchrec._subject import Preview

_DTYPES = ("fp32", "fp16", "bf16", "int8", "int4", "int2")  # as RwRowLayout numbers them
_PACKINGS = ("table-batched", "split", "fused")  # as RwPacking does, from 1


@dataclass(frozen=True, kw_only=True)
class TableReport:
    """One stored table. Errors are absolute, against the values that came in."""

    name: str
    rows: int
    dim: int
    dtype: str
    n_bytes: int
    largest_error: float
    mean_error: float


@dataclass(frozen=True, kw_only=True)
class ExportReport:
    """What `export` stored."""

    tables: list[TableReport]
    replay: ReplayReport | None
    """How far the file is from the live module on the stored probe, if there is one."""


@dataclass(frozen=True)
class _Subject:
    """What is to be written, whatever it came from."""

    model: _native.Model
    weights: StateDictSource | None = None  # None: the model's own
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
    weights: Weights | None = None,
    weights_prefix: str | None = None,
    packing: str | None = None,
    device: object = None,
    metadata: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    init_seed: int | None = None,
    pad_rows: bool = False,
) -> ExportReport:
    """Writes the sparse modules of `source` to a model file, a few rows at a time.

    Each live module is first compared with its config, on a probe batch that the file then stores.

    Args:
        source: an nn.Module that holds sparse modules; a torch.export program or the path of a
            .pt2 file; a recwire Model or the path of a model file; or a config, with `weights`
            or `init_seed`.
        dtype: how to store every table: fp32, fp16, bf16, int8, int4 or int2.
        max_batch, max_ids: the bounds to store, laid over any that `source` has. `max_ids` may map
            features to their own limits, and None to that of the rest.
        sample: what to call the nn.Module with: one argument, a tuple, or a dict of keywords.
            Export follows the model's forward on it. It is not stored.
        exclude: the paths or types of modules to leave out, with everything below them.
        inputs: the paths of the modules that feed each regroup, or of the processor that feeds an
            EBC, where no sample shows them.
        weights: to use in place of the source's own: a state_dict, a file from safetensors or
            torch.save, or a checkpoint folder. Sparse state that `source` lacks is an error.
        weights_prefix: what the keys of a state_dict or a checkpoint have before the model's own;
            needed only where several prefixes would fit.
        packing: how quantised rows lie in `weights`: table-batched, split or fused. The first two
            are found by themselves.
        device: the device to record; by default, where the model is.
        metadata: strings to store.
        progress: called on this thread with the bytes done and their total. An exception from it
            cancels.
        init_seed: store initial weights for a config or a recwire model, drawn from this seed.
        pad_rows: keep each row of under 64 bytes in one cache line, which trades memory for speed.

    No thread may change the weights meanwhile, or use the module, which export runs. After any
    exception, an earlier file at `path` is as it was.

    Raises:
        UnsupportedError: a sparse module that recwire lacks, and that is not excluded; or a
            forward that changes what reaches one.
        NotFoundError, ShapeError, DeviceError: a weight is missing, does not fit, or is on meta.
        InvalidError: a bad config, a value that cannot be stored, a module that does not do what
            its config says, or wiring that would be a guess.
        FileError: the file cannot be written.
    """
    row_layout = -1 if dtype is None else choose("dtype", dtype, _DTYPES)
    row_packing = choose_packing(packing)
    if sample is not None and weights is not None:
        raise ValueError("a sample shows what the module's own weights give, so leave out weights=")
    if weights is None and (weights_prefix is not None or packing is not None):
        raise ValueError("weights_prefix= and packing= describe weights=, which is not given")
    seed = None if init_seed is None else _check_seed(init_seed)
    for read in (source, weights):
        refuse_overwriting(read, path)

    wiring = {
        unwrap_path(path): [*map(unwrap_path, as_keys(paths, "inputs"))]
        for path, paths in (inputs or {}).items()
    }
    excluded = list_excluded(exclude)
    if seed is not None and (weights is not None or sample is not None or excluded or wiring):
        raise ValueError("init_seed= takes no weights=, sample=, exclude= or inputs=")
    reading: dict[str, Any] = {
        "layout": row_layout,
        "packing": row_packing,
        "prefix": weights_prefix,
        "exclude": list_left_out(source, excluded),
    }
    preview = None
    if weights is not None:
        reading["weights"], reading["label"] = open_weights(weights, weights_prefix)
        preview = partial(_native.preview_rows, **reading)
    subject = (
        _read_source(source, sample, excluded, wiring, preview)
        if seed is None
        else _read_for_seed(source)
    )
    bounds = encode_bounds(subject.model, max_batch, max_ids)
    flat = None if metadata is None else tuple(s for pair in metadata.items() for s in pair)
    rows, (batch_size, error, share) = _native.export(
        model=subject.model,
        path=os.fsencode(path),
        device=name_device(device),
        bounds=bounds,
        metadata=flat,
        sample=subject.sample,
        progress=progress,
        init_seed=seed,
        pad_rows=pad_rows,
        **{"weights": subject.weights, "label": subject.label, **reading},
    )
    replay = ReplayReport(batch_size=batch_size, largest_error=error, largest_share=share)
    return ExportReport(
        tables=[_report_table(*row) for row in rows],
        replay=None if subject.sample is None else replay,
    )


def _report_table(
    name: str, rows: int, dim: int, dtype: str, n_bytes: int, largest: float, mean: float
) -> TableReport:
    return TableReport(
        name=name,
        rows=rows,
        dim=dim,
        dtype=dtype.lower(),
        n_bytes=n_bytes,
        largest_error=largest,
        mean_error=mean,
    )


def choose_packing(packing: str | None) -> int:
    return 0 if packing is None else 1 + choose("packing", packing, _PACKINGS)


def _check_seed(seed: int) -> int:
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"init_seed is {seed}, but must be from 0 to 2**64 - 1")
    return operator.index(seed)


def _read_for_seed(source: Any) -> _Subject:
    if not isinstance(source, Model | str | os.PathLike) and not is_config(source):
        raise TypeError(
            f"init_seed= is for a config or a recwire model, not a {type(source).__name__}"
        )
    return _Subject(load_on_meta(source))


def refuse_overwriting(read: object, path: StrPath) -> None:
    if not isinstance(read, str | os.PathLike) or not (Path(read).exists() and Path(path).exists()):
        return
    if Path(read).samefile(path):
        raise InvalidError(f"{os.fspath(path)} is an input, so it cannot also be the output")


def _is_torch(source: object, module: str, name: str) -> bool:
    """Whether `source` is of a PyTorch class. If that was never imported, it cannot be."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _on_meta(modules: Mapping[str, Any], inputs: Inputs) -> _native.Model:
    config = {"modules": dict(modules), "inputs": {path: list(i) for path, i in inputs.items()}}
    return _native.new_model(encode_config(config), "meta")


def list_excluded(exclude: Iterable[str | type]) -> list[str | type]:
    excluded: list[str | type] = [exclude] if isinstance(exclude, str | type) else list(exclude)
    for item in excluded:
        if not isinstance(item, str | type):
            raise TypeError(f"exclude takes paths and types, not a {type(item).__name__} object")
    return [unwrap_path(item) if isinstance(item, str) else item for item in excluded]


def _read_source(
    source: Any, sample: Any, excluded: list[str | type], inputs: Inputs, preview: Preview | None
) -> _Subject:
    is_path, has_weights = isinstance(source, str | os.PathLike), preview is not None
    if _is_torch(source, "torch.nn", "Module"):
        from .torchrec._subject import read_module

        model, tensors, probe = read_module(source, sample, excluded, inputs, preview)
        return _Subject(model, StateDictSource(tensors), "the module", probe)
    if sample is not None:
        raise ValueError("only an nn.Module can be run for a sample")
    if _is_torch(source, "torch.export", "ExportedProgram") or (
        is_path and Path(source).suffix == ".pt2"
    ):
        from ._torch.program import read_program

        modules, tensors = read_program(source, excluded, inputs)
        return _Subject(_on_meta(modules, inputs), StateDictSource(tensors), "the program")

    if inputs or not all(has_weights and isinstance(path, str) for path in excluded):
        raise ValueError(
            "exclude= and inputs= apply only to an nn.Module or a program, though exclude= may "
            "also name paths in weights="
        )
    if isinstance(source, Model):
        return _Subject(source._open.native)
    if is_path and not is_config(source):
        return _Subject(_native.open_model(os.fsencode(source), "meta" if has_weights else "cpu"))
    if not is_config(source):
        raise TypeError(f"cannot export a {type(source).__name__}")
    model = _native.new_model(encode_config(source), "meta")
    if not has_weights:
        raise ValueError("a config holds no weights, so give some with weights= or init_seed=")
    return _Subject(model)
