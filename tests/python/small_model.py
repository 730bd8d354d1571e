"""One EBC whose outputs can be worked out by eye: row i of a table is filled with i + 1."""

import os
from pathlib import Path

import numpy as np
import recwire

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
USERS, ITEMS = "embedding_bags.users.weight", "embedding_bags.items.weight"


def ebc(*tables, **fields):
    tables = [
        {"name": name, "num_embeddings": rows, "embedding_dim": dim, "feature_names": [feature]}
        for name, rows, dim, feature in tables
    ]
    return {
        "typename": "torchrec.modules.embedding_modules.EmbeddingBagCollection",
        "metadata_dict": {"tables": tables, "is_weighted": False, **fields},
    }


def counting_rows(rows, dim):
    return np.repeat(np.arange(1, rows + 1, dtype=np.float32), dim).reshape(rows, dim)


CONFIG = ebc(("users", 10, 2, "user"), ("items", 20, 3, "item"))
WEIGHTS = {USERS: counting_rows(10, 2), ITEMS: counting_rows(20, 3)}

VALUES, LENGTHS = [0, 1, 2, 9, 19], [2, 1, 0, 2]
EXPECTED = [[3, 3, 0, 0, 0], [3, 3, 30, 30, 30]]


def batch(values=VALUES, lengths=LENGTHS, **parts):
    return recwire.KeyedJaggedTensor(keys=["user", "item"], values=values, lengths=lengths, **parts)


def pooled(model, *args, **parts):
    return np.from_dlpack(model(batch(*args, **parts))["pooled"]).tolist()


def contents(kjt):
    """A batch's keys, ids, lengths and weights, as lists."""
    arrays = kjt.values(), kjt.lengths(), kjt.weights_or_none()
    return kjt.keys(), *(None if array is None else memoryview(array).tolist() for array in arrays)


def command(*arguments):
    return [Path(os.environ["RECWIRE_BUILD_DIR"], "cli/recwire"), *arguments]
