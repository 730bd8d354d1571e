"""The arguments that several calls share, in the forms that the extension takes."""

import json
import numbers
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _native

StrPath: TypeAlias = str | os.PathLike[str]
MaxIds: TypeAlias = int | Mapping[str | None, int] | Mapping[str, int]
Progress: TypeAlias = Callable[[int, int], object]


def choose(option: str, value: str, choices: Sequence[str]) -> int:
    """The place of `value` among `choices`, in any case."""
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{option} is {value!r}, but must be one of: {', '.join(choices)}")
    return choices.index(value.lower())


def name_device(device: object) -> str | None:
    return None if device is None else str(device)


_LEAST_GPU_TABLE_BYTES = 256


def encode_gpu_memory(gpu_memory: float | None) -> int:
    """The library takes 0 as its default, and no table fits in one byte either."""
    if gpu_memory is None:
        return 0
    if isinstance(gpu_memory, bool) or not isinstance(gpu_memory, numbers.Real):
        raise TypeError(f"gpu_memory is a number of bytes, such as 40e9, not {gpu_memory!r}")
    # Whoever gives 40 or 0.9 means gigabytes or a share, and would get a slow model unawares.
    if gpu_memory != 0 and not _LEAST_GPU_TABLE_BYTES <= gpu_memory < 2**63:
        raise ValueError(
            f"gpu_memory counts bytes, and cannot be {gpu_memory}; give 40e9 for 40 GB, "
            "or 0 to keep every table in host memory"
        )
    return max(int(gpu_memory), 1)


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
