"""TorchRec's models at their sizes. Only PyTorch and TorchRec are needed to make one."""

from dataclasses import dataclass
from typing import Any

import torch
from torchrec import EmbeddingBagCollection, EmbeddingBagConfig
from torchrec.models.dlrm import DLRM, DLRM_DCN

from bench import dlrm

N_DENSE = 13
KEYS = [f"f{feature}" for feature in range(len(dlrm.ROWS))]


@dataclass(frozen=True)
class Case:
    size: str
    dim: int
    bottom: tuple[int, ...]
    top: tuple[int, ...]
    cross: tuple[int, ...] = ()  # DCN's number of layers and their rank
    most_rows: int = 200_000

    @property
    def name(self) -> str:
        return f"{'dcn' if self.cross else 'dlrm'}-{self.size}"

    @property
    def rows(self) -> tuple[int, ...]:
        return tuple(min(n_rows, self.most_rows) for n_rows in dlrm.ROWS)

    @property
    def bag_lengths(self) -> tuple[int, ...]:
        return dlrm.BAG_LENGTHS if self.cross else (1,) * len(KEYS)

    def make_model(self, device: str = "cpu") -> Any:
        torch.manual_seed(0)
        where = torch.device(device)
        tables = [
            EmbeddingBagConfig(n_rows, self.dim, name=key, feature_names=[key])
            for key, n_rows in zip(KEYS, self.rows, strict=True)
        ]
        bags = EmbeddingBagCollection(tables, device=where)
        for table in bags.parameters():
            # TorchRec's own rows are so small that a wrong one would hardly move a score.
            table.data.uniform_(-0.5, 0.5)
        sizes = (N_DENSE, list(self.bottom), list(self.top), *self.cross)
        return (DLRM_DCN if self.cross else DLRM)(bags, *sizes, dense_device=where).eval()


SMALL = ("small", 64, (128, 64), (256, 128, 1))
MLPERF = ("mlperf", 128, (512, 256, 128), (1024, 1024, 512, 256, 1))
CASES = (Case(*SMALL), Case(*SMALL, (2, 64)), Case(*MLPERF), Case(*MLPERF, (3, 512)))
