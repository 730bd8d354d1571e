"""What cold rows cost in bytes read and in time, with `--load on-demand` and with `map`."""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from array import array
from pathlib import Path
from typing import Literal, NamedTuple

import recwire

BYTES_TARGET = 16 * 1024  # for any cold row
N_SINGLE_ROWS, BATCH_ROWS = 200, 2000

# Blocks of the first lie on whole pages, and those of the second straddle as many as any can.
DIMS = (128, 63)

Load = Literal["map", "on-demand"]


class Cost(NamedTuple):
    n_bytes: int
    seconds: float


def count_bytes_read() -> int:
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["read_bytes"])


def open_cold(path: Path, load: Load) -> recwire.Model:
    """Linux drops no page that is mapped, so no other model may be open."""
    with path.open() as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return recwire.open(path, load=load)


def look_up(model: recwire.Model, ids: list[int]) -> Cost:
    batch = recwire.KeyedJaggedTensor(["t"], array("q", ids), lengths=[len(ids)])
    before, start = count_bytes_read(), time.perf_counter()
    model(batch)
    seconds = time.perf_counter() - start
    return Cost(count_bytes_read() - before, seconds)


def look_up_cold(path: Path, load: Load, ids: list[int]) -> Cost:
    with open_cold(path, load) as model:
        return look_up(model, ids)


def measure(path: Path, dim: int, n_rows: int, load: Load) -> int:
    """Prints a line, and returns the most bytes that a single row cost."""
    ids = random.Random(0).sample(range(n_rows), BATCH_ROWS)
    singles = [look_up_cold(path, load, [row]).n_bytes for row in ids[:N_SINGLE_ROWS]]
    together = look_up_cold(path, load, ids)
    with open_cold(path, load) as model:
        in_turn = sum(look_up(model, [row]).seconds for row in ids)
        time.sleep(1.1)  # after which a block on demand is checked again
        stale = look_up(model, ids).seconds
        hot = statistics.median(look_up(model, ids).seconds for _ in range(9))

    kilobytes = [statistics.mean(singles), max(singles), together.n_bytes / BATCH_ROWS]
    times = [together.seconds, in_turn, stale, hot]
    print(
        f"{dim:>4}  {load:<10}"
        + "".join(f"{size / 1024:>10.1f}" for size in kilobytes)
        + "".join(f"{1e6 * seconds / BATCH_ROWS:>10.2f}" for seconds in times)
    )
    return max(singles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2000, help="of the table")
    parser.add_argument("--folder", default="/var/tmp", help="on the disk to measure")
    arguments = parser.parse_args()

    print(f"{'':16}{'KiB read for a cold row':^30}{'microseconds for a row':^40}")
    headings = ["alone", "at worst", "in batch", "in batch", "in turn", "warm", "hot"]
    print(" dim  load      " + "".join(f"{heading:>10}" for heading in headings))
    worst = 0
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        path = Path(folder, "model.rwm")
        for dim in DIMS:
            n_rows = arguments.megabytes * 10**6 // (4 * dim)
            tables = [{"name": "t", "num_embeddings": n_rows, "embedding_dim": dim}]
            config = {"typename": "EmbeddingBagCollection", "metadata_dict": {"tables": tables}}
            recwire.export(config, path, init_seed=0)
            measure(path, dim, n_rows, "map")
            worst = max(worst, measure(path, dim, n_rows, "on-demand"))

    print(f"A batch has {BATCH_ROWS} rows. In turn: each of those cold rows in a call of its own.")
    print("Warm: in memory, but not used for a second. Hot: used a moment ago.")
    if worst == 0:
        sys.exit(f"Nothing was read from a disk: {arguments.folder} is in memory. Give --folder.")
    print(f"At most 16 KiB for a cold row: {'met' if worst <= BYTES_TARGET else 'MISSED'}")
    sys.exit(worst > BYTES_TARGET)


if __name__ == "__main__":
    main()
