"""Comparing a folder's predictions with a live model's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from .._errors import Error, InvalidError
from ._api import OutputReport
from ._arguments import Call
from ._predictor import Predictor

# Shares of an output's largest value. PyTorch and ONNX Runtime add in other orders, and so differ.
_TOLERANCES = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-4}
_LEAST_TOLERANCE = 1e-6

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


def _find_difference(given: Any, expected: Any) -> str | None:
    # A forward that squeezes loses its batch axis on a batch of 1.
    if given.squeeze().shape != expected.squeeze().shape:
        return f"has the shape {list(given.shape)}, not {list(expected.shape)}"
    given = given.reshape(expected.shape)
    if expected.dtype.kind != "f":
        n_wrong = np.count_nonzero(given != expected)
        return f"has {n_wrong} other values" if n_wrong else None
    # A mask's stand-in for minus infinity says nothing of the other values' scale.
    sizes = np.abs(np.nan_to_num(expected, nan=0, posinf=0, neginf=0))
    scale = np.maximum(sizes, sizes[sizes < 1e4].max(initial=0))
    errors = _measure(given, expected)
    is_close = errors <= _TOLERANCES[expected.dtype.name] * scale + _LEAST_TOLERANCE
    return None if is_close.all() else f"is off by {errors.max():.3g}"


def refuse_differences(label: str, given: Outputs, expected: Outputs) -> None:
    for name, tensor in expected.items():
        if why := _find_difference(given[name], _to_numpy(tensor)):
            raise InvalidError(
                f"on {label}, the graph's '{name}' {why}. A graph holds one path through the "
                "forward, so look for a branch on a size, or for state or chance in eval mode"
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
