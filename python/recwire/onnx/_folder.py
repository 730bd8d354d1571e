"""The files of an exported folder, and putting a whole folder in place."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import _native
from .._errors import Error, FileError
from .._options import StrPath

GRAPH, DENSE_WEIGHTS, TABLES = "model.onnx", "model.onnx.data", "sparse.rwm"


def _refuse_other_contents(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder, so export will not replace it")
    if folder.is_mount() or folder.samefile("."):
        raise FileError(
            f"{folder} is the working directory or a mount point, and export replaces the whole "
            "folder. Name one inside it"
        )
    names = {entry.name for entry in folder.iterdir()}
    is_export = TABLES in names and _native.is_model_file(bytes(folder / TABLES))
    if others := names - ({GRAPH, DENSE_WEIGHTS, TABLES} if is_export else set()):
        raise FileError(
            f"{folder} holds '{min(others)}', which is no part of an export. Export replaces the "
            "whole folder, so name another"
        )


def _put_in_place(new: Path, folder: Path, old: Path) -> None:
    """A rename replaces only an empty folder, so an earlier export first moves aside."""
    _refuse_other_contents(folder)
    try:
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Gives an empty folder, which becomes `path` if the block raises nothing."""
    folder = Path(path).resolve()
    try:
        _refuse_other_contents(folder)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            yield new
            _inherit_access(folder, new)
            _put_in_place(new, folder, Path(scratch, "old"))
    except OSError as error:
        if isinstance(error, Error):
            raise
        raise FileError(f"{folder}: cannot write: {error.strerror or error}") from error


def _inherit_access(folder: Path, new: Path) -> None:
    """Whoever could read an earlier export can read this one, and nobody else."""
    for name in (*(entry.name for entry in new.iterdir()), ""):
        if (folder / name).exists():
            status = (folder / name).stat()
            shutil.chown(new / name, status.st_uid, status.st_gid)
            shutil.copystat(folder / name, new / name)
            (new / name).touch()
