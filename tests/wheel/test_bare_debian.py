"""The wheel in dist/, on a Debian that has only Python. `./dev test-wheel` makes both."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from installations import README_EXPORT, README_PREDICT, ROOT

DEBIAN = Path(os.environ["RECWIRE_BARE_DEBIAN"])
(WHEEL,) = ROOT.glob("dist/recwire-*.whl")
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def run_inside(folder, script):
    """With no network, and with `folder` as /mnt, the working directory."""
    namespaces = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork"]
    enter = """
        mount --bind "$1" "$2/mnt"
        mount --rbind /dev "$2/dev"
        mount --rbind /sys "$2/sys"
        mount -t proc proc "$2/proc"
        mount -t tmpfs tmpfs "$2/tmp"
        exec unshare --root "$2" --wd /mnt env -i PATH=/mnt/env/bin:/usr/bin sh -ec "$3"
    """
    command = [*namespaces, "sh", "-ec", enter, "-", folder, DEBIAN, script]
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where `env` has the wheel and its extra alone, and `outside` the wheel for this system."""
    folder = tmp_path_factory.mktemp("mnt")
    versions = ROOT / "tools/requirements/peer.txt"
    download = ["download", "--dest", folder / "wheels", "-c", versions, f"{WHEEL}[onnx]"]
    subprocess.run([*PIP, *download], check=True)
    install = "pip install --quiet --no-compile --no-index --find-links wheels 'recwire[onnx]'"
    run_inside(folder, f"python3 -m venv env; {install}")
    subprocess.run(
        [*PIP, "install", "--no-deps", "--target", folder / "outside", WHEEL], check=True
    )
    return folder


def run_outside(folder, code):
    """With this environment's TorchRec, and the wheel's recwire."""
    environment = os.environ | {"PYTHONPATH": str(folder / "outside")}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def test_the_system_has_none_of_our_libraries_to_lend():
    assert list(DEBIAN.glob("usr/lib/*/libc.so.6"))
    assert not [path for name in ("glib", "cjson") for path in DEBIAN.glob(f"usr/lib/*/lib{name}*")]


def test_each_library_comes_with_its_licence():
    names = zipfile.ZipFile(WHEEL).namelist()
    libraries = [name for name in names if re.match(r"recwire\.libs/.", name)]
    libraries = [
        name for name in libraries if "/libcrypto" not in name
    ]  # it is in libssl's package
    assert "manylinux" in WHEEL.name
    assert len(libraries) == len([name for name in names if name.endswith("/copyright")]) > 0
    assert any(re.search(r"libglib.*/LGPL-2\.1$", name) for name in names)


def test_the_commands_run(folder):
    for name in ("recwire", "recwire-gen"):
        assert run_inside(folder, f"{name} --version").split()[0] == name


def test_the_readme_scores_a_model_that_was_exported_elsewhere(folder):
    (folder / "predict.py").write_text(README_PREDICT)
    expected = run_outside(folder, README_EXPORT + README_PREDICT)
    assert len(re.findall(r"\d\.\d+", expected)) == 2
    assert run_inside(folder, "python predict.py") == expected
