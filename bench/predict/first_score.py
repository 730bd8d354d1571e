"""first_score.py CONTENDER FOLDER: scores the request in FOLDER, importing only what it must."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy


def score_with_recwire(folder: Path) -> Any:
    import recwire.onnx

    dense, values, lengths = numpy.load(folder / "request.npz").values()
    keys = json.loads((folder / "keys.json").read_bytes())
    predict = recwire.onnx.open(folder / "exported")
    return predict, predict(dense, recwire.KeyedJaggedTensor(keys, values, lengths=lengths))


def score_with_gather(folder: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "gather.onnx", options)
    return session, session.run(None, dict(numpy.load(folder / "feeds.npz")))[0]


def score_with_torchrec(folder: Path) -> Any:
    import torch
    import torchrec

    torch.set_num_threads(1)
    dense, values, lengths = map(torch.from_numpy, numpy.load(folder / "request.npz").values())
    keys = json.loads((folder / "keys.json").read_bytes())
    model = torch.load(folder / "model.pt", mmap=True, weights_only=False)
    with torch.inference_mode():
        return model, model(dense, torchrec.KeyedJaggedTensor(keys, values, lengths=lengths))


if __name__ == "__main__":
    # The model is kept, so that its memory counts.
    model, scores = globals()[f"score_with_{sys.argv[1]}"](Path(sys.argv[2]))
    print(scores.item(), Path("/proc/self/status").read_text(), sep="\n", flush=True)
