"""The commands in examples/fleet/, with this build's paths and on free loopback ports."""

import configparser
import contextlib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from configs import batch
from harness import PROGRAM, ROOT, pooled, succeed
from revisions import make_delta
from serving import PATIENCE, export_scaled, make_folder, wait_until
from test_fleet import remotes

UNIT = ROOT / "examples/fleet/recwire@.service"
MANIFEST = {
    item["kind"]: item["spec"]
    for item in yaml.safe_load_all((ROOT / "examples/fleet/kubernetes.yaml").read_text())
}
POD = MANIFEST["StatefulSet"]["template"]
(CONTAINER,) = POD["spec"]["containers"]


def from_unit(shard):
    """The command that starts the shard's server, its environment, and its probes."""
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(UNIT.read_text().replace("\\\n", " ").replace("%i", str(shard)))
    start, probe = (shlex.split(unit["Service"][key]) for key in ("ExecStart", "ExecStartPost"))
    return start, {}, [probe]


def from_manifest(shard):
    probes = [CONTAINER[f"{kind}Probe"]["exec"]["command"] for kind in ("liveness", "readiness")]
    return CONTAINER["command"], {"POD": f"recwire-{[3, 1, 5][shard]}"}, probes


def localise(command, http_address="127.0.0.1:0"):
    here = {
        r"/(srv|etc)/recwire\b": ".",
        r"^/usr/local/bin/": "",
        r"0\.0\.0\.0:909[01]": "127.0.0.1:0",
        r"127\.0\.0\.1:9091": http_address,
    }
    for theirs, ours in here.items():
        command = [re.sub(theirs, ours, word) for word in command]
    return command


@contextlib.contextmanager
def running(command, environment, probes):
    environment = environment | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "no_proxy": "*"}
    options = {"env": os.environ | environment, "text": True}
    with subprocess.Popen(localise(command), stdout=subprocess.PIPE, **options) as server:
        try:
            address, http_address = (server.stdout.readline().split()[-1] for _ in range(2))
            for probe in probes:
                subprocess.run(
                    localise(probe, http_address), check=True, timeout=PATIENCE, **options
                )
            yield address
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.mark.parametrize("read", [from_unit, from_manifest])
def test_the_commands_start_a_fleet_that_takes_deltas(read):
    request = "req -x509 -nodes -newkey ed25519 -subj /CN=fleet -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", "tls.key", "-out", "tls.crt"], check=True
    )
    shutil.copy("tls.crt", "ca.crt")
    model = export_scaled()
    succeed("plan", model, "--ranks", 3, "--sharding", "row", "-o", "plan.json")
    succeed("split", model, "--plan", "plan.json", "--compute", "c.rwm", "--remote", "remote.rwm")
    make_folder("deltas")

    with contextlib.ExitStack() as servers:
        options = remotes(*(servers.enter_context(running(*read(shard))) for shard in range(3)))
        options += ["--tls-cert", "tls.crt", "--tls-key", "tls.key", "--tls-ca", "ca.crt"]
        assert pooled("c.rwm", batch(a=[[0, 5, 9]]), *options) == [[17, 17]]
        make_delta(model, export_scaled(2, to="new.rwm"), "deltas/1.rwm")
        wait_until(lambda: pooled("c.rwm", batch(a=[[0, 5, 9]]), *options) == [[34, 34]])


def test_the_manifests_parts_refer_to_each_other():
    labels = POD["metadata"]["labels"]
    assert MANIFEST["Service"]["selector"] == labels
    for kind in ("StatefulSet", "PodDisruptionBudget"):
        assert MANIFEST[kind]["selector"]["matchLabels"] == labels

    listened = {int(port) for port in re.findall(r"0\.0\.0\.0:(\d+)", CONTAINER["command"][-1])}
    assert {port["port"] for port in MANIFEST["Service"]["ports"]} == listened
    assert {port["containerPort"] for port in CONTAINER["ports"]} == listened
    mounts = {mount["name"]: mount["mountPath"] for mount in CONTAINER["volumeMounts"]}
    assert {volume["name"] for volume in POD["spec"]["volumes"]} == set(mounts)
    assert set(re.findall(r"/\w+/recwire", CONTAINER["command"][-1])) == set(mounts.values())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_reads_the_unit():
    Path("recwire@0.service").write_text(
        UNIT.read_text().replace("/usr/local/bin/recwire", str(PROGRAM))
    )
    command = ["systemd-analyze", "verify", "./recwire@0.service"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and "recwire@" not in result.stderr, result.stderr
