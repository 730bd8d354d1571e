"""examples/dlrm: its programs give the live model's scores."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import recwire.onnx
import torch
from live import ROOT
from torchrec import KeyedJaggedTensor

EXAMPLE = ROOT / "examples/dlrm"
BUILD = Path(os.environ["RECWIRE_BUILD_DIR"])

pytestmark = pytest.mark.skipif(
    not (BUILD / "examples/score-example").exists(), reason="this build found no ONNX Runtime"
)


def run(*command):
    return subprocess.check_output(command, text=True)


def score_both_ways(folder):
    library = recwire.onnx.get_library_path()
    from_c = run(BUILD / "examples/score-example", folder / "model.onnx", library)
    from_python = run(sys.executable, EXAMPLE / "predict.py", folder)
    return np.float32([from_c.split(), from_python.split()])


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(EXAMPLE / "train.py"))


@pytest.fixture(scope="module")
def model(script):
    torch.manual_seed(0)  # as the script does
    return script["train"]()


@pytest.fixture(scope="module")
def expected(model):
    requests = runpy.run_path(str(EXAMPLE / "predict.py"))
    bags = [bag for each in requests["BAGS"].values() for bag in each]
    values = torch.tensor([value for bag in bags for value in bag])
    lengths = torch.tensor([len(bag) for bag in bags])
    batch = KeyedJaggedTensor(list(requests["BAGS"]), values, lengths=lengths)
    logits = model(torch.tensor(requests["DENSE"]), batch)[:, 0].tolist()
    assert logits[0] > 0 > logits[1]  # it has learnt that even items draw clicks
    return [logits] * 2


def test_float_tables_give_the_live_scores(script, model, expected, tmp_path):
    recwire.onnx.export(model, tmp_path, sample=script["make_batch"](8)[:2])
    np.testing.assert_allclose(score_both_ways(tmp_path), expected, rtol=0, atol=1e-5)


def test_the_scripts_int8_tables_come_close(script, expected, tmp_path):
    script["main"](str(tmp_path))
    scores = score_both_ways(tmp_path)
    np.testing.assert_allclose(scores[0], scores[1], rtol=0, atol=1e-5)
    np.testing.assert_allclose(scores, expected, rtol=0, atol=0.02)
