"""Takes a model file apart and puts one together, with Apache Thrift and docs/file-format.md."""

import ctypes
import functools
import importlib
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from harness import ROOT
from thrift.protocol.TCompactProtocol import TCompactProtocolFactory
from thrift.TSerialization import deserialize, serialize

COMPACT = TCompactProtocolFactory()
PREAMBLE = struct.Struct("<8sIIq")
MAGIC = b"\x89RWM\r\n\x1a\n"
ROOM_FOR_THE_HEAD = 8192


@functools.cache
def types():
    """What Apache's compiler generates for the types that a release stores."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in ("manifest", "modules", "sharding"):
            source = ROOT / f"idl/{name}.thrift"
            subprocess.run(["thrift", "-r", "--gen", "py", "-out", folder, source], check=True)
        sys.path.insert(0, folder)
        for package in Path(folder).glob("*/ttypes.py"):
            found |= vars(importlib.import_module(f"{package.parent.name}.ttypes"))
    return SimpleNamespace(**found)


def checksum(data):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_int64
    return xxh3(data, ctypes.c_size_t(len(data)))


def read_manifest(path):
    contents = path.read_bytes()
    length = PREAMBLE.unpack_from(contents)[2]
    return deserialize(types().Manifest(), contents[PREAMBLE.size :][:length], COMPACT)


def encode_head(manifest, size, protocol=COMPACT):
    """All that comes before a first blob at the offset `size`."""
    encoded = serialize(manifest, protocol)
    head = PREAMBLE.pack(MAGIC, 1, len(encoded), checksum(encoded)) + encoded
    assert len(head) <= size
    return head.ljust(size, b"\0")


def rewrite_manifest(path, edit):
    """As another program would: with a checksum that matches. The blobs stay where they are."""
    manifest = read_manifest(path)
    first_blob = manifest.blobs[0].offset
    edit(manifest)
    path.write_bytes(encode_head(manifest, first_blob) + path.read_bytes()[first_blob:])
    return path


def read_file(path):
    """Gives the manifest and each blob's bytes."""
    manifest, contents = read_manifest(path), path.read_bytes()
    return manifest, [contents[blob.offset :][: blob.bytes] for blob in manifest.blobs]


def write_file(path, manifest, blobs, protocol=COMPACT):
    body = b""
    for blob, data in zip(manifest.blobs, blobs, strict=True):
        body += bytes(-len(body) % 64)
        blob.offset, blob.checksum = ROOM_FOR_THE_HEAD + len(body), checksum(data)
        body += data
    manifest.file_bytes = ROOM_FOR_THE_HEAD + len(body)
    path.write_bytes(encode_head(manifest, ROOM_FOR_THE_HEAD, protocol) + body)
    return path
