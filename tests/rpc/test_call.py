"""`recwire-gen call`, against servers made of Apache's Python library."""

import contextlib
import importlib
import json
import re
import socketserver
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from generator import GENERATOR, run, run_apache, succeed
from thrift.protocol.TBinaryProtocol import TBinaryProtocol, TBinaryProtocolFactory
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.protocol.THeaderProtocol import THeaderProtocolFactory
from thrift.protocol.TJSONProtocol import TJSONProtocol
from thrift.server.THttpServer import THttpServer
from thrift.TMultiplexedProcessor import TMultiplexedProcessor
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TFramedTransport, TTransportException
from thrift.transport.TZlibTransport import TZlibTransport

SHOP = """
struct Order { 1: i64 id, 2: list<string> items }
struct Box { 1: optional binary label, 2: optional Box inner }
exception Closed { 1: string until }
service Door { string ping() }
service Till extends Door {
  i32 total(1: Order order, 2: i32 each = 100) throws (1: Closed closed)
  Order find(1: required i64 id)
  void lock(1: bool really) throws (1: Closed closed)
  Box echo(1: Box box)
  oneway void note(1: string text)
}
"""
ORDER = b'{"order": {"id": 7, "items": ["tea", "jam"]}}'


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop.thrift").write_text(SHOP)
    run_apache("py", folder / "shop.thrift", folder)
    sys.path.insert(0, str(folder))
    till = importlib.import_module("shop.Till")
    noted = threading.Event()

    def refuse_unless(condition, result=None):
        if not condition:
            raise till.Closed("Monday")
        return result

    handler = SimpleNamespace(
        ping=lambda: "pong",
        total=lambda order, each: refuse_unless(order.items, len(order.items) * each),
        find=lambda number: till.Order(number, ["tea"]),
        lock=refuse_unless,
        echo=lambda box: box,
        note=lambda _: noted.set(),
    )
    return SimpleNamespace(
        idl=folder / "shop.thrift", processor=till.Processor(handler), noted=noted
    )


@contextlib.contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def serve(processor, make_protocol=lambda socket: TBinaryProtocol(TFramedTransport(socket))):
    def answer(connection, *_):
        socket = TSocket()
        socket.setHandle(connection)
        protocol = make_protocol(socket)
        with contextlib.suppress(TTransportException):
            while True:
                processor.process(protocol, protocol)

    return running(socketserver.TCPServer(("127.0.0.1", 0), answer))


@pytest.fixture
def call(shop):
    with serve(shop.processor) as address:
        yield lambda name, stdin=b"", *options, idl=shop.idl: run(
            "call", idl, address, name, *options, stdin=stdin
        )


@pytest.mark.parametrize(
    ("name", "arguments", "printed"),
    [
        ("Till.total", ORDER, b"200\n"),
        ("shop.Till.find", b'\xef\xbb\xbf{"id": 7}\r\n', b'{"id": 7, "items": ["tea"]}\n'),
        ("Till.ping", b"", b'"pong"\n'),
        ("Till.lock", b'{"really": true}', b""),
    ],
)
def test_the_returned_value_is_printed(call, name, arguments, printed):
    result = call(name, arguments)
    assert (result.returncode, result.stdout, result.stderr) == (0, printed, "")


def test_a_declared_exception_is_printed_under_its_name(call):
    result = call("Till.lock", b"{}")
    assert (result.returncode, json.loads(result.stdout)) == (1, {"closed": {"until": "Monday"}})
    assert "lock: Closed" in result.stderr


@pytest.mark.parametrize("name", ["Till.lock", "Till.total"])
def test_an_exception_that_the_idl_lacks_is_an_error(call, tmp_path, name):
    (tmp_path / "old.thrift").write_text(SHOP.replace("throws (1: Closed closed)", ""))
    arguments = b'{"order": {}}' if name == "Till.total" else b"{}"
    result = call(name, arguments, idl=tmp_path / "old.thrift")
    assert (result.returncode, result.stdout) == (1, b"")
    assert "exception that the caller's IDL lacks (field 1)" in result.stderr


@pytest.mark.parametrize(
    ("name", "arguments", "options", "status", "phrase"),
    [
        ("Til.total", ORDER, [], 1, "no service 'Til'; did you mean 'Till'?"),
        ("Order.id", ORDER, [], 1, "no service 'Order'"),
        ("Till.pong", ORDER, [], 1, "no method 'pong'; did you mean 'ping'?"),
        ("total", ORDER, [], 2, "SERVICE.METHOD"),
        ("Till.total", b'{"ordr": {}}', [], 1, "did you mean 'order'?"),
        ("Till.find", b"{}", [], 1, "id"),
        ("Till.find", b"", [], 1, "the arguments on standard input"),
        ("Till.ping", b"", ["--protocol=json"], 2, "apache-json"),
        ("Till.ping", b"", ["--transport=pipe"], 2, "framed, unframed, header, http"),
        ("Till.ping", b"", ["--max-bytes=20"], 1, "past the limit of 20"),
        ("Till.find", b'{"id": 7}', ["--max-memory=20"], 1, "memory"),
        ("Till.ping", b"", ["--http-path=/a"], 2, "--transport http"),
        ("Till.ping", b"", ["--transport=http", "--timeout=0.2"], 1, "--transport and --protocol"),
    ],
)
def test_a_mistake_is_named(call, name, arguments, options, status, phrase):
    result = call(name, arguments, *options)
    assert (result.returncode, result.stdout) == (status, b"") and phrase in result.stderr


@pytest.mark.parametrize(
    ("box", "option"),
    [
        (rb'{"label": "a\udcffb"}', "--lenient"),
        (b'{"inner": ' * 150 + b"{}" + b"}" * 150, "--max-depth=200"),
    ],
    ids=["not UTF-8", "deep"],
)
def test_an_option_lets_through_what_is_refused(call, tmp_path, box, option):
    idl = tmp_path / "text.thrift"
    idl.write_text(SHOP.replace("binary label", "string label"))
    arguments = b'{"box": %s}' % box
    assert call("Till.echo", arguments, idl=idl).returncode == 1
    assert call("Till.echo", arguments, option, idl=idl).stdout == box + b"\n"


def test_a_url_is_told_apart_from_an_address(shop):
    result = run("call", shop.idl, "http://127.0.0.1:0/shop", "Till.ping")
    assert result.returncode == 2 and "--transport http --http-path" in result.stderr


WAYS = {
    "--transport=unframed": lambda s: TBinaryProtocol(TBufferedTransport(s)),
    "--transport=unframed --protocol=apache-json": lambda s: TJSONProtocol(TBufferedTransport(s)),
    "--transport=unframed --zlib": lambda s: TBinaryProtocol(TZlibTransport(s)),
    "--protocol=compact --zlib": lambda s: TCompactProtocol(TZlibTransport(TFramedTransport(s))),
    "--transport=header --protocol=compact --zlib": THeaderProtocolFactory().getProtocol,
}


@pytest.mark.parametrize("options", WAYS)
def test_options_choose_the_transport_and_the_protocol(shop, options):
    with serve(shop.processor, WAYS[options]) as address:
        printed = succeed("call", shop.idl, address, "Till.total", *options.split(), stdin=ORDER)
    assert printed == b"200\n"


def test_a_multiplexed_service_is_named(shop):
    processor = TMultiplexedProcessor()
    processor.registerProcessor("front", shop.processor)
    with serve(processor) as address:
        assert succeed("call", shop.idl, address, "Till.ping", "--multiplex=front") == b'"pong"\n'


def test_over_http(shop):
    server = THttpServer(shop.processor, ("127.0.0.1", 0), TBinaryProtocolFactory())
    with running(server.httpd) as address:
        command = ["call", shop.idl, address, "--transport=http", "--http-path=/a/b?c"]
        assert succeed(*command, "Till.total", stdin=ORDER) == b"200\n"
        assert succeed(*command, "Till.note", stdin=b'{"text": "a"}') == b""
    assert shop.noted.is_set()
    shop.processor.on_message_begin(None)


def test_the_example_in_its_help_runs(shop, tmp_path):
    (example,) = re.findall("recwire-gen call shop.*", succeed("call", "--help").decode())
    (tmp_path / "shop.thrift").write_text(SHOP)
    (tmp_path / "arguments.json").write_bytes(ORDER)
    with serve(shop.processor) as address:
        line = f"{GENERATOR.parent}/{example.replace('127.0.0.1:9090', address)}"
        assert subprocess.check_output(line, shell=True, cwd=tmp_path) == b"200\n"
