"""Runs the recwire command as a user would, and finds the fixtures."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
MODELS = FIXTURES / "models"
QUANTISED = FIXTURES / "quantised"
PROGRAM = Path(os.environ.get("RECWIRE_BUILD_DIR", ROOT / "build")).resolve() / "cli/recwire"
EMULATOR = os.environ.get("RECWIRE_EMULATOR", "").splitlines()

needs_memory_limits = pytest.mark.skipif(
    os.environ.get("RECWIRE_SANITIZE", "none") != "none",
    reason="a sanitizer's shadow memory does not fit under a memory limit",
)
KERNEL_SETS = ["portable", pytest.param(None, id="best")]


def each(name, paths):
    """Runs a test once for each path. A fixture folder that has gone missing is an error."""
    paths = sorted(paths)
    assert paths
    return pytest.mark.parametrize(name, paths, ids=[label_of(path) for path in paths])


def label_of(path):
    return str(path.relative_to(FIXTURES))


def read_json(path):
    return json.loads(Path(path).read_bytes())


def write_json(path, value):
    Path(path).write_text(json.dumps(value))
    return Path(path)


def weights_of(case):
    """A fixture's safetensors file, or the index of its set."""
    (path,) = case.glob("weights.safetensors*")
    return path


def start(*args, kernels=None, limits=None, **streams):
    """`limits` maps resource.RLIMIT_* to a value."""

    def set_limits():
        for kind, value in limits.items():
            resource.setrlimit(kind, (value, value))

    return subprocess.Popen(
        [*EMULATOR, PROGRAM, *map(str, args)],
        env=os.environ | ({"RECWIRE_CPU_KERNELS": kernels} if kernels else {}),
        preexec_fn=set_limits if limits else None,
        encoding="utf-8",
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams,
    )


def call(*args, stdin_text=None, **options):
    with start(*args, **options) as process:
        stdout, stderr = process.communicate(stdin_text)
    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)


def succeed(*args, **options):
    result = call(*args, **options)
    assert result.returncode == 0, result.stderr
    return result


def refuse(*args, naming, **options):
    """Expects exit 1, one line that holds each word of `naming`, and no file made or changed."""
    before = folder_contents()
    result = call(*args, **options)
    assert result.returncode == 1, result
    assert not result.stdout
    assert result.stderr.count("\n") == 1 and result.stderr.endswith("\n"), result.stderr
    for word in naming:
        # A number must stand alone: the 4 of "int64" or "1048576" is not the number 4.
        pattern = rf"(?<![\w-]){word}\b" if isinstance(word, int) else re.escape(str(word))
        assert re.search(pattern, result.stderr), result.stderr
    assert folder_contents() == before
    return result.stderr


def folder_contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def export(config, weights, *options, to="model.rwm"):
    succeed("export", config, "--weights", weights, *options, "-o", to)
    return Path(to)


def export_fixture(case, *options, to="model.rwm"):
    return export(case / "config.json", weights_of(case), *options, to=to)


def split(model):
    succeed("split", model, "--compute", "c.rwm", "--remote", "r.rwm")
    return Path("c.rwm"), Path("r.rwm")


def inspect(path, *options, **call_options):
    return json.loads(succeed("inspect", path, "--json", *options, **call_options).stdout)


def run(model, batch, *options, **call_options):
    """`batch` is a path, or a value to write as JSON."""
    if not isinstance(batch, Path):
        batch = write_json("batch.json", batch)
    return json.loads(succeed("run", model, batch, *options, **call_options).stdout)


def pooled(model, batch, *options, **call_options):
    """The rows of a model's only output."""
    (output,) = run(model, batch, *options, **call_options)["outputs"].values()
    return output["values"]


def assert_same_outputs(result, expected, rtol=1e-5, atol=1e-5):
    """Names, keys and widths must be equal and in the same order; values must be close."""
    assert list(result["outputs"]) == list(expected["outputs"])
    for name, wanted in expected["outputs"].items():
        output = result["outputs"][name]
        assert output["keys"] == wanted["keys"]
        assert output["length_per_key"] == wanted["length_per_key"]
        assert output.get("lengths") == wanted.get("lengths")
        assert np.shape(output["values"]) == np.shape(wanted["values"])
        np.testing.assert_allclose(
            output["values"], wanted["values"], rtol=rtol, atol=atol, equal_nan=False, err_msg=name
        )
