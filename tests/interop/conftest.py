"""Runs the peers: programs that each build the same values from their own generated code.

    PEER write FILE...    writes the case that each file is named for
    PEER check FILE...    reads each file, and compares every field with that case

A file's name is CASE.PROTOCOL. A peer prints one line for each: "ok", "differs", or an error.

    ebc, pea                      idl/modules.thrift
    ebc-envelope, pea-envelope    the same, inside idl/envelope.thrift's ModuleEnvelope
    everything                    everything.thrift; no set or map has two entries
    unordered                     the same, with a set and a map of three
    beyond-c-glib                 the same, with what c_glib loses: a NUL, a list of sets, a `&`
    sparse, implicit              its structs whose ids are not declared in rising order
    old, new                      the two releases in evolution.thrift
    old-as-new, new-as-old        what each release makes of the other's bytes; only checked
"""

import compileall
import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(os.environ["RECWIRE_SOURCE_DIR"])
BUILD = Path(os.environ["RECWIRE_BUILD_DIR"])
HERE = "tests/interop"

PROTOCOLS = ["binary", "compact", "apache-json"]
WRITTEN = [
    *["ebc", "pea", "ebc-envelope", "pea-envelope"],
    *["everything", "unordered", "beyond-c-glib", "sparse", "implicit", "old", "new"],
]

# What a peer itself gets wrong.
BEYOND = {"c_glib": "beyond-c-glib", "python-accelerated": "implicit"}

COMMANDS = {
    "recwire": [BUILD / HERE / "peer-recwire"],
    "c_glib": [BUILD / HERE / "peer-c-glib"],
    "cpp": [BUILD / HERE / "peer-cpp"],
    "java": ["java", "-XX:TieredStopAtLevel=1", "-jar", BUILD / HERE / "peer.jar"],
    "python": [sys.executable, SOURCE / HERE / "peer.py"],
    "python-accelerated": [sys.executable, SOURCE / HERE / "peer.py", "--accelerated"],
}
APACHE = [name for name in COMMANDS if name != "recwire"]


def run(*command, stdin=None, env=None):
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def transcode(action, idl, type_name, protocol, data):
    """Runs `recwire-gen encode` or `decode`."""
    options = ["--type", type_name, "--protocol", protocol]
    return run(BUILD / "codegen/recwire-gen", action, SOURCE / idl, *options, stdin=data)


def cases_of(peer):
    return [case for case in WRITTEN if case != BEYOND.get(peer)]


def protocols_of(peer):
    return PROTOCOLS[:2] if peer in ("c_glib", "python-accelerated") else PROTOCOLS


class Peers:
    def __init__(self, new_folder, env):
        self.new_folder = new_folder
        self.env = env
        self.written_by = functools.cache(self.write)

    def run(self, peer, command, paths):
        lines = run(*COMMANDS[peer], command, *paths, env=self.env).decode().splitlines()
        assert len(lines) == len(paths)
        return lines

    def write(self, peer):
        """The bytes of each of the peer's cases, by (case, protocol)."""
        folder = self.new_folder()
        paths = {(c, p): folder / f"{c}.{p}" for c in cases_of(peer) for p in protocols_of(peer)}
        assert self.run(peer, "write", paths.values()) == ["ok"] * len(paths)
        return {key: path.read_bytes() for key, path in paths.items()}

    def check(self, peer, inputs):
        """The peer's verdict on each input, whose key starts with its case and protocol."""
        folder = self.new_folder()
        paths = [folder / str(i) / f"{key[0]}.{key[1]}" for i, key in enumerate(inputs)]
        for path, data in zip(paths, inputs.values(), strict=True):
            path.parent.mkdir()
            path.write_bytes(data)
        return dict(zip(inputs, self.run(peer, "check", paths), strict=True))


@pytest.fixture(scope="session")
def apache_python(tmp_path_factory):
    """An environment in which Python finds Apache's code for each schema."""
    folder = tmp_path_factory.mktemp("python")
    schemas = ["idl/modules", "idl/manifest", f"{HERE}/vault", f"{HERE}/evolution"]
    for schema in schemas:
        run("thrift", "-r", "--gen", "py", "-out", folder, SOURCE / f"{schema}.thrift")
    assert compileall.compile_dir(folder, quiet=1)  # once, not in each run of a peer
    return {**os.environ, "PYTHONPATH": str(folder)}


@pytest.fixture(scope="session")
def peers(tmp_path_factory, apache_python):
    return Peers(lambda: tmp_path_factory.mktemp("files"), apache_python)
