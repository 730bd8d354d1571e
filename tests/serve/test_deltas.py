"""A server that watches a folder of deltas."""

import shutil
from pathlib import Path

import configs
import numpy as np
import pytest
import tensor_files
from harness import (
    assert_same_outputs,
    export,
    inspect,
    needs_memory_limits,
    read_json,
    refuse,
    run,
    split,
    succeed,
)
from revisions import KINDS, STORED, make_delta, retrain
from serving import export_scaled, make_folder, pack_batch, request_for, unpack, wait_until
from test_overload import read_status


@pytest.fixture
def chain():
    """model.rwm has the scale 1, and the delta at place i leads to the scale i + 2."""
    files = [export_scaled(scale, to=f"{scale}.rwm") for scale in (1, 2, 3)]
    shutil.copy(files[0], "model.rwm")
    make_folder("deltas")
    return [make_delta(*files[i : i + 2], f"d{i}.rwm") for i in range(2)]


def deliver(delta, name=None):
    return Path(shutil.copy(delta, "deltas/.arriving")).replace(f"deltas/{name or delta.name}")


def watch(serve, model="model.rwm"):
    return serve(model, "--deltas", make_folder("deltas"))


def wait_for_number(server, number):
    client = server.client()
    wait_until(lambda: client.health().revision_number == number)


def wait_for_error(server, words):
    client = server.client()
    wait_until(lambda: words in (client.health().delta_error or "none"))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kept_revision_answers_as_its_own_file_does(serve, idl, kind):
    files = [STORED / kind / "model.rwm"]
    files += [retrain(files[0], f"{seed}.rwm", seed) for seed in (1, 2)]
    batch = read_json(STORED / kind / "batch.json")
    strays = batch | {"values": [-1, *batch["values"][1:]]}
    requests = [idl.LookupRequest(pack_batch(idl, batch))] + [
        idl.LookupRequest(pack_batch(idl, strays), bad_ids=policy) for policy in range(3)
    ]

    def answers(revision=None):
        for request in requests:
            request.revision = revision
            try:
                response = client.lookup(request)
                yield response.outputs, response.bad_ids, response.revision
            except idl.Refusal as refusal:
                yield refusal.message

    expected = {}
    for file in files:
        client = serve(file).client()
        expected[client.health().revision] = list(answers())

    server = watch(serve, files[0])
    client = server.client()
    for i in range(2):
        deliver(make_delta(*files[i : i + 2]), f"{i}.rwm")
    wait_for_number(server, 2)
    assert {revision: list(answers(revision)) for revision in expected} == expected
    assert list(answers()) == [*expected.values()][-1]


def test_a_few_rows_of_a_large_table_keep_their_earlier_values(serve, idl):
    old, rows = export_scaled(rows=100_000, dim=1, to="old.rwm"), configs.counting_rows(100_000, 1)
    changed = np.int64([0, 63, 70_000, 70_001, 70_003, 99_999])
    rows[changed] = 0
    weights = tensor_files.save("new.safetensors", {"embedding_bags.t.weight": rows})
    make_folder("deltas")
    deliver(make_delta(old, export(old, weights)))

    ids = np.unique(np.clip([changed - 1, changed, changed + 1], 0, 99_999))
    client = watch(serve, old).client()
    for revision, expected in [(inspect(old)["revision"], ids[:, None] + 1), (None, rows[ids])]:
        response = client.lookup(request_for(idl, *ids[:, None].tolist(), revision=revision))
        assert unpack(idl, response.outputs[0]) == expected.tolist()


def test_only_a_few_revisions_are_kept(serve, idl, chain):
    server, first = watch(serve), inspect("1.rwm")["revision"]
    deliver(chain[0])
    there, back = chain[1], make_delta("3.rwm", "2.rwm")
    for number, delta in enumerate([there, back, there, back], start=1):
        wait_for_number(server, number)
        assert server.client().lookup(request_for(idl, [1], revision=first)).revision_number == 0
        deliver(delta, f"{number}.rwm")
    wait_for_number(server, 5)
    with pytest.raises(idl.Refusal) as refusal:
        server.client().lookup(request_for(idl, [1], revision=first))
    assert refusal.value.kind == idl.RefusalKind.WRONG_REVISION


def test_a_compute_part_goes_on_through_deltas(serve, chain):
    compute, remote = split("model.rwm")
    server, batch = watch(serve, remote), {"keys": ["a"], "lengths": [2], "values": [1, 2]}
    deliver(chain[0])
    wait_for_number(server, 1)
    assert run(compute, batch, "--remote", server.address) == run("2.rwm", batch)
    assert server.client().describe().revision == inspect("2.rwm")["revision"]


@pytest.mark.parametrize(
    ("kind", "sharding"), [("int8-fp-ebc", "row"), ("int8", "column"), ("mch", "row")]
)
def test_a_fleet_moves_on_once_every_shard_has_the_delta(serve, kind, sharding):
    old, batch = STORED / kind / "model.rwm", STORED / kind / "batch.json"
    delta = make_delta(old, retrain(old, "new.rwm"))
    succeed("plan", old, "--ranks", 2, "--sharding", sharding, "-o", "plan.json")
    succeed("split", old, "--plan", "plan.json", "--compute", "c.rwm", "--remote", "r.rwm")
    servers = [serve(f"r-{rank}.rwm", "--deltas", make_folder(f"{rank}")) for rank in range(2)]
    remotes = [word for server in servers for word in ("--remote", server.address)]

    for rank, whole in enumerate([old, "new.rwm"]):
        shutil.copy(delta, f"{rank}")
        wait_for_number(servers[rank], 1)
        assert_same_outputs(run("c.rwm", batch, *remotes), run(whole, batch))

    succeed("apply", "r-1.rwm", delta, "-o", "r-1.rwm")
    remotes[-1] = serve("r-1.rwm").address
    assert_same_outputs(run("c.rwm", batch, *remotes), run("new.rwm", batch))
    refuse("delta", "r-0.rwm", "r-1.rwm", "-o", "x.rwm", naming=["r-0.rwm", "shard"])


def test_a_delta_after_a_gap_waits_for_the_one_before(serve, chain):
    server = watch(serve)
    deliver(chain[1])
    wait_for_error(server, "missing")
    server.assert_serves(scale=1)
    deliver(chain[0])
    wait_for_error(server, "none")
    server.assert_serves(scale=3)
    assert (server.counters().deltas, server.counters().refused_deltas) == (2, 1)
    server.reload()
    events = [line["event"] for line in server.log if "delta" in line["event"]]
    assert events == ["delta_refused", "delta_applied", "delta_applied"]


def test_a_repeat_is_refused(serve, chain):
    deliver(chain[0])
    server = watch(serve)
    deliver(chain[0], "again.rwm")
    wait_for_error(server, "repeat")
    server.assert_serves(scale=2)
    deliver(chain[1])
    wait_for_error(server, "none")
    server.assert_serves(scale=3)


def test_a_damaged_or_unfinished_delta_is_refused_until_it_is_whole(serve, chain):
    server, contents = watch(serve), chain[0].read_bytes()
    deliver(chain[1])
    for damaged, words in [(contents[:-1], "truncated"), (contents[:-1] + b"\1", "altered")]:
        Path("deltas/copy.rwm").write_bytes(damaged)
        wait_for_error(server, words)
        server.assert_serves(scale=1)
    deliver(chain[0], "copy.rwm")
    wait_for_error(server, "none")
    server.assert_serves(scale=3)


def test_a_restart_or_a_reload_comes_back_at_the_latest_revision(serve, chain):
    delivered = [deliver(delta) for delta in chain]
    server = watch(serve)
    server.assert_serves(scale=3)
    server.reload()
    server.assert_serves(scale=3)

    delivered[0].unlink()
    assert "reaches only revision number 0" in server.reload()
    server.assert_serves(scale=3)

    succeed("apply", "model.rwm", chain[0], "-o", "model.rwm")
    health = watch(serve).client().health()
    assert (health.revision_number, health.delta_error) == (2, None)


def test_deltas_that_were_rolled_back_can_be_folded_in_and_deleted(serve, chain):
    delivered = [deliver(chain[0]), deliver(make_delta(Path("2.rwm"), Path("1.rwm"), "back.rwm"))]
    server = watch(serve)
    succeed("apply", "model.rwm", "deltas", "-o", "model.rwm")
    assert "serving" in server.reload()
    for delta in delivered:
        delta.unlink()
    assert "serving" in server.reload()
    server.assert_serves(scale=1)


@needs_memory_limits
def test_memory_does_not_grow_with_the_number_of_deltas(serve):
    files = [export_scaled(scale, rows=8192, dim=64, to=f"{scale}.rwm") for scale in (1, 2)]
    there_and_back = [make_delta(*files, "there.rwm"), make_delta(*files[::-1], "back.rwm")]
    server, sizes = watch(serve, files[0]), []
    for number in range(30):
        deliver(there_and_back[number % 2], f"{number}.rwm")
        wait_for_number(server, number + 1)
        sizes.append(1024 * read_status(server, "RssAnon"))
    assert min(sizes[25:]) < max(sizes[5:10]) + there_and_back[0].stat().st_size


def test_what_cannot_take_deltas_says_so(chain):
    options = ["--listen", "127.0.0.1:0", "--deltas"]
    refuse("serve", "model.rwm", *options, "nowhere", naming=["nowhere"])
    refuse("serve", "model.rwm", *options, "deltas", "--load", "on-demand", naming=["on demand"])
