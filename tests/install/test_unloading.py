"""A host may dlclose() our libraries, or a plugin that is built on them, and load them again."""

import pytest
from installations import ROOT

HERE = ROOT / "tests/install"


@pytest.fixture
def reload(run):
    """Builds a plugin, and gives what it prints in each of the host's two rounds."""

    def build_and_run(package, sources):
        flags = f"$(pkg-config --cflags --libs {package})"
        return run(f"""
            cc {HERE}/plugin-host.c -o host -ldl
            cc -shared -fPIC -I. {sources} -o plugin.so {flags}
            ./host ./plugin.so
        """).splitlines()

    return build_and_run


def test_errors_survive(reload):
    assert reload("recwire-wire", HERE / "plugin-error.c") == ["recwire_error"] * 2


def test_a_plugins_kind_of_module_survives(reload, run):
    run("recwire-gen c examples/custom-module/shared.thrift -o .")
    sources = f"{HERE}/plugin-module.c shared.rw.c examples/custom-module/shared-embedding.c"
    assert reload("recwire", sources) == ["acme.SharedEmbedding"] * 2


def test_the_bridges_types_survive(installation, reload):
    if "recwire-thrift" not in installation.packages:
        pytest.skip("this build has no librecwire-thrift")
    assert reload("recwire-thrift", HERE / "plugin-bridge.c") == ["RwThriftBuffer"] * 2


def test_every_shared_library_stays_loaded(installation, run):
    libraries = list(installation.prefix.rglob("librecwire*.so"))
    if not libraries:
        pytest.skip("this build has only static libraries")
    for library in libraries:
        assert "NODELETE" in run(f"readelf --dynamic {library}"), library.name
