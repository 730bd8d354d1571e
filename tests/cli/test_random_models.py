"""Seeded random models of every module kind, type and dim, against the float64 reference."""

import itertools

import configs
import numpy as np
import pytest
import reference
from harness import KERNEL_SETS, assert_same_outputs, run

DATA_TYPES = ["FP32", "FP16", "BF16", "INT8", "INT4", "INT2"]
DIMS = [*range(1, 10), 15, 16, 17, 24, 31, 32, 33, 64, 65, 100, 128, 136]
N_IDS = 12


class RandomModel:
    """Builds a config, its weights and a batch, and works out the outputs as it goes."""

    def __init__(self, seed, batch_sizes, longest_bag):
        self.random = np.random.default_rng(seed)
        self.batch_size = self.pick(batch_sizes)
        self.longest_bag = longest_bag
        self.shares_bags = self.flip()
        self.modules, self.tensors, self.bags, self.inverse = {}, {}, {}, {}

        makers = [self.add_ebc, self.add_fp_ebc, self.add_pea]
        self.outputs, self.blocks = {}, {}
        for index in range(self.pick([1, 2, 3])):
            self.pick(makers)(f"sparse.m{index}", [f"f{index}{letter}" for letter in "abc"])
        if self.blocks and self.flip():
            self.add_regroup()

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def flip(self):
        return self.pick([False, True])

    def some_of(self, choices):
        count = self.random.integers(1, len(choices) + 1)
        return [choices[i] for i in self.random.permutation(len(choices))[:count]]

    def uniform(self, *shape):
        return self.random.uniform(-2, 2, shape).astype(np.float32)

    def samples(self, feature):
        """Each sample's (id, weight) pairs. A feature gets its bags when it is first read."""
        if feature not in self.bags:
            count = self.pick([1, 3, self.batch_size]) if self.shares_bags else self.batch_size
            self.bags[feature] = [
                list(zip(self.random.integers(N_IDS, size=n), self.uniform(n), strict=True))
                for n in self.random.integers(self.longest_bag + 1, size=count)
            ]
            shared = self.random.integers(count, size=self.batch_size)
            self.inverse[feature] = shared.tolist() if self.shares_bags else range(count)
        return [self.bags[feature][index] for index in self.inverse[feature]]

    def tables(self, features):
        return [
            configs.table(
                f"t{index}",
                N_IDS + self.pick([0, 1, 50]),
                self.pick(DIMS),
                *self.some_of(features),
                data_type=self.pick(DATA_TYPES),
                pooling=self.pick(["SUM", "MEAN"]),
            )
            for index in range(self.pick([1, 2, 4]))
        ]

    def position_weights(self, tables, key_format, every_feature=False):
        used = sorted({feature for table in tables for feature in table["feature_names"]})
        chosen = used if every_feature else self.some_of(used)
        vectors = {
            feature: self.uniform(self.longest_bag + self.pick([0, 5])) for feature in chosen
        }
        self.tensors |= {key_format.format(f): vector for f, vector in vectors.items()}
        return vectors, {feature: len(vector) for feature, vector in vectors.items()}

    def pool(self, tables, prefix, is_weighted, positions):
        stored = {}
        for table in tables:
            rows = self.uniform(table["num_embeddings"], table["embedding_dim"])
            self.tensors[f"{prefix}.{table['name']}.weight"] = rows
            stored[table["name"]] = reference.as_stored(rows, table["data_type"])

        blocks = {}
        for name, table, feature in reference.block_names(tables):
            bags = self.samples(feature)
            if feature in positions:
                bags = [[(i, positions[feature][p]) for p, (i, _) in enumerate(b)] for b in bags]
            elif not table.get("is_weighted", is_weighted):
                bags = [[(i, 1) for i, _ in bag] for bag in bags]
            blocks[name] = reference.pool(stored[table["name"]], bags, table["pooling"] == "MEAN")
        return blocks

    def add_pooled(self, path, blocks):
        self.outputs[path] = reference.output(blocks, blocks)
        self.blocks[path] = blocks

    def add_ebc(self, path, features):
        tables, is_weighted = self.tables(features), self.flip()
        self.modules[path] = configs.ebc(*tables, is_weighted=is_weighted)
        self.add_pooled(path, self.pool(tables, f"{path}.embedding_bags", is_weighted, {}))

    def add_fp_ebc(self, path, features):
        tables, collection = self.tables(features), self.flip()
        key = "position_weights.{}" if collection else "{}.position_weight"
        key_format = f"{path}._feature_processors.{key}"
        positions, lengths = self.position_weights(tables, key_format, not collection)
        self.modules |= configs.fp_ebc(path, tables, lengths, collection)
        prefix = f"{path}._embedding_bag_collection.embedding_bags"
        self.add_pooled(path, self.pool(tables, prefix, False, positions))

    def add_pea(self, path, features):
        tables = [table | {"is_weighted": self.flip()} for table in self.tables(features)]
        positions, lengths = {}, None
        if self.flip():
            key_format = f"{path}.feature_processor.position_weights.{{}}"
            positions, lengths = self.position_weights(tables, key_format)
        blocks = self.pool(tables, f"{path}.embedding_modules", False, positions)
        self.modules[path] = configs.pea(tables, self.add_groups(path, blocks), lengths)

    def add_regroup(self):
        """It reads some of the modules, which then stop being outputs."""
        paths = self.some_of(list(self.blocks))
        blocks = {key: block for path in paths for key, block in self.blocks[path].items()}
        first_keys = [next(iter(self.blocks[path])) for path in paths]
        self.modules["regroup"] = configs.regroup(self.add_groups("regroup", blocks, first_keys))
        for path in paths:
            del self.outputs[path]

    def add_groups(self, prefix, blocks, always=()):
        groups = {
            f"{prefix}-{index}": [*always, *(self.pick(list(blocks)) for _ in range(size))]
            for index, size in enumerate(self.some_of([1, 2, 5]))
        }
        self.outputs |= {name: reference.output(blocks, keys) for name, keys in groups.items()}
        return groups

    def batch(self):
        keys = [list(self.bags)[i] for i in self.random.permutation(len(self.bags))]
        bags = [bag for key in keys for bag in self.bags[key]]
        lengths = [len(bag) for bag in bags]
        batch = {
            "keys": keys,
            "values": [int(row) for bag in bags for row, _ in bag],
            "weights": [float(weight) for bag in bags for _, weight in bag],
        }
        offsets = [0, *itertools.accumulate(lengths)]
        batch |= self.pick([{"lengths": lengths}, {"offsets": offsets}])
        if self.shares_bags:
            batch["stride_per_key_per_rank"] = [[len(self.bags[key])] for key in keys]
            batch["inverse_indices"] = [list(self.inverse), list(self.inverse.values())]
        return batch


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@pytest.mark.parametrize("seed", range(40))
def test_equals_the_reference(seed, kernels):
    model = RandomModel(seed, batch_sizes=[1, 2, 7, 33, 70], longest_bag=9)
    bounds = ["--max-batch", max(model.batch_size, 3), "--max-ids", model.longest_bag]
    options = bounds if model.flip() else []
    path = configs.export_with({"modules": model.modules}, model.tensors, *options)
    result = run(path, model.batch(), "--threads", model.pick([1, 2, 5]), kernels=kernels)
    assert_same_outputs(result, {"outputs": model.outputs}, atol=2e-5)


@pytest.mark.parametrize("kernels", KERNEL_SETS)
@pytest.mark.parametrize("seed", range(4))
def test_threads_do_not_change_a_large_batchs_outputs(seed, kernels):
    """A small batch stays on one thread, whatever --threads says."""
    model = RandomModel(seed, batch_sizes=[67], longest_bag=300)
    path = configs.export_with({"modules": model.modules}, model.tensors)
    batch = model.batch()
    result = run(path, batch, "--threads", 3, kernels=kernels)
    assert_same_outputs(result, {"outputs": model.outputs}, atol=1e-3)
    assert result == run(path, batch, kernels=kernels)
