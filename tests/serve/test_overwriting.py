"""`cp` over the file that is being served."""

import contextlib
import subprocess
from pathlib import Path

import pytest
from harness import inspect
from serving import export_scaled, first_value, request_for
from test_http import fetch

ROWS = 100_000


@pytest.mark.parametrize("is_shorter", [False, True])
@pytest.mark.parametrize("has_lease", [True, False])
def test_the_old_id_keeps_the_old_values(serve, idl, has_lease, is_shorter):
    """Linux grants no lease on another user's file, nor on one that is open for writing."""
    model, other = export_scaled(1, rows=ROWS), export_scaled(2, rows=ROWS, to="other.rwm")
    named = request_for(idl, [ROWS - 1], model_id=inspect(model)["model_id"])
    with contextlib.nullcontext() if has_lease else model.open("r+b"):
        server = serve(model)
    mappings = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert (str(model.resolve()) in mappings) == has_lease

    subprocess.run(["cp", "/dev/null" if is_shorter else other, model], check=True)
    assert first_value(idl, server.client().lookup(named)) == ROWS
    server.reload()
    server.assert_serves(scale=1 if is_shorter else 2)
    assert first_value(idl, server.client().lookup(named)) == ROWS


@pytest.mark.parametrize("has_lease", [True, False])
def test_a_server_that_refuses_every_lookup_is_not_ready(serve, has_lease):
    model, other = export_scaled(1), export_scaled(2, to="other.rwm")
    with contextlib.nullcontext() if has_lease else model.open("r+b"):
        server = serve(model, "--load", "on-demand", "--http", ":0")
    assert fetch(server, "/readyz") == (200, "ok\n")

    subprocess.run(["cp", other, model], check=True)
    status, message = fetch(server, "/readyz")
    assert status == 503 and "written over" in message
    assert fetch(server, "/healthz")[0] == 200
    server.reload()
    assert fetch(server, "/readyz")[0] == 200
