"""Times recwire beside PyTorch, FBGEMM and the limit that memory sets, in one process.

Exits with 1 if their outputs differ, or if a target is missed.
"""

import argparse
import sys
from pathlib import Path

import torch

from bench.lookup.chart import make_chart
from bench.lookup.extras import EXTRAS
from bench.lookup.lookups import measure_lookups
from bench.lookup.pages import restart_on_huge_pages
from bench.lookup.report import describe_machine, print_lookups
from bench.lookup.setting import Setting, positive
from bench.lookup.sparse_modules import SPARSE_MODULES
from bench.lookup.targets import judge_lookups
from bench.lookup.workloads import TYPES, WORKLOADS


def parse_options() -> argparse.Namespace:
    cases = [*(workload.name for workload in WORKLOADS), *SPARSE_MODULES, *EXTRAS]
    parser = argparse.ArgumentParser(prog="./dev bench lookup", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--cases", nargs="+", choices=cases, default=cases)
    add("--types", nargs="+", choices=TYPES, default=TYPES)
    add("--dims", nargs="+", type=int, choices=(64, 128), default=(64, 128))
    add("--threads", nargs="+", type=positive, default=(1, 2), help="default: 1 2")
    add("--rows", type=positive, default=sys.maxsize, help="the most in a table, to save memory")
    add("--rounds", type=positive, default=5, help="each contender's turns; default: %(default)s")
    add("--huge-pages", action="store_true", help="for every contender, and never unmapped")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the lookups on one thread")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.huge_pages:
        restart_on_huge_pages()

    setting = Setting(options.build, "huge-pages" if options.huge_pages else "map", options.rounds)
    print(describe_machine(setting), "Options: " + " ".join(sys.argv[1:]), sep="\n", flush=True)
    workloads = [w.with_rows_up_to(options.rows) for w in WORKLOADS if w.name in options.cases]
    cells = measure_lookups(setting, workloads, options.types, options.dims, options.threads)
    print_lookups(cells)
    if cells and options.chart and 1 in options.threads:
        options.chart.write_text(make_chart(cells))

    verdicts = list(judge_lookups(cells))
    torch.set_num_threads(1)
    for name, measure in (SPARSE_MODULES | EXTRAS).items():
        if name in options.cases:
            verdicts += measure(setting)

    print("", *verdicts, sep="\n")
    return 0 if all(verdict.is_met for verdict in verdicts) else 1


if __name__ == "__main__":
    with torch.inference_mode():
        sys.exit(main())
