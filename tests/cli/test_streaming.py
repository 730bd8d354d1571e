"""Long lists of batches, and large results, are printed as they come."""

import pytest
from configs import ebc, table
from harness import call, pooled, run, succeed, write_json

WIDTH, N_ROWS = 1024, 400  # several MiB of JSON


@pytest.fixture
def model():
    write_json("ebc.json", ebc(table("a", 7, WIDTH)))
    succeed("export", "ebc.json", "--init-seed", 1, "-o", "m.rwm")
    return "m.rwm"


def one_hot(*ids):
    return {"keys": ["a"], "lengths": [1] * len(ids), "values": ids}


def test_long_results_are_whole(model):
    rows, ids = pooled(model, one_hot(*range(7))), [i % 7 for i in range(N_ROWS)]
    assert pooled(model, one_hot(*ids)) == [rows[i] for i in ids]
    results = run(model, [one_hot(i) for i in ids])
    assert [result["outputs"]["pooled"]["values"] for result in results] == [[rows[i]] for i in ids]


def test_a_late_fault_leaves_a_list_that_is_not_closed(model):
    result = call("run", model, write_json("b.json", [one_hot(0)] * N_ROWS + [one_hot(7)]))
    assert result.returncode == 1 and f"batch {N_ROWS}: " in result.stderr
    assert result.stdout.count("[") > result.stdout.count("]") > 0
