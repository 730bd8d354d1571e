"""The targets, which are set for an H100, and the verdict on each. It needs no PyTorch."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

from bench.gpu import journal
from bench.gpu.journal import Cell, Entry

TYPES = ("fp32", "fp16", "int8", "int4")
WORKLOADS = ("bulk", "one-hot", "skewed", "small", "short", "dlrm-2048", "dlrm-16", "sequences")
NEAR_THE_LIMIT = ("one-hot", "skewed", "dlrm-2048", "sequences")
SMALL = ("small", "dlrm-16")
COPY, PERMUTATION = ("copy", "fp32"), ("permutation", "fp32")


class Results:
    """What was not measured is NaN, and so is every figure that needs it."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)

    def list_timed(self, cell: Cell, *contenders: str) -> list[Entry]:
        """The fastest first."""
        entries = [e for e in self.entries if e.cell == cell and e.contender in contenders]
        return sorted((e for e in entries if not math.isnan(e.seconds)), key=lambda e: e.seconds)

    def seconds(self, cell: Cell, contender: str = journal.RECWIRE) -> float:
        return next((entry.seconds for entry in self.list_timed(cell, contender)), math.nan)

    def bandwidth(self, cell: Cell, contender: str = journal.RECWIRE) -> float:
        setups = (e for e in self.entries if e.cell == cell and e.contender == journal.SETUP)
        return next((e.n_bytes for e in setups), math.nan) / self.seconds(cell, contender)

    def share_of_copy(self, cell: Cell, contender: str = journal.RECWIRE) -> float:
        return self.bandwidth(cell, contender) / self.bandwidth(COPY, journal.COPY)

    def over_limit(self, cell: Cell) -> float:
        return self.seconds(cell) / self.seconds(cell, journal.GATHER)

    def over_pytorch(self, cell: Cell) -> float:
        return self.seconds(cell, journal.PYTORCH) / self.seconds(cell)

    def over_triton(self, cell: Cell) -> float:
        return self.seconds(cell, journal.TRITON) / self.seconds(cell)

    def microseconds_alone(self, cell: Cell) -> float:
        return self.seconds(cell, journal.RECWIRE_ALONE) * 1e6


MET, MISSED, NOT_JUDGED = "met", "MISSED", "NOT JUDGED"


@dataclass(frozen=True)
class Target:
    text: str
    cells: list[Cell]
    figure: Callable[[Results, Cell], float]
    form: str  # of the figure
    is_met: Callable[[float], bool]
    worst: Callable[..., Cell] | None  # min or max; with none, the geometric mean is judged

    def judge(self, results: Results) -> tuple[str, str]:
        """The verdict, and what was found. One cell can miss a target, but only all can meet it."""
        figures = {cell: self.figure(results, cell) for cell in self.cells}
        known = {cell: figure for cell, figure in figures.items() if not math.isnan(figure)}
        if not known:
            return NOT_JUDGED, "nothing"

        if self.worst:
            cell = self.worst(known, key=known.get)
            figure, place = known[cell], " at worst, in {} {}".format(*cell) * (len(figures) > 1)
        else:
            figure, place = statistics.geometric_mean(known.values()), ""
        found = self.form.format(figure) + place
        if len(known) == len(figures):
            return MET if self.is_met(figure) else MISSED, found
        verdict = MISSED if self.worst and not self.is_met(figure) else NOT_JUDGED
        return verdict, f"{found}, from {len(known)} of {len(figures)} cells"


def cells(workloads: Iterable[str], types: Iterable[str] = TYPES) -> list[Cell]:
    return list(product(workloads, types))


TARGETS = (
    Target(
        "Bulk fp32 and fp16 reach 85% of the copy bandwidth",
        cells(["bulk"], ["fp32", "fp16"]),
        *(Results.share_of_copy, "{:.1%}", lambda share: share >= 0.85, min),
    ),
    Target(
        "One-hot, skewed, DLRM-v2 and sequences are within 1.15 times the gather's time",
        cells(NEAR_THE_LIMIT),
        *(Results.over_limit, "{:.3f}", lambda ratio: ratio <= 1.15, max),
    ),
    Target(
        "Lookups are 3 times as fast as PyTorch under a graph, by the geometric mean",
        cells(WORKLOADS),
        *(Results.over_pytorch, "{:.2f}", lambda ratio: ratio >= 3, None),
    ),
    Target(
        "Lookups are faster than the Triton kernel in every cell",
        cells(WORKLOADS),
        *(Results.over_triton, "{:.3f}", lambda ratio: ratio > 1, min),
    ),
    Target(
        "A batch of 16 in a CUDA graph takes under 10 µs",
        cells(SMALL),
        *(Results.microseconds_alone, "{:.2f} µs", lambda time: time < 10, max),
    ),
    Target(
        "A permutation with duplicates reaches 90% of the copy bandwidth",
        [PERMUTATION],
        *(Results.share_of_copy, "{:.1%}", lambda share: share >= 0.9, min),
    ),
)
