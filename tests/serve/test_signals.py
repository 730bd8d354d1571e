"""SIGHUP swaps the model, and SIGTERM drains."""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import configs
import pytest
from harness import inspect, refuse, run, split, write_json
from serving import (
    PATIENCE,
    decode_message,
    encode_message,
    export_scaled,
    first_value,
    frame,
    lookup_frame,
    read_frame,
    read_response,
    request_for,
    wait_until,
)

MOST_CALLS = 1_000_000


def test_no_request_fails_while_the_model_is_swapped(serve, idl):
    server = serve(export_scaled(1))
    scales = {inspect("model.rwm")["model_id"]: 1}
    clients = [server.client(protocol) for protocol in ["binary", "compact", "binary"]]
    latest = dict.fromkeys(clients)
    is_over = threading.Event()

    def keep_calling(client):
        for _ in range(MOST_CALLS):
            response = client.lookup(request_for(idl, [1, 2]))
            assert first_value(idl, response) == 5 * scales[response.model_id]
            latest[client] = scales[response.model_id]
            if is_over.wait(0.001):
                break

    with ThreadPoolExecutor(len(clients)) as threads:
        loops = [threads.submit(keep_calling, client) for client in clients]
        try:
            for scale in range(2, 8):
                model_id = inspect(export_scaled(scale))["model_id"]
                scales[model_id] = scale
                assert model_id in server.reload()
                wait_until(lambda s=scale: {*latest.values()} == {s} or loops[0].done())
        finally:
            is_over.set()
        for loop in loops:
            loop.result()
    counters = server.counters()
    assert (counters.reloads, counters.refusals, counters.accepted_connections) == (6, 0, 4)


def n_mappings_of_old_files(server):
    return Path(f"/proc/{server.process.pid}/maps").read_text().count(".rwm (deleted)")


def test_the_previous_model_is_let_go_after_its_grace_period(serve, idl):
    server = serve(export_scaled(1), "--grace", 0.05)
    named = request_for(idl, [1, 2], model_id=inspect("model.rwm")["model_id"])
    client = server.client()
    client.lookup(named)
    export_scaled(2)
    assert n_mappings_of_old_files(server) == 1
    server.reload()

    wait_until(lambda: n_mappings_of_old_files(server) == 0)
    assert client.health().previous_model_id is None
    with pytest.raises(idl.Refusal) as refusal:
        client.lookup(named)
    assert refusal.value.kind == idl.RefusalKind.WRONG_MODEL


def test_the_previous_compute_part_opens_and_gets_its_own_tables(serve):
    compute, remote = split(export_scaled(1))
    old = compute.replace("old.rwm")
    server = serve(remote)
    batch = write_json("batch.json", configs.batch(a=[[1, 2]]))
    before = run(old, batch, "--remote", server.address)

    split(export_scaled(2))
    for _ in range(2):  # loading the same file again is no reason to drop the previous one
        server.reload()
        assert run(old, batch, "--remote", server.address) == before
        assert run(compute, batch, "--remote", server.address) == run("model.rwm", batch) != before

    split(export_scaled(3))
    server.reload()
    refuse("run", old, batch, "--remote", server.address, naming=["mismatched pair"])


def test_a_reload_may_grow_and_quantise_tables(serve):
    server = serve(export_scaled(1))
    before = server.client().health()
    export_scaled(2, "--dtype", "fp16", rows=20)
    server.reload()
    server.assert_serves(scale=2)
    after = server.client().health()
    assert after.identity == before.identity == inspect("model.rwm")["identity"]
    assert after.revision == after.model_id != before.revision == after.previous_model_id


def test_a_new_identity_can_be_asked_for(serve, idl):
    server = serve(export_scaled(1), "--allow-new-identity")
    export_scaled(2, dim=3)
    server.reload()
    assert server.client().lookup(request_for(idl, [1])).outputs[0].columns == 3


def replace_model(change):
    Path("new.rwm").write_bytes(change(export_scaled(2, to="good.rwm").read_bytes()))
    Path("new.rwm").replace("model.rwm")


def alter_last_row(contents):
    return contents[:-1] + b"\1"


BAD_FILES = {
    "cannot open": lambda: Path("model.rwm").unlink(),
    "truncated": lambda: replace_model(lambda contents: contents[:-1]),
    "not a model file": lambda: replace_model(lambda _: b"{}" * 20),
    "was altered": lambda: replace_model(alter_last_row),
    "compute part": lambda: split(export_scaled(2))[0].replace("model.rwm"),
    "new identity": lambda: export_scaled(2, dim=3),
    "cannot take the place": lambda: split(export_scaled(2))[1].replace("model.rwm"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_leaves_the_old_model(serve, cause):
    server = serve(export_scaled(1))
    client = server.client()
    old_id = client.health().model_id
    BAD_FILES[cause]()

    message = server.reload()
    assert "keeping the old model" in message and cause in message
    server.assert_serves(scale=1)
    assert client.health().model_id == old_id and cause in client.health().reload_error

    export_scaled(3)
    server.reload()
    server.assert_serves(scale=3)
    assert client.health().reload_error is None
    assert (client.counters().failed_reloads, client.counters().reloads) == (1, 1)


def test_a_damaged_table_is_not_served_in_the_first_place():
    replace_model(alter_last_row)
    refuse("serve", "model.rwm", "--listen", "127.0.0.1:0", naming=["model.rwm", "altered"])


def start_a_request(server, request):
    """Its first bytes follow a whole call, so they have arrived once that is answered."""
    connection = server.connect()
    connection.sendall(frame(encode_message("health", server.idl.health_args())) + request[:10])
    assert read_frame(connection)
    return connection


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_draining_finishes_what_has_begun_and_closes_the_rest(serve, idl, how):
    server = serve(export_scaled(dim=1000), "--drain-timeout", 3600, "--idle-timeout", 3600)
    request, health = lookup_frame(idl, [1, 2]), frame(encode_message("health", idl.health_args()))
    idle = server.connect_and_call()
    sending, asking = start_a_request(server, request), start_a_request(server, health)
    receiving = server.connect_and_call()
    receiving.sendall(lookup_frame(idl, *[[1]] * 10_000) + request)
    wait_until(lambda: server.counters().lookups == 1)

    server.stop(how)
    assert read_frame(idle) is None
    assert server.process.poll() is None

    sending.sendall(request[10:])
    assert first_value(idl, read_response(idl, sending)) == 5
    asking.sendall(health[10:])
    assert decode_message(read_frame(asking), idl.health_result())[1].success.is_draining
    assert read_response(idl, receiving).outputs[0].rows == 10_000
    assert first_value(idl, read_response(idl, receiving)) == 5
    assert [read_frame(connection) for connection in (sending, asking, receiving)] == [None] * 3
    assert server.process.wait(PATIENCE) == 0


def test_draining_answers_clients_that_were_not_yet_accepted(serve, idl):
    """The kernel takes their connections and requests while the server is frozen."""
    server = serve(export_scaled(), "--drain-timeout", 3600)
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    waiting = [server.connect() for _ in range(100)]
    for connection in waiting:
        connection.sendall(lookup_frame(idl, [1, 2]))

    server.process.terminate()
    server.stop(signal.SIGCONT)
    replies = [read_frame(connection) for connection in waiting]
    assert None not in replies and len(set(replies)) == 1
    assert first_value(idl, decode_message(replies[0], idl.lookup_result())[1].success) == 5


def test_a_busy_client_cannot_put_off_the_end(serve, idl):
    server = serve(export_scaled(), "--drain-timeout", 3600)
    connection = server.connect_and_call()
    server.stop()

    def is_closed():
        with contextlib.suppress(ConnectionError):
            connection.sendall(lookup_frame(idl, [1]))
        return read_frame(connection) is None

    wait_until(is_closed)


def test_a_stalled_client_is_waited_for_only_so_long(serve, idl):
    server = serve(export_scaled(), "--drain-timeout", 0.2, "--idle-timeout", 3600)
    start_a_request(server, lookup_frame(idl, [1]))
    server.stop()
    assert server.process.wait(PATIENCE) == 0


def test_a_second_sigterm_does_not_wait(serve, idl):
    server = serve(export_scaled(), "--drain-timeout", 3600, "--idle-timeout", 3600)
    start_a_request(server, lookup_frame(idl, [1]))
    server.stop()
    server.process.terminate()
    server.exit_status = -signal.SIGTERM
    assert server.process.wait(PATIENCE) == -signal.SIGTERM
