"""TorchRec's id maps to the fields of their configs, and back."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torchrec import JaggedTensor
from torchrec.modules.hash_mc_modules import HashZchManagedCollisionModule as HashZch
from torchrec.modules.mc_embedding_modules import (
    ManagedCollisionEmbeddingBagCollection,
    ManagedCollisionEmbeddingCollection,
)
from torchrec.modules.mc_modules import (
    DistanceLFU_EvictionPolicy,
    LFU_EvictionPolicy,
    LRU_EvictionPolicy,
    MCHManagedCollisionModule,
)

Fields = dict[str, Any]

MANAGED = (ManagedCollisionEmbeddingBagCollection, ManagedCollisionEmbeddingCollection)
ID_MAPS = (MCHManagedCollisionModule, HashZch)

TABLES_CHILD = "_embedding_module"
MAPS_CHILD = "_managed_collision_collection._managed_collision_modules"

SORTED_IDS, ROWS = "_mch_sorted_raw_ids", "_mch_remapped_ids_mapping"
IDENTITIES = "_hash_zch_identities"

_POLICIES = {kind.__name__: kind for kind in (LRU_EvictionPolicy, DistanceLFU_EvictionPolicy)}


class SegmentedMCH(MCHManagedCollisionModule):
    """A map that was trained sharded, and answers in one process as its ranks did together.

    Each rank has a miss row of its own, which TorchRec's unsharded module would lose.
    """

    def __init__(self, *, output_segments: list[int], **options: Any) -> None:
        super().__init__(output_segments=output_segments, **options)
        is_whole = self._zch_size == output_segments[-1]
        self.segments = output_segments if is_whole else []

    def remap(self, features: dict[str, JaggedTensor], *args: Any, **kwargs: Any) -> Any:
        if not self.segments:
            return super().remap(features, *args, **kwargs)
        return {
            name: JaggedTensor(self._find_rows(ids.values()), ids.weights_or_none(), ids.lengths())
            for name, ids in features.items()
        }

    def _find_rows(self, ids: torch.Tensor) -> torch.Tensor:
        n_ranks, ids = len(self.segments) - 1, ids.long()
        counts, dealt, _, _, places = torch.ops.fbgemm.block_bucketize_sparse_features(
            ids.new_tensor([len(ids)]),
            ids,
            bucketize_pos=False,
            sequence=True,
            block_sizes=ids.new_tensor([-(-self._input_hash_size // n_ranks)]),
            total_num_blocks=ids.new_tensor([n_ranks]),
            my_size=n_ranks,
            keep_orig_idx=True,
        )
        rows = []
        for own, (start, end) in zip(
            dealt.split(counts.tolist()), pairwise(self.segments), strict=True
        ):
            is_hit, slots = self._match_indices(self._mch_sorted_raw_ids[start:end], own)
            found = self._mch_remapped_ids_mapping[start + slots]
            rows.append(torch.full_like(own, end - 1).masked_scatter(is_hit, found))
        return torch.cat(rows)[places]

    def profile(self, features: dict[str, JaggedTensor]) -> Any:
        """Only its shards take new ids in."""
        return features if self.segments else super().profile(features)

    def validate_state(self) -> None:
        """TorchRec's would sort across the segments."""
        if not self.segments:
            super().validate_state()


def mch_fields(module: nn.Module) -> Fields:
    """TorchRec's own module searches all its slots, whatever segments it was told of."""
    return {
        "zch_size": int(module._zch_size),
        "input_hash_size": int(module._input_hash_size),
        "output_segments": list(module.segments) if isinstance(module, SegmentedMCH) else [],
        "eviction_policy": type(module._eviction_policy).__name__,
        "eviction_interval": int(module._eviction_interval),
    }


def hash_zch_fields(module: nn.Module) -> Fields:
    size, n_buckets = int(module._zch_size), int(module._buckets)
    segments = [int(start) for start in module._output_segments]
    is_even = segments == [size // n_buckets * i for i in range(n_buckets + 1)]
    divides_ids = module.input_mapper._inference_dispatch_div_train_world_size
    return {
        "zch_size": size,
        "total_num_buckets": n_buckets,
        "max_probe": int(module._max_probe),
        "input_hash_size": int(module._input_hash_size),
        "output_segments": [] if is_even else segments,
        "inference_dispatch_div_train_world_size": bool(divides_ids),
        "reserved_slots_per_bucket": max(module.get_reserved_slots_per_bucket(), 0),
    }


def managed_fields(module: nn.Module) -> Fields:
    return {"managed_collision_modules": list(get_maps(module))}


def get_maps(module: nn.Module) -> dict[str, nn.Module]:
    """Those of a managed collision EBC or EC, in the order of the tables that they serve."""
    return dict(module.get_submodule(MAPS_CHILD)._modules)


def name_vectors(id_map: nn.Module) -> tuple[str, ...]:
    return (IDENTITIES,) if isinstance(id_map, HashZch) else (SORTED_IDS, ROWS)


def find_map_fault(id_map: nn.Module) -> str | None:
    """A setting that the map's config cannot hold."""
    if not isinstance(id_map, ID_MAPS):
        return "is neither MCH nor HashZch"
    if isinstance(id_map, HashZch):
        if id_map._disable_fallback:
            return "has disable_fallback=True, which drops the ids that it lacks"
        if id_map.is_sharded:
            return "has only the buckets from its start_bucket to its end_bucket"
    elif id_map._input_hash_func is not None:
        return (
            "has an input_hash_func, and a file cannot hold Python. Export the module without it, "
            "and give the file the hashed ids"
        )
    elif id_map._output_global_offset != 0:
        return f"has output_global_offset={id_map._output_global_offset}, as one rank's shard does"
    return None


def _widen(fields: Fields) -> Fields:
    """JSON has an integer that is too large for a double as a string."""
    return fields | {"input_hash_size": int(fields["input_hash_size"])}


def build_mch(fields: Fields, device: torch.device | None) -> nn.Module:
    policy = _POLICIES.get(fields["eviction_policy"], LFU_EvictionPolicy)()
    options = _widen(fields) | {"device": device or torch.device("cpu"), "eviction_policy": policy}
    if len(fields["output_segments"]) > 2:
        return SegmentedMCH(**options)
    return MCHManagedCollisionModule(**options | {"output_segments": None})


def build_hash_zch(fields: Fields, device: torch.device | None) -> nn.Module:
    options = _widen(fields) | {"output_segments": fields["output_segments"] or None}
    if n_reserved := options.pop("reserved_slots_per_bucket"):
        # TorchRec rounds the share down, so this is half a slot more.
        share = (n_reserved + 0.5) * fields["total_num_buckets"] / fields["zch_size"]
        options |= {"opt_in_prob": 100, "percent_reserved_slots": 100 * share}
    return HashZch(**options, device=device or torch.device("cpu"))
