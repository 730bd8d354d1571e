"""Generated code is clean C11, and its headers are clean C++."""

import re

import pytest
from generator import PROJECT_IDL, SCHEMAS, compile_strictly, generate, write_files

AWKWARD = {
    "bare.thrift": """
        // With no prefix, these meet the C library's names and GLib's.
        struct FILE { 1: i32 EOF, 2: i32 stdin, 3: optional i32 SIGINT, 4: i32 st_mtime }
        struct GError { 1: FILE FILE, 2: list<FILE> FILEList }
        struct PthreadMutex {}
        struct Bool { 1: i32 _, 2: i32 __LINE__ }
        struct _1 {}
        struct G {}
        enum Int { MAX, MIN }
        const i32 EOF = 1
        const list<G> MAX = [{}]
        const bool errno = true
        typedef string uuid
        struct Old { 1: uuid uuid = "any text" }
    """,
    "library.thrift": """
        namespace c rw
        struct String { 1: list<String> many, 2: list<string> plain }
        struct Arena {}
        enum Kind { BOOL, LIST }
        service Service { void dispatch() }
    """,
    "long.thrift": f'const string TEXT = "{"é" * 3000}"\nconst binary DATA = "{"x" * 5000}"',
    "blank.thrift": "",
    "docs.json": r'{"doc": "*/ int x; /* ??/\n\\\n/ \u202e \r", "enums": [{"name": "E"}]}',
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Sets of generated files; those of one set can be included together."""
    inputs = tmp_path_factory.mktemp("inputs")
    write_files(inputs, AWKWARD)
    folders = []
    for schemas in (SCHEMAS, PROJECT_IDL, [inputs / name for name in AWKWARD]):
        folders.append(tmp_path_factory.mktemp("generated"))
        generate(schemas, folders[-1])
    return folders


@pytest.mark.parametrize(
    "compiler", ["gcc -std=c11 -O2", "gcc -std=gnu2x -D_GNU_SOURCE", "clang -std=c11"]
)
def test_sources_compile_without_a_warning(folders, compiler):
    for folder in folders:
        result = compile_strictly(compiler, folder, sorted(folder.glob("*.rw.c")))
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("compiler", ["g++ -std=c++11", "g++ -std=c++20", "clang++ -std=c++17"])
def test_headers_compile_together_as_cpp(folders, compiler):
    for folder in folders:
        includes = "".join(f'#include "{header.name}"\n' for header in folder.glob("*.rw.h"))
        write_files(folder, {"all.cc": includes})
        result = compile_strictly(compiler, folder, ["all.cc"])
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "template", ["optional i8 {}", "const i8 {} = 1", 'const string {} = ""', "typedef i8 {}"]
)
def test_no_word_of_the_headers_is_in_the_way(tmp_path, template):
    """After a header gains a name, this fails until codegen/rw-c-spelling.c knows it."""
    write_files(tmp_path, {"words.c": "#include <recwire/wire.h>\n#include <recwire/rw-writer.h>"})
    text = compile_strictly("gcc -D_GNU_SOURCE -E -P -dD", tmp_path, ["words.c"]).stdout
    words = set(re.findall(r"\b[A-Za-z_]\w*", text))
    assert {"EINTR", "GBytes", "RwArena"} <= words
    words -= {"void", "bool", "byte", "double", "string", "binary", "list", "set", "map"}

    idl = "\n".join(template.format(word) for word in sorted(words))
    idl = f"struct Zz {{ {idl} }}" if template.startswith("optional") else idl
    write_files(tmp_path, {"a.thrift": f'namespace c none (c.prefix = "") {idl}'})
    generate([tmp_path / "a.thrift"], tmp_path / "out", "--qualify")
    result = compile_strictly("gcc -D_GNU_SOURCE -fsyntax-only", tmp_path / "out", ["a.rw.c"])
    assert result.returncode == 0, result.stderr[:2000]


def test_code_for_another_library_version_does_not_compile(tmp_path):
    generate(SCHEMAS[:1], tmp_path)
    later_library = """
        #include <recwire/wire.h>
        #undef RW_GENERATED_CODE_OLDEST_VERSION
        #define RW_GENERATED_CODE_OLDEST_VERSION 1000
        #include "common.rw.h"
    """
    write_files(tmp_path, {"user.c": later_library})
    assert "run recwire-gen again" in compile_strictly("gcc", tmp_path, ["user.c"]).stderr


def test_the_retired_c_spare_changes_nothing(tmp_path):
    plain = "struct S { 1: optional i32 spare }"
    write_files(tmp_path, {"plain/s.thrift": plain, "old/s.thrift": plain + ' (c.spare = "6")'})
    expected = generate([tmp_path / "plain/s.thrift"], tmp_path / "expected")
    assert generate([tmp_path / "old/s.thrift"], tmp_path / "made") == expected


def test_options_for_other_generators_change_nothing(tmp_path):
    plain = "struct S { 1: list<i8> a, 2: i8 b }"
    adorned = """cpp_include "<deque>"
        struct S xsd_all {
          1: list<i8> cpp_type "deque" a xsd_optional xsd_nillable xsd_attrs { 1: S s = {} },
          2: i8 b
        }"""
    write_files(tmp_path, {"plain/s.thrift": plain, "adorned/s.thrift": adorned})
    expected = generate([tmp_path / "plain/s.thrift"], tmp_path / "expected")
    assert generate([tmp_path / "adorned/s.thrift"], tmp_path / "made") == expected
