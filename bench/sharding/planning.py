"""How long `recwire plan` takes, from DLRM-v2 up to the most tables and ranks that users bring."""

import json
import random
import statistics
import subprocess
import time
from pathlib import Path

from bench import dlrm

EXPECTED_IDS = [f"--ids=cat_{feature}={n}" for feature, n in enumerate(dlrm.BAG_LENGTHS)]

SMALL_SECONDS_TARGET, LARGE_SECONDS_TARGET = 1.0, 10.0
READABLE_LINES = 24
MOST_RANKS = 4096
TIGHT = 1.0001  # a rank's memory, over an even share


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def say_if_met(target: str, is_met: bool) -> bool:
    print(f"{target}: {'met' if is_met else 'MISSED'}")
    return is_met


def time_plan(recwire: Path, n_runs: int, *arguments: object) -> tuple[float, str]:
    seconds = []
    for _ in range(n_runs):
        start = time.perf_counter()
        printed = output_of(recwire, "plan", *arguments)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), printed


def plan_dlrm(recwire: Path, folder: Path) -> bool:
    options = ["--ranks", 8, "--memory", "20G", *EXPECTED_IDS, "-o", folder / "plan.json"]
    seconds, printed = time_plan(recwire, 9, dlrm.CONFIG, *options)
    print(f"DLRM-v2, 104.5 GB, onto 8 ranks of 20 GB: `recwire plan` takes {1e3 * seconds:.1f} ms")
    print(printed.split("\n\n")[-1], end="")
    return say_if_met("Planned in under a second", seconds < SMALL_SECONDS_TARGET)


def plan_many(recwire: Path, folder: Path, row_counts: list[int], is_tight: bool) -> bool:
    dims = random.Random(0).choices([16, 32, 64, 128, 256], k=len(row_counts))
    shapes = list(zip(row_counts, dims, strict=True))
    tables = [
        {"name": f"t{i}", "num_embeddings": n_rows, "embedding_dim": dim}
        for i, (n_rows, dim) in enumerate(shapes)
    ]
    config, plan = folder / "many.json", folder / "plan.json"
    config.write_text(
        json.dumps({"typename": "EmbeddingBagCollection", "metadata_dict": {"tables": tables}})
    )

    share = sum(4 * n_rows * dim for n_rows, dim in shapes) / MOST_RANKS
    memory = ["--memory", round(TIGHT * share)] if is_tight else []
    seconds, printed = time_plan(recwire, 3, config, "--ranks", MOST_RANKS, *memory, "-o", plan)
    room = f", with {TIGHT - 1:.2%} of their memory to spare" if is_tight else ""
    print(f"\n{len(tables)} tables onto {MOST_RANKS} ranks{room}: it takes {seconds:.2f} s")
    print(printed, end="")
    return say_if_met(
        f"Planned in {LARGE_SECONDS_TARGET:.0f} s and {READABLE_LINES} lines, and --check agrees",
        seconds < LARGE_SECONDS_TARGET
        and printed.count("\n") <= READABLE_LINES
        and output_of(recwire, "plan", config, "--check", plan) == printed,
    )


def time_planning(recwire: Path, folder: Path) -> bool:
    generator = random.Random(0)

    def draw_rows(count: int, least_digits: int, most_digits: int) -> list[int]:
        return [int(10 ** generator.uniform(least_digits, most_digits)) for _ in range(count)]

    # Most of the 1,300 are small enough to be replicated.
    verdicts = [
        plan_dlrm(recwire, folder),
        plan_many(recwire, folder, draw_rows(1200, 0, 2) + draw_rows(100, 7, 9), is_tight=False),
        plan_many(recwire, folder, draw_rows(100_000, 2, 7), is_tight=True),
    ]
    return all(verdicts)
