"""The HTTP port, and the log."""

import contextlib
import fcntl
import json
import re
import time
from http.client import HTTPConnection
from pathlib import Path

import configs
import pytest
from harness import MODELS, each, export_fixture, inspect, run, split
from serving import (
    PATIENCE,
    export_scaled,
    frame,
    lookup_frame,
    read_frame,
    request_for,
    wait_until,
)
from test_signals import start_a_request

JSON = {"Content-Type": "application/json"}
SAMPLE = re.compile(r'(recwire_\w+(?:\{\w+="[^"]*"(?:,\w+="[^"]*")*\})?) ([\d.e+-]+)')


def fetch(server, path, body=None, headers=JSON, method=None):
    with contextlib.closing(HTTPConnection(server.http_address, timeout=PATIENCE)) as connection:
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
        response = connection.getresponse()
        assert response.getheader("X-Content-Type-Options") == "nosniff"
        return response.status, response.read().decode()


def read_metrics(server):
    lines = fetch(server, "/metrics")[1].splitlines()
    samples = [SAMPLE.fullmatch(line).groups() for line in lines if not line.startswith("#")]
    assert len(dict(samples)) == len(samples)
    return {name: float(value) for name, value in samples}


@each("case", sorted(MODELS.iterdir())[::3])
def test_a_json_lookup_gives_what_run_does(serve, case):
    model, batches = export_fixture(case), json.loads((case / "batch.json").read_text())
    batch = batches[0] if isinstance(batches, list) else batches
    status, text = fetch(serve(model, "--http", ":0"), "/lookup", json.dumps(batch))
    assert (status, json.loads(text)) == (200, run(model, batch))


def test_a_remote_part_gives_its_blocks_as_json(serve):
    _, remote = split(export_scaled())
    batch = configs.batch(a=[[1, 2], [3]]) | {"inverse_indices": [["a"], [[1, 1, 0]]]}
    text = fetch(serve(remote, "--http", ":0"), "/lookup", json.dumps(batch))[1]
    assert json.loads(text) == run(remote, batch)


def test_bad_requests_and_web_pages_are_refused(serve):
    server = serve(export_scaled(), "--http", ":0")
    good = json.dumps(configs.batch(a=[[1]]))
    for request, status, words in [
        (("/lookup", good.encode("utf-8-sig") + b"\r\n"), 200, "[[2.0, 2.0]]"),
        (("/healthz?verbose", None, {"Host": "localhost:1"}), 200, "ok"),
        (("/lookup", json.dumps(configs.batch(a=[[77]]))), 400, "id 77"),
        (("/lookup", "x"), 400, "line 1"),
        (("/lookup", ""), 400, ""),
        (("/lookup", f"[{good}]"), 400, "one batch"),
        (("/lookup", " " * 2_000_000), 413, "1048576"),
        (("/lookup",), 404, "POST a batch"),
        (("/lookup", good, {"Content-Type": "text/plain"}), 415, "application/json"),
        (("/lookup", good, JSON | {"Origin": "https://example.com"}), 403, "Origin"),
        (("/metrics", None, {"Host": "example.com"}), 403, "Host"),
        (("/lookup", None, {}, "OPTIONS"), 405, "GET and POST"),
    ]:
        response = fetch(server, *request)
        assert response[0] == status and words in response[1], (request[0], response)
    assert server.counters().lookups == 1


def test_metrics_name_the_model_and_count_by_kind(serve, idl):
    server = serve(export_scaled(), "--http", ":0")
    client, model = server.client(), inspect("model.rwm")
    for _ in range(3):
        client.lookup(request_for(idl, [1, 2]))
    for request in [request_for(idl, [99])] * 2 + [request_for(idl, [1], model_id="other")]:
        with pytest.raises(idl.Refusal):
            client.lookup(request)

    metrics = read_metrics(server)
    labels = ",".join(f'{key}="{model[key]}"' for key in ["model_id", "identity", "revision"])
    assert metrics[f"recwire_model_info{{{labels}}}"] == 1
    assert {k: v for k, v in metrics.items() if "refusals" in k and v} == {
        'recwire_refusals_total{kind="BAD_ID"}': 2,
        'recwire_refusals_total{kind="WRONG_MODEL"}': 1,
    }
    buckets = [value for name, value in metrics.items() if "lookup_seconds_bucket" in name]
    assert buckets == sorted(buckets) and metrics['recwire_lookup_seconds_bucket{le="+Inf"}'] == 3
    assert metrics["recwire_lookup_seconds_sum"] > 0
    assert (metrics["recwire_ids_total"], metrics["recwire_open_connections"]) == (6, 1)


def test_a_draining_server_is_healthy_but_not_ready(serve, idl):
    server = serve(export_scaled(), "--http", ":0", "--drain-timeout", 3600)
    assert fetch(server, "/readyz") == (200, "ok\n")
    connection = start_a_request(server, lookup_frame(idl, [1]))
    server.stop()
    wait_until(lambda: fetch(server, "/readyz") == (503, "the server is draining\n"))
    assert fetch(server, "/healthz")[0] == 200
    connection.close()


def test_the_log_has_no_ids_and_its_text_stays_text(serve, idl):
    name = 'new\n"line\x1b\u2028.rwm'
    server = serve(export_scaled(to=name), "--http", ":0")
    with pytest.raises(idl.Refusal, match="987654321"):
        server.client().lookup(request_for(idl, [987654321]))
    for body in [json.dumps(configs.batch(a=[[987654321]])), '{"values": [987654321.5]}']:
        assert fetch(server, "/lookup?id=987654321", body)[0] == 400
    connection = server.connect()
    connection.sendall(frame(b"[987654321]"))
    assert read_frame(connection) is None

    server.stop()
    assert name in server.log[0]["message"] and server.greeting[:-1].isprintable()
    assert [(line["event"], line.get("kind")) for line in server.log[1:-1]] == [
        *[("refused", "BAD_ID")] * 2,
        ("refused", "MALFORMED"),
        ("bad_request", None),
    ]
    assert "987654321" not in json.dumps(server.log)


def refuse_many(server, n_requests):
    connection = server.connect()
    connection.sendall(lookup_frame(server.idl, [99]) * n_requests)
    assert all(read_frame(connection) for _ in range(n_requests))


def test_a_flood_is_counted_and_not_logged(serve):
    server = serve(export_scaled())
    refuse_many(server, 300)
    time.sleep(1)
    refuse_many(server, 1)
    server.stop()
    lines = [line for line in server.log if line["event"] == "refused"]
    assert len(lines) < 300 and sum(1 + line.get("left_out", 0) for line in lines) == 301


def test_a_log_that_nobody_reads_stops_nothing(serve):
    server = serve(export_scaled())
    size = fcntl.fcntl(server.process.stderr, fcntl.F_SETPIPE_SZ, 1)
    with Path(f"/proc/{server.process.pid}/fd/2").open("w") as pipe:
        pipe.write(" " * size)
    refuse_many(server, 3)
    assert server.process.stderr.read(size).isspace()
