"""Prints a journal as Markdown. It needs no PyTorch, and the journal need not be complete.

Exits with 1 if a step failed, or a target is not met. A rehearsal has only to take every step.
"""

import argparse
import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from bench.gpu import journal, targets
from bench.gpu.journal import Cell, Entry, Journal
from bench.gpu.targets import Results

OURS = (journal.RECWIRE, journal.VARIANT)
TIMES = (
    *(journal.RECWIRE, journal.GATHER, journal.TRITON, journal.PYTORCH),
    *(journal.RECWIRE_ALONE, journal.RECWIRE_EAGER, journal.PYTORCH_EAGER),
)


def show(figure: float, form: str = ".2f") -> str:
    return "-" if math.isnan(figure) else format(figure, form)


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield ""
    for row in chain([heading, ["---"] * len(heading)], rows):
        yield "| " + " | ".join(text.replace("|", r"\|") for text in row) + " |"


def list_lookups(results: Results) -> list[Cell]:
    """Those that the targets name, and then any others that were reached."""
    reached = (entry.cell for entry in results.entries if entry.contender == journal.SETUP)
    cells = dict.fromkeys([*targets.cells(targets.WORKLOADS), *reached])
    return [cell for cell in cells if cell not in (targets.COPY, targets.PERMUTATION)]


def describe_copies(results: Results) -> Iterator[str]:
    copy = show(results.bandwidth(targets.COPY, journal.COPY) / 1e9, ".0f")
    ours, theirs = (
        show(results.share_of_copy(targets.PERMUTATION, name), ".0%")
        for name in (journal.RECWIRE, journal.PYTORCH)
    )
    yield "\n## Copies"
    heading = (
        "Copy, read and written, in GB/s",
        "Permutation, of that",
        "PyTorch's `cat`, of that",
    )
    yield from table(heading, [(copy, ours, theirs)])


def describe_lookups(results: Results) -> Iterator[str]:
    def describe(cell: Cell) -> list[str]:
        ratios = (results.over_limit, results.over_triton, results.over_pytorch)
        spread = next((e.spread for e in results.list_timed(cell, journal.RECWIRE)), math.nan)
        shares = (results.share_of_copy(cell), spread)
        return [*cell, *(show(ratio(cell)) for ratio in ratios), *(show(x, ".0%") for x in shares)]

    cells = list_lookups(results)
    yield "\n## Lookups\n\nTimes are the median microseconds of a call, at dimension 128."
    yield from table(
        ("Workload", "Type", *TIMES),
        ([*cell, *(show(results.seconds(cell, x) * 1e6, ".1f") for x in TIMES)] for cell in cells),
    )
    ratios = ("Time over the gather's", "Speed over Triton's", "Speed over PyTorch's graph")
    yield from table(("Workload", "Type", *ratios, "Of the copy", "Spread"), map(describe, cells))


def describe_variants(results: Results) -> Iterator[str]:
    cells = list_lookups(results)
    names = list(
        dict.fromkeys(e.setting for e in results.entries if e.cell in cells and e.contender in OURS)
    )
    ratios = {
        cell: {
            e.setting: e.seconds / results.seconds(cell) for e in results.list_timed(cell, *OURS)
        }
        for cell in cells
    }
    # The mean is over the cells in which every variant ran, so that it favours none.
    whole = [
        ratios[cell] for cell in targets.cells(targets.WORKLOADS) if len(ratios[cell]) == len(names)
    ]
    means = {name: statistics.geometric_mean(x[name] for x in whole) for name in names if whole}
    ratios["geometric mean", "all"] = dict(sorted(means.items(), key=lambda item: item[1]))

    yield "\n## Variants of the kernels\n\nEach time is divided by the default's."
    yield from table(
        ("Workload", "Type", *names, "Fastest"),
        (
            [*cell, *(show(row.get(name, math.nan)) for name in names), next(iter(row), "-")]
            for cell, row in ratios.items()
        ),
    )


def describe_failures(failed: Sequence[Entry]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in failed:
        groups.setdefault((entry.contender, entry.failure), []).append(entry)
    yield "\n## Failures"
    yield from table(
        ("Step", "Times", "First in", "Why"),
        (
            [name, str(len(group)), " ".join([*group[0].cell, group[0].setting]).strip(), why]
            for (name, why), group in groups.items()
        ),
    )


def write_report(results: Results) -> tuple[str, bool]:
    """And whether all is well."""
    machine = next((e.setting for e in results.entries if e.contender == journal.MACHINE), "")
    failed = [entry for entry in results.entries if entry.failure]
    verdicts = [(target.text, *target.judge(results)) for target in targets.TARGETS]
    n_agreed = sum(not e.failure and e.contender not in journal.UNTIMED for e in results.entries)

    lines = [f"# {machine or 'The benchmark did not start'}"]
    lines += [f"\nSteps that passed their check: {n_agreed}. Steps that failed: {len(failed)}."]
    lines += table(("Target on an H100", "Verdict", "Found"), verdicts)
    lines += describe_failures(failed) if failed else []
    lines += [*describe_copies(results), *describe_lookups(results), *describe_variants(results)]

    if machine == journal.REHEARSAL:
        finished = {entry.cell for entry in results.entries if entry.contender == journal.FINISHED}
        is_done = finished >= set(list_lookups(results))
    else:
        is_done = all(verdict == targets.MET for _, verdict, _ in verdicts)
    return "\n".join(lines), is_done and not failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("journal", type=Path)
    report, is_well = write_report(Results(Journal(parser.parse_args().journal).entries))
    print(report)
    return 0 if is_well else 1


if __name__ == "__main__":
    raise SystemExit(main())
