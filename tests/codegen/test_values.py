"""Streams, limits, --lossless and --lenient on the command line, and the names of setters."""

import json
import subprocess

import pytest
from generator import GENERATOR, compile_strictly, run, succeed, write_files

SCHEMA = """
enum Encoding { PLAIN = 0, RLE = 3 }
struct Plain { 1: required i64 id, 2: string name, 3: i32 count, 5: list<i32> xs }
struct Column { 1: list<Encoding> encodings, 2: string note }
union Choice { 1: i32 a }
struct Holder { 1: Choice choice, 2: i32 z }
struct Node { 1: optional list<Node> children }

struct Bounds { 1: optional binary least, 2: optional bool is_exact, 3: map<string, double> more }
struct Chunk { 1: list<Encoding> encodings, 2: list<string> path, 12: optional Bounds bounds }
struct Group { 1: list<Chunk> chunks, 3: i64 rows }
struct Footer { 1: i32 version, 3: i64 rows, 4: list<Group> groups, 6: string by, 9: Choice last }
struct FooterPart { 1: i32 version, 3: i64 rows, 6: string by }
"""


@pytest.fixture(name="command")
def make_command(tmp_path):
    write_files(tmp_path, {"values.thrift": SCHEMA})

    def command(verb, type_name, *options, protocol="compact"):
        schema = tmp_path / "values.thrift"
        return [verb, schema, "--type", type_name, "--protocol", protocol, *options]

    return command


def round_trip(command, type_name, data, *options):
    text = succeed(*command("decode", type_name, *options), stdin=data)
    return succeed(*command("encode", type_name, *options), stdin=text)


@pytest.mark.parametrize(
    ("type_name", "spelling", "plain"),
    [("Plain", "160e00", "160e 1800 1500 2905 00"), ("Holder", "1c250200 150200", "2502 00")],
)
def test_only_lossless_gives_the_same_bytes(command, type_name, spelling, plain):
    data = bytes.fromhex(spelling)
    assert round_trip(command, type_name, data, "--lossless") == data
    assert round_trip(command, type_name, data) == bytes.fromhex(plain)


def test_a_footer_can_be_edited_with_three_of_its_fields(command):
    bounds = {"least": "AAE=", "is_exact": False, "more": {"mean": 0.5}}
    chunks = [{"encodings": ["RLE"], "path": [f"c{n}"], "bounds": bounds} for n in range(20)]
    footer = {"version": 2, "rows": 9, "groups": [{"chunks": chunks, "rows": 9}], "last": {"a": 1}}
    data = succeed(*command("encode", "Footer"), stdin=json.dumps(footer).encode())

    part = json.loads(succeed(*command("decode", "FooterPart", "--lossless"), stdin=data))
    edited = json.dumps(part | {"by": "me"}).encode()
    data = succeed(*command("encode", "FooterPart", "--lossless", protocol="binary"), stdin=edited)
    whole = succeed(*command("decode", "Footer", protocol="binary"), stdin=data)
    assert json.loads(whole) == footer | {"by": "me"}


def test_lenient_reads_what_writers_get_wrong(command):
    data = bytes.fromhex("19 26 00 06 18 03 61 ff 62 00")
    assert "lenient" in run(*command("decode", "Column"), stdin=data).stderr
    column = json.loads(succeed(*command("decode", "Column", "--lenient"), stdin=data))
    assert column["encodings"] == ["PLAIN", "RLE"]
    assert column["note"].encode(errors="surrogateescape") == b"a\xffb"
    assert round_trip(command, "Column", data, "--lenient") == data.replace(b"\x26", b"\x25")
    assert round_trip(command, "Column", data, "--lenient", "--lossless") == data


def tree(levels):
    return b"\x19\x1c" * (levels - 1) + b"\0" * levels


def test_the_depth_limit_can_be_raised_both_ways(command):
    assert round_trip(command, "Node", tree(64)) == tree(64)
    assert "depth limit" in run(*command("decode", "Node"), stdin=tree(65)).stderr
    assert round_trip(command, "Node", tree(500), "--max-depth=1000") == tree(500)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--max-bytes=6"], 1, "past the limit of 6"),
        (["--max-bytes=6", "--stream"], 1, "past the limit of 6"),
        (["--max-memory=30"], 1, "more memory"),
        (["--max-depth=4"], 1, "depth limit"),
        (["--max-depth=1001"], 2, "from 1 to 1000"),
        (["--max-bytes=7", "--max-depth=5", "--max-memory=1KiB"], 0, ""),
    ],
)
def test_limits_are_options(command, options, status, message):
    result = run(*command("decode", "Node", *options), stdin=tree(3))
    assert result.returncode == status
    assert message in result.stderr


@pytest.mark.parametrize("protocol", ["binary", "compact", "apache-json"])
def test_a_stream_has_a_line_for_each_value(command, protocol):
    values = [{"id": n, "name": "]" * (n % 50) ** 2, "count": 0, "xs": []} for n in range(300)]
    lines = "".join(json.dumps(value) + "\n" for value in values)
    saved = ("\ufeff" + lines.replace("\n", "\r\n")).encode()
    data = succeed(*command("encode", "Plain", "--stream", protocol=protocol), stdin=saved)
    decode = command("decode", "Plain", "--stream", "--max-bytes=3000", protocol=protocol)
    assert succeed(*decode, stdin=data) == lines.encode()
    assert succeed(*decode) == b""


@pytest.mark.parametrize(("tail", "message"), [(b"\x16", "ends inside"), (b"\0", "id: ")])
def test_a_broken_stream_keeps_its_good_values(command, tail, message):
    result = run(*command("decode", "Plain", "--stream"), stdin=b"\x16\x0e\0" * 2 + tail)
    assert (result.returncode, result.stdout.count(b"\n")) == (1, 2)
    assert "value 3, from byte 6: " in result.stderr
    assert message in result.stderr


def test_a_value_is_printed_before_the_next_arrives(command):
    words = [GENERATOR, *command("decode", "i32", "--stream")]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        for piece, line in [(b"\x02\x80", b"1\n"), (b"\x01", b"64\n")]:
            child.stdin.write(piece)
            assert child.stdout.readline() == line
    assert child.returncode == 0


def test_a_setter_never_makes_a_schema_fail(tmp_path):
    files = {
        "a.thrift": "struct Row { 1: i32 init, 2: i32 aB, 3: i32 a_b } struct RowSet {}"
        "struct Key { 1: i32 fields, 2: i32 encode }",
        "b.thrift": 'include "a.thrift" struct KeySet { 1: a.Key key }',
        "use.c": '#include "a.rw.h"\n'
        "void use (Row *row) { row_set_init_ (row, 1); row_set_a_b_ (row, 2); }\n",
    }
    write_files(tmp_path, files)
    for schema in ("a.thrift", "b.thrift"):
        succeed("c", schema, "-o", ".", cwd=tmp_path)
    result = compile_strictly("cc -std=c11", tmp_path, ["a.rw.c", "b.rw.c", "use.c"])
    assert result.returncode == 0, result.stderr
