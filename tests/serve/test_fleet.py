"""`recwire split --plan`, and `recwire run` on several servers."""

import contextlib
import copy
import json
import socketserver
import threading
from pathlib import Path

import numpy as np
import pytest
from configs import batch
from harness import inspect, pooled, read_json, refuse, run, split, succeed, write_json
from manifests import rewrite_manifest
from serving import decode_message, encode_message, export_scaled, frame, read_frame, request_for
from thrift.Thrift import TMessageType

# Rows 0 and 9 are on two shards, and hold 1 and 10.
BATCH, SUMS = batch(a=[[0, 9]]), [[11, 11]]


def split_by_row(model):
    succeed("plan", model, "--ranks", 2, "--sharding", "row", "-o", "plan.json")
    succeed("split", model, "--plan", "plan.json", "--compute", "c.rwm", "--remote", "r.rwm")


def remotes(*shards):
    return [word for shard in shards for word in ("--remote", shard)]


def sums(*shards, n_batches=1):
    results = run("c.rwm", [BATCH] * n_batches, *remotes(*shards), "--timeout", 60)
    return [result["outputs"]["pooled"]["values"] for result in results]


@pytest.fixture
def model():
    write_json("b", BATCH)
    split_by_row(path := export_scaled())
    return path


def test_each_part_holds_its_own_rows_and_says_which(model):
    for rank in range(2):
        path = Path(f"r-{rank}.rwm")
        described = inspect(path)
        assert described["model_id"] == inspect(model)["model_id"]
        assert described["shard"]["plan"] == read_json("plan.json")
        assert [(b["first_row"], b["rows"]) for b in described["blobs"]] == [(5 * rank, 5)]
        assert f"shard     {rank} of 2" in succeed("inspect", path).stdout
        assert succeed("verify", path).stdout == f"{path}: OK\n"
        (block,) = run(path, BATCH)["outputs"].values()
        assert block["values"] == [[[1, 10][rank]] * 2]


def test_a_shard_does_not_pass_for_the_model(model):
    for command in (["weights", "-o", "w"], ["export", "-o", "m"], ["plan", "--ranks", 2]):
        refuse(command[0], "r-0.rwm", *command[1:], naming=["r-0.rwm", "one shard of a fleet"])


@pytest.mark.parametrize(
    ("field", "value"), [("first_row", 6), ("first_column", -1), ("name", "x")]
)
def test_a_shard_that_lies_outside_its_table_is_refused(model, field, value):
    rewrite_manifest(Path("r-1.rwm"), lambda manifest: setattr(manifest.blobs[0], field, value))
    refuse("inspect", "r-1.rwm", naming=["no shard of a table"])


def test_a_split_that_fails_writes_no_part(model):
    def refuse_split(plan, compute, *naming):
        options = ["--plan", write_json("p", plan), "--compute", compute, "--remote", "new"]
        refuse("split", model, *options, naming=naming)

    plan = read_json("plan.json")
    refuse_split(plan | {"ranks": 3}, "c", "rank 2 no table")
    refuse_split(plan | {"tables": []}, "c", "does not place")
    refuse_split(plan, "new-1", "a file each")


def test_a_server_in_the_wrong_place_is_refused(model, serve):
    first, second = serve("r-0.rwm").address, serve("r-1.rwm").address
    whole = serve(model).address
    plan = read_json("plan.json")
    plan["tables"][0]["shards"] = [{"rank": 0, "rows": [0, 2]}, {"rank": 1, "rows": [2, 10]}]
    succeed("split", model, "--plan", write_json("p", plan), "--compute", "x", "--remote", "recut")
    recut = serve("recut-1").address
    succeed("split", export_scaled(2, to="y"), "--plan", "p", "--compute", "x", "--remote", "other")
    other = serve("other-1").address

    for shards, culprit, cause in [
        ([second, first], second, "serves shard 1 of 2, but is listed as shard 0 of 2"),
        ([first], first, "listed as shard 0 of 1"),
        ([f"{first},{second}", second], second, "serves shard 1 of 2"),
        ([first, whole], whole, "all the tables"),
        ([first, recut], recut, "another plan"),
        ([first, other], other, "mismatched"),
        ([first, f"{second},"], second, "an address is missing"),
    ]:
        refuse("run", "c.rwm", "b", *remotes(*shards), naming=[culprit, cause])

    result = succeed("run", "c.rwm", "b", *remotes(first, f"{other} , {second}"))
    assert json.loads(result.stdout)["outputs"]["pooled"]["values"] == SUMS
    assert f"warning: not every replica can be used: {other}: mismatched" in result.stderr


def test_a_shard_answers_only_those_who_name_it(model, serve, idl):
    server = serve("r-0.rwm")
    client = server.client()
    own = client.describe().shard.id
    assert client.lookup(request_for(idl, [0, 9], shard_id=own)).shard_id == own
    for asked in (None, inspect("r-1.rwm")["shard"]["id"]):
        with pytest.raises(idl.Refusal, match=f"the server has the shard {own}"):
            client.lookup(request_for(idl, [0], shard_id=asked))

    Path("r-1.rwm").replace("r-0.rwm")
    assert "another shard" in server.reload()


@contextlib.contextmanager
def stand_in(server, treat):
    """Gives the address of a relay to `server`, and a list of the lookups that it is sent.
    `treat(request, result)` may change a lookup's result, and withholds it by returning False."""
    idl, requests = server.idl, []

    def answer(message, upstream):
        (name, _, number), arguments = decode_message(message, idl.lookup_args())
        if name != "lookup":
            upstream.sendall(frame(message))
            return frame(read_frame(upstream))

        requests.append(request := copy.copy(arguments.request))
        arguments.request.revision = None
        upstream.sendall(frame(encode_message(name, arguments)))
        _, result = decode_message(read_frame(upstream), idl.lookup_result())
        if treat(request, result) is False:
            return b""
        return frame(encode_message(name, result, TMessageType.REPLY, number))

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with server.connect() as upstream, contextlib.suppress(ConnectionError):
                while (message := read_frame(self.request)) is not None:
                    self.request.sendall(answer(message, upstream))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{relay.server_address[1]}", requests
        finally:
            relay.shutdown()


def refusing(idl, kind):
    return lambda _, result: vars(result).update(success=None, refusal=idl.Refusal(kind, "no"))


@pytest.mark.parametrize("fault", ["hangs", "BUSY", "WRONG_MODEL", "NO_MEMORY", "garbles"])
def test_a_bad_replica_is_passed_over_and_then_left_alone(serve, idl, fault):
    """Whichever replica is asked first is the bad one."""
    server, bad = serve(split(export_scaled())[1]), []
    faults = {"hangs": lambda *_: False, "garbles": lambda _, r: r.success.outputs.clear()}
    spoil = faults.get(fault) or refusing(idl, getattr(idl.RefusalKind, fault))

    def treat_as(replica):
        def treat(request, result):
            bad.append(replica)
            return spoil(request, result) if replica == bad[0] else True

        return treat

    with stand_in(server, treat_as(0)) as (first, _), stand_in(server, treat_as(1)) as (second, _):
        assert sums(f"{first},{second}", n_batches=60) == [SUMS] * 60
    assert 1 <= bad.count(bad[0]) < 30


def test_a_busy_server_is_asked_again_in_the_time_that_is_left(serve, idl):
    busy = refusing(idl, idl.RefusalKind.BUSY)
    server = serve(split(export_scaled())[1])
    with stand_in(server, lambda *both: len(seen) > 3 or busy(*both)) as (address, seen):
        assert sums(address) == [SUMS]
    times = [request.timeout_ms for request in seen]
    assert len(times) == 4 and times == sorted(set(times), reverse=True) and times[0] <= 60_000


def test_a_bad_batch_is_not_sent_to_another_replica(serve):
    replicas = [serve(export_scaled(to=name)) for name in ("one", "two")]
    bad = write_json("b", batch(a=[[10]]))
    refuse("run", "one", bad, "--remote", ",".join(r.address for r in replicas), naming=["id 10"])
    assert sum(replica.counters().refusals for replica in replicas) == 1


def test_the_shards_are_asked_at_once(model, serve):
    both = threading.Barrier(2, timeout=60)
    with (
        stand_in(serve("r-0.rwm"), lambda *_: both.wait() >= 0) as (first, _),
        stand_in(serve("r-1.rwm"), lambda *_: both.wait() >= 0) as (second, _),
    ):
        assert sums(first, second) == [SUMS]


def having(idl, *numbers):
    """Plays a server that has these revisions. Revision n has n times the export's values."""

    def treat(request, result):
        number = int(request.revision or numbers[-1])
        if number not in numbers:
            return refusing(idl, idl.RefusalKind.WRONG_REVISION)(request, result)
        vars(result.success).update(revision=str(number), revision_number=number)
        block = result.success.outputs[0]
        block.data = (np.frombuffer(block.data, "<f4") * number).tobytes()
        return True

    return treat


@pytest.mark.parametrize(
    ("first", "second", "agreed"),
    [
        pytest.param([[2, 3]], [[1, 2]], 2, id="one is ahead"),
        pytest.param([[7]], [[2], [2], [7]], 7, id="only one replica has kept up"),
        pytest.param([[3]], [[1, 2]], None, id="none in common"),
    ],
)
def test_an_answer_is_of_one_revision(model, serve, idl, first, second, agreed):
    with contextlib.ExitStack() as relays:
        shards = [
            ",".join(relays.enter_context(stand_in(server, having(idl, *r)))[0] for r in replicas)
            for server, replicas in [(serve("r-0.rwm"), first), (serve("r-1.rwm"), second)]
        ]
        if agreed is None:
            naming = ["no revision in common", 2, 3]
            refuse("run", "c.rwm", "b", *remotes(*shards), "--timeout", 0.5, naming=naming)
        else:
            assert sums(*shards, n_batches=2) == [[[11 * agreed] * 2]] * 2


def test_the_pieces_of_a_batch_are_of_one_revision(serve, idl):
    """The server takes a delta after each request. Two of these bags would not fit in a frame."""

    def treat(request, result):
        return having(idl, *range(1, len(seen) + 1))(request, result)

    length = 1_100_000
    with stand_in(serve(split(export_scaled())[1]), treat) as (address, seen):
        found = pooled("c.rwm", batch(a=[[0] * length] * 2), "--remote", address)
    assert len(seen) == 2 and found == [[length] * 2] * 2
