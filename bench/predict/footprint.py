"""What a contender costs before its first score: time, memory, and the disk that it installs on."""

import json
import math
import sys
from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import numpy
import recwire
import torch
from packaging.requirements import Requirement

from bench.lookup.timing import Start, start
from bench.predict.contenders import EAGER, GATHER, RECWIRE, Trained, make_requests, name_feeds
from bench.predict.models import KEYS

PROGRAMS = {RECWIRE: "recwire", EAGER: "torchrec", GATHER: "gather"}
PACKAGES = {
    RECWIRE: ("onnxruntime", "numpy"),
    EAGER: ("torch", "torchrec", "fbgemm-gpu-cpu"),
    GATHER: ("onnxruntime", "numpy"),
}


def measure_start_up(trained: Trained, folder: Path, n_rounds: int = 3) -> dict[str, Start]:
    """Each contender's median run. All map their tables from the page cache."""
    request = make_requests(trained.case, 1)[0]
    numpy.savez(folder / "request.npz", *request.arrays)
    numpy.savez(folder / "feeds.npz", **name_feeds(trained.case, request))
    (folder / "keys.json").write_text(json.dumps(KEYS))
    torch.save(trained.model, folder / "model.pt")

    script = Path(__file__).with_name("first_score.py")
    command = ("env", "-u", "GLIBC_TUNABLES", sys.executable, "-P", script)
    rounds = [
        {name: start((*command, program, folder)) for name, program in PROGRAMS.items()}
        for _ in range(n_rounds)
    ]
    runs = {name: sorted((r[name] for r in rounds), key=lambda r: r.seconds) for name in PROGRAMS}
    for name, (run, *_) in runs.items():
        if not math.isclose(run.answer, runs[EAGER][0].answer, abs_tol=1e-4):
            raise SystemExit(f"{name} disagrees with {EAGER} on a first score")
    return {name: each[n_rounds // 2] for name, each in runs.items()}


def _list_files(packages: Iterable[str]) -> set[Path]:
    """With those of what they require, as far as that is installed."""
    files: set[Path] = set()
    waiting, seen = [Requirement(name) for name in packages], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        try:
            package = distribution(wanted.name)
        except PackageNotFoundError:
            continue
        files |= {Path(file.locate()) for file in package.files or ()}
        for needed in map(Requirement, package.requires or ()):
            marker, extras = needed.marker, {"", *wanted.extras}
            if marker is None or any(marker.evaluate({"extra": extra}) for extra in extras):
                waiting.append(needed)
    return files


def measure_installed_megabytes(build: Path) -> dict[str, float]:
    files = {name: _list_files(packages) for name, packages in PACKAGES.items()}
    ours = [*Path(recwire.__file__).parent.rglob("*"), *build.glob("runtime/**/librecwire*.so.?")]
    files[RECWIRE] |= {file.resolve() for file in ours if file.suffix != ".o"}
    return {
        name: sum(file.stat().st_size for file in each if file.is_file()) / 1e6
        for name, each in files.items()
    }
