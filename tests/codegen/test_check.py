"""recwire-gen check."""

import pytest
from generator import SCHEMAS, run, write_files

STRICTEST = ["--fail-on", "json", "--fail-on", "additions"]
THROWING = "exception X {} service V { void f() throws (1: X x) }"
MODULE = 'struct S {} (recwire.module = "m", recwire.typename = "%s")'

BREAKING = [
    ("struct S { 1: i32 a }", "struct S { 2: i32 a }", "S.a changed id from 1 to 2"),
    ("struct S { 1: i32 a, 2: i32 b }", "struct S { 2: i32 a, 1: i32 b }", "S.b changed id"),
    ("struct S { i32 a }", "struct S { i32 b, i32 a }", "S.a changed id from -1 to -2"),
    ("struct S { 1: i32 a }", "struct S { 1: i64 a }", "S.a changed type from i32 to i64"),
    ("struct S { 1: i32 a }", "struct S { 1: string b }", "S.b changed type"),
    ("struct S { 1: binary a }", "struct S { 1: string a }", "from binary to string"),
    ("struct S { 1: list<i8> a }", "struct S { 1: set<i8> a }", "from list<i8> to set<i8>"),
    ("typedef map<i8, list<i8>> T", "typedef map<i8, list<i16>> T", "T changed type"),
    ("struct S {}", "struct S { 1: required i32 a }", "S.a is new and required"),
    ("struct S { 1: i32 a }", "struct S { 1: required i32 a }", "S.a became required"),
    ("struct S { 1: required i32 a }", "struct S { 1: optional i32 a }", "no longer required"),
    ("struct S { 1: required i32 a }", "struct S {}", "S.a was removed"),
    ("struct S { 1: i32 a = 1 }", "struct S { 1: i32 a = 2 }", "S.a changed its default"),
    ("struct S { 1: list<i8> a }", "struct S { 1: list<i8> a = [1] }", "changed its default"),
    (
        'struct S { 1: A a = {"b": 1} } struct A { 1: i8 b }',
        "struct S { 1: A a = {} } struct A { 1: i8 b }",
        "S.a changed its default",
    ),
    ("struct S {}", "union S {}", "S changed from struct to union"),
    ("struct S {}", "", "S was removed"),
    ("union U { 1: i32 a, 2: i8 b }", "union U { 1: i32 a }", "U.b was removed"),
    ("enum E { A, B }", "enum E { A }", "E.B was removed"),
    ("enum E { A, B }", "enum E { A, C, B }", "E.B changed value from 1 to 2"),
    (
        "struct S { 1: list<A> a } struct A { 1: i8 x }",
        "struct S { 1: list<B> a } struct B { 1: bool x }",
        "A.x changed type",
    ),
    (MODULE % "old", MODULE % "new", 'no longer has the typename "old"'),
    ("service V { void f() }", "service V {}", "V.f was removed"),
    ("service V { void f() }", "service V { oneway void f() }", "V.f became oneway"),
    ("service V { i32 f() }", "service V { void f() }", "f_result.success was removed"),
    ("service V { void f(1: i8 a) }", "service V { void f(1: i16 a) }", "f_args.a changed type"),
    ("exception X {} service V { void f() }", THROWING, "f_result.x is new"),
]

BREAKING_JSON = [
    ("struct S { 1: i32 a }", "struct S { 1: i32 b }", 'S.b had the key "a"'),
    ("struct S { 1: optional i32 a }", "struct S {}", "S.a was removed"),
    (
        "struct S { 1: A a = {} } struct A { 1: i8 b = 1 }",
        "struct S { 1: A a = {} } struct A {}",
        "A.b was removed",
    ),
    ("enum E { A }", "enum E { B }", "E.A was renamed B"),
    ("enum E { A } struct S { 1: E a }", "enum E { A } struct S { 1: i32 a }", "from E to i32"),
    ("struct S {}", "struct S {} (json.tuple)", "json.tuple"),
    ("struct S { 1: map<i8, i8> a }", "struct S { 1: map<i8, i8> a (json.pairs) }", "json.pairs"),
]

ADDITIONS = [
    ("enum E { A }", "enum E { A, B }", "new.thrift:1:13: addition: E.B is new"),
    (
        "union U { 1: i8 a }",
        "union U { 1: i8 a, 2: i8 b }",
        "new.thrift:1:26: addition: U.b is new",
    ),
]

HARMLESS = [
    ("struct S { 1: i32 a }", "struct S { 3: optional i8 c, 1: optional i32 a, 2: i8 b = 1 }"),
    ("struct S { 1: i32 a }", 'struct S { 1: i32 b (json.name = "a") }'),
    ("struct S { 1: i32 a }", "typedef i32 T struct S { 1: T a = 0 }"),
    ("struct S { 1: A a } struct A { 1: S s }", "struct S { 1: B a } struct B { 1: S s }"),
    ("struct S { 1: i8 a }", "struct T { 1: i8 a } typedef T S"),
    (
        "struct S { 1: A a = {} } struct A {}",
        "struct S { 1: A a = {} } struct A { 1: i8 b = 1 }",
    ),
    ("const i32 C = 1", "const i32 C = 2"),
    ("service V { void f() }", "service B { void f(1: i8 a) } service V extends B { void g() }"),
]


def check(folder, old, new, *options):
    write_files(folder, {"old.thrift": old, "new.thrift": new})
    result = run("check", *options, "old.thrift", "new.thrift", cwd=folder)
    return result.returncode, result.stdout.decode()


@pytest.mark.parametrize(("old", "new", "message"), BREAKING)
def test_a_breaking_change_is_named(tmp_path, old, new, message):
    status, output = check(tmp_path, old, new)
    assert status == 1
    assert any(": breaking: " in line and message in line for line in output.splitlines()), output


@pytest.mark.parametrize(("old", "new", "message"), BREAKING_JSON)
def test_a_change_to_json_alone_fails_only_on_request(tmp_path, old, new, message):
    status, output = check(tmp_path, old, new)
    assert status == 0
    assert ": breaks JSON: " in output and message in output
    assert check(tmp_path, old, new, "--fail-on", "json") == (1, output)
    assert check(tmp_path, old, new, "--fail-on", "additions") == (0, output)


@pytest.mark.parametrize(("old", "new", "message"), ADDITIONS)
def test_an_addition_is_named_and_fails_only_on_request(tmp_path, old, new, message):
    status, output = check(tmp_path, old, new)
    assert status == 0
    assert output.startswith(message) and output.count("\n") == 1
    assert check(tmp_path, old, new, "--fail-on", "json") == (0, output)
    assert check(tmp_path, old, new, "--fail-on", "additions") == (1, output)


@pytest.mark.parametrize(("old", "new"), HARMLESS)
def test_a_harmless_change_passes(tmp_path, old, new):
    assert check(tmp_path, old, new, *STRICTEST) == (0, "")


@pytest.mark.parametrize("schema", SCHEMAS, ids=lambda path: path.stem)
def test_a_schema_is_compatible_with_itself(schema):
    result = run("check", *STRICTEST, schema, schema)
    assert (result.returncode, result.stdout) == (0, b"")


def test_every_change_is_placed_even_in_an_include(tmp_path):
    for version, kind in (("old", "i8"), ("new", "i16")):
        main = f'include "part.thrift"\nstruct S {{ 1: part.P p, 2: {kind} n }}'
        files = {"main.thrift": main, "part.thrift": f"struct P {{ 1: {kind} x }}"}
        write_files(tmp_path / version, files)

    result = run("check", "old/main.thrift", "new/main.thrift", cwd=tmp_path)
    assert result.stdout.decode().splitlines() == [
        "new/main.thrift:2:32: breaking: S.n changed type from i8 to i16",
        "new/part.thrift:1:19: breaking: P.x changed type from i8 to i16",
    ]
    assert result.stderr == "recwire-gen: 2 breaking changes\n"
