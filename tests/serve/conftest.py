import contextlib
import importlib
import subprocess
import sys
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("harness", "serving")

from harness import ROOT  # noqa: E402
from serving import Server  # noqa: E402


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """A folder of the Python that Apache's compiler writes for the service."""
    folder = tmp_path_factory.mktemp("generated")
    command = ["thrift", "-r", "--gen", "py", "-out", folder, ROOT / "idl/lookup.thrift"]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture(scope="session")
def idl(generated):
    sys.path.insert(0, str(generated))
    modules = ["weights.ttypes", "description.ttypes", "lookup.ttypes", "lookup.LookupService"]
    return SimpleNamespace(
        **{k: v for name in modules for k, v in vars(importlib.import_module(name)).items()}
    )


@pytest.fixture
def serve(idl):
    """Starts servers. Each must still be up when the test ends, and must then stop cleanly."""
    with contextlib.ExitStack() as servers:
        yield lambda *args, **options: servers.enter_context(Server(idl, *args, **options))
