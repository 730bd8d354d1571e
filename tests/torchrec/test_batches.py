"""The forms of batch that TorchRec's modules take."""

import pytest
import recwire
import torch
from live import assert_same_outputs, ebc, make_batch, randomise
from tensordict import TensorDict
from torchrec import KeyedJaggedTensor
from torchrec.modules.embedding_configs import DataType


def export(module, folder):
    recwire.export(randomise(module), folder / "m.rwm")
    return recwire.open(folder / "m.rwm")


def nested(*bags, layout=torch.jagged):
    return torch.nested.nested_tensor([torch.tensor(b, dtype=int) for b in bags], layout=layout)


@pytest.mark.parametrize("dtype", [torch.int16, torch.int8, torch.uint8])
def test_narrow_integers(tmp_path, dtype):
    module, wide = ebc("a", "b"), make_batch("ab")
    batch = KeyedJaggedTensor(wide.keys(), wide.values().to(dtype), None, wide.lengths().to(dtype))
    assert_same_outputs(export(module, tmp_path)(batch), {"pooled": module(wide)})


def test_a_weighted_fp16_collection(tmp_path):
    module = ebc("a", "b", is_weighted=True, data_type=DataType.FP16)
    model, wide = export(module, tmp_path), make_batch("ab", weighted=True)
    batch = KeyedJaggedTensor(wide.keys(), wide.values(), wide.weights().half(), wide.lengths())
    got = torch.from_dlpack(model(batch)["pooled"])
    torch.testing.assert_close(got, module(batch).values().float(), atol=4e-3, rtol=2e-3)


def test_bfloat16_weights(tmp_path):
    module, wide = ebc("a", is_weighted=True), make_batch("a", weighted=True)
    narrow, exact = (
        KeyedJaggedTensor(["a"], wide.values(), wide.weights().bfloat16().to(t), wide.lengths())
        for t in (torch.bfloat16, torch.float32)
    )
    assert_same_outputs(export(module, tmp_path)(narrow), {"pooled": module(exact)})


def test_offsets_must_agree_with_lengths(tmp_path):
    lengths, offsets = torch.tensor([1, 2]), torch.tensor([0, 2, 3])
    batch = KeyedJaggedTensor(["a"], torch.tensor([1, 2, 3]), None, lengths, offsets)
    with pytest.raises(recwire.InvalidError, match="the length is 1, but the offsets go"):
        export(ebc("a"), tmp_path)(batch)


def test_a_tensordict_of_bags(tmp_path):
    module = ebc("a", "b")
    model = export(module, tmp_path)
    batch = TensorDict({"b": nested([4], [5, 6]), "a": nested([1, 2], [])}, [2])
    expected = {"pooled": module(batch)}
    assert_same_outputs(model(batch), expected)

    with_gaps = torch.nested.nested_tensor_from_jagged(
        torch.tensor([9, 4, 9, 5, 6]), torch.tensor([1, 3, 5]), torch.tensor([1, 2])
    )
    by_strides = nested([1, 2], [], layout=torch.strided)
    assert_same_outputs(model({"a": by_strides, "b": with_gaps}), expected)

    with pytest.raises(TypeError, match="'b' is no such tensor"):
        model({"a": batch["a"], "b": torch.zeros(2, 2, dtype=int)})
    with pytest.raises(recwire.InvalidError, match="stride"):
        model({"a": nested([1], [2], [3]), "b": nested([4])})
