"""Measures each workload: recwire, PyTorch, FBGEMM and the limit, in turns."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import torch

from bench.lookup.fbgemm import Fbgemm
from bench.lookup.native import Limit, Recwire
from bench.lookup.pages import count_huge_pages
from bench.lookup.pytorch import PyTorch
from bench.lookup.setting import Setting
from bench.lookup.timing import Call, check_agreement, median_seconds
from bench.lookup.workloads import Workload, make_batches, make_weights


@dataclass(frozen=True)
class Cell:
    """Median seconds for a batch."""

    workload: str
    dtype: str
    dim: int
    n_threads: int
    recwire: float
    recwire_alone: float  # on one thread, timed in the same turns
    pytorch: float
    fbgemm: float
    limit: float


@dataclass(frozen=True)
class Contest:
    setting: Setting
    dtype: str
    recwire: Recwire
    pytorch: PyTorch
    fbgemm: Fbgemm

    def _check(self, calls: dict[str, list[Call]], workload: Workload) -> None:
        # The sums are exact in fp32, but PyTorch rounds those of fp16 rows to fp16.
        rounding = torch.float16 if self.dtype == "fp16" else torch.float32
        case = f"on {workload.name}, {self.dtype}"
        check_agreement(calls["recwire"], calls["pytorch"], f"PyTorch {case}", rounding)
        check_agreement(calls["recwire"], calls["fbgemm"], f"FBGEMM {case}")

    def measure(self, workload: Workload, n_threads: int) -> Cell:
        torch.set_num_threads(n_threads)
        batches, recwire = make_batches(workload), self.recwire
        with (
            recwire.context(n_threads) as context,
            recwire.context(1) as lone_context,
            closing(Limit(recwire, n_threads)) as limit,
        ):
            calls = {
                "recwire": [recwire.prepare(context, batch) for batch in batches],
                "pytorch": [self.pytorch.prepare(batch) for batch in batches],
                "fbgemm": [self.fbgemm.prepare(batch) for batch in batches],
            }
            self._check(calls, workload)
            calls["limit"] = limit.prepare_fastest(batches)
            if n_threads > 1:
                calls["recwire_alone"] = [recwire.prepare(lone_context, each) for each in batches]
            seconds = median_seconds(calls, self.setting.n_rounds, n_threads)
        seconds.setdefault("recwire_alone", seconds["recwire"])
        return Cell(workload.name, self.dtype, recwire.dim, n_threads, **seconds)


def measure_model(
    setting: Setting, workloads: Sequence[Workload], dtype: str, dim: int, threads: Sequence[int]
) -> Iterator[Cell]:
    model = workloads[0].model
    weights = make_weights(model, dim)
    with setting.export_and_open(model, weights, dtype) as recwire:
        fbgemm = Fbgemm(model, weights, dtype)
        contest = Contest(setting, dtype, recwire, PyTorch(model, fbgemm.weights, dtype), fbgemm)
        for workload, n_threads in itertools.product(workloads, threads):
            yield contest.measure(workload, n_threads)
        names = ", ".join(workload.name for workload in workloads)
        print(f"Measured {names} in {dtype} at dim {dim}; {count_huge_pages()}", file=sys.stderr)


def measure_lookups(
    setting: Setting,
    workloads: Sequence[Workload],
    types: Sequence[str],
    dims: Sequence[int],
    threads: Sequence[int],
) -> list[Cell]:
    cells: list[Cell] = []
    for _, same_model in itertools.groupby(workloads, lambda workload: workload.model):
        group = list(same_model)
        for dtype, dim in itertools.product(types, dims):
            if group[0].only_dim in (None, dim):
                cells += measure_model(setting, group, dtype, dim, threads)
    return cells
