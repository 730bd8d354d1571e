"""Models that take raw ids, with full maps, and batches of ids for them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from bench.lookup.workloads import Batch, Model

MAP_PATH = "mc._managed_collision_collection._managed_collision_modules.t0"
MISSING_SHARE = 0.1
MAX_PROBE = 128


@dataclass(frozen=True)
class IdMap:
    """It holds only even ids."""

    vectors: dict[str, torch.Tensor]  # by their names in its state_dict
    ids: torch.Tensor
    rows: torch.Tensor  # of those ids
    find_misses: Callable[[torch.Tensor], torch.Tensor]  # the rows of ids that it lacks

    def translate(self, batch: Batch) -> tuple[Batch, Batch]:
        """Turns a batch of random numbers into one of raw ids, and one of their rows."""
        picks = batch.ids % len(self.ids)
        misses = torch.arange(len(picks)) % round(1 / MISSING_SHARE) == 0
        ids = self.ids[picks] + misses
        rows = torch.where(misses, self.find_misses(ids), self.rows[picks])
        return Batch(ids, batch.lengths), Batch(rows, batch.lengths)


def draw_even_ids(count: int) -> torch.Tensor:
    """Sorted, and all different."""
    gaps = torch.randint(1, 2**62 // count, (count,), generator=torch.Generator().manual_seed(0))
    return 2 * (gaps.cumsum(0) - 2**60)


def fill_mch(n_slots: int) -> IdMap:
    ids, last = draw_even_ids(n_slots - 1), torch.tensor([n_slots - 1])
    rows = torch.randperm(len(ids), generator=torch.Generator().manual_seed(0))
    vectors = {
        "_mch_sorted_raw_ids": torch.cat([ids, torch.tensor([2**63 - 1])]),
        "_mch_remapped_ids_mapping": torch.cat([rows, last]),
    }
    return IdMap(vectors, ids, rows, lambda _: last)


def find_first_slots(ids: torch.Tensor, n_slots: int) -> torch.Tensor:
    """HashZch's MurmurHash3. FBGEMM would give it, but a GPU's host need not have that."""

    def rotate(bits: Any, count: int) -> Any:
        return bits << count | bits >> (64 - count)

    def avalanche(bits: Any) -> Any:
        for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            bits = (bits ^ bits >> 33) * np.uint64(factor)
        return bits ^ bits >> 33

    mixed = rotate(ids.numpy().view(np.uint64) * np.uint64(0x87C37B91114253D5), 31)
    low = rotate(mixed * np.uint64(0x4CF5AD432745937F), 27) * 5 + 0x52DCE729
    high = (low * 5 + 0x38495AB5) ^ 16
    low = (low ^ 16) + high
    high = avalanche(high + low)
    low = avalanche(low) + high
    return torch.from_numpy(((low ^ (high + low)) % n_slots).astype(np.int64))


def fill_hash_zch(n_slots: int) -> IdMap:
    """The ids probe all at once, into a map that ends 80% full."""
    slots = torch.full((n_slots,), -1)
    waiting = draw_even_ids(n_slots * 4 // 5)
    places = find_first_slots(waiting, n_slots)
    for _ in range(MAX_PROBE):
        is_free = slots[places] == -1
        slots[places[is_free]] = waiting[is_free]
        waits = slots[places] != waiting
        waiting, places = waiting[waits], (places[waits] + 1) % n_slots
    (rows,) = torch.where(slots != -1)
    vectors = {"_hash_zch_identities": slots}
    return IdMap(vectors, slots[rows], rows, lambda ids: find_first_slots(ids, n_slots))


@dataclass(frozen=True)
class MappedModel(Model):
    """One table, behind an id map."""

    hashes: bool = False
    tables_path = "mc._embedding_module.embedding_bags"

    def config(self, dim: int) -> dict[str, Any]:
        def module(typename: str, **fields: object) -> dict[str, Any]:
            return {"typename": typename, "metadata_dict": fields}

        kind = "HashZch" if self.hashes else "MCH"
        probing = {"total_num_buckets": 1, "max_probe": MAX_PROBE} if self.hashes else {}
        modules = {
            "mc": module(
                "ManagedCollisionEmbeddingBagCollection", managed_collision_modules=["t0"]
            ),
            "mc._embedding_module": super().config(dim),
            MAP_PATH: module(f"{kind}ManagedCollisionModule", zch_size=self.rows[0], **probing),
        }
        return {"modules": modules}

    def fill(self) -> IdMap:
        return (fill_hash_zch if self.hashes else fill_mch)(self.rows[0])
