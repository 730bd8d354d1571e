"""Deltas: the rows that changed between two revisions of a model."""

from __future__ import annotations

import os
import threading
from array import array
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._export import choose_packing, refuse_overwriting
from ._options import Progress, StrPath, describe
from ._weights import open_weights


def delta(old: StrPath, new: StrPath, path: StrPath, *, progress: Progress | None = None) -> None:
    """Compares two files of one model, and writes the rows that differ to `path`.

    `progress` is as for `export`.

    Raises what `open` does; InvalidError too if more than their values differ, and FileError if
    the delta cannot be written.
    """
    for read in (old, new):
        refuse_overwriting(read, path)
    _native.make_delta(os.fsencode(old), os.fsencode(new), os.fsencode(path), progress)


def apply(
    model: StrPath, deltas: StrPath, path: StrPath, *, progress: Progress | None = None
) -> None:
    """Writes a model file or a remote part as a delta, or a folder of them, leaves it.

    `path` may be `model` itself. `progress` is as for `export`.

    Raises what `open` does; InvalidError too for a delta that does not follow on, CorruptError for
    a damaged one, and FileError if the file cannot be written.
    """
    refuse_overwriting(deltas, path)
    _native.apply_deltas(os.fsencode(model), os.fsencode(deltas), os.fsencode(path), progress)


class DeltaWriter:
    """Writes a series of deltas from a model in training, and reads only the rows that changed.

    `path` is the model file that the first delta will follow. It must hold the weights as they
    were before the first step whose ids are noted.

    Raises what `open` does.
    """

    def __init__(self, path: StrPath) -> None:
        self._path = Path(os.fsdecode(path)).absolute()
        self._native = _native.new_delta_writer(os.fsencode(path))
        features = describe(_native.open_model(os.fsencode(path), "meta"))["features"]
        self._features = {feature["name"] for feature in features}
        self._lock = threading.Lock()

    def note(self, ids: Any) -> None:
        """Says that training may have changed the rows of these ids.

        `ids` is a batch, recwire's or TorchRec's, whose keys that the model lacks are ignored. Or
        it is a dict, of arrays of ids by feature, or of rows by a table's key in the state_dict.

        Raises NotFoundError for an unknown name in a dict, and BadIdError for an id outside its
        table.
        """
        names = ids.keys() if isinstance(ids, Mapping) else self._features & {*ids.keys()}
        with self._lock:
            for name in names:
                _native.note_ids(self._native, name, _on_host(ids[name]))

    def write(
        self,
        source: Any,
        path: StrPath,
        *,
        weights_prefix: str | None = None,
        packing: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Writes the next delta: the rows that were noted since the last, as `source` has them now.

        `source` is the nn.Module, or else what `export` takes as `weights`, and the options are
        those of `export`. Rows get the type that the file stores. Whatever has changed in id maps
        and position weights is found and written too. No thread may change the weights meanwhile.

        Raises what `export` does for its weights and its file. The ids are then still noted.
        """
        refuse_overwriting(self._path, path)
        state = source.state_dict() if hasattr(source, "state_dict") else source
        weights, label = open_weights(state, weights_prefix)
        options = (label, choose_packing(packing), weights_prefix, progress)
        with self._lock:
            _native.write_delta(self._native, os.fsencode(path), weights, *options)


def _on_host(ids: Any) -> Any:
    """The ids of a JaggedTensor, a tensor on any device, an array or a list."""
    if hasattr(ids, "lengths"):
        ids = ids.values()
    if isinstance(ids, list | tuple | set | range):
        return array("q", ids)
    return ids.cpu() if hasattr(ids, "cpu") else ids
