"""The check of ./dev abi, which runs this, on edited copies of the installed headers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tools.abi.__main__ import check_headers, gather
from tools.abi.baseline import find_breaks
from tools.abi.exports import Export, read_exports
from tools.abi.probe import describe

BUILD = Path(os.environ["RECWIRE_BUILD_DIR"])
IDL = Path(__file__).parents[2] / "idl"
LIBRARY = Export("librecwire.so.1", "RECWIRE_1.0")
GET_ID = "RW_AVAILABLE_IN_1_0\nconst char *rw_model_get_id (const RwModel *self);"
NEW_FUNCTION = "RW_AVAILABLE_IN_1_0\nvoid rw_new (void);"
CLEANUP = "G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModel, rw_model_unref)"
MORE = r"insertion:\s+'\w+ more'"
LAST_FIELD = '9: Pooling pooling = Pooling.SUM\n} (c.spare = "12")'


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    headers = tmp_path_factory.mktemp("release") / "recwire"
    exports = gather(BUILD, headers)
    return headers, exports, describe(headers, exports)


@pytest.fixture
def edit(release, tmp_path):
    """Returns the headers with one change, to a header or to the IDL of one."""

    def edit(name, old, new):
        headers = shutil.copytree(release[0], tmp_path / "recwire")
        is_idl = name.endswith(".thrift")
        path = Path(shutil.copy(IDL / name, tmp_path)) if is_idl else headers / name
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))
        if is_idl:
            options = ["-o", headers, "--export-macro", "RW_AVAILABLE_IN_1_0"]
            subprocess.run([BUILD / "codegen/recwire-gen", "c", path, *options], check=True)
        return headers

    return edit


def add_field(field, n_spare):
    return (
        "modules.thrift",
        LAST_FIELD,
        f'9: Pooling pooling 10: {field} }} (c.spare = "{n_spare}")',
    )


def append(header, struct, member):
    return header, f"}} {struct};", f"  {member}\n}} {struct};"


# Each edit, and what the report must say of it.
BREAKS = {
    "function removed": ("rw-model.h", GET_ID, "", r"\[D\].*rw_model_get_id"),
    "argument changed": ("rw-arena.h", "gsize count", "guint count", "parameter 2 of type"),
    "const lost": ("rw-model.h", "get_id (const ", "get_id (", r"\[C\].*rw_model_get_id"),
    "struct reordered": (
        "rw-archive.h",
        "largest_error, mean_error",
        "mean_error, largest_error",
        "offset changed",
    ),
    "member renamed": ("rw-context.h", "guint n_threads;", "guint threads;", "::n_threads"),
    "enum renumbered": ("rw-context.h", "ROW0 = 2", "ROW0 = 3", "ROW0' from value '2' to '3'"),
    "error code renumbered": ("rw-error.h", "TIMEOUT = 14", "TIMEOUT = 15", "'14' to '15'"),
    "macro removed": ("rw-context.h", "#define RW_MAX_THREADS 256", "", r"\[D\].*RW_MAX_THREADS"),
    "inline function renamed": ("rw-descriptor.h", "rw_string (", "rw_text (", r"\[D\].*rw_string"),
    "include lost": ("recwire.h", '#include "rw-permute.h"', "", r"\[D\].*includes_rw_permute_h"),
    "g_autoptr lost": ("rw-model.h", CLEANUP, "", r"\[D\].*cleanup_RwModel"),
    "constant changed": ("rw-device.h", "ANY_ID (-1)", "ANY_ID (-2)", "ANY_ID' from value"),
    "option in the middle": ("rw-context.h", "guint n_threads;", "gsize more, n_threads;", MORE),
    "option in tail padding": (*append("rw-archive.h", "RwOpenOptions", "int more;"), MORE),
    "fixed struct longer": (*append("rw-shard.h", "RwExpectedIds", "gsize more;"), MORE),
    "serializer longer": ("rw-serializer.h", "spare[4];", "more, spare[4];", "size changed"),
    "field takes no spare word": (*add_field("optional i64 more", 12), "size changed"),
    "field is not optional": (*add_field("i64 more", 11), MORE),
}

GROWTH = {
    "function added": ("rw-model.h", GET_ID, GET_ID + "\n" + NEW_FUNCTION),
    "enum value added": ("rw-error.h", "TIMEOUT = 14,", "TIMEOUT = 14, RW_ERROR_MORE = 15,"),
    "limit raised": ("rw-context.h", "THREADS 256", "THREADS 512"),
    "option added": append("rw-archive.h", "RwOpenOptions", "gsize more;"),
    "report longer": append("rw-archive.h", "RwTableReport", "gsize more;"),
    "spare pointer used": ("rw-serializer.h", "spare[4];", "more, spare[3];"),
    "optional field": add_field("optional string more", 10),
    "optional struct": add_field("optional PwConfig more", 11),
}


@pytest.mark.parametrize("case", BREAKS)
def test_a_break_is_named(release, edit, case):
    _, exports, baseline = release
    *change, pattern = BREAKS[case]
    assert re.search(pattern, find_breaks(baseline, describe(edit(*change), exports)))


@pytest.mark.parametrize("case", GROWTH)
def test_growth_passes(release, edit, case):
    _, exports, baseline = release
    assert find_breaks(baseline, describe(edit(*GROWTH[case]), exports | {"rw_new": LIBRARY})) == ""


def test_a_function_may_not_move_to_another_library(release):
    headers, exports, baseline = release
    assert "rw_decode" in find_breaks(baseline, describe(headers, exports | {"rw_decode": LIBRARY}))


@pytest.mark.parametrize("name", ["_RwModel", "_RwArena", "_GError"])
def test_private_and_foreign_structs_have_no_layout(release, name):
    (struct,) = release[2].findall(f".//class-decl[@name='{name}']")
    assert len(struct) == 0
    assert "size-in-bits" not in struct.attrib


def test_a_leaked_symbol_is_named(release, tmp_path):
    headers, exports, _ = release
    library = tmp_path / "libleaky.so"
    command = ["gcc", "-shared", "-Wl,-soname,libleaky.so", "-o", library, "-xc", "-"]
    subprocess.run(command, input=b"int leak;", check=True)
    (fault,) = check_headers(headers, exports | read_exports([library]))
    assert fault == "libleaky.so exports leak, which no installed header declares"


@pytest.mark.parametrize(
    ("declaration", "fault"),
    [
        (f"{GET_ID}\n{NEW_FUNCTION}", "rw_new is declared, but no library exports it"),
        (f"{GET_ID}\nvoid rw_new (void);", "rw_new has no RW_AVAILABLE_IN_* macro"),
        (GET_ID.replace("1_0", "1_1"), "'RECWIRE_1.0', not RECWIRE_1.1"),
        (f"\n{GET_ID}", "rw_model_get_id has no comment"),
        (f"{GET_ID}\n/* New. */\ntypedef struct _RwNew RwNew;", "RwNew does not say which threads"),
    ],
)
def test_a_fault_in_a_header_is_named(release, edit, declaration, fault):
    (found,) = check_headers(edit("rw-model.h", GET_ID, declaration), release[1])
    assert fault in found
