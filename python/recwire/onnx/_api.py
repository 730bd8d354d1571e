"""`export` and its reports. Importing them needs no PyTorch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._export import TableReport
from .._options import Progress, StrPath
from ._predictor import require


@dataclass(frozen=True, kw_only=True)
class OutputReport:
    """One of the graph's outputs. Errors are absolute, against the live model on the sample."""

    name: str
    largest_error: float
    mean_error: float


@dataclass(frozen=True, kw_only=True)
class PredictionReport:
    """What `export` stored, and how far its predictions are from the live model's."""

    tables: list[TableReport]
    outputs: list[OutputReport]
    n_batches: int
    """On how many batches the folder was checked, the sample included."""


def export(
    model: Any,
    path: StrPath,
    sample: Any,
    dtype: str | None = None,
    *,
    check: Iterable[Any] = (),
    exclude: Iterable[str | type] = (),
    metadata: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> PredictionReport:
    """Writes an nn.Module to a folder: its tables to a model file, and the rest to an ONNX graph.

    The folder is compared with the live model, in eval mode, before it is put in place: on the
    sample, and on batches of other sizes and lengths that are made from it.

    Args:
        path: a new or empty folder, or one that holds only an earlier export.
        sample: what to call the model with: one argument, a tuple, or a dict of keywords. Its
            tensors are not stored.
        dtype: how to store every table: fp32, fp16, bf16, int8, int4 or int2.
        check: more samples to compare on.
        exclude: the paths or types of sparse modules that stay in the graph, as they are.
        metadata, progress: as for `recwire.export`.

    No other thread may use the model meanwhile. After any exception, `path` is as it was.

    Raises:
        UnsupportedError: the forward does something that a graph cannot hold.
        InvalidError: the folder's predictions are not the live model's.
        FileError: the folder cannot be written, or holds something else.
        And what `recwire.export` does.
    """
    require("export", "onnx", "onnxruntime", "onnxscript")
    from ._export import export_folder

    options = {"dtype": dtype, "metadata": metadata, "progress": progress}
    return export_folder(model, path, sample, check, exclude, **options)
