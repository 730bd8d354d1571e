"""Planning time, each rank's memory beside its share, and forward time beside the whole model's."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import dlrm
from bench.sharding.planning import EXPECTED_IDS, output_of, say_if_met, time_planning

ROOT = Path(__file__).resolve().parents[2]

SHARDINGS = ("auto", "table", "row", "column")
BATCH_SIZES = ("16", "2048")
MEMORY_TARGET = 1.05  # what loading adds to a rank, over its share
N_CORES = len(os.sched_getaffinity(0))

Rank = dict[str, Any]


def export_capped(recwire: Path, folder: Path, max_rows: int) -> Path:
    config = json.loads(dlrm.CONFIG.read_text())
    for table in config["metadata_dict"]["tables"]:
        table["num_embeddings"] = min(table["num_embeddings"], max_rows)
    (folder / "config.json").write_text(json.dumps(config))

    model = folder / "model.rwm"
    output_of(recwire, "export", folder / "config.json", "--init-seed", 0, "-o", model)
    return model


def run_ranks(build: Path, model: Path, n_ranks: int, sharding: str) -> list[Rank]:
    plan = model.with_name("plan.json")
    options = ["--ranks", n_ranks, "--sharding", sharding, *EXPECTED_IDS, "-o", plan]
    output_of(build / "cli/recwire", "plan", model, *options)

    program = [build / "bench/sharding/bench-sharding", model, plan, *dlrm.BAG_LENGTHS]
    lines = output_of(ROOT / "tools/mpirun-here.sh", "-n", n_ranks, *program).splitlines()
    return sorted(map(json.loads, lines), key=lambda rank: rank["rank"])


def report_memory(runs: dict[tuple[int, str], list[Rank]]) -> bool:
    print("Resident MB that loading adds to each rank / its share of the weights")
    print(f"{'ranks':<7}{'sharding':<10}{'workspace':>10}   each rank")
    for (n_ranks, sharding), ranks in runs.items():
        workspace = max(rank["workspace"] for rank in ranks) / 1e6
        cells = [f"{rank['loaded'] / 1e6:.1f} / {rank['share'] / 1e6:.1f}" for rank in ranks]
        print(f"{n_ranks:<7}{sharding:<10}{workspace:>10.1f}   " + "   ".join(cells))
    print(f"The workspace is the most that a rank adds by running batches of {BATCH_SIZES[-1]}.")

    worst = max(rank["loaded"] / rank["share"] for ranks in runs.values() for rank in ranks)
    return say_if_met(
        f"Within {MEMORY_TARGET} times its share (the worst is {worst:.3f})", worst <= MEMORY_TARGET
    )


def report_times(runs: dict[tuple[int, str], list[Rank]]) -> None:
    print(f"Microseconds for every rank to run a batch of its own, on {N_CORES} cores")
    print(f"{'ranks':<7}{'sharding':<10}{'batch':>6}{'sharded':>10}{'whole':>10}{'ratio':>8}")
    for (n_ranks, sharding), ranks in runs.items():
        for size in BATCH_SIZES:
            sharded, whole = map(statistics.median, zip(*ranks[0][size], strict=True))
            print(
                f"{n_ranks:<7}{sharding:<10}{size:>6}"
                f"{1e6 * sharded:>10.0f}{1e6 * whole:>10.0f}{sharded / whole:>8.2f}"
            )
    print("Whole: each rank maps the whole model instead, and exchanges nothing.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4], help="how many to start")
    parser.add_argument("--max-rows", type=int, default=200_000, help="in a table that is run")
    parser.add_argument("--folder", default="/var/tmp", help="needs room for the model")
    arguments = parser.parse_args()
    recwire = arguments.build / "cli/recwire"
    if not (arguments.build / "bench/sharding/bench-sharding").exists():
        sys.exit(f"{arguments.build} was set up before MPI was installed: remove it.")

    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        is_quick = time_planning(recwire, Path(folder))
        model = export_capped(recwire, Path(folder), arguments.max_rows)
        size = model.stat().st_size / 1e6
        print(f"\nDLRM-v2 with at most {arguments.max_rows} rows a table: {size:.0f} MB of fp32\n")
        runs = {
            (n_ranks, sharding): run_ranks(arguments.build, model, n_ranks, sharding)
            for n_ranks in arguments.ranks
            for sharding in SHARDINGS
        }

    is_small = report_memory(runs)
    print()
    report_times(runs)
    sys.exit(not (is_quick and is_small))


if __name__ == "__main__":
    main()
