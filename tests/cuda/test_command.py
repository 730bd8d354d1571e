"""The recwire command on hosts with GPUs of several kinds, which the driver's double plays."""

import json
from pathlib import Path

import pytest
from configs import batch, ebc, export_counting, table
from harness import (
    MODELS,
    QUANTISED,
    assert_same_outputs,
    call,
    each,
    export_fixture,
    inspect,
    read_json,
    refuse,
    run,
    succeed,
    write_json,
)
from manifests import rewrite_manifest, types
from test_checksums import damage_row
from test_forward import HALF_PRECISION
from test_quantise import PACKED, import_packed

# A GPU with no memory names itself in an error, which shows where a model lands.
H100, H200, A100 = "H100,9.0,0", "H200,9.0,0", "A100,8.0,0"
V100, PROHIBITED_H100 = "V100,7.0,0", "H100,9.0,0,prohibited"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json("ids.json", batch(a=[[1, 2]]))


@pytest.fixture
def set_gpus(monkeypatch):
    return lambda *gpus: monkeypatch.setenv("RECWIRE_DOUBLE_GPUS", ";".join(gpus))


def export_for(device, *options):
    return export_counting(ebc(table("t", 4, 1, "a"), device=device), *options)


def assert_lands_on(model, gpus, chosen, set_gpus, *options):
    """Gives only the chosen GPU any memory. Returns the warnings."""
    set_gpus(*(gpu.replace(",0", ",8") if i == chosen else gpu for i, gpu in enumerate(gpus)))
    result = succeed("run", model, "ids.json", *options)
    assert json.loads(result.stdout)["outputs"]["pooled"]["values"] == [[5]]
    set_gpus(*gpus)
    refuse("run", model, "ids.json", *options, naming=[f"cuda:{chosen} is out of memory"])
    return result.stderr


@each("case", MODELS.iterdir())
def test_equals_torchrec(case):
    result = run(export_fixture(case, "--device", "cuda:1"), case / "batch.json")
    expected = read_json(case / "expected.json")
    assert_same_outputs(result, expected, rtol=HALF_PRECISION.get(case.name, 1e-5))


@pytest.mark.parametrize("options", [[], ["--gpu-memory", "0"]])
@each("weights", PACKED)
def test_quantised_tables_equal_torchrec(weights, options):
    case = QUANTISED / weights.parent.name
    result = run(import_packed(weights), case / "batch.json", "--device", "cuda", *options)
    assert_same_outputs(result, read_json(case / "expected.json"))


@pytest.mark.parametrize(
    ("gpus", "chosen", "warns"),
    [
        ([H100, H100, H100], 1, False),
        ([H200, A100, H100], 2, False),
        ([A100, H200, H100], 2, False),
        ([H100], 0, False),
        ([H100, PROHIBITED_H100], 0, False),
        ([A100, A100, H200], 2, False),
        ([H200, H200], 1, False),
        ([A100, A100], 1, True),
        ([V100, V100, A100], 2, True),
    ],
)
def test_a_model_lands_on_the_gpu_most_like_its_own(set_gpus, gpus, chosen, warns):
    set_gpus(A100, H100)
    model = export_for("cpu", "--device", "cuda:1")
    before = model.read_bytes()
    warnings = assert_lands_on(model, gpus, chosen, set_gpus)
    assert ("H100, capability 9.0, was recorded" in warnings) if warns else warnings == ""
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    ("recorded", "gpus", "chosen", "warns"),
    [
        ("cuda:1", [H100, A100], 1, False),
        ("cuda:1", [H100], 0, True),
        ("cuda:1", [H100, V100], 0, True),
        ("cuda", [V100, A100, H100], 1, False),
    ],
)
def test_a_record_of_only_an_id_is_followed_if_it_can_be(set_gpus, recorded, gpus, chosen, warns):
    warnings = assert_lands_on(export_for(recorded), gpus, chosen, set_gpus)
    assert ("cuda:1" in warnings) if warns else warnings == ""


def test_an_explicit_device_wins(set_gpus):
    set_gpus(H100, A100, V100)
    model = export_for("cpu", "--device", "cuda:0")
    assert assert_lands_on(model, [H100, A100], 1, set_gpus, "--device", "cuda:1") == ""
    assert assert_lands_on(model, [A100, H100], 1, set_gpus, "--device", "cuda") == ""

    set_gpus(H100, A100, V100)
    refuse("run", model, "ids.json", "--device", "cuda:2", naming=["V100", "7.5", "device cpu"])
    refuse("run", model, "ids.json", "--device", "cuda:3", naming=["cuda:3", "last GPU is cuda:2"])
    assert "cpu was recorded" in assert_lands_on(
        export_for("cpu"), [H100], 0, set_gpus, "--device", "cuda"
    )


@pytest.mark.parametrize(
    ("gpus", "version", "reason"),
    [
        ([], "99000", "CUDA_ERROR_NO_DEVICE"),
        ([H100], "11040", "CUDA 11.4"),
        ([V100], "99000", "7.5"),
    ],
)
def test_no_usable_gpu_is_explained_and_never_falls_back(
    set_gpus, monkeypatch, gpus, version, reason
):
    set_gpus(*gpus)
    monkeypatch.setenv("RECWIRE_DOUBLE_VERSION", version)
    model = export_for("cpu", "--device", "cuda:1")
    assert inspect(model)["device"] == "cuda:1" and "gpu" not in inspect(model)
    refuse("run", model, "ids.json", naming=[reason, "device cpu"])
    assert reason in succeed("devices").stdout


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")
def test_devices_with_no_driver_says_so(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    last_line = succeed("devices").stdout.splitlines()[-1]
    assert last_line.startswith("No GPU: there is no NVIDIA driver")


def test_devices_lists_each_gpu(set_gpus):
    set_gpus("H100,9.0,1000", PROHIBITED_H100)
    _, cpu, first, second = succeed("devices").stdout.splitlines()
    assert cpu.startswith("cpu")
    assert first.split() == ["cuda:0", "H100", "9.0", "1.0", "GB", "yes"]
    assert second.startswith("cuda:1") and second.endswith("no: its compute mode is Prohibited")


def test_bad_id_is_named_or_counted():
    model = export_for("cuda")
    bad = write_json("bad.json", batch(a=[[1], [2, 4]]))
    refuse("run", model, bad, naming=["feature 'a', sample 1", "id 4", "4 rows"])
    result = succeed("run", model, bad, "--bad-ids", "row0")
    assert json.loads(result.stdout)["outputs"]["pooled"]["values"] == [[2], [4]]
    assert "read as row 0: 1" in result.stderr


def with_record(record):
    return rewrite_manifest(export_for("cpu"), lambda m: setattr(m, "recorded_device", record))


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"type": None}, "type"),
        ({"type": 9}, "9 is not a type"),
        ({"id": -1}, "negative"),
        ({"name": None}, "a capability but no name"),
        ({"capability": None}, "a name but no capability"),
        ({"type": 0}, "no GPU"),
        ({"name": ""}, "name ''"),
        ({"capability": (9, -1)}, "9.-1"),
    ],
)
def test_a_broken_record_is_refused_on_any_device(fields, reason):
    fields = {"type": 1, "id": 0, "name": "H", "capability": (9, 0)} | fields
    capability = fields["capability"] and types().Capability(*fields["capability"])
    model = with_record(types().DeviceRecord(**fields | {"capability": capability}))
    refuse("run", model, "ids.json", "--device", "cpu", naming=[reason])


def test_a_record_survives_export_with_keys_that_are_unknown():
    model = with_record(types().DeviceRecord(1, 5, types().Capability(9, 0), "H", {"k": "v"}))
    succeed("export", model, "--dtype", "fp16", "-o", "half.rwm")
    assert inspect("half.rwm")["gpu"] == {
        "type": "CUDA",
        "id": 5,
        "capability": {"major": 9, "minor": 0},
        "name": "H",
        "properties": {"k": "v"},
    }
    assert "H, capability 9.0" in succeed("inspect", "half.rwm").stdout


@pytest.mark.parametrize("options", [[], ["--gpu-memory", "0"]])
def test_a_damaged_table_is_neither_uploaded_nor_pinned(options):
    model = export_counting(ebc(table("t", 1000, 16, "a")))
    damage_row(model, 999)
    path = write_json("batch.json", batch(a=[[0]]))
    refuse("run", model, path, "--device", "cuda", *options, naming=["was altered"])


def export_four_tables():
    """They take 1024, 512, 256 and 256 KiB on a GPU. The second is read by three features."""
    tables = [
        table("large", 16383, 16, "a"),
        table("busy", 8191, 16, "b", "c", "d"),
        table("first", 4095, 16, "e"),
        table("second", 4095, 16, "f"),
    ]
    write_json("ids.json", batch(**{key: [[1, 4000]] for key in "abcdef"}))
    return export_counting(ebc(*tables, device="cuda"))


def list_pinned(model, *options):
    weights = inspect(model, *options)["placement"]["weights"]
    return [weight["name"].split(".")[1] for weight in weights if weight["is_pinned"]]


@pytest.mark.parametrize(
    ("limit", "pinned"),
    [
        ("2MiB", []),
        ("2097151", ["large"]),
        ("768KiB", ["large", "second"]),
        ("512KiB", ["large", "first", "second"]),
        ("300KiB", ["large", "busy", "second"]),
        ("0", ["large", "busy", "first", "second"]),
        ("0.0 GiB", ["large", "busy", "first", "second"]),
    ],
)
def test_the_rows_that_are_read_most_often_go_on_the_gpu(set_gpus, limit, pinned):
    model = export_four_tables()
    expected = run(model, Path("ids.json"), "--device", "cpu")
    set_gpus()
    assert list_pinned(model, "--gpu-memory", limit) == pinned

    set_gpus("H100,9.0,3")
    result = succeed("run", model, "ids.json", "--gpu-memory", limit)
    assert (json.loads(result.stdout), result.stderr) == (expected, "")


def test_tables_larger_than_the_gpu_run_unasked_with_a_warning(set_gpus):
    model = export_four_tables()
    set_gpus("H100,9.0,1", "H100,9.0,3")
    assert list_pinned(model, "--device", "cuda") == ["large", "second"]
    assert list_pinned(model, "--device", "cuda:1") == []

    result = succeed("run", model, "ids.json")
    assert json.loads(result.stdout) == run(model, Path("ids.json"), "--device", "cpu")
    assert "do not fit on cuda:0" in result.stderr and "pinned host memory" in result.stderr
    refuse("run", model, "ids.json", "--gpu-memory", "2MiB", naming=["out of memory", "lower"])
    succeed("bench", model, "--gpu-memory", "512KiB", "--batch", "1", "--seconds", "0.001")


def test_inspect_lists_the_places():
    lines = succeed("inspect", export_four_tables(), "--gpu-memory", "1.1MB").stdout.splitlines()
    assert ["embedding_bags.large.weight", "host", "1.0", "MB"] in map(str.split, lines)
    assert "That is 1.0 MB on the GPU, and 1.0 MB in pinned host memory." in lines


def test_a_limit_that_could_do_nothing_is_refused():
    model = export_for("cpu")
    refuse("run", model, "ids.json", "--gpu-memory", "1G", naming=["the CPU", "device cuda"])
    refuse("inspect", model, "--device", "cpu", naming=["only for cuda"])


@pytest.mark.parametrize("limit", ["40", "0.9"])
def test_a_limit_that_lacks_its_unit_is_refused(limit):
    result = call("inspect", export_for("cpu"), "--gpu-memory", limit)
    assert result.returncode == 2 and "give a unit" in result.stderr
