"""`recwire delta` and `recwire apply`, and what the other commands make of a delta."""

import os
import shutil
from pathlib import Path

import configs
import numpy as np
import pytest
from harness import inspect, refuse, run, split, succeed
from manifests import checksum, encode_head, read_manifest
from revisions import KINDS, STORED, make_delta, retrain

NAME = "embedding_bags.t.weight"


def export_rows(to, *options, rows=1000, pooling="SUM", **changed):
    """Row i holds i + 1, unless it is given as `row7=0.5`."""
    values = configs.counting_rows(rows, 16)
    for name, value in changed.items():
        values[int(name.removeprefix("row"))] = value
    config = configs.ebc(configs.table("t", rows, 16, "a", pooling=pooling))
    return configs.export_with(config, {NAME: values}, *options).replace(to)


@pytest.fixture
def chain():
    """Three revisions, and the deltas between them in a folder, named against their order."""
    files = [export_rows("0.rwm"), export_rows("1.rwm", row7=0), export_rows("2.rwm", row9=0)]
    Path("deltas").mkdir()
    return files, [make_delta(*files[:2], "deltas/z"), make_delta(*files[1:], "deltas/a")]


def apply(model, deltas, to="next.rwm"):
    succeed("apply", model, deltas, "-o", to)
    return Path(to)


def checksums(model):
    return [blob["checksum"] for blob in inspect(model)["blobs"]]


def weights(model):
    succeed("weights", model, "-o", "weights.safetensors")
    return Path("weights.safetensors").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_applying_a_delta_gives_the_new_values_under_the_old_id(kind):
    old, batch = STORED / kind / "model.rwm", STORED / kind / "batch.json"
    new = retrain(old, "new.rwm")
    applied = apply(old, make_delta(old, new))
    succeed("verify", applied)
    assert weights(applied) == weights(new)
    assert run(applied, batch) == run(new, batch) != run(old, batch)

    names = ("model_id", "identity", "revision", "revision_number")
    was, now = inspect(old), inspect(applied)
    assert [now[n] for n in names] == [
        was["model_id"],
        was["identity"],
        inspect(new)["model_id"],
        1,
    ]


def test_a_delta_holds_only_the_rows_that_changed(chain):
    files, deltas = chain
    described = inspect(deltas[1])
    assert [(blob["name"], blob["rows"]) for blob in described["delta"]["rows"]] == [(NAME, 2)]
    assert described["delta"]["follows"] == inspect(files[1])["revision"]
    assert described["revision"] == inspect(files[2])["revision"]
    assert described["revision"] in succeed("inspect", deltas[1]).stdout
    assert deltas[1].stat().st_size < 1024
    succeed("verify", deltas[1])


def test_a_folder_is_applied_in_order_from_wherever_the_model_is(chain):
    files, deltas = chain
    for model in (files[0], files[1], apply(files[0], deltas[0], "half.rwm")):
        assert checksums(apply(model, "deltas", model)) == checksums(files[2])
    assert inspect("half.rwm")["revision_number"] == 2


def test_a_rollback_in_a_folder_is_taken_once(chain):
    files, deltas = chain
    deltas.append(make_delta(files[2], files[0], "deltas/back"))
    for age, delta in enumerate(deltas):
        os.utime(delta, (age, age))
    for model in files:
        assert checksums(apply(model, "deltas")) == checksums(files[0])


def test_a_remote_part_takes_the_whole_models_delta(chain):
    files, _ = chain
    applied = inspect(apply(split(files[0])[1], "deltas"))
    assert (applied["part"], applied["model_id"]) == ("remote", inspect("c.rwm")["model_id"])
    assert checksums("next.rwm") == checksums(files[2])


def test_a_gap_and_a_repeat_are_refused(chain):
    files, deltas = chain
    refuse("apply", files[0], deltas[1], "-o", "x.rwm", naming=[deltas[1], "missing"])
    refuse("apply", files[1], deltas[0], "-o", "x.rwm", naming=[deltas[0], "repeat"])
    deltas[0].unlink()
    refuse("apply", files[0], "deltas", "-o", "x.rwm", naming=[deltas[1], "missing"])


@pytest.mark.parametrize("place", [0, 40, -64 - 64, -1, None])
def test_a_damaged_delta_is_refused(chain, place):
    files, deltas = chain
    contents = bytearray(deltas[0].read_bytes())
    if place is None:
        del contents[-1]
    else:
        contents[place] ^= 1
    deltas[0].write_bytes(contents)
    refuse("verify", deltas[0], naming=[deltas[0]])
    refuse("apply", files[0], deltas[0], "-o", "x.rwm", naming=[deltas[0]])


@pytest.mark.parametrize("ids", [[9, 7], [7, 7], [7, 1000], [-1, 7]])
def test_ids_that_do_not_fit_are_refused_whatever_their_checksum(chain, ids):
    files, deltas = chain
    manifest, data = read_manifest(deltas[1]), np.int64(ids).tobytes()
    blob = manifest.delta.blobs[0]
    blob.checksum = checksum(data)
    rest = deltas[1].read_bytes()[blob.offset + len(data) :]
    deltas[1].write_bytes(encode_head(manifest, blob.offset) + data + rest)
    refuse("apply", files[1], deltas[1], "-o", "x.rwm", naming=["do not fit", NAME])


def test_a_delta_changes_only_values():
    old = export_rows("old.rwm")
    for new, naming in [
        (export_rows("rows.rwm", rows=1001), ["1001 rows", "reload"]),
        (export_rows("type.rwm", "--dtype", "int8"), ["int8", "reload"]),
        (export_rows("mean.rwm", pooling="MEAN"), ["differ", "reload"]),
        (shutil.copy(old, "same.rwm"), ["same revision"]),
    ]:
        refuse("delta", old, new, "-o", "x.rwm", naming=naming)


def test_a_delta_is_no_model_and_a_model_no_delta(chain):
    files, deltas = chain
    refuse("run", deltas[0], STORED / "ebc/batch.json", naming=[deltas[0], "is a delta"])
    refuse("export", deltas[0], "-o", "x.rwm", naming=["is a delta"])
    refuse("apply", deltas[0], files[0], "-o", "x.rwm", naming=["is a delta"])
    refuse("apply", files[0], files[1], "-o", "x.rwm", naming=[files[1], "not a delta"])
