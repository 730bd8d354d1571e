"""The limits of docs/limits.md on models and their files, each met and then passed."""

import os
import struct
from pathlib import Path

import pytest
from configs import ebc, fp_ebc, table
from harness import MODELS, call, export_fixture, refuse, succeed, write_json

CASE = MODELS / "ebc-sum"
MIB = 1 << 20


def sparse_file(name, start, size):
    Path(name).write_bytes(start)
    os.truncate(name, size)
    return name


def complaint(*args):
    """For inputs that are too large for refuse(), which reads every file."""
    result = call(*args)
    assert result.returncode == 1 and not result.stdout
    return result.stderr


def test_a_config_or_a_batch_past_100_mib():
    model = export_fixture(CASE)
    path = sparse_file("large.json", b"{", 100 * MIB + 1)
    assert "100 MiB" in complaint("inspect", path)
    assert "100 MiB" in complaint("run", model, path)


def test_a_manifest_past_100_mib():
    start = export_fixture(CASE).read_bytes()[:12]
    for size, cause in ((100 * MIB, "checksum"), (100 * MIB + 1, "preamble")):
        path = sparse_file("large.rwm", start + struct.pack("<I", size), 101 * MIB)
        assert cause in complaint("inspect", path)


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("large.safetensors", struct.pack("<Q", 10**8 + 1) + b"{", "not a safetensors file"),
        ("large.index.json", b"{", "100 MB"),
    ],
)
def test_a_safetensors_header_or_index_past_100_mb(name, start, cause):
    path = sparse_file(name, start, 10**8 + len(start))
    assert cause in complaint("export", CASE / "config.json", "--weights", path, "-o", "m.rwm")


@pytest.mark.parametrize(
    "config_of",
    [
        lambda size: ebc(table("t", 1, size)),
        lambda size: {"modules": fp_ebc("fp", [table("t", 1, 1, "a")], {"a": size})},
    ],
    ids=["row", "position weights"],
)
def test_the_widest_row_and_the_longest_position_weights(config_of):
    succeed("inspect", write_json("config.json", config_of(2**20)))
    refuse("inspect", write_json("config.json", config_of(2**20 + 1)), naming=[2**20])


def test_all_weights_together_may_take_a_pebibyte():
    halves = [table(name, 2**47, 1) for name in "ab"]
    succeed("inspect", write_json("config.json", ebc(*halves)))
    refuse("inspect", write_json("config.json", ebc(*halves, table("c", 1, 1))), naming=["1 PiB"])


@pytest.mark.parametrize("option", ["--max-batch", "--max-ids"])
def test_the_largest_bounds(option):
    def inspect_with(bound):
        bounds = {"--max-batch": 1, "--max-ids": 1, option: bound}
        return call("inspect", CASE / "config.json", *(f"{k}={v}" for k, v in bounds.items()))

    assert inspect_with(2**31 - 1).returncode == 0
    past = inspect_with(2**31)
    assert past.returncode != 0 and str(2**31 - 1) in past.stderr
