"""The README's Python, run as it stands."""

import re

import numpy as np
import torch
from live import ROOT
from torchrec import KeyedJaggedTensor


def test_the_readme_gives_torchrecs_outputs(tmp_path, monkeypatch):
    readme = (ROOT / "README.md").read_text("utf-8")
    (code,) = re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    names = {}
    exec(code, names)

    batch = KeyedJaggedTensor(["item"], torch.tensor([3, 7, 12]), lengths=torch.tensor([1, 2]))
    expected = names["ebc"](batch).values().detach()

    # Initial weights are within 0.032 of zero, so int8 moves each by about 0.032 / 255.
    np.testing.assert_allclose(names["pooled"], expected, atol=3e-4)
