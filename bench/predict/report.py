"""The figures as Markdown tables, and their targets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bench.lookup.targets import Verdict
from bench.lookup.timing import Start
from bench.predict.contenders import EAGER, GATHER, RECWIRE
from bench.predict.models import Case


@dataclass(frozen=True)
class Cell:
    case: Case
    batch_size: int
    seconds: Mapping[str, float]  # of each contender's median call

    def over(self, peer: str) -> float:
        return self.seconds[peer] / self.seconds[RECWIRE]

    def judge(self) -> dict[str, Verdict]:
        is_lightest = self.case.size == "small" and self.batch_size == 1
        what = f"{self.case.name}, batch {self.batch_size}, over"
        targets = {EAGER: 3 if is_lightest else 1.3, GATHER: 1}
        return {p: Verdict(f"{what} {p}", self.over(p), least) for p, least in targets.items()}


def print_table(heading: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (heading, *rows)]
    print("", lines[0], "|---" * len(heading) + "|", *lines[1:], sep="\n")


def _list_figures(cell: Cell, peers: Sequence[str]) -> Iterator[object]:
    yield from (cell.case.name, cell.batch_size)
    yield from (f"{cell.seconds[name] * 1e6:,.0f}" for name in (RECWIRE, *peers))
    missed = [peer for peer, verdict in cell.judge().items() if not verdict.is_met]
    yield from (("**{:.2f}**" if p in missed else "{:.2f}").format(cell.over(p)) for p in peers)


def print_speeds(cells: Sequence[Cell]) -> None:
    peers = [name for name in cells[0].seconds if name != RECWIRE]
    heading = ("Model", "Batch", f"{RECWIRE}, µs", *peers, *(f"over {peer}" for peer in peers))
    print_table(heading, (_list_figures(cell, peers) for cell in cells))


def print_footprint(
    case: Case, starts: Mapping[str, Start], installed: Mapping[str, float]
) -> None:
    memory = {"Peak resident, MB": "VmHWM", "Resident": "VmRSS", "Anonymous": "RssAnon"}

    def list_figures(name: str) -> list[str]:
        sizes = (starts[name].megabytes[field] for field in memory.values())
        return [f"{n:,.0f}" for n in (starts[name].seconds * 1e3, *sizes, installed[name])]

    heading = (case.name, "First score, ms", *memory, "Installed")
    print_table(heading, ((name, *list_figures(name)) for name in starts))
