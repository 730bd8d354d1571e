"""The programs in examples/ do what they say."""

import json
import os
import subprocess
from pathlib import Path

BUILD = Path(os.environ["RECWIRE_BUILD_DIR"])
DEMO = Path(os.environ["RECWIRE_SOURCE_DIR"]) / "examples" / "demo"
RECWIRE = BUILD / "cli" / "recwire"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_demo_matches_torchrec():
    assert "Largest difference from TorchRec" in output_of(DEMO / "run.sh", RECWIRE)


def test_a_custom_module_round_trips_and_runs():
    assert output_of(BUILD / "examples" / "custom-module-example").splitlines() == [
        "meta: the same JSON, no weights",
        "cpu: the same JSON, with weights",
        "clicked: 1.5 1.5",
        "bought: 0.5 0.5",
    ]


def test_lookup_gives_torchrecs_first_sample(tmp_path):
    model = tmp_path / "model.rwm"
    output_of(
        RECWIRE, "export", DEMO / "ebc.json", "--weights", DEMO / "ebc.safetensors", "-o", model
    )
    printed = output_of(BUILD / "examples" / "lookup-example", model)

    expected = json.loads((DEMO / "expected.json").read_text())["outputs"]["pooled"]["values"][0]
    assert [float(value) for value in printed.split()] == expected
