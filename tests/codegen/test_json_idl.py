"""JSON IDL, ours and Apache's."""

import json

import pytest
from generator import (
    HERE,
    PROJECT_IDL,
    PROTOCOLS,
    SCHEMAS,
    compile_strictly,
    generate,
    run,
    run_apache,
    succeed,
    write_files,
)


def convert(schemas, folder):
    write_files(folder, {f"{schema.stem}.json": succeed("json", schema) for schema in schemas})
    return [folder / f"{schema.stem}.json" for schema in schemas]


@pytest.mark.parametrize("schemas", [SCHEMAS, PROJECT_IDL], ids=["tests", "idl"])
def test_json_idl_gives_the_same_c_and_the_same_json(schemas, tmp_path):
    converted = convert(schemas, tmp_path)
    assert generate(converted, tmp_path / "json") == generate(schemas, tmp_path / "thrift")
    for path in converted:
        assert succeed("json", path) == path.read_bytes()


def test_it_keeps_what_apaches_loses():
    document = json.loads(succeed("json", HERE / "everything.thrift"))
    scalars = next(struct for struct in document["structs"] if struct["name"] == "Scalars")
    types = {field["name"]: field.get("type") for field in scalars["fields"]}

    assert types["colour"] == {"typeId": "enum", "class": "Colour"}
    assert types["deadline"] == {"typeId": "i64", "typedef": "Deadline"}
    assert document["enums"][0]["members"][1]["annotations"] == {"label": "green"}
    assert document["includePaths"] == ["common.thrift"]


def test_json_idl_can_include_thrift(tmp_path):
    converted = convert([HERE / "everything.thrift"], tmp_path)
    expected = generate([HERE / "everything.thrift"], tmp_path / "thrift")
    assert generate(converted, tmp_path / "json", "-I", HERE) == expected


@pytest.fixture(scope="module")
def apache_json(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apache")
    run_apache("json", HERE / "everything.thrift", folder)
    return folder


def test_apaches_json_gives_c_that_compiles(apache_json, tmp_path):
    generate(sorted(apache_json.glob("*.json")), tmp_path)
    result = compile_strictly("gcc -std=c11", tmp_path, sorted(tmp_path.glob("*.c")))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_apaches_json_gives_the_same_bytes(apache_json, protocol):
    golden = (HERE / "golden" / f"everything.{protocol}").read_bytes()
    arguments = [apache_json / "everything.json", "--type", "Everything", "--protocol", protocol]
    assert (
        succeed("encode", *arguments, stdin=succeed("decode", *arguments, stdin=golden)) == golden
    )


def test_apaches_json_has_the_same_ids_types_and_defaults(apache_json):
    ours, theirs = HERE / "everything.thrift", apache_json / "everything.json"
    assert run("check", ours, theirs).returncode == 0
    assert run("check", theirs, ours).returncode == 0


@pytest.mark.parametrize("spelling", ["7", "7.0", '"7"'])
def test_integers_survive_other_tools_spellings(tmp_path, spelling):
    field = f'{{"name": "a", "typeId": "i8", "key": {spelling}, "default": {spelling}}}'
    write_files(tmp_path, {"a.json": f'{{"structs": [{{"name": "S", "fields": [{field}]}}]}}'})
    options = ["--type", "S", "--protocol", "compact"]
    assert succeed("encode", tmp_path / "a.json", *options, stdin=b"{}").hex(" ") == "73 07 00"


@pytest.mark.parametrize(
    ("type_id", "spelling", "expected"),
    [
        ("i64", "9223372036854775807", '"9223372036854775807"'),
        ("i64", "-9007199254740993.0", '"-9007199254740993"'),
        ("double", "-0.0", "-0.0"),
        ("double", "1e18", "1e+18"),
        ("string", '"a\\u0000b"', '"a\\u0000b"'),
    ],
)
def test_defaults_are_read_exactly(tmp_path, type_id, spelling, expected):
    field = f'{{"name": "a", "typeId": "{type_id}", "key": 1, "default": {spelling}}}'
    write_files(tmp_path, {"a.json": f'{{"structs": [{{"name": "S", "fields": [{field}]}}]}}'})
    options = ["--type", "S", "--protocol", "compact"]
    printed = succeed("decode", tmp_path / "a.json", *options, stdin=b"\0")
    assert printed.decode() == f'{{"a": {expected}}}\n'
