"""Times whole predictions beside eager TorchRec and plain ONNX Runtime, in one process.

Exits with 1 if their scores differ, or if a target is missed.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import torch

from bench.lookup.pages import count_huge_pages, restart_on_huge_pages
from bench.lookup.report import describe_machine
from bench.lookup.setting import Setting, positive
from bench.lookup.timing import median_seconds
from bench.predict.compiled import compile_ahead, compile_in_process
from bench.predict.contenders import EAGER, Contender, Request, Trained, make_requests
from bench.predict.footprint import measure_installed_megabytes, measure_start_up
from bench.predict.models import CASES, Case
from bench.predict.report import Cell, print_footprint, print_speeds

N_CHECKED = 4  # requests, which also warm each contender up
TOLERANCE = 1e-4  # they add in different orders


def parse_options() -> argparse.Namespace:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(prog="./dev bench predict", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--cases", nargs="+", choices=names, default=names)
    add("--batches", nargs="+", type=positive, default=(1, 16, 256), help="default: 1 16 256")
    add("--threads", type=positive, default=1, help="for every contender; default: %(default)s")
    add("--rows", type=positive, default=Case.most_rows, help="the most in a table")
    add("--rounds", type=positive, default=25, help="each contender's turns; default: %(default)s")
    add("--compiled", action="store_true", help="add torch.compile and AOTInductor, which is slow")
    return parser.parse_args()


def time_contenders(
    contenders: dict[str, Contender], requests: list[Request], options: argparse.Namespace
) -> dict[str, float]:
    calls = {name: list(map(prepare, requests)) for name, prepare in contenders.items()}
    for name, theirs in calls.items():
        for expected, call in zip(calls[EAGER][:N_CHECKED], theirs, strict=False):
            scores = call()
            if not torch.allclose(torch.as_tensor(scores), expected(), TOLERANCE, TOLERANCE):
                raise SystemExit(f"{name} disagrees with {EAGER}")
    return median_seconds(calls, options.rounds, options.threads)


@torch.inference_mode()
def measure_case(trained: Trained, folder: Path, options: argparse.Namespace) -> list[Cell]:
    case, contenders, cells = trained.case, trained.open(options.threads), []
    for size in options.batches:
        requests = make_requests(case, size)
        if options.compiled:
            package = folder / f"{size}.pt2"
            contenders["torch.compile"] = compile_in_process(trained.model)
            contenders["AOTInductor"] = compile_ahead(trained.model, requests[0], package)
        cells.append(Cell(case, size, time_contenders(contenders, requests, options)))
    print(f"Measured {case.name}; {count_huge_pages()}", file=sys.stderr)
    return cells


def main() -> int:
    options = parse_options()
    restart_on_huge_pages()
    torch.set_num_threads(options.threads)
    machine = describe_machine(Setting(options.build, options.rounds))
    print(f"{machine}; onnxruntime {version('onnxruntime')}; PyTorch's CUDA {torch.version.cuda}")
    print("Options:", *sys.argv[1:], flush=True)

    cases = [replace(c, most_rows=options.rows) for c in CASES if c.name in options.cases]
    cells: list[Cell] = []
    for case in cases:
        # In the build folder, because /tmp is often not a disk.
        with tempfile.TemporaryDirectory(dir=options.build / "bench") as folder:
            trained = Trained(case, Path(folder))
            cells += measure_case(trained, Path(folder), options)
            if case is cases[-1]:
                starts = measure_start_up(trained, Path(folder))

    print_speeds(cells)
    print_footprint(cases[-1], starts, measure_installed_megabytes(options.build))
    verdicts = [verdict for cell in cells for verdict in cell.judge().values()]
    print("", *verdicts, sep="\n")
    return 0 if all(verdict.is_met for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
