"""A folder that a release exported predicts today what its live model did."""

import json
from pathlib import Path

import numpy as np
import recwire.onnx

FOLDER = Path(__file__).resolve().parents[1] / "released/cases/prediction"


def test_a_released_folder_gives_its_models_scores():
    call = json.loads((FOLDER / "call.json").read_text())
    result = recwire.onnx.open(FOLDER)(call["dense"], recwire.KeyedJaggedTensor(**call["batch"]))
    np.testing.assert_allclose(result["score"], call["score"], rtol=1e-5, atol=1e-5)
