"""Weights as PyTorch's wrappers name them, and as each of its writers saves them."""

import argparse
import collections
import os
import pickle
import shutil

import numpy as np
import pytest
import recwire
import recwire.torchrec
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from live import Ranker, assert_file_matches, assert_same_outputs, ebc, make_batch, randomise
from recording.quantised import quantise
from safetensors.torch import save_file, save_model
from torch import nn
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torch.distributed.checkpoint._extension import ZStandard
from torch.distributed.checkpoint.filesystem import SerializationFormat
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.export.pt2_archive._package import package_pt2
from torchrec import DataType, EmbeddingCollection, EmbeddingConfig
from torchrec.modules import mc_modules
from torchrec.modules.mc_embedding_modules import ManagedCollisionEmbeddingBagCollection

pytestmark = pytest.mark.filterwarnings("ignore")


def by_writer(make_writer):
    return lambda state, path: dcp.save(state, storage_writer=make_writer(path), no_dist=True)


def compressed(path):
    pytest.importorskip("zstandard", reason="PyTorch compresses only with zstandard")
    return dcp.FileSystemWriter(path, _extensions=[ZStandard()])


def as_lightning(state, path):
    run = {"state_dict": state, "hyper_parameters": argparse.Namespace(path=path), "epoch": 3}
    run |= {"seen": collections.defaultdict(list, a=[1], b=[]), "random": np.random.get_state()}
    torch.save(run | {"optimizer_states": [{"state": {0: {"step": torch.ones(())}}}]}, path)


WRITERS = {
    "default": by_writer(dcp.FileSystemWriter),
    "a file a tensor": by_writer(lambda p: dcp.FileSystemWriter(p, single_file_per_rank=False)),
    "compressed": by_writer(compressed),
    "safetensors": lambda state, path: dcp.save(
        {"model": state, "step": 7},
        storage_writer=dcp.FileSystemWriter(
            path, serialization_format=SerializationFormat.SAFETENSORS
        ),
        no_dist=True,
    ),
    "hugging face": by_writer(lambda p: dcp.HuggingFaceStorageWriter(str(p))),
    "hugging face by rank": by_writer(
        lambda p: dcp.HuggingFaceStorageWriter(str(p), save_distributed=True)
    ),
    "no collectives": lambda state, path: dcp.save(
        state, checkpoint_id=path, no_dist=True, use_collectives=False
    ),
    "torch.save": torch.save,
    "torch.save before 1.6": lambda s, p: torch.save(s, p, _use_new_zipfile_serialization=False),
    "lightning": as_lightning,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_writer(writer, ranker, path):
    WRITERS[writer](ranker.state_dict(), saved := path.with_name("saved"))
    recwire.export(Ranker("meta"), path, weights=saved)
    assert_file_matches(path, ranker)


def test_safetensors_shards_from_several_ranks(path):
    module, key = randomise(ebc("a")), "embedding_bags.t_a.weight"
    rows = module.state_dict()[key]
    for top, left in [(0, 0), (0, 4), (10, 0), (10, 4)]:
        places = f'{{"{key}": {{"saved_offsets": [{top}, {left}]}}}}'
        shard = {key: rows[top : top + 10, left : left + 4].contiguous()}
        save_file(shard, path.with_name(f"{top}-{left}.safetensors"), {"DCP_SHARDING_INFO": places})
    recwire.export(ebc("a", device="meta"), path, weights=path.parent)
    assert torch.equal(torch.from_dlpack(recwire.open(path).read_rows(key)), rows)

    path.with_name("0-4.safetensors").unlink()
    with pytest.raises(recwire.CorruptError, match="do not cover"):
        recwire.export(ebc("a", device="meta"), path, weights=path.parent)


def test_no_code_in_a_checkpoint_runs(ranker, path):
    class CopiesAFile:
        def __reduce__(self):
            return shutil.copy, (__file__, os.fspath(path.with_name("ran")))

    torch.save({"model": ranker.state_dict(), "hook": CopiesAFile()}, path.with_name("m.pt"))
    dcp.save(ranker.state_dict(), checkpoint_id=(folder := path.with_name("dcp")), no_dist=True)
    metadata = dcp.FileSystemReader(folder).read_metadata()
    metadata.planner_data = CopiesAFile()
    (folder / ".metadata").write_bytes(pickle.dumps(metadata))
    for saved in (path.with_name("m.pt"), folder):
        recwire.export(Ranker("meta"), path, weights=saved)
        assert_file_matches(path, ranker)
    assert not path.with_name("ran").exists()


def test_files_from_torch_save_that_hold_no_state_dict(path):
    torch.save(nn.Linear(2, 2), saved := path.with_name("m.pt"))
    with pytest.raises(recwire.UnsupportedError, match="state_dict"):
        recwire.export(Ranker("meta"), path, weights=saved)
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(recwire.CorruptError, match="not a whole file"):
        recwire.export(Ranker("meta"), path, weights=saved)


def test_a_program_of_any_name(ranker, path):
    model, _ = recwire.torchrec.encapsulate_ir_modules(randomise(Ranker()))
    program = torch.export.export(model, (make_batch(),), strict=False)
    package_pt2(str(archive := path.with_name("m.pt2")), exported_programs={"ranker": program})
    for source, weights in [(archive, None), (Ranker("meta"), archive)]:
        recwire.export(source, path, weights=weights)
        assert_file_matches(path, ranker)

    package_pt2(str(archive), exported_programs={"one": program, "two": program})
    with pytest.raises(recwire.UnsupportedError, match=r"\['one', 'two'\]"):
        recwire.export(archive, path)


@pytest.fixture
def one_rank():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    yield
    dist.destroy_process_group()


WRAPPERS = {
    "compile": lambda module: torch.compile(module, backend="eager"),
    "activation checkpointing": checkpoint_wrapper,
    "DataParallel": nn.DataParallel,
    "DDP": nn.parallel.DistributedDataParallel,
    "FSDP": lambda module: FullyShardedDataParallel(module, device_id=torch.device("cpu")),
}


@pytest.mark.usefixtures("one_rank")
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapped_child(wrapper, ranker, path):
    wrapped = Ranker()
    wrapped.sparse.plain = WRAPPERS[wrapper](wrapped.sparse.plain)
    recwire.export(ranker, path)
    recwire.torchrec.load_weights(wrapped, path)
    recwire.export(Ranker("meta"), path, weights=wrapped.state_dict())
    assert_file_matches(path, ranker)


@pytest.mark.usefixtures("one_rank")
def test_fills_dtensors(ranker, path):
    recwire.export(ranker, path)
    recwire.torchrec.load_weights(sharded := fully_shard(Ranker()), path)
    state = {key: tensor.full_tensor() for key, tensor in sharded.state_dict().items()}
    recwire.export(Ranker("meta"), path, weights=state)
    assert_file_matches(path, ranker)


@pytest.mark.parametrize("shares_module", [False, True])
def test_tied_tables(shares_module, path):
    def towers(device):
        user = ebc("a", device=device)
        item = user if shares_module else ebc("a", device=device)
        item.embedding_bags["t_a"].weight = user.embedding_bags["t_a"].weight
        return nn.ModuleDict({"user": user, "item": item})

    save_model(model := randomise(towers("cpu")), str(saved := path.with_name("w.safetensors")))
    for weights in (saved, model.state_dict()):
        recwire.export(towers("meta"), path, weights=weights)
        expected = {name: tower(make_batch()) for name, tower in model.items()}
        assert_same_outputs(recwire.open(path)(make_batch()), expected)


@pytest.mark.parametrize("dim", [4, 16])
def test_mixed_quantised_tables(dim, path):
    types = [DataType.INT8, DataType.FP32, DataType.INT4, DataType.FP16]
    module = quantise(randomise(ebc(*"abcd", dim=dim)), types)
    torch.save(module.state_dict(), saved := path.with_name("m.pt"))
    for weights in (module.state_dict(), saved):
        recwire.export(module, path, weights=weights)
        assert_same_outputs(recwire.open(path)(make_batch()), {"pooled": module(make_batch())})


def test_a_tensor_that_says_what_it_holds_is_read_as_that(path):
    module = quantise(randomise(ebc("a")), [DataType.INT4])
    with pytest.raises(recwire.ShapeError, match=r"t_a.* holds int4"):
        recwire.export(ebc("a", device="meta"), path, "int8", weights=module.state_dict())
    recwire.export(ebc("a", device="meta"), path, weights=module.state_dict())
    assert_same_outputs(recwire.open(path)(make_batch()), {"pooled": module(make_batch())})


def test_tables_are_not_taken_without_their_id_maps_or_position_weights(ranker, path):
    tables, policy = ebc("a"), mc_modules.DistanceLFU_EvictionPolicy()
    maps = {"t_a": mc_modules.MCHManagedCollisionModule(20, torch.device("cpu"), policy, 1)}
    collection = mc_modules.ManagedCollisionCollection(maps, tables.embedding_bag_configs())
    mapped = ManagedCollisionEmbeddingBagCollection(tables, collection)
    for feature, trained in [("a", mapped), ("e", ranker.by_feature)]:
        with pytest.raises(recwire.InvalidError, match="does not account for"):
            recwire.export(ebc(feature, device="meta"), path, weights=trained.state_dict())


@pytest.mark.parametrize("exclude", ["history", EmbeddingCollection])
def test_a_checkpoint_may_hold_what_is_excluded(exclude, ranker, path):
    model = randomise(Ranker())
    model.history = EmbeddingCollection([EmbeddingConfig(5, 4, "t")])
    with pytest.raises(recwire.InvalidError, match="exclude 'history'"):
        recwire.export(Ranker("meta"), path, weights=model.state_dict())
    recwire.export(model, path, weights={"model": model.state_dict()}, exclude=[exclude])
    assert_file_matches(path, ranker)
