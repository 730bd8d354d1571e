"""The tables of lookups, in Markdown."""

import ctypes
import platform
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from bench.lookup.lookups import LIMIT, RECWIRE, TWO_THREADS, Cell, Plan
from bench.lookup.peers import FBGEMM
from bench.lookup.setting import Setting
from bench.lookup.targets import (
    OVER_BEST_PEER,
    OVER_LIMIT,
    Ratio,
    by_workload,
    mean,
    over,
    over_best_peer,
    over_limit,
    over_one_thread,
)

ABSENT = "-"


def get_kernel_set(setting: Setting) -> str:
    return ctypes.string_at(setting.library.new("bench_get_kernel_name")).decode()


def describe_machine(setting: Setting) -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{match[1] if match else platform.machine()}; {get_kernel_set(setting)} kernels; "
        f"--load {setting.load}; torch {version('torch')}"
    )


def describe_peers(plan: Plan) -> str:
    packages = {"zentorch": "zentorch", "OpenVINO": "openvino"}
    words = [
        f"{name} {version(packages.get(name, 'torch'))}" for name in plan.peers if name != FBGEMM
    ]
    if FBGEMM in plan.peers:
        ask = partial(plan.setting.sidecar.run, version)
        words.append(f"{FBGEMM} {ask('fbgemm-gpu-cpu')} on torch {ask('torch')}")
    return f"Peers: {'; '.join(words) or 'none'}. Threads: {plan.setting.n_threads}."


def format_row(texts: Iterable[object], heading: Sequence[str]) -> str:
    pairs = zip(texts, heading, strict=True)
    return "| " + " | ".join(f"{text!s:>{max(len(name), 6)}}" for text, name in pairs) + " |"


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n", format_row(heading, heading), "|---" * len(heading) + "|", sep="\n")
    for row in rows:
        print(format_row(row, heading), flush=True)


def format_mean(ratio: Ratio, cells: Iterable[Cell]) -> str:
    chosen = list(cells)
    return f"{mean(ratio, chosen):.2f}" if chosen else ABSENT


def print_cells(plan: Plan, cells: Iterable[Cell]) -> list[Cell]:
    """Prints each as it is measured, and gives them all."""
    names = [RECWIRE, *plan.kernel_sets, TWO_THREADS, *plan.peers, LIMIT]
    measured: list[Cell] = []

    def make_row(cell: Cell) -> list[object]:
        measured.append(cell)
        times = (f"{cell.seconds[n] * 1e3:.3f}" if n in cell.seconds else ABSENT for n in names)
        best = (cell.best_peer, f"{over_best_peer(cell):.2f}") if cell.peers else (ABSENT, ABSENT)
        limit = f"{cell.seconds[RECWIRE] / cell.seconds[LIMIT]:.2f}"
        return [cell.workload, cell.dtype, cell.dim, *times, *best, limit, f"{cell.huge_share:.0%}"]

    ratios = ("best peer", "speed over it", "time over limit", "huge pages")
    heading = (" workload", "type", "dim", *names, *ratios)
    print_table("Milliseconds for a batch", heading, map(make_row, cells))
    return measured


def print_speeds(plan: Plan, groups: dict[str, list[Cell]]) -> None:
    def make_row(name: str, cells: list[Cell]) -> list[object]:
        wins = Counter(cell.best_peer for cell in cells).most_common()
        return [
            name,
            OVER_BEST_PEER.get(name, ""),
            format_mean(over_best_peer, cells),
            f"{min(map(over_best_peer, cells)):.2f}",
            *(format_mean(over(p), (c for c in cells if p in c.peers)) for p in plan.peers),
            ", ".join(f"{peer} {count}" for peer, count in wins),
        ]

    heading = (" workload", "target", "best peer", "worst cell", *plan.peers, "best in how many")
    title = "recwire's speed over the best peer's in each cell, and over each peer's in its cells"
    print_table(title, heading, (make_row(*group) for group in groups.items()))


def print_breakdown(title: str, ratio: Ratio, groups: dict[str, list[Cell]]) -> None:
    cells = [cell for group in groups.values() for cell in group]
    types, dims = list(dict.fromkeys(c.dtype for c in cells)), sorted({c.dim for c in cells})
    rows = (
        [
            name,
            *(format_mean(ratio, (c for c in group if c.dtype == dtype)) for dtype in types),
            *(format_mean(ratio, (c for c in group if c.dim == dim)) for dim in dims),
        ]
        for name, group in groups.items()
    )
    print_table(title, (" workload", *types, *(f"dim {dim}" for dim in dims)), rows)


def print_limits(plan: Plan, groups: dict[str, list[Cell]]) -> None:
    rows = (
        [
            name,
            OVER_LIMIT.get(name, ""),
            format_mean(over_limit, cells),
            format_mean(over_one_thread, (c for c in cells if TWO_THREADS in c.seconds)),
            *(format_mean(over(each), cells) for each in plan.kernel_sets),
        ]
        for name, cells in groups.items()
    )
    sets = (f"speed over {each}" for each in plan.kernel_sets)
    heading = (" workload", "target", "time over limit", "2 threads over 1", *sets)
    print_table("recwire beside the limit, and beside itself", heading, rows)


def print_summary(plan: Plan, cells: Sequence[Cell]) -> None:
    """Each ratio is a geometric mean over types and dims."""
    if contested := by_workload([cell for cell in cells if cell.peers]):
        print_speeds(plan, contested)
        print_breakdown("recwire's speed over the best peer's", over_best_peer, contested)
    print_limits(plan, by_workload(cells))
    print_breakdown("recwire's time over the limit's", over_limit, by_workload(cells))
    print(
        f"\nLoading took {plan.seconds_loading:.0f} s, checking and tuning the limit "
        f"{plan.seconds_preparing:.0f} s, and timing {plan.seconds_timing:.0f} s.\n",
        flush=True,
    )
