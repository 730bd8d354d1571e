"""Usage: predict.py FOLDER

Serves the model that train.py wrote, with recwire and ONNX Runtime and without PyTorch.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
import recwire

TOLERANCE = 1e-5


def main(folder: Path) -> None:
    sparse_half = recwire.open(folder / "sparse.rwm")
    dense_half = onnxruntime.InferenceSession(
        folder / "dense.onnx", providers=["CPUExecutionProvider"]
    )

    requests = np.load(folder / "requests.npz")
    batch = recwire.KeyedJaggedTensor(
        keys=requests["keys"], values=requests["values"], lengths=requests["lengths"]
    )
    pooled = np.from_dlpack(sparse_half(batch)["sparse_arch.embedding_bag_collection"])
    (predictions,) = dense_half.run(None, {"dense": requests["dense"], "pooled": pooled})

    error = np.abs(predictions - requests["predictions"]).max()
    print(
        f"{len(predictions)} predictions, from {predictions.min():.2f} to {predictions.max():.2f}"
    )
    print(f"largest difference from PyTorch's: {error:.1e}")
    print(f"torch imported: {'torch' in sys.modules}")
    if not error <= TOLERANCE:
        sys.exit(f"that is past the tolerance of {TOLERANCE}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
