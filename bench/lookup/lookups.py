"""Measures each workload: recwire, its peers and the limit, in turns."""

import itertools
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from unittest.mock import patch

import torch

from bench.lookup.native import Limit, Recwire
from bench.lookup.pages import put_on_huge_pages
from bench.lookup.peers import Peer, load_peers
from bench.lookup.setting import Setting
from bench.lookup.timing import Call, Contender, check_agreement, median_seconds
from bench.lookup.workloads import Workload, make_batches, make_weights

RECWIRE, TWO_THREADS, LIMIT = "recwire", "2 threads", "limit"

# The workloads that have a target for a second thread.
SCALED = ("bulk", "cached")


@dataclass(frozen=True)
class Cell:
    workload: str
    dtype: str
    dim: int
    seconds: Mapping[str, float]  # each contender's median for a batch
    peers: Sequence[str]
    huge_share: float  # the least, of any contender's tables

    @property
    def best_peer(self) -> str:
        return min(self.peers, key=self.seconds.__getitem__)


@dataclass
class Plan:
    """What to measure, and where the time has gone."""

    setting: Setting
    peers: Sequence[str]
    kernel_sets: Sequence[str]  # to time beside the one that recwire chooses
    seconds_loading: float = 0
    seconds_preparing: float = 0
    seconds_timing: float = 0


def prepare_recwire(
    stack: ExitStack, plan: Plan, recwire: Recwire, workload: Workload
) -> dict[str, list[Call]]:
    def prepare(n_threads: int, **variables: str) -> list[Call]:
        with patch.dict(os.environ, variables):
            context = stack.enter_context(recwire.context(n_threads))
        return [recwire.prepare(context, batch) for batch in make_batches(workload)]

    n_threads = plan.setting.n_threads
    calls = {RECWIRE: prepare(n_threads)}
    calls |= {name: prepare(n_threads, RECWIRE_CPU_KERNELS=name) for name in plan.kernel_sets}
    if n_threads == 1 and workload.name in SCALED:
        calls[TWO_THREADS] = prepare(2)
    return calls


def time_workload(
    plan: Plan, recwire: Recwire, peers: Mapping[str, Peer], workload: Workload, dtype: str
) -> dict[str, float]:
    began, n_threads = time.perf_counter(), plan.setting.n_threads
    with ExitStack() as stack:
        calls: dict[str, Contender] = {**prepare_recwire(stack, plan, recwire, workload)}
        calls |= {name: stack.enter_context(peer.prepare(workload)) for name, peer in peers.items()}
        for name in list(calls)[1:]:
            # The sums are exact in fp32, but PyTorch rounds those of fp16 rows to fp16.
            rounds = dtype == "fp16" and name in ("PyTorch", "torch.compile")
            what = f"{name} on {workload.name}, {dtype}, dim {recwire.dim}"
            check_agreement(
                calls[RECWIRE], calls[name], what, torch.half if rounds else torch.float
            )

        limit = stack.enter_context(closing(Limit(recwire, n_threads)))
        calls[LIMIT] = limit.prepare_fastest(make_batches(workload))
        ready = time.perf_counter()
        seconds = median_seconds(calls, plan.setting.n_rounds, n_threads)
    plan.seconds_preparing += ready - began
    plan.seconds_timing += time.perf_counter() - ready
    return seconds


def measure_model(
    plan: Plan, workloads: Sequence[Workload], dtype: str, dim: int
) -> Iterator[Cell]:
    began, model = time.perf_counter(), workloads[0].model
    with (
        plan.setting.export_and_open(model, make_weights(model, dim), dtype) as recwire,
        load_peers(plan.setting, plan.peers, recwire, dtype) as peers,
    ):
        recwire.check_tables()
        shares = [put_on_huge_pages(recwire.tables), *(peer.huge_share for peer in peers.values())]
        plan.seconds_loading += time.perf_counter() - began
        for workload in workloads:
            seconds = time_workload(plan, recwire, peers, workload, dtype)
            yield Cell(workload.name, dtype, dim, seconds, list(peers), min(shares))


def measure_lookups(
    plan: Plan, workloads: Sequence[Workload], types: Sequence[str], dims: Sequence[int]
) -> Iterator[Cell]:
    for _, same_model in itertools.groupby(workloads, lambda workload: workload.model):
        group = list(same_model)
        # The largest tables go first, while the heap is still small.
        for dim, dtype in itertools.product(sorted(dims, reverse=True), types):
            if group[0].only_dim in (None, dim):
                yield from measure_model(plan, group, dtype, dim)
                plan.setting.release_memory()  # a peer's tables must go before the next ones come
        make_batches.cache_clear()
