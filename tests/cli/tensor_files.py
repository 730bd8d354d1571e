"""safetensors files as dicts of NumPy arrays. NumPy has no bfloat16, so uint16 stands for it."""

import json
import struct
from pathlib import Path

import numpy as np

DTYPES = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "BF16": "<u2",
    "I64": "<i8",
    "I32": "<i4",
    "U8": "u1",
}
DTYPE_NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def to_bf16(values):
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def to_fp32(values):
    if values.dtype == np.uint16:
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)


def split_file(path):
    """The header, as a dict, and the data."""
    contents = Path(path).read_bytes()
    (size,) = struct.unpack_from("<Q", contents)
    return json.loads(contents[8 : 8 + size]), contents[8 + size :]


def join_file(path, header, data=b""):
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)
    return Path(path)


def load(path):
    """Reads a file or a set's index, and checks that the tensors tile the data."""
    path = Path(path)
    if path.suffix == ".json":
        weight_map = json.loads(path.read_bytes())["weight_map"]
        return {name: load(path.parent / shard)[name] for name, shard in weight_map.items()}

    header, data = split_file(path)
    header.pop("__metadata__", None)
    tensors, position = {}, 0
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        begin, end = entry["data_offsets"]
        assert begin == position
        values = np.frombuffer(data[begin:end], DTYPES[entry["dtype"]])
        tensors[name], position = values.reshape(entry["shape"]).copy(), end
    assert position == len(data)
    return tensors


def save(path, tensors):
    header, data = {}, b""
    for name, values in tensors.items():
        header[name] = {
            "dtype": DTYPE_NAMES[values.dtype],
            "shape": values.shape,
            "data_offsets": [len(data), len(data) + values.nbytes],
        }
        data += values.tobytes()
    return join_file(path, header, data)


def assert_identical(tensors, expected):
    """Bit for bit, so that -0 is not 0."""
    assert sorted(tensors) == sorted(expected)
    for name, wanted in expected.items():
        values = tensors[name]
        assert (values.dtype, values.shape) == (wanted.dtype, wanted.shape), name
        np.testing.assert_array_equal(values.view(np.uint8), wanted.view(np.uint8), name)
