"""Running an exported folder with ONNX Runtime."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import (
    Error,
    InvalidError,
    MalformedError,
    NotFoundError,
    ShapeError,
    UnsupportedError,
    _for_code,
)
from .._model import _BAD_IDS, _LOADS, BadIds, Load
from .._options import StrPath, choose
from . import _signature
from ._feeds import Arrays, Feeder, make_feeder
from ._folder import GRAPH, TABLES

Axis = tuple[str, int]  # of an input

_FATAL = 4  # ONNX Runtime's log would repeat each error that it raises

# ONNX Runtime wraps the operator's message, or a check's name, which starts with the RwError.
_OPERATOR_ERROR = re.compile(r"recwire error (\d+): (.*?)(' Status Message|$)", re.DOTALL)


def get_library_path() -> str:
    """Of librecwire-onnx.so, for SessionOptions.register_custom_ops_library()."""
    path = Path(__file__).parents[1] / "librecwire-onnx.so"
    if not path.exists():
        raise UnsupportedError("this recwire was built without its ONNX Runtime operator")
    return str(path)


def require(extra: str, *packages: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        raise UnsupportedError(f"this needs {' and '.join(missing)}: install recwire[{extra}]")


def _translate(error: Exception, otherwise: type[Error], context: str) -> Error:
    if found := _OPERATOR_ERROR.search(str(error)):
        return _for_code(int(found[1]))(found[2].strip())
    return otherwise(f"{context}: {' '.join(str(error).split())}")


def _list_tied_axes(session: Any) -> list[tuple[Axis, Axis]]:
    """The graph counts on axes of one name being equal, which ONNX Runtime does not check."""
    firsts: dict[str, Axis] = {}
    return [
        (first, (given.name, axis))
        for given in session.get_inputs()
        for axis, size in enumerate(given.shape)
        if isinstance(size, str)
        and (first := firsts.setdefault(size, (given.name, axis))) != (given.name, axis)
    ]


def _refuse_unequal_sizes(tied: list[tuple[Axis, Axis]], feeds: Mapping[str, Any]) -> None:
    for (one, i), (other, j) in tied:
        ours, theirs = feeds[one].shape[i : i + 1], feeds[other].shape[j : j + 1]
        if ours and theirs and ours != theirs:
            raise ShapeError(
                f"'{one}' has {ours[0]} on axis {i}, but '{other}' has {theirs[0]} on axis {j}"
            )


class Predictor:
    """What `recwire.onnx.open` gives. Any number of threads may call one at the same time."""

    def __init__(self, folder: Path, session: Any, options: Mapping[str, Any]) -> None:
        self._folder, self._session, self._options = folder, session, options
        stored = session.get_modelmeta().custom_metadata_map.get(_signature.METADATA_KEY)
        if stored is None:
            raise MalformedError(f"{folder / GRAPH} was not written by recwire.onnx.export")
        self._signature: dict[str, Any] = json.loads(stored)
        if self._signature["version"] > _signature.VERSION:
            raise UnsupportedError(f"{folder} needs a later release of recwire")
        dtypes = {name: np.dtype(t) for name, t in self._signature["dtypes"].items()}
        leaves = _signature.list_layouts(self._signature["arguments"])
        self._feeders = {leaf["name"]: make_feeder(leaf, dtypes) for leaf in leaves}
        # The usual call gives each leaf by position, and so needs neither binding nor a walk.
        items = self._signature["arguments"]["items"]
        is_flat = list(items) == list(self._feeders) == self._signature["positional"]
        self._in_order = list(self._feeders.values()) if is_flat else None
        self._outputs = [output.name for output in session.get_outputs()]
        self._tied_axes = _list_tied_axes(session)

    @property
    def session(self) -> Any:
        """The onnxruntime.InferenceSession."""
        return self._session

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Takes the model's own arguments, and gives its result with NumPy arrays for tensors.

        Raises:
            NotFoundError: a batch lacks a feature of the sample's.
            BadIdError: an id outside its table.
            ShapeError, InvalidError: the arguments do not fit one another or the model.
        """
        return _signature.rebuild(self._signature["result"], self._run(args, kwargs))

    def _run(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        feeds: Arrays = {}
        for feed, leaf in self._match(args, kwargs):
            feed(leaf, feeds)
        _refuse_unequal_sizes(self._tied_axes, feeds)
        try:
            arrays = self._session.run(self._outputs, feeds)
        except Exception as error:  # ONNX Runtime's have no common base
            raise _translate(error, ShapeError, "the arguments do not fit the model") from None
        return dict(zip(self._outputs, arrays, strict=True))

    def _match(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Iterable[tuple[Feeder, Any]]:
        if self._in_order and len(args) == len(self._in_order) and not kwargs:
            return zip(self._in_order, args, strict=True)
        leaves = _signature.list_leaves(self._signature["arguments"], self._bind(args, kwargs))
        return ((self._feeders[layout["name"]], leaf) for layout, leaf in leaves)

    def _bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        names, known = self._signature["positional"], self._signature["arguments"]["items"]
        if len(args) > len(names):
            raise TypeError(f"the model takes the arguments {list(known)}, but got {len(args)}")
        bound = dict(zip(names, args, strict=False))
        for name in kwargs:
            if name in bound or name not in known:
                why = "it got twice" if name in bound else "the sample did not have"
                raise TypeError(f"the model cannot take '{name}', which {why}")
        return bound | dict(kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._folder, self._options, self._signature)

    def __repr__(self) -> str:
        names = ", ".join(self._signature["arguments"]["items"])
        return f"<recwire.onnx.Predictor({names}) of {self._folder}>"


def _reopen(folder: Path, options: Mapping[str, Any], signature: Mapping[str, Any]) -> Predictor:
    predictor = open(folder, **options)
    if predictor._signature != signature:
        raise InvalidError(f"{folder} holds another model than the one that was pickled")
    return predictor


def open(
    path: StrPath, threads: int = 1, *, load: Load = "auto", bad_ids: BadIds = "error"
) -> Predictor:
    """Opens a folder that `export` wrote, on the CPU. It needs neither PyTorch nor TorchRec.

    `threads` work on each call. `load` and `bad_ids` are as for `recwire.open`.

    Raises what `recwire.open` does, and InvalidError if the graph and the model file were not
    exported together.
    """
    require("onnx", "onnxruntime")
    import onnxruntime

    folder = Path(path).absolute()
    if threads < 1:
        raise ValueError(f"threads is {threads}, but must be at least 1")
    for name in (GRAPH, TABLES):
        if not (folder / name).is_file():
            raise NotFoundError(f"{path} is not a folder that holds {name}")

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, _FATAL
    chosen = {
        "threads": threads,
        "load": _LOADS[choose("load", load, _LOADS)],
        "bad_ids": _BAD_IDS[choose("bad_ids", bad_ids, _BAD_IDS)],
    }
    for name, value in chosen.items():
        options.add_session_config_entry(f"recwire.{name}", str(value))
    options.register_custom_ops_library(get_library_path())
    try:
        session = onnxruntime.InferenceSession(
            folder / GRAPH, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's have no common base
        raise _translate(error, MalformedError, f"ONNX Runtime cannot load {folder}") from None
    return Predictor(folder, session, chosen)
