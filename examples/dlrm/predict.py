"""Usage: predict.py FOLDER

Scores two requests with the folder that train.py wrote, without PyTorch.
"""

import sys

import recwire.onnx

DENSE = [[0.5, -1, 0, 2], [-0.25, 0, 1, 1]]
BAGS = {"user": [[17], [42]], "item": [[8], [31]], "history": [[5, 8, 60], [99]]}


def main(folder: str) -> None:
    predict = recwire.onnx.open(folder)
    logits = predict(DENSE, recwire.KeyedJaggedTensor.from_dict(BAGS))
    print(*(f"{logit:.6f}" for logit in logits[:, 0]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
