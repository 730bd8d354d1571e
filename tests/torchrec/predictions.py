"""Exporting whole predictions, and comparing them with a live model's."""

import recwire.onnx
import torch
from torch.utils._pytree import tree_map
from torchrec import JaggedTensor, KeyedTensor


def export_and_open(model, folder, sample, **options):
    recwire.onnx.export(model, folder, sample, **options)
    return recwire.onnx.open(folder)


def as_tensors(result):
    def convert(leaf):
        if isinstance(leaf, recwire.KeyedTensor | KeyedTensor):
            return {key: torch.from_dlpack(block) for key, block in leaf.to_dict().items()}
        if isinstance(leaf, recwire.JaggedTensor | JaggedTensor):
            return torch.from_dlpack(leaf.values()), torch.from_dlpack(leaf.lengths())
        return torch.as_tensor(leaf)

    return tree_map(
        convert, result, is_leaf=lambda node: isinstance(node, KeyedTensor | JaggedTensor)
    )


def assert_close(ours, theirs):
    torch.testing.assert_close(as_tensors(ours), as_tensors(theirs), rtol=1e-4, atol=1e-4)


@torch.no_grad()
def assert_predicts(predict, model, calls):
    for arguments in calls:
        assert_close(predict(*arguments), model.eval()(*arguments))
