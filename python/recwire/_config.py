"""Configs in TorchRec's JSON or in Thrift."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _native
from ._errors import FileError, NotFoundError
from ._options import StrPath, choose

Config: TypeAlias = Mapping[str, Any] | bytes | bytearray | memoryview | StrPath
Protocol: TypeAlias = Literal["binary", "compact", "json", "apache-json"]

_PROTOCOLS = ("binary", "compact", "json", "apache-json")  # as RwProtocol numbers them


def is_config(source: object) -> bool:
    """As for the command, any path is a config's unless it is a model file's."""
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix != ".rwm" and not _native.is_model_file(os.fsencode(source))
    return isinstance(source, Mapping | bytes | bytearray | memoryview)


def encode_config(config: Config) -> bytes:
    if isinstance(config, Mapping):
        return json.dumps(dict(config), default=_refuse_in_config).encode()
    if isinstance(config, bytes | bytearray | memoryview):
        return bytes(config)
    if not isinstance(config, str | os.PathLike):
        raise TypeError(f"a config is a dict, bytes or a path, not this {type(config).__name__}")
    if not is_config(config):
        raise ValueError(f"{os.fspath(config)!r} is a model file: open it, and take its .config")
    return read_small_file(config)


def read_small_file(path: StrPath) -> bytes:
    try:
        with Path(path).open("rb") as file:
            # Enough for the library to refuse: weights, given by mistake, are not read whole.
            return file.read(_native.MAX_BYTES + 1)
    except OSError as error:
        if isinstance(path, str) and path.lstrip().startswith("{"):
            raise TypeError("a str is a config's path: give JSON text as bytes") from None
        kind = NotFoundError if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"{os.fspath(path)}: cannot read: {error.strerror}") from None


def _refuse_in_config(value: object) -> None:
    is_tensor = getattr(value, "ndim", 0) > 0
    advice = "; give a state_dict as weights=, beside its model" if is_tensor else ""
    raise TypeError(f"a config holds only JSON, not a {type(value).__name__}{advice}")


def serialize(config: Config, protocol: Protocol = "compact") -> bytes:
    """Checks a config, and writes it in a Thrift protocol or as TorchRec's JSON.

    A config is a dict, bytes in any protocol, or the path of a file that holds those.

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
