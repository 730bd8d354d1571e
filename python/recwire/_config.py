"""Configs in TorchRec's JSON or in Thrift, and the options that several calls share."""

import json
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _native
from ._errors import FileError, NotFoundError

StrPath: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = Mapping[str, Any] | bytes | bytearray | memoryview | StrPath
Protocol: TypeAlias = Literal["binary", "compact", "json"]
MaxIds: TypeAlias = int | Mapping[str | None, int] | Mapping[str, int]
Progress: TypeAlias = Callable[[int, int], object]

_PROTOCOLS = ("binary", "compact", "json")  # as RwProtocol numbers them


def choose(option: str, value: str, choices: Sequence[str]) -> int:
    """The place of `value` among `choices`, in any case."""
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{option} is {value!r}, but must be one of: {', '.join(choices)}")
    return choices.index(value.lower())


def name_device(device: object) -> str | None:
    return None if device is None else str(device)


def is_config(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix == ".json"
    return isinstance(source, Mapping | bytes | bytearray | memoryview)


def encode_config(config: Config) -> bytes:
    if not is_config(config):
        raise TypeError(
            f"a config is a dict, bytes or a .json file's path, not this {type(config).__name__}"
        )
    if isinstance(config, Mapping):
        return json.dumps(dict(config), default=_refuse_in_config).encode()
    if isinstance(config, bytes | bytearray | memoryview):
        return bytes(config)
    try:
        return Path(config).read_bytes()
    except OSError as error:
        kind = NotFoundError if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"{os.fspath(config)}: cannot read: {error.strerror}") from None


def _refuse_in_config(value: object) -> None:
    is_tensor = getattr(value, "ndim", 0) > 0
    advice = "; give a state_dict as weights=, beside its model" if is_tensor else ""
    raise TypeError(f"a config holds only JSON, not a {type(value).__name__}{advice}")


def encode_bounds(
    model: _native.Model, max_batch: int | None, max_ids: MaxIds | None
) -> str | None:
    """The JSON of the IDL's Bounds: those given, laid over the stored ones, as the command does.

    In a mapping, the key None stands for every other feature.
    """
    if max_batch is None and max_ids is None:
        return None
    bounds = describe(model).get("bounds") or {"max_ids_by_feature": {}}
    if max_batch is not None:
        bounds["max_batch"] = operator.index(max_batch)
    elif "max_batch" not in bounds:
        raise ValueError("max_ids needs a max_batch")

    given = max_ids.items() if isinstance(max_ids, Mapping) else [(None, max_ids)]
    limits = {name: operator.index(limit) for name, limit in given if limit is not None}
    if None in limits:
        bounds["max_ids"] = limits.pop(None)
    bounds["max_ids_by_feature"] |= limits
    return json.dumps(bounds)


def describe(model: _native.Model, bounds: str | None = None) -> dict[str, Any]:
    description: dict[str, Any] = json.loads(model.describe(bounds))
    return description


def serialize(config: Config, protocol: Protocol = "compact") -> bytes:
    """Checks a config, and writes it in a Thrift protocol or as TorchRec's JSON.

    A config is a dict, bytes in any protocol, or the path of a .json file.

    Raises NotFoundError or FileError if the file cannot be read, MalformedError, InvalidError or
    LimitError for a bad config, and UnsupportedError for a kind of module that recwire lacks.
    """
    return _native.transcode(encode_config(config), choose("protocol", protocol, _PROTOCOLS))


def parse_config(config: Config) -> dict[str, Any]:
    """Checks a config in any protocol or generation, and gives it as today's TorchRec JSON.

    Raises what `serialize` does.
    """
    parsed: dict[str, Any] = json.loads(serialize(config, "json"))
    return parsed
