"""What inspect, bench and plan make of sequences and raw ids, and batch files that join."""

import json

import pytest
from configs import batch, counting_rows, ebc, export_counting, export_with, table
from harness import inspect, read_json, refuse, succeed, write_json
from kinds import MAPS, ec, embedding_bag, managed, mch, mch_tensors

RAW_IDS = f"mc.{MAPS}.u._mch_sorted_raw_ids"


@pytest.fixture
def model():
    """Most 64-bit ids are past the map's input_hash_size, and so are errors."""
    id_map = mch(8, input_hash_size=100, output_segments=[0, 4, 8])
    modules = {
        "ec": ec(table("x", 8, 4, "seen")),
        "tags": embedding_bag(8, 4, "sum"),
        **managed("mc", ebc(table("u", 8, 4, "user")), u=id_map),
    }
    names = ["ec.embeddings.x", "tags", "mc._embedding_module.embedding_bags.u"]
    tensors = {f"{name}.weight": counting_rows(8, 4) for name in names}
    tensors |= mch_tensors(f"mc.{MAPS}.u", {5: 0, 7: 1}, 8)
    return export_with({"modules": modules}, tensors)


def test_inspect_shows_sequences_and_raw_ids(model):
    lines = [line.split() for line in succeed("inspect", model).stdout.splitlines()]
    assert ["ec.seen", "seen"] in lines and ["user", RAW_IDS] in lines
    assert [RAW_IDS, "id_map", "8", "1", "int64"] in [line[:5] for line in lines]
    features = {
        each["name"]: (each["rows"], each.get("id_map")) for each in inspect(model)["features"]
    }
    assert features == {"seen": (8, None), "tags": (8, None), "user": (None, RAW_IDS)}


@pytest.mark.parametrize(
    ("options", "rows", "dim_type"),
    [
        ([], -1, "UNKNOWN"),
        (["--max-ids", 3], 15, "BATCH_OF_FEATURE_MAX_DEFAULT"),
        (["--max-ids", 3, "--max-ids", "seen=7"], 35, "BATCH_OF_FEATURE_MAX"),
    ],
)
def test_a_jagged_output_is_bound_as_its_ids_are(model, options, rows, dim_type):
    shapes = inspect(model, "--max-batch", 5, *options)["shapes"]
    outputs = {s["name"]: (s["dims"], s["dim_types"][0]) for s in shapes if s["role"] == "output"}
    pooled = ([5, 4], "BATCH")
    assert outputs == {"ec.seen": ([rows, 4], dim_type), "tags": pooled, "mc": pooled}


def bench(*arguments):
    printed = succeed("bench", *arguments, "--seconds", 0.001, "--json").stdout
    (measurement,) = json.loads(printed)["measurements"]
    return measurement["samples"], measurement["ids"]


def test_bench_draws_ids_that_the_model_takes(model):
    assert bench(model, "--batch", 2000, "--ids", 30) == (2000, 3 * 60_000)
    assert bench(model, "--batch", 2000, "--ids", 30, "--outputs", "ec") == (2000, 60_000)


def test_bench_makes_room_for_the_longest_sequence(model):
    batches = [batch(seen=[[1], []]), batch(seen=[[1] * 9000, [2]]), batch(seen=[[], [3]])]
    samples, _ = bench(model, "--input", write_json("batches.json", batches), "--outputs", "ec")
    assert samples == 2


def test_every_rank_holds_the_id_maps(model):
    printed = succeed("plan", model, "--ranks", 2, "--sharding", "row").stdout
    assert "includes 128 bytes of id maps" in printed and printed.count("320 bytes") == 2
    refuse("plan", model, "--ranks", 2, "--memory", 319, naming=["320 bytes"])


@pytest.mark.parametrize(("collection", "sharding"), [(ebc, "row"), (ec, "column")])
def test_long_sequences_are_cut_by_column(collection, sharding):
    """Each shard of rows would send back a row for every id."""
    config = write_json("config.json", collection(table("t", 10**7, 128, "seen")))
    succeed("plan", config, "--ranks", 2, "--ids", 500, "-o", "plan.json")
    assert read_json("plan.json")["tables"][0]["sharding"] == sharding


@pytest.mark.parametrize(
    ("parts", "naming"),
    [
        ([], "empty list"),
        ([batch(a=[[1]]), batch(b=[[1]], a=[[2]])], "key 'a' twice"),
        ([batch(a=[[1]]), batch(b=[[1], [2]])], "strides 1 and 2"),
        ([batch(a=[[1]]), batch(b=[[1]]) | {"values": []}], "join[1]: "),
        ([batch(a=[[1]]), batch(b=[[1]]) | {"inverse_indices": [["b"], [[0]]]}], "inverse indices"),
    ],
)
def test_batches_that_cannot_be_joined(parts, naming):
    model = export_counting(ebc(table("t", 4, 1, "a", "b")))
    refuse("run", model, write_json("batch.json", {"join": parts}), naming=[naming])
