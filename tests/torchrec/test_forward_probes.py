"""A change in a forward is found even if it spares the sample, at a cost that follows the job."""

from collections import OrderedDict, namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
import recwire
import torch
from live import ROWS, Wired, cut, ebc, ec, make_batch
from torch import nn
from torchrec import KeyedJaggedTensor


@pytest.mark.parametrize("sample", [None, make_batch()])
@pytest.mark.parametrize("most", [512, 1000, 16_384])
@pytest.mark.parametrize("part", ["pooled", "first", "second"])
def test_a_cut_of_long_bags_is_found(path, part, most, sample):
    def forward(model, batch):
        for name, module in model.named_children():
            module(cut(batch, most) if name == part else batch)

    model = Wired(forward, first=ec("a"), second=ec("b"), pooled=ebc("c"))
    with pytest.raises(recwire.UnsupportedError, match=f"'{part}' gets other lengths"):
        recwire.export(model, path, sample=sample)


@pytest.mark.parametrize("sample", [None, make_batch()])
@pytest.mark.parametrize("exclude", [[], ["history"], ["words"]])
def test_no_huge_sequence_reaches_the_dense_layers(path, exclude, sample):
    seen = []

    def forward(model, batch):
        model.pooled(batch)
        seen.append(len(model.history(batch)["a"].values()))
        seen.append(len(model.words(batch["b"].values())))

    model = Wired(forward, pooled=ebc("a", "b"), history=ec("a"), words=nn.Embedding(ROWS, 4))
    recwire.export(model, path, sample=sample, exclude=exclude)
    assert 257 <= max(seen) < 300


@dataclass(frozen=True, slots=True)
class Frozen:
    sparse: KeyedJaggedTensor


@pytest.mark.parametrize(
    "kind", [Frozen, namedtuple("Pair", "sparse"), SimpleNamespace, OrderedDict]
)
def test_a_batch_is_probed_inside_any_object(path, kind):
    def read(example):
        return example["sparse"] if kind is OrderedDict else example.sparse

    example = kind(sparse=(batch := make_batch()))
    model = Wired(lambda m, given: m.part(cut(read(given[0]))), part=ebc("a"))
    with pytest.raises(recwire.UnsupportedError, match="other lengths"):
        recwire.export(model, path, sample=[example])
    assert read(example) is batch


def test_a_batch_with_inverse_indices_is_probed(path):
    batch = KeyedJaggedTensor(
        ["a", "b"],
        torch.tensor([1, 2, 3]),
        lengths=torch.tensor([1, 1, 1]),
        stride_per_key_per_rank=[[1], [2]],
        inverse_indices=(["a", "b"], torch.tensor([[0, 0, 0], [0, 1, 1]])),
    )
    model = Wired(lambda m, b: m.part(cut(b) if b.lengths().max() > 50 else b), part=ebc("a", "b"))
    with pytest.raises(recwire.UnsupportedError, match="other lengths"):
        recwire.export(model, path, sample=batch)


@pytest.mark.parametrize("has_sample", [False, True])
def test_a_module_is_read_as_often_however_many_there_are(path, monkeypatch, has_sample):
    reads, read = [], KeyedJaggedTensor.__getitem__
    monkeypatch.setattr(KeyedJaggedTensor, "__getitem__", lambda *a: reads.append(1) or read(*a))

    def count(n_modules):
        reads.clear()
        keys = [f"f{i}" for i in range(n_modules)]
        model = Wired(lambda m, b: [part(b) for part in m.children()], **{k: ebc(k) for k in keys})
        recwire.export(model, path, sample=make_batch(keys) if has_sample else None)
        return len(reads)

    assert count(8) == 4 * count(2) > 0
