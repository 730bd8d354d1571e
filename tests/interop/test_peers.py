"""recwire against Apache's generated code: both directions, in each protocol."""

import json
import re

import pytest
from conftest import APACHE, COMMANDS, cases_of, protocols_of, transcode

each_apache_peer = pytest.mark.parametrize("peer", APACHE)

CPP_MISREADS = {
    ("beyond-c-glib", "apache-json"): "differs",
    ("implicit", "apache-json"): "TProtocolException: Exceeded size limit",
}


def all_ok(inputs):
    return dict.fromkeys(inputs, "ok")


@each_apache_peer
def test_it_reads_what_recwire_writes(peers, peer):
    ours = peers.written_by("recwire")
    inputs = {(case, p): ours[case, p] for case in cases_of(peer) for p in protocols_of(peer)}
    if peer == "cpp":
        inputs = {key: data for key, data in inputs.items() if key not in CPP_MISREADS}
    assert peers.check(peer, inputs) == all_ok(inputs)


@pytest.mark.parametrize("writer", ["recwire", "cpp"])
def test_cpp_misreads_a_nul_and_a_negative_id_in_json_whoever_wrote_them(peers, writer):
    inputs = {key: peers.written_by(writer)[key] for key in CPP_MISREADS}
    assert peers.check("cpp", inputs) == CPP_MISREADS


@each_apache_peer
def test_recwire_reads_what_it_writes(peers, peer):
    inputs = peers.written_by(peer)
    assert peers.check("recwire", inputs) == all_ok(inputs)


@each_apache_peer
def test_the_bytes_are_identical_where_order_is_defined(peers, peer):
    ours = peers.written_by("recwire")
    for (case, protocol), theirs in peers.written_by(peer).items():
        if peer == "c_glib" and case in ("sparse", "implicit"):
            continue  # it writes fields as they are declared, where the others go by id
        if protocol == "apache-json":
            continue  # each writer spells doubles, escapes and base64 in its own way
        if case == "unordered":
            assert sorted(theirs) == sorted(ours[case, protocol])
        else:
            assert theirs.hex(" ") == ours[case, protocol].hex(" "), (case, protocol)


def test_accelerated_python_drops_a_struct_with_implicit_ids(peers):
    ours = peers.written_by("recwire")
    inputs = {("implicit", p): ours["implicit", p] for p in protocols_of("python-accelerated")}
    assert peers.check("python-accelerated", inputs) == dict.fromkeys(inputs, "differs")


def across_releases(written, peer):
    return {
        (f"{writer}-as-{reader}", protocol): written[writer, protocol]
        for writer, reader in [("old", "new"), ("new", "old")]
        for protocol in protocols_of(peer)
    }


@each_apache_peer
def test_its_old_and_new_readers_take_recwires_other_release(peers, peer):
    inputs = across_releases(peers.written_by("recwire"), peer)
    assert peers.check(peer, inputs) == all_ok(inputs)


@each_apache_peer
def test_recwires_old_and_new_readers_take_its_other_release(peers, peer):
    inputs = across_releases(peers.written_by(peer), peer)
    assert peers.check("recwire", inputs) == all_ok(inputs)


@pytest.mark.parametrize("peer", COMMANDS)
def test_only_pure_python_cannot_skip_a_binary_that_is_not_text(peers, peer):
    ours = peers.written_by("recwire")
    protocols = ["binary", "compact"]
    inputs = {("new-as-old", p): ours["new", p].replace(b"token", b"\xff" * 5) for p in protocols}
    for verdict in peers.check(peer, inputs).values():
        assert verdict.startswith("UnicodeDecodeError" if peer == "python" else "ok")


def alterations(value, path=""):
    """Each way to change one scalar of a JSON value, with the path to that scalar."""
    if isinstance(value, dict):
        for key, item in value.items():
            for where, altered in alterations(item, f"{path}.{key}"):
                yield where, {**value, key: altered}
    elif isinstance(value, list):
        for i, item in enumerate(value):
            for where, altered in alterations(item, f"{path}[{i}]"):
                yield where, [*value[:i], altered, *value[i + 1 :]]
    elif isinstance(value, bool):
        yield path, not value
    elif isinstance(value, str):
        is_enum_or_i64 = re.fullmatch(r"[A-Z]+\d*|-?\d+", value)
        yield path, 99 if is_enum_or_i64 else "QUJD"  # also base64
    elif value is not None:
        yield path, 42


@pytest.fixture(scope="module")
def altered(peers):
    ours = peers.written_by("recwire")
    inputs = {}
    for case, idl, type_name in [
        ("ebc", "idl/modules.thrift", "EbcConfig"),
        ("pea", "idl/modules.thrift", "PeaConfig"),
        ("everything", "tests/codegen/everything.thrift", "Everything"),
        ("sparse", "tests/codegen/everything.thrift", "Sparse"),
        ("implicit", "tests/codegen/everything.thrift", "Implicit"),
        ("old", "tests/interop/evolution.thrift", "OldRecord"),
        ("new", "tests/interop/evolution.thrift", "NewRecord"),
    ]:
        value = json.loads(transcode("decode", idl, type_name, "compact", ours[case, "compact"]))
        for path, changed in alterations(value):
            text = json.dumps(changed).encode()
            inputs[case, "compact", path] = transcode("encode", idl, type_name, "compact", text)

    for case in ["ebc-envelope", "pea-envelope"]:
        for word in [b"Embedding", b"users"]:
            inputs[case, "binary", word] = ours[case, "binary"].replace(word, word.upper())
    return inputs


@pytest.mark.parametrize("peer", COMMANDS)
def test_it_notices_a_change_to_any_one_field(peers, altered, peer):
    inputs = {key: data for key, data in altered.items() if key[0] in cases_of(peer)}
    assert len(inputs) > 100
    assert peers.check(peer, inputs) == dict.fromkeys(inputs, "differs")
