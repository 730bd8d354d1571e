"""Two gloo ranks shard a file's modules and save checkpoints, which one process then converts."""

import os
import shutil
import tracemalloc

import pytest
import recwire
import torch
import torch.distributed.checkpoint as dcp
from live import Ranker, assert_same_outputs, ebc, make_batch, randomise, run_ranks
from test_deltas import checksums, count_rows
from torchrec import EmbeddingBagCollection, EmbeddingBagConfig

# What each rank holds of one 20 x 16 table.
LOCAL_SHAPES = {
    "table": [[(20, 16)], []],
    "column": [[(20, 8)], [(20, 8)]],
    "column-dtensor": [[(20, 8)], [(20, 8)]],
    "row": [[(10, 16)], [(10, 16)]],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    recwire.export(randomise(Ranker()), folder / "m.rwm")
    run_ranks("rank.py", folder, 2)
    return folder


@pytest.mark.parametrize("sharding", LOCAL_SHAPES)
@pytest.mark.parametrize("rank", range(2))
def test_sharded_modules_are_filled_from_the_file(folder, ranker, sharding, rank):
    outputs, shapes = torch.load(folder / f"{sharding}-{rank}.pt")
    assert shapes == LOCAL_SHAPES[sharding][rank]
    assert len(outputs) == 3
    assert_same_outputs(outputs, ranker(make_batch(seed=rank)))


@pytest.mark.parametrize("sharding", LOCAL_SHAPES)
def test_a_checkpoint_becomes_the_same_file(folder, sharding, path):
    assert len(list((folder / sharding).glob("*.distcp"))) == 2
    recwire.export(Ranker("meta"), path, weights=folder / sharding, device="cpu")
    original, converted = (recwire.open(p).describe()["blobs"] for p in (folder / "m.rwm", path))
    assert [(b["name"], b["checksum"]) for b in converted] == [
        (b["name"], b["checksum"]) for b in original
    ]


@pytest.mark.parametrize("sharding", LOCAL_SHAPES)
def test_a_sharded_model_or_state_dict_is_refused_with_advice(folder, sharding):
    of_model, of_state_dict = torch.load(folder / f"{sharding}-refusals-0.pt")
    assert "save a checkpoint" in of_model
    assert "is sharded; save a torch.distributed.checkpoint" in of_state_dict


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda copy: (copy / ".metadata").unlink(), "not a finished checkpoint"),
        (lambda copy: os.truncate(copy / ".metadata", 0), ".metadata is damaged"),
        (lambda copy: os.truncate(copy / ".metadata", 200), ".metadata is damaged"),
        (lambda copy: (copy / "__1_0.distcp").unlink(), "__1_0.distcp.*missing"),
        (lambda copy: os.truncate(copy / "__1_0.distcp", 1000), "__1_0.distcp.*truncated"),
    ],
)
def test_a_damaged_checkpoint(folder, path, damage, message):
    damage(copy := shutil.copytree(folder / "column", path.with_name("copy")))
    with pytest.raises(recwire.Error, match=message):
        recwire.export(Ranker("meta"), path, weights=copy)
    assert not path.exists()


@pytest.mark.parametrize("name", ["alone", "pieces"])
def test_ranks_that_wrote_no_common_index(folder, name, path):
    recwire.export(Ranker("meta"), path, weights=folder / name, device="cpu")
    recwire.export(Ranker("meta"), path.with_name("row.rwm"), weights=folder / "row", device="cpu")
    assert path.read_bytes() == path.with_name("row.rwm").read_bytes()


def test_a_checkpoint_of_another_model(folder, path):
    with pytest.raises(recwire.NotFoundError, match=r"the checkpoint: .*t_z"):
        recwire.export(ebc("z", device="meta"), path, weights=folder / "table")


def test_a_shard_is_never_read_whole(path):
    tables = [EmbeddingBagConfig(1 << 16, 20, "t_a")]
    module = EmbeddingBagCollection(tables)
    dcp.save(module.state_dict(), checkpoint_id=path.with_name("checkpoint"), no_dist=True)
    tracemalloc.start()
    with torch.profiler.profile(profile_memory=True) as profile:
        recwire.export(
            EmbeddingBagCollection(tables, device="meta"),
            path,
            weights=path.with_name("checkpoint"),
        )
    python_peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    table = module.embedding_bags["t_a"].weight
    assert max(python_peak, *(e.cpu_memory_usage for e in profile.events())) < table.nbytes / 4
    assert torch.equal(
        torch.from_dlpack(recwire.open(path).read_rows("embedding_bags.t_a.weight")), table
    )


@pytest.mark.parametrize("name", [*LOCAL_SHAPES, "replicated", "raw-ids"])
def test_the_tracker_finds_every_changed_row(folder, name, path):
    tracked = folder / "tracked"
    before, after = (checksums(tracked / name / f"{when}.rwm") for when in ("before", "after"))
    assert all(before[weight] != after[weight] for weight in before)
    recwire.apply(tracked / name / "before.rwm", tracked / name / "deltas", path)
    assert checksums(path) == after

    rows = count_rows(tracked / name / "deltas/1.rwm")
    last = recwire.open(path).describe()["blobs"][-1 if name == "raw-ids" else -2]
    assert 0 < rows[last["name"]] < last["rows"]
