"""Bad IDL gets a placed, clear error, and no output."""

import random
import re

import pytest
from generator import HERE, compile_strictly, run, succeed, write_files

# Each error is expected just after the §.
THRIFT_ERRORS = [
    ("§strcut S {}", "expected a definition, found 'strcut'; did you mean 'struct'?"),
    ("struct S { 1 §i32 a }", "expected ':', found 'i32'"),
    ("struct S { 1: i32 a§", "expected '}', but the file ends"),
    ("struct S { 1: i32 a\n§struct T {}", "expected '}', found 'struct'"),
    ("struct S { 1: i8 a xsd_attrs { 1: i8 b§", "expected '}', but the file ends"),
    ("struct S { 1: map<i32 §i32> a }", "expected ','"),
    ('const string S = §"abc', "does not end"),
    ('const string S = "a§\\q"', "bad escape"),
    ('const string S = "§\\ud800"', "bad escape"),
    ("const string S = §“a”", "(U+201C); strings take straight quotes"),
    ("struct S { 1: §optinal i32 a }", "did you mean 'optional'?"),
    ("struct S { 1: §Required list<i8> a }", "did you mean 'required'?"),
    ("const bool C = §True", "did you mean 'true'?"),
    ("§/* open", "comment never ends"),
    ("const i32 C = §12abc", "not a number"),
    ("struct Table {} struct S { 1: §Tabel t }", "unknown type 'Tabel'; did you mean 'Table'?"),
    ("/* é */ struct S { 1: §strng s }", "did you mean 'string'?"),
    ("struct S { 1: §float f }", "did you mean 'double'?"),
    ('include "other.thrift"\nstruct S { 1: §Other o }', "did you mean 'other.Other'?"),
    ("const i32 C = 1 struct S { 1: §C c }", "'C' is a const, not a type"),
    ("struct S {} enum §S {}", "'S' is declared twice"),
    ("struct S { 1: i32 a, 2: i8 §a }", "'a' is declared twice"),
    ("struct §a.b {}", "is not a name"),
    ("struct §i32 {}", "is a built-in type"),
    ("struct S { 1: i32 a, 1: i32 §b }", "'b' has id 1, which 'a' already has"),
    ("struct S { 40000: i32 §a }", "id 40000 is out of range"),
    ("typedef B §A typedef list<A> B", "cycle"),
    ("const i32 A = B const i32 B = §A", "cycle"),
    ("service A extends §A {}", "cycle"),
    ('include §"bad.thrift"', "includes form a cycle: bad -> bad"),
    ("const i8 C = §300", "300 is out of range for i8 (-128 to 127)"),
    ("const i8 C = §256", "out of range for i8"),
    ("const i8 C = §-129", "out of range for i8"),
    ("const list<i8> C = §{1: 2}", "expected a value of type list<i8>, found a map"),
    ("const list<i8> C = §7", "found an integer"),
    ("const list<i8> ALL = [1] const list<i8> C = §ALLL", "did you mean 'ALL'?"),
    ("enum E { A } enum F { B } const E C = §F.B", "E has no member 'B'"),
    ("const i8 C = 1 const i8 §C = 1", "'C' is declared twice"),
    ("exception X {} service V { oneway void §f() throws (1: X x) }", "cannot throw"),
    ('struct S {} (§recwire.modul = "m")', "did you mean 'recwire.module'?"),
    ("const i64 C = §9223372036854775808", "out of range for i64"),
    ("const double C = §1e999", "does not fit a double"),
    ("const i32 C = §1.5", "expected a value of type i32, found a floating-point number"),
    ('const list<i32> C = [1, §"2"]', "expected a value of type i32, found a string"),
    ('const string C = §"\\xff"', "must be UTF-8"),
    ('const uuid C = §"0011"', "expected a uuid"),
    ("enum E { A = 2147483647, §B }", "out of range for an enum"),
    ("enum E { ALPHA } const E C = §E.ALPA", "E has no member 'ALPA'; did you mean 'ALPHA'?"),
    ("enum E { A } const E C = §3", "E has no member with the value 3"),
    ("const i32 LIMIT = 1 const i32 C = §LIMT", "did you mean 'LIMIT'?"),
    ('struct S { 1: i32 size } const S C = {§"sise": 1}', "did you mean 'size'?"),
    ('union U { 1: i8 a, 2: i8 b } const U C = §{"a": 1, "b": 2}', "only one member"),
    ("union U { 1: i8 a = 1, 2: i8 §b = 2 }", "only one member"),
    ("struct S { 1: optional S next = §{} }", "nests more than"),
    ("struct S {} service V { void f() throws (1: §S s) }", "only an exception can be thrown"),
    ("service Base {} service V extends §Bsae {}", "did you mean 'Base'?"),
    ("service B { void f() } service V extends B { void §f() }", "already a function of 'B'"),
    ("struct S { 1: optional i8 a (§c.set_if_true) }", "an optional field that is a bool"),
    ('struct S { 1: i8 a (json.name = "b"), 2: i8 §b }', 'would both be "b" in JSON'),
    ('struct §S {} (recwire.module = "m")', "needs both"),
    ('struct S {} (§recwire.module = "a b", recwire.typename = "t")', "needs a C identifier"),
    ("struct foo_bar {} struct §FooBar {}", "would be called FooBar in C; use --qualify"),
    ("struct VInvoke {} service V { void §init() }", "would be called v_invoke_init"),
    ("enum A { B_C } enum A_B { §C }", "two things would be called A_B_C in C"),
    ('include "other.thrift" struct §Other {}', "two things would be called Other in C"),
]

# Apache's compiler takes all of these.
WARNINGS = [
    ('const map<string, i8> C = {"a": 1, "b": 2, §"a": 1}', "this key is given twice"),
    ("enum E { A = 1 } const map<E, i8> C = {E.A: 1, §1: 2}", "this key is given twice"),
    ("const map<double, i8> C = {0: 1, §-0.0: 2}", "this key is given twice"),
    ('struct S { 1: i8 a } const S C = {"a": 1, §"a": 2}', "'a' is given twice"),
    ("const bool C = §2 const bool D = C", "out of range for bool, and is taken as 1"),
    ("const i8 C = §0xff", "255 is out of range for i8, and is taken as -1"),
    ("const set<i8> C = §null", "taken as an empty set"),
    ("enum E { A } enum F { A } const E C = §F.A", "'F.A' is taken as odd.E.A"),
    ("service V { oneway §i32 f() }", "returns nothing"),
    ("exception X {} service V { void f() throws (1: X x = §{}) }", "is ignored"),
    ('include §"missing.thrift"', "cannot find 'missing.thrift'"),
    ('struct S { 1: i8 a (§jsn.name = "b") }', "did you mean 'json.name'?"),
    ('namespace c S (§c.prefx = "s")', "did you mean 'c.prefix'?"),
    ("struct S { 1: optional i8 a (§json.nul) }", "did you mean 'json.null'?"),
    ("struct S { 1: i8 a (§json.null) }", "json.null belongs on an optional field"),
    ("struct S { 1: i8 a (§json.pairs) }", "belongs on a field that is a map"),
    ("typedef string (§json.embedded) T", "belongs on the type binary"),
    ("enum E {} (§json.tuple)", "belongs on a struct"),
    ('struct S {} (§json.tuple = "false")', "takes no value"),
]

FIELD = '{"structs": [{"name": "S", "fields": [%s]}]}'
JSON_ERRORS = [
    ('{§"struct": []}', "unknown key \"struct\" in JSON IDL; did you mean 'structs'?"),
    ('{"structs": §{}}', "expected an array"),
    ('{"enums": [], §"enums": []}', "duplicate key 'enums'"),
    ('{"enums": [] §"structs": []}', "expected ',' or '}'"),
    ("{} §{}", "expected nothing after the JSON value"),
    ('{"enums": []§,\n}', "no trailing comma"),
    ("{\n§// mine\n}", "JSON has no comments"),
    ('{"doc": §"a\\u0000"}', "with no NUL"),
    (FIELD % '{"name": "a", "typeId": "double", "default": §1e999}', "does not fit a double"),
    ('{"enums": [§{}]}', 'needs "name"'),
    ('{"enums": [{"name": §"a; int b"}]}', "is not a name"),
    (FIELD % '{"name": "a", "typeId": §"int"}', 'unknown typeId "int"'),
    (FIELD % '{"name": "a", "typeId": §"strng"}', "did you mean 'string'?"),
    (FIELD % '{"name": "a", "typeId": §"list"}', 'a list needs a "type" object'),
    (FIELD % '{"name": "a", "typeId": "i8", "key": §null}', "expected an integer"),
    (
        '{"enums": [{"name": "E", "members": [{"name": "A", "value": §null}]}]}',
        "expected an integer",
    ),
    (FIELD % '{"name": "a", "typeId": "i8", "key": §1.5}', "expected an integer"),
    (FIELD % '{"name": "a", "typeId": "i8", "default": §300}', "out of range for i8"),
    (FIELD % '{"name": "a", "typeId": "struct", "type": {"class": §"T"}}', "unknown type 'T'"),
]


def chain(template, count):
    return "\n".join(template.format(this=i, next=i + 1) for i in range(count))


EXCESSES = {
    "types": ("typedef " + "list<" * 100_000, "nest more than"),
    "values": ("const i32 C = " + "[" * 100_000, "nest more than"),
    "json": ('{"a": ' * 100_000, "nested deeper"),
    "json types": (
        '{"typedefs": [{"name": "T", "typeId": "list", "type": '
        + '{"elemTypeId": "list", "elemType": ' * 990
        + '{"elemTypeId": "i8"}'
        + "}" * 990
        + "}]}",
        "at most 64 parts",
    ),
    "typedef chain": (chain("typedef T{next} T{this}", 20_000), "at most 64 parts"),
    "const chain": (chain("const i32 C{this} = C{next}", 20_000), "nests more than"),
    "service chain": (chain("service V{this} extends V{next} {{}}", 20_000), "more than 64 deep"),
    "doubling types": (
        chain("typedef map<T{next}, T{next}> T{this}", 40) + " typedef i8 T40",
        "at most 64 parts",
    ),
    "doubling defaults": (
        chain("struct S{this} {{ 1: S{next} a = {{}}, 2: S{next} b = {{}} }}", 40)
        + " struct S40 {}",
        "more than 1000000 values",
    ),
    "many large types": (
        "typedef " + "list<" * 50 + "i8" + ">" * 50 + " T " + chain("typedef T T{this}", 20_000),
        "more than 1000000 parts",
    ),
    "many long names": (
        f"namespace c {'p' * 255} struct {'S' * 255} {{}} typedef {'S' * 255} S "
        f"typedef {'map<S, ' * 20} S {'>' * 20} T " + chain("struct U{this} {{ 1: T t }}", 5000),
        "takes more than 256 MiB",
    ),
    "annotations": ("struct S {} (" + chain("a{this}", 257) + ")", "more than 256 annotations"),
    "namespaces": (chain("namespace l{this} n", 65), "may have 64 namespaces"),
    "latin-1 string": (b'const string S = "caf\xe9"', ":1:22: error: this is not UTF-8"),
    "latin-1 name": (b"struct Caf\xe9 {}", ":1:11: error: this is not UTF-8"),
    "name": ("struct " + "x" * 100_000 + " {}", "at most 255 characters"),
    "size": (" " * (9 << 20), "larger than the limit of 8 MiB"),
    "errors": ("@\n" * 100_000, "only the first 25 errors"),
    "binary": ("struct\0 S {}", "not UTF-8 text"),
}


def fail(folder, text, name="bad.thrift"):
    write_files(folder, {name: text, "other.thrift": "struct Other {}"})
    result = run("c", name, "-o", "out", cwd=folder)
    assert (result.returncode, result.stdout) == (1, b"")
    assert not (folder / "out").exists()
    return result.stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("bad.thrift", *case) for case in THRIFT_ERRORS]
    + [("bad.json", *case) for case in JSON_ERRORS],
)
def test_an_error_is_placed_and_explained(tmp_path, name, text, message):
    lines = text[: text.index("§")].split("\n")
    first = fail(tmp_path, text.replace("§", ""), name).splitlines()[0]
    assert first.startswith(f"{name}:{len(lines)}:{len(lines[-1]) + 1}: error: ")
    assert message in first


@pytest.mark.parametrize(("text", "message"), WARNINGS)
def test_a_warning_is_placed_and_given_once(tmp_path, text, message):
    write_files(tmp_path, {"odd.thrift": text.replace("§", "")})
    result = run("c", "odd.thrift", "-o", "out", cwd=tmp_path)
    first, _line, _caret = result.stderr.splitlines()
    assert result.returncode == 0
    assert first.startswith(f"odd.thrift:1:{text.index('§') + 1}: warning: ")
    assert message in first


def test_a_missing_include_is_an_error_where_it_is_used(tmp_path):
    errors = fail(tmp_path, 'include "gone.thrift" const list<i8> C = gone.NONE')
    assert "cannot find 'gone.thrift'" in errors
    assert "error: unknown constant 'gone.NONE'" in errors


def test_an_error_shows_its_line_and_a_caret(tmp_path):
    assert fail(tmp_path, "\ufeffstruct S {\r\n\t1: Missing m // é\r\n}\r\n") == (
        "bad.thrift:2:5: error: unknown type 'Missing'\n  \t1: Missing m // é\n  \t   ^\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        "struct A {\n  1 i32 a\n  2: i32 fine\n  3: list<> b\n}\nenum { X }\nstruct Fine {}",
        "struct A {\n  1: Nope a\n  2: i32 fine\n  3: i8 b = 300\n}\nenum E { X (recwire.x) }",
    ],
    ids=["syntax", "meaning"],
)
def test_one_run_reports_each_error_once(tmp_path, text):
    assert re.findall(r":(\d+):\d+: error", fail(tmp_path, text)) == ["2", "4", "6"]


def test_a_renumbered_id_is_a_warning(tmp_path):
    write_files(tmp_path, {"a.thrift": "struct S { 0: i8 a, -7: i8 b }"})
    options = ["--type", "S", "--protocol", "binary"]
    result = run("encode", "a.thrift", *options, stdin=b'{"a": 1, "b": 2}', cwd=tmp_path)
    assert result.stdout.hex(" ") == "03 ff fe 02 03 ff ff 01 00"
    assert result.stderr.count("warning: an id below 1") == 2


@pytest.mark.parametrize("name", EXCESSES)
def test_excess_is_refused(tmp_path, name):
    text, message = EXCESSES[name]
    errors = fail(tmp_path, text)
    assert message in errors
    assert len(errors) < 20_000


def test_a_schema_has_only_so_many_files(tmp_path):
    write_files(tmp_path, {f"f{i}.thrift": "" for i in range(1000)})
    includes = "".join(f'include "f{i}.thrift"\n' for i in range(1000))
    assert ":1000:9: error: a schema may have at most 1000 files" in fail(tmp_path, includes)


def test_includes_nest_only_so_deep(tmp_path):
    write_files(tmp_path, {f"f{i}.thrift": f'include "f{i + 1}.thrift"' for i in range(100)})
    assert "includes nest more than 64 deep" in fail(tmp_path, 'include "f0.thrift"')


@pytest.mark.parametrize("extension", ["thrift", "json"])
def test_a_damaged_schema_gives_an_error_or_good_c(tmp_path, extension):
    source = HERE / "extras.thrift"
    text = source.read_text() if extension == "thrift" else succeed("json", source).decode()
    tokens = re.findall(r'"(?:[^"\\\n]|\\.)*"|\w+|\s+|.', text)
    places = [i for i, token in enumerate(tokens) if not token.isspace()]
    generator = random.Random(1)

    for round_number in range(60):
        damaged = list(tokens)
        damaged[generator.choice(places)] = generator.choice(["", tokens[generator.choice(places)]])
        name = f"damaged{round_number}.{extension}"
        write_files(tmp_path, {name: "".join(damaged)})
        result = run("c", name, "-o", ".", cwd=tmp_path)
        assert result.returncode == 0 or re.search(r":\d+:\d+: error: ", result.stderr)

    result = compile_strictly("gcc -std=c11 -fsyntax-only", tmp_path, sorted(tmp_path.glob("*.c")))
    assert result.returncode == 0, result.stderr
