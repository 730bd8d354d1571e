"""Files that are written over: by others while a model is open, and by recwire."""

import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import recwire
from small_model import CONFIG, EXPECTED, WEIGHTS, pooled


@pytest.mark.parametrize("load", ["map", "prefault"])
@pytest.mark.parametrize("is_shorter", [False, True])
def test_an_open_model_keeps_its_weights_under_cp(model_file, tmp_path, load, is_shorter):
    other = tmp_path / "other.rwm"
    recwire.export(CONFIG, other, weights={name: -rows for name, rows in WEIGHTS.items()})
    if is_shorter:
        other.write_bytes(b"")
    warm, cold = (recwire.open(model_file, load=load) for _ in range(2))
    assert pooled(warm) == EXPECTED
    subprocess.run(["cp", other, model_file], check=True)
    assert model_file.read_bytes() == other.read_bytes()
    assert pooled(warm) == pooled(cold) == EXPECTED


def test_touch_costs_no_copy_and_ends_no_guard(model_file):
    model = recwire.open(model_file)
    subprocess.run(["touch", model_file], check=True)
    model_file.chmod(0o600)
    time.sleep(0.3)  # for the watcher to act, wrongly or not
    assert str(model_file) in Path("/proc/self/maps").read_text()
    model_file.write_bytes(b"")
    assert pooled(model) == EXPECTED


def test_leases_do_not_use_up_descriptors(model_file):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    try:
        models = [recwire.open(model_file) for _ in range(200)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert pooled(models[-1]) == EXPECTED


def test_a_closed_model_holds_no_writer_back(model_file):
    recwire.open(model_file).close()
    os.close(os.open(model_file, os.O_WRONLY | os.O_NONBLOCK))


def test_export_keeps_a_file_of_another_kind(tmp_path):
    checkpoint = shutil.copy(__file__, tmp_path / "model.pt")
    before = checkpoint.read_bytes()
    with pytest.raises(recwire.FileError, match="not a model file"):
        recwire.export(CONFIG, checkpoint, weights=WEIGHTS)
    assert checkpoint.read_bytes() == before
