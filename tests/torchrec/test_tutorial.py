"""docs/tutorial.md, followed from top to bottom on an installed recwire."""

import contextlib
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from installations import ROOT, from_build

PAGE = (ROOT / "docs/tutorial.md").read_text("utf-8")
BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DECIMAL = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")
SHOWN_ADDRESS = "127.0.0.1:9090"

# Training rounds differently on each processor, which can move an int8 code by a step.
TOLERANCE = 0.015


def assert_shown(printed, shown):
    """The text is the same, apart from the last digits of decimals. The page may break a long line
    at a space, and write ... for one word that differs from run to run."""
    pattern = re.escape(DECIMAL.sub("#", " ".join(shown.split()))).replace(r"\.\.\.", r"\S+")
    assert re.fullmatch(pattern, DECIMAL.sub("#", " ".join(printed.split()))), printed
    assert decimals_of(printed) == pytest.approx(decimals_of(shown), abs=TOLERANCE), printed


def decimals_of(text):
    return [float(number) for number in DECIMAL.findall(text)]


class Reader:
    """Does what the page says, in a folder of its own. A server takes a free port, which then
    stands in for the page's."""

    def __init__(self, folder, environment, cleanups):
        self.folder, self.cleanups = folder, cleanups
        self.environment = environment
        self.address = "127.0.0.1:0"
        self.server = None

    def save(self, introduction, code):
        (name,) = re.findall(r"(?:Save this as|to the end of) `(.+)`:$", introduction)
        with (self.folder / name).open("a") as file:
            file.write(code)

    def start(self, command):
        process = subprocess.Popen(
            ["bash", "-c", f"exec {command}".replace(SHOWN_ADDRESS, self.address)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.cleanups.enter_context(process)
        self.cleanups.callback(process.kill)
        return process

    def serve(self, command):
        self.server = self.start(command)
        line = self.server.stdout.readline()
        (self.address,) = re.findall(r"127\.0\.0\.1:\d+", line)
        return line.replace(self.address, SHOWN_ADDRESS)

    def run(self, command):
        process = self.start(command)
        printed, _ = process.communicate()
        assert process.returncode == 0, command
        return printed

    def type(self, transcript):
        before, *steps = re.split(r"^\$ ", transcript, flags=re.MULTILINE)
        assert steps and not before
        for step in steps:
            command, _, shown = step.partition("\n")
            act = self.serve if command.startswith("recwire serve") else self.run
            assert_shown(act(command), shown)


@pytest.fixture
def reader(tmp_path, tmp_path_factory):
    environment = from_build(tmp_path_factory.mktemp("installed")).environment
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    with contextlib.ExitStack() as cleanups:
        yield Reader(tmp_path, environment, cleanups)


def test_each_command_prints_what_the_page_shows(reader):
    blocks = BLOCK.findall(PAGE)
    assert 2 * len(blocks) == PAGE.count("```")
    for introduction, language, text in blocks:
        if language == "console":
            reader.type(text)
        else:
            reader.save(introduction, text)

    reader.server.send_signal(signal.SIGINT)
    assert reader.server.wait() == 0


def test_pytorch_and_c_are_shown_to_agree():
    predictions = re.findall(r"^\$ (?:python|\./predict) .*\n([^$`]*)", PAGE, re.MULTILINE)
    assert len(predictions) == 4
    assert len(set(predictions)) == 1
