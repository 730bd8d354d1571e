"""recwire-gen's bytes and services against the Python that Apache's compiler generates."""

import base64
import importlib
import logging
import subprocess
import sys
from types import SimpleNamespace

import pytest
from generator import BUILD, HERE, PROTOCOLS, run_apache
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TApplicationException, TMessageType
from thrift.transport.TTransport import TMemoryBuffer, TTransportBase

PEER = BUILD / "tests" / "codegen" / "service-peer"
CLASSES = {"binary": TBinaryProtocol, "compact": TCompactProtocol}

pytestmark = pytest.mark.parametrize("protocol", PROTOCOLS)


@pytest.fixture(scope="module")
def apache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apache")
    run_apache("py", HERE / "everything.thrift", folder)
    sys.path.insert(0, str(folder))
    return SimpleNamespace(
        common=importlib.import_module("common.ttypes"),
        types=importlib.import_module("everything.ttypes"),
        service=importlib.import_module("everything.Calculator"),
    )


def start_peer(role, protocol):
    pipe = subprocess.PIPE
    return subprocess.Popen([PEER, role, protocol], stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)


def read_sample(apache, protocol):
    golden = (HERE / "golden" / f"everything.{protocol}").read_bytes()
    value = apache.types.Everything()
    value.read(CLASSES[protocol](TMemoryBuffer(golden)))
    return golden, value


class PeerTransport(TTransportBase):
    """Hands each flushed message to the C server, and holds its reply."""

    def __init__(self, peer):
        self.peer = peer
        self.request = b""
        self.reply = TMemoryBuffer(b"")

    def write(self, data):
        self.request += data

    def flush(self):
        self.peer.stdin.write(base64.b64encode(self.request) + b"\n")
        self.request = b""
        self.reply = TMemoryBuffer(base64.b64decode(self.peer.stdout.readline()))

    def read(self, size):
        return self.reply.read(size)


@pytest.fixture
def client(apache, protocol):
    with start_peer("serve", protocol) as peer:
        yield apache.service.Client(CLASSES[protocol](PeerTransport(peer)))
        assert peer.communicate(timeout=60)[1] == b""
        assert peer.returncode == 0


def test_apache_reads_the_golden_bytes_and_writes_the_same(apache, protocol):
    golden, value = read_sample(apache, protocol)
    assert value.scalars.large == 2**63 - 1
    assert value.scalars.text == "héllo\0!"
    assert value.containers.nested == {True: {3: "three"}, False: {}}
    assert value.implicit_ids == apache.types.Implicit(first="a", second=2, explicit_one=3)
    assert value.tree.twin.name == "twin"

    buffer = TMemoryBuffer()
    value.write(CLASSES[protocol](buffer))
    assert buffer.getvalue() == golden


def test_apaches_client_gets_values(apache, client, protocol):
    assert client.ping() == "pong"
    assert client.add(2, 3) == 5
    assert client.add(2, None) == 12
    assert client.divide(1, 4) == 0.25
    value = read_sample(apache, protocol)[1]
    assert client.echo(value) == value
    assert client.reset() is None


def test_apaches_client_gets_declared_exceptions(apache, client):
    with pytest.raises(apache.types.Refusal) as raised:
        client.divide(1, 0)
    assert (raised.value.code, raised.value.why) == (22, "division by zero")

    client.note("busy")
    with pytest.raises(apache.types.Refusal) as raised:
        client.reset()
    assert raised.value.why == "busy"


def test_apaches_client_gets_application_exceptions(apache, client):
    with pytest.raises(TApplicationException, match="overflows") as raised:
        client.add(2**31 - 1, 1)
    assert raised.value.type == TApplicationException.INTERNAL_ERROR

    with pytest.raises(TApplicationException, match="value") as raised:
        client.echo(None)
    assert raised.value.type == TApplicationException.PROTOCOL_ERROR

    output = client._oprot
    output.writeMessageBegin("multiply", TMessageType.CALL, 0)
    apache.types.Empty().write(output)
    output.writeMessageEnd()
    output.trans.flush()
    with pytest.raises(TApplicationException, match="unknown method 'multiply'") as raised:
        client.recv_add()
    assert raised.value.type == TApplicationException.UNKNOWN_METHOD


def test_our_client_calls_apaches_processor(apache, protocol, caplog):
    caplog.set_level(logging.CRITICAL)
    notes = []

    def divide(a, b):
        raise apache.common.Unavailable("closed today")

    handler = SimpleNamespace(
        ping=lambda: "pong",
        add=lambda a, b: a + b if a else 1 / a,
        note=notes.append,
        reset=lambda: None,
        split=str.split,
        divide=divide,
    )
    processor = apache.service.Processor(handler)

    with start_peer("call", protocol) as peer:
        for line in peer.stdout:
            request, reply = TMemoryBuffer(base64.b64decode(line)), TMemoryBuffer()
            processor.process(CLASSES[protocol](request), CLASSES[protocol](reply))
            if reply.getvalue():
                peer.stdin.write(base64.b64encode(reply.getvalue()) + b"\n")
        outcomes = peer.stderr.read().decode().splitlines()

    failure = "add: Internal error (TApplicationException 6)"
    assert outcomes == ["pong", "-3", "2 b", "closed today", failure]
    assert notes == ["hello"]
    assert peer.returncode == 0
