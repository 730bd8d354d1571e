"""What every measurement shares: the build, a folder for model files, and how they are loaded."""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import recwire

from bench.lookup.binding import Library
from bench.lookup.native import Recwire, open_model
from bench.lookup.workloads import Model, Weights


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


class Setting:
    def __init__(self, build: Path, load: str, n_rounds: int) -> None:
        self.programs = build / "bench/lookup"
        self.library = Library(self.programs / "lookup-bench.so")
        self.load, self.n_rounds = load, n_rounds

    @contextmanager
    def export_module(self, source: Any, **options: Any) -> Iterator[Path]:
        """Into the build folder, because /tmp is often not a disk."""
        with tempfile.TemporaryDirectory(dir=self.programs) as folder:
            path = Path(folder, "model.rwm")
            recwire.export(source, path, **options)
            yield path

    def export(self, model: Model, weights: Weights, dtype: str) -> AbstractContextManager[Path]:
        config = model.config(weights.tables[0].shape[1])
        return self.export_module(config, weights=weights.state_dict(model), dtype=dtype)

    @contextmanager
    def export_and_open(self, model: Model, weights: Weights, dtype: str) -> Iterator[Recwire]:
        dim = weights.tables[0].shape[1]
        with (
            self.export(model, weights, dtype) as path,
            open_model(self.library, path, self.load, model, dim) as opened,
        ):
            yield opened
