"""IDL means the same however it was saved, and its names reach the terminal only as text."""

import json
import re

import pytest
from generator import HERE, compile_strictly, run, succeed, write_files

THRIFT = "/**\n * One line,\n * and another.\n */\n" + (HERE / "common.thrift").read_text()
CONTROLS = "\x1b[2J\x9b\u202e\u2028"

HARMLESS = {
    "CRLF with a BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "two BOMs": lambda text: "\ufeff\ufeff" + text,
}


def read(folder, name, contents):
    write_files(folder, {f"mes données/{name}": contents})
    return json.loads(succeed("json", f"mes données/{name}", cwd=folder))


@pytest.mark.parametrize("variant", HARMLESS)
@pytest.mark.parametrize("extension", ["thrift", "json", "JSON"])
def test_harmless_variants_give_the_same_schema(tmp_path, extension, variant):
    expected = read(tmp_path, "café 2.thrift", THRIFT)
    text = THRIFT if extension == "thrift" else json.dumps(expected, indent=1)
    assert read(tmp_path, f"café 2.{extension}", HARMLESS[variant](text)) == expected


def test_json_idl_takes_its_own_words_in_any_case(tmp_path):
    expected = read(tmp_path, "a.thrift", THRIFT + "service V { void f(1: optional list<i8> a) }")
    shouted = re.sub(
        r'([tT]ypeId"|"required"): ("\w+")',
        lambda found: f"{found[1]}: {found[2].upper()}",
        json.dumps(expected),
    )
    assert '"VOID"' in shouted and '"LIST"' in shouted and '"REQ_OUT"' in shouted
    assert read(tmp_path, "a.json", shouted) == expected


def test_near_misses_that_are_right_are_accepted(tmp_path):
    text = """
        struct Options {}
        struct S { 1: Options a, 2: i8 b (js.name = "x", bson.name = "x", c.type = "x") }
        (cpp.name = "T", cs.name = "T")
        const map<list<string>, i8> M = {["a", "b"]: 1, ["ab"]: 1, ["b", "a"]: 1}
        const list<i8> L = [1, 1]"""
    assert len(read(tmp_path, "a.thrift", text)["constants"]) == 2


def test_thrift_files_with_boms_may_be_joined(tmp_path):
    joined = "\ufeffstruct A {}\n\ufeffstruct B {}"
    assert [struct["name"] for struct in read(tmp_path, "a.thrift", joined)["structs"]] == [
        "A",
        "B",
    ]


@pytest.mark.parametrize("encoding", ["latin-1", "gbk"])
def test_thrift_comments_may_be_in_any_encoding(tmp_path, encoding):
    text = "# é\n/* é*/ /** é */ struct S { 1: i8 a } // é"
    (struct,) = read(tmp_path, "a.thrift", text.encode(encoding))["structs"]
    assert (set(struct["doc"]), struct["fields"][0]["name"]) == ({"\ufffd"}, "a")


@pytest.mark.parametrize(
    ("name", "encoding", "offset"),
    [("a.thrift", "utf-16", 0), ("a.thrift", "utf-16-le", 1), ("a.json", "latin-1", 6)],
)
def test_other_encodings_get_one_message(tmp_path, name, encoding, offset):
    write_files(tmp_path, {name: "// café".encode(encoding)})
    assert run("json", name, cwd=tmp_path).stderr == (
        f"recwire-gen: {name}: line 1, column {offset + 1}: "
        f"this is not UTF-8 text (at byte offset {offset}); save it as UTF-8\n"
    )


@pytest.mark.parametrize(
    "arguments",
    [
        [CONTROLS],
        ["json", f"--{CONTROLS}"],
        ["json", f"missing{CONTROLS}.thrift"],
        ["json", f"bad{CONTROLS}.thrift"],
        ["c", f"new{CONTROLS}.thrift", "-o", "out"],
        ["check", "old.thrift", f"new{CONTROLS}.thrift", "--fail-on=json"],
        ["encode", f"new{CONTROLS}.thrift", "--type", "S", "--protocol", "binary"],
    ],
    ids=["command", "option", "missing", "syntax", "include", "check", "encode"],
)
def test_controls_do_not_reach_the_terminal(tmp_path, arguments):
    write_files(
        tmp_path,
        {
            "old.thrift": "struct S { 1: required i8 a }",
            f"new{CONTROLS}.thrift": f'struct S {{ 1: required i8 a (json.name = "{CONTROLS}") }}',
            f"bad{CONTROLS}.thrift": f'include "{CONTROLS}" struct',
        },
    )
    result = run(*arguments, stdin=b"{}", cwd=tmp_path)
    printed = result.stdout.decode() + result.stderr
    assert result.returncode != 0
    assert "\\u001b[2J\\u009b\\u202e\\u2028" in printed
    assert printed.replace("\n", "").isprintable()


def test_text_stays_text_in_generated_c(tmp_path):
    text = f'*/ /* ??/\n"\\ %n {CONTROLS} \\'
    field = {"name": "a", "key": 1, "typeId": "string", "doc": text, "default": text}
    struct = {"name": "S", "doc": text, "fields": [field | {"annotations": {"json.name": text}}]}
    write_files(tmp_path, {"é (1).json": json.dumps({"doc": text, "structs": [struct]})})
    succeed("c", "é (1).json", "-o", ".", cwd=tmp_path)

    result = compile_strictly("gcc -std=c11 -fsyntax-only", tmp_path, ["é (1).rw.c"])
    assert result.returncode == 0, result.stderr
    for path in tmp_path.glob("*.rw.?"):
        assert path.read_text().replace("\n", "").isprintable()
