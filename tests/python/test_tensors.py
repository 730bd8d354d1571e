"""The tensor operations, against what TorchRec and FBGEMM recorded."""

import json

import numpy as np
import pytest
import recwire
from small_model import FIXTURES, batch


def cases(name):
    return json.loads((FIXTURES / "tensor" / f"{name}.json").read_bytes())


def load_batch(fields):
    strides = fields.get("stride_per_key")
    return recwire.KeyedJaggedTensor(
        fields["keys"],
        fields["values"],
        fields.get("weights"),
        fields["lengths"],
        stride_per_key_per_rank=strides and [[stride] for stride in strides],
        inverse_indices=fields.get("inverse_keys")
        and (fields["inverse_keys"], fields["inverse_indices"]),
    )


def check_batch(actual, fields):
    assert actual.keys() == fields["keys"]
    assert memoryview(actual.values()).tolist() == fields["values"]
    assert memoryview(actual.lengths()).tolist() == fields["lengths"]
    if fields["keys"]:
        assert memoryview(actual.offsets()).tolist() == fields["offsets"]
    if "stride_per_key" in fields:
        assert actual.stride_per_key() == fields["stride_per_key"]

    weights, inverse = actual.weights_or_none(), actual.inverse_indices_or_none()
    assert (weights is None) == ("weights" not in fields)
    assert weights is None or np.array_equal(weights, np.float32(fields["weights"]))
    assert (inverse and memoryview(inverse[1]).tolist()) == fields.get("inverse_indices")


def load_matrix(fields):
    bits, floats = {"fp32": (np.int32, np.float32), "fp16": (np.int16, np.float16)}[fields["dtype"]]
    return np.array(fields["bits"]).astype(bits).view(floats)


def same_matrices(actual, recorded):
    pairs = zip(actual, map(load_matrix, recorded), strict=True)
    return all(a.dtype == b.dtype.name and np.array_equal(a, b) for a, b in pairs)


@pytest.mark.parametrize("case", cases("kjt-split"))
def test_split(case):
    source = load_batch(case["input"])
    parts = source.split(case["segments"])
    assert [part is source for part in parts] == case["is_input"]
    for part, fields in zip(parts, case["parts"], strict=True):
        check_batch(part, fields)


@pytest.mark.parametrize("case", cases("kjt-permute"))
def test_permute(case):
    check_batch(load_batch(case["input"]).permute(case["indices"]), case["result"])


@pytest.mark.parametrize("case", cases("kjt-concat"))
def test_concat(case):
    check_batch(recwire.KeyedJaggedTensor.concat(map(load_batch, case["inputs"])), case["result"])


def test_strides():
    assert (batch().stride(), batch().stride_per_key()) == (2, [2, 2])
    inverse = (["item", "user"], [[0] * 4, [2, 1, 0, 0]])
    uneven = batch(stride_per_key_per_rank=[[2, 1], [1, 0]], inverse_indices=inverse)
    assert (uneven.stride(), uneven.stride_per_key()) == (4, [3, 1])


# NumPy has no bfloat16.
@pytest.mark.parametrize(
    "case", [c for c in cases("permute-pooled") if c["input"]["dtype"] != "bf16"]
)
def test_permute_pooled(case):
    permute = getattr(recwire, case["operator"])
    actual = permute(load_matrix(case["input"]), case["offsets"], case["permute"])
    assert same_matrices([actual], [case["output"]])


@pytest.mark.parametrize(
    "case",
    [c for c in cases("regroup") if c["inputs"][0]["dtype"] == c["outputs"][0]["dtype"] != "bf16"],
)
def test_regroup_and_permute_multi_embedding(case):
    matrices = [load_matrix(matrix) for matrix in case["inputs"]]
    tensors = map(recwire.KeyedTensor, case["keys"], case["length_per_key"], matrices)
    assert same_matrices(recwire.regroup(tensors, case["groups"]), case["outputs"])

    widths = [len(output["bits"][0]) for output in case["outputs"]]
    actual = recwire.permute_multi_embedding(matrices, case["permutes"], widths)
    assert same_matrices(actual, case["outputs"])


MATRIX = np.zeros((2, 4), np.float32)
KEYED = recwire.KeyedTensor(["a", "b"], [1, 3], MATRIX)


def test_keys_can_be_listed_and_looked_for():
    assert (list(KEYED), "a" in KEYED, "c" in KEYED) == (["a", "b"], True, False)
    assert (list(batch()), "user" in batch(), "c" in batch()) == (["user", "item"], True, False)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: batch()["other"], KeyError),
        (lambda: batch().split([3]), recwire.Error),
        (lambda: batch().split([-1]), ValueError),
        (lambda: batch().permute([2]), recwire.Error),
        (lambda: batch().permute([0.5]), TypeError),
        (lambda: batch(lengths=None), recwire.Error),
        (lambda: batch(stride_per_key_per_rank=[[4]]), ValueError),
        (lambda: batch(inverse_indices=(["user", "item"], [[0], [0, 1]])), ValueError),
        (lambda: recwire.KeyedJaggedTensor("ab", [], lengths=[]), TypeError),
        (lambda: recwire.KeyedJaggedTensor([1], [], lengths=[]), TypeError),
        (lambda: recwire.KeyedJaggedTensor(["a\0b"], [], lengths=[]), ValueError),
        (lambda: recwire.KeyedJaggedTensor.concat([]), recwire.Error),
        (lambda: recwire.KeyedTensor(["a"], [3], MATRIX), recwire.ShapeError),
        (lambda: recwire.KeyedTensor(["a"], [1, 3], MATRIX), ValueError),
        (lambda: KEYED["c"], KeyError),
        (lambda: recwire.regroup([KEYED], [["c"]]), KeyError),
        (lambda: recwire.regroup([KEYED, KEYED], [["a"]]), recwire.Error),
        (lambda: recwire.regroup({"pooled": KEYED}, [["a"]]), TypeError),
        (lambda: recwire.regroup([], [["a"]]), ValueError),
        (lambda: recwire.permute_pooled_embs(MATRIX, [0, 1, 4], [0, 0]), recwire.Error),
        (lambda: recwire.permute_pooled_embs(MATRIX, [0, 1, 4], [2]), recwire.Error),
        (lambda: recwire.permute_pooled_embs(MATRIX, [0, 1 << 60], [0]), recwire.Error),
        (lambda: recwire.permute_pooled_embs(MATRIX, np.zeros(2), [0]), recwire.ShapeError),
        (lambda: recwire.permute_pooled_embs(np.zeros((2, 4)), [0, 4], [0]), recwire.ShapeError),
        (lambda: recwire.permute_multi_embedding([MATRIX], [[0, 0, 2, 0, 3]], [3]), recwire.Error),
        (lambda: recwire.permute_multi_embedding([MATRIX], [[0, 0, 0, 0, 1]], [-1]), ValueError),
        (lambda: recwire.Array(), TypeError),
    ],
)
def test_refuses(call, error):
    with pytest.raises(error):
        call()
