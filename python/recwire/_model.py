"""Opening, describing, checking and running models."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from . import _native
from ._config import Config, Protocol, encode_config, is_config, serialize
from ._errors import DeviceWarning
from ._native import Array
from ._options import MaxIds, Progress, StrPath, choose, describe, encode_bounds, name_device
from ._tensors import ArrayLike, KeyedTensor, batch_parts, detached

BadIds: TypeAlias = Literal["error", "skip", "row0"]
_BAD_IDS = ("error", "skip", "row0")  # as RwBadIds numbers them
Load: TypeAlias = Literal["map", "prefault", "huge-pages"]
_LOADS = ("map", "prefault", "huge-pages")  # as RwLoad numbers them


@dataclass(frozen=True, kw_only=True)
class ReplayReport:
    """How far a stored sample's outputs are from the original model's."""

    batch_size: int
    largest_error: float
    largest_share: float
    """The most of its tolerance that any value's error takes: at most 1."""


class _Runner:
    """An open model, and a context for each thread that is running it.

    A call holds its own reference to this, so closing the Model frees nothing that is in use.
    """

    def __init__(
        self, native: _native.Model, threads: int, bad_ids: int, truncate: bool, bounds: str | None
    ) -> None:
        self.native = native
        self.options = (threads, bad_ids, truncate, bounds)
        self.outputs = {
            output["name"]: (tuple(output["keys"]), tuple(output["length_per_key"]))
            for output in describe(native, bounds)["outputs"]
        }
        self.idle: list[_native.Context] = []
        self.counts: dict[_native.Context, tuple[int, int]] = {}

    def _list_buffers(self, out: Mapping[str, ArrayLike]) -> tuple[object, ...]:
        if not isinstance(out, Mapping):
            raise TypeError(f"out is a dict with a matrix for each of {list(self.outputs)}")
        if set(out) != set(self.outputs):
            raise ValueError(f"out names {list(out)}, but the outputs are {list(self.outputs)}")
        return tuple(detached(out[name]) for name in self.outputs)

    def run(self, batch: Any, out: Mapping[str, ArrayLike] | None) -> dict[str, KeyedTensor]:
        parts = batch_parts(batch)
        buffers = None if out is None else self._list_buffers(out)

        # list.pop() and list.append() are atomic, so no two threads get one context.
        try:
            context = self.idle.pop()
        except IndexError:
            context = None
        context = context or _native.Context(self.native, *self.options)
        try:
            arrays = context.run(parts) if buffers is None else context.run_into(parts, buffers)
            self.counts[context] = context.counts()
        finally:
            self.idle.append(context)

        return {
            name: KeyedTensor._wrap((*columns, values))
            for (name, columns), values in zip(self.outputs.items(), arrays, strict=True)
        }


class Model:
    """What `recwire.open` and `recwire.deserialize` give.

    Any number of threads may use one at the same time, and close it. From then on everything else
    raises ValueError. As a context manager it closes itself.
    """

    _runner: _Runner | None

    def __init__(self) -> None:
        raise TypeError("a Model comes from recwire.open() or recwire.deserialize()")

    @classmethod
    def _wrap(cls, runner: _Runner) -> Model:
        self = cls.__new__(cls)
        self._runner = runner
        return self

    @property
    def _open(self) -> _Runner:
        runner = self._runner
        if runner is None:
            raise ValueError("the model is closed")
        return runner

    def __call__(
        self, batch: Any, *, out: Mapping[str, ArrayLike] | None = None
    ) -> dict[str, KeyedTensor]:
        """Pools a KeyedJaggedTensor, recwire's or TorchRec's, without holding the GIL.

        `out` gives a [batch size, width] matrix to fill for each output, in place of new ones. The
        results are then views of those, and after an exception their contents are unspecified. No
        other thread may write to the batch's arrays, or use those of `out`, during the call.

        Raises:
            NotFoundError: the batch lacks a feature.
            BadIdError: an id outside its table, or a bag longer than its position weights.
            ShapeError, InvalidError: the arrays do not fit one another or the model.
            LimitError: the batch is past the bounds.
            DeviceError: the model is on meta, or its GPU failed.
        """
        return self._open.run(batch, out)

    @property
    def device(self) -> str:
        """Where it runs: "cpu", "cuda:N" or "meta"."""
        return self._open.native.device()

    @property
    def config(self) -> dict[str, Any]:
        """The modules, as TorchRec's JSON."""
        config: dict[str, Any] = json.loads(self._open.native.config())
        return config

    @property
    def output_names(self) -> list[str]:
        """The keys of what a call gives, in order."""
        return list(self._open.outputs)

    @property
    def n_bad_ids(self) -> int:
        """How many ids all calls so far have skipped or read as row 0."""
        return sum(ids for ids, _ in self._open.counts.copy().values())

    @property
    def n_truncated_bags(self) -> int:
        """How many bags all calls so far have cut to their position weights."""
        return sum(bags for _, bags in self._open.counts.copy().values())

    def describe(
        self, *, max_batch: int | None = None, max_ids: MaxIds | None = None
    ) -> dict[str, Any]:
        """What `recwire inspect --json` prints, with these bounds laid over the stored ones.

        Raises LimitError for a bound below 1, and NotFoundError for one on an unknown feature.
        """
        native = self._open.native
        return describe(native, encode_bounds(native, max_batch, max_ids))

    def serialize(self, protocol: Protocol = "compact") -> bytes:
        """The modules, without their weights, as `recwire.serialize` writes them."""
        return serialize(self._open.native.config(), protocol)

    def read_rows(self, name: str, first_row: int = 0, n_rows: int | None = None) -> Array:
        """A float32 copy of rows of the weight with this state_dict key. A vector is one row.

        Raises NotFoundError for an unknown name, IndexError for rows that it lacks, and DeviceError
        on meta.
        """
        if n_rows is not None and n_rows < 0:
            raise ValueError(f"n_rows cannot be {n_rows}")
        return self._open.native.read_rows(name, first_row, -1 if n_rows is None else n_rows)

    def close(self) -> None:
        """Lets go of the file. Calls that are under way finish, and earlier outputs stay valid."""
        self._runner = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        runner = self._runner
        if runner is None:
            return "<recwire.Model, closed>"
        return f"<recwire.Model on {runner.native.device()}, outputs={list(runner.outputs)}>"


def _warn_of_device(native: _native.Model, stacklevel: int) -> None:
    if warning := native.warning():
        warnings.warn(warning, DeviceWarning, stacklevel=stacklevel + 1)


def _start(
    native: _native.Model, threads: int, bad_ids: BadIds, truncate: bool, bounds: str | None
) -> Model:
    if threads < 1:
        raise ValueError(f"threads is {threads}, but must be at least 1")
    runner = _Runner(native, threads, choose("bad_ids", bad_ids, _BAD_IDS), truncate, bounds)
    if native.device() != "meta" and runner.outputs:
        runner.idle.append(_native.Context(native, *runner.options))
    _warn_of_device(native, stacklevel=3)
    return Model._wrap(runner)


def open(
    path: StrPath,
    device: object = None,
    threads: int = 1,
    *,
    load: Load = "map",
    bad_ids: BadIds = "error",
    truncate: bool = False,
    max_batch: int | None = None,
    max_ids: MaxIds | None = None,
) -> Model:
    """Opens a model file on `device`, or else on the recorded one.

    `threads` work on each call. `load` says how the tables come into memory, `bad_ids` what to do
    with an id outside its table, and `truncate` cuts a bag that is longer than its position
    weights. Bounds are laid over the stored ones.

    The file stays mapped until the model is closed or collected. It may be deleted or replaced by
    a rename meanwhile, but not written to. A device of another type than was recorded gives a
    DeviceWarning.

    Raises:
        NotFoundError, FileError: the file cannot be read, or lacks its weights.
        MalformedError, CorruptError: it is not a model file, or is damaged. Only `verify` checks
            the tables.
        UnsupportedError: it needs a later release.
        DeviceError, OutOfMemoryError: the device cannot be used, or lacks the memory.
    """
    how = choose("load", load, _LOADS)
    native = _native.open_model(os.fsencode(path), name_device(device), how)
    return _start(native, threads, bad_ids, truncate, encode_bounds(native, max_batch, max_ids))


def deserialize(config: Config, device: object = None, threads: int = 1) -> Model:
    """Makes a config's modules on `device`, or else on the recorded one, with initial weights.

    Raises what `serialize` does, and DeviceError or OutOfMemoryError as `open` does.
    """
    native = _native.new_model(encode_config(config), name_device(device))
    return _start(native, threads, "error", False, None)


def infer_shapes(
    model: Model | Config, max_batch: int, max_ids: MaxIds | None = None
) -> list[dict[str, Any]]:
    """The largest shape of each input, weight and output of a model, a config or a model file.

    It reads no weights. Raises what `open`, `serialize` and `Model.describe` do.
    """
    if isinstance(model, Model):
        native = model._open.native
    elif isinstance(model, str | os.PathLike) and not is_config(model):
        native = _native.open_model(os.fsencode(model), "meta")
    else:
        native = _native.new_model(encode_config(model), "meta")
    bounds = encode_bounds(native, max_batch, max_ids)
    shapes: list[dict[str, Any]] = describe(native, bounds)["shapes"]
    return shapes


def verify(
    path: StrPath,
    device: object = None,
    *,
    checksums_only: bool = False,
    progress: Progress | None = None,
) -> ReplayReport | None:
    """Checks every byte of a file, then replays any sample on `device` or the recorded one.

    It gives None if nothing was replayed. `progress` is as for `export`.

    Raises what `open` does; CorruptError for an altered table too, and InvalidError for an output
    past its tolerance.
    """
    if checksums_only and device is not None:
        raise ValueError("checksums_only uses no device, so leave out device=")
    name = os.fsencode(path)
    _native.verify_checksums(name, progress)
    if checksums_only or not _native.open_model(name, "meta").has_sample():
        return None

    native = _native.open_model(name, name_device(device))
    _warn_of_device(native, stacklevel=2)
    batch_size, error, share = native.replay_sample()
    return ReplayReport(batch_size=batch_size, largest_error=error, largest_share=share)
