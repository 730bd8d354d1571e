"""What `meson install` puts in place is complete, and works from there."""

import re

import pytest
from installations import ROOT

# A header of each package, and a function that only its library has.
PACKAGES = {
    "recwire": ("recwire.h", "rw_model_open"),
    "recwire-wire": ("wire.h", "rw_decode"),
    "recwire-rpc": ("rpc.h", "rw_rpc_connect"),
    "recwire-thrift": ("thrift.h", "rw_thrift_read"),
    "recwire-mpi": ("rw-mpi.h", "rw_mpi_agree"),
}
VERSION = re.search(r" version: '(.*)'", (ROOT / "meson.build").read_text())[1]


def commands_of(installation):
    return sorted(path.name for path in (installation.prefix / "bin").iterdir())


def test_commands_find_their_libraries_unaided(installation, run):
    optional = ["recwire-mpi"] * ("recwire-mpi" in installation.packages)
    assert commands_of(installation) == ["recwire", "recwire-gen", *optional]
    for name in commands_of(installation):
        assert run(f"env -u LD_LIBRARY_PATH {name} --version").split()[:2] == [name, VERSION]


def test_each_command_has_its_man_page(installation):
    pages = (installation.prefix / "share/man/man1").iterdir()
    assert sorted(page.stem for page in pages) == commands_of(installation)


def test_only_the_mpi_command_needs_mpi(installation, run):
    for name in commands_of(installation):
        assert ("libmpi" in run(f'ldd "$(command -v {name})"')) == (name == "recwire-mpi")


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_is_all_that_a_program_needs(installation, run, tmp_path, package):
    header, function = PACKAGES[package]
    is_installed = (installation.prefix / "include/recwire" / header).exists()
    assert is_installed == (package in installation.packages)
    if not is_installed and package in ("recwire-thrift", "recwire-mpi"):
        pytest.skip(f"this build has no lib{package}")

    assert run(f"pkg-config --validate {package}; pkg-config --modversion {package}").split() == [
        VERSION
    ]
    (tmp_path / "main.c").write_text(f"""
        #include <recwire/{header}>
        void (*volatile used) (void) = (void (*) (void)) {function};
        int main (void) {{ return 0; }}
    """)
    run(f"cc main.c $(pkg-config --cflags --libs {package}) && ./a.out")
    is_shared = any(installation.prefix.rglob("librecwire.so"))
    assert (f"lib{package}.so." in run("ldd a.out")) == is_shared


def test_a_server_builds_from_the_thrift_package(installation, run, tmp_path):
    """Release 1.0's manual says to."""
    if "recwire-thrift" not in installation.packages:
        pytest.skip("this build has no librecwire-thrift")
    (tmp_path / "main.c").write_text("""
        #include <recwire/thrift.h>
        RwServerOptions options = { .size = sizeof options, .address = "127.0.0.1:0" };
        int main (void) { return rw_server_new ("absent.rwm", &options, NULL) != NULL; }
    """)
    run("cc main.c $(pkg-config --cflags --libs recwire-thrift) && ./a.out")


def test_serving_and_the_bridge_do_not_need_each_other(installation, run):
    if not any(installation.prefix.rglob("librecwire-thrift.so")):
        pytest.skip("this build has no shared librecwire-thrift")
    unwanted = {"librecwire.so": "libthrift|libgio", "librecwire-thrift.so": r"librecwire\.|libgio"}
    for name, pattern in unwanted.items():
        needed = run(f"readelf -d {next(installation.prefix.rglob(name))} | grep NEEDED")
        assert not re.search(pattern, needed)


def test_the_idl_is_installed(installation):
    installed = (installation.prefix / "share/recwire/idl").iterdir()
    assert {path.name for path in installed} == {path.name for path in ROOT.glob("idl/*.thrift")}
