"""A compiled or checkpointed model gives the file that the bare one does."""

import pytest
import recwire
import torch
from live import ROWS, Wired, ebc, ec, make_batch, randomise, to_program
from torch import nn
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torchrec.modules.regroup import KTRegroupAsDict


class Model(nn.Module):
    def __init__(self, wrap=lambda module: module):
        super().__init__()
        self.words = wrap(nn.Embedding(ROWS, 4))
        self.tower = wrap(Wired(lambda m, b: m.history(b), history=ec("a")))
        self.left, self.right = wrap(ebc("b")), ebc("b")
        self.regroup = wrap(KTRegroupAsDict([["b"]], ["all"]))
        self.dense = nn.Linear(3, 1)
        randomise(self)

    def forward(self, dense, batch):
        pooled = self.regroup([self.left(batch)]), self.right(batch)
        return self.dense(dense), self.words(batch["c"].values()), self.tower(batch), pooled


def assert_same_file(path, bare, wrapped, **options):
    recwire.export(bare, expected := path.with_name("bare.rwm"), **options)
    recwire.export(wrapped, path, **options)
    assert path.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("wrap", [torch.compile, checkpoint_wrapper])
@pytest.mark.parametrize("route", ["sample", "inputs", "weights"])
def test_wrappers_leave_no_trace(path, wrap, route):
    options = {"sample": make_batch()} if route == "sample" else {"inputs": {"regroup": ["left"]}}
    if route == "weights":
        options["weights"] = wrap(Model(wrap)).state_dict()
    assert_same_file(path, Model(), wrap(Model(wrap)), **options)


@pytest.mark.parametrize("sample", [None, make_batch(["input", "a"])])
@pytest.mark.parametrize("module", [nn.EmbeddingBag(ROWS, 4), ebc("a"), nn.ModuleList([ebc("a")])])
def test_a_compiled_module_or_container(path, module, sample):
    assert_same_file(path, module, torch.compile(module), sample=sample)


def test_paths_may_be_given_as_named_modules_lists_them(path):
    inputs = {"_orig_mod.regroup": ["_orig_mod.left"]}
    recwire.export(torch.compile(Model()), path, exclude=["_orig_mod.tower"], inputs=inputs)
    assert sorted(recwire.open(path).output_names) == ["all", "right", "words"]


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_program_with_a_compiled_part(path, is_saved):
    model = Wired(lambda m, b: m.words(b.values()), words=torch.compile(nn.Embedding(ROWS, 4)))
    recwire.export(to_program(model, path, is_saved), path)
    assert recwire.open(path).output_names == ["words"]

    model.run = lambda m, batch: m.words(batch.values() // 2)
    with pytest.raises(recwire.UnsupportedError, match="'words' takes"):
        recwire.export(to_program(model, path, is_saved), path)
