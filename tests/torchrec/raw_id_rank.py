"""Usage: raw_id_rank.py FOLDER RANK

One of three gloo ranks. It trains each of MODELS sharded by row, and saves a checkpoint and its
outputs in eval mode. Then it fills a fresh sharded model from the converted checkpoint.
"""

import sys
from pathlib import Path

import recwire
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from live import Wired
from raw_ids import EXTREMES, draw_ids, fill, hash_zch, managed, mch, name_values, one_each
from torchrec.distributed import DistributedModelParallel
from torchrec.distributed import sharding_plan as plans
from torchrec.distributed.mc_embedding import ManagedCollisionEmbeddingCollectionSharder
from torchrec.distributed.mc_embeddingbag import ManagedCollisionEmbeddingBagCollectionSharder
from torchrec.distributed.types import ShardingEnv, ShardingPlan

N_RANKS = 3

# Each has two tables, the first of which does not divide by the ranks.
MODELS = {
    "pooled": (True, [(mch, {"size": 61}), (mch, {"input_hash_size": 50})]),
    "sequences": (False, [(mch, {"size": 59, "input_hash_size": 0}), (mch, {"buckets": 6})]),
    "hashed": (True, [(hash_zch, {"total_num_buckets": 6}), (hash_zch, {"max_probe": 4})]),
}


def make_model(name):
    is_pooled, kinds = MODELS[name]
    maps = {f"t{i}": make("meta", **options) for i, (make, options) in enumerate(kinds)}
    raw = managed(maps, is_pooled=is_pooled, device="meta")
    return Wired(lambda self, batch: self.raw(batch), raw=raw)


def list_ids(name):
    """Sharded, HashZch can send a negative id to a rank that lacks its bucket."""
    ids = torch.cat([draw_ids(150), torch.tensor(EXTREMES)])
    return ids[ids >= 0] if name == "hashed" else ids


def shard(model, is_pooled):
    sharder = (
        ManagedCollisionEmbeddingBagCollectionSharder
        if is_pooled
        else ManagedCollisionEmbeddingCollectionSharder
    )()
    plan = plans.construct_module_sharding_plan(
        model.raw,
        {table: plans.row_wise(compute_kernel="fused") for table in ("t0", "t1")},
        sharder=sharder,
        local_size=dist.get_world_size(),
        world_size=dist.get_world_size(),
        device_type="cpu",
    )
    env = ShardingEnv.from_process_group(dist.group.WORLD)
    return DistributedModelParallel(
        model, env, torch.device("cpu"), ShardingPlan({"raw": plan}), [sharder]
    )


def predict(model, ids):
    output, _ = model.module.raw(one_each(ids))
    return name_values((output.wait(), None), "raw")


def train(model, name, rank):
    ids = list_ids(name)
    if name == "hashed":
        maps = model.module.raw._managed_collision_collection._managed_collision_modules
        for id_map in maps.values():
            buckets = ids[:40] % id_map.buckets()
            fill(
                id_map, ids[:40][(buckets >= id_map._start_bucket) & (buckets < id_map._end_bucket)]
            )
        return
    model.module.raw._evict = lambda _: None  # clearing an evicted row needs a GPU's kernel
    for part in ids[rank:90:N_RANKS].chunk(2):
        sum(values.square().sum() for values in predict(model, part).values()).backward()


def main(folder, rank):
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=N_RANKS)
    torch.manual_seed(rank)
    for name, (is_pooled, _) in MODELS.items():
        model, path = shard(make_model(name), is_pooled), folder / f"{name}.rwm"
        train(model, name, rank)
        dcp.save({"model": model.state_dict()}, checkpoint_id=folder / name)
        if rank == 0:
            recwire.export(make_model(name), path, weights=folder / name)
        dist.barrier()

        refilled = shard(recwire.to_torchrec(path, device="meta"), is_pooled)
        recwire.torchrec.load_weights(refilled, path)
        with torch.no_grad():
            outputs = [predict(m.eval(), list_ids(name)) for m in (model, refilled)]
        torch.save(outputs, folder / f"{name}-{rank}.pt")
    dist.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
