"""What `meson install` puts in place works from there, with nothing from the build folder."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ["RECWIRE_SOURCE_DIR"])
DEMO = ROOT / "examples/demo"
SANITIZERS = os.environ["RECWIRE_SANITIZE"]


def output_of(*command, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH"} | variables
    result = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment)
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build = os.environ["RECWIRE_BUILD_DIR"]
    output_of("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder)
    (program,) = folder.rglob("bin/recwire")
    prefix = program.parents[1]
    for package in prefix.rglob("*.pc"):
        package.write_text(re.sub("^prefix=.*", f"prefix={prefix}", package.read_text()))
    return prefix


@pytest.mark.parametrize("program", ["recwire", "recwire-gen"])
def test_programs_start(prefix, program):
    assert output_of(prefix / "bin" / program, "--version").startswith(f"{program} ")


@pytest.mark.parametrize(
    ("compiler", "source"),
    [(["cc", "-std=c11"], "lookup.c"), (["c++", "-std=c++11"], "lookup.cc")],
)
def test_program_builds_with_pkg_config_and_runs(prefix, tmp_path, compiler, source):
    (packages,) = prefix.rglob("pkgconfig")
    flags = output_of("pkg-config", "--cflags", "--libs", "recwire", PKG_CONFIG_PATH=packages)
    flags = [*flags.split(), f"-Wl,-rpath,{packages.parent}", "-Wall", "-Wextra", "-Werror"]
    if SANITIZERS != "none":
        flags.append(f"-fsanitize={SANITIZERS}")
    program, model = tmp_path / "lookup", tmp_path / "model.rwm"
    output_of(*compiler, ROOT / "examples/lookup" / source, "-o", program, *flags)

    inputs = [DEMO / "ebc.json", "--weights", DEMO / "ebc.safetensors"]
    output_of(prefix / "bin/recwire", "export", *inputs, "-o", model)
    expected = json.loads((DEMO / "expected.json").read_text())["outputs"]["pooled"]["values"][0]
    assert [float(value) for value in output_of(program, model).split()] == expected
