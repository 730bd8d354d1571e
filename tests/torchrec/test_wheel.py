"""From the last commit to an sdist, to a wheel, to a fresh environment that has nothing else."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from installations import builder_environment

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"]

# The build tools are this environment's, so nothing is downloaded.
ENV = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
ENV["PATH"] = f"{Path(sys.executable).parent}:{ENV['PATH']}"

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="an sdist is made from git")


def run(*command, **options):
    return subprocess.run(command, **{"env": ENV, "text": True, "check": True, **options})


def build_sdist(folder, **options):
    script = "import sys, mesonpy; mesonpy.build_sdist(sys.argv[1])"
    return run(sys.executable, "-c", script, folder, cwd=ROOT, **options)


def test_sdist_to_wheel_to_install(tmp_path):
    build_sdist(tmp_path)
    (sdist,) = tmp_path.glob("recwire-*.tar.gz")
    cheap = ENV | {"PATH": builder_environment(tmp_path)["PATH"]}  # tests/wheel has the full build
    run(*PIP, "wheel", "--no-build-isolation", "--no-index", "-w", tmp_path, sdist, env=cheap)
    (wheel,) = tmp_path.glob("recwire-*.whl")

    names = set(zipfile.ZipFile(wheel).namelist())
    sources = [
        p for p in (ROOT / "python/recwire").rglob("*") if p.suffix in (".py", ".pyi", ".typed")
    ]
    assert {str(path.relative_to(ROOT / "python")) for path in sources} <= names
    libraries = {name for name in names if ".so" in name and "_native" not in name}
    assert libraries <= {"recwire/librecwire-onnx.so"}

    venv.create(tmp_path / "env")
    programs = tmp_path / "env/bin"
    run(*PIP, "--python", programs / "python", "install", "--no-index", wheel)

    demo, model = ROOT / "examples/demo", tmp_path / "m.rwm"
    run(
        programs / "recwire",
        "export",
        demo / "ebc.json",
        "--weights",
        demo / "ebc.safetensors",
        "-o",
        model,
    )
    script = """
import json, sys, recwire
batch = recwire.KeyedJaggedTensor(**json.load(open(sys.argv[2])))
print(recwire.open(sys.argv[1])(batch)["pooled"].values())
"""
    printed = run(
        programs / "python", "-c", script, model, demo / "batch.json", capture_output=True
    )
    assert printed.stdout == "<recwire.Array float32 (3, 16)>\n"


def test_a_missing_library_is_named_by_its_package(tmp_path):
    no_libraries = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": "", "CMAKE": "false"}
    failed = build_sdist(tmp_path, env=ENV | no_libraries, check=False, capture_output=True)
    assert failed.returncode != 0
    assert "apt-get install libglib2.0-dev libcjson-dev libxxhash-dev zlib1g-dev" in failed.stdout
