"""Usage: train.py FOLDER

Trains a small DLRM on made-up clicks, and exports the whole of it to FOLDER.
"""

import sys

import recwire.onnx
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


def main(folder: str) -> None:
    torch.manual_seed(0)
    model = train()
    dense, sparse, _ = make_batch(8)
    report = recwire.onnx.export(model, folder, sample=(dense, sparse), dtype="int8")
    print(f"int8 tables move the sample's logits by up to {report.outputs[0].largest_error:.4f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
