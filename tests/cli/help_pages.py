"""Reads each program's --help. `./dev refresh-goldens` runs this to put it into the man pages."""

import os
import re
import shutil
import subprocess
from typing import NamedTuple

from harness import PROGRAM, ROOT, succeed

PROGRAMS = {
    "recwire": PROGRAM,
    "recwire-gen": PROGRAM.parents[1] / "codegen/recwire-gen",
    "recwire-mpi": PROGRAM.with_name("recwire-mpi"),
}


class Option(NamedTuple):
    flags: list[str]
    value: str
    help: str


class Command(NamedTuple):
    name: str
    operands: str
    summary: str
    options: list[Option]
    example: str


def output_of(program, *args):
    return subprocess.check_output([PROGRAMS[program], *args], encoding="utf-8")


def read_section(text, heading):
    return [line.strip() for line in text.split(f"{heading}:\n")[1].split("\n\n")[0].splitlines()]


def read_option(line):
    flags, value, text = re.fullmatch(r"((?:-\w, )?--[\w-]+)=?(\S*) +(.+)", line).groups()
    return Option(flags.split(", "), value, text)


def read_command(program, name):
    text = output_of(program, name, "--help")
    ((usage,), (example,)) = read_section(text, "Usage"), read_section(text, "Example")
    options = [read_option(line) for line in read_section(text, "Options") if "--help" not in line]
    return Command(name, usage.split("]", 1)[1].strip(), text.split("\n\n")[1], options, example)


def read_commands(program):
    lines = read_section(output_of(program, "--help"), "Commands")
    return [read_command(program, line.split()[0]) for line in lines]


def make_example_files():
    """Fills the current folder with all that the examples of recwire and recwire-mpi read."""
    shutil.copytree(ROOT / "examples/demo", ".", dirs_exist_ok=True)
    succeed("export", "ebc.json", "--weights", "ebc.safetensors", "-o", "model.rwm")
    succeed("split", "model.rwm", "--compute", "compute.rwm", "--remote", "remote.rwm")
    for seed, day in enumerate(["monday", "tuesday"]):
        succeed("export", "ebc.json", "--init-seed", seed, "-o", f"{day}.rwm")
    succeed("plan", "model.rwm", "--ranks", 2, "-o", "plan.json")


def start_example(line):
    folders = [str(path.parent) for path in PROGRAMS.values()]
    env = os.environ | {"PATH": ":".join([*folders, os.environ["PATH"]])}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(f"exec {line}", shell=True, env=env, text=True, **streams)


def assert_succeeds(process):
    _, stderr = process.communicate()
    assert (process.returncode, stderr) == (0, ""), process.args


def to_roff(text):
    """Its flags and code can then be copied from the page."""
    text = text.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + re.sub("`(.*?)`", r"\\fB\1\\fR", text)


def write_command(program, command):
    yield f'.SS "{to_roff(f"{program} {command.name} {command.operands}".strip())}"'
    yield to_roff(f"{command.summary}.")
    for flags, value, text in command.options:
        yield ".TP"
        yield to_roff(", ".join(f"`{flag}`" for flag in flags)) + (value and rf" \fI{value}\fR")
        yield to_roff(f"{text}.")
    yield from [".PP", "Example:", ".IP", ".na", to_roff(command.example), ".ad"]


def man_page(program):
    return ROOT / "docs/man" / f"{program}.1"


def refresh_man_page(program):
    """The text of the committed page, with today's commands."""
    lines = [line for each in read_commands(program) for line in write_command(program, each)]
    before, rest = man_page(program).read_text().split(".SH COMMANDS")
    return "\n".join([f"{before}.SH COMMANDS", *lines]) + rest[rest.index("\n.SH ") :]


if __name__ == "__main__":
    for name in filter(lambda name: PROGRAMS[name].exists(), PROGRAMS):
        man_page(name).write_text(refresh_man_page(name))
