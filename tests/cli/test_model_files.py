"""The model file: its layout, its checks, and what a failed write leaves behind."""

import contextlib
import os
import pty
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from configs import batch, ebc, export_counting, table
from harness import (
    FIXTURES,
    MODELS,
    call,
    export_fixture,
    folder_contents,
    inspect,
    needs_memory_limits,
    refuse,
    start,
    succeed,
    weights_of,
    write_json,
)

CASE = MODELS / "regroup-fp-ebc"
PREAMBLE_BYTES = 24
VERSION_OFFSET = 8
IN_THE_MANIFEST = 100


@pytest.fixture
def model():
    return export_fixture(CASE)


def flip_bit(path, offset):
    contents = bytearray(path.read_bytes())
    contents[offset] ^= 1
    path.write_bytes(contents)


def blobs_of(model, kind):
    return [blob for blob in inspect(model)["blobs"] if blob["kind"] == kind]


def assert_every_command_refuses(model, *naming):
    out = ["-o", "out.safetensors"]
    for command, *rest in (
        ["inspect"],
        ["verify"],
        ["run", CASE / "batch.json"],
        ["weights", *out],
        ["export", "-o", "out.rwm"],
        ["convert", "--to", "json", "-o", "out.json"],
    ):
        refuse(command, model, *rest, naming=[model, *naming])


def test_preload_blobs_come_first_and_tables_last(model):
    description = inspect(model)
    blobs = description["blobs"]
    assert [blob["kind"] for blob in blobs] == ["preload"] * 2 + ["table"] * 3
    end = IN_THE_MANIFEST
    for blob in blobs:
        assert blob["offset"] >= end and blob["offset"] % 64 == 0
        end = blob["offset"] + blob["bytes"]
    assert end == description["file_bytes"] == model.stat().st_size


def test_large_table_starts_on_a_huge_page():
    model = export_counting(ebc(table("small", 3, 3), table("large", 70_000, 64)))
    assert blobs_of(model, "table")[1]["offset"] % 2**21 == 0


def test_inspect_names_the_modules_tables_and_outputs(model):
    text = succeed("inspect", model).stdout
    for name in ["sparse.plain", "KTRegroupAsDict", "embedding_bags.t2.weight", "left", "cpu"]:
        assert name in text


def test_metadata_is_stored():
    model = export_fixture(CASE, "--metadata", "run=lr=0.1", "--metadata", "owner=")
    assert inspect(model)["metadata"] == {"run": "lr=0.1", "owner": ""}


def test_truncated_file(model):
    contents = model.read_bytes()
    for size in (0, 5, 20, IN_THE_MANIFEST, len(contents) // 2, len(contents) - 1):
        model.write_bytes(contents[:size])
        assert_every_command_refuses(model, *(["truncated"] if size >= 20 else []))


def test_bytes_after_the_end(model):
    model.write_bytes(model.read_bytes() + b"\0")
    assert_every_command_refuses(model, model.stat().st_size)


def test_altered_manifest(model):
    flip_bit(model, IN_THE_MANIFEST)
    assert_every_command_refuses(model, "manifest")


def test_newer_format_version(model):
    contents = bytearray(model.read_bytes())
    contents[VERSION_OFFSET] = 77
    model.write_bytes(contents)
    assert_every_command_refuses(model, "version", 77)


def test_altered_preload_blob_is_found_on_opening(model):
    blob = blobs_of(model, "preload")[1]
    flip_bit(model, blob["offset"])
    refuse("run", model, CASE / "batch.json", naming=[model, blob["name"]])
    refuse("verify", model, naming=[model, blob["name"]])


def test_altered_table_is_found_by_verify(model):
    succeed("verify", model)
    for blob in blobs_of(model, "table"):
        flip_bit(model, blob["offset"] + blob["bytes"] - 1)
        succeed("inspect", model)
        refuse("verify", model, naming=[model, blob["name"]])
        flip_bit(model, blob["offset"] + blob["bytes"] - 1)


def test_verify_covers_the_preamble_and_the_padding(model):
    gaps = [blob["offset"] - 1 for blob in inspect(model)["blobs"]]
    for offset in [*range(PREAMBLE_BYTES), *gaps]:
        flip_bit(model, offset)
        refuse("verify", model, naming=[model])
        flip_bit(model, offset)


def test_config_in_place_of_a_model_file():
    config = CASE / "config.json"
    refuse("run", config, CASE / "batch.json", naming=[config, "not a", "model file"])


def test_full_disk_leaves_the_old_file_whole(model):
    config = write_json("config.json", ebc(table("t", 10_000, 16)))
    limits = {resource.RLIMIT_FSIZE: 100_000}
    refuse("export", config, "--init-seed", 1, "-o", model, naming=[model], limits=limits)


@pytest.mark.parametrize("command", ["weights", "convert"])
def test_full_disk_leaves_other_outputs_whole(model, command):
    Path("old").write_text("old contents")
    source = [model] if command == "weights" else [CASE / "config.json", "--to", "json"]
    refuse(command, *source, "-o", "old", naming=["old"], limits={resource.RLIMIT_FSIZE: 200})


def test_results_that_cannot_be_printed_are_a_failure(model):
    with Path("/dev/full").open("w") as full:
        for command in (["run", model, CASE / "batch.json"], ["inspect", model]):
            refuse(*command, naming=["No space left"], stdout=full)


def wait_until_writing(process):
    """Until the process holds a file in this folder that has over a megabyte in it."""
    while process.poll() is None:
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                here = descriptor.readlink().parent == Path.cwd()
                if here and descriptor.stat().st_blocks * 512 > 2**20:
                    return
        time.sleep(0.001)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_killed_export_leaves_the_old_file_whole_and_no_litter(model, signal_number):
    config = write_json("config.json", ebc(table("t", 4_000_000, 128, data_type="INT2")))
    before = folder_contents()
    with start("export", config, "--init-seed", 1, "-o", model) as process:
        wait_until_writing(process)
        process.send_signal(signal_number)
    assert process.returncode == -signal_number
    assert folder_contents() == before


def test_output_in_a_folder_that_does_not_exist():
    arguments = [CASE / "config.json", "--no-weights", "-o", "absent/model.rwm"]
    refuse("export", *arguments, naming=["absent/model.rwm", "No such file"])


def test_new_file_gets_the_usual_permissions():
    previous = os.umask(0o027)
    try:
        assert export_fixture(CASE).stat().st_mode & 0o777 == 0o640
    finally:
        os.umask(previous)


def stderr_on_a_terminal(*args):
    controller, terminal = pty.openpty()
    shown = b""
    with start(*args, stderr=terminal) as process, os.fdopen(controller, "rb", 0) as screen:
        os.close(terminal)
        with contextlib.suppress(OSError):  # Linux reports the far end's closing as EIO.
            while chunk := screen.read(4096):
                shown += chunk
    assert process.returncode == 0
    return shown.decode()


def test_progress_shows_on_a_terminal_and_not_on_a_pipe():
    config = write_json("config.json", ebc(table("t", 400_000, 128, data_type="INT2")))
    arguments = ["export", config, "--init-seed", 1, "-o", "model.rwm"]
    shown = stderr_on_a_terminal(*arguments)
    assert "%" in shown and "\r" in shown.replace("\r\n", "")
    assert succeed(*arguments).stderr == ""


@needs_memory_limits
def test_dlrm_v2_is_inspected_in_a_gigabyte_of_address_space():
    limits = {resource.RLIMIT_AS: 10**9}
    config = FIXTURES / "configs/dlrm-v2.json"
    bounds = ["--max-batch", 2048, "--max-ids", 100]
    succeed("export", config, "--no-weights", *bounds, "-o", "dlrm.rwm", limits=limits)
    assert Path("dlrm.rwm").stat().st_size < 100_000
    for path in (config, "dlrm.rwm"):
        blobs = inspect(path, limits=limits)["blobs"]
        assert sum(blob["bytes"] for blob in blobs) == 204_184_588 * 128 * 4


@needs_memory_limits
def test_inspect_does_not_map_the_tables():
    config = write_json("config.json", ebc(table("t", 150_000, 128, "a")))
    succeed("export", config, "--init-seed", 1, "-o", "model.rwm")
    limits = {resource.RLIMIT_AS: 64 * 2**20}
    assert inspect("model.rwm", limits=limits)["file_bytes"] > limits[resource.RLIMIT_AS]
    ids = write_json("ids.json", batch(a=[[0]]))
    refuse("run", "model.rwm", ids, naming=["model.rwm", "memory"], limits=limits)
    Path("model.rwm").unlink()


def test_export_never_replaces_a_shard_of_its_weights():
    case = Path(shutil.copytree(MODELS / "ebc-sharded-weights", "set"))
    before = folder_contents()
    for shard in case.glob("weights*"):
        result = call("export", case / "config.json", "--weights", weights_of(case), "-o", shard)
        assert result.returncode in (1, 2) and f"{shard}" in result.stderr
    assert folder_contents() == before


@pytest.mark.parametrize("is_there", [True, False])
def test_symbolic_links_are_followed_and_kept(model, is_there):
    Path("served").mkdir()
    Path("current.rwm").symlink_to("served/next.rwm")
    Path("served/next.rwm").symlink_to("v2.rwm")
    if is_there:
        Path("served/v2.rwm").write_text("old")
    export_fixture(CASE, to="current.rwm")
    assert Path("served/v2.rwm").read_bytes() == model.read_bytes()
    assert Path("current.rwm").is_symlink() and Path("served/next.rwm").is_symlink()


def test_loop_of_symbolic_links():
    Path("loop").symlink_to("loop")
    refuse("export", CASE / "config.json", "--no-weights", "-o", "loop", naming=["symbolic links"])
