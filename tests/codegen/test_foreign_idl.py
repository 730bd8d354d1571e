"""Loose IDL that Apache's compiler takes gives the bytes that Apache's Python gives."""

import json
import subprocess
import sys

import pytest
from generator import run_apache, succeed, write_files

INCLUDES = {
    "sky.thrift": "namespace py sky enum Weather { DRY, WET = 9 } struct Cloud { 1: i8 n = 3 }",
    "north/port.thrift": "namespace py north struct Ship { 1: i8 n } struct Both { 1: i8 n = 1 }",
    "south/port.thrift": "namespace py south struct Dock { 1: i8 n } struct Both { 2: i8 n = 2 }",
    "inner/main.thrift": "namespace py inner struct S { 5: i8 n = 5 }",
}

# Each defines S, whose defaults are compared.
SCHEMAS = {
    "enum without its include": """include "sky.thrift"
        struct S { 1: sky.Weather a = Weather.WET, 2: list<sky.Weather> b = [sky.DRY] }""",
    "member of another enum": """include "sky.thrift"
        enum Weather { WET = 1 } struct S { 1: sky.Weather a = Weather.WET }""",
    "typedef of its own name": """include "sky.thrift"
        typedef sky.Cloud Cloud struct S { 1: Cloud a = {"n": 7} }""",
    "includes of one name": """include "north/port.thrift" include "south/port.thrift"
        struct S { 1: port.Ship a = {"n": 1}, 2: port.Dock b = {"n": 2}, 3: port.Both c = {} }""",
    "include of its own name": 'include "inner/main.thrift" struct S { 1: main.S a = {} }',
    "unused missing include": 'include "gone.thrift" struct S { 1: i8 a = 1 }',
    "repeats": """struct P { 1: i8 n }
        struct S { 1: set<i16> a = [1, 1, 2, 1], 2: map<i8, i8> b = {1: 1, 2: 2, 1: 3, 3: 4}
                   3: P c = {"n": 1, "n": 2} }""",
    "bools": "struct S { 1: bool a = 2, 2: bool b = -1 }",
    "bools as numbers": "enum E { A = true, B } struct S { true: E a = E.B }",
    "empty containers": """struct S { 1: list<i8> a = null, 2: map<i8, i8> b = None,
        3: set<i8> c = 0, 4: list<string> d = "" }""",
    "constant named as a type": "const i8 S = 6 struct S { 1: i8 a = S }",
    "type like a keyword": "struct Options {} struct S { 1: Options a i8 b = 1 }",
    "foreign annotations": 'struct S { 1: i8 a = 1 (json.omitempty, json_name = "b", json.null) }',
}
LOW_IDS = "struct S { i8 a = 1, 0: i8 b = 2, -9: i8 c = 3, i8 d = 4, 2: i8 e = 5 }"

WRITE_DEFAULTS = """
from main.ttypes import S
from thrift.protocol.TBinaryProtocol import TBinaryProtocolFactory
from thrift.TSerialization import serialize
print(serialize(S(), TBinaryProtocolFactory()).hex())
"""


def encode_defaults(folder, text, *options):
    write_files(folder, {**INCLUDES, "main.thrift": text})
    arguments = ["main.thrift", "--type", "S", "--protocol", "binary", *options]
    return succeed("encode", *arguments, stdin=b"{}", cwd=folder).hex()


@pytest.mark.parametrize(
    ("text", "options"),
    [*((text, []) for text in SCHEMAS.values()), (LOW_IDS, []), (LOW_IDS, ["--allow-neg-keys"])],
    ids=[*SCHEMAS, "low ids", "low ids that stand"],
)
def test_defaults_are_apaches(tmp_path, text, options):
    ours = encode_defaults(tmp_path, text, *options)
    run_apache("py", tmp_path / "main.thrift", tmp_path, *options)
    theirs = subprocess.check_output([sys.executable, "-c", WRITE_DEFAULTS], cwd=tmp_path)
    assert ours == theirs.decode().strip()


def test_unsigned_bits_are_kept(tmp_path):
    text = "struct S { 1: i8 a = 0x80, 2: i16 b = 65535, 3: i32 c = 0xdeadbeef }"
    assert encode_defaults(tmp_path, text) == "03000180" + "060002ffff" + "080003deadbeef" + "00"


def test_sets_of_containers_hold_each_member_once(tmp_path):
    text = """union U { 1: i8 a, 2: i8 b }
        const set<list<i8>> L = [[1, 2], [1], [], [1, 2], [2]]
        const set<U> M = [{"a": 1}, {"b": 1}, {"b": 1}]"""
    write_files(tmp_path, {"a.thrift": text})
    constants = json.loads(succeed("json", tmp_path / "a.thrift"))["constants"]
    assert [each["value"] for each in constants] == [[[1, 2], [1], [], [2]], [{"a": 1}, {"b": 1}]]


def test_an_ignored_annotation_changes_nothing(tmp_path):
    write_files(tmp_path, {"a.thrift": 'struct S { 1: i8 a (json.name = "") } (json.tuple = "no")'})
    options = ["--type", "S", "--protocol", "compact"]
    value = succeed("decode", tmp_path / "a.thrift", *options, stdin=b"\x13\x07\x00")
    assert json.loads(value) == {"a": 7}
