"""The service, as Apache's own Python and Java see it."""

import os
import subprocess
import sys
from pathlib import Path

import configs
import pytest
from harness import MODELS, ROOT, each, export, export_fixture, inspect, read_json, run, split
from help_pages import make_example_files, read_command, start_example
from serving import (
    PROTOCOLS,
    TRANSPORTS,
    decode_message,
    encode_message,
    export_scaled,
    first_value,
    frame,
    lookup_frame,
    pack,
    pack_batch,
    read_frame,
    read_response,
    request_for,
    unpack,
)
from thrift.Thrift import TApplicationException, TMessageType

DEMO = ROOT / "examples/demo"
CLIENTS = {
    "python": [sys.executable, ROOT / "examples/clients/client.py"],
    "java": [
        *["java", "-XX:TieredStopAtLevel=1", "-jar"],
        Path(os.environ["RECWIRE_BUILD_DIR"], "tests/serve/client.jar"),
    ],
}


@each("case", MODELS.iterdir())
def test_lookup_gives_what_run_does(serve, idl, case):
    model = export_fixture(case)
    expected = run(model, case / "batch.json")["outputs"]
    server = serve(model)
    for protocol, dtype in [("binary", "<i8"), ("compact", "<i4")]:
        batch = pack_batch(idl, read_json(case / "batch.json"), dtype)
        response = server.client(protocol).lookup(idl.LookupRequest(batch))
        assert [(matrix.name, unpack(idl, matrix)) for matrix in response.outputs] == [
            (name, output["values"]) for name, output in expected.items()
        ]


def test_remote_part_gives_a_row_for_each_bag(serve, idl):
    tables = [configs.table("t", 9, 1, "a", "b", "c")]
    _, remote = split(configs.export_counting(configs.ebc(*tables)))
    batch = configs.batch(b=[[1], [], [2, 3]], c=[], a=[[4]])
    batch["stride_per_key_per_rank"] = [[3], [0], [1]]
    response = serve(remote).client().lookup(idl.LookupRequest(pack_batch(idl, batch)))
    assert response.part == idl.ModelPart.remote
    assert [unpack(idl, block) for block in response.outputs] == [[[5]], [[2], [0], [7]], []]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_describe_health_and_counters(serve, idl, protocol):
    model = export_scaled(1, "--max-batch", 5)
    client, described = serve(model).client(protocol), inspect(model)

    description = client.describe()
    assert description.model_id == described["model_id"]
    assert description.outputs == [idl.OutputDescription("pooled", "float32", ["a"], [2])]
    assert description.bounds.max_batch == 5
    names = {name: described[name] for name in ("model_id", "identity", "revision")}
    assert client.health() == idl.Health(**names, is_draining=False, revision_number=0)

    assert client.lookup(request_for(idl, [1, 2], [3])).model_id == described["model_id"]
    client.lookup(request_for(idl, [99], bad_ids=idl.BadIdPolicy.SKIP))
    with pytest.raises(idl.Refusal):
        client.lookup(request_for(idl, [99]))
    counters = {name: value for name, value in vars(client.counters()).items() if value}
    counters.pop("uptime_ms", None)
    assert counters == {
        **{"lookups": 2, "ids": 4, "bad_ids": 1, "refusals": 1},
        **{"open_connections": 1, "accepted_connections": 1},
    }


def test_a_request_may_replace_the_servers_policies(serve, idl):
    model = configs.export_position_weighted([1, 10])
    client = serve(model, "--bad-ids", "row0", "--truncate", "--threads", 2).client()
    batch = pack_batch(idl, configs.batch(history=[[1, 99, 2]]))

    response = client.lookup(idl.LookupRequest(batch))
    assert (first_value(idl, response), response.bad_ids, response.truncated_bags) == (12, 1, 1)
    skipping = idl.LookupRequest(batch, bad_ids=idl.BadIdPolicy.SKIP)
    assert first_value(idl, client.lookup(skipping)) == 2
    for fields in [{"bad_ids": idl.BadIdPolicy.ERROR}, {"truncate": False}]:
        with pytest.raises(idl.Refusal) as refusal:
            client.lookup(idl.LookupRequest(batch, **fields))
        assert refusal.value.kind == idl.RefusalKind.BAD_ID
    assert client.counters().truncated_bags == 2


def bad_requests(idl):
    def changed(**fields):
        request = request_for(idl, [1, 2], [3])
        vars(request.batch).update(fields)
        return request

    return [
        (None, "INVALID", "no request"),
        (request_for(idl, [1], [10]), "BAD_ID", "feature 'a', sample 1: id 10"),
        (request_for(idl, [-1]), "BAD_ID", "id -1"),
        (request_for(idl, *[[]] * 6), "LIMIT", "max_batch of 5"),
        (request_for(idl, [1], model_id="other"), "WRONG_MODEL", "other"),
        (request_for(idl, [1], bad_ids=7), "INVALID", "7"),
        (changed(keys=["A"]), "NOT_FOUND", "lacks the feature 'a'"),
        (changed(keys=[]), "SHAPE", "0 keys"),
        (changed(keys=["a\0b"]), "INVALID", "NUL"),
        (changed(keys=["é" * 100_000], stride_per_key=[-1]), "INVALID", "key 'ééé"),
        (changed(lengths=None), "INVALID", "lengths or offsets"),
        (changed(lengths=pack(idl, [4, -1])), "INVALID", "negative"),
        (changed(lengths=pack(idl, [2**62, 2**62])), "INVALID", "overflow"),
        (changed(lengths=pack(idl, [2, 2])), "INVALID", "add up to 4"),
        (changed(offsets=pack(idl, [0, 1, 3])), "INVALID", "offsets go from"),
        (changed(values=idl.PackedIntegers(1, bytes(23))), "SHAPE", "values: 23 bytes"),
        (changed(values=idl.PackedIntegers(5, bytes(24))), "UNSUPPORTED", "type 5"),
        (changed(weights=bytes(5)), "SHAPE", "weights: 5 bytes"),
        (changed(weights=bytes(8)), "SHAPE", "2 weights for 3"),
        (changed(stride_per_key=[1, 1]), "SHAPE", "2 entries for 1 keys"),
        (changed(stride_per_key=[2**31 - 1]), "SHAPE", "stride of 2147483647"),
        (changed(inverse_keys=["a"]), "SHAPE", "0 rows for 1 keys"),
        (changed(inverse_indices=pack(idl, [0])), "SHAPE", "0 inverse_keys"),
        (changed(inverse_keys=["a", "b"], inverse_indices=pack(idl, [0])), "SHAPE", "each of 2"),
        (changed(inverse_keys=["a"], inverse_indices=pack(idl, [2])), "INVALID", "index is 2"),
    ]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_bad_request_gets_a_refusal_and_the_connection_goes_on(serve, idl, protocol):
    client = serve(export_scaled(1, "--max-batch", 5)).client(protocol)
    for request, kind, phrase in bad_requests(idl):
        with pytest.raises(idl.Refusal) as raised:
            client.lookup(request)
        refusal = raised.value
        assert refusal.kind == getattr(idl.RefusalKind, kind), refusal.message
        assert phrase in refusal.message and len(refusal.message) < 1100
        assert first_value(idl, client.lookup(request_for(idl, [1, 2]))) == 5


def test_one_port_answers_each_transport_and_protocol(serve, idl):
    server = serve(export_scaled())
    for transport in TRANSPORTS:
        for protocol in [*PROTOCOLS, "json"]:
            client = server.client(protocol, transport)
            assert first_value(idl, client.lookup(request_for(idl, [1, 2]))) == 5
            with pytest.raises(idl.Refusal):
                client.lookup(request_for(idl, [10]))
            assert first_value(idl, client.lookup(request_for(idl, [1] * 20_000))) == 40_000


def test_a_call_that_cannot_be_read_gets_an_application_exception(serve, idl):
    connection = serve(export_scaled()).connect()
    good = lookup_frame(idl, [1, 2])
    for message, kind in [
        (encode_message("forward", idl.health_args()), TApplicationException.UNKNOWN_METHOD),
        (good[4:-9], TApplicationException.PROTOCOL_ERROR),
        (
            encode_message("health", idl.health_args(), TMessageType.REPLY),
            TApplicationException.INVALID_MESSAGE_TYPE,
        ),
    ]:
        connection.sendall(frame(message) + good)
        header, exception = decode_message(read_frame(connection), TApplicationException())
        assert (header[1], exception.type) == (TMessageType.EXCEPTION, kind)
        assert first_value(idl, read_response(idl, connection)) == 5


def test_calls_may_be_sent_ahead_or_a_byte_at_a_time(serve, idl):
    connection = serve(export_scaled()).connect()
    oneway = frame(encode_message("health", idl.health_args(), TMessageType.ONEWAY))
    connection.sendall(oneway + b"".join(lookup_frame(idl, [row]) for row in range(9)))
    for byte in lookup_frame(idl, [9]):
        connection.sendall(bytes([byte]))
    assert [first_value(idl, read_response(idl, connection)) for _ in range(10)] == [*range(1, 11)]


def run_example(language, server, generated, *options):
    command = [*CLIENTS[language], "127.0.0.1", str(server.port), *options]
    environment = os.environ | {"PYTHONPATH": str(generated)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("language", CLIENTS)
def test_example_client_gets_torchrecs_first_sample(serve, generated, language, protocol):
    model = export(DEMO / "ebc.json", DEMO / "ebc.safetensors")
    result = run_example(language, serve(model), generated, protocol)
    assert result.returncode == 0, result.stderr

    printed = {name: words for name, *words in map(str.split, result.stdout.splitlines())}
    expected = read_json(DEMO / "expected.json")["outputs"]["pooled"]["values"][0]
    assert [float(word) for word in printed.pop("pooled")] == expected
    assert printed == {
        "model": [inspect(model)["model_id"]],
        "features": ["user", "movie", "watched", "genres"],
        "lookups": ["1"],
    }


@pytest.mark.parametrize("language", CLIENTS)
def test_example_client_catches_a_refusal(serve, generated, language):
    result = run_example(language, serve(export_scaled()), generated)
    assert (result.returncode, result.stderr) == (1, "refused: the batch lacks the feature 'a'\n")


def test_the_example_in_its_help_runs():
    make_example_files()
    on_a_free_port = read_command("recwire", "serve").example.replace(":9090", ":0")
    with start_example(on_a_free_port) as process:
        greeting = process.stdout.readline()
        process.terminate()
        assert process.wait() == 0
    assert greeting.startswith("listening on 127.0.0.1:")
