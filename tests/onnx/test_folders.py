"""How the operator finds its file, checks it and shares it."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import recwire
from graphs import lookup, make_graph, open_session, run, save, write_graph
from small_model import CONFIG, EXPECTED, ITEMS, LENGTHS, VALUES, WEIGHTS


def pooled(session):
    return run(session, VALUES, LENGTHS)[0].tolist()


def export_other(path):
    """It differs in the last bit of the last value."""
    items = WEIGHTS[ITEMS].copy()
    items[-1, -1] = np.nextafter(items[-1, -1], np.float32(0))
    recwire.export(CONFIG, path, weights=WEIGHTS | {ITEMS: items})


def count_mappings(folder):
    return Path("/proc/self/maps").read_bytes().count(os.fsencode(folder / "sparse.rwm"))


@pytest.mark.parametrize("name", ["moved", " two  words ", "modèle 模型", "a\nb", "x (deleted)"])
def test_a_folder_moves(folder, name):
    assert pooled(open_session(folder.rename(folder.with_name(name)))) == EXPECTED


def test_a_relative_path_outlasts_the_working_directory(folder, monkeypatch):
    monkeypatch.chdir(folder)
    session = open_session(Path())
    monkeypatch.chdir("/")
    assert pooled(session) == EXPECTED


def test_a_link_to_the_folder(folder, tmp_path):
    (tmp_path / "current").symlink_to(folder)
    assert pooled(open_session(tmp_path / "current")) == EXPECTED


def test_a_folder_of_links(folder, tmp_path):
    (tmp_path / "links").mkdir()
    for place, path in enumerate(sorted(folder.iterdir())):
        (tmp_path / "links" / path.name).symlink_to(path.rename(folder / f"blob-{place}"))
    assert pooled(open_session(tmp_path / "links")) == EXPECTED


def test_another_file_is_refused_while_the_first_still_serves(folder):
    first = open_session(folder)
    export_other(folder / "sparse.rwm")
    with pytest.raises(Exception, match=r"sparse\.rwm and this graph were not exported together"):
        open_session(folder)
    assert pooled(first) == EXPECTED


def test_a_delta_unties_the_file_though_it_keeps_the_model_id(folder, tmp_path):
    tables, other, delta = folder / "sparse.rwm", tmp_path / "other.rwm", tmp_path / "delta.rwm"
    export_other(other)
    recwire.delta(tables, other, delta)
    recwire.apply(tables, delta, tables)
    with pytest.raises(Exception, match="not exported together"):
        open_session(folder)


def test_a_session_outlasts_its_file_being_overwritten(folder, tmp_path):
    first = open_session(folder)
    export_other(tmp_path / "other.rwm")
    shutil.copyfile(tmp_path / "other.rwm", folder / "sparse.rwm")
    assert pooled(first) == EXPECTED
    with pytest.raises(Exception, match="not exported together"):
        open_session(folder)

    second = open_session(write_graph(folder, lookup(folder, ["user", "item"], ["pooled"])))
    assert run(second, [19], [0, 1])[0][0, -1] < run(first, [19], [0, 1])[0][0, -1]


def test_a_damaged_file_is_refused(folder):
    data = bytearray((folder / "sparse.rwm").read_bytes())
    data[100] ^= 1
    (folder / "sparse.rwm").write_bytes(data)
    with pytest.raises(Exception, match=r"recwire error .*sparse\.rwm: .*checksum"):
        open_session(folder)


def test_a_graph_that_swallowed_its_external_data_is_refused(folder):
    onnx.save(onnx.load(str(folder / "model.onnx")), folder / "model.onnx")
    with pytest.raises(Exception, match="'file' is not mapped from a model file"):
        open_session(folder)


def test_nodes_and_sessions_share_one_open_file(folder):
    nodes = [
        lookup(folder, ["user", "item", f"k{i}"], ["pooled"], edges=[f"o{i}"]) for i in range(200)
    ]
    write_graph(folder, *nodes)
    first, second = open_session(folder), open_session(folder, bad_ids="skip")
    assert count_mappings(folder) == 3  # ONNX Runtime has one for each session
    del first
    assert [each.tolist() for each in run(second, VALUES, [*LENGTHS, 0, 0])] == [EXPECTED] * 200
    del second
    assert count_mappings(folder) == 0


def test_a_lookup_of_constants(folder):
    """ONNX Runtime tries to fold it, with copies of the initializers."""
    parts = {"values": VALUES, "lengths": LENGTHS}
    constants = [onnx.numpy_helper.from_array(np.int64(v), name) for name, v in parts.items()]
    save(folder, make_graph(folder, [lookup(folder, ["user", "item"], ["pooled"])], constants))
    assert open_session(folder).run(None, {})[0].tolist() == EXPECTED
