"""Managed collision modules whose maps hold ids, and batches of raw ids."""

import torch
from live import randomise
from torchrec import (
    EmbeddingBagCollection,
    EmbeddingBagConfig,
    EmbeddingCollection,
    EmbeddingConfig,
    JaggedTensor,
    KeyedJaggedTensor,
)
from torchrec.modules.hash_mc_modules import HashZchManagedCollisionModule
from torchrec.modules.mc_embedding_modules import (
    ManagedCollisionEmbeddingBagCollection,
    ManagedCollisionEmbeddingCollection,
)
from torchrec.modules.mc_modules import (
    DistanceLFU_EvictionPolicy,
    ManagedCollisionCollection,
    MCHManagedCollisionModule,
)

SLOTS = 60
EXTREMES = [-(2**63), 2**63 - 1, 2**63 - 2, 2**62, -1, 0, 1]


def draw_ids(count, end=None, seed=0):
    """Distinct ids: below `end`, or else of any size and either sign."""
    generator = torch.Generator().manual_seed(seed)
    if end:
        return torch.randperm(end, generator=generator)[:count]
    large = torch.randint(-(2**63), 2**63 - 1, (count,), generator=generator)
    ids = torch.cat([large, torch.randperm(count, generator=generator) - count // 2])
    return ids[torch.randperm(2 * count, generator=generator)[:count]]


def mch(device="cpu", size=SLOTS, **options):
    policy = DistanceLFU_EvictionPolicy()
    return MCHManagedCollisionModule(size, torch.device(device), policy, 1, **options)


def hash_zch(device="cpu", size=SLOTS, total_num_buckets=3, **options):
    return HashZchManagedCollisionModule(size, torch.device(device), total_num_buckets, **options)


def remap(id_map, ids):
    return id_map({"t": JaggedTensor(ids, lengths=torch.tensor([len(ids)]))})["t"].values()


def fill(id_map, ids):
    """MCH is trained. HashZch trains only on a GPU, so its ids are placed here, with gaps."""
    if isinstance(id_map, MCHManagedCollisionModule):
        for part in ids.chunk(2):
            remap(id_map.train(), part)
        id_map.evict()
        return id_map

    probed = hash_zch_probe(id_map, ids)
    slots = id_map._hash_zch_identities.data.flatten()
    for place, (key, candidates) in enumerate(probed):
        free = [slot for slot in candidates[place % 3 :] if slots[slot] == -1]
        slots[free[:1]] = key
    return id_map


def hash_zch_probe(id_map, ids):
    """Each id's key, and the slots of its bucket from the one where FBGEMM starts."""
    keys, sizes, firsts = id_map.input_mapper(ids, id_map._output_global_offset_tensor)
    sizes = sizes - max(id_map.get_reserved_slots_per_bucket(), 0)
    starts, _ = torch.ops.fbgemm.zero_collision_hash(
        keys,
        id_map._hash_zch_identities,
        0,
        circular_probe=True,
        readonly=True,
        local_sizes=sizes,
        offsets=firsts,
    )
    return [
        (key, [first + (start - first + i) % size for i in range(size)])
        for key, start, first, size in torch.stack([keys, starts, firsts, sizes], 1).tolist()
    ]


def managed(maps, features=("a", "b"), is_pooled=True, device="cpu", **options):
    """The tables are t0, t1 and so on, and each reads the letters of one of `features`."""
    config = EmbeddingBagConfig if is_pooled else EmbeddingConfig
    tables = [
        config(maps[f"t{i}"].output_size(), 8, f"t{i}", feature_names=list(letters))
        for i, letters in enumerate(features)
    ]
    collection = (EmbeddingBagCollection if is_pooled else EmbeddingCollection)(
        tables, device=torch.device(device)
    )
    if device != "meta":
        randomise(collection)
    kind = (
        ManagedCollisionEmbeddingBagCollection if is_pooled else ManagedCollisionEmbeddingCollection
    )
    return kind(collection, ManagedCollisionCollection(maps, tables), **options)


def one_each(ids, keys="ab"):
    """Bags of one id, so that a wrong row cannot hide and sums are exact."""
    lengths = torch.ones(len(ids) * len(keys), dtype=torch.int64)
    return KeyedJaggedTensor(list(keys), ids.repeat(len(keys)), lengths=lengths)


def name_values(output, path=""):
    """A managed module's matrices, under recwire's names."""
    if not isinstance(output[0], dict):
        return {path or "pooled": output[0].values()}
    return {f"{path}.{key}".lstrip("."): rows.values() for key, rows in output[0].items()}


def assert_identical(ours, expected):
    assert ours.keys() == expected.keys()
    for name, values in expected.items():
        assert torch.equal(torch.from_dlpack(ours[name].values()), values), name
