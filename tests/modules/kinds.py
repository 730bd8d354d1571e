"""Configs of the modules that give sequences or take raw ids, and what they compute, in NumPy."""

import numpy as np
from configs import module

MAPS = "_managed_collision_collection._managed_collision_modules"
MASK = 2**64 - 1
EMPTY_SLOT = 2**63 - 1


def ec(*tables):
    return module("EmbeddingCollection", tables=list(tables))


def embedding(rows, dim):
    return module("Embedding", num_embeddings=rows, embedding_dim=dim)


def embedding_bag(rows, dim, mode, **fields):
    return module("EmbeddingBag", num_embeddings=rows, embedding_dim=dim, mode=mode, **fields)


def managed(path, collection, **maps):
    """The modules of a managed collision collection, by path."""
    kind = collection["typename"].rpartition(".")[2]
    return {
        path: module(f"ManagedCollision{kind}", managed_collision_modules=list(maps)),
        f"{path}._embedding_module": collection,
    } | {f"{path}.{MAPS}.{name}": id_map for name, id_map in maps.items()}


def mch(size, **fields):
    return module("MCHManagedCollisionModule", zch_size=size, **fields)


def hash_zch(size, buckets, **fields):
    return module(
        "HashZchManagedCollisionModule", zch_size=size, total_num_buckets=buckets, **fields
    )


def mch_tensors(prefix, rows_by_id, size):
    ids = sorted(rows_by_id)
    unused = sorted(set(range(size)) - set(rows_by_id.values()))
    return {
        f"{prefix}._mch_sorted_raw_ids": np.int64(ids + [EMPTY_SLOT] * len(unused)),
        f"{prefix}._mch_remapped_ids_mapping": np.int64([rows_by_id[i] for i in ids] + unused),
    }


def murmur(key):
    """MurmurHash3 x64-128 of a 16-byte block, with its halves XORed."""

    def rotate(bits, count):
        return (bits << count | bits >> 64 - count) & MASK

    def avalanche(bits):
        for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            bits = (bits ^ bits >> 33) * factor & MASK
        return bits ^ bits >> 33

    low = rotate(key * 0x87C37B91114253D5 & MASK, 31) * 0x4CF5AD432745937F & MASK
    low = (rotate(low, 27) * 5 + 0x52DCE729) & MASK
    high = (low * 5 + 0x38495AB5) & MASK ^ 16
    low = ((low ^ 16) + high) & MASK
    low, high = avalanche(low), avalanche((high + low) & MASK)
    low = (low + high) & MASK
    return low ^ (high + low) & MASK


def probe(slots, raw_id, buckets, max_probe, insert=False):
    """HashZch's row for an id, where ids are dealt round equal buckets."""
    size = len(slots) // buckets
    places = [raw_id % buckets * size + (murmur(raw_id) + i) % size for i in range(max_probe)]
    for place in places:
        if insert and slots[place] == -1:
            slots[place] = raw_id
        if slots[place] == raw_id:
            return place
    return places[0]


def pool(table, bags, mode, padding=None):
    reduce = {"sum": np.sum, "mean": np.mean, "max": np.max}[mode]
    kept = [[row for row in bag if row != padding] for bag in bags]
    rows = [reduce(table[bag], axis=0) if bag else np.zeros(table.shape[1]) for bag in kept]
    return np.reshape(rows, (len(bags), table.shape[1]))


def gather(table, bags):
    return table[np.int64([row for bag in bags for row in bag])]
