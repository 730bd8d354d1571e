"""Each program's help, version, man page and released flags."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT
from help_pages import (
    PROGRAMS,
    assert_succeeds,
    make_example_files,
    man_page,
    output_of,
    read_commands,
    read_section,
    refresh_man_page,
    start_example,
)

RELEASED = Path(__file__).with_name("released-flags.txt")


@pytest.fixture(params=PROGRAMS)
def program(request):
    if request.param == "recwire-mpi" and not PROGRAMS[request.param].exists():
        pytest.skip("this build has no MPI")
    return request.param


def test_version(program):
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", output_of(program, "--version"))


def test_every_help_shows_an_example_of_its_own(program):
    commands = read_commands(program)
    assert read_section(output_of(program, "--help"), "Example") == [commands[0].example]
    for command in commands:
        assert f"{program} {command.name}" in command.example
        assert command.example in output_of(program, "help", command.name)


def test_the_examples_of_recwire_run():
    """Those of serve and recwire-mpi are run by the tests of each."""
    make_example_files()
    for command in read_commands("recwire"):
        if command.name != "serve":
            assert_succeeds(start_example(command.example))


def test_the_examples_of_recwire_gen_run():
    Path("released").mkdir()
    Path("released/shop.thrift").write_text("struct Order { 1: i64 id }")
    Path("shop.thrift").write_text("struct Order { 1: i64 id, 2: optional string note }")
    Path("order.json").write_text('{"id": 7}')
    Path("order.bin").write_bytes(b"\x16\x02\x00")
    for command in read_commands("recwire-gen"):
        if command.name != "call":  # its own tests have a server
            assert_succeeds(start_example(command.example))
    assert Path("generated/shop.rw.c").exists()
    assert Path("order.bin").read_bytes() == b"\x16\x0e\x00"


def test_flags_are_only_ever_added(program):
    today = set()
    for command in read_commands(program):
        today.add(f"{program} {command.name}")
        for flags, value, _ in command.options:
            today |= {f"{program} {command.name} {flag}{value and '='}" for flag in flags}

    released = {
        line for line in RELEASED.read_text().splitlines() if line.startswith(f"{program} ")
    }
    assert not released - today, "scripts use these, so they must stay"
    assert not today - released, f"add these to {RELEASED.name}"


def test_the_man_page_says_what_help_does(program):
    assert man_page(program).read_text() == refresh_man_page(program), "./dev refresh-goldens"


@pytest.mark.parametrize("device", ["utf8", "ascii"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_man_page_renders_with_no_warning(name, device):
    command = ["groff", "-man", "-ww", f"-T{device}", "-P-cbou", man_page(name)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert result.stderr == ""
    assert f"{name} --version" in result.stdout


def test_no_message_of_the_libraries_names_a_flag():
    """Their callers in C and Python have none."""
    sources = set((ROOT / "runtime").rglob("*.c")) - {ROOT / "runtime/program/rw-program.c"}
    texts = [text for path in sources for text in re.findall(r'".*"', path.read_text())]
    assert texts and not [text for text in texts if re.search("--[a-z]", text)]
