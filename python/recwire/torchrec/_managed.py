"""Judging a module that takes raw ids.

Untouched TorchRec maps, built from the configs, say which rows a batch should read. From there it
is judged like any other collection. The file's own maps are judged by the probe that it stores.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn
from torchrec import JaggedTensor
from torchrec.modules.mc_modules import MCHManagedCollisionModule

from .._errors import InvalidError
from ._bags import Batch, Feature
from ._build import build
from ._configs import join, list_tables
from ._discover import name_module
from ._id_maps import (
    IDENTITIES,
    MAPS_CHILD,
    SORTED_IDS,
    TABLES_CHILD,
    SegmentedMCH,
    get_maps,
    name_vectors,
)
from ._judge import Judge, refuse

_N_DRAWN = 64  # of the ids that a map has, and of those that it lacks
_LARGEST_ID = 2**63 - 1


class ManagedJudge(Judge):
    """Of a managed collision EBC or EC."""

    def __init__(self, path: str, module: nn.Module, uses_own_weights: bool, **use: Any) -> None:
        super().__init__(path, module, uses_own_weights, **use)
        self._live = {join(path, f"{MAPS_CHILD}.{name}"): m for name, m in get_maps(module).items()}
        tables = list_tables(module.get_submodule(TABLES_CHILD))
        self._map_paths = {
            feature: map_path
            for table, map_path in zip(tables, self._live, strict=True)
            for feature in table.feature_names
        }
        self.id_maps = {
            join(map_path, name): getattr(live, name).detach()
            for map_path, live in self._live.items()
            for name in name_vectors(live)
        }
        stand_ins = self.has_stand_ins and {k: _make_stand_in(v) for k, v in self.id_maps.items()}
        self._use_maps(self._configs, stand_ins or self.id_maps)

    def use_checkpoint(
        self, configs: Mapping[str, Any], vectors: Mapping[str, torch.Tensor]
    ) -> None:
        """Gives the live maps a checkpoint's vectors, and the segments that it has added."""
        self._use_maps(configs, vectors)
        tables = [table.name for table in list_tables(self._module.get_submodule(TABLES_CHILD))]
        may_be_sharded = any(
            type(m) is not MCHManagedCollisionModule for m in self._references.values()
        )
        if may_be_sharded and list(get_maps(self._module)) != tables:
            raise InvalidError(
                f"{name_module(self._path, self._module)} lists its id maps in another order than "
                f"its tables {tables}. TorchRec pairs them by name when it is sharded, and by "
                "place when it is not. List them in the tables' order, or else load the checkpoint "
                "into the module and leave out weights="
            )

    def _use_maps(self, configs: Mapping[str, Any], vectors: Mapping[str, torch.Tensor]) -> None:
        self._references = {}
        for path, live in self._live.items():
            reference = self._references[path] = build(configs[path], torch.device("meta"))
            reference.eval()
            held = {
                name: vectors[join(path, name)].view(getattr(live, name).shape)
                for name in name_vectors(live)
            }
            for module in (reference, live):
                vars(module).update(held)
            if isinstance(reference, SegmentedMCH):
                live.remap = reference.remap
        self.features = [self._add_raw_ids(feature) for feature in self.features]

    def _add_raw_ids(self, feature: Feature) -> Feature:
        reference = self._references[self._map_paths[feature.name]]
        is_hashed = hasattr(reference, IDENTITIES)
        end = (reference.input_size() or None) if is_hashed else None  # MCH takes any id
        hits, misses = _list_hashed(reference) if is_hashed else _list_sorted(reference), _draw(end)
        pairs = zip(misses, (hits or misses) * len(misses), strict=False)
        return replace(feature, rows=end, raw_ids=tuple(i for pair in pairs for i in pair))

    def _find_rows(self, batch: Batch) -> Batch:
        found = {}
        for feature, path in self._map_paths.items():
            reference, bags = self._references[path], batch[feature]
            device = getattr(reference, name_vectors(reference)[0]).device
            ids = JaggedTensor(bags.ids.to(device), lengths=bags.lengths.to(device))
            found[feature] = replace(bags, ids=reference.remap({"": ids})[""].values().cpu())
        return found

    def list_rows(self, batch: Batch) -> dict[str, torch.Tensor]:
        return super().list_rows(self._find_rows(batch))

    def unwrap(self, output: Any) -> Any:
        """It also gives the rows' numbers, or None."""
        if not (isinstance(output, tuple) and len(output) == 2):
            raise refuse(self._path, self._module, "it does not give a pair")
        return output[0]

    def _excerpt(self, batch: Batch) -> tuple[dict[str, Any], dict[str, torch.Tensor], Batch]:
        """The collection takes the module's place, and the maps are left out."""
        configs, tensors, batch = super()._excerpt(self._find_rows(batch))
        inner = join(self._path, TABLES_CHILD)
        kept = {path: configs[path] for path in self._processor} | {self._path: configs[inner]}
        moved = {
            join(self._path, key.removeprefix(f"{inner}."))
            if key.startswith(f"{inner}.")
            else key: tensor
            for key, tensor in tensors.items()
        }
        return kept, moved, batch


def _make_stand_in(vector: torch.Tensor) -> torch.Tensor:
    """Sorted ids, or rows. Only the last few are not zero, so the others take no memory."""
    values = torch.from_numpy(np.zeros(len(vector), np.int64))
    values[-_N_DRAWN:] = torch.arange(min(len(vector), _N_DRAWN))
    return values


def _draw(end: int | None) -> list[int]:
    """Ids that a map is unlikely to have: the extremes, and then random ones."""
    low, high = (-_LARGEST_ID - 1, _LARGEST_ID) if end is None else (0, end - 1)
    drawn = np.random.default_rng(0).integers(low, high, _N_DRAWN, endpoint=True)
    return [low, high, max(low, -1), *drawn.tolist()]


def _choose_slots(ids: torch.Tensor, empty: int) -> torch.Tensor:
    filled = (ids != empty).nonzero().flatten()
    random = torch.Generator().manual_seed(0)
    return (
        filled[torch.randint(len(filled), (_N_DRAWN,), generator=random)] if len(filled) else filled
    )


def _list_sorted(id_map: nn.Module) -> list[int]:
    ids = getattr(id_map, SORTED_IDS)
    return list(ids[_choose_slots(ids, _LARGEST_ID)].tolist())


def _list_hashed(id_map: nn.Module) -> list[int]:
    """A map that divides its ids holds only the part that did not choose their bucket."""
    identities = getattr(id_map, IDENTITIES).flatten()
    slots = _choose_slots(identities, -1)
    ids, n_buckets = identities[slots], id_map.buckets()
    if id_map.input_mapper._inference_dispatch_div_train_world_size:
        buckets = (
            torch.searchsorted(slots.new_tensor(id_map._output_segments), slots, right=True) - 1
        )
        run = -(-id_map.input_size() // n_buckets)
        ids = ids + buckets * run if run else ids * n_buckets + buckets
    return list(ids.tolist())
