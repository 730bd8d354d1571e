"""`recwire split`, and what every other command makes of the two parts."""

import json
from pathlib import Path

import configs
import numpy as np
import pytest
from harness import MODELS, call, export_fixture, inspect, refuse, run, split, succeed
from manifests import read_manifest, rewrite_manifest

CASE = MODELS / "regroup-fp-ebc"


@pytest.fixture
def whole():
    return export_fixture(CASE, "--max-batch", 8, "--max-ids", 4, "--metadata", "run=7")


def stored_bytes(path):
    contents = path.read_bytes()
    return {
        blob["name"]: contents[blob["offset"] :][: blob["bytes"]]
        for blob in inspect(path)["blobs"]
        if blob["offset"] is not None
    }


def flip_last_byte(path):
    contents = bytearray(path.read_bytes())
    contents[-1] ^= 1
    path.write_bytes(contents)


def test_parts_keep_the_model_id_and_say_which_they_are(whole):
    described = inspect(whole)
    assert "part" not in described
    for name, path in zip(["compute", "remote"], split(whole), strict=True):
        part = inspect(path)
        assert part["part"] == name
        for key in ["model_id", "modules", "features", "bounds", "metadata", "device"]:
            assert part[key] == described[key]
        assert f"part      {name}\n" in succeed("inspect", path).stdout
        assert succeed("verify", path).stdout == f"{path}: OK\n"


def test_compute_part_has_shapes_and_preload_blobs_but_no_tables(whole):
    compute, _ = split(whole)
    described = inspect(whole)
    preloaded = [blob["name"] for blob in described["blobs"] if blob["kind"] == "preload"]
    assert preloaded
    assert stored_bytes(compute) == {name: stored_bytes(whole)[name] for name in preloaded}
    assert inspect(compute)["shapes"] == described["shapes"]
    assert inspect(compute)["outputs"] == described["outputs"]


def test_compute_part_is_small_however_large_the_tables():
    whole = configs.export_counting(configs.ebc(configs.table("t", 300_000, 4, "a")))
    compute, remote = split(whole)
    assert compute.stat().st_size < 1000
    assert stored_bytes(remote) == stored_bytes(whole)


def test_remote_part_has_every_weight_with_the_tables_last(whole):
    _, remote = split(whole)
    assert stored_bytes(remote) == stored_bytes(whole)
    blobs = sorted(inspect(remote)["blobs"], key=lambda blob: blob["offset"])
    assert [blob["kind"] for blob in blobs] == sorted(blob["kind"] for blob in blobs)
    assert blobs[-1]["offset"] + blobs[-1]["bytes"] == remote.stat().st_size

    stored = read_manifest(remote).bound_shapes
    assert [(s.name, s.dims) for s in stored] == [
        (shape["name"], shape["dims"]) for shape in inspect(remote)["shapes"]
    ]


def test_remote_part_gives_each_pooled_block_once():
    tables = [configs.table("t", 4, 1, "a", "b")]
    config = configs.pea(tables, {"g": ["b", "a", "b"]}, {"a": 2})
    tensors = {
        "embedding_modules.t.weight": configs.counting_rows(4, 1),
        "feature_processor.position_weights.a": np.float32([10, 100]),
    }
    _, remote = split(configs.export_with(config, tensors))
    outputs = run(remote, configs.batch(a=[[0, 1]], b=[[2, 3]]))["outputs"]
    assert {name: output["values"] for name, output in outputs.items()} == {
        "b@embedding_modules.t.weight": [[7]],
        "a@embedding_modules.t.weight": [[210]],
    }


def test_remote_part_gives_back_the_weights_and_the_whole_model(whole):
    _, remote = split(whole)
    succeed("weights", whole, "-o", "whole.safetensors")
    succeed("weights", remote, "-o", "remote.safetensors")
    assert Path("remote.safetensors").read_bytes() == Path("whole.safetensors").read_bytes()
    succeed("export", remote, "-o", "again.rwm")
    assert Path("again.rwm").read_bytes() == whole.read_bytes()


def test_either_part_gives_back_the_config(whole):
    for part in split(whole):
        succeed("convert", part, "--to", "json", "-o", "config.json")
        assert json.loads(Path("config.json").read_text()) == json.loads(
            (CASE / "config.json").read_text()
        )


@pytest.mark.parametrize(
    "command", [["run", CASE / "batch.json"], ["weights", "-o", "w"], ["export", "-o", "m"]]
)
def test_compute_part_says_where_its_tables_are(whole, command):
    compute, _ = split(whole)
    refuse(command[0], compute, *command[1:], naming=[compute, "compute part", "address"])


def test_verify_checks_what_each_part_stores(whole):
    for part in split(whole):
        flip_last_byte(part)
        refuse("verify", part, naming=[part, "altered"])


def test_a_damaged_table_leaves_neither_part(whole):
    flip_last_byte(whole)
    refuse("split", whole, "--compute", "c", "--remote", "r", naming=[whole, "altered"])


def test_an_unwritable_remote_part_leaves_no_compute_part(whole):
    refuse("split", whole, "--compute", "c", "--remote", "none/r", naming=["none/r"])


def test_only_a_whole_model_with_weights_splits(whole):
    succeed("export", CASE / "config.json", "--no-weights", "-o", "bare.rwm")
    for path in [*split(whole), "bare.rwm", CASE / "config.json"]:
        cause = {"c.rwm": "compute part", "r.rwm": "remote part", "bare.rwm": "no weights"}
        naming = [path, cause.get(str(path), "not a model file")]
        refuse("split", path, "--compute", "x", "--remote", "y", naming=naming)


@pytest.mark.parametrize("other", ["part", "./part", "here/part", "link"])
def test_the_parts_cannot_be_one_file(whole, other):
    Path("here").symlink_to(".")
    Path("link").symlink_to("part")
    refuse("split", whole, "--compute", "part", "--remote", other, naming=["a file each"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--compute", "c"], "with --remote"),
        (["--remote", "r"], "with --compute"),
        (["--compute", "model.rwm", "--remote", "r"], "--compute would replace the input"),
    ],
)
def test_bad_usage(whole, options, message):
    result = call("split", whole, *options)
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize(("part", "naming"), [(1, "cannot have tables"), (9, "does not know")])
def test_a_part_that_makes_no_sense_is_refused(whole, part, naming):
    rewrite_manifest(whole, lambda manifest: setattr(manifest, "part", part))
    refuse("inspect", whole, naming=[whole, naming])
