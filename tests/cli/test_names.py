"""A name from a model is only text, whatever characters it holds."""

import json

import pytest
from configs import batch, counting_rows, ebc, export_with, regroup, table
from harness import call, inspect, run, write_json

NAME = 'é "%n\\ \x1b[2J\r\n\x9b\u202e\u2028'
ESCAPED = 'é "%n\\ \\u001b[2J\\u000d\\u000a\\u009b\\u202e\\u2028'


@pytest.fixture(autouse=True)
def with_a_model(in_empty_folder):
    modules = {NAME: ebc(table(NAME, 2, 4, NAME)), "regroup": regroup({NAME: [NAME]})}
    export_with({"modules": modules}, {f"{NAME}.embedding_bags.{NAME}.weight": counting_rows(2, 4)})
    write_json("bad-id.json", batch(**{NAME: [[2]]}))
    write_json("no-feature.json", batch(other=[[0]]))


@pytest.mark.parametrize(
    "command",
    [
        "inspect model.rwm",
        "plan model.rwm --ranks 2",
        "export config.json --weights weights.safetensors -o again.rwm",
        "run model.rwm bad-id.json",
        "run model.rwm no-feature.json",
    ],
)
def test_the_terminal_gets_escapes(command):
    result = call(*command.split())
    printed = result.stdout + result.stderr
    assert ESCAPED in printed
    assert printed.replace("\n", "").isprintable()


def test_json_keeps_the_name():
    outputs = run("model.rwm", batch(**{NAME: [[1]]}))["outputs"]
    assert outputs[NAME]["values"] == [[2, 2, 2, 2]]
    assert json.dumps(NAME) in json.dumps(inspect("model.rwm"))

    assert call("plan", "model.rwm", "--ranks", 2, "-o", "plan.json").returncode == 0
    assert ESCAPED in call("plan", "model.rwm", "--check", "plan.json").stdout
