"""Batches from Python's own lists."""

import array

import numpy as np
import pytest
import recwire
from recwire import InvalidError, NotFoundError, ShapeError
from small_model import EXPECTED, contents

from_dict = recwire.KeyedJaggedTensor.from_dict


def test_a_model_takes_it(model):
    batch = from_dict({"user": [[0, 1], [2]], "item": [None, [9, 19]]})
    assert np.from_dlpack(model(batch)["pooled"]).tolist() == EXPECTED


@pytest.mark.parametrize(
    ("bags", "values", "lengths"),
    [
        ([[2, 3], [4]], [2, 3, 4], [2, 1]),
        (((2, 3), ()), [2, 3], [2, 0]),
        ([None, 0, [None], [5, None, 6]], [0, 5, 6], [0, 1, 0, 2]),
        ([range(2), array.array("H", [7])], [0, 1, 7], [2, 1]),
        ([np.array([2, 3], ">u2"), np.array([]), np.int8(4)], [2, 3, 4], [2, 0, 1]),
        ([[np.uint64(2), np.array(3)]], [2, 3], [2]),
        (np.array([2, 3]), [2, 3], [1, 1]),
        (np.arange(6).reshape(2, 3).T, [0, 3, 1, 4, 2, 5], [2, 2, 2]),
        (np.ma.masked_equal([[2, -1], [3, 4]], -1), [2, 3, 4], [1, 2]),
        (recwire.KeyedJaggedTensor(["a"], [2, 3], lengths=[2]).values(), [2, 3], [1, 1]),
        ([[-(2**63), 2**63 - 1]], [-(2**63), 2**63 - 1], [2]),
        ([None, []], [], [0, 0]),
        ([], [], []),
    ],
)
def test_forms_of_bags(bags, values, lengths):
    batch = from_dict({"a": bags})
    assert contents(batch) == (["a"], values, lengths, None)
    assert (batch.stride(), batch.values().dtype) == (len(lengths), "int64")


def test_tensors_as_bags():
    torch = pytest.importorskip("torch", reason="it needs PyTorch: ./dev test-torchrec")
    rows = [torch.tensor([2, 3]), torch.tensor([4])]
    batch = from_dict({"a": rows, "b": torch.nested.nested_tensor(rows, layout=torch.jagged)})
    assert contents(batch) == (["a", "b"], [2, 3, 4] * 2, [2, 1] * 2, None)
    with pytest.raises(TypeError, match=r"'a' .* bool"):
        from_dict({"a": [[torch.tensor(True)]]})


def test_weights_follow_their_ids_and_are_1_for_other_keys():
    batch = from_dict(
        {"plain": [1, 2, 3, 4], "scored": [[5, None, 6], None, 7, []]},
        {"scored": [np.array([0.5, 9, 0.1]), 9, 2, None]},
    )
    weights = [1, 1, 1, 1, 0.5, float(np.float32(0.1)), 2]
    assert contents(batch)[1:] == ([1, 2, 3, 4, 5, 6, 7], [1, 1, 1, 1, 2, 0, 1, 0], weights)


@pytest.mark.parametrize(
    ("bags", "weights", "error", "message"),
    [
        ([[1], [2], [3]], None, ShapeError, "'b' has 3 bags, but 'a' has 2"),
        ([[1.0], []], None, TypeError, "'b' .* float"),
        ([float("nan"), 1], None, TypeError, "'b' .* float"),
        (np.ones((2, 1)), None, TypeError, "'b' .* float"),
        ([[1, True], []], None, TypeError, "'b' .* bool"),
        ([[np.True_], []], None, TypeError, "'b' .* bool"),
        (["12", b"12"], None, TypeError, "'b' .* str"),
        ([b"12", []], None, TypeError, "'b' .* bytes"),
        ([{1, 2}, []], None, TypeError, "'b' .* set"),
        ([[[1]], []], None, TypeError, "'b' .* list"),
        (7, None, TypeError, "'b' must be a list with a bag for each sample"),
        ([[2**63], []], None, InvalidError, "'b' does not fit"),
        ([[-(2**63) - 1], []], None, InvalidError, "'b' does not fit"),
        (np.array([2**63, 1], np.uint64), None, InvalidError, "'b' does not fit"),
        ([[1], [2]], {"b": [[1]]}, ShapeError, "'b' has 2 bags of ids, but 1 of weights"),
        ([[1], [2, 3]], {"b": [[1, 1], [1]]}, ShapeError, "bag 0 of 'b' has 1 ids, but 2 weights"),
        ([[1], [2]], {"b": [[1], None]}, ShapeError, "bag 1 of 'b' has 1 ids, but 0 weights"),
        ([[1], [2]], {"b": [[1], [None]]}, InvalidError, "'b' is None"),
        ([[1], [2]], {"b": [1, float("nan")]}, InvalidError, "'b' .* not finite"),
        ([[1], [2]], {"b": [1, 1e39]}, InvalidError, "'b' .* not finite"),
        ([[1], [2]], {"b": [1, 10**400]}, InvalidError, "'b' .* not finite"),
        ([[1], [2]], {"b": [1, True]}, TypeError, "'b' .* bool"),
        ([[1], [2]], {"c": [1, 1]}, NotFoundError, "weights for 'c'"),
        ([[1], [2]], [1, 1], TypeError, "weights is a dict"),
    ],
)
def test_a_fault_names_its_key(bags, weights, error, message):
    with pytest.raises(error, match=message):
        from_dict({"a": [[1], [2]], "b": bags}, weights)


def test_it_takes_a_dict_with_string_keys():
    with pytest.raises(TypeError, match="a dict by key, not list"):
        from_dict([{"a": [1]}])
    with pytest.raises(TypeError, match="keys must be strings"):
        from_dict({0: [1]})
    with pytest.raises(ValueError, match="at least one key"):
        from_dict({})
