"""What a model computes, in plain float64 NumPy."""

from collections import Counter

import numpy as np
from tensor_files import to_bf16, to_fp32

CODE_BITS = {"INT8": 8, "INT4": 4, "INT2": 2}


def quantise(rows, bits):
    """FBGEMM's n-bit formula, in float32: the codes, and each row's fp16 scale and bias."""
    rows = to_fp32(rows)
    top = np.float32(2**bits - 1)
    bias = rows.min(axis=1, keepdims=True).astype(np.float16)
    scale = ((rows.max(axis=1, keepdims=True) - to_fp32(bias)) / top).astype(np.float16)
    scale[scale == 0] = 1
    codes = np.rint((rows - to_fp32(bias)) * (np.float32(1) / to_fp32(scale)))
    return np.clip(codes, 0, top).astype(np.uint8), scale, bias


def as_stored(rows, data_type):
    """The values that a table of `data_type` holds for `rows`."""
    if data_type in CODE_BITS:
        codes, scale, bias = quantise(rows, CODE_BITS[data_type])
        return codes * scale.astype(np.float64) + bias.astype(np.float64)
    narrow = {"FP32": np.float32, "FP16": np.float16, "BF16": to_bf16}[data_type]
    return to_fp32(narrow(rows)).astype(np.float64)


def pool(rows, bags, mean):
    """`bags` has a list of (id, weight) pairs for each sample."""
    result = np.zeros((len(bags), rows.shape[1]))
    for sample, bag in enumerate(bags):
        if bag:
            ids, weights = zip(*bag, strict=True)
            result[sample] = np.dot(weights, rows[list(ids)]) / (len(bag) if mean else 1)
    return result


def block_names(tables):
    """(name, table, feature) for each block, in order."""
    pairs = [(table, feature) for table in tables for feature in table["feature_names"]]
    uses = Counter(feature for _, feature in pairs)
    return [(f if uses[f] == 1 else f"{f}@{table['name']}", table, f) for table, f in pairs]


def output(blocks, keys):
    return {
        "keys": list(keys),
        "length_per_key": [blocks[key].shape[1] for key in keys],
        "values": np.concatenate([blocks[key] for key in keys], axis=1),
    }
