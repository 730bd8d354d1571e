"""The bundle's script, with stand-ins for the programs that it runs, and its report."""

import os
import shutil
import subprocess
import sys
import tarfile

import pytest
from harness import ROOT

sys.path.insert(0, str(ROOT))
from bench.gpu import journal, targets
from bench.gpu.journal import Entry, Journal
from bench.gpu.report import write_report

PASSES = "echo '  asserts  4  4  4  0  n/a'"
SOUND = {
    "bin/recwire": "echo 'cuda:0  H100  9.0  80.0 GB  yes'",
    # A sanitizer's options come before its program.
    "host/compute-sanitizer": 'while [ ! -x "$1" ]; do shift; done; exec "$@"',
    "host/nvidia-smi": "true",
    "host/python3": 'module=$2; shift 2; exec "$module" "$@"',
    "host/bench.gpu": 'echo step >>"$2"',
    "host/bench.gpu.compile_triton": "echo 1 bytes of code",
    "host/bench.gpu.report": 'wc -l <"$1"; echo "## Copies"; echo figures',
    "test-python.sh": "echo 3 passed",
} | {f"tests/test-{name}": PASSES for name in ("faults", "fork", "forward", "streams", "tensors")}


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
    names = {path.name for path in folder.glob("results/*.*")}
    assert names == {"journal.jsonl", "logs.tar.gz", "report.md", "summary.txt"}
    assert (folder / "results/summary.txt").read_text() == result.stdout
    return result


def read_log(folder, name):
    with tarfile.open(folder / "results/logs.tar.gz") as archive:
        return archive.extractfile(f"logs/{name}.log").read().decode()


def test_a_sound_run_passes_every_stage(tmp_path):
    result = run_bundle(tmp_path, {})
    gpu, parity, sanitizer, n_steps, _ = result.stdout.splitlines()
    assert (result.returncode, n_steps) == (0, "1")
    assert "H100" in gpu
    assert ": 10 of 10 passed" in parity
    assert ": 7 of 7 passed" in sanitizer
    assert (tmp_path / "results/report.md").read_text().endswith("figures\n")


def test_a_second_run_keeps_the_results_of_the_first(tmp_path):
    first = run_bundle(tmp_path, {})
    run_bundle(tmp_path, {"bin/recwire": "echo No GPU"})
    (earlier,) = tmp_path.glob("results/earlier-*")
    assert (earlier / "journal.jsonl").read_text() == "step\n"
    assert (earlier / "summary.txt").read_text() == first.stdout


def test_an_interrupted_run_leaves_its_logs_and_its_report(tmp_path):
    """The stand-in's parent is `timeout`, whose parent is the script."""
    interrupt = "echo half | tee $2; kill $(cut -d ' ' -f 4 /proc/$PPID/stat); sleep 60"
    assert run_bundle(tmp_path, {"host/bench.gpu": interrupt}).returncode != 0
    assert read_log(tmp_path, "benchmark").startswith("half\n")
    assert (tmp_path / "results/report.md").read_text().startswith("1\n")


def test_the_benchmark_starts_again_for_as_long_as_it_gets_further(tmp_path):
    dies_twice = "echo step >>$2; [ $(wc -l <$2) = 3 ] || kill -9 $$"
    assert run_bundle(tmp_path, {"host/bench.gpu": dies_twice}).returncode == 0
    assert (tmp_path / "results/journal.jsonl").read_text() == "step\n" * 3


@pytest.mark.parametrize(
    ("changes", "failed"),
    [
        ({"host/compute-sanitizer": "true"}, "sanitizer-trial"),
        (
            {"host/compute-sanitizer": f'{PASSES}; [ "$2" != racecheck ]'},
            "racecheck-forward racecheck-tensors",
        ),
        ({"tests/test-streams": "true"}, "parity-streams memcheck-streams"),
        ({"test-python.sh": "echo 3 skipped"}, "python"),
        ({"host/bench.gpu": "false"}, "benchmark"),
        ({"host/bench.gpu.report": "false"}, "report"),
    ],
)
def test_each_failure_is_named_and_stops_nothing_else(tmp_path, changes, failed):
    result = run_bundle(tmp_path, changes)
    assert result.returncode == 1
    assert result.stdout.endswith(f"Failed: {failed}\n")


def test_nothing_runs_without_a_gpu(tmp_path):
    result = run_bundle(tmp_path, {"bin/recwire": "echo No GPU"})
    assert (result.returncode, result.stdout) == (1, "No GPU\n")


# Made-up microseconds, which meet every target by a little.
TIMES = {
    (journal.RECWIRE, "usual"): 116,
    (journal.VARIANT, "other"): 174,
    (journal.RECWIRE_ALONE, "usual"): 9.9,
    (journal.GATHER, "fast"): 101,
    (journal.GATHER, "slow"): 500,
    (journal.TRITON, "fast"): 119,
    (journal.TRITON, "slow"): 500,
    (journal.PYTORCH, ""): 349,
}
STEPS = {
    (*cell, *contender): time
    for cell in targets.cells(targets.WORKLOADS)
    for contender, time in TIMES.items()
} | {(*targets.COPY, journal.COPY, ""): 100, (*targets.PERMUTATION, journal.RECWIRE, ""): 111}


def report_on(changes, *others):
    steps = {step: time for step, time in (STEPS | changes).items() if time is not None}
    entries = [Entry(*step, seconds=time / 1e6) for step, time in steps.items()]
    entries += [Entry(*cell, journal.SETUP, n_bytes=10**8) for cell in {s[:2] for s in steps}]
    return write_report(targets.Results([*entries, *others]))


def list_verdicts(report):
    rows = {line.split(" | ")[0][2:]: line.split(" | ")[1:] for line in report.splitlines()}
    return [rows[target.text][0] for target in targets.TARGETS]


@pytest.mark.parametrize(
    ("step", "time", "place", "verdict"),
    [
        ((*targets.COPY, journal.COPY, ""), 100, 0, "met"),
        (("bulk", "fp16", journal.RECWIRE, "usual"), 118, 0, "MISSED"),
        (("sequences", "int4", journal.GATHER, "fast"), 100, 1, "MISSED"),
        (("bulk", "int4", journal.GATHER, "fast"), 50, 1, "met"),
        (("short", "int8", journal.PYTORCH, ""), 340, 2, "met"),
        (("short", "int8", journal.PYTORCH, ""), 300, 2, "MISSED"),
        (("short", "int8", journal.PYTORCH, ""), None, 2, "NOT JUDGED"),
        (("small", "fp32", journal.TRITON, "slow"), 116, 3, "MISSED"),
        (("dlrm-16", "int8", journal.RECWIRE_ALONE, "usual"), 10.1, 4, "MISSED"),
        (("dlrm-16", "int8", journal.RECWIRE_ALONE, "usual"), None, 4, "NOT JUDGED"),
        ((*targets.PERMUTATION, journal.RECWIRE, ""), 112, 5, "MISSED"),
    ],
)
def test_each_target_is_judged_at_its_edge(step, time, place, verdict):
    report, is_well = report_on({step: time})
    assert list_verdicts(report) == [verdict if i == place else "met" for i in range(6)]
    assert is_well == (verdict == "met")


def test_the_report_says_which_variant_wins_where_and_judges_only_the_default():
    report, _ = report_on({("skewed", "int8", journal.VARIANT, "other"): 58})
    assert "| skewed | int8 | 116.0 | 101.0 | 119.0 | 349.0 |" in report
    assert "| skewed | int8 | 1.00 | 0.50 | other |" in report
    assert "| skewed | int4 | 1.00 | 1.50 | usual |" in report
    assert "| geometric mean | all | 1.00 | 1.45 | usual |" in report


def test_a_failure_is_reported_even_if_every_target_is_met():
    report, is_well = report_on({}, Entry("bulk", "fp32", journal.TRITON, "odd", "a | b"))
    assert r"| Triton | 1 | bulk fp32 odd | a \| b |" in report
    assert not is_well


def test_a_rehearsal_must_reach_every_cell():
    entries = [Entry("", "", journal.MACHINE, journal.REHEARSAL)]
    entries += [Entry(*cell, journal.FINISHED) for cell in targets.cells(targets.WORKLOADS)]
    assert write_report(targets.Results(entries))[1]
    assert not write_report(targets.Results(entries[:-1]))[1]


def test_a_rival_that_keeps_stopping_processes_is_given_up_sooner_than_recwire(tmp_path):
    path = tmp_path / "journal"
    for name in (journal.TRITON, journal.RECWIRE):
        for dtype in ("fp32", "fp16"):
            assert not Journal(path).keeps_stopping(Entry("bulk", dtype, name))
            Journal(path).add(Entry("bulk", dtype, name, failure=journal.STOPPED))
    assert Journal(path).keeps_stopping(Entry("small", "int8", journal.TRITON))
    assert Journal(path).keeps_stopping(Entry("bulk", "int8", journal.RECWIRE))
    assert not Journal(path).keeps_stopping(Entry("small", "int8", journal.RECWIRE))
