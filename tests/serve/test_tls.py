"""Certificates on both sides, with Apache's Python client and with ours."""

import contextlib
import json
import re
import shutil
import socket
import ssl
import struct
import subprocess
from http.client import HTTPSConnection
from pathlib import Path

import pytest
from configs import batch
from harness import PROGRAM, ROOT, call, pooled, refuse, write_json
from serving import (
    PATIENCE,
    PROTOCOLS,
    TRANSPORTS,
    export_scaled,
    frame,
    lookup_frame,
    request_for,
    wait_until,
)
from thrift.transport.TSSLSocket import TSSLSocket
from thrift.transport.TTransport import TTransportException


@pytest.fixture(scope="module")
def authorities(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authorities")
    for name in ("ours", "other"):
        subprocess.run([ROOT / "tests/support/make-certificates.sh", folder / name], check=True)
    return folder


@pytest.fixture(autouse=True)
def certificates(authorities, tmp_path):
    shutil.copytree(authorities, tmp_path, dirs_exist_ok=True)


def flags(name, signer="ours", trusted="ours"):
    files = {"cert": f"{signer}/{name}.pem", "key": f"{signer}/{name}.key"}
    return [f"--tls-{k}={v}" for k, v in (files | {"ca": f"{trusted}/ca.pem"}).items()]


def context_for(signer, trusted="ours"):
    context = ssl.create_default_context(cafile=f"{trusted}/ca.pem")
    if signer is not None:
        context.load_cert_chain(f"{signer}/client.pem", f"{signer}/client.key")
    return context


def apache_client(server, context, protocol="binary", transport="framed"):
    # The context has checked the host, which Apache's own callback cannot do for a number.
    endpoint = TSSLSocket(
        "127.0.0.1", server.port, ssl_context=context, validate_callback=lambda *_: None
    )
    endpoint.setTimeout(1000 * PATIENCE)
    endpoint.open()
    server.cleanup.callback(endpoint.close)
    return server.idl.Client(PROTOCOLS[protocol](TRANSPORTS[transport](endpoint)))


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=str)
def test_apaches_client_is_served_with_a_certificate_and_not_without(serve, idl, version):
    """The reply is larger than a socket's buffer."""
    server = serve(export_scaled(dim=500), *flags("server"))
    contexts = {signer: context_for(signer) for signer in ("ours", "other", None)}
    for context in contexts.values():
        context.maximum_version = version

    for signer in ("other", None):
        with pytest.raises((TTransportException, ssl.SSLError)):
            apache_client(server, contexts[signer]).health()
    with pytest.raises((TTransportException, ConnectionError)):
        server.client().health()
    for protocol, transport, n_bags in [("binary", "framed", 2200), ("compact", "unframed", 1)]:
        client = apache_client(server, contexts["ours"], protocol, transport)
        response = client.lookup(request_for(idl, *[[1, 2] * 50] * n_bags))
        assert response.outputs[0].data == struct.pack("<f", 250) * 500 * n_bags

    with pytest.raises(idl.Refusal):
        client.lookup(request_for(idl, [99]))
    assert (client.counters().lookups, client.counters().tls_failures) == (2, 3)
    server.stop()
    assert [line["client"] for line in server.log if line["event"] == "refused"] == ["/CN=client"]
    assert len([line for line in server.log if line["event"] == "tls_failed"]) == 3


def read_page(server, signer="ours"):
    connection = HTTPSConnection(server.http_address, context=context_for(signer))
    with contextlib.closing(connection):
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()


def test_the_rest_of_a_request_that_is_shed_is_skipped(serve, idl):
    server = serve(export_scaled(), "--max-memory", "8MiB", "--http", ":0", *flags("server"))
    client = apache_client(server, context_for("ours"))
    with context_for("ours").wrap_socket(server.connect(), server_hostname="127.0.0.1") as hog:
        hog.sendall(lookup_frame(idl, [1]) + frame(bytes(6_500_000))[:-1])
        wait_until(lambda: re.search(r"memory_bytes [67]\d{6}", read_page(server)))
        with pytest.raises(idl.Refusal, match="retry"):
            client.lookup(request_for(idl, [1] * 250_000))
        assert client.lookup(request_for(idl, [1])).outputs


def test_our_clients_check_the_server_and_say_what_is_wrong(serve):
    server = serve(export_scaled(), *flags("server"))
    assert pooled("model.rwm", batch(a=[[1, 2]]), "--remote", server.address, *flags("client")) == [
        [5, 5]
    ]

    run = ["run", "model.rwm", "batch.json", "--remote", server.address]
    refuse(*run, *flags("client", trusted="other"), naming=["server's certificate is refused"])
    refuse(*run, *flags("client", signer="other"), naming=["refused us", "unknown ca"])
    refuse(*run, "--tls-ca", "ours/ca.pem", naming=["refused us", "certificate required"])
    refuse(*run, naming=["TLS"])
    refuse(*run[:-1], f"localhost:{server.port}", *flags("client"), naming=["hostname mismatch"])

    generator = PROGRAM.parents[1] / "codegen/recwire-gen"
    method = [ROOT / "idl/lookup.thrift", server.address, "LookupService.counters"]
    counters = subprocess.check_output([generator, "call", *method, *flags("client")])
    assert json.loads(counters)["lookups"] == 1


def test_our_client_is_told_of_a_server_with_no_tls(serve):
    address = serve(export_scaled(), "--idle-timeout", 0.2).address
    path = write_json("batch.json", batch(a=[[1]]))
    refuse("run", "model.rwm", path, "--remote", address, *flags("client"), naming=["TLS"])


def test_the_http_port_needs_a_certificate_too(serve):
    server = serve(export_scaled(), "--http", ":0", *flags("server"))
    assert "recwire_model_info" in read_page(server)
    with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
        read_page(server, signer=None)


def test_a_reload_takes_new_certificates_unless_they_are_bad(serve):
    server = serve(export_scaled(), *flags("server"))
    old = context_for("ours")
    early = apache_client(server, old)
    early.health()

    Path("ours/server.pem").write_text("")
    assert "certificates_kept" in server.reload() and "serving" in server.next_message()
    apache_client(server, old).health()

    shutil.copytree("other", "ours", dirs_exist_ok=True)
    assert "serving" in server.reload()
    apache_client(server, context_for("other", trusted="other")).health()
    early.health()
    with pytest.raises(TTransportException):
        apache_client(server, old).health()


def test_an_expired_certificate_starts_no_server_and_replaces_no_good_one(serve):
    model = export_scaled()
    server = serve(model, *flags("server"))
    sign = "openssl x509 -new -subj /CN=server -key server.key -days -1 -out server.pem"
    subprocess.run(sign.split(), cwd="ours", check=True)

    assert "has expired" in server.reload() and "serving" in server.next_message()
    apache_client(server, context_for("ours")).health()
    refuse("serve", model, "--listen", ":0", *flags("server"), naming=["server.pem has expired"])


def test_files_as_people_save_them(serve):
    """The key is in the certificate's file, after a byte order mark and with Windows' lines."""
    text = Path("ours/server.pem").read_text() + Path("ours/server.key").read_text()
    Path("both.pem").write_text(text, encoding="utf-8-sig", newline="\r\n")
    server = serve(export_scaled(), "--tls-cert", "both.pem", "--tls-ca", "ours/ca.pem")
    apache_client(server, context_for("ours")).health()


def test_a_bad_file_is_named():
    locking = "openssl pkey -in ours/server.key -aes128 -passout pass:word -out locked.key"
    subprocess.run(locking.split(), check=True)
    command = ["serve", export_scaled(), "--listen", ":0", *flags("server")]
    refuse(*command, "--tls-key=missing.key", naming=["missing.key", "No such file"])
    refuse(*command, "--tls-key=locked.key", naming=["locked.key", "passphrase"])
    refuse(*command, "--tls-key=ours/client.key", naming=["client.key is not the key"])
    refuse(*command, "--tls-cert=model.rwm", naming=["model.rwm", "PEM"])
    refuse(*command, "--tls-ca=ours/ca.key", naming=["ca.key", "authority"])
    assert call(*command[:-1]).returncode == call(*command, "--insecure").returncode == 2


@pytest.mark.parametrize("option", ["--listen", "--http"])
def test_beyond_loopback_it_needs_certificates_or_leave(option):
    """The test holds the port, so a server that is let through still never opens it."""
    with socket.create_server(("127.0.0.1", 0)) as holder:
        address = f"0.0.0.0:{holder.getsockname()[1]}"
        command = ["serve", export_scaled(), "--listen", ":0", option, address]
        refuse(*command, naming=[address, "client certificates", "insecure"])
        refuse(*command, "--insecure", naming=[address, "in use"])
        refuse(*command, *flags("server"), naming=[address, "in use"])
