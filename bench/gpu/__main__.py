"""Measures lookups and permutation on cuda:0, beside PyTorch and a plain copy.

Exits with 1 if a target is missed. A rehearsal takes every step on the driver's double and on
PyTorch's CPU, with tiny inputs, and prints no figure.
"""

import argparse
import dataclasses
import itertools
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_void_p
from pathlib import Path

import torch

from bench.gpu.native import Native, Repeat
from bench.gpu.report import Result, format_heading, format_result, judge
from bench.lookup.pytorch import PyTorch
from bench.lookup.timing import Call
from bench.lookup.workloads import (
    LARGE,
    N_TABLES,
    UNIFORM_WORKLOADS,
    Batch,
    Weights,
    Workload,
    make_batches,
)

CASES = (("fp32", 128), ("fp32", 64), ("fp16", 128), ("fp16", 64), ("int8", 128), ("int4", 128))
VALUE_BITS = {"fp32": 32, "fp16": 16, "int8": 8, "int4": 4}


@dataclasses.dataclass(frozen=True)
class Scale:
    device: str  # PyTorch's
    n_rows: int
    max_batch: int
    max_batches: int
    permuted_rows: int  # far more than a GPU's cache holds
    n_turns: int
    turn_seconds: float


MEASUREMENT = Scale("cuda:0", 500_000, 2048, 256, 65_536, 5, 0.02)
REHEARSAL = Scale("cpu", 50, 4, 2, 4, 1, 0.0)


def count_bytes(batch: Batch, dtype: str, dim: int) -> int:
    """Each distinct row counts once, so that hits in a cache cannot pass for bandwidth."""
    row_bytes = dim * VALUE_BITS[dtype] // 8 + (4 if dtype.startswith("int") else 0)
    n_rows = sum(len(ids.unique()) for ids in batch.ids_by_table())
    return int(n_rows * row_bytes + batch.ids.numel() * 8 + batch.lengths.numel() * (8 + dim * 4))


class Benchmark:
    def __init__(self, native: Native, scale: Scale) -> None:
        self.native, self.scale = native, scale

    def in_turn(self, calls: list[Call]) -> Repeat:
        def repeat(count: int) -> None:
            for call in itertools.islice(itertools.cycle(calls), count):
                call()
            if self.scale.device != "cpu":
                torch.cuda.synchronize()

        return repeat

    def median_seconds(self, *contenders: Repeat) -> list[float]:
        """Each one's time for a call. They take turns, so that drift touches all alike."""

        def seconds_per_call(repeat: Repeat, count: int) -> float:
            start = time.perf_counter()
            repeat(count)
            return (time.perf_counter() - start) / count

        for repeat in contenders:
            repeat(2)
        counts = [int(self.scale.turn_seconds / seconds_per_call(r, 4)) + 2 for r in contenders]
        turns = [
            [seconds_per_call(*pair) for pair in zip(contenders, counts, strict=True)]
            for _ in range(self.scale.n_turns)
        ]
        return [statistics.median(samples) for samples in zip(*turns, strict=True)]

    def copy_bandwidth(self) -> float:
        source = torch.rand(self.scale.permuted_rows, N_TABLES * 128, device=self.scale.device)
        target = torch.empty_like(source)
        (seconds,) = self.median_seconds(self.in_turn([lambda: [target.copy_(source)]]))
        return float(2 * source.numel() * source.element_size() / seconds)

    def permute(self, dim: int = 128) -> Result:
        values = torch.rand(self.scale.permuted_rows, N_TABLES * dim)
        order = torch.randperm(N_TABLES, generator=torch.Generator().manual_seed(0))
        blocks = values.to(self.scale.device).split(dim, dim=1)
        taken = [blocks[block] for block in order.tolist()]

        with ExitStack() as owner:
            source, output = (self.native.new_matrix(owner, values) for _ in range(2))
            ours, theirs = self.median_seconds(
                self.native.prepare_permute(source, order, dim, output),
                self.in_turn([lambda: [torch.cat(taken, dim=1)]]),
            )
            if not torch.equal(self.native.read_matrix(output, values), torch.cat(taken, 1).cpu()):
                raise SystemExit("recwire and PyTorch disagree on a permutation")
        return Result("permute", "fp32", dim, 2 * values.numel() * 4, ours, theirs)

    def lookup(
        self, model: c_void_p, peer: PyTorch, workload: Workload, dtype: str, dim: int
    ) -> Result:
        scale = self.scale
        workload = dataclasses.replace(
            workload.with_rows_up_to(scale.n_rows),
            batch_size=min(workload.batch_size, scale.max_batch),
        )
        batches = make_batches(workload)[: scale.max_batches]
        calls = [
            peer.prepare(Batch(each.ids.to(scale.device), each.lengths.to(scale.device)))
            for each in batches
        ]
        expected = calls[0]()[0].cpu()

        with ExitStack() as owner:
            output = self.native.new_matrix(owner, torch.zeros_like(expected))
            forward = self.native.prepare_forward(owner, model, batches, output)
            forward(1)
            # PyTorch rounds the sums of fp16 rows to fp16.
            if not torch.allclose(self.native.read_matrix(output, expected), expected, 2e-3, 2e-3):
                raise SystemExit(f"recwire and PyTorch disagree on {workload.name}, {dtype}")
            ours, theirs = self.median_seconds(forward, self.in_turn(calls))

        # For quantised tables PyTorch holds floats: a check, but no fair rival.
        rival = None if dtype.startswith("int") else theirs
        return Result(workload.name, dtype, dim, count_bytes(batches[0], dtype, dim), ours, rival)

    def lookups(self, dtype: str, dim: int) -> Iterator[Result]:
        with ExitStack() as owner:
            model = self.native.new_model(owner, dtype, self.scale.n_rows, dim)
            room = torch.empty(self.scale.n_rows, dim)
            tables = [
                self.native.read_table(model, table, room).to(self.scale.device, copy=True)
                for table in range(N_TABLES)
            ]
            peer = PyTorch(LARGE, Weights(tables, []), "fp16" if dtype == "fp16" else "fp32")
            for workload in UNIFORM_WORKLOADS:
                yield self.lookup(model, peer, workload, dtype, dim)

    def run(self) -> Iterator[Result]:
        yield self.permute()
        for dtype, dim in CASES:
            yield from self.lookups(dtype, dim)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shim", type=Path, required=True)
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_args()

    native = Native(options.shim)
    name, is_real = native.gpu_name(), not options.rehearse
    if is_real and not (torch.cuda.is_available() and torch.cuda.get_device_name(0) == name):
        raise SystemExit(f"PyTorch does not see the GPU '{name}', so nothing is measured")

    benchmark = Benchmark(native, MEASUREMENT if is_real else REHEARSAL)
    bandwidth = benchmark.copy_bandwidth()
    print(f"{name}; PyTorch {torch.__version__}")
    show = print if is_real else lambda *_, **__: None
    show(format_heading(bandwidth))

    results = []
    for result in benchmark.run():
        results.append(result)
        show(format_result(result, bandwidth), flush=True)
    verdicts = judge(results, bandwidth)
    for line, is_met in verdicts:
        show("met:   " if is_met else "MISSED:", line)

    if is_real:
        return 0 if all(is_met for _, is_met in verdicts) else 1
    print(f"Rehearsed {len(results)} cases, and each agrees with PyTorch. Nothing is measured.")
    return 0


if __name__ == "__main__":
    with torch.inference_mode():
        raise SystemExit(main())
