"""`recwire bench` makes batches that a model takes. No test here judges a time."""

import json

import pytest
from configs import batch, ebc, export_counting, export_position_weighted, table
from harness import MODELS, call, each, export_fixture, inspect, refuse, succeed, write_json


def bench(model, *options):
    return json.loads(succeed("bench", model, "--json", "--seconds", 0.001, *options).stdout)


def sizes(model, *options):
    return [(each["samples"], each["ids"]) for each in bench(model, *options)["measurements"]]


@pytest.fixture
def two_features():
    return export_counting(ebc(table("t", 6, 4, "user", "item")))


@each("case", MODELS.iterdir())
def test_runs_every_kind_of_model(case):
    result = bench(export_fixture(case), "--batch", 3, "--ids", 2, "--threads", 2)
    (measurement,) = result["measurements"]
    assert result["threads"] == 2
    assert measurement["samples"] == 3
    assert measurement["calls"] >= 1
    assert 0 < measurement["p50_seconds"] <= measurement["p99_seconds"]


def test_default_sizes_stop_at_the_bounds():
    config = ebc(table("t", 6, 4, "user", "item"))
    model = export_counting(config, "--max-batch", 100, "--max-ids", 7, "--max-ids", "item=2")
    assert sizes(model) == [(16, 16 * 9), (100, 100 * 9)]
    refuse("bench", model, "--batch", 101, naming=[101, "max_batch", 100])


def test_bags_fit_their_position_weights():
    model = export_position_weighted([1, 2, 3])
    assert inspect(model)["features"] == [
        {"name": "history", "is_weighted": False, "rows": 4, "max_length": 3}
    ]
    assert sizes(model, "--batch", 5) == [(5, 15)]


def test_ids_fit_the_smallest_table_of_their_feature():
    model = export_counting(ebc(table("large", 900, 4, "a"), table("small", 2, 4, "a")))
    assert [feature["rows"] for feature in inspect(model)["features"]] == [2]
    assert sizes(model, "--batch", 50, "--batch", 1) == [(50, 500), (1, 10)]


def test_runs_the_callers_batches_of_any_size(two_features):
    batches = [batch(user=[[1]], item=[[2, 3]]), batch(user=[[1], [], [0]], item=[[5], [], []])]
    ((samples, ids),) = sizes(two_features, "--input", write_json("own.json", batches))
    assert 1 <= samples <= 3
    assert ids == 3


def test_times_every_batch_however_short_the_run(two_features):
    """These take longer than the millisecond that is asked for."""
    batches = [batch(user=[[1]], item=[[]])] * 49_999
    batches.append(batch(user=[[1]] * 50_001, item=[[]] * 50_001))
    (measurement,) = bench(two_features, "--input", write_json("own.json", batches))["measurements"]
    assert (measurement["calls"], measurement["samples"]) == (50_000, 2)


def test_prints_a_table(two_features):
    lines = succeed("bench", two_features, "--batch", 8, "--seconds", 0.001).stdout.splitlines()
    assert lines[-2].split() == ["BATCH", "IDS", "CALLS", "SAMPLES/S", "P50", "MS", "P99", "MS"]
    assert lines[-1].split()[:2] == ["8", "160"]


@pytest.mark.parametrize(
    ("batches", "naming"),
    [
        ([], ["no batch"]),
        (batch(user=[[6]], item=[[0]]), ["user", 6]),
        ([batch(user=[[row]], item=[[0]]) for row in (5, 6, 0)], ["batch 1", "user", 6]),
    ],
)
def test_refuses_bad_input(two_features, batches, naming):
    path = write_json("own.json", batches)
    refuse("bench", two_features, "--input", path, naming=[path, *naming])


@pytest.mark.parametrize(
    "options",
    [
        ("--batch", 0),
        ("--seconds", "nan"),
        ("--seconds", 0),
        ("--input", "own.json", "--ids", 2),
        ("--batch", 2**31 - 1, "--ids", 2**31 - 1),
    ],
)
def test_refuses_bad_usage(two_features, options):
    result = call("bench", two_features, *options)
    assert result.returncode == 2
    assert options[0] in result.stderr
