"""Scores each row of a Parquet file with a folder from recwire.onnx.export, a batch at a time."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import recwire
import recwire.onnx
from tqdm import tqdm

BATCH_SIZE = 16384
SCORE = pa.field("score", pa.float32())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of a model that takes (dense, batch)")
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path, help="a Parquet file that does not exist yet")
    for name, is_required, meaning in [
        ("--dense", True, "the dense features, in the model's order"),
        ("--sparse", True, "the ids, named as the model's features are"),
        ("--keep", False, "what to copy to the output, beside the score"),
    ]:
        parser.add_argument(
            name, nargs="+", required=is_required, default=[], metavar="COLUMN", help=meaning
        )
    return parser.parse_args()


@contextmanager
def create_whole(path: Path) -> Iterator[BinaryIO]:
    """A new file, which appears at `path` only once all of it is on disk."""
    if os.path.lexists(path):
        raise ValueError(f"{path} exists; name another output, or delete it")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".scoring-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)


def read_dense(rows: pa.RecordBatch, name: str) -> np.typing.NDArray[np.float32]:
    try:
        column = rows[name].cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowException as error:
        raise ValueError(f"the column {name!r} does not hold numbers: {error}") from None
    if not np.isfinite(column).all():
        raise ValueError(f"the column {name!r} has a null, a NaN or an infinity")
    return np.asarray(column)


def score_rows(
    predict: recwire.onnx.Predictor, rows: pa.RecordBatch, arguments: argparse.Namespace
) -> pa.RecordBatch:
    dense = np.column_stack([read_dense(rows, name) for name in arguments.dense])
    batch = recwire.KeyedJaggedTensor.from_arrow(rows, keys=arguments.sparse)
    scores = predict(dense, batch)
    if not isinstance(scores, np.ndarray) or scores.size != len(rows):
        raise ValueError("the model does not give one score for each row")
    column = pa.array(scores.ravel().astype(np.float32))
    return rows.select(arguments.keep).append_column(SCORE, column)


def score_file(arguments: argparse.Namespace) -> None:
    predict = recwire.onnx.open(arguments.folder)
    # With these options, pyarrow reads even a large row group a little at a time.
    source = pq.ParquetFile(arguments.input, buffer_size=1 << 16, pre_buffer=False)
    columns = list(dict.fromkeys(arguments.dense + arguments.sparse + arguments.keep))
    for name in columns:
        if (count := source.schema_arrow.names.count(name)) != 1:
            raise ValueError(f"{arguments.input} has {count or 'no'} columns named {name!r}")
    if SCORE.name in arguments.keep:
        raise ValueError(f"the output has its own {SCORE.name!r}, so that column cannot be kept")

    schema = pa.schema([*map(source.schema_arrow.field, arguments.keep), SCORE])
    with (
        create_whole(arguments.output) as file,
        pq.ParquetWriter(file, schema) as writer,
        tqdm(total=source.metadata.num_rows, unit=" rows", disable=None) as progress,
    ):
        first = 0
        for rows in source.iter_batches(BATCH_SIZE, columns=columns, use_threads=False):
            try:
                writer.write_batch(score_rows(predict, rows, arguments))
            except (recwire.Error, ValueError) as error:
                raise ValueError(f"in the batch that starts at row {first}: {error}") from None
            first += len(rows)
            progress.update(len(rows))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to clean up
    try:
        score_file(parse_arguments())
    except (recwire.Error, pa.ArrowException, OSError, ValueError) as error:
        sys.exit(f"score.py: {error}")
