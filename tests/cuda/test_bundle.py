"""The verdicts of the bundle's script, with stand-ins for the programs that it runs."""

import os
import shutil
import subprocess
import tarfile

import pytest
from harness import ROOT

PASSES = "echo '  asserts  4  4  4  0  n/a'"
LISTS_A_GPU = "echo 'cuda:0  H100  9.0  80.0 GB  yes'"
# A sanitizer's options come before its program.
RUNS_ITS_PROGRAM = 'while [ ! -x "$1" ]; do shift; done; exec "$@"'
SOUND = {
    "bin/recwire": LISTS_A_GPU,
    "sanitizer/compute-sanitizer": RUNS_ITS_PROGRAM,
    "host/compute-sanitizer": RUNS_ITS_PROGRAM,
    "host/python3": "true",
} | {f"tests/test-{name}": PASSES for name in ("faults", "forward", "streams", "tensors")}


def run_bundle(folder, changes):
    for name, script in (SOUND | changes).items():
        program = folder / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    environment = {"PATH": f"{folder / 'host'}:{os.environ['PATH']}"}
    script = shutil.copy(ROOT / "bench/gpu/run.sh", folder)
    result = subprocess.run(
        [script], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert {path.name for path in folder.glob("results/*")} == {"logs.tar.gz", "summary.txt"}
    assert (folder / "results/summary.txt").read_text() == result.stdout
    return result


def read_log(folder, name):
    with tarfile.open(folder / "results/logs.tar.gz") as archive:
        return archive.extractfile(f"logs/{name}.log").read().decode()


def test_the_summary_has_the_verdicts_and_the_archive_has_the_rest(tmp_path):
    result = run_bundle(tmp_path, {"host/python3": "seq 100; echo 'MISSED: a target'; false"})
    gpu, parity, _, verdict, _ = result.stdout.splitlines()
    assert "H100" in gpu
    assert (parity, verdict) == ("Parity with the CPU: 4 of 4 passed", "MISSED: a target")
    assert len(read_log(tmp_path, "benchmark").splitlines()) == 101


def test_an_interrupted_run_leaves_its_logs(tmp_path):
    """The stand-in's parent is `timeout`, whose parent is the script."""
    interrupt = "echo half; kill $(cut -d ' ' -f 4 /proc/$PPID/stat); sleep 60"
    assert run_bundle(tmp_path, {"host/python3": interrupt}).returncode != 0
    assert read_log(tmp_path, "benchmark").startswith("half\n")


@pytest.mark.parametrize(
    ("changes", "chosen"), [({}, "host"), ({"host/compute-sanitizer": "false"}, "sanitizer")]
)
def test_the_first_sanitizer_that_works_is_used(tmp_path, changes, chosen):
    result = run_bundle(tmp_path, changes)
    assert result.returncode == 0
    assert f"/{chosen}/compute-sanitizer: 6 of 6 passed\n" in result.stdout


@pytest.mark.parametrize(
    ("changes", "failed"),
    [
        ({"host/compute-sanitizer": "true", "sanitizer/compute-sanitizer": "true"}, "sanitizer"),
        ({"host/compute-sanitizer": f'{PASSES}; [ "$2" != racecheck ]'}, "racecheck-tensors"),
        ({"tests/test-streams": "true"}, "parity-streams memcheck-streams"),
        ({"host/python3": "false"}, "benchmark"),
    ],
)
def test_each_failure_is_named_and_fails_the_run(tmp_path, changes, failed):
    result = run_bundle(tmp_path, changes)
    assert result.returncode == 1
    assert result.stdout.endswith(f"Failed: {failed}\n")


def test_nothing_runs_without_a_gpu(tmp_path):
    result = run_bundle(tmp_path, {"bin/recwire": "echo No GPU"})
    assert (result.returncode, result.stdout) == (1, "No GPU\n")
