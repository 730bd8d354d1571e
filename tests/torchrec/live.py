"""Small TorchRec models and batches, and comparing them with recwire's."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import recwire
import torch
from recwire.torchrec import encapsulate_ir_modules
from torch import nn
from torchrec import (
    EmbeddingBagCollection,
    EmbeddingBagConfig,
    EmbeddingCollection,
    EmbeddingConfig,
    KeyedJaggedTensor,
    KeyedTensor,
    PoolingType,
)
from torchrec.modules.feature_processor_ import (
    PositionWeightedModule,
    PositionWeightedModuleCollection,
)
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.mc_modules import (
    LFU_EvictionPolicy,
    ManagedCollisionCollection,
    MCHManagedCollisionModule,
)
from torchrec.modules.regroup import KTRegroupAsDict

ROOT = Path(__file__).resolve().parents[2]
ROWS = 20


def ebc(*features, dim=8, is_weighted=False, device=None, **options):
    """A table for each feature."""
    tables = [
        EmbeddingBagConfig(ROWS, dim, f"t_{f}", feature_names=[f], **options) for f in features
    ]
    return EmbeddingBagCollection(tables, is_weighted, device and torch.device(device))


def ec(*features, dim=8, device=None):
    tables = [EmbeddingConfig(ROWS, dim, f"t_{f}", feature_names=[f]) for f in features]
    return EmbeddingCollection(tables, device and torch.device(device))


def randomise(model, seed=0):
    generator = torch.Generator().manual_seed(seed)
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor.copy_(torch.randn(tensor.shape, generator=generator))
    return model


def make_batch(keys="abcde", size=4, seed=0, weighted=False):
    generator = torch.Generator().manual_seed(seed)
    lengths = torch.randint(1, 4, (len(keys) * size,), generator=generator)
    values = torch.randint(ROWS, (int(lengths.sum()),), generator=generator)
    weights = torch.rand(len(values), generator=generator) if weighted else None
    return KeyedJaggedTensor(list(keys), values, weights, lengths)


class Ranker(nn.Module):
    """Every kind of module that TorchRec's IR covers, beside a dense layer."""

    def __init__(self, device=None):
        super().__init__()
        self.sparse = nn.Module()
        self.sparse.plain = ebc("a", "b", dim=16, device=device, pooling=PoolingType.MEAN)
        self.sparse.by_collection = FeatureProcessedEmbeddingBagCollection(
            ebc("c", "d", is_weighted=True, device=device),
            PositionWeightedModuleCollection({"c": 3, "d": 5}, device),
        )
        self.by_feature = FeatureProcessedEmbeddingBagCollection(
            ebc("e", is_weighted=True, device=device), {"e": PositionWeightedModule(4, device)}
        )
        self.regroup = KTRegroupAsDict([["c", "a"], ["d", "b", "c"]], ["user", "item"])
        self.dense = nn.Linear(8, 1, device=device)

    def forward(self, batch):
        groups = self.regroup([self.sparse.plain(batch), self.sparse.by_collection(batch)])
        pooled = self.by_feature(batch).values()
        return {**groups, "by_feature": pooled, "score": self.dense(pooled)}


class Wired(nn.Module):
    def __init__(self, forward=None, **modules):
        super().__init__()
        self.run = forward
        for name, module in modules.items():
            self.add_module(name, module)

    def forward(self, *args):
        return self.run(self, *args)


def scaled(tensor, factor=2):
    return KeyedTensor(tensor.keys(), tensor.length_per_key(), factor * tensor.values())


def changed(batch, **parts):
    kept = {"keys": batch.keys(), "values": batch.values(), "lengths": batch.lengths()}
    return KeyedJaggedTensor(**{**kept, "weights": batch.weights_or_none(), **parts})


def shift(batch):
    return changed(batch, values=(batch.values() + 1) % ROWS)


def cut(batch, most=50):
    lengths = batch.lengths()
    places = torch.cat([torch.arange(int(n)) for n in lengths])
    weights = batch.weights_or_none()
    return changed(
        batch,
        values=batch.values()[places < most],
        lengths=lengths.clamp(max=most),
        weights=None if weights is None else weights[places < most],
    )


def id_map(tables):
    module = MCHManagedCollisionModule(ROWS, torch.device("cpu"), LFU_EvictionPolicy(), 1)
    return ManagedCollisionCollection({tables[0].name: module}, tables)


def to_program(model, path, is_saved, *args):
    model, paths = encapsulate_ir_modules(model)
    program = torch.export.export(
        model, args or (make_batch(),), strict=False, preserve_module_call_signature=tuple(paths)
    )
    if not is_saved:
        return program
    torch.export.save(program, path.with_suffix(".pt2"))
    return path.with_suffix(".pt2")


def run_ranks(script, folder, n_ranks):
    command = [sys.executable, "-W", "ignore", Path(__file__).with_name(script), folder]
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    with ExitStack() as cleanup:
        ranks = [subprocess.Popen([*command, str(rank)], env=env) for rank in range(n_ranks)]
        for rank in ranks:
            cleanup.callback(rank.kill)
        assert all(rank.wait(timeout=600) == 0 for rank in ranks)


def assert_same_outputs(actual, expected):
    """Each of `actual` equals its namesake. Either may be a KeyedTensor or a plain tensor."""

    def as_tensor(output):
        if isinstance(output, recwire.KeyedTensor | recwire.JaggedTensor):
            return torch.from_dlpack(output.values())
        return output if isinstance(output, torch.Tensor) else output.values()

    assert actual
    for name, output in actual.items():
        torch.testing.assert_close(
            as_tensor(output), as_tensor(expected[name]), atol=1e-5, rtol=1e-5
        )


def assert_file_matches(path, ranker):
    outputs = recwire.open(path)(make_batch())
    assert outputs.keys() == {"user", "item", "by_feature"}
    assert_same_outputs(outputs, ranker(make_batch()))
