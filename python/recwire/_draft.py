"""A file that takes another's place only once it has been checked."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ._errors import Error, FileError
from ._options import StrPath


@contextmanager
def draft_of(path: StrPath) -> Iterator[Path]:
    """A name beside `path` to write to. What is there replaces `path` unless the block raises.

    As the C library does, this keeps a symbolic link and the permissions of an earlier file.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise FileError(f"{os.fspath(path)}: not a regular file, so it will not be replaced")

    draft = target.with_name(f".recwire-{uuid.uuid4()}.tmp")
    try:
        yield draft
        with suppress(FileNotFoundError, PermissionError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except Error as error:
        error.args = (str(error).replace(str(draft), os.fspath(path)),)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """The new file is in place by now, so a folder that cannot be synced is not a failure."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
