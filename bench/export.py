"""Time and memory of `recwire export` on a 4 GB model, beside a plain copy of the same weights."""

import argparse
import array
import json
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DIM = 128
N_TABLES = 4
BLOCK_ROWS = 2048
BLOCK_BYTES = BLOCK_ROWS * DIM * 4
MEMORY_TARGET = 256e6
SAMPLE_SECONDS = 0.005


def write_config(path: Path, rows: int) -> None:
    tables = [
        {"name": f"t{i}", "num_embeddings": rows, "embedding_dim": DIM} for i in range(N_TABLES)
    ]
    path.write_text(
        json.dumps({"typename": "EmbeddingBagCollection", "metadata_dict": {"tables": tables}})
    )


def write_weights(path: Path, rows: int) -> None:
    table_bytes = rows * DIM * 4
    header = json.dumps(
        {
            f"embedding_bags.t{i}.weight": {
                "dtype": "F32",
                "shape": [rows, DIM],
                "data_offsets": [i * table_bytes, (i + 1) * table_bytes],
            }
            for i in range(N_TABLES)
        }
    ).encode()

    generator = random.Random(0)
    block = array.array("f", (generator.gauss(0, 0.05) for _ in range(BLOCK_ROWS * DIM)))
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        for _ in range(N_TABLES * rows // BLOCK_ROWS):
            file.write(block)
        file.flush()
        os.fsync(file.fileno())


def time_copy(source: Path, target: Path) -> float:
    start = time.perf_counter()
    with source.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer, BLOCK_BYTES)
        writer.flush()
        os.fsync(writer.fileno())
    return time.perf_counter() - start


def measure(command: list[str | Path]) -> tuple[float, int]:
    """Returns the command's seconds, and the most anonymous memory that a sample saw it hold."""
    start = time.perf_counter()
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            if match := re.search(r"^RssAnon:\s*(\d+) kB", status, re.MULTILINE):
                peak = max(peak, 1024 * int(match[1]))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode != 0:
        sys.exit("the export failed")
    return time.perf_counter() - start, peak


def run(recwire: Path, folder: Path, rows: int) -> bool:
    config, weights, output = folder / "ebc.json", folder / "ebc.safetensors", folder / "output"
    write_config(config, rows)
    write_weights(weights, rows)
    copy_seconds = time_copy(weights, output)

    print(f"Export of {weights.stat().st_size / 1e9:.1f} GB of fp32 weights, synced to disk")
    print(f"{'':<8}{'file, GB':>10}{'seconds':>10}{'over copy':>11}{'anonymous MB':>14}")
    print(f"{'copy':<8}{output.stat().st_size / 1e9:>10.2f}{copy_seconds:>10.1f}")
    peaks = []
    for dtype in ("fp32", "fp16", "int8", "int4"):
        output.unlink()
        seconds, peak = measure(
            [recwire, "export", config, "--weights", weights, "--dtype", dtype, "-o", output]
        )
        peaks.append(peak)
        print(
            f"{dtype:<8}{output.stat().st_size / 1e9:>10.2f}{seconds:>10.1f}"
            f"{seconds / copy_seconds:>11.2f}{peak / 1e6:>14.1f}"
        )

    is_met = max(peaks) < MEMORY_TARGET
    print(
        f"Under {MEMORY_TARGET / 1e6:.0f} MB of anonymous memory: {'met' if is_met else 'MISSED'}"
    )
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recwire", type=Path, help="the command to measure")
    parser.add_argument("--gigabytes", type=float, default=4.3, help="the size of the weights")
    parser.add_argument("--folder", default="/var/tmp", help="needs room for twice that")
    arguments = parser.parse_args()

    blocks_per_table = max(1, int(arguments.gigabytes * 1e9 / N_TABLES / BLOCK_BYTES))
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        sys.exit(not run(arguments.recwire, Path(folder), blocks_per_table * BLOCK_ROWS))


if __name__ == "__main__":
    main()
