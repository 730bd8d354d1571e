"""What each of two ranks does to write deltas from TorchRec's tracker: see rank.py."""

import pytest
import raw_id_rank
import recwire
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from live import Wired, make_batch
from raw_ids import draw_ids
from torchrec import EmbeddingBagCollection, EmbeddingBagConfig
from torchrec.distributed import DistributedModelParallel
from torchrec.distributed import sharding_plan as plans
from torchrec.distributed.embeddingbag import EmbeddingBagCollectionSharder
from torchrec.distributed.model_tracker.types import DeltaTrackerConfig
from torchrec.distributed.types import ShardingEnv, ShardingPlan


def make_plain():
    """Two tables of unequal size read `a`, and the tracker knows nothing of `loose`."""
    tables = [
        EmbeddingBagConfig(rows, 8, name, feature_names=list(features))
        for name, rows, features in [("small", 20, "a"), ("large", 30, "ab"), ("own", 25, "c")]
    ]
    sparse = EmbeddingBagCollection(tables, device=torch.device("meta"))
    loose = torch.nn.Embedding(4, 2)
    return Wired(lambda self, batch: self.sparse(batch).values(), sparse=sparse, loose=loose)


def make_raw():
    """TorchRec's tracker needs a model that has dense weights too."""
    model = raw_id_rank.make_model("pooled")
    model.dense = torch.nn.Linear(1, 1)
    return model


def shard_plain(model, name, place):
    sharder = EmbeddingBagCollectionSharder()
    places = {table: place(i) for i, table in enumerate(model.sparse.embedding_bags)}
    plan = plans.construct_module_sharding_plan(
        model.sparse, places, sharder=sharder, local_size=2, world_size=2, device_type="cpu"
    )
    env = ShardingEnv.from_process_group(dist.group.WORLD)
    env.output_dtensor = name.endswith("dtensor")
    return DistributedModelParallel(
        model, env, torch.device("cpu"), ShardingPlan({"sparse": plan}), [sharder]
    )


def train_plain(model, seed):
    """Sharded tables have their optimiser built in."""
    model(make_batch("abc", size=2, seed=seed)).square().sum().backward()
    with torch.no_grad():
        model.module.loose.weight += 1
    torch.optim.SGD([p for p in model.parameters() if p.grad is not None] or [torch.ones(1)]).step()
    model.zero_grad()


def train_raw_ids(model, seed):
    model.module.raw._evict = lambda _: None  # clearing an evicted row needs a GPU's kernel
    ids = draw_ids(8, seed=seed % 5)
    model(raw_id_rank.one_each(ids))[0].values().square().sum().backward()


def export(model, on_meta, path):
    dcp.save(model.state_dict(), checkpoint_id=path.with_suffix(""))
    if dist.get_rank() == 0:
        recwire.export(on_meta, path, weights=path.with_suffix(""))
    dist.barrier()


def train_with_deltas(root, rank, shardings):
    """Writes a delta after each of two rounds, and exports before and after, to judge them by."""
    for name, place in (
        shardings | {"replicated": lambda _: plans.data_parallel(), "raw-ids": None}
    ).items():
        torch.manual_seed(0)
        if name == "raw-ids":
            make, train = make_raw, train_raw_ids
            model = raw_id_rank.shard(make(), is_pooled=True)
        else:
            make, train, model = make_plain, train_plain, shard_plain(make_plain(), name, place)
        folder = root / name
        (folder / "deltas").mkdir(parents=True, exist_ok=True)
        export(model, make(), folder / "before.rwm")

        with pytest.raises(recwire.InvalidError, match="no delta tracker"):
            recwire.torchrec.TrackedDeltaWriter(model, folder / "before.rwm")
        model.init_torchrec_delta_tracker(DeltaTrackerConfig())
        writer = recwire.torchrec.TrackedDeltaWriter(model, folder / "before.rwm")
        for turn in range(2):
            for step in range(2):
                train(model, seed=4 * turn + 2 * step + rank)
            with pytest.raises(recwire.FileError):
                writer.write(folder / "nowhere/delta.rwm")
            writer.write(folder / f"deltas/{turn}.rwm")
        export(model, make(), folder / "after.rwm")
