"""More clients, work or bytes than the server has room for."""

import contextlib
import os
import re
import resource
import signal
import time
from pathlib import Path

import pytest
from configs import batch
from harness import needs_memory_limits, pooled
from serving import (
    decode_message,
    export_scaled,
    first_value,
    frame,
    lookup_frame,
    read_frame,
    read_response,
    request_for,
    wait_until,
)
from test_http import fetch, read_metrics
from test_signals import start_a_request
from thrift.transport.TTransport import TTransportException

NO_TIMEOUT = ["--idle-timeout", 3600]


def read_status(server, name):
    text = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{name}:\s*(\d+)", text)[1])


def read_refusal(idl, connection):
    return decode_message(read_frame(connection), idl.lookup_result())[1].refusal


def test_thousands_of_clients_need_few_threads_and_hold_no_memory(serve, idl):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server, request = serve(export_scaled(), "--http", ":0"), lookup_frame(idl, [1, 2])
    connections = [server.connect() for _ in range(min(3000, most - 300))]
    for connection in connections:
        connection.sendall(request)
        assert first_value(idl, read_response(idl, connection)) == 5
    assert read_metrics(server)["recwire_open_connections"] == len(connections)
    assert read_status(server, "Threads") < 40
    wait_until(lambda: read_metrics(server)["recwire_request_memory_bytes"] == 0)


def test_silent_sockets_give_way_to_a_client_and_take_no_callers_place(serve, idl):
    server = serve(export_scaled(), "--max-connections", 3, "--http", ":0", *NO_TIMEOUT)
    caller = server.client()
    caller.health()
    silent = [server.connect() for _ in range(2)]
    assert fetch(server, "/readyz")[0] == 200

    time.sleep(1.1)
    wait_until(lambda: caller.counters().accepted_connections == 3)
    wait_until(lambda: server.connect() and caller.counters().timed_out_connections)
    assert read_frame(silent[0]) is None


@pytest.mark.parametrize("bag", [[1], [1] * 4], ids=["read whole", "skipped"])
def test_past_the_queue_it_sheds_and_the_connections_go_on(serve, idl, bag):
    """The requests all arrive while the server is frozen."""
    server = serve(export_scaled(dim=1000), "--workers", 1, "--max-queue", 1, "--http", ":0")
    connections = [server.connect_and_call() for _ in range(20)]
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    for connection in connections:
        connection.sendall(lookup_frame(idl, *[bag] * 1000))
    server.process.send_signal(signal.SIGCONT)

    shed = [refusal for each in connections if (refusal := read_refusal(idl, each))]
    assert 0 < len(shed) < len(connections)
    assert all(each.kind == idl.RefusalKind.BUSY and "retry" in each.message for each in shed)
    assert read_metrics(server)['recwire_refusals_total{kind="BUSY"}'] == len(shed)
    for connection in connections:
        connection.sendall(lookup_frame(idl, [1, 2]))
        assert first_value(idl, read_response(idl, connection)) == 5


def test_work_whose_time_has_passed_is_dropped(serve, idl):
    server = serve(export_scaled())

    def send_late(timeout_ms):
        request = lookup_frame(idl, [1], timeout_ms=timeout_ms)
        connection = start_a_request(server, request)
        time.sleep(0.05)
        connection.sendall(request[10:])
        return read_refusal(idl, connection)

    assert send_late(3_600_000) is None
    assert wait_until(lambda: send_late(5)).kind == idl.RefusalKind.TIMEOUT


def test_past_the_budget_it_sheds_and_our_client_retries(serve, idl):
    server = serve(export_scaled(dim=1000), "--max-memory", "8MiB", "--http", ":0", *NO_TIMEOUT)
    hog = server.connect_and_call()
    hog.sendall(frame(bytes(6_500_000))[:-1])
    wait_until(lambda: read_metrics(server)["recwire_request_memory_bytes"] > 6_500_000)

    framed, unframed = server.client(), server.client(transport="unframed")
    large_reply, large_request = [[1]] * 500, [[1] * 250_000]
    for client, bags in [(framed, large_reply), (framed, large_request), (unframed, large_request)]:
        with pytest.raises(idl.Refusal, match="retry") as refusal:
            client.lookup(request_for(idl, *bags))
        assert refusal.value.kind == idl.RefusalKind.BUSY
    assert first_value(idl, framed.lookup(request_for(idl, [1, 2]))) == 5
    with pytest.raises(idl.Refusal, match="allows one 7340032") as refusal:
        server.client().lookup(request_for(idl, *[[1]] * 2000))
    assert refusal.value.kind == idl.RefusalKind.LIMIT

    # This one has made no call, so it loses its memory after a second.
    hog.close()
    wait_until(lambda: read_metrics(server)["recwire_request_memory_bytes"] == 0)
    hog = server.connect()
    hog.sendall(frame(bytes(6_500_000))[:-1])
    wait_until(lambda: read_metrics(server)["recwire_request_memory_bytes"] > 6_500_000)
    remote = ["--remote", server.address, "--timeout", 60]
    assert pooled("model.rwm", batch(a=[[1] * 100_000]), *remote)[0][0] == 200_000
    assert read_frame(hog) is None


def test_apaches_clients_are_told_of_their_frame_limit(serve, idl):
    server = serve(export_scaled(dim=1000))
    client, bags = server.client(), [[1]] * 4096
    with pytest.raises(idl.Refusal, match=r"16384\d+ bytes.*Apache.*16384000") as refusal:
        client.lookup(request_for(idl, *bags))
    assert refusal.value.kind == idl.RefusalKind.LIMIT
    assert client.lookup(request_for(idl, *bags[1:])).outputs[0].rows == 4095
    assert client.lookup(request_for(idl, *bags, max_frame_bytes=1 << 25)).outputs[0].rows == 4096
    assert server.client(transport="unframed").lookup(request_for(idl, *bags)).outputs
    assert (client.counters().lookups, client.counters().refusals) == (3, 1)


def test_it_outlives_a_lack_of_descriptors(serve, idl):
    server = serve(export_scaled(), *NO_TIMEOUT)
    pid = server.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    late = server.connect()
    late.sendall(lookup_frame(idl, [1, 2]))
    assert "cannot_accept" in server.process.stderr.readline()

    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    assert first_value(idl, read_response(idl, late)) == 5


@needs_memory_limits
def test_it_outlives_a_lack_of_memory(serve, idl):
    server = serve(export_scaled(dim=1000))
    server.assert_serves()
    limit = 1024 * read_status(server, "VmData") + (8 << 20)
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (limit, limit))
    for bags in [[[1]] * 15_000, [[1] * 4_000_000]]:
        with pytest.raises(idl.Refusal, match="no memory"):
            server.client().lookup(request_for(idl, *bags))
    server.assert_serves()


@needs_memory_limits
@pytest.mark.parametrize("kind", ["AS", "DATA"])
def test_a_crowd_does_not_take_the_last_of_its_memory(serve, idl, kind):
    """The limit is a little over what it takes to start, so the budget would not fit."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    model, which = export_scaled(dim=256), getattr(resource, f"RLIMIT_{kind}")
    server = serve(model, "--workers", 2, limits={which: 120 << 20})
    limit = 1024 * read_status(server, "VmSize" if kind == "AS" else "VmData") + (12 << 20)
    resource.prlimit(server.process.pid, which, (min(limit, 120 << 20),) * 2)

    crowd = []
    for size in (4000, 400, 40):
        request = lookup_frame(idl, *[[1]] * size)
        for _ in range(min(3000, most - 300) // 3):
            crowd.append(server.connect())
            with contextlib.suppress(ConnectionError):
                crowd[-1].sendall(request[:-1])
    for connection in crowd:
        connection.close()

    def is_quiet():
        assert server.process.poll() is None
        with contextlib.suppress(TTransportException):
            return server.counters().open_connections == 1

    wait_until(is_quiet)
    server.assert_serves()


@needs_memory_limits
def test_it_serves_with_the_threads_that_it_can_have(serve):
    """Each thread's stack takes a quarter of what the process may have."""
    limits = {resource.RLIMIT_STACK: 256 << 20, resource.RLIMIT_DATA: 1200 << 20}
    server = serve(export_scaled(), "--workers", 30, limits=limits)
    assert server.log[0]["event"] == "few_workers"
    server.assert_serves()
