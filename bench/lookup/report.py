"""The table of results, and the verdict."""

import platform
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

import torch


@dataclass(frozen=True)
class Result:
    workload: str
    n_threads: int
    dtype: str
    dim: int
    kernels: str
    recwire_seconds: float
    pytorch_seconds: float

    @property
    def speedup(self) -> float:
        return self.pytorch_seconds / self.recwire_seconds


def processor_name() -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def format_line(label: str, results: list[Result]) -> str:
    """A line of the table, with three columns for each number of threads."""
    return f"{label:<24}" + "".join(
        f"{each.recwire_seconds * 1e3:>13.3f}{each.pytorch_seconds * 1e3:>10.3f}"
        f"{each.speedup:>7.2f}"
        for each in results
    )


def print_workload(workload: str, results: list[Result], thread_counts: list[int]) -> None:
    print()
    for dtype, dim in dict.fromkeys((each.dtype, each.dim) for each in results):
        cells = [each for each in results if (each.dtype, each.dim) == (dtype, dim)]
        print(format_line(f"{workload:<9}{dtype:<6}{dim:>4}", cells))

    means = (
        statistics.geometric_mean(each.speedup for each in results if each.n_threads == count)
        for count in thread_counts
    )
    print(f"{workload:<9}{'geometric mean':<15}" + "".join(f"{mean:>30.2f}" for mean in means))


def print_report(results: list[Result], workloads: list[str], tables: str) -> bool:
    """Returns whether recwire was ahead in every cell."""
    thread_counts = list(dict.fromkeys(each.n_threads for each in results))

    print(f"{processor_name()}; {results[0].kernels} kernels; PyTorch {torch.__version__}")
    print(f"{tables}; median milliseconds for a batch; ratio = PyTorch / recwire")
    print("recwire writes into the caller's buffer, and PyTorch allocates its outputs.\n")
    print(" " * 24 + "".join(f"{f'threads: {count}':>30}" for count in thread_counts))
    columns = f"{'recwire':>13}{'PyTorch':>10}{'ratio':>7}"
    print(f"{'workload':<9}{'type':<6}{'dim':>4}".ljust(24) + columns * len(thread_counts))
    for workload in workloads:
        cells = [each for each in results if each.workload == workload]
        print_workload(workload, cells, thread_counts)

    behind = [each for each in results if each.speedup <= 1]
    print(f"\nrecwire is ahead in {len(results) - len(behind)} of {len(results)} cells.")
    for each in behind:
        print(f"Behind: {each.workload}, {each.dtype}, dim {each.dim}, threads: {each.n_threads}")
    return not behind
