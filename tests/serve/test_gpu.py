"""A server whose tables are on a GPU, which the driver's double plays."""

from pathlib import Path

import pytest
from harness import MODELS, assert_same_outputs, call, export_fixture, read_json, refuse, run, split
from test_fleet import remotes, split_by_row
from test_larger_than_memory import write_sparse_model


@pytest.mark.parametrize("name", ["regroup-fp-ebc", "pea-position-weights", "ebc-variable-stride"])
def test_a_compute_part_on_the_cpu_equals_torchrec(serve, name):
    case = MODELS / name
    whole = export_fixture(case, "--device", "cuda:0")
    compute, remote = split(whole)
    for served in (remote, whole):
        server = serve(served)
        assert "on cuda:0" in server.greeting and "on cuda:0" in server.reload()
        result = run(compute, case / "batch.json", "--remote", server.address)
        assert_same_outputs(result, read_json(case / "expected.json"))


def test_shards_on_gpus_equal_torchrec(serve):
    case = MODELS / "pea-position-weights"
    split_by_row(export_fixture(case, "--device", "cuda:0"))
    servers = [serve("r-0.rwm"), serve("r-1.rwm", "--gpu-memory", "0")]
    assert all("on cuda:0" in server.greeting for server in servers)
    result = run("c.rwm", case / "batch.json", *remotes(*(server.address for server in servers)))
    assert_same_outputs(result, read_json(case / "expected.json"))


def test_deltas_are_refused_on_a_gpu():
    model = export_fixture(MODELS / "ebc-mean", "--device", "cuda:0")
    options = ["--listen", "127.0.0.1:0", "--deltas", "."]
    refuse("serve", model, *options, naming=["not on the CPU", "recwire apply"])


def test_tables_larger_than_the_host_too_are_refused_before_any_is_pinned():
    # `refuse` would read the file.
    options = ["--listen", "127.0.0.1:0", "--device", "cuda", "--gpu-memory", "1GB"]
    result = call("serve", write_sparse_model(Path("model.rwm")), *options)
    assert result.returncode == 1 and "would pin" in result.stderr
