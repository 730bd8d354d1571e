"""The sources keep to the order of the folders in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
FOLDERS = re.findall(r"^\| `([\w/]+)/` \|", PAGE.partition("## Folders")[2], re.MULTILINE)
PUBLIC, IDL = "include/recwire", "idl"

# Those that may use less than all that is above them.
USES_ONLY = {
    PUBLIC: {IDL},
    "kernels": set(),
    "runtime/rpc": {PUBLIC, "runtime/wire"},
    "runtime/bridge": {PUBLIC, "runtime/wire"},
    "runtime/onnx": {PUBLIC, IDL},
    "cli": {PUBLIC, IDL, "runtime/program"},
    "python": {PUBLIC, IDL},
    "examples": {PUBLIC, IDL},
}
UNORDERED = ("tests", "bench", "docs")


def folder_of(path):
    return next((folder for folder in FOLDERS if path.is_relative_to(ROOT / folder)), None)


def read_code(path):
    """Without its comments."""
    return re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def find_sources():
    tops = {folder.split("/")[0] for folder in FOLDERS}
    paths = [path for top in sorted(tops) for path in sorted((ROOT / top).rglob("*"))]
    return {p: read_code(p) for p in paths if p.suffix in (".c", ".cc", ".cu", ".cuh", ".h")}


SOURCES = find_sources()
DEFINERS = {
    name: path
    for path, code in SOURCES.items()
    for name in re.findall(r"^(?!static|RW_INLINE)\w.*\n(rw_\w+) \(", code, re.MULTILINE)
}


def folders_included(path):
    for name in re.findall(r'^#\s*include [<"](.+)[>"]', SOURCES[path], re.MULTILINE):
        places = [(base / name).resolve() for base in (path.parent, ROOT, ROOT / "include")]
        found = [place for place in places if place.is_file() and place.is_relative_to(ROOT)]
        if found:
            yield name, folder_of(found[0])
        elif name.endswith(".rw.h") and (ROOT / IDL / name.replace(".rw.h", ".thrift")).exists():
            yield name, IDL


def sources_in(folder):
    return [path for path in SOURCES if folder_of(path) == folder]


def above(folder):
    return set(FOLDERS[: FOLDERS.index(folder)])


def test_every_folder_with_c_in_it_is_listed():
    assert all((ROOT / folder).is_dir() for folder in FOLDERS)
    assert not [path for path in SOURCES if folder_of(path) is None]
    built = re.findall(r"subdir\('(\w+)", (ROOT / "meson.build").read_text(encoding="utf-8"))
    assert set(built) <= {folder.split("/")[0] for folder in FOLDERS} | set(UNORDERED)


@pytest.mark.parametrize("folder", FOLDERS)
def test_includes_point_upwards(folder):
    allowed = USES_ONLY.get(folder, above(folder)) | {folder}
    assert not [
        f"{path.name} includes {name}"
        for path in sources_in(folder)
        for name, home in folders_included(path)
        if home not in allowed
    ]


@pytest.mark.parametrize("folder", FOLDERS[1:])
def test_calls_point_upwards(folder):
    """A public header would otherwise be a way round the order."""
    assert "rw_encode" in DEFINERS
    assert not [
        f"{path.name} uses {name}"
        for path in sources_in(folder)
        for name in sorted(
            set(re.findall(r"\brw_\w+", re.sub(r'"(\\.|[^"\\\n])*"', "", SOURCES[path])))
        )
        if name in DEFINERS and folder_of(DEFINERS[name]) not in above(folder) | {folder}
    ]


def test_kernels_use_no_glib_and_do_not_allocate():
    unwanted = r"<glib|<gio|\bg_\w+ \(|\b(?:m|c|re|aligned_)alloc \(|memalign \("
    assert sources_in("kernels")
    assert not [path.name for path in sources_in("kernels") if re.search(unwanted, SOURCES[path])]
