"""The command line: usage, files, decode and encode."""

import json

import pytest
from generator import HERE, PROTOCOLS, generate, read_files, run, succeed, write_files
from goldens import SAMPLE_TYPES

EVERYTHING = HERE / "everything.thrift"


def transcode(command, type_name, data, schema=EVERYTHING, protocol="compact"):
    return run(command, schema, "--type", type_name, "--protocol", protocol, stdin=data)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage"),
        (["decoed"], "did you mean 'decode'?"),
        (["c", "a.thrift"], "with -o"),
        (["c", "a.thrift", "-o", "x", "--fast"], "--fast"),
        (["c", "a.thrift", "-o", "x", "--export-macro", "a b"], "C identifier"),
        (["check", "a.thrift"], "check takes OLD NEW"),
        (["check", "a.thrift", "b.thrift", "--fail-on", "all"], "json, additions"),
        (["decode", "a.thrift", "--protocol", "binary"], "with --type"),
        (["decode", "a.thrift", "--type", "T"], "with --protocol"),
        (["encode", "a.thrift", "--type", "T", "--protocol", "xml"], "binary, compact"),
    ],
)
def test_bad_usage_exits_2(arguments, message):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, b"")
    assert message in result.stderr


def test_a_missing_file_exits_1(tmp_path):
    result = run("json", "nowhere.thrift", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr == "recwire-gen: nowhere.thrift: No such file or directory\n"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_any_way_of_saving_gives_the_same_c(tmp_path, encoding, newline):
    source = EVERYTHING.read_text(encoding="utf-8").replace("é", "\\u00e9")
    text = f"// Café\n{source}".replace("\n", newline)
    write_files(tmp_path, {EVERYTHING.name: text.encode(encoding)})
    saved = generate([tmp_path / EVERYTHING.name], tmp_path / "saved", f"-I{HERE}")
    assert saved == generate([EVERYTHING], tmp_path / "plain")


@pytest.mark.parametrize(
    ("namespaces", "name"),
    [
        ('namespace c one namespace cpp x (c.prefix = "two")', "TwoHTTPReply *two_http_reply_"),
        ("namespace * one namespace c_glib Two namespace c a.b", "ABHTTPReply *a_b_http_reply_"),
        ("namespace * one namespace c_glib Two", "TwoHTTPReply *two_http_reply_"),
        ("namespace java two namespace * one", "OneHTTPReply *one_http_reply_"),
        ("namespace java two", "HTTPReply *http_reply_"),
    ],
)
def test_the_prefix_comes_from_the_namespaces(tmp_path, namespaces, name):
    write_files(tmp_path, {"a.thrift": f"{namespaces} struct HTTPReply {{}}"})
    files = generate([tmp_path / "a.thrift"], tmp_path / "out", "--export-macro", "API")
    assert f"\nAPI {name}decode (" in files["a.rw.h"].decode()


def test_a_librarys_header_declares_only_what_it_exports(tmp_path):
    module = 'struct Table {} (recwire.module = "table", recwire.typename = "acme.Table")'
    write_files(tmp_path, {"a.thrift": f"namespace c acme {module}"})
    plain = generate([tmp_path / "a.thrift"], tmp_path / "plain")
    library = generate([tmp_path / "a.thrift"], tmp_path / "library", "--export-macro", "API")
    for name in (b"RwModuleClass acme_table_class;", b"acme_a_serializers[]"):
        assert name in plain["a.rw.h"]
        assert name not in library["a.rw.h"]
        assert name in library["a.rw.c"]


def test_the_depfile_lists_every_file_read(tmp_path):
    files = {"a.thrift": 'include "b.thrift"', "my idl/b.thrift": 'include "c.thrift"'}
    write_files(tmp_path, {**files, "my idl/c.thrift": ""})
    succeed("c", "a.thrift", "-I", "my idl", "-o", "out", "--depfile", "a.d", cwd=tmp_path)
    assert (tmp_path / "a.d").read_text().splitlines() == [
        r"out/a.rw.c out/a.rw.h: my\ idl/c.thrift my\ idl/b.thrift a.thrift",
        r"my\ idl/c.thrift:",
        r"my\ idl/b.thrift:",
    ]


def test_a_failed_write_leaves_the_old_files(tmp_path):
    old = {"common.rw.c": b"old", "common.rw.h": b"old", "file": b""}
    write_files(tmp_path, old)
    result = run("c", HERE / "common.thrift", "-o", tmp_path, "--depfile", tmp_path / "file" / "d")
    assert result.returncode == 1
    assert "cannot write" in result.stderr
    assert read_files(tmp_path) == old


def test_a_link_and_its_permissions_are_kept(tmp_path):
    write_files(tmp_path, {"real.h": "old"})
    (tmp_path / "real.h").chmod(0o640)
    (tmp_path / "common.rw.h").symlink_to("real.h")
    succeed("c", HERE / "common.thrift", "-o", tmp_path)
    assert "#include" in (tmp_path / "real.h").read_text()
    assert (tmp_path / "real.h").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", SAMPLE_TYPES)
def test_decode_gives_the_sample_back(name, protocol):
    golden = (HERE / "golden" / f"{name}.{protocol}").read_bytes()
    result = transcode("decode", SAMPLE_TYPES[name], golden, HERE / f"{name}.thrift", protocol)
    assert json.loads(result.stdout) == json.loads((HERE / "samples" / f"{name}.json").read_text())


def test_decode_fills_in_defaults():
    assert json.loads(transcode("decode", "Defaults", b"\x15\x02\x00").stdout) == {
        "id": 1,
        "retries": 3,
        "active": True,
        "ratio": 0.0025,
        "greeting": 'say "héllo"\n',
        "colour": "GREEN",
        "primes": [2, 3, 5],
        "limits": {"depth": 64},
        "position": {"x": -3, "y": 7},
        "unit": "FOOT",
    }


@pytest.mark.parametrize(
    ("type_name", "value", "expected"),
    [
        ("i32", "-1", "01"),
        ("Colour", '"GREEN"', "0a"),
        ("common.Tags", '["a"]', "18 01 61"),
        ("list<Position>", '[{"y": 1}]', "1c 15 05 15 02 00"),
        ("uuid", '"00000000-0000-0000-0000-0000000000ff"', "00 " * 15 + "ff"),
    ],
)
def test_any_type_can_be_encoded(type_name, value, expected):
    assert transcode("encode", type_name, value.encode()).stdout.hex(" ") == expected


@pytest.mark.parametrize(
    ("command", "type_name", "data", "message"),
    [
        ("decode", "Scalers", b"", "unknown type 'Scalers'; did you mean 'Scalars'?"),
        ("decode", "list<", b"", "expected a type"),
        ("decode", "Scalars", b"", "standard input: "),
        ("decode", "Defaults", b"\x00", "id"),
        ("encode", "Scalars", b'{"tiny": 128}', "tiny"),
    ],
)
def test_bad_input_exits_1_with_no_output(command, type_name, data, message):
    result = transcode(command, type_name, data)
    assert (result.returncode, result.stdout) == (1, b"")
    assert message in result.stderr
