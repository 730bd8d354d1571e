"""`recwire-mpi run` prints what `recwire run` prints."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from configs import batch, ebc, export_counting, export_position_weighted, table
from harness import (
    MODELS,
    ROOT,
    assert_same_outputs,
    call,
    export_fixture,
    read_json,
    succeed,
    write_json,
)
from help_pages import (
    PROGRAMS,
    assert_succeeds,
    make_example_files,
    output_of,
    read_commands,
    start_example,
)
from test_checksums import damage_row

MPI_PROGRAM = PROGRAMS["recwire-mpi"]
DOUBLE = MPI_PROGRAM.parents[1] / "tests/cuda/double/libcuda.so.1"
MPIRUN = ROOT / "tools/mpirun-here.sh"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMPI_MCA_orte_execute_quiet", "1")  # standard error is the ranks' alone
    monkeypatch.setenv("EVENT_NOEPOLL", "1")  # or mpirun's libevent may warn as a job fails


def plan(model, n_ranks, sharding):
    succeed("plan", model, "--ranks", n_ranks, "--sharding", sharding, "-o", "plan.json")


def mpirun(*args, stdin_text=""):
    command = [MPIRUN, *map(str, args)]
    return subprocess.run(command, input=stdin_text, capture_output=True, text=True, check=False)


def mpi_run(n_ranks, *args, **options):
    return mpirun("-n", n_ranks, MPI_PROGRAM, "run", *args, **options)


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


def test_a_list_from_standard_input_with_bad_ids():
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
        expected.stderr.replace("recwire:", "recwire-mpi:"),
    )


@pytest.fixture
def model():
    path = export_counting(ebc(table("t", 4, 1, "a")))
    plan(path, 2, "row")
    write_json("batch.json", [batch(a=[[0]]), batch(a=[[1], [4]])])
    return path


def test_a_bad_id(model):
    message = call("run", model, "batch.json").stderr.removeprefix("recwire")
    message = "recwire-mpi" + message.replace("batch 1: ", "batch 1: rank 0: ")
    assert "sample 1: id 4" in message
    assert_fails(mpi_run(2, model, "batch.json", "--plan", "plan.json"), 1, message)


def start_on_a_pipe(model):
    """Starts two ranks, which leave their process ids in files. Rank 0 reads from the pipe."""
    os.mkfifo("pipe")
    note_process = ["sh", "-c", 'echo $$ >rank-$PMIX_RANK && exec "$@"', "sh"]
    run = [MPI_PROGRAM, "run", model, "pipe", "--plan", "plan.json", "--timeout", "1"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([MPIRUN, "-n", "2", *note_process, *run], text=True, **streams)


@pytest.mark.parametrize("stopped", [0, 1])
def test_a_stopped_rank_ends_the_job_with_a_time_out(model, stopped):
    with start_on_a_pipe(model) as job, Path("pipe").open("w"):
        os.kill(int(Path(f"rank-{stopped}").read_text()), signal.SIGSTOP)
        stdout, stderr = job.communicate()
    assert (job.returncode, stdout) == (1, "")
    assert f"recwire-mpi: rank {1 - stopped}: timed out after 1 s" in stderr


def test_slow_input_is_no_time_out(model):
    with start_on_a_pipe(model) as job:
        with Path("pipe").open("w") as pipe:
            time.sleep(1.5)
            json.dump(batch(a=[[2]]), pipe)
        stdout, stderr = job.communicate()
    assert (job.returncode, stderr) == (0, "")
    assert json.loads(stdout)["outputs"]["pooled"]["values"] == [[3]]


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


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["--version"]], ids=" ".join)
def test_help_is_printed_once_with_or_without_mpirun(arguments):
    result = mpirun("-n", 2, MPI_PROGRAM, *arguments)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == output_of("recwire-mpi", *arguments) != ""


@pytest.mark.parametrize("arguments", [["runn"], ["run", "--plann"], ["run"]], ids=" ".join)
def test_bad_usage_is_printed_once(arguments):
    assert_fails(mpirun("-n", 2, MPI_PROGRAM, *arguments), 2, arguments[-1])


def test_the_example_in_its_help_runs():
    make_example_files()
    (command,) = read_commands("recwire-mpi")
    assert_succeeds(start_example(command.example.replace("mpirun", shlex.quote(str(MPIRUN)))))


def warnings_on(*devices):
    """Runs a model that was recorded on the CPU, with a rank on each device."""
    model = export_counting(ebc(table("t", 4, 1, "a")))
    plan(model, len(devices), "row")
    run = [MPI_PROGRAM, "run", model, write_json("b.json", batch(a=[[0]])), "--plan", "plan.json"]
    ranks = [word for device in devices for word in [":", "-n", 1, *run, "--device", device]]
    result = mpirun(*ranks[1:])
    assert result.returncode == 0, result.stderr
    return result.stderr.splitlines()


@pytest.mark.skipif(not DOUBLE.exists(), reason="this build has no CUDA toolkit")
def test_a_device_warning_from_any_rank_is_printed_once(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DOUBLE.parent), prepend=":")
    warning = "using the device cuda:0, though cpu was recorded"
    assert warnings_on("cuda:0", "cuda:0") == [f"recwire-mpi: warning: {warning}"]
    assert warnings_on("cpu", "cuda:0", "cuda:0") == [f"recwire-mpi: warning: rank 1: {warning}"]


@pytest.mark.parametrize("sharding", ["table", "row", "column", "auto"])
def test_a_plan_of_format_1_equals_torchrec(sharding):
    case = ROOT / "tests/released/cases/plans"
    stored = case / f"plan-{sharding}.json"
    result = mpi_run(2, case / "model.rwm", case / "batch.json", "--plan", stored)
    assert (result.returncode, result.stderr) == (0, "")
    assert_same_outputs(json.loads(result.stdout), read_json(case / "expected.json"))


@pytest.mark.parametrize("sharding", ["row", "column", "table"])
def test_no_rank_answers_from_a_damaged_row(sharding):
    """The row-wise shards are large enough to be mapped, and meet inside a block."""
    n_rows = 40_100
    path = export_counting(ebc(table("t", n_rows, 16, "a")))
    plan(path, 2, sharding)
    write_json("batch.json", batch(a=[[n_rows // 2 - 1], [n_rows // 2], [n_rows - 1]]))
    result = mpi_run(2, path, "batch.json", "--plan", "plan.json")
    assert result.stdout == succeed("run", path, "batch.json").stdout

    damage_row(path, n_rows // 2)
    assert_fails(mpi_run(2, path, "batch.json", "--plan", "plan.json"), 1, "was altered")
