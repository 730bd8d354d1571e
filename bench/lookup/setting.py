"""What every measurement shares: the build, a folder for model files, and how they are loaded."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import recwire

from bench.lookup.binding import Library
from bench.lookup.native import Recwire, open_model
from bench.lookup.pages import release_memory
from bench.lookup.sidecar import Sidecar, set_threads
from bench.lookup.workloads import Model, Weights

MEMORY_FOLDER = Path("/dev/shm")


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


class Setting:
    load = "huge-pages"
    pads_rows = True  # in recwire and FBGEMM, the two that can

    def __init__(
        self, build: Path, n_rounds: int, n_threads: int = 1, fbgemm_python: Path | None = None
    ) -> None:
        self.programs = build / "bench/lookup"
        self.library = Library(self.programs / "lookup-bench.so")
        self.n_rounds, self.n_threads, self._fbgemm_python = n_rounds, n_threads, fbgemm_python

    def on_one_thread(self) -> "Setting":
        build = self.programs.parents[1]
        return (
            self if self.n_threads == 1 else Setting(build, self.n_rounds, 1, self._fbgemm_python)
        )

    @cached_property
    def sidecar(self) -> Sidecar:
        """FBGEMM's process. Its table-batched operator reads the thread count only once."""
        assert self._fbgemm_python is not None
        variables = {
            "FBGEMM_TBE_MAX_NUM_THREADS": str(self.n_threads),
            "FBGEMM_TBE_MIN_TABLES_PER_THREAD": "1",
        }
        sidecar = Sidecar(self._fbgemm_python, variables)
        sidecar.run(set_threads, self.n_threads)
        return sidecar

    def release_memory(self) -> None:
        release_memory()
        if "sidecar" in vars(self):
            self.sidecar.run(release_memory)

    @contextmanager
    def export_module(
        self, source: Any, folder: Path | None = None, **options: Any
    ) -> Iterator[Path]:
        """By default into the build folder, because /tmp is often not a disk."""
        with tempfile.TemporaryDirectory(dir=folder or self.programs) as own_folder:
            path = Path(own_folder, "model.rwm")
            recwire.export(source, path, **options)
            yield path

    def export(
        self, model: Model, weights: Weights, dtype: str, folder: Path | None = None
    ) -> AbstractContextManager[Path]:
        config = model.config(weights.tables[0].shape[1])
        options = {"weights": weights.state_dict(model), "dtype": dtype, "pad_rows": self.pads_rows}
        return self.export_module(config, folder, **options)

    @contextmanager
    def export_and_open(self, model: Model, weights: Weights, dtype: str) -> Iterator[Recwire]:
        """Opening copies the file, so it goes at once, and need not wait for a disk."""
        dim, most_bytes = weights.tables[0].shape[1], sum(t.nbytes for t in weights.tables) + 2**26
        has_room = MEMORY_FOLDER.is_dir() and shutil.disk_usage(MEMORY_FOLDER).free > most_bytes
        with ExitStack() as stack:
            with self.export(model, weights, dtype, MEMORY_FOLDER if has_room else None) as path:
                opened = stack.enter_context(open_model(self.library, path, self.load, model, dim))
            yield opened
