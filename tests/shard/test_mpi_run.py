"""`recwire-mpi run` prints what `recwire run` prints."""

import json
import subprocess
from pathlib import Path

import pytest
from configs import batch, ebc, export_counting, export_position_weighted, table
from harness import (
    MODELS,
    PROGRAM,
    ROOT,
    assert_same_outputs,
    call,
    export_fixture,
    read_json,
    succeed,
    write_json,
)

MPI_PROGRAM = PROGRAM.with_name("recwire-mpi")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMPI_MCA_orte_execute_quiet", "1")  # standard error is the ranks' alone


def plan(model, n_ranks, sharding):
    succeed("plan", model, "--ranks", n_ranks, "--sharding", sharding, "-o", "plan.json")


def mpi_run(n_ranks, *args, stdin_text=""):
    command = [ROOT / "tools/mpirun-here.sh", "-n", n_ranks, MPI_PROGRAM, "run", *args]
    return subprocess.run(
        list(map(str, command)), input=stdin_text, capture_output=True, text=True, check=False
    )


def assert_fails(result, status, message):
    """Only one rank speaks."""
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr.count("\n") == 1 and message in result.stderr, result.stderr


@pytest.mark.parametrize(
    ("name", "n_ranks", "sharding"),
    [
        ("ebc-mean", 3, "row"),
        ("regroup-fp-ebc", 4, "auto"),
        ("pea-position-weights", 2, "column"),
        ("ebc-variable-stride", 1, "table"),
    ],
)
def test_equals_torchrec(name, n_ranks, sharding):
    model = export_fixture(MODELS / name)
    plan(model, n_ranks, sharding)
    result = mpi_run(n_ranks, model, MODELS / name / "batch.json", "--plan", "plan.json")
    assert (result.returncode, result.stderr) == (0, "")
    assert_same_outputs(json.loads(result.stdout), read_json(MODELS / name / "expected.json"))


def test_a_list_from_standard_input_with_repairs():
    model = export_position_weighted([1, 10])
    plan(model, 3, "row")
    batches = json.dumps([batch(history=[[3, 0, 1], [9]]), batch(history=[]), batch(history=[[2]])])
    options = ["-", "--bad-ids", "row0", "--truncate", "--threads", 2]
    result = mpi_run(3, model, *options, "--plan", "plan.json", stdin_text=batches)
    expected = succeed("run", model, *options, stdin_text=batches)
    assert expected.stderr.count("warning") == 2
    assert (result.returncode, result.stdout, result.stderr) == (
        0,
        expected.stdout,
        expected.stderr,
    )


@pytest.fixture
def model():
    path = export_counting(ebc(table("t", 4, 1, "a")))
    plan(path, 2, "row")
    write_json("batch.json", [batch(a=[[0]]), batch(a=[[1], [4]])])
    return path


def test_a_bad_id(model):
    message = call("run", model, "batch.json").stderr.replace("batch 1: ", "batch 1: rank 0: ")
    assert "sample 1: id 4" in message
    assert_fails(mpi_run(2, model, "batch.json", "--plan", "plan.json"), 1, message)


def test_a_batch_that_cannot_be_read(model):
    assert_fails(mpi_run(2, model, "absent.json", "--plan", "plan.json"), 1, "absent.json")


def test_a_plan_that_cannot_be_read(model):
    Path("plan.json").write_text("{")
    assert_fails(mpi_run(2, model, "batch.json", "--plan", "plan.json"), 1, "plan.json: line 1")


def test_a_plan_for_another_model(model):
    export_counting(ebc(table("t", 5, 1, "a")))
    assert_fails(mpi_run(2, model, "batch.json", "--plan", "plan.json"), 1, "plan is for 4 rows")


@pytest.mark.parametrize("fault", [{"lookups": float("nan")}, {"shards": []}], ids=str)
def test_a_fault_in_the_plan_names_the_plan(model, fault):
    edited = read_json("plan.json")
    edited["tables"][0] |= fault
    write_json("plan.json", edited)
    message = call("plan", model, "--check", "plan.json").stderr.removeprefix("recwire: ")
    assert message.startswith("plan.json: table")
    assert_fails(mpi_run(2, model, "batch.json", "--plan", "plan.json"), 1, f"rank 0: {message}")


def test_a_plan_for_other_ranks(model):
    assert_fails(mpi_run(3, model, "batch.json", "--plan", "plan.json"), 1, "`mpirun -n 2`")


def test_no_plan(model):
    assert_fails(mpi_run(2, model, "batch.json"), 2, "--plan; see `recwire-mpi run --help`")


def test_help_needs_no_mpirun():
    assert "mpirun -n 4 recwire-mpi run" in subprocess.check_output(
        [MPI_PROGRAM, "run", "--help"], text=True
    )
