"""The tables and the batches that every contender is given."""

from dataclasses import dataclass
from functools import cache

import torch

N_TABLES = 26
TYPES = ("fp32", "fp16", "int8", "int4")

# Batches rotate, so that no contender finds the last call's rows in a cache.
IDS_IN_ROTATION = 8 << 20
MAX_BATCHES_IN_ROTATION = 256


@dataclass(frozen=True)
class Workload:
    name: str
    batch_size: int
    bag_length: int
    zipf_exponent: float = 0.0  # 0 is uniform
    n_rows: int | None = None  # None for the full size


WORKLOADS = (
    Workload("bulk", batch_size=2048, bag_length=20),
    Workload("skewed", batch_size=2048, bag_length=20, zipf_exponent=1.05),
    Workload("small", batch_size=16, bag_length=20),
    Workload("one-hot", batch_size=2048, bag_length=1),
    Workload("cached", batch_size=2048, bag_length=20, n_rows=1000),
)


@dataclass(frozen=True)
class Batch:
    ids: torch.Tensor  # int64 [table, id]
    lengths: torch.Tensor  # int32 [table, sample]


def make_tables(n_rows: int, dim: int) -> list[torch.Tensor]:
    """Float tables that every type stores exactly, so that the contenders' outputs must agree.

    A row takes 16 evenly spaced values, both ends among them. The tables are overlapping views of
    one matrix: each contender makes its own copy.
    """
    generator = torch.Generator().manual_seed(dim)
    shape = (n_rows + N_TABLES, dim)
    levels = torch.randint(16, shape, generator=generator, dtype=torch.float32)
    levels[:, 0], levels[:, -1] = 0, 15
    scales = 0.5 ** torch.randint(7, 10, (shape[0], 1), generator=generator)
    values = levels.mul_(255 / 15).sub_(128).mul_(scales)
    return [values[table : table + n_rows] for table in range(N_TABLES)]


def draw_ids(shape: tuple[int, ...], n_rows: int, zipf_exponent: float) -> torch.Tensor:
    generator = torch.Generator().manual_seed(n_rows)
    if zipf_exponent == 0:
        return torch.randint(n_rows, shape, generator=generator)

    cumulative = (torch.arange(1, n_rows + 1, dtype=torch.float64) ** -zipf_exponent).cumsum(0)
    draws = torch.rand(shape, generator=generator, dtype=torch.float64) * cumulative[-1]
    # Popular rows lie all over a table, as hashed ids do.
    return torch.randperm(n_rows, generator=generator)[torch.searchsorted(cumulative, draws)]


@cache
def make_batches(workload: Workload, n_rows: int) -> list[Batch]:
    ids_per_table = workload.batch_size * workload.bag_length
    n_batches = min(IDS_IN_ROTATION // (N_TABLES * ids_per_table), MAX_BATCHES_IN_ROTATION)
    ids = draw_ids((n_batches, N_TABLES, ids_per_table), n_rows, workload.zipf_exponent)
    lengths = torch.full((N_TABLES, workload.batch_size), workload.bag_length, dtype=torch.int32)
    return [Batch(each, lengths) for each in ids]
