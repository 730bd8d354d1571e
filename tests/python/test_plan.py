"""Shard plans, against those of the command."""

import json
import subprocess

import pytest
import recwire
from small_model import CONFIG, command


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"sharding": "table"}, "--sharding table"),
        ({"sharding": "row", "ids": 2.5}, "--sharding row --ids 2.5"),
        ({"sharding": "column"}, "--sharding column"),
        ({"memory": 200, "ids": {"item": 9, None: 2}}, "--memory 200 --ids item=9 --ids 2"),
    ],
)
def test_a_plan_is_the_commands(model, model_file, tmp_path, options, flags):
    theirs, ours = tmp_path / "theirs.json", tmp_path / "ours.json"
    plan = command("plan", model_file, "--ranks", "2", "-o", theirs, *flags.split())
    subprocess.run(plan, check=True)
    for source in (model, model_file, CONFIG):
        report = recwire.plan(source, 2, output=ours, **options)
        assert ours.read_bytes() == theirs.read_bytes()
        assert report.plan == json.loads(theirs.read_text())
    assert recwire.plan(model, check=theirs) == recwire.plan(model, check=report.plan) == report


def test_the_report_says_what_each_rank_holds():
    ranks = recwire.plan(CONFIG, 2, sharding="table").ranks
    assert sorted(rank["bytes"] for rank in ranks) == [10 * 2 * 4, 20 * 3 * 4]
    assert [len(rank["shards"]) for rank in ranks] == [1, 1]


def test_a_plan_replaces_no_config_and_no_model(model_file, tmp_path):
    config = tmp_path / "config.json"
    config.write_text(json.dumps(CONFIG))
    for path in (config, model_file):
        before = path.read_bytes()
        with pytest.raises(recwire.FileError, match="not a shard plan"):
            recwire.plan(path, 2, output=path)
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ValueError, "ranks="),
        ({"ranks": -1}, ValueError, "ranks is -1"),
        ({"ranks": 5000}, recwire.LimitError, "5000"),
        ({"ranks": 2, "memory": 0}, ValueError, "memory is 0"),
        ({"ranks": 2, "memory": "20G"}, TypeError, "memory is an integer"),
        ({"ranks": 2, "memory": 10}, recwire.LimitError, "10 bytes"),
        ({"ranks": 2, "sharding": "rows"}, ValueError, "one of: auto"),
        ({"ranks": 2, "ids": {"usr": 2}}, recwire.NotFoundError, "'usr'"),
        ({"ranks": 2, "ids": -1}, recwire.LimitError, "not -1"),
        ({"ranks": 2, "check": {}}, ValueError, "no other option"),
        ({"check": {"ranks": 2}}, recwire.MalformedError, "tables"),
        ({"check": {"ranks": 2, "tables": []}}, recwire.NotFoundError, "users"),
        ({"check": "absent.json"}, recwire.NotFoundError, r"absent\.json"),
    ],
)
def test_faults(options, error, message):
    with pytest.raises(error, match=message):
        recwire.plan(CONFIG, **options)
