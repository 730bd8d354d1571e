"""Preparing a model for several processes: a server and its clients, or ranks."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from . import _native
from ._config import Config, read_small_file
from ._model import Model, load_on_meta
from ._options import Progress, StrPath, choose

Sharding: TypeAlias = Literal["auto", "table", "row", "column"]
_SHARDINGS = ("auto", "table", "row", "column")  # as RwSharding numbers them, from -1
ExpectedIds: TypeAlias = float | Mapping[str | None, float] | Mapping[str, float]


def split(
    path: StrPath,
    *,
    compute: StrPath,
    remote: StrPath,
    plan: PlanReport | Mapping[str, Any] | StrPath | None = None,
    progress: Progress | None = None,
) -> None:
    """Cuts a model file into a small compute part and a remote part that holds the tables.

    `recwire serve` serves the remote part, and `open(compute, remote="HOST:PORT")` runs the model.
    With a `plan`, or its path, there is a remote part for each rank: "remote.rwm" gives
    "remote-0.rwm" and so on. No file appears until all are written. `progress` is as for `export`.

    Raises what `open` does; InvalidError too if `path` is a part already, or if two of the paths
    name one file; and FileError if a part cannot be written, or would replace another kind of file.
    """
    given = plan.plan if isinstance(plan, PlanReport) else plan
    encoded = None if given is None else _encode_plan(given)
    _native.split(os.fsencode(path), os.fsencode(compute), os.fsencode(remote), encoded, progress)


@dataclass(frozen=True, kw_only=True)
class PlanReport:
    """What `plan` made or checked."""

    plan: dict[str, Any]
    """What a plan file holds."""
    ranks: list[dict[str, Any]]
    """Each rank's `shards` and `bytes`, and the `lookups` and `bytes_read` of a sample."""


def plan(
    model: Model | Config,
    ranks: int | None = None,
    *,
    memory: int | None = None,
    sharding: Sharding = "auto",
    ids: ExpectedIds | None = None,
    output: StrPath | None = None,
    check: Mapping[str, Any] | StrPath | None = None,
) -> PlanReport:
    """Spreads the tables of a model, a config or a model file over ranks. It reads no weights.

    Args:
        memory: the most bytes of weights on a rank.
        sharding: how to cut every table; "auto" chooses for each.
        ids: how many a sample is expected to have of each feature. A dict gives that by feature,
            and by None for the rest.
        output: where to write the plan, for `split` or MPI. It replaces only another plan.
        check: a plan, or its path, to check and describe instead. It takes no other option.

    Raises what `infer_shapes` does; LimitError too if the tables do not fit, MalformedError,
    InvalidError or NotFoundError for a bad plan, and FileError if `output` cannot be written.
    """
    if check is None:
        if ranks is None:
            raise ValueError("say how many ranks there are with ranks=")
        expected = ids.items() if isinstance(ids, Mapping) else [] if ids is None else [(None, ids)]
        plan_json, ranks_json = _native.plan_shards(
            load_on_meta(model),
            _check_positive("ranks", ranks),
            0 if memory is None else _check_positive("memory", memory),
            choose("sharding", sharding, _SHARDINGS) - 1,
            tuple(expected),
            None if output is None else os.fsencode(output),
        )
    elif sharding != "auto" or any(each is not None for each in (ranks, memory, ids, output)):
        raise ValueError("check= takes everything from the plan, and so no other option")
    else:
        plan_json, ranks_json = _native.check_plan(load_on_meta(model), _encode_plan(check))
    return PlanReport(plan=json.loads(plan_json), ranks=list(map(json.loads, ranks_json)))


def _encode_plan(plan: Mapping[str, Any] | StrPath) -> bytes:
    return json.dumps(dict(plan)).encode() if isinstance(plan, Mapping) else read_small_file(plan)


def _check_positive(option: str, value: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{option} is an integer, not {value!r}")
    if value < 1:
        raise ValueError(f"{option} is {value}, but must be at least 1")
    return operator.index(value)
