"""Opening, describing, checking and running models."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from . import _native
from ._config import Config, Protocol, encode_config, is_config, serialize
from ._errors import DeviceWarning, InvalidError
from ._gpu_memory import let_go
from ._gpu_runner import GpuRunner
from ._native import Array
from ._options import (
    MaxIds,
    Progress,
    StrPath,
    choose,
    describe,
    encode_bounds,
    encode_gpu_memory,
    name_device,
)
from ._runner import Runner
from ._streams import Stream
from ._tensors import ArrayLike, as_keys, batch_parts

BadIds: TypeAlias = Literal["error", "skip", "row0"]
_BAD_IDS = ("error", "skip", "row0")  # as RwBadIds numbers them
Load: TypeAlias = Literal["auto", "map", "on-demand", "prefault", "huge-pages"]
_LOADS = ("auto", "prefault", "huge-pages", "map", "on-demand")  # as RwLoad numbers them
_MAX_TIMEOUT = 86400  # seconds


@dataclass(frozen=True, kw_only=True)
class ReplayReport:
    """How far a stored sample's outputs are from the original model's."""

    batch_size: int
    largest_error: float
    largest_share: float
    """The most of its tolerance that any value's error takes: at most 1."""


class Model:
    """What `recwire.open` and `recwire.deserialize` give.

    Any number of threads may use one at the same time, and close it. From then on everything else
    raises ValueError. As a context manager it closes itself.

    One from `open` pickles and copies as its absolute path and its options. Unpickling opens that
    file again, with counts of 0, and raises InvalidError if it now holds another model.
    """

    _runner: Runner | None
    _opened_with: dict[str, Any] | None = None  # the arguments of `open`

    def __init__(self) -> None:
        raise TypeError("a Model comes from recwire.open() or recwire.deserialize()")

    @classmethod
    def _wrap(cls, runner: Runner) -> Model:
        self = cls.__new__(cls)
        self._runner = runner
        return self

    @property
    def _open(self) -> Runner:
        runner = self._runner
        if runner is None:
            raise ValueError("the model is closed")
        return runner

    def __call__(
        self,
        batch: Any,
        *more: Any,
        out: Mapping[str, ArrayLike] | None = None,
        outputs: Iterable[str] | None = None,
        stream: Stream = None,
        wait: bool = True,
    ) -> dict[str, Any]:
        """Looks up a KeyedJaggedTensor, recwire's or TorchRec's, without holding the GIL.

        It gives a KeyedTensor for each pooled output, and a JaggedTensor for each sequence. `more`
        batches are joined with the first by key, and any that has no weights gets weights of 1.
        `outputs` names the only outputs to give, or their modules. The batch then needs only the
        features that those read.

        `out` gives a matrix to fill for each output, in place of new ones: [batch size, width], or
        [its feature's ids, width] for a sequence. The results are then views of those, and after an
        exception their contents are unspecified. No other thread may write to the batch's arrays,
        or use those of `out`, during the call.

        A model on a GPU uses arrays that are there in place, on `stream` or else on the caller's
        current stream. New outputs are on the GPU if the batch is, or if `stream` is given. With
        `wait=False` such a call is only queued, or captured in a graph, and the method `wait`
        raises what the GPU finds, such as a bad id. The arrays are kept for as long as it needs.

        Raises:
            NotFoundError: the batch lacks a feature, or the model an output.
            BadIdError: an id outside its table, or a bag longer than its position weights.
            ShapeError, InvalidError: the arrays do not fit one another or the model.
            LimitError: the batch is past the bounds.
            DeviceError: the model is on meta, or its GPU failed.
            RemoteError, RemoteTimeoutError: its server failed, or did not answer.
        """
        runner, parts = self._open, batch_parts(batch)
        if more:
            parts = _native.join_batches(parts, *map(batch_parts, more))
        chosen = None if outputs is None else as_keys(outputs, "outputs")
        return runner.run(parts, out, chosen, stream, wait)

    def wait(self, stream: Stream = None) -> None:
        """Waits for the calls that were made with `wait=False`, and raises their first fault.

        If another thread made the call that failed, that thread's next `wait` raises it too.

        For a graph, `stream` is the one that it was launched on: by default the current one. It
        raises what a call does, and DeviceError while `stream` is being captured.
        """
        self._open.wait(stream)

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
        return self._open.n_bad_ids

    @property
    def n_truncated_bags(self) -> int:
        """How many bags all calls so far have cut to their position weights."""
        return self._open.n_truncated_bags

    @property
    def revision(self) -> str | None:
        """What names the values that it has now, if it came from a file."""
        return self._open.native.revision() or None

    def apply_delta(self, path: StrPath) -> None:
        """Moves a model that was opened with `takes_deltas` to a delta's revision.

        Other threads may call the model meanwhile. None of them waits, and each call sees one
        revision. After an exception the model is as it was.

        Raises what `open` does for a file; InvalidError too for a gap or a repeat.
        """
        self._open.native.apply_delta(os.fsencode(path))

    def describe(
        self,
        *,
        max_batch: int | None = None,
        max_ids: MaxIds | None = None,
        gpu_memory: float | None = None,
    ) -> dict[str, Any]:
        """What `recwire inspect --json` prints, with these bounds laid over the stored ones.

        With `gpu_memory`, its "placement" says where each table would go under that limit.

        Raises LimitError for a bound below 1, and NotFoundError for one on an unknown feature.
        """
        native = self._open.native
        description = describe(native, encode_bounds(native, max_batch, max_ids))
        if gpu_memory is not None:
            placement = native.plan_placement(encode_gpu_memory(gpu_memory))
            description["placement"] = json.loads(placement)
        return description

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
        """Lets go of the file. Calls that are under way finish, and earlier outputs stay valid.

        If calls with `wait=False` have not been waited for, it raises what `wait` would.
        """
        runner, self._runner = self._runner, None
        if runner is not None:
            runner.finish()
        del runner
        let_go(thoroughly=True)

    def __reduce__(self) -> tuple[Any, ...]:
        identity = self._open.identity
        if self._opened_with is None:
            raise TypeError(
                "a model pickles by its path, and one from deserialize() has no file: "
                "export it, and open that"
            )
        if self.revision != identity[0]:
            raise TypeError("a model pickles by its path, and deltas have changed this one since")
        return self._reopen, (self._opened_with, identity)

    @classmethod
    def _reopen(cls, arguments: dict[str, Any], identity: tuple[str, str | None]) -> Model:
        self = open(**arguments)
        if self._open.identity != identity:
            self.close()
            raise InvalidError(
                f"{arguments['path']}: it no longer holds the model that was pickled"
            )
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        runner = self._runner
        if runner is None:
            return "<recwire.Model, closed>"
        return f"<recwire.Model on {runner.native.device()}, outputs={list(runner.outputs)}>"


def _warn(native: _native.Model, category: type[Warning], stacklevel: int) -> None:
    if warning := native.warning():
        warnings.warn(warning, category, stacklevel=stacklevel + 1)


def _start(
    native: _native.Model,
    threads: int,
    bad_ids: BadIds,
    truncate: bool,
    bounds: str | None,
    category: type[Warning] = DeviceWarning,
) -> Model:
    if threads < 1:
        raise ValueError(f"threads is {threads}, but must be at least 1")
    kind = GpuRunner if native.device().startswith("cuda") else Runner
    runner = kind(native, threads, choose("bad_ids", bad_ids, _BAD_IDS), truncate, bounds)
    if native.device() != "meta" and runner.outputs:
        runner.keep_context(None, runner.take_context(None))
    _warn(native, category, stacklevel=3)
    return Model._wrap(runner)


def _open_remote(
    path: StrPath, address: str, timeout: float | None, tls: Mapping[str, str]
) -> _native.Model:
    if timeout is not None and not 0.001 <= timeout <= _MAX_TIMEOUT:
        raise ValueError(f"timeout is {timeout}, but must be from 0.001 to {_MAX_TIMEOUT} seconds")
    files = tuple(os.fsencode(tls.get(name, "")) for name in ("tls_cert", "tls_key", "tls_ca"))
    return _native.open_remote(os.fsencode(path), address, round((timeout or 0) * 1000), files)


def open(
    path: StrPath,
    device: object = None,
    threads: int = 1,
    *,
    load: Load = "auto",
    bad_ids: BadIds = "error",
    truncate: bool = False,
    max_batch: int | None = None,
    max_ids: MaxIds | None = None,
    remote: str | Iterable[str | Iterable[str]] | None = None,
    timeout: float | None = None,
    tls_cert: StrPath | None = None,
    tls_key: StrPath | None = None,
    tls_ca: StrPath | None = None,
    takes_deltas: bool = False,
    gpu_memory: float | None = None,
) -> Model:
    """Opens a model file on `device`, or else on the recorded one.

    `threads` work on each call. `load` says how the tables come into memory, `bad_ids` what to do
    with an id outside its table, and `truncate` cuts a bag that is longer than its position
    weights. Bounds are laid over the stored ones.

    `takes_deltas` allows `Model.apply_delta`. The tables are then copied into memory.

    `gpu_memory` is the most bytes of a GPU's memory for the tables. The rest stay in pinned host
    memory. With no limit that happens only if the GPU is too small, and gives a DeviceWarning.

    With `remote`, the HOST:PORT of a `recwire serve`, the tables are that server's, and the file
    may be a compute part. A fleet is a list with an item for each shard, in order: an address, or a
    list of its replicas' addresses. Replicas that cannot be used give a RuntimeWarning. `timeout`
    is the most seconds for a call, by default 10. For TLS, `tls_cert` and `tls_key` are our PEM
    files, and `tls_ca` is that of the server's authority.

    The file stays mapped until the model is closed or collected. It may be deleted or replaced by
    a rename meanwhile, but not written to. A device of another type than was recorded gives a
    DeviceWarning.

    Raises:
        NotFoundError, FileError: the file cannot be read, or lacks its weights.
        MalformedError, CorruptError: it is not a model file, or is damaged. Only `verify` checks
            the tables.
        UnsupportedError: it needs a later release.
        DeviceError, OutOfMemoryError: the device cannot be used, or lacks the memory.
        InvalidError, RemoteTimeoutError: the server has another model, or does not answer.
    """
    how, device_name = choose("load", load, _LOADS), name_device(device)
    files = {"tls_cert": tls_cert, "tls_key": tls_key, "tls_ca": tls_ca}
    tls = {
        k: str(Path(os.fsdecode(file)).absolute()) for k, file in files.items() if file is not None
    }
    if remote is None and (timeout is not None or tls):
        raise ValueError(f"{next(iter(tls), 'timeout')}= needs remote=")
    if remote is not None and not isinstance(remote, str):
        remote = ";".join(each if isinstance(each, str) else ",".join(each) for each in remote)
    if remote is not None and takes_deltas:
        raise ValueError("with remote= the server takes the deltas, so leave out takes_deltas=")
    if remote is not None and gpu_memory is not None:
        raise ValueError("with remote= the tables are the server's, so leave out gpu_memory=")
    if remote is None:
        limit = encode_gpu_memory(gpu_memory)
        native = _native.open_model(os.fsencode(path), device_name, how, takes_deltas, limit)
    elif device_name in (None, "cpu") and _LOADS[how] in ("auto", "map"):
        native = _open_remote(path, remote, timeout, tls)
    else:
        raise ValueError("with remote= the tables are the server's, so leave out device= and load=")

    bounds = encode_bounds(native, max_batch, max_ids)
    category = DeviceWarning if remote is None else RuntimeWarning
    model = _start(native, threads, bad_ids, truncate, bounds, category)
    model._opened_with = {
        "path": str(Path(os.fsdecode(path)).absolute()),
        "device": device_name,
        "threads": threads,
        "load": load,
        "bad_ids": bad_ids,
        "truncate": truncate,
        "max_batch": max_batch,
        "max_ids": dict(max_ids.items()) if isinstance(max_ids, Mapping) else max_ids,
        "remote": remote,
        "timeout": timeout,
        "takes_deltas": takes_deltas,
        "gpu_memory": gpu_memory,
        **tls,
    }
    return model


def deserialize(config: Config, device: object = None, threads: int = 1) -> Model:
    """Makes a config's modules on `device`, or else on the recorded one, with initial weights.

    Raises what `serialize` does, and DeviceError or OutOfMemoryError as `open` does.
    """
    native = _native.new_model(encode_config(config), name_device(device))
    return _start(native, threads, "error", False, None)


def load_on_meta(model: Model | Config) -> _native.Model:
    """Enough to describe a model, a config or a model file by. An open model stays where it is."""
    if isinstance(model, Model):
        return model._open.native
    if isinstance(model, str | os.PathLike) and not is_config(model):
        return _native.open_model(os.fsencode(model), "meta")
    return _native.new_model(encode_config(model), "meta")


def infer_shapes(
    model: Model | Config, max_batch: int, max_ids: MaxIds | None = None
) -> list[dict[str, Any]]:
    """The largest shape of each input, weight and output of a model, a config or a model file.

    It reads no weights. Raises what `open`, `serialize` and `Model.describe` do.
    """
    native = load_on_meta(model)
    bounds = encode_bounds(native, max_batch, max_ids)
    shapes: list[dict[str, Any]] = describe(native, bounds)["shapes"]
    return shapes


def verify(
    path: StrPath,
    device: object = None,
    *,
    checksums_only: bool = False,
    progress: Progress | None = None,
    gpu_memory: float | None = None,
) -> ReplayReport | None:
    """Checks every byte of a file, then replays any sample on `device` or the recorded one.

    It gives None if nothing was replayed. `progress` is as for `export`, and `gpu_memory` as for
    `open`.

    Raises what `open` does; CorruptError for an altered table too, and InvalidError for an output
    past its tolerance.
    """
    if checksums_only and (device is not None or gpu_memory is not None):
        raise ValueError("checksums_only uses no device, so leave out device= and gpu_memory=")
    name, limit = os.fsencode(path), encode_gpu_memory(gpu_memory)
    _native.verify_checksums(name, progress)
    if checksums_only or not _native.open_model(name, "meta").has_sample():
        return None

    native = _native.open_model(name, name_device(device), 0, False, limit)
    _warn(native, DeviceWarning, stacklevel=2)
    batch_size, error, share = native.replay_sample()
    return ReplayReport(batch_size=batch_size, largest_error=error, largest_share=share)
