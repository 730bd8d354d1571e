"""Builds the example of docs/generator.md with each of its recipes."""

import os
import subprocess

import pytest
from generator import BUILD, GENERATOR, SOURCE, files_in_manual, write_files

LIBRARY = BUILD / "runtime" / "wire"
SANITIZE = os.environ.get("RECWIRE_SANITIZE", "none")

# Stands for the installed recwire-wire.pc.
PKG_CONFIG = f"""
Name: recwire-wire
Description: the library in the build tree
Version: 0
Requires: glib-2.0
Cflags: -I{SOURCE / "include"}
Libs: -L{LIBRARY} -lrecwire-wire {"" if SANITIZE == "none" else f"-fsanitize={SANITIZE}"}
"""

RECIPES = {
    "meson": ("meson setup build", "ninja -C build", "build/shop"),
    "cmake": ("cmake -B build", "cmake --build build", "build/shop"),
    "make": ("true", "make", "./shop"),
}


@pytest.mark.parametrize("tool", RECIPES)
def test_the_recipe_builds_and_follows_includes(tmp_path, tool):
    files = files_in_manual()
    write_files(tmp_path, {**files, "recwire-wire.pc": PKG_CONFIG})
    environment = {
        **os.environ,
        "PATH": f"{GENERATOR.parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(tmp_path),
        "LD_LIBRARY_PATH": str(LIBRARY),
    }

    def shell(command):
        return subprocess.check_output(command.split(), cwd=tmp_path, env=environment, text=True)

    configure, build, program = RECIPES[tool]
    shell(configure)
    shell(build)
    assert shell(program) == "order 7: 2 items, 100 cents\n"

    # This constant is copied into shop.rw.c, which only the depfile ties to money.thrift.
    write_files(tmp_path, {"money.thrift": files["money.thrift"].replace("100", "250")})
    shell(build)
    assert shell(program) == "order 7: 2 items, 250 cents\n"
