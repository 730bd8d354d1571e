"""Usage: export_live.py CASE

Records a case of tests/fixtures/recording/models.py in this folder, and exports it with a sample.
"""

import sys
from pathlib import Path

import recwire
import torch
from recording import models
from recording.recorder import Recorder


class Exporter(Recorder):
    def record(self, model, batch):
        super().record(model, batch)
        Path("weights.safetensors").unlink()
        recwire.export(model, "model.rwm", sample=batch, max_batch=16, metadata={"made": "live"})


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    getattr(models, sys.argv[1])(Exporter(Path.cwd()))
