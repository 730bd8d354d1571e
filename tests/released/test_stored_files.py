"""What a release stored opens today, with the same results. See README.md."""

import hashlib
import os
import re
from pathlib import Path

import pytest
from harness import (
    KERNEL_SETS,
    ROOT,
    assert_same_outputs,
    inspect,
    read_json,
    refuse,
    run,
    start,
    succeed,
)
from manifests import types

HERE = Path(__file__).resolve().parent
CASES = HERE / "cases"
SPLIT = CASES / "split"

# TorchRec rounds these results to half precision: one unit in the last place.
HALF_PRECISION = {"bf16": 2**-7, "regroup-bf16": 2**-7, "regroup-fp16": 2**-10}


def each(name, pattern):
    paths = sorted(CASES.glob(pattern))
    assert paths
    return pytest.mark.parametrize(name, paths, ids=[str(p.relative_to(CASES)) for p in paths])


def assert_as_torchrec(result, case):
    tolerance = HALF_PRECISION.get(case.name, 1e-5)
    assert_same_outputs(result, read_json(case / "expected.json"), rtol=tolerance)


def assert_runs_as_torchrec(model, case, *options, **call_options):
    result = run(model, case / "batch.json", "--device", "cpu", *options, **call_options)
    assert_as_torchrec(result, case)


def known_part(value, stored):
    """`value` without the keys that releases since `stored` have added."""
    if isinstance(value, dict) and isinstance(stored, dict):
        return {key: known_part(value[key], stored[key]) for key in value if key in stored}
    if isinstance(value, list) and isinstance(stored, list) and len(value) == len(stored):
        return list(map(known_part, value, stored))
    return value


def test_no_file_has_changed():
    sums = [line.split("  ") for line in (HERE / "SHA256SUMS").read_text().splitlines()]
    found = [
        [hashlib.sha256(path.read_bytes()).hexdigest(), str(path.relative_to(HERE))]
        for path in CASES.glob("*/*")
    ]
    assert sorted(found) == sorted(sums), "a stored file is never rewritten: fix the reader"


@each("model", "*/*.rwm")
def test_a_file_verifies_and_is_described_as_it_was(model):
    succeed("verify", model, "--device", "cpu")
    succeed("inspect", model)
    stored = read_json(model.with_suffix(".inspected.json"))
    assert known_part(inspect(model), stored) == stored


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@each("batch", "*/batch.json")
def test_a_model_gives_torchrecs_outputs(batch, kernels):
    assert_runs_as_torchrec(batch.with_name("model.rwm"), batch.parent, kernels=kernels)


@each("batch", "*/batch.json")
def test_a_model_survives_export(batch):
    succeed("export", batch.with_name("model.rwm"), "-o", "again.rwm")
    assert_runs_as_torchrec("again.rwm", batch.parent)


@each("config", "*/config.json")
def test_every_form_of_a_config_holds_the_same(config):
    stored = read_json(config)
    for source in [*config.parent.glob("config.*"), *config.parent.glob("*.rwm")]:
        succeed("convert", source, "--to", "json", "-o", "read.json")
        assert known_part(read_json("read.json"), stored) == stored, source.name


@pytest.mark.parametrize("model", ["sample/model.rwm", "split/model.rwm", "split/remote.rwm"])
def test_a_sample_is_replayed(model):
    assert "replayed a batch" in succeed("verify", CASES / model).stdout


def test_bounds_still_bind():
    batch = Path("batch.json")
    batch.write_text(f'{{"keys": ["a", "b", "c"], "lengths": {[0] * 195}, "values": []}}')
    refuse("run", CASES / "ebc-weighted/model.rwm", batch, naming=[65, 64])


def test_a_remote_part_gives_back_the_whole_model():
    succeed("export", SPLIT / "remote.rwm", "-o", "whole.rwm")
    assert_runs_as_torchrec("whole.rwm", SPLIT)


def test_a_delta_still_applies():
    case = CASES / "delta"
    succeed("apply", case / "earlier.rwm", case / "delta.rwm", "-o", "next.rwm")
    assert_runs_as_torchrec("next.rwm", case)
    assert inspect("next.rwm")["revision"] == inspect(case / "model.rwm")["revision"]


@pytest.mark.skipif(os.environ["RECWIRE_HAS_THRIFT"] != "true", reason="this build cannot serve")
def test_the_two_parts_run_together():
    with start("serve", SPLIT / "remote.rwm", "--listen", "127.0.0.1:0") as server:
        try:
            address = server.stdout.readline().split()[-1]
            result = run(SPLIT / "compute.rwm", SPLIT / "batch.json", "--remote", address)
        finally:
            server.terminate()
            server.communicate()
    assert_as_torchrec(result, SPLIT)


@each("plan", "*/plan-*.json")
def test_a_plan_fits_its_model(plan):
    """tests/shard/test_mpi_run.py runs them."""
    printed = succeed("plan", plan.with_name("model.rwm"), "--check", plan).stdout
    for table in read_json(plan)["tables"]:
        assert re.search(rf"{table['name']} +{table['sharding']} ", printed)


def stored_values(pattern, key):
    text = "".join(path.read_text(encoding="utf-8") for path in CASES.glob(pattern))
    return set(re.findall(rf'"{key}": "([\w.]+)', text))


def test_every_module_has_a_file():
    idl = (ROOT / "idl/modules.thrift").read_text(encoding="utf-8")
    typenames = set(re.findall(r'recwire\.typename = "(.*)"', idl))
    assert typenames == stored_values("*/config.json", "typename")

    # This one is a field of a PEA, and so no model file lists it.
    typenames.remove("recwire.PositionWeightedModulePEA")
    assert typenames == stored_values("*/*.inspected.json", "typename")


@pytest.mark.parametrize(
    ("enum", "pattern", "key", "never_written"),
    [
        ("RowLayout", "*/*.inspected.json", "layout", []),
        ("WeightKind", "*/*.inspected.json", "kind", []),
        ("ModelPart", "*/*.inspected.json", "part", ["whole"]),
        ("DeviceType", "*/*.inspected.json", "device", []),
        ("DataType", "*/config.json", "data_type", []),
        ("Pooling", "*/config.json", "pooling", ["NONE"]),
        ("Sharding", "*/plan-*.json", "sharding", []),
    ],
)
def test_every_enum_value_has_a_file(enum, pattern, key, never_written):
    wanted = set(getattr(types(), enum)._NAMES_TO_VALUES) - set(never_written)
    assert {name.lower() for name in wanted} == {v.lower() for v in stored_values(pattern, key)}
