"""`-Dwire_only=true` builds and installs with no library but GLib and cJSON."""

import json
import shutil
from pathlib import Path

from installations import ROOT, Installation, builder_environment, code_blocks, shell

PARTS = ["meson.build", "meson_options.txt", "tools/symbols.map.in", "docs/man", "include"]
PARTS += ["codegen", "runtime/wire", "runtime/program", "runtime/rpc"]

PROGRAM = """
#include "a.rw.h"
int main (void) { return !point_encode (&(Point){ 1 }, RW_PROTOCOL_COMPACT, NULL); }
"""


def run_in_parts(script, scratch, packages):
    """With only the sources of those parts, and with no other package for pkg-config to find."""
    source, visible = scratch / "source", scratch / "pkgconfig"
    for part in PARTS:
        (source / part).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / part).is_dir() else shutil.copy)(ROOT / part, source / part)
    visible.mkdir()
    for package in ["glib-2.0", "libpcre2-8", "libcjson", *packages]:
        shutil.copy(shell(f"pkg-config --path {package}", source, None).strip(), visible)

    limits = {"HOME": str(scratch), "PKG_CONFIG_LIBDIR": str(visible)}
    output = shell(script, source, builder_environment(scratch) | limits)
    shutil.rmtree(source)
    return output


def test_it_installs_and_generates_a_program(tmp_path):
    (command,) = (each for each in code_blocks(ROOT / "docs/installing.md") if "wire_only" in each)
    run_in_parts(command, tmp_path, [])
    installed = Installation.at(tmp_path / ".local", None, tmp_path)
    assert installed.packages == ["recwire-wire"]
    assert [path.name for path in (installed.prefix / "bin").iterdir()] == ["recwire-gen"]

    (tmp_path / "a.thrift").write_text("struct Point { 1: i32 x }")
    (tmp_path / "main.c").write_text(PROGRAM)
    script = """
        recwire-gen c a.thrift -o .
        cc main.c a.rw.c $(pkg-config --cflags --libs recwire-wire)
        ./a.out
    """
    shell(script, tmp_path, installed.environment)


def test_it_adds_the_client_and_server_if_it_can(tmp_path):
    script = "meson setup out -Dwire_only=true >&2 && meson introspect out --installed"
    packages = ["zlib", "libevent_core", "openssl", "libssl", "libcrypto"]
    paths = json.loads(run_in_parts(script, tmp_path, packages)).values()
    assert {"librecwire-rpc.so", "recwire-rpc.pc", "rpc.h", "rw-rpc.h"} <= {
        Path(path).name for path in paths
    }
