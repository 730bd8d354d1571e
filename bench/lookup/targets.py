"""A figure beside its target, and the targets of the lookups."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from bench.lookup.lookups import Cell

OVER_PYTORCH = {"bulk": 1.35, "skewed": 1.75, "small": 3.0, "one-hot": 3.0, "cached": 1.75}
OVER_LIMIT = {"bulk": 1.25, "skewed": 1.4, "small": 1.3, "one-hot": 1.35}


@dataclass(frozen=True)
class Verdict:
    what: str
    value: float
    at_least: float = 0
    at_most: float = float("inf")

    @property
    def is_met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def __str__(self) -> str:
        target = f"at least {self.at_least:g}" if self.at_least else f"at most {self.at_most:g}"
        return f"{'met:   ' if self.is_met else 'MISSED:'} {self.what}: {self.value:.2f} ({target})"


Ratio = Callable[[Cell], float]


def over_pytorch(cell: Cell) -> float:
    return cell.pytorch / cell.recwire


def over_fbgemm(cell: Cell) -> float:
    return cell.fbgemm / cell.recwire


def over_limit(cell: Cell) -> float:
    """Where recwire beats the loop, it is the limit itself: that must not excuse other cells."""
    return max(cell.recwire / cell.limit, 1)


def over_one_thread(cell: Cell) -> float:
    return cell.recwire_alone / cell.recwire


def mean(ratio: Ratio, cells: Iterable[Cell]) -> float:
    return statistics.geometric_mean(map(ratio, cells))


def by_workload(cells: Sequence[Cell], n_threads: int) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.n_threads == n_threads:
            groups.setdefault(cell.workload, []).append(cell)
    return groups


def judge_workload(name: str, cells: list[Cell]) -> Iterator[Verdict]:
    n_threads = cells[0].n_threads
    case = f"{name}, threads {n_threads}"
    floats = [cell for cell in cells if cell.dtype == "fp32"]

    if name in OVER_PYTORCH:
        yield Verdict(f"{case}, over PyTorch", mean(over_pytorch, cells), OVER_PYTORCH[name])
    if n_threads == 1:  # FBGEMM uses no more
        yield Verdict(f"{case}, over FBGEMM", mean(over_fbgemm, cells), 1.5 if name == "pea" else 1)
    if name in OVER_LIMIT:
        yield Verdict(f"{case}, over the limit", mean(over_limit, cells), at_most=OVER_LIMIT[name])
    if name == "bulk" and floats:
        yield Verdict(f"{case}, fp32 over the limit", mean(over_limit, floats), at_most=1.1)
    if name == "cached" and n_threads == 2:
        yield Verdict(f"{case}, over one thread", mean(over_one_thread, cells), 1.7)
    if name in ("small", "dlrm-16") and n_threads > 1:
        worst = min(map(over_one_thread, cells))
        yield Verdict(f"{case}, over one thread in the worst cell", worst, 1)


def judge_lookups(cells: Sequence[Cell]) -> Iterator[Verdict]:
    for n_threads in dict.fromkeys(cell.n_threads for cell in cells):
        groups = by_workload(cells, n_threads)
        for name, group in groups.items():
            yield from judge_workload(name, group)

    groups = by_workload(cells, 1)
    if means := [mean(over_fbgemm, group) for name, group in groups.items() if name != "pea"]:
        yield Verdict("all but pea, threads 1, over FBGEMM", statistics.geometric_mean(means), 1.3)
