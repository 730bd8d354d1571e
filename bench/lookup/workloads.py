"""The models, tables and batches that every contender is given."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import torch

from bench import dlrm

N_TABLES = 26
TYPES = ("fp32", "fp16", "int8", "int4")
DIMS = (16, 32, 64, 128)

# Of ragged bags. The others' lengths are geometric.
EMPTY_SHARE = 0.2

# Batches rotate, so that no contender finds the last call's rows in a cache.
IDS_IN_ROTATION = 8 << 20
MAX_BATCHES_IN_ROTATION = 256


@dataclass(frozen=True)
class Model:
    """A table for each feature. With groups it is a PEA, and every feature has position weights."""

    rows: tuple[int, ...]
    groups: tuple[tuple[int, ...], ...] = ()
    n_positions: int = 0
    tables_path = "embedding_bags"

    @property
    def names(self) -> list[str]:
        return [f"t{table}" for table in range(len(self.rows))]

    @property
    def outputs(self) -> tuple[tuple[int, ...], ...]:
        """The tables whose blocks make up each output."""
        return self.groups or (tuple(range(len(self.rows))),)

    def config(self, dim: int) -> dict[str, Any]:
        names = self.names
        tables = [
            {"name": name, "num_embeddings": n_rows, "embedding_dim": dim}
            for name, n_rows in zip(names, self.rows, strict=True)
        ]
        if not self.groups:
            typename = "torchrec.modules.embedding_modules.EmbeddingBagCollection"
            return {"typename": typename, "metadata_dict": {"tables": tables, "is_weighted": False}}

        fields = {
            "tables": tables,
            "embedding_groups": [
                {"name": f"g{index}", "features": [names[table] for table in group]}
                for index, group in enumerate(self.groups)
            ],
            "feature_processor": {"max_feature_lengths": [[n, self.n_positions] for n in names]},
        }
        return {"typename": "recwire.PooledEmbeddingArch", "metadata_dict": fields}


@dataclass(frozen=True)
class Sequences(Model):
    tables_path = "embeddings"

    @property
    def outputs(self) -> tuple[tuple[int, ...], ...]:
        return tuple((table,) for table in range(len(self.rows)))

    def config(self, dim: int) -> dict[str, Any]:
        tables = super().config(dim)["metadata_dict"]["tables"]
        return {"typename": "EmbeddingCollection", "metadata_dict": {"tables": tables}}


@dataclass(frozen=True)
class Workload:
    name: str
    model: Model
    batch_size: int
    bag_lengths: tuple[int, ...]  # by table; the mean, if the bags are ragged
    zipf_exponent: float = 0.0  # 0 is uniform
    only_dim: int | None = None
    is_ragged: bool = True

    def with_rows_up_to(self, most: int) -> "Workload":
        rows = tuple(min(n_rows, most) for n_rows in self.model.rows)
        return replace(self, model=replace(self.model, rows=rows))


LARGE = Model((500_000,) * N_TABLES)
DLRM = Model(tuple(min(n_rows, 1_000_000) for n_rows in dlrm.ROWS))
SEQUENCES = Sequences((1_000_000,) * 8)

# Three groups that use half of the features twice.
GROUPS = (tuple(range(13)), tuple(range(13, 26)), tuple(range(25, 0, -2)))
PEA = Model((100_000,) * N_TABLES, GROUPS, n_positions=512)

UNIFORM_WORKLOADS = (
    Workload("bulk", LARGE, 2048, (20,) * N_TABLES),
    Workload("skewed", LARGE, 2048, (20,) * N_TABLES, zipf_exponent=1.05),
    Workload("small", LARGE, 16, (20,) * N_TABLES),
    Workload("one-hot", LARGE, 2048, (1,) * N_TABLES, is_ragged=False),
    Workload("short", LARGE, 2048, (2,) * N_TABLES),
    Workload("cached", Model((1000,) * N_TABLES), 2048, (20,) * N_TABLES),
)
WORKLOADS = (
    *UNIFORM_WORKLOADS,
    Workload("dlrm-16", DLRM, 16, dlrm.BAG_LENGTHS, only_dim=128, is_ragged=False),
    Workload("dlrm-2048", DLRM, 2048, dlrm.BAG_LENGTHS, only_dim=128, is_ragged=False),
    Workload("many", Model((1000,) * 500), 16, (2,) * 500),
    Workload("pea", PEA, 2048, (20,) * N_TABLES),
)


@dataclass(frozen=True)
class Batch:
    ids: torch.Tensor  # int64, table by table
    lengths: torch.Tensor  # int32 [table, sample]

    def ids_by_table(self) -> tuple[torch.Tensor, ...]:
        return tuple(torch.split(self.ids, self.lengths.sum(1).tolist()))

    def offsets(self) -> torch.Tensor:
        """Of all the bags, and their end."""
        return torch.nn.functional.pad(self.lengths.flatten().cumsum(0), (1, 0))


@dataclass(frozen=True)
class Weights:
    tables: list[torch.Tensor]
    positions: list[torch.Tensor]  # one for each table, or none

    def state_dict(self, model: Model) -> dict[str, torch.Tensor]:
        module = "embedding_modules" if model.groups else model.tables_path
        tables = (f"{module}.{name}.weight" for name in model.names)
        positions = (f"feature_processor.position_weights.{name}" for name in model.names)
        return dict(zip(tables, self.tables, strict=True)) | dict(
            zip(positions, self.positions, strict=False)
        )


@lru_cache(1)
def make_matrix(model: Model, dim: int) -> torch.Tensor:
    """Floats that every type stores exactly, so that the contenders' outputs must agree.

    A row takes 16 evenly spaced values, both ends among them.
    """
    generator = torch.Generator().manual_seed(dim)
    shape = (max(model.rows) + len(model.rows), dim)
    levels = torch.randint(16, shape, generator=generator, dtype=torch.float32)
    levels[:, 0], levels[:, -1] = 0, 15
    scales = 0.5 ** torch.randint(7, 10, (shape[0], 1), generator=generator)
    return levels.mul_(255 / 15).sub_(128).mul_(scales)


def cut_tables(model: Model, matrix: torch.Tensor) -> list[torch.Tensor]:
    """Overlapping views, so that a type is converted to only once. A contender copies them."""
    return [matrix[table : table + n_rows] for table, n_rows in enumerate(model.rows)]


def make_weights(model: Model, dim: int) -> Weights:
    generator = torch.Generator().manual_seed(dim)
    quarters = torch.randint(1, 8, (len(model.rows), model.n_positions), generator=generator) / 4
    return Weights(
        cut_tables(model, make_matrix(model, dim)), list(quarters) if model.groups else []
    )


def draw_lengths(workload: Workload, n_batches: int, generator: torch.Generator) -> torch.Tensor:
    """int32 [batch, table, sample]."""
    means = (
        torch.tensor(workload.bag_lengths).unsqueeze(1).expand(n_batches, -1, workload.batch_size)
    )
    if not workload.is_ragged:
        return means.int().contiguous()

    draws, fills = torch.rand(2, *means.shape, generator=generator, dtype=torch.float64)
    lengths = ((-draws).log1p() / (-(1 - EMPTY_SHARE) / means).log1p()).floor() + 1
    return (lengths * (fills >= EMPTY_SHARE)).clamp(0, workload.model.n_positions or None).int()


def draw_ids(
    n_ids: int, n_rows: int, zipf_exponent: float, generator: torch.Generator
) -> torch.Tensor:
    if zipf_exponent == 0:
        return torch.randint(n_rows, (n_ids,), generator=generator)

    cumulative = (torch.arange(1, n_rows + 1, dtype=torch.float64) ** -zipf_exponent).cumsum(0)
    draws = torch.rand(n_ids, generator=generator, dtype=torch.float64) * cumulative[-1]
    # Popular rows lie all over a table, as hashed ids do.
    return torch.randperm(n_rows, generator=generator)[torch.searchsorted(cumulative, draws)]


@cache
def make_batches(workload: Workload, most: int = MAX_BATCHES_IN_ROTATION) -> list[Batch]:
    generator = torch.Generator().manual_seed(0)
    n_batches = min(IDS_IN_ROTATION // (workload.batch_size * sum(workload.bag_lengths)) + 1, most)
    lengths = draw_lengths(workload, n_batches, generator)
    by_table = [
        draw_ids(sum(counts), n_rows, workload.zipf_exponent, generator).split(counts)
        for n_rows, counts in zip(workload.model.rows, lengths.sum(2).T.tolist(), strict=True)
    ]
    return [Batch(torch.cat(ids), each) for each, *ids in zip(lengths, *by_table, strict=True)]
