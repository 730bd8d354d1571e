"""Whole models, with their sparse modules' outputs taken from a file, predict as they did."""

import importlib
import inspect
import pkgutil
from types import SimpleNamespace

import pytest
import recwire
import torch
import torchrec.models
from live import ROWS, assert_same_outputs, ebc, ec, make_batch, randomise
from recording.quantised import quantise
from torch import nn
from torchrec import (
    DataType,
    EmbeddingCollection,
    EmbeddingConfig,
    JaggedTensor,
    KeyedJaggedTensor,
    KeyedTensor,
)
from torchrec.datasets.utils import Batch
from torchrec.distributed.test_utils import test_model
from torchrec.inference.modules import quantize_inference_model
from torchrec.models import deepfm, dlrm
from torchrec.models.experimental.transformerdlrm import DLRM_Transformer
from torchrec.modules.itep_embedding_modules import ITEPEmbeddingBagCollection
from torchrec.modules.mlp import MLP

DIM = 16


class TwoTower(nn.Module):
    def __init__(self):
        super().__init__()
        self.user, self.item = ebc("a", "b", dim=DIM), ebc("c", dim=DIM)
        self.user_mlp, self.item_mlp = MLP(2 * DIM, [8]), MLP(DIM, [8])

    def forward(self, batch):
        users, items = self.user(batch).values(), self.item(batch).values()
        return (self.user_mlp(users) * self.item_mlp(items)).sum(1)


class Bert4Rec(nn.Module):
    """A padded history, learned positions, an encoder, and a score for each item."""

    def __init__(self):
        super().__init__()
        self.items = ec("a", dim=DIM)
        self.positions = nn.Parameter(torch.zeros(5, DIM))
        self.encoder = nn.TransformerEncoderLayer(DIM, 2, 32, batch_first=True)
        self.scores = nn.Linear(DIM, ROWS)

    def forward(self, batch):
        history = self.items(batch)["a"].to_padded_dense(5)
        return self.scores(self.encoder(history + self.positions))


class Hstu(nn.Module):
    """As in MLPerf's DLRM-v3: histories and candidates come in two batches and share fp16 tables.

    The model joins the batches, whose other keys are payloads that no table reads.
    """

    def __init__(self):
        super().__init__()
        tables = {"item": ["seen", "candidate"], "user": ["user"], "kind": ["seen_kind", "kind"]}
        self.collection = EmbeddingCollection(
            [EmbeddingConfig(ROWS, DIM, n, DataType.FP16, keys) for n, keys in tables.items()]
        )
        self.uvqk, self.head = nn.Linear(DIM, 4 * DIM), nn.Linear(DIM, 1)

    def forward(self, history, candidates):
        both = KeyedJaggedTensor.from_lengths_sync(
            history.keys() + candidates.keys(),
            torch.cat([history.values(), candidates.values()]),
            torch.cat([history.lengths(), candidates.lengths()]),
        )
        rows = {key: jagged.to_padded_dense(3) for key, jagged in self.collection(both).items()}
        parts = [rows["user"], rows["seen"] + rows["seen_kind"], rows["candidate"] + rows["kind"]]
        u, v, q, k = nn.functional.silu(self.uvqk(torch.cat(parts, 1))).chunk(4, dim=2)
        attended = nn.functional.silu(q @ k.mT).tril() @ v
        return self.head(nn.functional.layer_norm(attended, [DIM]) * u)[:, -3:]


def tables():
    return ebc("a", "b", "c", dim=DIM)


def dense_and_sparse(seed):
    dense = torch.randn(4, 3, generator=torch.Generator().manual_seed(seed))
    return dense, make_batch(seed=seed)


def model_input(seed):
    dense, batch = dense_and_sparse(seed)
    return (SimpleNamespace(float_features=dense, idlist_features=batch),)


def labelled(seed):
    return (Batch(*dense_and_sparse(seed), labels=torch.ones(4)),)


def sparse(seed):
    return (make_batch(seed=seed),)


def history_and_candidates(seed):
    history = make_batch(["user", "seen", "seen_kind", "time"], seed=seed)
    return history, make_batch(["candidate", "kind"], seed=seed + 10)


LAYERS = (3, [DIM], [4, 1])
MODELS = {
    dlrm.DLRM: (lambda kind: kind(tables(), *LAYERS), dense_and_sparse),
    dlrm.DLRM_DCN: (lambda kind: kind(tables(), *LAYERS, 2, 4), dense_and_sparse),
    dlrm.DLRM_Projection: (lambda kind: kind(tables(), *LAYERS, [DIM], [DIM]), dense_and_sparse),
    dlrm.DLRMTrain: (lambda kind: kind(dlrm.DLRM(tables(), *LAYERS)), labelled),
    dlrm.DLRMWrapper: (lambda kind: kind(tables(), *LAYERS), model_input),
    dlrm.SparseArch: (lambda kind: kind(tables()), sparse),
    DLRM_Transformer: (lambda kind: kind(tables(), *LAYERS, 2, 1), dense_and_sparse),
    deepfm.SimpleDeepFMNN: (lambda kind: kind(3, tables(), 8, 4), dense_and_sparse),
    deepfm.SimpleDeepFMNNWrapper: (lambda kind: kind(3, tables(), 8, 4), model_input),
    deepfm.SparseArch: (lambda kind: kind(tables()), sparse),
    TwoTower: (lambda kind: kind(), sparse),
    Bert4Rec: (lambda kind: kind(), sparse),
    Hstu: (lambda kind: kind(), history_and_candidates),
}


def answer_from_file(model, path):
    """Makes each collection of `model` give the file's outputs, once they are known to be close."""
    ours, calls = recwire.open(path), []

    def replace(name, theirs, batch):
        outputs = ours(batch, outputs=[name])
        calls.append(name)
        if isinstance(theirs, KeyedTensor):
            output = outputs[name]
            given = KeyedTensor(output.keys(), output.length_per_key(), torch.from_dlpack(output))
            torch.testing.assert_close(given.values(), theirs.values(), atol=2e-6, rtol=0)
            return given
        given = {}
        for key, jagged in theirs.items():
            output = outputs[f"{name}.{key}"]
            values, lengths = map(torch.from_dlpack, (output.values(), output.lengths()))
            torch.testing.assert_close(values, jagged.values(), atol=1e-6, rtol=0)
            given[key] = JaggedTensor(values, lengths=lengths)
        return given

    for name in ours.config["modules"]:
        model.get_submodule(name).register_forward_hook(
            lambda _module, args, theirs, name=name: replace(name, theirs, *args)
        )
    return calls


def quantise_tables(model):
    for name, child in list(model.named_children()):
        if isinstance(child, EmbeddingCollection):
            n_tables = len(child.embedding_configs())
            model.add_module(name, quantise(child, [DataType.INT8] * n_tables))
            return model
    return quantize_inference_model(model)


@pytest.mark.parametrize("kind", MODELS, ids=lambda kind: f"{kind.__module__}.{kind.__name__}")
@pytest.mark.parametrize("is_quantised", [False, True])
@pytest.mark.parametrize("has_sample", [False, True])
@torch.no_grad()
def test_a_model_predicts_the_same_from_its_file(path, kind, is_quantised, has_sample):
    make, make_arguments = MODELS[kind]
    torch.manual_seed(0)
    model = make(kind).eval()
    for module in model.modules():
        if isinstance(module, nn.Embedding | nn.EmbeddingBag):
            randomise(module)
    model = quantise_tables(model) if is_quantised else model
    recwire.export(model, path, sample=make_arguments(0) if has_sample else None)

    expected = model(*make_arguments(1))
    calls = answer_from_file(model, path)
    predicted = model(*make_arguments(1))
    assert calls
    if isinstance(expected, KeyedTensor):
        predicted, expected = predicted.values(), expected.values()
    torch.testing.assert_close(predicted, expected)


def test_every_model_of_torchrecs_is_tried():
    packages = [torchrec.models, importlib.import_module("torchrec.models.experimental")]
    names = [m.name for p in packages for m in pkgutil.iter_modules(p.__path__, f"{p.__name__}.")]
    with_tables = {
        kind
        for name in names
        if ".test" not in name
        for kind in vars(importlib.import_module(name)).values()
        if inspect.isclass(kind) and kind.__module__ == name
        if {"embedding_bag_collection", "dlrm_module"} & set(inspect.signature(kind).parameters)
    }
    assert with_tables == set(MODELS) - {TwoTower, Bert4Rec, Hstu}


def test_itep_is_refused_by_name(path):
    pruner = nn.Module()  # the real one needs a GPU
    pruner.table_name_to_unpruned_hash_sizes = {"t_a": 10 * ROWS}
    with pytest.raises(recwire.UnsupportedError, match="ITEPEmbeddingBagCollection"):
        recwire.export(ITEPEmbeddingBagCollection(ebc("a"), pruner), path)


@pytest.mark.parametrize("processed", ["t_a", "a"])
def test_torchrecs_test_model(path, processed):
    """`max_feature_lengths` chooses tables by name, so a feature alone leaves its FP-EBC empty."""
    tables, scored = ebc("a", "b").embedding_bag_configs(), ebc("c").embedding_bag_configs()
    lengths = {"a": 9, processed: 9}
    model = randomise(test_model.TestSparseNN(tables, 10, scored, max_feature_lengths=lengths))
    recwire.export(model, path)

    plain, weighted = make_batch("ab"), make_batch("c", weighted=True)
    expected = {"ebc": model.sparse.ebc(plain), "weighted_ebc": model.sparse.weighted_ebc(weighted)}
    if processed == "t_a":
        expected["fp_ebc"] = model.sparse.fp_ebc(plain)
    outputs = {k.removeprefix("sparse."): v for k, v in recwire.open(path)(plain, weighted).items()}
    assert outputs.keys() == expected.keys()
    assert_same_outputs(outputs, expected)
