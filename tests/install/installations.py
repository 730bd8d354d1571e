"""Installs recwire in three ways, and runs the manual's commands as a user's shell would."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SANITIZERS = os.environ.get("RECWIRE_SANITIZE", "none")
STRICT = "-Wall -Wextra -Wpedantic -Werror"


def code_blocks(page):
    return re.findall(r"^```\w+\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


# A block that the README gains fails here, until a test runs it. tests/torchrec runs the Python.
README_EXPORT, README_PREDICT, README_DEV, README_INSTALL, README_USE, _ = code_blocks(
    ROOT / "README.md"
)


def shell(script, folder, environment):
    command = ["bash", "-euo", "pipefail", "-c", script]
    options = {"cwd": folder, "env": environment, "stdin": subprocess.DEVNULL, "text": True}
    return subprocess.check_output(command, **options)


def environment_with(folder, **commands):
    """One that knows of no build folder. Each of `commands` is shell code that takes the place of
    its namesake on the PATH, and can call it."""
    folder.mkdir()
    path = os.environ["PATH"]
    for name, code in commands.items():
        (folder / name).write_text(f"#!/bin/sh\nPATH={shlex.quote(path)}\n{code}\n")
        (folder / name).chmod(0o755)
    kept = {k: v for k, v in os.environ.items() if k not in ("LD_LIBRARY_PATH", "DESTDIR")}
    return kept | {"PATH": f"{folder}:{path}"}


def user_environment(scratch):
    flags = STRICT if SANITIZERS == "none" else f"{STRICT} -fsanitize={SANITIZERS}"
    return environment_with(
        scratch / "user-bin",
        cc=f'exec cc -std=c11 {flags} "$@"',
        mpirun=f'exec {shlex.quote(str(ROOT / "tools/mpirun-here.sh"))} "$@"',
        **{"c++": f'exec c++ -std=c++11 {flags} "$@"'},
    )


def builder_environment(scratch, **commands):
    """These builds test packaging, so they need no optimiser and no CUDA kernels."""
    cheap = "-Dcuda=disabled -Dbuildtype=plain"
    meson = f'[ "$1" != setup ] || set -- "$@" {cheap}; exec meson "$@"'
    return environment_with(scratch / "builder-bin", meson=meson, **commands)


@dataclass
class Installation:
    prefix: Path
    examples: Path
    environment: dict

    @classmethod
    def at(cls, prefix, examples, scratch):
        (packages,) = prefix.rglob("pkgconfig")
        environment = user_environment(scratch)
        environment["PATH"] = f"{prefix / 'bin'}:{environment['PATH']}"
        environment |= {"PKG_CONFIG_PATH": str(packages), "LD_LIBRARY_PATH": str(packages.parent)}
        return cls(prefix, examples, environment)

    @property
    def packages(self):
        return sorted(path.stem for path in self.prefix.rglob("*.pc"))


def keep_only_examples(source, scratch):
    """So that nothing installed can lean on the sources or on the build folder."""
    examples = (source / "examples").rename(scratch / "examples")
    shutil.rmtree(source)
    return examples


def from_build(scratch):
    """The build under test, staged, and then used where it lies."""
    build = shlex.quote(os.environ["RECWIRE_BUILD_DIR"])
    shell(f'meson install -C {build} --no-rebuild --destdir "$PWD/stage"', scratch, os.environ)
    (program,) = scratch.rglob("bin/recwire")
    prefix = program.parents[1]
    for package in prefix.rglob("*.pc"):
        package.write_text(re.sub("^prefix=.*", f"prefix={prefix}", package.read_text()))
    return Installation.at(prefix, ROOT / "examples", scratch)


def clone_into(scratch):
    subprocess.run(["git", "clone", "--quiet", ROOT, scratch / "clone"], check=True)
    return scratch / "clone"


def from_clone(scratch):
    """Static, and staged under DESTDIR, as a package is."""
    source, prefix = clone_into(scratch), scratch / "opt/recwire"
    script = f"""
        meson setup out -Dtests=false -Ddefault_library=static --prefix {prefix}
        DESTDIR={scratch}/stage meson install -C out
    """
    shell(script, source, builder_environment(scratch))
    assert not prefix.parent.exists()
    Path(f"{scratch}/stage{prefix.parent}").rename(prefix.parent)
    assert not [path for path in (scratch / "stage").rglob("*") if not path.is_dir()]
    return Installation.at(prefix, keep_only_examples(source, scratch), scratch)


def unpack_archive(scratch):
    clone = clone_into(scratch)
    script = """
        meson setup out -Dtests=false -Dcuda=disabled
        meson dist -C out --no-tests --formats gztar
        tar -xf out/meson-dist/recwire-*.tar.gz -C ..
    """
    shell(script, clone, os.environ)
    shutil.rmtree(clone)
    (source,) = scratch.glob("recwire-*")
    return source


def from_archive(scratch):
    """By the README's own commands, with no git to be had."""
    source, home = unpack_archive(scratch), {"HOME": str(scratch / "home")}
    environment = builder_environment(scratch, git="exit 127") | home

    demo = README_DEV.splitlines()[0]
    assert "Largest difference from TorchRec" in shell(demo, source, environment)

    build, export = README_INSTALL.splitlines()
    shell(build, source, environment)
    exported = shell(f"{export}; env -0", source, user_environment(scratch) | home)
    environment = dict(entry.split("=", 1) for entry in exported.split("\0") if entry)
    return Installation(scratch / "home/.local", keep_only_examples(source, scratch), environment)
