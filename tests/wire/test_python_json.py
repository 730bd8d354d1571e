"""Our JSON is byte for byte what Python's json module writes, and reads back exactly."""

import json
import math
import os
import random
import struct
import subprocess
from pathlib import Path

import pytest

TRANSCODE = Path(os.environ["RECWIRE_BUILD_DIR"]) / "tests/wire/transcode"
SEED = os.environ.get("RECWIRE_TEST_SEED", "0")


def transcode(kind, source, target, data, **environment):
    environment = {**os.environ, "LC_ALL": "C", **environment}
    command = [TRANSCODE, kind, source, target]
    return subprocess.run(
        command, input=data, stdout=subprocess.PIPE, env=environment, check=True
    ).stdout


def check_doubles(values, **environment):
    binary = struct.pack(f">bi{len(values)}d", 4, len(values), *values)
    text = json.dumps(values).encode()
    printed = transcode("reals", "binary", "json", binary, **environment)
    ours, theirs = printed.split(b" "), text.split(b" ")
    assert [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]][:5] == []
    is_read_back = transcode("reals", "json", "binary", text, **environment) == binary
    assert is_read_back


def with_neighbours(values):
    return [math.nextafter(value, side) for value in values for side in (0, value, math.inf)]


def test_doubles_of_random_bits():
    values = struct.unpack("200000d", random.Random(SEED).randbytes(8 * 200_000))
    check_doubles([value for value in values if not math.isnan(value)])


def test_doubles_that_people_and_models_make():
    rng = random.Random(SEED)
    short = [float(f"{rng.randrange(10**5)}e{rng.randrange(-25, 25)}") for _ in range(30_000)]
    singles = struct.pack("30000f", *(rng.gauss(0, 1) for _ in range(30_000)))
    whole = [float(rng.getrandbits(rng.randrange(1, 70))) for _ in range(30_000)]
    check_doubles([*short, *struct.unpack("30000f", singles), *whole])


def test_doubles_at_the_edges():
    check_doubles(with_neighbours([2.0**n for n in range(-1074, 1024)]))
    check_doubles(with_neighbours([float(f"1e{n}") for n in range(-323, 309)]))
    check_doubles([n * 5e-324 for n in range(2000)])
    check_doubles([-0.0, math.inf, -math.inf, math.nan, 1.7976931348623157e308])


def test_a_decimal_comma_changes_nothing(tmp_path):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the locales package is not installed")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    check_doubles([1.5, -2.5e-7, 1234567.0], LOCPATH=str(tmp_path), LC_ALL="de_DE")


def test_every_character():
    characters = [chr(n) for n in range(0x110000) if not 0xD800 <= n < 0xE000]
    texts = ["".join(characters[i : i + 1000]) for i in range(0, len(characters), 1000)]
    escaped = json.dumps(texts).encode()
    for text in (escaped, json.dumps(texts, ensure_ascii=False).encode()):
        is_same = transcode("texts", "json", "json", text) == escaped
        assert is_same


def random_document(rng, depth):
    def text():
        return "".join(rng.choices('ab"\\/\0\n\x7fé😀', k=rng.randrange(4)))

    if depth == 0 or rng.random() < 0.2:
        integer = rng.getrandbits(rng.randrange(1, 100)) * rng.choice([1, -1])
        return rng.choice([None, True, False, integer, rng.gauss(0, 1e9), -math.inf, text()])
    children = [random_document(rng, depth - 1) for _ in range(rng.randrange(5))]
    return children if rng.random() < 0.5 else {text(): child for child in children}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_any_document_is_embedded_unaltered(encoding):
    rng = random.Random(SEED + encoding)
    document = [random_document(rng, 5) for _ in range(200)]
    saved = json.dumps(document, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    is_same = (
        transcode("document", "json", "json", saved.encode(encoding))
        == json.dumps(document).encode()
    )
    assert is_same


def refuse_repeats(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a repeated key")
    return dict(pairs)


def test_damaged_text_is_refused_exactly_when_python_refuses_it():
    whole = '{"a": [1, 2.5e3, {"b": "x\\u0000y"}], "b": {}, "c": [[], -Infinity, null]}'
    pieces = [*'{}[],:"\\u0-.eb \né', "", "\\u0000", "\\ud800", "\\u12", "NaN"]
    rng = random.Random(SEED)
    outcomes = set()
    for _ in range(400):
        place = rng.randrange(len(whole))
        text = whole[:place] + rng.choice(pieces) + whole[place + rng.randrange(3) :]
        command = [TRANSCODE, "document", "json", "json"]
        ours = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        outcomes.add(ours.returncode)
        try:
            value = json.loads(text, object_pairs_hook=refuse_repeats)
            json.dumps(value, ensure_ascii=False).encode()  # half of a surrogate pair fails here
        except ValueError:
            assert ours.stderr.startswith(b"line "), text
        else:
            assert json.dumps(json.loads(ours.stdout)) == json.dumps(value), text
    assert outcomes == {0, 1}
