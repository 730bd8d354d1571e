"""A figure beside its target, and the targets of the lookups."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from bench.lookup.lookups import LIMIT, RECWIRE, TWO_THREADS, Cell

OVER_BEST_PEER = {
    "bulk": 1.35,
    "skewed": 1.7,
    "cached": 2,
    "small": 2,
    "one-hot": 2.75,
    "dlrm-2048": 1.6,
}
WORST_CELL = 1.05
OVER_LIMIT = {"bulk": 1.15, "skewed": 1.25, "small": 1.3, "cached": 1.8}
OVER_ONE_THREAD = 1.8

# A run in which a contender has less of its tables on huge pages is not a fair one.
HUGE_SHARE = 0.9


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


def over(contender: str) -> Ratio:
    return lambda cell: cell.seconds[contender] / cell.seconds[RECWIRE]


def over_best_peer(cell: Cell) -> float:
    return over(cell.best_peer)(cell)


def over_limit(cell: Cell) -> float:
    """Where recwire beats the loop, it is the limit itself: that must not excuse other cells."""
    return max(cell.seconds[RECWIRE] / cell.seconds[LIMIT], 1)


def over_one_thread(cell: Cell) -> float:
    return cell.seconds[RECWIRE] / cell.seconds[TWO_THREADS]


def mean(ratio: Ratio, cells: Iterable[Cell]) -> float:
    return statistics.geometric_mean(map(ratio, cells))


def by_workload(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.workload, []).append(cell)
    return groups


def judge_workload(name: str, cells: list[Cell]) -> Iterator[Verdict]:
    if name in OVER_BEST_PEER and (contested := [cell for cell in cells if cell.peers]):
        speed = mean(over_best_peer, contested)
        yield Verdict(f"{name}, over the best peer", speed, OVER_BEST_PEER[name])
    if name in OVER_LIMIT:
        yield Verdict(f"{name}, time over the limit", mean(over_limit, cells), 0, OVER_LIMIT[name])
    if TWO_THREADS in cells[0].seconds:
        yield Verdict(
            f"{name}, two threads over one", mean(over_one_thread, cells), OVER_ONE_THREAD
        )


def name_cell(cell: Cell) -> str:
    return f"{cell.workload}, {cell.dtype}, dim {cell.dim}"


def judge_lookups(cells: Sequence[Cell]) -> Iterator[Verdict]:
    """The targets are for one thread."""
    for name, group in by_workload(cells).items():
        yield from judge_workload(name, group)
    if worst := min((cell for cell in cells if cell.peers), key=over_best_peer, default=None):
        what = f"the worst cell ({name_cell(worst)}), over {worst.best_peer}"
        yield Verdict(what, over_best_peer(worst), WORST_CELL)


def judge_pages(cells: Sequence[Cell]) -> Iterator[Verdict]:
    if least := min(cells, key=lambda cell: cell.huge_share, default=None):
        what = f"the least share of tables on huge pages ({name_cell(least)})"
        yield Verdict(what, least.huge_share, HUGE_SHARE)
