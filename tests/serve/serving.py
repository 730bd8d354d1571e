"""Runs `recwire serve` on a free loopback port, and calls it with Apache's Python library."""

import contextlib
import json
import signal
import socket
import struct
import time
from pathlib import Path

import configs
import numpy as np
from harness import start
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.protocol.TJSONProtocol import TJSONProtocol
from thrift.Thrift import TMessageType
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TFramedTransport, TMemoryBuffer
from thrift.transport.TZlibTransport import TZlibTransport

PROTOCOLS = {"binary": TBinaryProtocol, "compact": TCompactProtocol}
TRANSPORTS = {"framed": TFramedTransport, "unframed": TBufferedTransport, "zlib": TZlibTransport}
# What clients cause, in the log between the server's own news.
CLIENT_EVENTS = {
    *["refused", "shed", "bad_request", "tls_failed", "cannot_accept"],
    *["connection_refused", "connection_dropped"],
    *["delta_applied", "delta_refused"],
}
PATIENCE = 60  # seconds; only a failing test waits that long


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def export_scaled(scale=1, *options, rows=10, dim=2, to="model.rwm"):
    """A model of the feature `a`, whose row i is filled with scale * (i + 1)."""
    config = configs.ebc(configs.table("t", rows, dim, "a"))
    tensors = {"embedding_bags.t.weight": scale * configs.counting_rows(rows, dim)}
    with contextlib.chdir(make_folder("export")):
        exported = configs.export_with(config, tensors, *options).resolve()
    return exported.replace(to)


def make_folder(name):
    Path(name).mkdir(exist_ok=True)
    return name


def pack(idl, numbers, dtype="<i8"):
    kind = idl.IntegerType.INT64 if dtype == "<i8" else idl.IntegerType.INT32
    return None if numbers is None else idl.PackedIntegers(kind, np.array(numbers, dtype).tobytes())


def pack_batch(idl, batch, dtype="<i8"):
    """The PackedBatch for a batch in the JSON form of `recwire run`."""
    inverse_keys, inverse_rows = batch.get("inverse_indices") or (None, None)
    strides, weights = batch.get("stride_per_key_per_rank"), batch.get("weights")
    return idl.PackedBatch(
        keys=batch["keys"],
        values=pack(idl, batch["values"], dtype),
        lengths=pack(idl, batch.get("lengths"), dtype),
        offsets=pack(idl, batch.get("offsets"), dtype),
        weights=None if weights is None else np.float32(weights).tobytes(),
        stride_per_key=strides and [sum(ranks) for ranks in strides],
        inverse_indices=pack(idl, inverse_rows, dtype),
        inverse_keys=inverse_keys,
    )


def request_for(idl, *bags, **fields):
    return idl.LookupRequest(pack_batch(idl, configs.batch(a=bags)), **fields)


def unpack(idl, matrix):
    if matrix.layout == idl.RowLayout.BF16:
        values = (np.frombuffer(matrix.data, "<u2").astype("<u4") << 16).view("<f4")
    else:
        values = np.frombuffer(matrix.data, "<f2" if matrix.layout == idl.RowLayout.FP16 else "<f4")
    return values.reshape(matrix.rows, matrix.columns).tolist()


def first_value(idl, response):
    return unpack(idl, response.outputs[0])[0][0]


def encode_message(name, body, kind=TMessageType.CALL, sequence_id=0):
    buffer = TMemoryBuffer()
    protocol = TBinaryProtocol(buffer)
    protocol.writeMessageBegin(name, kind, sequence_id)
    body.write(protocol)
    return buffer.getvalue()


def decode_message(message, body):
    """Fills `body`, and gives it with the header."""
    protocol = TBinaryProtocol(TMemoryBuffer(message))
    header = protocol.readMessageBegin()
    body.read(protocol)
    return header, body


def frame(message):
    return struct.pack(">I", len(message)) + message


def lookup_frame(idl, *bags, **fields):
    request = request_for(idl, *bags, max_frame_bytes=2**31 - 1, **fields)
    return frame(encode_message("lookup", idl.lookup_args(request)))


def read_exactly(connection, size):
    """Fewer bytes if the connection ends."""
    data = bytearray()
    with contextlib.suppress(ConnectionResetError):
        while len(data) < size and (piece := connection.recv(size - len(data))):
            data += piece
    return bytes(data)


def read_frame(connection):
    """None if the connection ends instead."""
    length = read_exactly(connection, 4)
    return read_exactly(connection, int.from_bytes(length, "big")) if length else None


def read_response(idl, connection):
    return decode_message(read_frame(connection), idl.lookup_result())[1].success


class Server:
    def __init__(self, idl, model, *options, listen="127.0.0.1:0", **start_options):
        self.idl = idl
        self.cleanup = contextlib.ExitStack()
        self.process = start("serve", model, "--listen", listen, *options, **start_options)
        line = self.process.stdout.readline()
        assert line.startswith("listening on 127.0.0.1:"), self.process.communicate()
        self.address = line.split()[-1]
        self.port = int(self.address.split(":")[1])
        if "--http" in options:
            self.http_address = self.process.stdout.readline().removeprefix("HTTP on ").strip()
        self.log = []
        self.greeting = self.next_message()
        if "few_workers" in self.greeting:
            self.greeting = self.next_message()
        assert "serving" in self.greeting
        self.exit_status = 0
        self.is_stopping = False

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.cleanup.close()
        try:
            if not self.is_stopping:
                self.stop()
            assert self.process.wait(PATIENCE) == self.exit_status
            assert (self.process.stdout.read(), self.next_message()) == ("", "")
            self.process.communicate()
        finally:
            self.process.kill()

    def next_message(self):
        """The next line of the log that no client caused. All that it reads goes to `log`."""
        for line in iter(self.process.stderr.readline, ""):
            self.log.append(json.loads(line))
            if self.log[-1]["event"] not in CLIENT_EVENTS:
                return line
        return ""

    def reload(self):
        """Gives what the server says of it."""
        self.process.send_signal(signal.SIGHUP)
        return self.next_message()

    def stop(self, how=signal.SIGTERM):
        self.is_stopping = True
        self.process.send_signal(how)
        assert self.next_message() and self.log[-1]["event"] == "draining"

    def connect(self):
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.cleanup.enter_context(connection)

    def connect_and_call(self):
        """A socket that the server is known to have accepted."""
        connection = self.connect()
        connection.sendall(frame(encode_message("health", self.idl.health_args())))
        assert read_frame(connection)
        return connection

    def client(self, protocol="binary", transport="framed"):
        endpoint = TSocket()
        endpoint.setHandle(self.connect())
        make_protocol = TJSONProtocol if protocol == "json" else PROTOCOLS[protocol]
        client = self.idl.Client(make_protocol(TRANSPORTS[transport](endpoint)))
        client.close = endpoint.close
        return client

    def counters(self):
        with contextlib.closing(self.client()) as client:
            return client.counters()

    def assert_serves(self, scale=1):
        with contextlib.closing(self.client()) as client:
            assert first_value(self.idl, client.lookup(request_for(self.idl, [1, 2]))) == 5 * scale
