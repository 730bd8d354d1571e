"""The table of lookups."""

import ctypes
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from bench.lookup.lookups import Cell
from bench.lookup.setting import Setting
from bench.lookup.targets import by_workload, mean, over_fbgemm, over_limit, over_pytorch

RATIOS = (over_pytorch, over_fbgemm, over_limit)
HEADING = (
    f"{'':21}{'milliseconds for a batch':^40}{'speed over':^20}{'time over':>10}\n"
    f"{'workload':<11}{'type':<6}{'dim':>4}"
    + "".join(f"{name:>10}" for name in ("recwire", *("PyTorch", "FBGEMM", "limit") * 2))
)


def describe_machine(setting: Setting) -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    kernels = ctypes.string_at(setting.library.new("bench_get_kernel_name")).decode()
    return (
        f"{match[1] if match else platform.machine()}; {kernels} kernels; --load {setting.load}; "
        f"torch {version('torch')}; fbgemm-gpu-cpu {version('fbgemm-gpu-cpu')}"
    )


def format_cell(cell: Cell) -> str:
    seconds = (cell.recwire, cell.pytorch, cell.fbgemm, cell.limit)
    return (
        f"{cell.workload:<11}{cell.dtype:<6}{cell.dim:>4}"
        + "".join(f"{each * 1e3:>10.3f}" for each in seconds)
        + "".join(f"{ratio(cell):>10.2f}" for ratio in RATIOS)
    )


def print_lookups(cells: Sequence[Cell]) -> None:
    for n_threads in dict.fromkeys(cell.n_threads for cell in cells):
        print(f"\nThreads: {n_threads}\n{HEADING}")
        for name, group in by_workload(cells, n_threads).items():
            print(*map(format_cell, group), sep="\n")
            means = "".join(f"{mean(ratio, group):>10.2f}" for ratio in RATIOS)
            print(f"{name:<11}{'geometric mean':<50}{means}\n")
