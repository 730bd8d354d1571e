"""Apache's Python as a client and a server of Vault. test_calls.py describes the commands."""

import socket
import sys
import threading
from pathlib import Path

from common import Health
from common.ttypes import Unavailable
from everything.ttypes import Refusal
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.protocol.THeaderProtocol import THeaderProtocol, THeaderProtocolFactory
from thrift.protocol.TJSONProtocol import TJSONProtocol
from thrift.protocol.TMultiplexedProtocol import TMultiplexedProtocol
from thrift.server.THttpServer import THttpServer
from thrift.server.TServer import TSimpleServer
from thrift.Thrift import TApplicationException
from thrift.TMultiplexedProcessor import TMultiplexedProcessor
from thrift.transport import THeaderTransport as header
from thrift.transport.THttpClient import THttpClient
from thrift.transport.TSocket import TServerSocket, TSocket
from thrift.transport.TTransport import TBufferedTransport, TFramedTransport, TMemoryBuffer
from thrift.transport.TZlibTransport import TZlibTransport
from vault import Vault
from vault.ttypes import Sample

HOST = "127.0.0.1"
TIMEOUT_MS = 30_000
PROTOCOLS = {"binary": TBinaryProtocol, "compact": TCompactProtocol, "apache-json": TJSONProtocol}
HEADER_IDS = {
    "binary": header.THeaderSubprotocolID.BINARY,
    "compact": header.THeaderSubprotocolID.COMPACT,
}
HEADER_CLIENTS = [header.THeaderClientType.HEADERS]


class Stack:
    """The layers of one way to talk. A server uses it as its two factories."""

    def __init__(self, way):
        self.protocol, self.transport, *self.zlib = way.split("/")

    def getTransport(self, base):
        if self.transport == "header":
            layer = header.THeaderTransport(base, HEADER_CLIENTS, HEADER_IDS[self.protocol])
            if self.zlib:
                layer.add_transform(header.THeaderTransformID.ZLIB)
            return layer
        layers = {"unframed": TBufferedTransport, "framed": TFramedTransport}
        layer = base if self.transport == "http" else layers[self.transport](base)
        return TZlibTransport(layer) if self.zlib else layer

    def getProtocol(self, transport):
        if self.transport == "header":
            return THeaderProtocol(transport, HEADER_CLIENTS)
        return PROTOCOLS[self.protocol](transport)


class HealthHandler:
    def ping(self):
        return "health"


class VaultHandler:
    sample, last_note = Sample(), ""

    def ping(self):
        return "vault"

    def keep(self, sample):
        if sample.every is None:
            raise Refusal(400, "empty")
        self.sample = sample

    def take(self):
        sample, self.sample = self.sample, Sample()
        return sample

    def divide(self, a, b):
        if b == 0:
            raise Unavailable("zero")
        return a / b

    def note(self, text):
        self.last_note = text

    def lastNote(self):
        return self.last_note


class Listener(TServerSocket):
    """Listens at once, so that its port is known."""

    def __init__(self):
        super().__init__(HOST, 0)
        self.handle = socket.create_server((HOST, 0))

    def listen(self):
        pass


def start_server(handler, stack):
    processor = new_processor(handler)  # not shared, because THttpServer leaves a hook in it
    if stack.transport == "http":
        if stack.zlib:
            raise NotImplementedError("THttpServer takes no transport")
        server = THttpServer(processor, (HOST, 0), stack)
        server.httpd.RequestHandlerClass.log_request = lambda *_: None
        port = server.httpd.server_port
    else:
        protocols = stack
        if stack.transport == "header":
            protocols = THeaderProtocolFactory(HEADER_CLIENTS, HEADER_IDS[stack.protocol])
        listener = Listener()
        server = TSimpleServer(processor, listener, stack, protocols)
        port = listener.handle.getsockname()[1]
    threading.Thread(target=server.serve, daemon=True).start()
    return port


def new_processor(handler):
    vault = Vault.Processor(handler)
    processor = TMultiplexedProcessor()
    processor.registerDefault(vault)
    processor.registerProcessor("Vault", vault)
    processor.registerProcessor("Health", Health.Processor(HealthHandler()))
    return processor


def thrown(kind, method, *arguments):
    try:
        method(*arguments)
    except kind as exception:
        return exception
    raise AssertionError(f"no {kind.__name__}")


def call_each_method(protocol, sample, way):
    vault = Vault.Client(protocol)
    assert vault.ping() == "vault"
    vault.keep(sample)
    assert vault.take() == sample
    assert thrown(Refusal, vault.keep, Sample()).code == 400
    assert vault.divide(1, 8) == 0.125
    assert thrown(Unavailable, vault.divide, 1, 0).reason == "zero"

    health = Vault.Client(TMultiplexedProtocol(protocol, "Health"))
    assert health.ping() == "health"
    unknown = thrown(TApplicationException, health.take)
    assert unknown.type == TApplicationException.UNKNOWN_METHOD

    named = Vault.Client(TMultiplexedProtocol(protocol, "Vault"))
    named.note(way)
    assert named.lastNote() == way


def call(sample, way, port):
    stack = Stack(way)
    is_http = stack.transport == "http"
    base = THttpClient(f"http://{HOST}:{port}/") if is_http else TSocket(HOST, int(port))
    base.setTimeout(TIMEOUT_MS)
    transport = stack.getTransport(base)
    transport.open()
    try:
        call_each_method(stack.getProtocol(transport), sample, way)
    finally:
        transport.close()
    return "ok"


def report(action, *arguments):
    try:
        print(action(*arguments), flush=True)
    except Exception as error:
        print(repr(error), flush=True)


def main(command, *arguments):
    if command == "serve":
        handler = VaultHandler()
        for way in arguments:
            report(start_server, handler, Stack(way))
        sys.stdin.read()
        return

    sample = Sample()
    sample.read(TBinaryProtocol(TMemoryBuffer(Path(arguments[0]).read_bytes())))
    for way, port in zip(arguments[1::2], arguments[2::2], strict=True):
        report(call, sample, way, port)


if __name__ == "__main__":
    main(*sys.argv[1:])
