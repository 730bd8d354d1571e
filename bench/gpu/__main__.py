"""Measures lookups and permutation on cuda:0, and adds each result to a journal.

It takes up where the journal stops. On the driver's double it rehearses: it takes every step with
tiny inputs, and measures nothing.
"""

import argparse
import gc
import os
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path

import torch

from bench.gpu import journal, plan, targets
from bench.gpu.copies import Copy, Permutation
from bench.gpu.driver import Double, Driver, Gpu
from bench.gpu.journal import Entry, Journal
from bench.gpu.lookups import Lookups
from bench.gpu.models import Loaded, load_in_turn
from bench.gpu.native import Native
from bench.gpu.trials import Contender, Runner
from bench.lookup.workloads import Workload, make_batches

# The bytes that one call must move, and who is to make it.
Field = tuple[int, list[Contender]]


class Benchmark:
    def __init__(self, gpu: Gpu, folder: Path, results: Journal, deadline: float) -> None:
        self._gpu, self._journal, self._deadline = gpu, results, deadline
        self._native, self._fatbin = Native(folder / "gpu-bench.so"), folder / "gather.fatbin"
        self._scale = plan.REHEARSAL if gpu.driver.is_double else plan.MEASUREMENT
        self._runner = Runner(gpu, results, self._scale.seconds)

    def _is_finished(self, workload: str, dtype: str) -> bool:
        return self._journal.find(Entry(workload, dtype, journal.FINISHED)) is not None

    def _keep_time(self) -> None:
        if time.time() > self._deadline:
            raise TimeoutError("the time for the benchmark is up")

    def _run_cell(self, workload: str, dtype: str, set_up: Callable[[], Field]) -> None:
        if self._is_finished(workload, dtype):
            return
        cell = Entry(workload, dtype, journal.SETUP)
        contenders: list[Contender] = []

        def action() -> Entry:
            n_bytes, contenders[:] = set_up()
            return replace(cell, n_bytes=n_bytes)

        self._keep_time()
        self._runner.attempt(cell, action, self._scale.setup_patience)
        for contender in contenders:
            self._keep_time()
            self._runner.time(cell, contender, self._scale.patience)
        self._journal.add(replace(cell, contender=journal.FINISHED))

    def _set_up_copies(self, kind: type[Copy] | type[Permutation]) -> Field:
        copies = kind(self._gpu, self._native, self._scale.n_copied_rows)
        return copies.n_bytes, list(copies.list_contenders())

    def _set_up_lookups(self, loaded: Loaded, workload: Workload) -> Field:
        lookups = Lookups(
            self._gpu, self._native, loaded, make_batches(workload, self._scale.max_batches)
        )
        contenders = [
            *lookups.list_ours(workload.name in targets.SMALL),
            *lookups.list_limits(self._fatbin),
            *(
                lookups.list_rivals(partial(self._scale.choose, workload.name))
                if workload.name in targets.WORKLOADS
                else ()
            ),
        ]
        return lookups.n_bytes, contenders

    def run(self) -> None:
        groups = [
            group
            for group in plan.list_groups(self._scale)
            if not all(self._is_finished(each.name, group.dtype) for each in group.workloads)
        ]
        models = load_in_turn(self._native, self._gpu.device, groups)
        self._run_cell(*targets.COPY, partial(self._set_up_copies, Copy))
        self._run_cell(*targets.PERMUTATION, partial(self._set_up_copies, Permutation))
        for loaded in models:
            # What PyTorch keeps for reuse, the next model cannot have.
            gc.collect()
            torch.cuda.empty_cache()
            for workload in loaded.group.workloads:
                set_up = partial(self._set_up_lookups, loaded, workload)
                self._run_cell(workload.name, loaded.group.dtype, set_up)


def describe(driver: Driver) -> str:
    if driver.is_double:
        return journal.REHEARSAL
    triton = next((each.version for each in metadata.distributions(name="triton")), "missing")
    return f"{driver.gpu_name()}, with PyTorch {torch.__version__} and Triton {triton}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds gpu-bench.so and gather.fatbin")
    parser.add_argument("journal", type=Path)
    parser.add_argument("--until", type=float, default="inf", help="seconds since 1970")
    options = parser.parse_args()

    driver, results = Driver(), Journal(options.journal)
    if driver.is_double:
        os.environ["TRITON_INTERPRET"] = "1"
    gpu = Double(driver) if driver.is_double else Gpu(driver)
    if not results.entries:
        results.add(Entry("", "", journal.MACHINE, describe(driver)))
    Benchmark(gpu, options.folder, results, options.until).run()


if __name__ == "__main__":
    try:
        main()
    except Exception:
        traceback.print_exc()
        os._exit(1)  # and does not wait for the threads that are making models
