"""Seeded models that take two batches: sequences, raw ids, plain and fused tables, processors."""

import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import reference
import torch
from random_models import LONGEST_BAG, QUANTISED_TYPES, Case, Lookup
from raw_ids import fill, hash_zch, mch, remap
from recording.quantised import quantise
from torch import nn
from torchrec import (
    DataType,
    EmbeddingBagCollection,
    EmbeddingCollection,
    EmbeddingConfig,
    KeyedJaggedTensor,
    PoolingType,
)
from torchrec.modules.embedding_modules import get_embedding_names_by_table
from torchrec.modules.feature_processor import PositionWeightedProcessor
from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection
from torchrec.modules.mc_embedding_modules import (
    ManagedCollisionEmbeddingBagCollection,
    ManagedCollisionEmbeddingCollection,
)
from torchrec.modules.mc_modules import ManagedCollisionCollection

KINDS = ["ec", "embedding", "embedding_bag", "fused", "processor", "managed"]
N_RAW_IDS = 90


class Sequence(Lookup):
    """A row for each id is a sum of bags of one."""

    def pool(self, batch):
        ids = batch[self.feature].values()
        if len(ids) == 0:
            return (np.zeros((0, self.rows.shape[1])),) * 2
        return super().pool(KeyedJaggedTensor([self.feature], ids, None, torch.ones_like(ids)))


@dataclass
class Bag(Lookup):
    """An nn.EmbeddingBag, which may leave an id out or take the largest values."""

    padding_idx: int | None = None
    is_max: bool = False

    def pool(self, batch):
        bags = batch[self.feature]
        is_kept = bags.values() != (-1 if self.padding_idx is None else self.padding_idx)
        ends = torch.cat([torch.zeros(1), is_kept.cumsum(0)]).long()[bags.offsets().long()]
        ids, weights = bags.values()[is_kept], bags.weights_or_none()
        weights = None if weights is None else weights[is_kept]
        pooled, sizes = super().pool(KeyedJaggedTensor([self.feature], ids, weights, ends.diff()))
        if self.is_max:
            rows = reference.as_stored(self.rows, self.data_type)
            for place, (start, end) in enumerate(pairwise(ends.tolist())):
                pooled[place] = rows[ids[start:end].tolist()].max(axis=0) if end > start else 0
        return pooled, sizes


def drop_remapped(output):
    return output[0] if isinstance(output, tuple) else output


def make_raw(ids):
    """Spreads N_RAW_IDS small ids over all 64 bits."""
    return (ids.long() - N_RAW_IDS // 2) * (2**63 // N_RAW_IDS * 2 - 1)


@dataclass
class Mapped:
    """A lookup behind a live id map."""

    lookup: Lookup
    id_map: nn.Module

    def pool(self, batch):
        bags = batch[self.lookup.feature]
        rows = remap(self.id_map, bags.values())
        return self.lookup.pool(
            KeyedJaggedTensor([self.lookup.feature], rows, bags.weights_or_none(), bags.lengths())
        )


class Mixed(nn.Module):
    """Calls each part on the batch with weights if it takes them. Gives matrices by name."""

    def __init__(self):
        super().__init__()
        self.weighted = set()

    def forward(self, plain, scored):
        outputs = {}
        for name, part in self.named_children():
            batch = scored if name in self.weighted else plain
            if isinstance(part, nn.Embedding):
                outputs[name] = part(batch[name].values())
            elif isinstance(part, nn.EmbeddingBag):
                bags = batch[name]
                offsets = bags.offsets()[: None if part.include_last_offset else -1]
                outputs[name] = part(bags.values(), offsets, bags.weights_or_none())
            elif isinstance(output := drop_remapped(part(batch)), dict):
                outputs |= {f"{name}.{key}": jagged.values() for key, jagged in output.items()}
            else:
                outputs[f"{name}.1" if isinstance(part, nn.Sequential) else name] = output.values()
        return outputs


class MixedCase(Case):
    """`outputs` has each output's Lookups. `batches` is `batch` in two, without and with weights.

    TorchRec runs `exported` itself, so it judges only a case that export does not convert.
    """

    def __init__(self, seed):
        self.random = np.random.RandomState(seed)
        self.dtype = self.pick(["int8", "int4", "int2", "fp16", "bf16"]) if seed % 3 == 0 else None
        self.storage, self.has_inverse = "converted", False  # for widths that FBGEMM takes
        self.features, self.traits, self.outputs = {}, set(), {}
        self.raw_features = set()
        self.data_type = (self.dtype or "fp32").upper()

        self.exported = Mixed()
        for name in ["x", "y", "z"][: self.random.randint(1, 4)]:
            kind = self.pick(KINDS)
            self.traits.add(kind)
            self.exported.add_module(name, getattr(self, f"make_{kind}")(name))

        batch = self.make_batch()
        if self.raw_features:
            ids = [
                make_raw(bags.values()) if key in self.raw_features else bags.values().long()
                for key, bags in batch.to_dict().items()
            ]
            batch = KeyedJaggedTensor(
                batch.keys(), torch.cat(ids), batch.weights(), batch.lengths()
            )
        is_scored = [key == "unread" or key[0] in self.exported.weighted for key in batch.keys()]  # noqa: SIM118
        plain, scored = (
            batch.permute([i for i, is_so in enumerate(is_scored) if is_so == wanted])
            for wanted in (False, True)
        )
        plain = KeyedJaggedTensor(plain.keys(), plain.values(), None, plain.lengths())
        self.batch, self.batches = batch, (plain, scored)

    def weigh(self, name, chance):
        if self.chance(chance):
            self.exported.weighted.add(name)
            self.traits.add("two batches")
        return "input" if name in self.exported.weighted else None

    def make_ec(self, name, drawn=None):
        may_quantise, drawn = drawn is None, drawn or self.make_tables(name)[0]
        dim = drawn[0].embedding_dim
        tables = [
            EmbeddingConfig(t.num_embeddings, dim, t.name, feature_names=t.feature_names)
            for t in drawn
        ]
        module, data_type = self.fill(EmbeddingCollection(tables)), self.data_type
        exported = module
        if may_quantise and self.dtype is None and self.chance(0.5):
            data_type = self.pick(QUANTISED_TYPES)
            exported = quantise(copy.deepcopy(module), [DataType[data_type]] * len(tables))
            self.traits.add("quantised ec")
        for table, keys in zip(tables, get_embedding_names_by_table(tables), strict=True):
            rows = module.embeddings[table.name].weight.detach().numpy()
            for key, feature in zip(keys, table.feature_names, strict=True):
                self.outputs[f"{name}.{key}"] = [Sequence(feature, rows, data_type, False, None)]
        return exported

    def make_plain(self, name, kind, **options):
        n_rows = self.features[name] = self.random.randint(1, 60)
        padding_idx = self.random.randint(n_rows) if self.chance(0.5) else None
        table = self.fill(kind(n_rows, self.pick([8, 40]), padding_idx=padding_idx, **options))
        return table, (name, table.weight.detach().numpy(), self.data_type)

    def make_embedding(self, name):
        table, fields = self.make_plain(name, nn.Embedding)
        self.outputs[name] = [Sequence(*fields, False, None)]
        return table

    def make_embedding_bag(self, name):
        mode = self.pick(["sum", "mean", "max"])
        options = {"mode": mode, "include_last_offset": self.chance(0.5)}
        table, fields = self.make_plain(name, nn.EmbeddingBag, **options)
        weights = self.weigh(name, 0.5 if mode == "sum" else 0)
        pooling = {"mean": mode == "mean", "is_max": mode == "max"}
        self.outputs[name] = [
            Bag(*fields, weights=weights, padding_idx=table.padding_idx, **pooling)
        ]
        self.traits.add(mode)
        return table

    def list_lookups(self, module, get_weights):
        tables = module.embedding_bag_configs()
        types = [self.data_type] * len(tables)
        return list(self.list_blocks(tables, module.embedding_bags, types, get_weights).values())

    def make_fused(self, name):
        tables, weights = self.make_tables(name)[0], self.weigh(name, 0.5)
        tables.sort(key=lambda table: table.pooling.value)
        module = FusedEmbeddingBagCollection(tables, torch.optim.SGD, {"lr": 0.1}, bool(weights))
        self.outputs[name] = self.list_lookups(self.fill(module), lambda _table, _key: weights)
        return module

    def make_processor(self, name):
        tables, used = self.make_tables(name)
        for table in tables:
            table.pooling = PoolingType.SUM  # TorchRec takes no weights with MEAN
        processor = self.fill(PositionWeightedProcessor(dict.fromkeys(used, LONGEST_BAG)))
        module = self.fill(EmbeddingBagCollection(tables, is_weighted=True))
        self.outputs[f"{name}.1"] = self.list_lookups(
            module, lambda _table, feature: processor.position_weights[feature].detach().numpy()
        )
        return nn.Sequential(processor, module)

    def make_id_map(self, size):
        if self.chance(0.5):
            id_map = mch(size=size)
        else:
            buckets, max_probe = self.pick([1, 2, 3, 6]), self.pick([1, 3, 128])
            options = {"inference_dispatch_div_train_world_size": self.chance(0.3)}
            id_map = hash_zch("cpu", size, buckets, max_probe=max_probe, **options)
        self.traits.add(type(id_map).__name__)
        known = torch.from_numpy(self.random.permutation(N_RAW_IDS)[: N_RAW_IDS // 2])
        return fill(id_map, make_raw(known)).eval()

    def make_managed(self, name):
        (tables, used), size = self.make_tables(name), 6 * self.random.randint(1, 10)
        for table in tables:
            table.num_embeddings, table.pooling = size, PoolingType.SUM
        self.features |= dict.fromkeys(used, N_RAW_IDS)
        self.raw_features |= set(used)

        if self.chance(0.5):
            kind, module = ManagedCollisionEmbeddingCollection, self.make_ec(name, tables)
            tables = module.embedding_configs()
        else:
            kind, weights = ManagedCollisionEmbeddingBagCollection, self.weigh(name, 0.5)
            module = self.fill(EmbeddingBagCollection(tables, bool(weights)))
            self.outputs[name] = self.list_lookups(module, lambda _table, _key: weights)
        self.traits.add(kind.__name__)

        maps = {table.name: self.make_id_map(size) for table in tables}
        last_maps = {f: maps[table.name] for table in tables for f in table.feature_names}
        for output, lookups in self.outputs.items():
            if output[0] == name:
                lookups[:] = [Mapped(lookup, last_maps[lookup.feature]) for lookup in lookups]
        return kind(module, ManagedCollisionCollection(maps, tables)).eval()
