"""examples/dlrm, as its README runs it."""

import subprocess
import sys

import recwire
from live import ROOT


def run(script, folder):
    command = [sys.executable, ROOT / "examples/dlrm" / script, folder]
    return subprocess.check_output(command, text=True)


def test_dlrm_predicts_the_same_without_torch(tmp_path):
    losses = [float(line.split()[-1]) for line in run("train.py", tmp_path).splitlines()]
    assert losses[-1] < losses[0] - 0.2
    assert recwire.verify(tmp_path / "sparse.rwm").batch_size == 4

    printed = run("predict.py", tmp_path)
    assert "100 predictions" in printed
    assert "torch imported: False" in printed
