"""Which device a model is saved for, and which it opens on."""

import json
from pathlib import Path

import pytest
from configs import batch, ebc, export_counting, table
from harness import inspect, refuse, succeed, write_json

needs_no_gpu = pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")


def export_for(device, *options):
    return export_counting(ebc(table("t", 4, 1, "a"), device=device), *options)


@pytest.fixture
def ids():
    return write_json("ids.json", batch(a=[[1, 2]]))


def warnings_of_run(model, ids, *options):
    result = succeed("run", model, ids, *options)
    assert json.loads(result.stdout)["outputs"]["pooled"]["values"] == [[5]]
    return result.stderr.splitlines()


@pytest.mark.parametrize(
    ("in_config", "options", "recorded"),
    [
        (None, [], "cpu"),
        ("", [], "cpu"),
        ("cpu", [], "cpu"),
        ("meta", [], "cpu"),
        ("cuda", [], "cuda"),
        ("cuda:1", [], "cuda:1"),
        ("meta", ["--device", "cuda:2"], "cuda:2"),
        ("cuda:1", ["--device", "cpu"], "cpu"),
    ],
)
def test_export_records_the_device(in_config, options, recorded):
    assert inspect(export_for(in_config, *options))["device"] == recorded


@pytest.mark.parametrize("device", ["cpu", "meta", "cuda:1"])
def test_inspect_shows_the_device_of_a_config(device):
    config = write_json("config.json", ebc(table("t", 4, 1, "a"), device=device))
    assert inspect(config)["device"] == device


@pytest.mark.parametrize("options", [[], ["--device", "cpu"]])
def test_the_recorded_type_runs_without_a_warning(ids, options):
    assert warnings_of_run(export_for("cpu"), ids, *options) == []


def test_given_device_wins_with_a_warning_and_is_not_recorded(ids):
    model = export_for("cuda:1")
    before = model.read_bytes()
    (warning,) = warnings_of_run(model, ids, "--device", "cpu")
    assert "cuda:1" in warning and "cpu" in warning
    assert model.read_bytes() == before


@needs_no_gpu
@pytest.mark.parametrize(("recorded", "options"), [("cuda:1", []), ("cpu", ["--device", "cuda"])])
def test_cuda_without_a_gpu_never_falls_back(ids, recorded, options):
    refuse("run", export_for(recorded), ids, *options, naming=["cuda", "cpu"])


def test_weights_of_a_cuda_model_need_no_gpu():
    model = export_for("cuda:1")
    succeed("verify", model)
    assert succeed("weights", model, "-o", "out.safetensors").stderr == ""


def test_device_that_recwire_lacks_must_be_replaced_at_export(ids):
    assert warnings_of_run(export_for("mtia:0", "--device", "cpu"), ids) == []
    refuse("export", "config.json", "--no-weights", "-o", "bare.rwm", naming=["mtia:0"])


def test_meta_cannot_run(ids):
    refuse("run", export_for("cpu"), ids, "--device", "meta", naming=["meta"])


def test_a_file_recorded_on_meta_says_how_to_run_it(ids):
    model = export_for("cpu", "--device", "meta")
    refuse("run", model, ids, naming=["meta", "the device cpu"])
    assert len(warnings_of_run(model, ids, "--device", "cpu")) == 1


def test_file_without_weights_can_only_be_inspected(ids):
    config = write_json("config.json", ebc(table("t", 4, 1, "a")))
    succeed("export", config, "--no-weights", "-o", "bare.rwm")
    succeed("verify", "bare.rwm")
    assert [blob["offset"] for blob in inspect("bare.rwm")["blobs"]] == [None]
    refuse("run", "bare.rwm", ids, "--device", "cpu", naming=["bare.rwm", "weights"])
    refuse("weights", "bare.rwm", "-o", "out.safetensors", naming=["bare.rwm", "weights"])
