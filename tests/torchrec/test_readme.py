"""The README's Python, run as it stands."""

import re

import numpy as np
import torch
from live import ROOT
from torchrec import KeyedJaggedTensor


def run_blocks(*places):
    readme = (ROOT / "README.md").read_text("utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)
    assert len(blocks) == 3
    torch.manual_seed(0)
    names = {}
    for place in places:
        exec(blocks[place], names)
    return names


def test_the_readme_gives_the_models_scores(tmp_path, monkeypatch, operator):
    monkeypatch.chdir(tmp_path)
    names = run_blocks(0, 1)
    ids, lengths = torch.tensor([3, 4, 7, 12]), torch.tensor([1, 1, 2, 0])
    batch = KeyedJaggedTensor(["user", "item"], ids, lengths=lengths)
    expected = names["model"](torch.tensor([[0.5, 0.1], [0.2, 0.9]]), batch).detach()
    np.testing.assert_allclose(names["scores"], expected, atol=1e-4)


def test_the_readme_gives_torchrecs_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_blocks(2)
    batch = KeyedJaggedTensor(["item"], torch.tensor([3, 7, 12]), lengths=torch.tensor([1, 2]))
    expected = names["ebc"](batch).values().detach()

    # Initial weights are within 0.032 of zero, so int8 moves each by about 0.032 / 255.
    np.testing.assert_allclose(names["pooled"], expected, atol=3e-4)
