"""What every measurement shares: the build, a folder for model files, and how they are loaded."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import recwire

from bench.lookup.binding import Library
from bench.lookup.native import Recwire, open_model
from bench.lookup.workloads import Model, Weights


class Setting:
    def __init__(self, build: Path, load: str, n_rounds: int) -> None:
        self.programs = build / "bench/lookup"
        self.library = Library(self.programs / "lookup-bench.so")
        self.load, self.n_rounds = load, n_rounds

    @contextmanager
    def export(self, model: Model, weights: Weights, dtype: str) -> Iterator[Path]:
        """Into the build folder, because /tmp is often not a disk."""
        with tempfile.TemporaryDirectory(dir=self.programs) as folder:
            path = Path(folder, "model.rwm")
            config = model.config(weights.tables[0].shape[1])
            recwire.export(config, path, weights=weights.state_dict(model), dtype=dtype)
            yield path

    @contextmanager
    def export_and_open(self, model: Model, weights: Weights, dtype: str) -> Iterator[Recwire]:
        dim = weights.tables[0].shape[1]
        with (
            self.export(model, weights, dtype) as path,
            open_model(self.library, path, self.load, model, dim) as opened,
        ):
            yield opened
