"""The command as it is built where Apache Thrift's c_glib is missing, as by `pip install`."""

import harness
import pytest
from harness import MODELS, export_fixture, refuse, split

CASE = MODELS / "ebc-sum"


@pytest.fixture(autouse=True)
def without_thrift(monkeypatch):
    program = harness.PROGRAM.parents[1] / "tests/cli/recwire-without-thrift"
    monkeypatch.setattr(harness, "PROGRAM", program)


def test_it_splits_and_says_what_serving_needs():
    compute, remote = split(export_fixture(CASE))
    needs = ["c_glib", "libthrift-c-glib-dev"]
    refuse("serve", remote, "--listen", "127.0.0.1:0", naming=["serve", *needs])
    options = ["--remote", "127.0.0.1:0"]
    refuse("run", compute, CASE / "batch.json", *options, naming=["--remote", *needs])
