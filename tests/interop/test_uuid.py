"""uuid, which Apache Thrift 0.17 lacks, against the bytes that its specifications give.

Both protocols write the 16 bytes in big-endian order with no length. The type is 16 in the binary
protocol and 13 in the compact one.
"""

import json
import uuid

import pytest
from conftest import transcode

IDL = "tests/interop/uuids.thrift"
A = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
B = uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")

ONE = {"one": str(A)}
MANY = {"many": [str(A), str(B)]}
PAIRS = {"pairs": [[str(A), str(B)]]}

each_field = pytest.mark.parametrize(
    ("value", "protocol", "field"),
    [
        (ONE, "binary", f"10 0001 {A.hex}"),
        (ONE, "compact", f"1d {A.hex}"),
        (MANY, "binary", f"0f 0002 10 00000002 {A.hex} {B.hex}"),
        (MANY, "compact", f"29 2d {A.hex} {B.hex}"),
        (PAIRS, "binary", f"0d 0003 10 10 00000001 {A.hex} {B.hex}"),
        (PAIRS, "compact", f"3b 01 dd {A.hex} {B.hex}"),
    ],
)


@each_field
def test_it_is_written_and_read_as_specified(value, protocol, field):
    data = bytes.fromhex(f"{field} 00")
    assert transcode("encode", IDL, "Uuids", protocol, json.dumps(value).encode()) == data
    assert json.loads(transcode("decode", IDL, "Uuids", protocol, data)) == value


@each_field
def test_a_reader_without_the_field_skips_it(value, protocol, field):
    after = {"binary": "03 0004 07", "compact": "03 08 07"}[protocol]
    data = bytes.fromhex(f"{field} {after} 00")
    assert json.loads(transcode("decode", IDL, "Unaware", protocol, data)) == {"after": 7}
