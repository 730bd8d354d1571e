"""Runs recwire-gen, and compilers on its output."""

import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
BUILD = Path(os.environ["RECWIRE_BUILD_DIR"]).resolve()
GENERATOR = BUILD / "codegen" / "recwire-gen"

SCHEMAS = [HERE / f"{name}.thrift" for name in ("common", "everything", "extras")]
PROJECT_IDL = sorted((SOURCE / "idl").glob("*.thrift"))
PROTOCOLS = ["binary", "compact"]


def run(*arguments, stdin=b"", cwd=None):
    """The finished process, with stderr as text. A crash or a sanitizer's report fails the test."""
    result = subprocess.run(
        [GENERATOR, *arguments], input=stdin, capture_output=True, cwd=cwd, timeout=100, check=False
    )
    result.stderr = result.stderr.decode()
    assert result.returncode in (0, 1, 2), result.stderr
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    return result


def succeed(*arguments, **options):
    result = run(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def write_files(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())


def read_files(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def generate(schemas, folder, *options):
    for schema in schemas:
        succeed("c", schema, "-o", folder, *options)
    return read_files(folder)


def files_in_manual():
    """Each code block of docs/generator.md that follows a line with only a file's name."""
    manual = (SOURCE / "docs" / "generator.md").read_text(encoding="utf-8")
    return dict(re.findall(r"^`([\w.]+)`:\n\n```\w*\n(.*?)^```", manual, re.MULTILINE | re.DOTALL))


def run_apache(language, schema, folder, *options):
    command = ["thrift", "-nowarn", "-r", *options, "--gen", language, "-out", folder, schema]
    subprocess.run(command, check=True)


def compile_strictly(compiler, folder, sources):
    """Compiles with every warning as an error, and gives the finished process."""
    glib = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True).split()
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-c", f"-I{SOURCE / 'include'}", "-I."]
    command = [*compiler.split(), *flags, *glib, *sources]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
