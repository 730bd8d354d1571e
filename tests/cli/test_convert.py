"""`recwire convert`: TorchRec's JSON in every generation, and Thrift, with nothing lost."""

from pathlib import Path

import configs
import pytest
from configs import ebc, table
from harness import FIXTURES, MODELS, each, export, export_fixture, read_json, succeed, write_json

CONFIGS = [
    *MODELS.glob("*/config.json"),
    *FIXTURES.glob("configs/*.json"),
    FIXTURES / "quantised/mixed/typed-config.json",
]
PROTOCOLS = ["json", "binary", "compact", "apache-json"]


def convert(source, protocol):
    target = Path(f"converted.{protocol}")
    succeed("convert", source, "--to", protocol, "-o", target)
    return target


def assert_round_trips(config):
    for protocol in PROTOCOLS:
        assert convert(convert(config, protocol), "json").read_bytes() == config.read_bytes()


@each("config", CONFIGS)
def test_round_trips_are_byte_for_byte(config):
    assert_round_trips(config)


@pytest.mark.parametrize("device", ["cpu", "meta", "cuda", "cuda:0", "cuda:7", None])
def test_recorded_device_round_trips(device):
    assert_round_trips(write_json("config.json", ebc(table("t", 4, 4, "a"), device=device)))


@pytest.mark.parametrize("bound", [5e-324, 1e-4, 9.999e-5, 1e15, 1e22, 123456789.125, 1 / 3])
def test_floats_are_written_as_python_writes_them(bound):
    bounded = table("t", 4, 4, "a", weight_init_min=-bound, weight_init_max=bound)
    assert_round_trips(write_json("config.json", ebc(bounded)))


def test_regroup_inputs_round_trip():
    modules = {"b": ebc(table("t", 4, 4, "x")), "a": configs.regroup({"out": ["x"]})}
    assert_round_trips(write_json("config.json", {"modules": modules, "inputs": {"a": ["b"]}}))


@each("older", FIXTURES.glob("older/*.json"))
def test_older_generations_become_the_newest(older):
    case = MODELS / older.name.partition(".")[0]
    assert convert(older, "json").read_bytes() == (case / "config.json").read_bytes()


@pytest.mark.parametrize("protocol", ["binary", "compact"])
@pytest.mark.parametrize("name", ["ebc-sum", "regroup-fp-ebc", "pea"])
def test_thrift_config_exports_the_same_file(name, protocol):
    case = MODELS / name
    model = export(convert(case / "config.json", protocol), case / "weights.safetensors")
    assert model.read_bytes() == export_fixture(case, to="from-json.rwm").read_bytes()


def test_absent_device_is_written_as_null():
    config = ebc(table("t", 4, 4, "a"))
    del config["metadata_dict"]["device"]
    converted = read_json(convert(write_json("config.json", config), "json"))
    assert converted == ebc(table("t", 4, 4, "a"), device=None)
