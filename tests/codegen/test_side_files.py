"""Annotations in a side file act as if they stood in the IDL."""

import re

import pytest
from generator import files_in_manual, generate, run, succeed, write_files

# The side file gives what stands between « and ».
IDL = {
    "lib/unit.thrift": 'namespace c u«(c.prefix = "si")» enum Unit { M «(c.name = "METRE")» }',
    "map.thrift": """
        include "lib/unit.thrift"
        typedef binary«(json.embedded)» Blob
        const i8 N = 1 «(c.name = "COUNT")»
        struct Spot { 1: optional i8 x «(json.null, c.name = "across")», 2: Blob b } «(json.tuple)»
        service Atlas { void find(1: unit.Unit in «(json.name = "unit")») «(c.name = "seek")» }""",
    "unused.thrift": "",
}
SIDE = """
    annotate "map.thrift"
    Blob (json.embedded)
    N (c.name = "FIRST"); N (c.name = "COUNT") # the last one counts
    Spot (json.tuple), Spot.x (json.null, c.name = "across")
    Atlas.find (c.name = "seek")
    Atlas.find.in (json.name = "unit")

    annotate "unit.thrift" (c.prefix = "si")
    Unit.M (c.name = "METRE")

    annotate "unused.thrift" (c.prefix = "other")
    Anything (c.name = "Goes")
"""


def write_idl(folder, pattern):
    write_files(folder, {name: re.sub(pattern, "", text) for name, text in IDL.items()})
    return folder / "map.thrift"


def test_a_side_file_gives_the_same_c_as_annotations(tmp_path):
    expected = generate([write_idl(tmp_path / "own", "[«»]")], tmp_path / "expected", "-r")
    schema = write_idl(tmp_path, "«.*?»")
    write_files(tmp_path, {"side": ("\ufeff" + SIDE).replace("\n", "\r\n")})
    options = ["--annotations", tmp_path / "side", "-I", tmp_path / "lib"]
    made = generate([schema], tmp_path / "made", "-r", "--depfile", tmp_path / "d", *options)
    assert made == expected != generate([schema], tmp_path / "plain", "-r")
    assert (tmp_path / "d").read_text().splitlines()[0].endswith(str(tmp_path / "side"))


def test_it_replaces_the_annotations_of_the_idl(tmp_path):
    idl = 'namespace c a (c.prefix = "b") struct S { 1: i8 a (json.name = "b"), 2: i8 b }'
    side = 'annotate "a.thrift" (c.prefix = "") S.a (json.name = "c")'
    write_files(tmp_path, {"a.thrift": idl, "side": side})
    made = generate([tmp_path / "a.thrift"], tmp_path / "out", "--annotations", tmp_path / "side")
    assert b"void s_init" in made["a.rw.h"]
    assert b'.json_name = "c"' in made["a.rw.c"]


def test_the_side_file_in_the_manual(tmp_path):
    write_files(tmp_path, files_in_manual())
    schema = ["shop.thrift", "--annotations", "shop.annotations"]
    succeed("c", *schema, "-o", ".", cwd=tmp_path)
    assert "struct StorePurchase" in (tmp_path / "shop.rw.h").read_text()
    options = ["--type", "Order", "--protocol", "compact"]
    value = succeed("decode", *schema, *options, stdin=b"\x16\x02\x38\x01!\x00", cwd=tmp_path)
    assert b'"remark"' in value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("§Spot (json.tuple)", "expected 'annotate'"),
        ('annotate §"mop.thrift"', "cannot find 'mop.thrift'"),
        ('annotate "map.thrift" §Spot.y (json.null)', "has no 'Spot.y'; did you mean 'Spot."),
        ('annotate "map.thrift" Spot §json.tuple', "expected '('"),
        ('annotate "map.thrift" Spot (§json.null)', "belongs on an optional field"),
        ('annotate "map.thrift" Spot (§name = "x")', "unknown annotation 'name'"),
        ('annotate "map.thrift" (§c.name = "x")', "belongs on a definition"),
    ],
)
def test_a_mistake_is_a_placed_error(tmp_path, text, message):
    write_files(tmp_path, {"side": text.replace("§", "")})
    result = run("json", write_idl(tmp_path, "«.*?»"), "--annotations", "side", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, b"")
    assert result.stderr.startswith(f"side:1:{text.index('§') + 1}: error: ")
    assert message in result.stderr


def test_a_missing_side_file_is_an_error(tmp_path):
    result = run("json", write_idl(tmp_path, "«.*?»"), "--annotations", "gone", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, b"")
    assert "gone: No such file" in result.stderr
