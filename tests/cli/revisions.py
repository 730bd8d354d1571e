"""Makes other revisions of a model file, and deltas between them."""

from pathlib import Path

import numpy as np
import tensor_files
from harness import ROOT, export, succeed

STORED = ROOT / "tests/released/cases"

# Between them they have every kind of weight, of pooling and of row.
KINDS = ["bf16", "int4", "int8-fp-ebc", "padded-rows", "plain-tables", "mch", "hash-zch"]


def retrain(model, to, seed=0):
    """Shuffles about half of the rows of each weight, and keeps id maps in order."""
    succeed("weights", model, "-o", "retrained.safetensors")
    tensors = {k: v.copy() for k, v in tensor_files.load(Path("retrained.safetensors")).items()}
    random = np.random.default_rng(seed)
    for name, tensor in tensors.items():
        if not name.endswith(("_sorted_raw_ids", "segments_tensor")):
            rows = random.permutation(len(tensor))[: len(tensor) // 2 + 1]
            tensor[rows] = tensor[np.roll(rows, 1)]
    return export(model, tensor_files.save("retrained.safetensors", tensors), to=to)


def make_delta(old, new, to="delta.rwm"):
    succeed("delta", old, new, "-o", to)
    return Path(to)
