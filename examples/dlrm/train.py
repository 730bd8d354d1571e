"""Usage: train.py FOLDER

Trains a small DLRM on made-up clicks. Writes its sparse half to FOLDER/sparse.rwm, its dense half
to FOLDER/dense.onnx, and some requests with PyTorch's predictions to FOLDER/requests.npz.
"""

import sys
from pathlib import Path

import numpy as np
import recwire
import torch
from torch import nn
from torchrec import EmbeddingBagCollection, EmbeddingBagConfig, KeyedJaggedTensor, PoolingType
from torchrec.models.dlrm import DLRM

ROWS = {"user": 200, "item": 100, "history": 100}
LONGEST_BAG = {"user": 1, "item": 1, "history": 6}
DIM, N_DENSE = 16, 4


def make_batch(size: int) -> tuple[torch.Tensor, KeyedJaggedTensor, torch.Tensor]:
    """Dense features, sparse ones and labels. Even items and a large first feature draw clicks."""
    lengths = {name: torch.randint(1, most + 1, (size,)) for name, most in LONGEST_BAG.items()}
    ids = {name: torch.randint(ROWS[name], (int(lengths[name].sum()),)) for name in ROWS}
    dense = torch.randn(size, N_DENSE)
    clicks = torch.bernoulli(torch.sigmoid(2 - 4 * (ids["item"] % 2) + dense[:, 0]))
    sparse = KeyedJaggedTensor(
        list(ROWS), values=torch.cat([*ids.values()]), lengths=torch.cat([*lengths.values()])
    )
    return dense, sparse, clicks


def train() -> DLRM:
    tables = [
        EmbeddingBagConfig(rows, DIM, name, feature_names=[name], pooling=PoolingType.MEAN)
        for name, rows in ROWS.items()
    ]
    model = DLRM(EmbeddingBagCollection(tables), N_DENSE, [32, DIM], [32, 1])
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(201):
        dense, sparse, clicks = make_batch(256)
        loss = nn.functional.binary_cross_entropy_with_logits(model(dense, sparse)[:, 0], clicks)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.3f}")
    return model.eval()


class DenseHalf(nn.Module):
    """The rest of a DLRM, from the matrix that recwire pools to the chance of a click."""

    def __init__(self, model: DLRM) -> None:
        super().__init__()
        self.bottom, self.interact, self.top = model.dense_arch, model.inter_arch, model.over_arch

    def forward(self, dense: torch.Tensor, pooled: torch.Tensor) -> torch.Tensor:
        features = self.interact(self.bottom(dense), pooled.reshape(-1, len(ROWS), DIM))
        return torch.sigmoid(self.top(features))


def main(folder: Path) -> None:
    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    model = train()

    dense, sparse, _ = make_batch(8)
    recwire.export(
        model, folder / "sparse.rwm", max_batch=256, max_ids=LONGEST_BAG, sample=(dense, sparse)
    )
    batch = {0: torch.export.Dim.DYNAMIC}
    torch.onnx.export(
        DenseHalf(model).eval(),
        (dense, torch.zeros(len(dense), len(ROWS) * DIM)),
        folder / "dense.onnx",
        dynamic_shapes=(batch, batch),
        verbose=False,
    )

    dense, sparse, _ = make_batch(100)
    with torch.no_grad():
        predictions = torch.sigmoid(model(dense, sparse))
    np.savez(
        folder / "requests.npz",
        dense=dense.numpy(),
        keys=sparse.keys(),
        values=sparse.values().numpy(),
        lengths=sparse.lengths().numpy(),
        predictions=predictions.numpy(),
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
