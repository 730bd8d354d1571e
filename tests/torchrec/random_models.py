"""Seeded models in live TorchRec, each with a float64 account of what it should give."""

import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import reference
import torch
from recording.pea import PooledEmbeddingArch
from recording.quantised import quantise
from torch import nn
from torchrec import (
    DataType,
    EmbeddingBagCollection,
    EmbeddingBagConfig,
    KeyedJaggedTensor,
    PoolingType,
)
from torchrec.modules.embedding_configs import EmbeddingTableConfig
from torchrec.modules.embedding_modules import get_embedding_names_by_table
from torchrec.modules.feature_processor_ import (
    PositionWeightedModule,
    PositionWeightedModuleCollection,
)
from torchrec.modules.fp_embedding_modules import FeatureProcessedEmbeddingBagCollection
from torchrec.modules.regroup import KTRegroupAsDict

LONGEST_BAG = 12
KINDS = ["ebc", "weighted", "fp_collection", "fp_by_feature"]
QUANTISED_TYPES = ["INT8", "INT4", "INT2", "FP16", "FP32"]

# Half a unit in the last place, doubled: MEAN may round both its sum and its quotient.
ROUNDING = {"FP16": 2.0**-10, "BF16": 2.0**-7}


@dataclass
class Lookup:
    """One block of a module's output."""

    feature: str
    rows: np.ndarray
    data_type: str
    mean: bool
    weights: object  # None, "input", or the position weights
    rounding: float = 0  # of TorchRec's result

    def pool(self, batch):
        """The block, and the sum of the magnitudes of each value's terms."""
        bags = batch[self.feature]
        ids, offsets = bags.values().tolist(), bags.offsets().tolist()
        pairs = []
        for start, end in pairwise(offsets):
            weights = np.ones(LONGEST_BAG) if self.weights is None else self.weights
            if isinstance(weights, str):
                weights = bags.weights()[start:end].tolist()
            pairs.append([(ids[start + i], float(weights[i])) for i in range(end - start)])
        if inverse := batch.inverse_indices_or_none():
            pairs = [pairs[bag] for bag in inverse[1][inverse[0].index(self.feature)]]

        rows = reference.as_stored(self.rows, self.data_type)
        sizes = abs(rows)
        if self.data_type in reference.CODE_BITS:  # a value is two terms: scale * code, and bias
            bias = rows.min(axis=1, keepdims=True)
            sizes = abs(rows - bias) + abs(bias)
        unsigned = [[(row, abs(weight)) for row, weight in bag] for bag in pairs]
        return reference.pool(rows, pairs, self.mean), reference.pool(sizes, unsigned, self.mean)


class Composite(nn.Module):
    """Pooled modules at nested paths. A regroup takes those that `regrouped` names."""

    def __init__(self, pooled, regroup, regrouped):
        super().__init__()
        self.parts, self.regroup, self.regrouped = nn.ModuleDict(pooled), regroup, regrouped

    def forward(self, batch):
        outputs = {f"parts.{name}": module(batch) for name, module in self.parts.items()}
        if self.regroup is not None:
            outputs |= self.regroup([outputs.pop(f"parts.{name}") for name in self.regrouped])
        return outputs


class Case:
    """`exported` is given to recwire, with `dtype`. `judge` is the same model as TorchRec runs it.

    `outputs` has each output's blocks as (key, Lookup), and the type that it is narrowed to.
    """

    def __init__(self, seed):
        self.random = np.random.RandomState(seed)
        self.storage = ["float", "quantised", "converted", "pea"][seed % 4]
        self.has_inverse = self.chance(0.3)
        self.dtype = None
        self.refusal = None  # what TorchRec cannot do with this case, if anything
        self.features = {}  # each with the fewest rows of any table that it reads
        self.traits = {self.storage}

        if self.storage == "converted":
            self.dtype = self.pick(["int8", "int4", "int2", "fp16", "bf16"])
        if self.storage == "pea":
            self.make_pea()
        else:
            self.make_composite()
        self.batch = self.make_batch()

    def chance(self, probability):
        return bool(self.random.rand() < probability)

    def pick(self, choices):
        return choices[self.random.randint(len(choices))]

    def some(self, choices, most):
        return [self.pick(choices) for _ in range(self.random.randint(1, most + 1))]

    def fill(self, module):
        for tensor in module.state_dict().values():
            scale = 10 ** self.random.uniform(-2, 1)
            tensor.copy_(torch.from_numpy(self.random.normal(scale=scale, size=tensor.shape)))
        return module

    def make_tables(self, prefix, config=EmbeddingBagConfig, **options):
        features = [f"{prefix}{i}" for i in range(4)]
        is_float = self.storage in ("float", "pea")
        tables = [
            config(
                num_embeddings=self.random.randint(1, 60),
                embedding_dim=self.pick([1, 3, 4, 16, 33, 130] if is_float else [8, 16, 40, 136]),
                name=f"table{i}",
                feature_names=list(dict.fromkeys(self.some(features, 2))),
                pooling=PoolingType.MEAN if self.chance(0.25) else PoolingType.SUM,
                **options,
            )
            for i in range(self.random.randint(1, 4))
        ]
        used = list(dict.fromkeys(f for table in tables for f in table.feature_names))
        for feature in used:
            self.features[feature] = min(
                t.num_embeddings for t in tables if feature in t.feature_names
            )
        return tables, used

    def make_module(self, prefix):
        """A float module, its EBC, and where each feature's weights come from."""
        kind = self.pick(KINDS if self.storage == "float" else KINDS[:3])
        is_half = self.storage == "float" and self.chance(0.25)
        tables, used = self.make_tables(prefix, data_type=DataType["FP16" if is_half else "FP32"])
        module = ebc = self.fill(EmbeddingBagCollection(tables, is_weighted=kind != "ebc"))
        if self.storage == "float" and not is_half and self.chance(0.15):
            ebc.to(torch.bfloat16)

        weights = dict.fromkeys(used, "input" if kind == "weighted" else None)
        if kind == "fp_collection":
            listed = dict.fromkeys(self.some(used, 3), LONGEST_BAG)
            processors = self.fill(PositionWeightedModuleCollection(listed))
            weights |= {f: w.detach().numpy() for f, w in processors.position_weights.items()}
        elif kind == "fp_by_feature":
            processors = {f: self.fill(PositionWeightedModule(LONGEST_BAG)) for f in used}
            weights = {f: p.position_weight.detach().numpy() for f, p in processors.items()}
        if kind.startswith("fp"):
            module = FeatureProcessedEmbeddingBagCollection(ebc, processors)
        self.traits.add(kind)
        return module, ebc, weights

    def make_part(self, prefix):
        """A module to export, its twin to judge by, and its blocks."""
        module, ebc, weights = self.make_module(prefix)
        tables = ebc.embedding_bag_configs()
        held = ebc.embedding_bags[tables[0].name].weight.dtype
        types = [{torch.float16: "FP16", torch.bfloat16: "BF16"}.get(held, "FP32")] * len(tables)
        if self.storage == "quantised":
            types = [self.pick(QUANTISED_TYPES) for _ in tables]
        elif self.dtype is not None:
            types = [self.dtype.upper()] * len(tables)

        is_quantised = self.storage != "float" and self.dtype != "bf16"
        twin = module
        if is_quantised:
            twin = quantise(copy.deepcopy(module), [DataType[t] for t in types], self.chance(0.3))
        elif self.dtype == "bf16":
            twin = copy.deepcopy(module)
            for table in getattr(twin, "_embedding_bag_collection", twin).parameters():
                table.data = table.data.bfloat16().float()

        has_mean = any(table.pooling == PoolingType.MEAN for table in tables)
        if self.has_inverse and (is_quantised or module is not ebc):
            self.refusal = "inverse indices"
        elif not is_quantised and ebc.is_weighted() and (has_mean or held != torch.float32):
            self.refusal = self.refusal or "weights"

        blocks = self.list_blocks(tables, ebc.embedding_bags, types, lambda _, f: weights[f])
        if self.storage == "quantised":
            blocks = {key: blocks[key] for key in twin._embedding_names}
        return twin if self.storage == "quantised" else module, twin, blocks

    def list_blocks(self, tables, bags, types, get_weights):
        blocks = {}
        for table, keys, kind in zip(
            tables, get_embedding_names_by_table(tables), types, strict=True
        ):
            rows = bags[table.name].weight.detach().float().numpy()
            rounding = ROUNDING.get(kind, 0) if self.storage == "float" else 0
            for key, feature in zip(keys, table.feature_names, strict=True):
                mean, weights = table.pooling == PoolingType.MEAN, get_weights(table, feature)
                blocks[key] = Lookup(feature, rows, kind, mean, weights, rounding)
                self.traits |= {kind, table.pooling.value}
        return blocks

    def make_groups(self, blocks):
        groups = {f"group{i}": self.some(list(blocks), 4) for i in range(self.random.randint(1, 4))}
        return groups, {name: [(key, blocks[key]) for key in keys] for name, keys in groups.items()}

    def make_composite(self):
        names = ["x", "y", "z"][: self.random.randint(1, 4)]
        parts = {name: self.make_part(name) for name in names}
        regrouped = names[: self.random.randint(len(names) + 1)]
        self.outputs = {
            f"parts.{name}": (list(parts[name][2].items()), None)
            for name in names
            if name not in regrouped
        }

        regroup = None
        if regrouped:
            groups, blocks = self.make_groups(
                {k: b for n in regrouped for k, b in parts[n][2].items()}
            )
            narrowed = self.pick([None, None, "FP16", "BF16"])
            regroup = KTRegroupAsDict(
                [*groups.values()], [*groups], narrowed and DataType[narrowed]
            )
            self.outputs |= {name: (group, narrowed) for name, group in blocks.items()}
            self.traits.add(f"regroup to {narrowed}")
        # A regroup keeps the key order of its first call, so each model has its own.
        self.exported, self.judge = (
            Composite(
                {name: part[i] for name, part in parts.items()}, copy.deepcopy(regroup), regrouped
            )
            for i in (0, 1)
        )

    def make_pea(self):
        tables, used = self.make_tables("x", EmbeddingTableConfig)
        for table in tables:
            table.is_weighted = self.chance(0.3)
        positioned = dict.fromkeys(self.some(used, 2), LONGEST_BAG) if self.chance(0.5) else None
        pea = self.exported = self.judge = self.fill(PooledEmbeddingArch(tables, {}, positioned))

        def get_weights(table, feature):
            if feature in (positioned or ()):
                return pea.feature_processor.position_weights[feature].detach().numpy()
            return "input" if table.is_weighted else None

        blocks = self.list_blocks(
            tables, pea.embedding_modules, ["FP32"] * len(tables), get_weights
        )
        pea.groups, groups = self.make_groups(blocks)
        self.outputs = {name: (group, None) for name, group in groups.items()}
        if self.has_inverse:
            self.refusal = "inverse indices"
        elif any(block.mean and block.weights is not None for block in blocks.values()):
            self.refusal = "weights"

    def make_batch(self):
        keys = [str(key) for key in self.random.permutation([*self.features, "unread"])]
        size = self.pick([1, 2, 7, 33])
        counts = [self.random.randint(1, 6) if self.has_inverse else size for _ in keys]
        lengths = self.random.randint(0, self.pick([2, LONGEST_BAG]) + 1, sum(counts))
        rows = np.repeat(np.repeat([self.features.get(key, 1000) for key in keys], counts), lengths)
        integers = self.pick([torch.int32, torch.int64])

        variable = {}
        if self.has_inverse:
            picks = np.stack([self.random.randint(count, size=size) for count in counts[::-1]])
            variable["inverse_indices"] = (keys[::-1], torch.from_numpy(picks))
            variable["stride_per_key_per_rank"] = [[count] for count in counts]
            self.traits.add("variable stride")
        return KeyedJaggedTensor(
            keys,
            values=torch.tensor(self.random.rand(len(rows)) * rows).to(integers),
            weights=torch.from_numpy(self.random.normal(size=lengths.sum())).float(),
            lengths=torch.tensor(lengths, dtype=integers),
            **variable,
        )
