"""The C library's errors as exceptions. Each carries its message."""

import re

# What would move a terminal's cursor, start a command or change the direction of text.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Error(Exception):
    """Anything that recwire refuses or fails to do."""

    def __str__(self) -> str:
        message = Exception.__str__(self)  # KeyError would quote it
        return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", message)


class MalformedError(Error, ValueError):
    """Bytes or text that do not follow their format."""


class InvalidError(Error, ValueError):
    """Well-formed input that makes no sense, or a sample that does not replay."""


class LimitError(Error, ValueError):
    """Input past a stated limit or bound."""


class NotFoundError(Error, KeyError):
    """A missing file, weight, feature or key."""


class ShapeError(Error, ValueError):
    """An array of the wrong size, layout or element type."""


class UnsupportedError(Error):
    """A module kind, a format or a feature that recwire lacks."""


class CorruptError(Error):
    """A truncated or altered file."""


class DeviceError(Error):
    """A device that cannot be used, or data on the wrong one."""


class BadIdError(Error, IndexError):
    """An id outside its table, or a bag longer than its position weights."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation whose size came from the input failed."""


class FileError(Error, OSError):
    """The operating system refused a read or a write."""


class RemoteError(Error):
    """A server reported a failure of its own."""


class RemoteTimeoutError(Error, TimeoutError):
    """A server did not answer in time."""


class DeviceWarning(UserWarning):
    """A model is on another device than was recorded."""


_BY_CODE: dict[int, type[Error]] = {
    1: MalformedError,
    2: InvalidError,
    3: LimitError,
    4: NotFoundError,
    5: ShapeError,
    6: UnsupportedError,
    7: CorruptError,
    8: DeviceError,
    9: BadIdError,
    10: OutOfMemoryError,
    11: FileError,
    13: RemoteError,
    14: RemoteTimeoutError,
}


def _for_code(code: int) -> type[Error]:
    """The extension calls this with an RwError."""
    return _BY_CODE.get(code, Error)
