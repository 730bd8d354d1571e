"""Configs in TorchRec's JSON or in Thrift, and the options that several calls share."""

import json
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _native
from .errors import FileError, NotFoundError

StrPath: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = Mapping[str, Any] | bytes | bytearray | memoryview | StrPath
Protocol: TypeAlias = Literal["binary", "compact", "json"]
MaxIds: TypeAlias = int | Mapping[str | None, int] | Mapping[str, int]
Progress: TypeAlias = Callable[[int, int], object]

_PROTOCOLS = ("binary", "compact", "json")  # as RwProtocol numbers them


def choose(option: str, value: str, choices: Sequence[str]) -> int:
    """The place of `value` among `choices`."""
    if value not in choices:
        raise ValueError(f"{option} is {value!r}, but must be one of: {', '.join(choices)}")
    return choices.index(value)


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


def encode_bounds(max_batch: int | None, max_ids: MaxIds | None) -> str | None:
    """The JSON of the IDL's Bounds. In a mapping, the key None stands for every other feature."""
    if max_batch is None:
        if max_ids is not None:
            raise ValueError("max_ids needs a max_batch")
        return None

    given = max_ids.items() if isinstance(max_ids, Mapping) else [(None, max_ids)]
    limits = {name: operator.index(limit) for name, limit in given if limit is not None}
    general = limits.pop(None, None)
    return json.dumps(
        {"max_batch": operator.index(max_batch), "max_ids": general, "max_ids_by_feature": limits}
    )


def serialize(config: Config, protocol: Protocol = "compact") -> bytes:
    """Checks a config, and writes it in a Thrift protocol or as TorchRec's JSON."""
    return _native.transcode(encode_config(config), choose("protocol", protocol, _PROTOCOLS))


def parse_config(config: Config) -> dict[str, Any]:
    """Checks a config in any protocol or generation, and gives it as today's TorchRec JSON."""
    parsed: dict[str, Any] = json.loads(serialize(config, "json"))
    return parsed
