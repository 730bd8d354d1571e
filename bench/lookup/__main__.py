"""Times recwire beside its peers and the limit that memory sets, with everyone on huge pages.

Exits with 1 if their outputs differ, or if a target is missed.
"""

import argparse
import platform
import sys
from pathlib import Path

import torch

from bench.lookup.chart import make_chart
from bench.lookup.extras import EXTRAS
from bench.lookup.lookups import Plan, measure_lookups
from bench.lookup.pages import restart_on_huge_pages
from bench.lookup.peers import PEERS
from bench.lookup.report import (
    describe_machine,
    describe_peers,
    get_kernel_set,
    print_cells,
    print_summary,
)
from bench.lookup.setting import Setting, positive
from bench.lookup.sparse_modules import SPARSE_MODULES
from bench.lookup.targets import Verdict, judge_lookups, judge_pages
from bench.lookup.workloads import DIMS, TYPES, WORKLOADS

# torch.compile takes long to compile, and checks more on each call than it saves.
LEFT_OUT = ("torch.compile", *(() if platform.machine() == "x86_64" else ("zentorch",)))
DEFAULT_PEERS = [peer for peer in PEERS if peer not in LEFT_OUT]


def parse_options() -> argparse.Namespace:
    cases = [*(workload.name for workload in WORKLOADS), *SPARSE_MODULES, *EXTRAS]
    parser = argparse.ArgumentParser(prog="./dev bench lookup", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--fbgemm-python", type=Path, required=True, help=argparse.SUPPRESS)
    add("--cases", nargs="+", choices=cases, default=cases)
    add("--types", nargs="+", choices=TYPES, default=TYPES)
    add("--dims", nargs="+", type=int, choices=DIMS, default=DIMS)
    add(
        "--peers", nargs="*", choices=PEERS, default=DEFAULT_PEERS, help="give none for a quick run"
    )
    add("--kernels", nargs="*", metavar="SET", help="to time too; default: avx2 beside avx512")
    add("--threads", type=positive, default=1, help="for all in the lookups; targets are for 1")
    add("--rows", type=positive, default=sys.maxsize, help="the most in a table, to save memory")
    add("--no-padding", action="store_true", help="of short rows, in recwire and FBGEMM")
    add("--rounds", type=positive, default=5, help="each contender's turns; default: %(default)s")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the speed over the best peer")
    return parser.parse_args()


def run_lookups(setting: Setting, options: argparse.Namespace) -> list[Verdict]:
    workloads = [w.with_rows_up_to(options.rows) for w in WORKLOADS if w.name in options.cases]
    if not workloads:
        return []

    usual_sets = ["avx2"] if get_kernel_set(setting) == "avx512" else []
    plan = Plan(setting, options.peers, usual_sets if options.kernels is None else options.kernels)
    print(describe_peers(plan))
    torch.set_num_threads(setting.n_threads)
    cells = print_cells(plan, measure_lookups(plan, workloads, options.types, options.dims))
    print_summary(plan, cells)
    if options.chart and any(cell.peers for cell in cells):
        options.chart.write_text(make_chart(cells))
    return [*(judge_lookups(cells) if setting.n_threads == 1 else ()), *judge_pages(cells)]


def main() -> int:
    options = parse_options()
    restart_on_huge_pages()
    setting = Setting(options.build, options.rounds, options.threads, options.fbgemm_python)
    setting.pads_rows = not options.no_padding
    print(describe_machine(setting), "Options: " + " ".join(sys.argv[1:]), sep="\n", flush=True)
    verdicts = run_lookups(setting, options)

    torch.set_num_threads(1)
    setting = setting.on_one_thread()
    for name, measure in (SPARSE_MODULES | EXTRAS).items():
        if name in options.cases:
            setting.release_memory()
            verdicts += measure(setting)

    print("", *verdicts, sep="\n")
    return 0 if all(verdict.is_met for verdict in verdicts) else 1


if __name__ == "__main__":
    with torch.inference_mode():
        sys.exit(main())
