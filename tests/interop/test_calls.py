"""recwire and Apache's libraries call one another, over each protocol and transport, on loopback.

    PEER serve WAY...              prints a port for each way, and serves until its input ends
    PEER call FILE (WAY PORT)...   calls each method in each way, and prints "ok"

A peer prints an error in place of either. A WAY is PROTOCOL/TRANSPORT, with /zlib after it if it is
compressed. vault.thrift is the service, and FILE holds a Sample for it in the binary protocol.
The table in docs/interop.md says which ways must work, and which cannot.
"""

import base64
import contextlib
import json
import math
import random
import re
import struct
import subprocess
import sys

import pytest
from conftest import BUILD, HERE, PROTOCOLS, SOURCE, run, transcode

IDL = f"{HERE}/vault.thrift"
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
COMMANDS = {
    "recwire": [BUILD / HERE / "vault-recwire"],
    "C++": [BUILD / HERE / "vault-cpp"],
    "Python": [sys.executable, SOURCE / HERE / "vault_peer.py"],
    "Java": [*JAVA, "-cp", BUILD / HERE / "peer.jar", "VaultPeer"],
}
APACHE = ["C++", "Python", "Java"]
TRANSPORTS = [t + z for z in ["", "/zlib"] for t in ["unframed", "framed", "header", "http"]]
WAYS = [f"{protocol}/{transport}" for transport in TRANSPORTS for protocol in PROTOCOLS]

# What the peers say for each note under the table.
NOTES = {
    "1": r"Unknown protocol requested|KeyError\('apache-json'\)",
    "2": r"no header transport",
    "3": r"the zlib transform is unsafe",
    "4": r"(THttpServer|TServlet) takes no transport",
    "5": r"while decompressing data",
}


def encode_base64(data):
    return base64.b64encode(data).decode()


@pytest.fixture(scope="module")
def sample(peers):
    """Each kind of value, in the JSON that recwire-gen prints."""
    every = peers.written_by("recwire")["unordered", "binary"]
    text = transcode("decode", IDL, "everything.Everything", "binary", every)
    large = random.Random(1).randbytes(35_000).hex().encode()  # past any layer's buffer
    return {
        "every": json.loads(text),
        "reals": [math.inf, -math.inf, 1 / 3, 1e22],
        "integers": [str(-(2**63)), str(2**53 + 1)],
        # None needs a \u escape, which Python may misread under zlib.
        "texts": ["", '\n"\\/]}\x7f', "é\u2028😀"],
        "blobs": ["/w==", "//8=", "////", encode_base64(large)],
        "by_tiny": [[-128, True]],
        "by_blob": [["/w==", -math.inf]],
        "by_struct": [[{"number": 1}, {"number": -1}], [{"number": 2}, {"number": -2}]],
        "by_list": [[[], "none"], [[1, 2], "two"]],
        "by_set": [[["a"], 1]],
        "by_map": [[[[1, True]], 2]],
    }


@pytest.fixture(scope="module")
def servers(apache_python):
    """For each peer and way, the port or the error."""
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started = {
            peer: stack.enter_context(
                subprocess.Popen([*command, "serve", *WAYS], env=apache_python, **pipes)
            )
            for peer, command in COMMANDS.items()
        }
        yield {
            peer: {way: process.stdout.readline().strip() for way in WAYS}
            for peer, process in started.items()
        }
    assert {process.returncode for process in started.values()} == {0}


@pytest.fixture(scope="module")
def call(servers, sample, apache_python, tmp_path_factory):
    path = tmp_path_factory.mktemp("calls") / "sample"
    path.write_bytes(transcode("encode", IDL, "Sample", "binary", json.dumps(sample).encode()))

    def call_in_each_way(client, server):
        ports = {way: port for way, port in servers[server].items() if port.isdigit()}
        words = [word for pair in ports.items() for word in pair]
        lines = run(*COMMANDS[client], "call", path, *words, env=apache_python).decode()
        return servers[server] | dict(zip(ports, lines.splitlines(), strict=True))

    return call_in_each_way


def read_table():
    """The manual's cell for each transport and column, such as "B C J" or "B C (1)"."""
    page = (SOURCE / "docs/interop.md").read_text(encoding="utf-8")
    table = re.search(r"^\| Transport \|.*?\n\n", page, re.DOTALL | re.MULTILINE).group()
    heads, _, *rows = [re.split(r" *\| *", line)[1:-1] for line in table.strip().splitlines()]
    assert re.findall(r"^(\d)\. ", page, re.MULTILINE) == list(NOTES)
    return {row[0].replace(" + ", "/"): dict(zip(heads, row, strict=True)) for row in rows}


def summarise(verdicts, transport):
    """The cell that the verdicts make. One that no note explains stands for itself."""
    letters, notes = [], set()
    for letter, protocol in zip("BCJ", PROTOCOLS, strict=True):
        verdict = verdicts[f"{protocol}/{transport}"]
        if verdict == "ok":
            letters.append(letter)
        else:
            notes.add(next((n for n in NOTES if re.search(NOTES[n], verdict)), verdict))
    return " ".join(letters + [f"({note})" for note in sorted(notes)])


@pytest.mark.parametrize("peer", APACHE)
@pytest.mark.parametrize("role", ["client", "server"])
def test_the_table_in_the_manual_is_what_happens(call, peer, role):
    verdicts = call(peer, "recwire") if role == "client" else call("recwire", peer)
    assert {transport: summarise(verdicts, transport) for transport in TRANSPORTS} == {
        transport: row[f"{peer} {role}"] for transport, row in read_table().items()
    }


def random_sample(sample, seed):
    """The sample, with scalars that text is apt to alter."""
    rng = random.Random(seed)
    reals = [x for x in struct.unpack("2000d", rng.randbytes(16_000)) if not math.isnan(x)]
    reals += [math.nan, math.inf, -math.inf, -0.0, 5e-324, sys.float_info.max, 1e16, 2.0**63]
    planes = [range(1, 0x80), range(0x80, 0xD800), range(0xE000, 0x110000)]
    return sample | {
        "reals": reals,
        "integers": [rng.randrange(-(2**bits), 2**bits) for bits in range(64) for _ in range(8)],
        "texts": [
            "".join(chr(rng.choice(rng.choice(planes))) for _ in range(n)) for n in range(60)
        ],
        "blobs": [encode_base64(rng.randbytes(n)) for n in range(60)],
    }


def canonical(sample):
    """The same for equal samples, and different for two doubles that differ in any bit."""
    text = transcode("encode", IDL, "Sample", "binary", json.dumps(sample).encode())
    value = json.loads(transcode("decode", IDL, "Sample", "binary", text))
    value["every"]["containers"]["words"].sort()
    maps = {name: sorted(value[name], key=repr) for name in value if name.startswith("by_")}
    return json.dumps(value | maps, sort_keys=True, indent=0).splitlines()


def call_once(ports, protocol, method, arguments):
    address = f"127.0.0.1:{ports[f'{protocol}/framed']}"
    command = [BUILD / "codegen/recwire-gen", "call", SOURCE / IDL, address, f"Vault.{method}"]
    return run(*command, "--protocol", protocol, stdin=json.dumps(arguments).encode())


@pytest.mark.parametrize("peer", APACHE)
@pytest.mark.parametrize(("there", "back"), [("apache-json", "binary"), ("binary", "apache-json")])
def test_json_alters_no_value_in_either_direction(servers, sample, peer, there, back):
    """JSON is used one way only, so that two mistakes cannot cancel."""
    sent = random_sample(sample, peer + there)
    call_once(servers[peer], there, "keep", {"sample": sent})
    assert canonical(json.loads(call_once(servers[peer], back, "take", {}))) == canonical(sent)
