"""`recwire run --remote`: a compute part, and the client that it reaches its tables through."""

import contextlib
import socket
import threading

import configs
import pytest
from configs import batch
from harness import (
    MODELS,
    QUANTISED,
    call,
    each,
    export_fixture,
    inspect,
    pooled,
    refuse,
    run,
    split,
    succeed,
    write_json,
)
from serving import PATIENCE, decode_message, encode_message, export_scaled, frame, read_frame
from test_quantise import PACKED, import_packed
from test_random_models import RandomModel
from thrift.Thrift import TMessageType


def assert_every_pair_gives(expected, serve, whole, batch):
    compute, remote = split(whole)
    for served in (remote, whole):
        assert run(compute, batch, "--remote", serve(served).address) == expected


@each("case", MODELS.iterdir())
def test_equals_the_whole_model(serve, case):
    whole = export_fixture(case)
    assert_every_pair_gives(run(whole, case / "batch.json"), serve, whole, case / "batch.json")


@each("weights", PACKED)
def test_quantised_tables_equal_the_whole_model(serve, weights):
    whole, path = import_packed(weights), QUANTISED / weights.parent.name / "batch.json"
    assert_every_pair_gives(run(whole, path), serve, whole, path)


@pytest.mark.parametrize("seed", range(30))
def test_random_models_equal_the_whole_model(serve, seed):
    model = RandomModel(seed, batch_sizes=[1, 2, 7, 33, 70], longest_bag=9)
    bounds = ["--max-batch", 70, "--max-ids", 9] if model.flip() else []
    whole = configs.export_with({"modules": model.modules}, model.tensors, *bounds)
    batches = [model.batch(), model.batch()]
    assert_every_pair_gives(run(whole, batches), serve, whole, batches)


def test_empty_batches_and_keys_that_the_model_does_not_read(serve):
    whole = export_scaled(1, "--max-batch", 2)
    unread = batch(z=[[99]] * 3, a=[[1, 2]]) | {
        "stride_per_key_per_rank": [[3], [1]],
        "inverse_indices": [["a"], [[0, 0]]],
    }
    no_samples = batch(a=[[1]]) | {"inverse_indices": [["a"], [[]]]}
    batches = [batch(a=[]), batch(a=[[], []]), unread, no_samples]
    assert_every_pair_gives(run(whole, batches), serve, whole, batches)


def test_a_whole_file_can_stand_for_its_compute_part(serve):
    server = serve(split(export_scaled())[1])
    assert pooled("model.rwm", batch(a=[[1, 2]]), "--remote", server.address) == [[5, 5]]
    assert server.counters().lookups == 1


def test_shared_bags_are_sent_and_pooled_once(serve):
    compute, remote = split(export_scaled())
    server = serve(remote, "--max-response", 8)
    shared = batch(a=[[1, 2]]) | {"inverse_indices": [["a"], [[0] * 50]]}
    assert pooled(compute, shared, "--remote", server.address) == [[5, 5]] * 50
    assert server.counters().ids == 2


def test_a_mismatched_pair_is_refused(serve):
    compute = split(export_scaled(1))[0].replace("old.rwm")
    _, remote = split(export_scaled(2))
    address = serve(remote).address
    naming = [compute, "mismatched", address, *(inspect(p)["model_id"] for p in (compute, remote))]
    refuse("run", compute, write_json("b", batch(a=[[1]])), "--remote", address, naming=naming)


def test_the_remote_part_is_no_compute_part(serve):
    _, remote = split(export_scaled())
    options = ["--remote", serve(remote).address]
    refuse("run", remote, write_json("b", batch(a=[[1]])), *options, naming=["remote part"])


@pytest.mark.parametrize(
    "bad",
    [
        batch(history=[[1], [4]]),
        batch(history=[[1], [4]]) | {"inverse_indices": [["history"], [[1, 1, 0]]]},
        batch(history=[[1, 2, 3]]),
        batch(history=[[1, 2]] * 3),
        batch(histroy=[[1]]),
    ],
)
def test_errors_are_the_whole_models_whatever_the_servers_policies(serve, bad):
    whole = configs.export_position_weighted([1, 10], "--max-batch", 4, "--max-ids", 1)
    compute, remote = split(whole)
    address = serve(remote, "--bad-ids", "skip", "--truncate").address
    message = refuse("run", whole, write_json("b", bad), naming=[])
    remote_message = refuse("run", compute, "b", "--remote", address, naming=[])
    assert remote_message.replace(f"{address}: ", "") == message


@pytest.mark.parametrize("policy", ["skip", "row0"])
def test_results_and_counts_under_a_policy_are_the_whole_models(serve, policy):
    whole = configs.export_position_weighted([1, 10])
    compute, remote = split(whole)
    options = [write_json("b", batch(history=[[1, 99, 2]])), "--bad-ids", policy, "--truncate"]
    local = succeed("run", whole, *options)
    distant = succeed("run", compute, *options, "--remote", serve(remote).address)
    assert (distant.stdout, distant.stderr) == (local.stdout, local.stderr)
    assert local.stderr.count("warning") == 2


def test_the_servers_limits_are_named(serve):
    compute, remote = split(export_scaled())
    options = ["--remote", serve(remote, "--max-frame", "1K", "--max-response", 80).address]
    large = write_json("large", batch(a=[[1] * 1000]))
    refuse("run", compute, large, *options, naming=["frame", "limit of 1000"])
    wide = write_json("wide", batch(a=[[]] * 11))
    refuse("run", compute, wide, *options, naming=["response", "limit of 80"])


@contextlib.contextmanager
def relay(server, treat):
    """Gives an address that leads to `server`. `treat(n, reply)` decides what the client
    gets for its nth call: bytes, which are empty for silence, or None to be disconnected."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(PATIENCE)
    n_calls = 0

    def pass_calls(client):
        nonlocal n_calls
        upstream = server.connect()
        while (message := read_frame(client)) is not None:
            upstream.sendall(frame(message))
            n_calls += 1
            if (answer := treat(n_calls - 1, read_frame(upstream))) is None:
                break
            client.sendall(answer)
        upstream.close()

    def accept_clients():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    pass_calls(client)

    thread = threading.Thread(target=accept_clients)
    thread.start()
    try:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
    finally:
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()
        listener.close()


@pytest.fixture
def server(serve):
    write_json("b", batch(a=[[1, 2]]))
    return serve(split(export_scaled())[1])


def test_lost_connections_are_made_again(server):
    with relay(server, lambda n, reply: None if n in (2, 4, 5, 6) else frame(reply)) as address:
        batches = [batch(a=[[row]]) for row in range(4)]
        results = run("c.rwm", batches, "--remote", address, "--timeout", PATIENCE)
    values = [result["outputs"]["pooled"]["values"] for result in results]
    assert values == [[[row + 1] * 2] for row in range(4)]


STALLS = {"silence": lambda _: b"", "half": lambda reply: frame(reply)[:20], "drop": lambda _: None}


@pytest.mark.parametrize("stall", STALLS.values(), ids=STALLS)
def test_a_call_that_gets_no_reply_times_out(server, stall):
    with relay(server, lambda n, reply: stall(reply) if n > 0 else frame(reply)) as address:
        options = ["--remote", address, "--timeout", 1]
        refuse("run", "c.rwm", "b", *options, naming=[address, "timed out", "1 s"])


def test_an_address_with_no_server_fails_at_once(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        options = ["--remote", address, "--timeout", 3600]
        refuse("run", "c.rwm", "b", *options, naming=[address, "cannot connect", "refused"])


def test_a_server_with_no_room_is_suspected(serve):
    server = serve(export_scaled(), "--max-connections", 1)
    server.connect_and_call()
    options = [write_json("b", batch(a=[[1]])), "--remote", server.address]
    refuse("run", "model.rwm", *options, naming=[server.address, "full"])


def test_a_server_of_something_else_is_told_apart(server):
    with relay(server, lambda *_: b"HTTP/1.1 400 Bad Request\r\n\r\n") as address:
        refuse("run", "c.rwm", "b", "--remote", address, naming=[address, "is it Thrift"])


WRONG_RESPONSES = {
    "short": (lambda r: setattr(r.outputs[0], "data", bytes(4)), "not 1 rows of 2"),
    "rows": (lambda r: vars(r.outputs[0]).update(rows=2, columns=1), "not 1 rows of 2"),
    "layout": (lambda r: setattr(r.outputs[0], "layout", 3), "not 1 rows of 2"),
    "no blocks": (lambda r: r.outputs.clear(), "0 matrices"),
    "model": (lambda r: setattr(r, "model_id", "other"), "no longer serves"),
    "part": (lambda r: setattr(r, "part", 0), "no longer serves"),
}


@pytest.mark.parametrize(("edit", "naming"), WRONG_RESPONSES.values(), ids=WRONG_RESPONSES)
def test_a_response_is_checked_before_it_is_used(server, idl, edit, naming):
    def treat(n, reply):
        if n > 0:
            (name, _, sequence_id), result = decode_message(reply, idl.lookup_result())
            edit(result.success)
            reply = encode_message(name, result, TMessageType.REPLY, sequence_id)
        return frame(reply)

    with relay(server, treat) as address:
        refuse("run", "c.rwm", "b", "--remote", address, naming=[address, naming])


@pytest.mark.parametrize(
    "options", [["--device", "cuda"], ["--load", "prefault"], ["--timeout", "0"]], ids=" ".join
)
def test_bad_usage(server, options):
    result = call("run", "c.rwm", "b", "--remote", server.address, *options)
    assert result.returncode == 2 and options[0] in result.stderr
