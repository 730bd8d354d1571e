"""Usage: rank.py FOLDER RANK

One of two gloo ranks. For each way of sharding, it rebuilds FOLDER/m.rwm on meta, shards it, fills
it from the file, and saves its outputs, its shards' shapes, a checkpoint and export's refusals.
Then it trains small models with a delta tracker.
"""

import sys
from pathlib import Path

import recwire
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from live import make_batch
from torchrec import EmbeddingBagCollection
from torchrec.distributed import DistributedModelParallel
from torchrec.distributed import sharding_plan as plans
from torchrec.distributed.embeddingbag import EmbeddingBagCollectionSharder
from torchrec.distributed.fp_embeddingbag import FeatureProcessedEmbeddingBagCollectionSharder
from torchrec.distributed.types import ShardingEnv, ShardingPlan
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from tracked import train_with_deltas

POOLED = ["sparse.plain", "sparse.by_collection", "by_feature"]
SHARDINGS = {
    "table": lambda index: plans.table_wise(rank=index % 2),
    "column": lambda index: plans.column_wise(ranks=[0, 1]),
    "column-dtensor": lambda index: plans.column_wise(ranks=[1, 0]),
    "row": lambda index: plans.row_wise(),
}
SHARDERS = {
    EmbeddingBagCollection: EmbeddingBagCollectionSharder(),
    FeatureProcessedEmbeddingBagCollection: FeatureProcessedEmbeddingBagCollectionSharder(),
}


def shard(model, name):
    plan = {}
    for path in POOLED:
        module = model.get_submodule(path)
        is_plain = isinstance(module, EmbeddingBagCollection)
        tables = (module if is_plain else module._embedding_bag_collection).embedding_bags
        # TorchRec cannot shard position weights' tables by row.
        place = SHARDINGS[name if is_plain or name != "row" else "table"]
        plan[path] = plans.construct_module_sharding_plan(
            module,
            {table: place(index) for index, table in enumerate(tables)},
            sharder=SHARDERS[type(module)],
            local_size=2,
            world_size=2,
            device_type="cpu",
        )

    env = ShardingEnv.from_process_group(dist.group.WORLD)
    env.output_dtensor = name.endswith("dtensor")
    return DistributedModelParallel(
        model, env, torch.device("cpu"), ShardingPlan(plan), list(SHARDERS.values())
    )


def list_local_shapes(tensor):
    if hasattr(tensor, "to_local"):
        return [tuple(local.shape) for local in tensor.to_local().local_shards()]
    return [tuple(local.tensor.shape) for local in tensor.local_shards()]


def find_refusal(*arguments, **options):
    try:
        recwire.export(*arguments, **options)
    except recwire.UnsupportedError as error:
        return str(error)
    return "exported"


def main(folder, rank):
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    for name in SHARDINGS:
        model = shard(recwire.to_torchrec(folder / "m.rwm", device="meta"), name)
        recwire.torchrec.load_weights(model, folder / "m.rwm")
        with torch.no_grad():
            outputs = model(make_batch(seed=rank))
            outputs["by_feature"] = outputs["by_feature"].values()

        shapes = list_local_shapes(model.state_dict()["sparse.plain.embedding_bags.t_a.weight"])
        torch.save((outputs, shapes), folder / f"{name}-{rank}.pt")
        dcp.save({"model": model.state_dict(), "step": 7}, checkpoint_id=folder / name)
        if name == "row":
            dcp.save(model.state_dict(), checkpoint_id=folder / "alone", use_collectives=False)
            writer = dcp.HuggingFaceStorageWriter(str(folder / "pieces"), save_distributed=True)
            dcp.save(model.state_dict(), storage_writer=writer)

        unwritten = folder / "unwritten.rwm"
        refusals = [
            find_refusal(model, unwritten),
            find_refusal(folder / "m.rwm", unwritten, weights=model.state_dict()),
        ]
        torch.save(refusals, folder / f"{name}-refusals-{rank}.pt")
    train_with_deltas(folder / "tracked", rank, SHARDINGS)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
