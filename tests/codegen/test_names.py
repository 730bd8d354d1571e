"""C names that would collide: what each thing is called instead, and that it all compiles."""

import re

import pytest
from generator import compile_strictly, generate, read_files, run, succeed, write_files

BOTH = 'include "a.thrift" include "b.thrift" '

# The files, the options that they need, and C that holds if each name means the right thing.
CASES = {
    "typedef of its own name": (
        {
            "a.thrift": "struct Leaf {} enum Kind { A } typedef list<Leaf> Leaves typedef i64 Id",
            "main.thrift": """include "a.thrift" typedef a.Leaf Leaf typedef a.Kind Kind
                typedef a.Leaves Leaves typedef i64 Id struct Tree { 1: Leaf l, 2: Leaves m }""",
        },
        [],
        "IS (tree->l, Leaf *); IS (tree->m, LeafList);",
    ),
    "containers": (
        {
            "main.thrift": """struct Binary {} struct P {} struct PQ {} struct QR {} struct R {}
                struct Tree { 1: map<i8, binary> a, 2: map<i8, Binary> b, 3: map<P, QR> c,
                              4: map<PQ, R> d, 5: list<map<i8, Binary>> e }"""
        },
        [],
        """IS (tree->a, RwI8BinaryMap); IS (tree->b, RwI8BinaryMap_); IS (tree->b.values, Binary *);
           IS (tree->c.keys, P *); IS (tree->d.keys, PQ *);
           IS (tree->e.items->values, Binary *);""",
    ),
    "one name in two files": (
        {
            "a.thrift": "namespace cpp x struct Leaf {} const i8 N = 1",
            "b.thrift": "namespace * own struct Leaf {} const i8 N = 2",
            "c.thrift": "struct Leaf {} const i8 N = 3",
            "main.thrift": BOTH + 'include "c.thrift" struct Tree { 1: a.Leaf a, 2: b.Leaf b }',
        },
        ["--qualify"],
        "IS (tree->a, ALeaf *); IS (tree->b, OwnLeaf *); HOLDS (A_N + OWN_N == C_N);",
    ),
    "names that convert alike": (
        {
            "main.thrift": """const i8 side_up = 5 enum Side { up = 1, UP = 2, Up = 3 }
                typedef i8 leaf struct Leaf {} struct LEAF {} struct Leaf2 {} struct VGetArgs {}
                service V { void get(), void GET() } struct Tree { 1: leaf a, 2: LEAF b }"""
        },
        ["--qualify"],
        """HOLDS (MAIN_SIDE_UP_2 == 2 && MAIN_SIDE_UP_3 == 3 && MAIN_SIDE_UP_4 == 5);
           IS (tree->a, gint8); IS (tree->b, MainLEAF2 *); HOLDS (sizeof &main_v_call_get_2);""",
    ),
    "one namespace in two files": (
        {
            "a.thrift": "namespace * n struct Leaf { 1: i8 N_MAX } struct S { 1: list<Leaf> l }",
            "b.thrift": "namespace * n struct Leaf { 1: i16 b } const i8 MAX = 1 enum LeafList {}",
            "main.thrift": BOTH + "struct Tree { 1: a.Leaf a, 2: b.Leaf b }",
        },
        ["--qualify", "-r"],
        "IS (tree->a->N_MAX_, gint8); IS (tree->b, NLeaf2 *); IS (tree->b->b, gint16);",
    ),
    "files of one name": (
        {
            "x/v1/t.thrift": "struct A {}",
            "y/v1/t.thrift": "struct B {}",
            "z/main.thrift": "struct Tree {}",
            "main.thrift": """include "x/v1/t.thrift" include "y/v1/t.thrift"
                include "y/../x/v1/t.thrift" include "z/main.thrift"
                struct Tree { 1: t.A a, 2: t.B b, 3: main.Tree c }""",
        },
        ["--qualify", "-r"],
        "IS (tree->a, XV1TA *); IS (tree->b, YV1TB *); IS (tree->c, ZMainTree *);",
    ),
}

PROGRAM = """
#include "main.rw.h"
#define HOLDS(condition) _Static_assert (condition, #condition)
#define IS(value, Type) HOLDS (_Generic (value, Type: 1, default: 0))
extern %s *tree;
%s
"""


@pytest.mark.parametrize("name", CASES)
def test_each_thing_has_a_name_of_its_own(tmp_path, name):
    files, options, claims = CASES[name]
    write_files(tmp_path, files)
    out = tmp_path / "out"
    generated = generate([tmp_path / "main.thrift"], out, "-r", *options)
    assert len(generated) == 2 * len(files)

    write_files(out, {"user.c": PROGRAM % ("MainTree" if options else "Tree", claims)})
    result = compile_strictly("gcc -std=c11", out, sorted(out.glob("*.c")))
    assert result.returncode == 0, result.stderr
    descriptors = re.findall(rb"^const RwDescriptor (\w+)", b"".join(generated.values()), re.M)
    assert len(descriptors) == len(set(descriptors))

    if "-r" not in options:
        schemas = [tmp_path / name for name in files]
        assert generate(schemas, tmp_path / "each", *options) == generated


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[1]])
def test_a_collision_suggests_the_missing_option(tmp_path, name):
    files, options, _ = CASES[name]
    write_files(tmp_path, files)
    result = run("c", "main.thrift", "-o", "out", *options[:-1], cwd=tmp_path)
    assert result.returncode == 1
    assert ("use -r with --qualify" if "-r" in options else "use --qualify") in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("root", "paths", "names"),
    [
        ("main", ["t", "sub/t"], ["t", "sub_t"]),
        ("main", ["v/t", "x/v/t", "xy/v/t"], ["v_t", "x_v_t", "xy_v_t"]),
        ("main", ["a/t", "b/t", "a_t"], ["a_t", "b_t", "a_t_2"]),
        ("sub/t", ["../t"], ["t_0"]),
    ],
)
def test_files_of_one_name_are_named_alike_in_any_checkout(tmp_path, root, paths, names):
    schema = tmp_path / f"{root}.thrift"
    write_files(schema.parent, {schema.name: "".join(f'include "{p}.thrift"' for p in paths)})
    write_files(schema.parent, {f"{path}.thrift": "" for path in paths})
    header = generate([schema], tmp_path / "out", "-r", "--qualify")[f"{schema.stem}.rw.h"]
    assert re.findall(r'#include "(.*).rw.h"', header.decode()) == names


def test_numbers_in_files_that_cannot_see_each_other_collide(tmp_path):
    user = 'include "base.thrift" namespace * n struct leaf {}'
    files = {"base.thrift": "namespace * n struct Leaf {}", "a.thrift": user, "b.thrift": user}
    write_files(tmp_path, {**files, "main.thrift": BOTH})
    result = run("c", "main.thrift", "-o", "out", "--qualify", cwd=tmp_path)
    assert "would be called NLeaf2 in C; use -r" in result.stderr


def test_json_idl_gives_the_same_numbers(tmp_path):
    write_files(tmp_path, CASES["names that convert alike"][0])
    write_files(tmp_path, {"json/main.json": succeed("json", tmp_path / "main.thrift")})
    succeed("c", "json/main.json", "-o", "out", "--qualify", cwd=tmp_path)
    expected = generate([tmp_path / "main.thrift"], tmp_path / "expected", "--qualify")
    assert read_files(tmp_path / "out") == expected
