"""Whatever one client does, the others are served."""

import contextlib
import resource
import select
import socket
import struct
from http.client import HTTPConnection

import configs
import pytest
from harness import call, refuse, split
from serving import (
    PATIENCE,
    PROTOCOLS,
    encode_message,
    export_scaled,
    first_value,
    frame,
    lookup_frame,
    pack_batch,
    read_frame,
    read_response,
    request_for,
    wait_until,
)
from thrift.transport.TTransport import TTransportException

NOT_THRIFT = {
    "empty frame": frame(b""),
    "noise": frame(b"\xff" * 40),
    "half a header": frame(b"\x80\x01\x00\x01\x00\x00"),
    "a name of 2 GB": frame(b"\x80\x01\x00\x01\x7f\xff\xff\xfflookup"),
    "compact of another version": frame(b"\x82\x3f\x00\x06lookup\x00"),
    "unframed, of another version": b"\x80\x02\x00\x01\x00\x00\x00\x06health\0\0\0\0\0",
    "only a length of 1 GB": b"\x3f\xff\xff\xff",
    "only a length of 2 GB": b"\x7f\xff\xff\xff",
}

# So that a server that is only waiting for its time-out fails the test.
NO_TIMEOUT = ["--idle-timeout", 3600]


@pytest.mark.parametrize("data", NOT_THRIFT.values(), ids=NOT_THRIFT)
def test_a_malformed_frame_ends_only_its_own_connection(serve, idl, data):
    server = serve(export_scaled(), *NO_TIMEOUT)
    bystander, offender = server.client(), server.connect()
    bystander.health()
    offender.sendall(data)
    assert read_frame(offender) is None
    assert first_value(idl, bystander.lookup(request_for(idl, [1, 2]))) == 5
    assert bystander.counters().bad_frames == 1


def test_a_web_page_cannot_call(serve, idl):
    server = serve(export_scaled())
    call = encode_message("lookup", idl.lookup_args(request_for(idl, [1])))
    thrift = {"Content-Type": "application/x-thrift"}
    for headers, status in [
        ({"Content-Type": "text/plain"}, 415),
        (thrift | {"Origin": "https://example.com"}, 403),
        (thrift | {"Cookie": "a" * 100_000}, 431),
        (thrift, 200),
    ]:
        with contextlib.closing(HTTPConnection(server.address, timeout=PATIENCE)) as browser:
            browser.request("POST", "/", call, headers)
            assert browser.getresponse().status == status
    assert (server.counters().lookups, server.counters().bad_frames) == (1, 3)


@pytest.mark.parametrize("transport", ["framed", "unframed"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_request_past_the_limit_is_told_so(serve, idl, protocol, transport):
    """It is larger than the sockets' buffers, so the server must read it to be heard."""
    server = serve(export_scaled(), "--max-frame", "1KiB")
    with pytest.raises(idl.Refusal, match="limit of 1024") as refusal:
        server.client(protocol, transport).lookup(request_for(idl, [1] * 2_000_000))
    assert refusal.value.kind == idl.RefusalKind.LIMIT
    server.assert_serves()


def test_a_frame_at_the_limit_is_answered(serve, idl):
    fits = lookup_frame(idl, [1, 2])
    connection = serve(export_scaled(), "--max-frame", len(fits) - 4).connect()
    connection.sendall(fits + frame(fits[4:] + b"\0"))
    assert first_value(idl, read_response(idl, connection)) == 5
    assert read_response(idl, connection) is None


def test_a_response_past_the_limit_is_refused(serve, idl):
    client = serve(export_scaled(), "--max-response", 80).client()
    assert client.lookup(request_for(idl, *[[]] * 10)).outputs[0].rows == 10

    many_samples = configs.batch(a=[[1]]) | {"inverse_indices": [["a"], [[0] * 11]]}
    many_bags = configs.batch(a=[[]] * 11) | {"inverse_indices": [["a"], [[0]]]}
    for batch in [configs.batch(a=[[]] * 11), many_samples, many_bags]:
        with pytest.raises(idl.Refusal, match=r"11 rows of 8 bytes .* limit of 80") as refusal:
            client.lookup(idl.LookupRequest(pack_batch(idl, batch)))
        assert refusal.value.kind == idl.RefusalKind.LIMIT


def test_many_keys_cannot_multiply_the_bags_of_one(serve, idl):
    _, remote = split(export_scaled())
    batch = configs.batch(a=[[]] * 100_000, **{f"k{i}": [] for i in range(10_000)})
    batch["stride_per_key_per_rank"] = [[100_000]] + [[0]] * 10_000
    response = serve(remote).client().lookup(idl.LookupRequest(pack_batch(idl, batch)))
    assert [block.rows for block in response.outputs] == [100_000]


def test_a_connection_past_the_limit_is_closed_at_once(serve, idl):
    server = serve(export_scaled(), "--max-connections", 3, *NO_TIMEOUT)
    watcher = server.client()
    watcher.health()
    others = [server.connect_and_call() for _ in range(2)]
    assert read_frame(server.connect()) is None
    assert watcher.counters().refused_connections == 1

    others[0].shutdown(socket.SHUT_WR)
    assert read_frame(others[0]) is None
    server.assert_serves()


def test_an_idle_connection_is_closed(serve):
    server = serve(export_scaled(), "--idle-timeout", 0.2)
    assert read_frame(server.connect()) is None


def test_a_trickle_of_bytes_does_not_hold_a_connection(serve):
    connection = serve(export_scaled(), "--idle-timeout", 0.3).connect()
    connection.sendall(struct.pack(">I", 1_000_000))

    def send_a_byte_unless_closed():
        with contextlib.suppress(ConnectionError):
            connection.sendall(b"\0")
        return select.select([connection], [], [], 0)[0]

    wait_until(send_a_byte_unless_closed)
    assert read_frame(connection) is None


def ask_for_40_megabytes(idl, server):
    request = lookup_frame(idl, *[[]] * 10_000)
    connection = server.connect()
    connection.sendall(request)
    return connection


def try_until_in_time(attempt):
    """On a busy machine any client can be too slow for the idle timeout, and so tries again."""

    def try_once():
        with contextlib.suppress(ConnectionError, TTransportException):
            return attempt()

    return wait_until(try_once)


def test_a_client_that_does_not_read_is_dropped(serve, idl):
    server = serve(export_scaled(dim=1000), "--idle-timeout", 0.5)

    def start_a_reply():
        connection = ask_for_40_megabytes(idl, server)
        return connection.recv(1, socket.MSG_PEEK) and connection

    def only_the_asker_is_left():
        counters = server.counters()
        return counters.open_connections == 1 and counters.timed_out_connections > 0

    connection = try_until_in_time(start_a_reply)
    try_until_in_time(only_the_asker_is_left)
    assert len(read_frame(connection)) < 40_000_000


def test_stalled_clients_hold_up_nobody(serve, idl):
    server = serve(export_scaled(dim=1000), *NO_TIMEOUT)
    ask_for_40_megabytes(idl, server)
    for n_bytes in range(0, 40, 2):
        server.connect().sendall(lookup_frame(idl, [1])[:n_bytes])
    server.assert_serves()


def test_disconnecting_at_any_point_frees_the_connection(serve, idl):
    server = serve(export_scaled(dim=1000), *NO_TIMEOUT)
    request = lookup_frame(idl, *[[1]] * 2000)
    for resets in (False, True):
        for n_bytes in [0, 1, 4, 20, len(request) - 1, len(request)]:
            with server.connect_and_call() as connection:
                connection.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0)
                )
                connection.sendall(request[:n_bytes])
    wait_until(lambda: server.counters().open_connections == 1)
    server.assert_serves()


def test_with_no_host_it_listens_on_loopback(serve):
    serve(export_scaled(), "--load", "prefault", "--device", "cpu", listen=":0").assert_serves()


def test_a_port_that_is_taken_is_named(serve):
    address = serve(export_scaled()).address
    refuse("serve", "model.rwm", "--listen", address, naming=[address, "in use"])


def test_more_connections_than_open_files_are_refused():
    options = ["--listen", "127.0.0.1:0", "--max-connections", 500]
    limits = {resource.RLIMIT_NOFILE: 100}
    refuse("serve", export_scaled(), *options, limits=limits, naming=[500, 100, "ulimit -n"])


def test_what_cannot_run_is_not_served():
    compute, _ = split(export_scaled())
    listen = ["--listen", "127.0.0.1:0"]
    refuse("serve", compute, *listen, naming=[compute, "compute part"])
    refuse("serve", "model.rwm", "--device", "meta", *listen, naming=["model.rwm", "meta"])
    refuse("serve", "missing.rwm", *listen, naming=["missing.rwm", "cannot open"])


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "::1:0", "0"])
def test_a_bad_address_is_refused(address):
    refuse("serve", export_scaled(), "--listen", address, naming=[address, "HOST:PORT"])


@pytest.mark.parametrize(
    "option",
    [
        *(["--max-frame", size] for size in ["0", "2GiB", "-1", "1e3", "64 megs", "MiB", ""]),
        *(["--idle-timeout", time] for time in ["0", "5s", "inf", "1e9", ""]),
        ["--max-response", "nan"],
        ["--max-connections", "0"],
        ["--drain-timeout", "-1"],
    ],
    ids=" ".join,
)
def test_a_bad_limit_is_bad_usage(option):
    result = call("serve", "model.rwm", "--listen", "127.0.0.1:0", *option)
    assert result.returncode == 2 and f"{option[0]} takes" in result.stderr
