"""`./dev test` tests its own build, installed. `./dev test-install` gives --from-source."""

import shutil

import pytest

pytest.register_assert_rewrite("installations")

import installations  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--from-source", action="store_true", help="build the last commit afresh")


def pytest_generate_tests(metafunc):
    origins = ["archive", "clone"] if metafunc.config.getoption("from_source") else ["build"]
    if "installation" in metafunc.fixturenames:
        metafunc.parametrize("installation", origins, indirect=True, scope="session")


@pytest.fixture(scope="session")
def installation(request, tmp_path_factory):
    install = getattr(installations, f"from_{request.param}")
    return install(tmp_path_factory.mktemp(request.param))


@pytest.fixture
def run(installation, tmp_path):
    """Runs shell code in a folder that holds only a copy of examples/."""
    shutil.copytree(installation.examples, tmp_path / "examples")
    return lambda script: installations.shell(script, tmp_path, installation.environment)
