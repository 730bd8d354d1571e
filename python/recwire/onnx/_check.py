"""Comparing a folder's predictions with a live model's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from .._errors import Error, InvalidError
from ._api import OutputReport
from ._arguments import Call
from ._predictor import Predictor

# Shares of an output's largest value. PyTorch and ONNX Runtime add in other orders, and so differ.
_TOLERANCES = {torch.bfloat16: 4e-2, torch.float16: 1e-2}
_USUAL_TOLERANCE = 1e-4
_LEAST_TOLERANCE = 1e-6
_LEAST_MASK = 1e4  # a stand-in for minus infinity says nothing of the other values' scale

Outputs = Mapping[str, Any]


def run_folder(predictor: Predictor, label: str, call: Call) -> Outputs:
    try:
        return predictor._run(call.args, call.kwargs)
    except Error as error:
        raise InvalidError(f"on {label}, the model runs but its graph does not: {error}") from None


def _to_numpy(expected: torch.Tensor) -> Any:
    return expected.detach().cpu().numpy()


def _measure(given: Any, expected: Any) -> Any:
    """Each value's error. The model's own NaN, as from attending to no id, has no right value."""
    with np.errstate(invalid="ignore"):
        errors = np.abs(given.astype(np.float64) - expected)
    errors = np.nan_to_num(errors, nan=np.inf, posinf=np.inf)
    return np.where((given == expected) | np.isnan(expected), 0, errors)


class Tolerance(NamedTuple):
    share: float
    scale: float


def choose_tolerances(model: nn.Module, batches: Sequence[Outputs]) -> dict[str, Tolerance]:
    """By the narrowest floats on the way to each output, and by its values in every batch.

    One batch would not do, since its only value may be a sum whose terms cancel.
    """
    dtypes, tolerances = {weight.dtype for weight in model.parameters()}, {}
    for name, tensor in batches[0].items():
        sizes = np.abs(np.concatenate([_to_numpy(b[name]).ravel() for b in batches], dtype=float))
        share = max(_TOLERANCES.get(dtype, _USUAL_TOLERANCE) for dtype in (*dtypes, tensor.dtype))
        sizes = sizes[np.isfinite(sizes)]
        is_large = sizes >= _LEAST_MASK
        is_masked = len(np.unique(sizes[is_large])) <= 2
        tolerances[name] = Tolerance(share, sizes[~(is_large & is_masked)].max(initial=0))
    return tolerances


def _find_difference(given: Any, expected: Any, tolerance: Tolerance, n_ties: int) -> str | None:
    # A forward that squeezes loses its batch axis on a batch of 1.
    if given.squeeze().shape != expected.squeeze().shape:
        return f"has the shape {list(given.shape)}, not {list(expected.shape)}"
    given = given.reshape(expected.shape)
    if expected.dtype.kind != "f":
        n_wrong = np.count_nonzero(given != expected)  # a tie may swap two indices
        return f"has {n_wrong} other values" if n_wrong > 2 * n_ties else None
    scale = np.maximum(np.abs(np.nan_to_num(expected, posinf=0, neginf=0)), tolerance.scale)
    errors = _measure(given, expected)
    is_close = errors <= tolerance.share * scale + _LEAST_TOLERANCE
    return None if is_close.all() else f"is off by {errors.max():.3g}"


def refuse_differences(
    label: str, given: Outputs, expected: Outputs, tolerances: Mapping[str, Tolerance], n_ties: int
) -> None:
    for name, tensor in expected.items():
        if why := _find_difference(given[name], _to_numpy(tensor), tolerances[name], n_ties):
            raise InvalidError(
                f"on {label}, the graph's '{name}' {why}. A graph holds one path through the "
                "forward, so look for a branch on a size, for state or chance in eval mode, or for "
                "a result that depends on the order of ties"
            )


def report_errors(given: Outputs, expected: Outputs) -> list[OutputReport]:
    reports = []
    for name, tensor in expected.items():
        wanted = _to_numpy(tensor)
        # Quantised tables may move a value past a threshold, and so change how many there are.
        is_alike = given[name].size == wanted.size
        errors = (
            _measure(given[name].reshape(wanted.shape), wanted) if is_alike else np.array(np.inf)
        )
        largest, mean = errors.max(initial=0), errors.sum() / max(errors.size, 1)
        reports.append(
            OutputReport(name=name, largest_error=float(largest), mean_error=float(mean))
        )
    return reports
