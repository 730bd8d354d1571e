"""Times recwire's pooled lookup beside PyTorch's embedding_bag and cat, in one process.

Exits with 1 if their outputs differ, or if recwire is behind anywhere.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

from bench.lookup.contenders import PyTorch, Shim
from bench.lookup.report import Result, print_report
from bench.lookup.timing import check_agreement, median_seconds
from bench.lookup.workloads import N_TABLES, TYPES, WORKLOADS, Workload, make_batches, make_tables


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def parse_options() -> argparse.Namespace:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(prog="./dev bench lookup", description=__doc__)
    parser.add_argument("--shim", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--workloads", nargs="+", choices=names, default=names)
    parser.add_argument("--types", nargs="+", choices=TYPES, default=TYPES)
    parser.add_argument(
        "--dims", nargs="+", type=int, choices=(16, 32, 64, 128, 256), default=(64, 128)
    )
    parser.add_argument("--threads", nargs="+", type=positive, default=(1, 2), help="default: 1 2")
    parser.add_argument(
        "--rows",
        type=positive,
        default=500_000,
        help="of each table; default: %(default)s, which needs 15 GB of memory and 7 GB of disk",
    )
    parser.add_argument(
        "--rounds", type=positive, default=7, help="each contender's turns; default: %(default)s"
    )
    return parser.parse_args()


def measure_model(
    options: argparse.Namespace, workloads: list[Workload], n_rows: int, dtype: str, dim: int
) -> Iterator[Result]:
    print(f"Measuring {dtype} tables of {n_rows:,} x {dim}", file=sys.stderr)
    shim = Shim(options.shim)
    tables = make_tables(n_rows, dim)

    # In the build folder, because /tmp is often not a disk.
    with tempfile.TemporaryDirectory(dir=options.shim.parent) as folder:
        path = Path(folder, "model.rwm")
        shim.export(tables, dtype, path)
        pytorch = PyTorch(tables, dtype)

        for n_threads, workload in itertools.product(options.threads, workloads):
            torch.set_num_threads(n_threads)
            batches = make_batches(workload, n_rows)
            with shim.open(path, dim, n_threads) as recwire:
                ours = [recwire.prepare(batch) for batch in batches]
                theirs = [pytorch.prepare(batch) for batch in batches]
                check_agreement(ours, theirs, dtype)
                seconds = median_seconds([ours, theirs], options.rounds, n_threads)
            yield Result(workload.name, n_threads, dtype, dim, recwire.kernels, *seconds)


def main() -> int:
    options = parse_options()
    chosen = [workload for workload in WORKLOADS if workload.name in options.workloads]
    by_rows: dict[int, list[Workload]] = {}
    for workload in chosen:
        by_rows.setdefault(workload.n_rows or options.rows, []).append(workload)

    results: list[Result] = []
    with torch.inference_mode():
        for n_rows, dtype, dim in itertools.product(by_rows, options.types, options.dims):
            results += measure_model(options, by_rows[n_rows], n_rows, dtype, dim)

    tables = f"{N_TABLES} tables of {options.rows:,} rows"
    return 0 if print_report(results, [workload.name for workload in chosen], tables) else 1


if __name__ == "__main__":
    sys.exit(main())
