"""The two parts of a split model."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import recwire
from small_model import EXPECTED, USERS, WEIGHTS, batch


@pytest.fixture
def parts(model_file):
    program = Path(os.environ["RECWIRE_BUILD_DIR"], "cli/recwire")
    compute, remote = model_file.with_name("c.rwm"), model_file.with_name("r.rwm")
    command = [program, "split", model_file, "--compute", compute, "--remote", remote]
    subprocess.run(command, check=True)
    return compute, remote


def test_the_compute_part_can_be_inspected_but_not_run(parts, model):
    compute, _ = parts
    assert recwire.verify(compute) is None
    with recwire.open(compute, "meta") as part:
        assert part.describe()["part"] == "compute"
        assert (part.config, part.output_names) == (model.config, model.output_names)
    with pytest.raises(recwire.NotFoundError, match=r"compute part .* has no tables"):
        recwire.open(compute)


def test_the_remote_part_gives_its_blocks_and_its_weights(parts):
    _, remote = parts
    assert recwire.verify(remote) is None
    with recwire.open(remote) as part:
        blocks = part(batch())
        assert next(iter(blocks)) == f"user@{USERS}"
        assert np.hstack([np.from_dlpack(block) for block in blocks.values()]).tolist() == EXPECTED
        assert np.from_dlpack(part.read_rows(USERS)).tolist() == WEIGHTS[USERS].tolist()
