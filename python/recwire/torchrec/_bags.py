"""Batches as bags by feature, and the probe batches that export makes for itself."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torchrec import KeyedJaggedTensor

# What a batch that is judged may hold, well within what a model file takes as its sample.
MOST_VALUES = 1 << 20
MOST_IDS = 1 << 18

_MOST_SAMPLES = 64
_LONGEST_BAG = 2049


def snapshot(tensor: torch.Tensor) -> torch.Tensor:
    """The rest of the model may go on to change a tensor in place."""
    return tensor.detach().to("cpu", copy=True)


@dataclass(frozen=True)
class Bags:
    """One feature's input on the CPU, with a bag for each sample."""

    ids: torch.Tensor
    lengths: torch.Tensor
    weights: torch.Tensor | None

    def select(self, samples: torch.Tensor) -> Bags:
        lengths = self.lengths[samples]
        shifts = self.lengths.cumsum(0)[samples] - lengths.cumsum(0)
        places = torch.arange(int(lengths.sum())) + shifts.repeat_interleave(lengths)
        weights = None if self.weights is None else self.weights[places]
        return Bags(self.ids[places], lengths, weights)

    def find_difference(self, other: Bags) -> str | None:
        """Which part of these bags `other` lacks. Its weights matter only if these have some."""
        for part in ("lengths", "ids", "weights"):
            ours, theirs = getattr(self, part), getattr(other, part)
            if ours is not None and (theirs is None or not torch.equal(ours, theirs)):
                return part
        return None


Batch = Mapping[str, Bags]


def read_batch(
    batch: KeyedJaggedTensor, keys: Iterable[str] | None = None, is_jagged: bool = False
) -> dict[str, Bags]:
    """A copy of `keys` or of all. Inverse indices are applied, but jagged outputs ignore them."""
    indices = None if is_jagged else batch.inverse_indices_or_none()
    rows = {key: row for row, key in enumerate(indices[0])} if indices else {}
    features = {}
    for key in batch.keys() if keys is None else keys:
        jagged = batch[key]
        weights = jagged.weights_or_none()
        bags = Bags(
            snapshot(jagged.values()).long(),
            snapshot(jagged.lengths()).long(),
            None if weights is None else snapshot(weights).float(),
        )
        features[key] = (
            bags.select(indices[1][rows[key]].cpu().long()) if indices and key in rows else bags
        )
    return features


def to_kjt(batch: Batch) -> KeyedJaggedTensor:
    weights = [torch.ones(len(b.ids)) if b.weights is None else b.weights for b in batch.values()]
    is_weighted = any(bags.weights is not None for bags in batch.values())
    return KeyedJaggedTensor(
        keys=list(batch),
        values=torch.cat([bags.ids for bags in batch.values()]),
        weights=torch.cat(weights) if is_weighted else None,
        lengths=torch.cat([bags.lengths for bags in batch.values()]),
    )


@dataclass(frozen=True)
class Feature:
    """What a module takes of one feature: the fields of the IDL's FeatureDescription."""

    name: str
    is_weighted: bool
    rows: int | None
    max_length: int | None
    padding_id: int | None = None
    id_map: str | None = None
    raw_ids: tuple[int, ...] = ()
    """To probe with, where it goes through an id map: misses and hits in turn."""


def merge_features(modules: Iterable[Sequence[Feature]]) -> list[Feature]:
    """What every one of several modules takes."""
    merged: dict[str, Feature] = {}
    for ours in (feature for features in modules for feature in features):
        both = (ours, merged.get(ours.name, ours))
        merged[ours.name] = Feature(
            ours.name,
            any(f.is_weighted for f in both),
            min((f.rows for f in both if f.rows), default=None),
            min((f.max_length for f in both if f.max_length), default=None),
            raw_ids=ours.raw_ids or both[1].raw_ids,
        )
    return list(merged.values())


def choose_lengths(n_features: int, width: int, is_jagged: bool) -> list[int]:
    """Of the bags of the largest probe that is judged: one id, none, many, and then short ones."""
    n_ids = MOST_IDS // n_features // 2
    if is_jagged:
        n_ids = min(n_ids, MOST_VALUES // width // 2)
    n_samples = min(MOST_VALUES // width, n_ids // 4, _MOST_SAMPLES)
    return [1, 0, 2, max(min(n_ids, _LONGEST_BAG), 9), *(i % 8 for i in range(4, n_samples))]


def make_probe(
    features: Iterable[Feature], lengths: Sequence[int], factor: int = 1
) -> dict[str, Bags]:
    """A seeded batch that reads each feature's first row, its last one, and then random ones."""
    random = torch.Generator().manual_seed(0)
    return {f.name: _draw_bags(f, torch.tensor(lengths), factor, random) for f in features}


def _draw_ids(feature: Feature, n_ids: int, n_drawn: int, random: torch.Generator) -> torch.Tensor:
    """Few rows are drawn, so that little of a huge table is read. A small one is read whole."""
    n_rows = feature.rows or 0
    if raw_ids := [i for i in feature.raw_ids if not n_rows or 0 <= i < n_rows]:
        return torch.tensor(raw_ids).repeat(n_ids // len(raw_ids) + 1)[:n_ids]
    if n_rows <= n_drawn:
        rows = torch.randperm(n_rows, generator=random)
    else:
        rows = torch.randint(n_rows, (n_drawn,), generator=random)
    firsts = [0, n_rows - 1] + ([] if feature.padding_id is None else [feature.padding_id])
    return torch.cat([torch.tensor(firsts), rows.repeat(n_ids // len(rows) + 1)])[:n_ids]


def _draw_bags(
    feature: Feature, lengths: torch.Tensor, factor: int, random: torch.Generator
) -> Bags:
    lengths = lengths.clamp(0, feature.max_length)
    n_ids = int(lengths.sum())

    ids = _draw_ids(feature, n_ids, 4 * len(lengths), random)

    # From -4 to 4 in steps that every float type holds exactly, and never 0.
    weights = (torch.randint(-64, 64, (n_ids,), generator=random) + 0.5) / 16
    return Bags(ids, lengths, factor * weights if feature.is_weighted else None)
